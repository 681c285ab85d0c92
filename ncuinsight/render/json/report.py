"""The document of `report` and `compare`."""

import json
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Struct

from ncuinsight.model.report import Results
from ncuinsight.render.json.answer import AnswerJson, write_answer
from ncuinsight.render.json.comparison import ComparisonJson, UnmatchedJson, write_comparison
from ncuinsight.render.json.findings import WarningJson
from ncuinsight.render.json.kernel import KernelJson, write_kernel
from ncuinsight.render.json.keys import SCHEMA_VERSION, Json, about, added, project, to_indented, to_line, to_plain
from ncuinsight.render.json.observations import CounterJson, RankSpreadJson, write_counters, write_spread
from ncuinsight.render.json.references import References
from ncuinsight.render.json.totals import ApplicationJson, write_application
from ncuinsight.render.json.triage import (
    AdviceJson,
    FamilyJson,
    RangeJson,
    StepJson,
    write_advice,
    write_family,
    write_range,
)
from ncuinsight.render.json.variants import BenchmarkJson, SweepJson, write_benchmark, write_sweep

_MOST_INDENTED = 100


class FailedLaunchJson(Struct):
    name: str
    source: str
    index: int


class ReportJson(Struct):
    """The JSON of `ncuinsight report` and `ncuinsight compare`.

    Keys may be added within a schema_version; none is removed or changes meaning.
    """

    schema_version: Literal[1]
    generator: Literal["ncuinsight"]
    focus: Annotated[Literal["comparison", "sweep", "kernel", "application"], about("What the answer is about.")]
    answer: AnswerJson
    sources: list[str]
    application: Annotated[ApplicationJson | None, added("From compare, where both sides have durations.")]
    kernels: Annotated[list[KernelJson], about("By total time, largest first.")]
    comparisons: list[ComparisonJson]
    sweeps: list[SweepJson]
    ranges: Annotated[list[RangeJson], about("Kernel time by NVTX range.")]
    families: Annotated[
        list[FamilyJson], added("Kernel time by kind of work, largest first. From compare, of the after side.")
    ]
    advice: Annotated[list[AdviceJson], added("From report: changes to the program as a whole, the best first.")]
    step: Annotated[StepJson | None, added("From report: the kernel time against the wall-clock time.")]
    benchmarks: Annotated[
        list[BenchmarkJson], added("From report on nsight-python's output: an entry for each problem.")
    ]
    ranks: Annotated[
        list[RankSpreadJson],
        added("Kernel time across the ranks of a job: the whole, then each kernel, the widest gap first."),
    ]
    counters: Annotated[
        list[CounterJson], added("What single counters show, for kernels captured without stall reasons.")
    ]
    unmatched: Annotated[list[UnmatchedJson], about("Kernels on one side of a comparison only.")]
    failed: Annotated[list[FailedLaunchJson], about("Launches that failed.")]
    warnings: list[WarningJson]


def to_dict(results: Results, *, private: bool = False) -> Json:
    """Give plain lists, dicts, strings and finite numbers. What is not known is None."""
    plain: Json = json.loads("".join(_stream_line(results, private)))
    return plain


def to_json(results: Results, *, private: bool = False) -> str:
    return "".join(stream_json(results, private=private))


def stream_json(results: Results, *, private: bool = False) -> Iterator[str]:
    """Yield the text in pieces, so that a report on thousands of kernels is never in memory whole.

    It is indented for reading, unless it is too large to read.
    """
    if len(results.kernels) <= _MOST_INDENTED:
        yield to_indented(to_dict(results, private=private))
    else:
        yield from _stream_line(results, private)


def _stream_line(results: Results, private: bool) -> Iterator[str]:
    references = References(results.kernels)
    paired = {id(kernel): kernel for pair in results.comparisons for kernel in (pair.before, pair.after)}
    written = {key: write_kernel(kernel, references, private) for key, kernel in paired.items()}  # each stands twice
    long_lists: dict[str, Iterator[Struct]] = {
        "kernels": (written.get(id(one)) or write_kernel(one, references, private) for one in results.kernels),
        "comparisons": (
            write_comparison(one, written[id(one.before)], written[id(one.after)]) for one in results.comparisons
        ),
    }
    for place, (key, value) in enumerate(to_plain(_write_short_parts(results, references)).items()):
        yield (", " if place else "{") + f'"{key}": '
        if key in long_lists:
            yield "["
            for count, entry in enumerate(long_lists[key]):
                yield (", " if count else "") + to_line(entry)
            yield "]"
        else:
            yield json.dumps(value)
    yield "}\n"


def _write_short_parts(results: Results, references: References) -> ReportJson:
    return project(
        results,
        ReportJson,
        schema_version=SCHEMA_VERSION,
        generator="ncuinsight",
        answer=write_answer(results.answer),
        application=results.application and write_application(results.application),
        kernels=(),
        comparisons=(),
        sweeps=[write_sweep(sweep, references) for sweep in results.sweeps],
        ranges=[write_range(total, references) for total in results.ranges],
        families=[write_family(family, references) for family in results.triage.families],
        advice=[write_advice(advice, references) for advice in results.triage.advice],
        step=results.triage.step and project(results.triage.step, StepJson),
        benchmarks=[write_benchmark(contest, references) for contest in results.contests],
        ranks=[write_spread(spread) for spread in results.ranks],
        counters=[entry for kernel in results.kernels for entry in write_counters(kernel, references)],
        unmatched=[project(entry, UnmatchedJson, **references.to(entry.kernel)) for entry in results.unmatched],
        failed=[project(launch, FailedLaunchJson, name=launch.kernel) for launch in results.failed],
    )
