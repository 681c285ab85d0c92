"""Variants of one job: the points of a sweep, and the entrants of an nsight-python benchmark."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.model.contests import Contest
from ncuinsight.model.results import Sweep, SweepPoint
from ncuinsight.render.json.answer import AnswerJson, write_answer
from ncuinsight.render.json.keys import about, added, project
from ncuinsight.render.json.references import KernelReferenceJson, References


class SweepPointJson(KernelReferenceJson):
    warps_per_sm: int
    duration_ns: float
    setting: Annotated[
        str, added("What else tells it from the other points: its NVTX name or config, where it has one.")
    ]


class SweepJson(Struct):
    kernel: str
    problem: Annotated[str | None, added("The problem size, where the input states it.")]
    points: Annotated[list[SweepPointJson], about("By rising warps.")]
    knee: SweepPointJson
    best: SweepPointJson
    choice: Annotated[
        SweepPointJson,
        added(
            "The point that the answer says to use: the knee where the speed is level from there on, "
            "and otherwise the best."
        ),
    ]
    answer: AnswerJson


class EntrantJson(Struct):
    annotation: str
    settings: Annotated[str, about("What tells it from the annotation's other entrants, such as num_warps=8.")]
    duration_ns: Annotated[float, about("Of all the annotation's kernels in one run.")]
    noise_pct: float
    kernels: list[KernelReferenceJson]


class BenchmarkJson(Struct):
    problem: Annotated[str | None, about("The parameters that set the problem, such as n=8192.")]
    entrants: Annotated[list[EntrantJson], about("Fastest first.")]


def write_sweep(sweep: Sweep, references: References) -> SweepJson:
    def write_point(point: SweepPoint) -> SweepPointJson:
        return project(point, SweepPointJson, **references.to(point.kernel))

    return project(
        sweep,
        SweepJson,
        kernel=sweep.best.kernel.launch.kernel,
        problem=sweep.best.kernel.launch.problem_size,
        points=[write_point(point) for point in sweep.points],
        knee=write_point(sweep.knee),
        best=write_point(sweep.best),
        choice=write_point(sweep.choice),
        answer=write_answer(sweep.answer),
    )


def write_benchmark(contest: Contest, references: References) -> BenchmarkJson:
    entrants = [
        project(entrant, EntrantJson, kernels=[references.to(kernel) for kernel in entrant.kernels])
        for entrant in contest.entrants
    ]
    return project(contest, BenchmarkJson, problem=contest.problem or None, entrants=entrants)
