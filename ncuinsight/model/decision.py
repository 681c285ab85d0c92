"""What a report decides about a kernel or a pair, before any of it is worded."""

from typing import Literal

from msgspec import Struct

from ncuinsight.model.estimates import Estimate
from ncuinsight.model.findings import Confidence, Finding
from ncuinsight.model.opportunities import Edit, Opportunity

Bound = Literal["dram", "cache", "compute", "tensor", "latency", "launch"]  # launch: too short, or too few blocks
Action = Literal[
    "fix",  # make `opportunity`'s fix
    "fix-together",  # and those with which it pays
    "add-warps",  # go to the forecast's best point, to which no one fix leads
    "follow-cause",  # the cause has a remedy of its own
    "ease-bound",  # no fix pays, so only less work for what bounds it is left
    "check-bandwidth",  # the GPU has no counters for it
    "capture",
    "capture-kernels",  # a graph or a range was profiled whole
    # For a pair:
    "keep",
    "keep-with-spills",
    "go-back",
    "move-on",  # the change made no difference, so the later run's own next step holds
    "leave",  # occupancy was lost at no cost
    "rebuild",  # without -G
    "repeat",  # the launches' spread hides the difference
    "add-digits",  # rounding does
    "isolate",  # change one thing at a time
    "nothing",
]


class Decision(Struct, frozen=True):
    """What limits the kernel or explains the difference, what to do, and how sure that is."""

    action: Action
    confidence: Confidence
    cause: Finding | None = None
    edit: Edit | None = None  # the change that a pair's answer names, ahead of any cause
    fix: str | None = None  # that the next step advises
    estimate: Estimate | None = None  # of what the next step gives
    opportunity: Opportunity | None = None
    bound: Bound = "latency"
    waste: tuple[Opportunity, ...] = ()  # the flaws that keep the busiest unit busy
    asks_for_capture: bool = False
    leads_with_occupancy: bool = False
