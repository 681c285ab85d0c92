"""Whether two runs had the same GPU, clocks and caches."""

import math
from collections.abc import Callable
from typing import Literal

from ncuinsight.model.profile import Launch
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import DRAM_BYTES, SHORT_NS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import at_least, below, ratio, within

CLOCK_CHANGE = Threshold(1.05, "clock ratio", "A boosting GPU's clock wanders by a few percent between launches.")
CLOCK_JUMP = Threshold(1.12, "large clock ratio", "Unless DRAM is busy, its clock is read no better than this.")
CLOCK_BLUR_NS = Threshold(
    2000, "clock measurement error, ns", "ncu divides cycles by time, and the two start this far apart."
)
CLOCK_EXPLAINS = Threshold(
    0.6, "share explained by the clock", "From here on, the clock is the main reason for the difference."
)
WARM = Threshold(
    1.25, "DRAM read ratio", "With cold caches, identical launches read data that fits in L2 exactly once each."
)

DeviceChange = Literal["product", "compute-capability", "sm-count", "dram-clock"]

# Each export describes its GPU in its own way, so only the same kind of description is set against another.
GPU_DESCRIPTIONS: tuple[Callable[[Launch], str | None], ...] = (
    lambda launch: launch.device and launch.device.removeprefix("NVIDIA "),
    lambda launch: launch.compute_capability and "CC {}.{}".format(*launch.compute_capability),
    lambda launch: f"{launch['sm_count']:g} SMs" if launch.has("sm_count") else None,
)


def other_device(pair: Pair) -> DeviceChange | None:
    """What shows that the runs come from different GPUs, if anything does."""
    before, after = pair.before.launch, pair.after.launch
    if before.device and after.device and before.device.removeprefix("NVIDIA ") != after.device.removeprefix("NVIDIA "):
        return "product"
    if before.compute_capability and after.compute_capability not in (None, before.compute_capability):
        return "compute-capability"
    if pair.change("sm_count") not in (None, 1):
        return "sm-count"
    return "dram-clock" if _other_memory(pair) else None


def clock_changed(pair: Pair, key: str) -> bool:
    runs = (pair.before, pair.after)
    if not all(run.get(key) and run.has("duration_ns") for run in runs):
        return False
    # The distortion shrinks as the kernel grows.
    distortion = 1 + CLOCK_BLUR_NS / max(min(run["duration_ns"] for run in runs), 1)
    return not within(pair.change(key), max(CLOCK_CHANGE, distortion))


def has_other_clock(pair: Pair) -> bool:
    """Whether the SM clock makes most of the difference in time, or hides or reverses one in cycles."""
    clock = pair.change("sm_clock_hz")
    if not clock or not pair.speedup or not clock_changed(pair, "sm_clock_hz"):
        return False
    if pair.timing != "unchanged" and math.log(clock) / math.log(pair.speedup) >= CLOCK_EXPLAINS:
        return True
    paced_by_dram = all(run.at_roof and run.loads[0].unit == "dram" for run in (pair.before, pair.after))
    return not paced_by_dram and (pair.timing == "unchanged" or (pair.speedup > clock) != (pair.speedup > 1))


def other_caches(pair: Pair) -> Literal["stated", "inferred"] | None:
    """What shows that one run found its data in the caches, if anything does."""
    if pair.timing == "unchanged":
        return None
    settings = {run.launch.capture.cache_control for run in (pair.before, pair.after)}
    traffic = pair.change("dram_read_bytes", DRAM_BYTES, "dram_throughput_pct")
    if None not in settings:
        return "stated" if len(settings) == 2 and not within(traffic, 1.1) else None
    fits = all(not at_least(run.per(DRAM_BYTES, "l2_size_bytes"), 1) for run in (pair.before, pair.after))
    identical = pair.same_configuration and within(pair.change("instructions"), 1.01)
    identical = identical and within(pair.change("global_load_sectors"), 1.01)
    return "inferred" if identical and fits and pair.has("dram_read_bytes") and not within(traffic, WARM) else None


def _other_memory(pair: Pair) -> bool:
    if any(
        below(run.get("dram_throughput_pct"), 1) and below(run.get("duration_ns"), SHORT_NS)
        for run in (pair.before, pair.after)
    ):
        return False  # DRAM may sleep through a short launch that leaves it idle
    dram = pair.change("dram_clock_hz")
    if not clock_changed(pair, "dram_clock_hz") or within(ratio(dram, pair.change("sm_clock_hz")), 1.02):
        return False  # where both clocks read low alike, the GPU was shared or throttled
    return not within(dram, CLOCK_JUMP) or at_least(pair.after.get("dram_throughput_pct"), 25)
