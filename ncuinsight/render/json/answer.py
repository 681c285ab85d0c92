"""The answer of a report, a kernel, a pair, a sweep or a history."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.model.estimates import Estimate
from ncuinsight.model.findings import Confidence
from ncuinsight.model.results import Answer
from ncuinsight.render.json.findings import EvidenceJson
from ncuinsight.render.json.keys import Json, added, project


class AnswerJson(Struct):
    headline: str
    occupancy: Annotated[str, added("Whether more occupancy would help; empty where the headline says it.")]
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


def write_answer(answer: Answer) -> AnswerJson:
    return project(answer, AnswerJson, **figures_of(answer.estimate))


def figures_of(estimate: Estimate | None) -> Json:
    if estimate is None:
        return dict.fromkeys(("speedup", "low", "high"))
    return {"speedup": estimate.speedup, "low": estimate.low, "high": estimate.high}
