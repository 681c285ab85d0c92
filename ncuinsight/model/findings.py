"""What a rule answers: a finding, "ruled out", or "cannot tell"."""

from typing import Literal

from msgspec import Struct

Confidence = Literal["confirmed", "likely", "possible"]
CONFIDENCES: tuple[Confidence, ...] = ("confirmed", "likely", "possible")  # the surest first

Role = Literal[
    "limit",  # something that more warps do not cure
    "wants-warps",  # why more warps help
    "hurt-by-warps",  # why they make it slower
    "launch",  # the launch is too small for occupancy to matter; holds whatever the counters read
    "block",  # a change of block size, in a pair
    "build",  # about the compiler's figures, not the speed
    "incomparable",  # the two runs cannot be compared
    "residual",  # what is left when occupancy is not the reason
]


def least_sure(*levels: Confidence) -> Confidence:
    return max(levels, key=CONFIDENCES.index)


def confidence(*, measured: bool, corroborated: bool = False) -> Confidence:
    """`measured`: a counter shows the cause itself. `corroborated`: a second, independent one agrees."""
    if not measured:
        return "possible"
    return "confirmed" if corroborated else "likely"


class Evidence(Struct, frozen=True):
    """A number behind a claim. `before` is set for a pair; `metric` is ncu's name, or None for a derived figure."""

    title: str
    value: float
    unit: str = ""
    before: float | None = None
    threshold: float | None = None
    metric: str | None = None


class Finding(Struct, frozen=True):
    """A cause. `weight`, from 0 to 1, ranks it: a score that grows with the share of the time that it explains."""

    rule: str
    confidence: Confidence
    summary: str
    evidence: tuple[Evidence, ...] = ()
    unit: str | None = None
    advice: str = ""  # only where the remedy is no edit of the kernel, and so the same in every language
    experiment: str | None = None
    doubts: tuple[str, ...] = ()
    gist: str = ""  # the summary as a clause without numbers, for a headline
    hedged: bool = False  # the gist itself says that this is a guess
    label: str = ""  # a few words for a table, where the rule's title is not enough
    weight: float = 0.0
    stalls: tuple[str, ...] = ()  # the reasons whose samples point at the code responsible
    fix: str | None = None  # whose flaw this is
    role: Role = "limit"  # its rule's


class RuledOut(Struct, frozen=True):
    """`reason` quotes the number that rules it out."""

    rule: str
    reason: str


class Undecided(Struct, frozen=True):
    """`missing` holds catalogue keys."""

    rule: str
    missing: tuple[str, ...]


Judgement = Finding | RuledOut | None  # None is "nothing to say", or "cannot tell" where a needed metric is missing
