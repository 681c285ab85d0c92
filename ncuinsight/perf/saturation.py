"""Which unit a load is to be blamed on, and where warps wait when it is full."""

from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.profile import Launch
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.roofs import FULL, l2_is_streaming
from ncuinsight.perf.stalls import ISSUE_QUEUE_STALLS, MEMORY_STALLS, SHARED_STALLS

AGREES = Threshold(0.5, "share of stalls on the unit", "A saturated unit is the bottleneck when most stalls are on it.")
STREAMING = Threshold(
    0.8, "DRAM over L2 utilisation", "Above this, L2 is busy passing data to and from DRAM, not serving reuse."
)
SHARED_DOMINATES = Threshold(
    0.5, "shared memory's share of the L1 pipe", "The two use one pipe, and the larger user is named."
)

MEMORY_UNITS = ("dram", "l2", "l1", "memory", "load-store")
_NOT_COMPUTE = (*MEMORY_UNITS, "shared", "atomic")
_IDLE_L2_PCT = 10


def is_compute(unit: str) -> bool:
    return unit not in _NOT_COMPUTE


def stalls_of(unit: str) -> tuple[str, ...]:
    """Where warps wait when this unit is full. A full memory path backs up into the queue that it shares."""
    if unit == "shared":
        return SHARED_STALLS
    if unit == "special-function":
        return (*SHARED_STALLS, *ISSUE_QUEUE_STALLS)
    if unit == "fp64":  # a slow FP64 unit sits behind the texture queue
        return (*ISSUE_QUEUE_STALLS, "selected", "tex_throttle", "short_scoreboard")
    if unit == "compute":
        return (*ISSUE_QUEUE_STALLS, "gmma", "selected", *SHARED_STALLS)
    if is_compute(unit):
        return (*ISSUE_QUEUE_STALLS, "gmma", "selected")
    return (*MEMORY_STALLS, *SHARED_STALLS)


def candidates(loads: tuple[UnitLoad, ...]) -> list[UnitLoad]:
    """The units that can be saturated, less those that merely repeat another's figure."""
    repeats = {"atomic"}
    if any(load.unit in ("dram", "l2", "l1") and load.fullness >= FULL for load in loads):
        repeats.add("memory")
    return [load for load in loads if load.unit not in repeats]


def blamed_unit(launch: Launch, load: UnitLoad) -> tuple[str, bool]:
    """The unit to blame for a load, and whether the counters single it out."""
    if load.unit == "l2" and l2_follows_dram(launch):
        return "dram", True
    if load.unit not in ("l1", "load-store"):
        return load.unit, True
    shared, both = launch.get("shared_pipe_pct"), launch.get("l1_data_pipe_pct")
    if shared is not None and both:
        return ("shared" if shared >= SHARED_DOMINATES * both else "l1"), True
    if not (launch.get("static_shared_bytes") or launch.get("dynamic_shared_bytes")):
        return "l1", True
    if stalls := launch.stalls:
        on_shared, on_memory = (sum(stalls.get(one, 0) for one in group) for group in (SHARED_STALLS, MEMORY_STALLS))
        return ("shared" if on_shared > on_memory else "l1"), True
    # Static shared memory is there because the code uses it; dynamic may be unused.
    if launch.get("static_shared_bytes") or launch.metrics.get("l2_throughput_pct", 100) < _IDLE_L2_PCT:
        return "shared", False
    return "l1", False


def l2_follows_dram(launch: Launch) -> bool:
    dram, l2 = launch.get("dram_throughput_pct"), launch.get("l2_throughput_pct")
    return bool(dram and l2 and dram >= STREAMING * l2) or l2_is_streaming(launch)
