"""What would make a kernel faster, and where in its code."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.explain.limits import limit_text
from ncuinsight.explain.opportunities import advice_text, summary_text
from ncuinsight.model.findings import Confidence
from ncuinsight.model.opportunities import Opportunity, Together, opcode_of
from ncuinsight.model.results import KernelResult
from ncuinsight.render.json.answer import figures_of
from ncuinsight.render.json.findings import EvidenceJson
from ncuinsight.render.json.keys import about, project


# Neither the line's text nor the instruction's operands: only the page shows code.
class LocationJson(Struct):
    file: Annotated[str | None, about("Without its folders; null without line information.")]
    line: int | None
    offset: Annotated[int, about("Of the instruction that counts most there, in bytes.")]
    opcode: Annotated[str, about("Of that instruction, without its operands.")]
    measure: Annotated[str, about("What share_pct is a share of, such as excess sectors.")]
    share_pct: float


class OpportunityJson(Struct):
    fix: Annotated[str, about("What the programmer does, such as coalesce or bank-conflicts.")]
    speedup: Annotated[
        float | None, about("Of this fix alone; null where the input shows the flaw but cannot size it.")
    ]
    low: float | None
    high: float | None
    confidence: Confidence
    summary: str
    advice: Annotated[str, about("How to make the fix, in the kernel's language.")]
    evidence: list[EvidenceJson]
    locations: Annotated[
        list[LocationJson],
        about("The largest share first. Only from a binary report, for the top kernels that the user wrote."),
    ]
    next_limit: Annotated[str | None, about("What sets the speed after the fix.")]
    actionable: Annotated[bool, about("False where it takes an edit inside a library's or a compiler's kernel.")]
    hidden_by: Annotated[list[str], about("The fixes that must come first for this one to pay.")]


class TogetherJson(Struct):
    speedup: float
    low: float
    high: float
    fixes: list[str]
    next_limit: str | None


def write_opportunity(opportunity: Opportunity, kernel: KernelResult) -> OpportunityJson:
    estimate = opportunity.estimate
    return project(
        opportunity,
        OpportunityJson,
        **figures_of(estimate),
        summary=summary_text(opportunity, kernel.decision),
        advice=advice_text(opportunity, kernel.launch),
        evidence=opportunity.flaw.evidence,
        locations=[project(place, LocationJson, opcode=opcode_of(place.sass)) for place in opportunity.locations],
        next_limit=estimate and limit_text(estimate.next_limit),
    )


def write_together(together: Together) -> TogetherJson:
    estimate = together.estimate
    return project(together, TogetherJson, **figures_of(estimate), next_limit=limit_text(estimate.next_limit))
