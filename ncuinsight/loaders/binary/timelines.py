"""Cuts a report's sampled metrics down to the launch, in equal steps and in percent of their peaks."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.catalogue.metric import OF_ELAPSED

SAMPLED_METRICS = {
    "sms": "sm__cycles_active.avg",
    "issue": f"sm__inst_executed_realtime.avg.{OF_ELAPSED}",
    "l2": f"lts__throughput.avg.{OF_ELAPSED}",
    "dram": f"dramc__throughput.avg.{OF_ELAPSED}",
}
CLOCK_METRICS = (
    CATALOGUE["duration_ns"].ncu_names[0],
    CATALOGUE["sm_clock_hz"].ncu_names[0],
    "profiler__pmsampler_interval_time",
)
_STEPS = 40
_AGREES = 0.2  # the sampled pass is a replay of its own, and may also hold another process's work


def bin_timelines(
    sampled: Mapping[str, Sequence[tuple[int, float]]], duration_ns: float, clock_hz: float, interval_ns: float
) -> dict[str, tuple[float, ...]]:
    """Give nothing unless the SMs were busy for the launch's duration, and there is a sample for each step."""
    busy = [time for time, cycles in sampled.get("sms", ()) if cycles > 0]
    cycles = clock_hz * interval_ns * 1e-9
    if len(busy) < _STEPS or not cycles > 0 or not math.isclose(busy[-1] - busy[0], duration_ns, rel_tol=_AGREES):
        return {}
    timelines = {}
    for key, samples in sampled.items():
        steps: list[list[float]] = [[] for _ in range(_STEPS)]
        for time, value in samples:
            if busy[0] <= time <= busy[-1] and 0 <= value < math.inf:
                step = _STEPS * (time - busy[0]) // (busy[-1] - busy[0] + 1)
                steps[step].append(100 * value / cycles if key == "sms" else value)
        if all(steps):  # a metric of another pass has other timestamps
            timelines[key] = tuple(min(100.0, fmean(values)) for values in steps)
    return timelines
