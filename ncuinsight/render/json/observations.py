"""The spread across ranks, and the readings of a few counters."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.explain.counters import describe_reading
from ncuinsight.explain.ranks import describe_spread
from ncuinsight.model.counters import Access
from ncuinsight.model.ranks import RankSpread
from ncuinsight.model.results import KernelResult
from ncuinsight.render.json.keys import about, project
from ncuinsight.render.json.references import KernelReferenceJson, References


class RankTimeJson(Struct):
    rank: str
    total_ns: float
    launches: int


class RankSpreadJson(Struct):
    run: Annotated[str | None, about("before, after or the user's label, where the report holds several runs.")]
    kernel: Annotated[str | None, about("The full name; null for all the kernels together.")]
    spread_pct: Annotated[float, about("How much longer the slowest rank takes than the fastest.")]
    slowest: str
    fastest: str
    summary: str
    times: Annotated[list[RankTimeJson], about("The slowest first.")]


class CounterJson(KernelReferenceJson):
    topic: Annotated[
        str,
        about("sectors-per-request, sector-use, bank-conflicts, local-memory or active-threads. More may be added."),
    ]
    access: Access
    value: float
    flawed: Annotated[bool | None, about("Null where the figure alone cannot tell.")]
    missing: Annotated[list[str], about("The metrics that would tell.")]
    summary: str


def write_spread(spread: RankSpread) -> RankSpreadJson:
    slowest, fastest = spread.slowest.rank, spread.fastest.rank
    return project(spread, RankSpreadJson, slowest=slowest, fastest=fastest, summary=describe_spread(spread))


def write_counters(kernel: KernelResult, references: References) -> list[CounterJson]:
    return [
        project(reading, CounterJson, **references.to(kernel), summary=describe_reading(reading))
        for reading in kernel.counters
    ]
