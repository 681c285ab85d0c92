"""An entry of `comparisons`, and the kernels that have none."""

from typing import Annotated, Literal

from msgspec import Struct

from ncuinsight.explain.changes import edit_summary
from ncuinsight.model.findings import Confidence
from ncuinsight.model.results import Comparison, Outcome
from ncuinsight.model.totals import Basis
from ncuinsight.render.json.answer import AnswerJson, write_answer
from ncuinsight.render.json.findings import ChecksJson, EvidenceJson, FindingJson, write_findings
from ncuinsight.render.json.kernel import KernelJson
from ncuinsight.render.json.keys import about, added, project
from ncuinsight.render.json.references import KernelReferenceJson
from ncuinsight.render.json.totals import PAIRED_BY


class ChangeJson(Struct):
    """What the programmer did or undid between two runs."""

    fix: Annotated[str, about("As in an opportunity.")]
    factor: Annotated[float, about("Over 1 helped, under 1 hurt.")]
    undone: Annotated[bool, about("Whether it is the later run that has the flaw.")]
    confidence: Confidence
    summary: str
    evidence: list[EvidenceJson]


class DifferenceJson(Struct):
    title: str
    before: str
    after: str


class FactorJson(Struct):
    key: str
    title: str
    speedup: float


class AccountingJson(Struct):
    summary: str
    factors: Annotated[list[FactorJson], about("They multiply to the measured speedup.")]


class ComparisonJson(Struct):
    kernel: str
    before: KernelJson
    after: KernelJson
    speedup: Annotated[float | None, about("Time before / time after.")]
    outcome: Outcome
    noise_pct: Annotated[float, about("The difference in time that repeats or rounding could make.")]
    paired_by: Annotated[list[Basis], added(PAIRED_BY)]
    answer: AnswerJson
    changes: Annotated[list[ChangeJson], added("The largest effect first.")]
    causes: Annotated[list[FindingJson], about("The main cause first.")]
    checks: ChecksJson
    differences: list[DifferenceJson]
    accounting: AccountingJson | None


class UnmatchedJson(KernelReferenceJson):
    side: Literal["before", "after"]


def write_comparison(pair: Comparison, before: KernelJson, after: KernelJson) -> ComparisonJson:
    return project(
        pair,
        ComparisonJson,
        kernel=pair.after.launch.kernel,
        before=before,
        after=after,
        answer=write_answer(pair.answer),
        changes=[project(edit, ChangeJson, summary=edit_summary(edit, pair)) for edit in pair.changes],
        causes=write_findings(pair.causes, pair.answer),
    )
