"""The document of `history`."""

from typing import Annotated, Literal

from msgspec import Struct, structs

from ncuinsight.explain.history import explain_slowdown
from ncuinsight.model.history import Event, History, KernelHistory, LastingSlowdown, OrderBasis, OrderDoubt, Series
from ncuinsight.render.json.answer import AnswerJson, write_answer
from ncuinsight.render.json.findings import FindingJson, WarningJson, write_findings
from ncuinsight.render.json.keys import SCHEMA_VERSION, Json, about, added, project, to_plain
from ncuinsight.render.json.totals import ApplicationJson, whole_if_possible, write_application
from ncuinsight.render.totals import main_pair


class StepJson(Struct):
    """A lasting change: the first run that has it, and the typical times on both sides."""

    run: int
    before_ns: float
    after_ns: float
    delta_ns: float


class DriftJson(StepJson):
    """A change that came little by little, from `run` to `until`."""

    until: int


class TrendJson(Struct):
    times_ns: Annotated[list[float | None], about("For each run; null where it lacks the kernel.")]
    first_ns: Annotated[float, about("The typical time in the first runs.")]
    last_ns: Annotated[float, about("The same in the last runs.")]
    direction: Literal["slower", "faster", "steady", "added", "removed"]
    spikes: Annotated[list[int], about("Single runs that stand out from those on both sides.")]
    steps: list[StepJson]
    drifts: Annotated[list[DriftJson], added()]


class KernelHistoryJson(TrendJson):
    name: Annotated[str, about("The latest full name.")]
    short_name: str
    names: Annotated[list[str], about("Every name that it had.")]
    launches: Annotated[list[int | float], about("For each run.")]


class CauseJson(Struct):
    kernel: str
    answer: AnswerJson
    findings: list[FindingJson]


class EventJson(Struct):
    run: int
    delta_ns: Annotated[float, about("The total's step; if it has none, that of the kernels together.")]
    kernels: Annotated[list[int], about("Places in kernels[] of those that stepped, the largest step first.")]
    name: Annotated[str, about("The run's.")]
    answer: AnswerJson
    application: ApplicationJson
    causes: Annotated[
        list[CauseJson], about("For each kernel whose launches got slower or faster, the largest effect first.")
    ]


class LastingJson(Struct):
    """A slowdown that no later run took back."""

    run: int
    until: Annotated[int, about("The same as run for a step, and the last run of a drift.")]
    lasting_ns: Annotated[float, about("How much of it the latest run still takes.")]
    kernel: Annotated[int | None, about("The place in kernels[] of the one that lost most.")]
    rank: Annotated[str | None, about("The rank or file that lost most, where few did.")]
    answer: AnswerJson


class GpuHistoryJson(Struct):
    name: str
    runs: Annotated[list[int], about("The whole runs of this GPU and branch. Its trend rests on these alone.")]
    total: TrendJson


class OrderJson(Struct):
    basis: OrderBasis
    doubt: OrderDoubt | None


class HistoryJson(Struct):
    """The JSON of `ncuinsight history`, which is a document of its own."""

    schema_version: Literal[1]
    generator: Literal["ncuinsight"]
    kind: Literal["history"]
    answer: AnswerJson
    runs: Annotated[list[str], about("Their names, the oldest first. A run anywhere is a place here, from 0.")]
    order: Annotated[OrderJson, added("What the order of the runs rests on.")]
    incomplete: Annotated[list[int], added("The runs that lack launches, on which no trend rests.")]
    slowdowns: Annotated[list[LastingJson], added("Every one that has lasted, the largest first.")]
    gpus: Annotated[list[GpuHistoryJson], added("One for each kind of GPU and each branch.")]
    total: Annotated[TrendJson, about("With several GPUs, a trend's ends are those of the one that fared worst.")]
    steps: Annotated[list[EventJson], about("The runs at which the total or a kernel stepped, in order.")]
    kernels: Annotated[list[KernelHistoryJson], about("Those that changed most first.")]
    warnings: list[WarningJson]


def to_dict(history: History) -> Json:
    series = history.series
    document = project(
        series,
        HistoryJson,
        schema_version=SCHEMA_VERSION,
        generator="ncuinsight",
        kind="history",
        answer=write_answer(history.answer),
        slowdowns=[_write_slowdown(slowdown, series) for slowdown in series.slowdowns],
        steps=[_write_event(event, series) for event in series.events],
        kernels=[_write_kernel(kernel) for kernel in series.kernels],
        warnings=history.warnings,
    )
    return to_plain(document)


def _write_slowdown(slowdown: LastingSlowdown, series: Series) -> LastingJson:
    return project(slowdown, LastingJson, answer=write_answer(explain_slowdown(series, slowdown)))


def _write_kernel(kernel: KernelHistory) -> KernelHistoryJson:
    return project(
        kernel,
        KernelHistoryJson,
        **structs.asdict(project(kernel.trend, TrendJson)),
        name=kernel.names[-1],
        launches=list(map(whole_if_possible, kernel.launches)),
    )


def _write_event(event: Event, series: Series) -> EventJson:
    results = event.comparison
    application = write_application(event.application)
    for contribution in application.contributions:
        contribution.comparison = None  # a history holds no comparisons to point into
    causes = [
        project(
            pair,
            CauseJson,
            kernel=entry.after,
            answer=write_answer(pair.answer),
            findings=write_findings(pair.causes, pair.answer),
        )
        for entry in event.application.changed
        if (pair := main_pair(results, entry))
    ]
    return project(
        event,
        EventJson,
        kernels=list(event.kernels),
        name=series.runs[event.run],
        answer=write_answer(results.answer),
        application=application,
        causes=causes,
    )
