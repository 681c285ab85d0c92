"""The answer of a report, a kernel, a pair, a sweep or a history."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.model.findings import Confidence
from ncuinsight.model.report import Results
from ncuinsight.model.results import Answer, KernelResult
from ncuinsight.model.triage import Advice
from ncuinsight.render.json.findings import EvidenceJson
from ncuinsight.render.json.keys import Json, added, project

_FIGURES = ("speedup", "low", "high")


class AnswerJson(Struct):
    headline: str
    confidence: Confidence
    next_step: str
    fix: Annotated[str | None, added("What the next step advises; null where it advises no fix.")]
    speedup: Annotated[float | None, added("Of that fix; null where the input cannot size it.")]
    low: Annotated[float | None, added()]
    high: Annotated[float | None, added()]
    command: Annotated[
        list[str], added("The ncu call, as arguments, where the next step is to profile again; else empty.")
    ]
    proof: list[EvidenceJson]


def write_answer(answer: Answer, advised_on: KernelResult | None = None) -> AnswerJson:
    """Write an answer, with the fix for the kernel whose next step it gives."""
    fix = advised_on.answer.fix if advised_on else None
    return project(answer, AnswerJson, fix=fix, **_estimate(advised_on))


def write_report_answer(results: Results) -> AnswerJson:
    if results.focus == "kernel":
        return write_answer(results.answer, results.kernels[0])
    is_triage = results.focus == "application" and not results.unmatched
    if not is_triage or not any(kernel.total_ns for kernel in results.kernels):
        return write_answer(results.answer)
    first = results.triage.first or results.triage.kernels[0]
    if isinstance(first, Advice):
        return project(results.answer, AnswerJson, fix=first.pattern.remedy, **_estimate(None))
    return write_answer(results.answer, first.most_promising)


def _estimate(kernel: KernelResult | None) -> Json:
    advised = kernel and next((entry for entry in kernel.opportunities if entry.fix == kernel.answer.fix), None)
    return {key: advised and getattr(advised, key) for key in _FIGURES}
