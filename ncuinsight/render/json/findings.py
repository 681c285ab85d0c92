"""Causes and their evidence, the rules that found none, and warnings."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Struct

from ncuinsight.explain.opportunities import advice_text
from ncuinsight.model.findings import Confidence, Finding
from ncuinsight.model.results import Answer, KernelResult
from ncuinsight.render.json.keys import about, project


class EvidenceJson(Struct):
    """A number behind a claim."""

    title: str
    value: int | float | None
    unit: Annotated[str, about("ns, hz, byte, byte/s, %, cycle, x, or empty for a count.")]
    before: Annotated[int | float | None, about("Set in a comparison, where value is the after.")]
    threshold: int | float | None
    metric: Annotated[str | None, about("ncu's name; null for a derived figure.")]


class FindingJson(Struct):
    rule: Annotated[str, about("An id that `ncuinsight rules` lists.")]
    unit: Annotated[
        str | None,
        about(
            "One of the names in `units[].unit`, such as dram, l2, l1 or a pipe; "
            "null where the finding is about no one unit."
        ),
    ]
    confidence: Confidence
    summary: str
    evidence: list[EvidenceJson]
    advice: str
    experiment: Annotated[str | None, about("A run that would test the finding.")]
    doubts: list[str]
    weight: Annotated[float | None, about("Ranks findings; its scale may change.")]


class RuledOutJson(Struct):
    rule: str
    reason: str


class UndecidedJson(Struct):
    rule: str
    missing: Annotated[list[str], about("Keys of metrics.")]


class ChecksJson(Struct):
    """The rules that gave no finding."""

    ruled_out: list[RuledOutJson]
    undecided: list[UndecidedJson]
    command: Annotated[list[str], about("The ncu call, as arguments, that captures what is missing.")]


class WarningJson(Struct):
    code: Annotated[str, about("Stable.")]
    message: str


def write_findings(
    findings: Iterable[Finding], answer: Answer, kernel: KernelResult | None = None
) -> list[FindingJson]:
    """A flaw's cause has the advice of its fix. Any other that has no remedy of its own shares the answer's."""
    remedies = {one.fix: advice_text(one, kernel.launch) for one in kernel.opportunities} if kernel else {}
    return [
        project(finding, FindingJson, advice=finding.advice or remedies.get(finding.fix or "") or answer.next_step)
        for finding in findings
    ]
