"""Little's law for DRAM: bytes in flight are bandwidth times latency, whether warps or wider loads supply them."""

from ncuinsight.model.forecast import BytesInFlight
from ncuinsight.model.profile import Launch
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.roofs import FULL, dram_write_share
from ncuinsight.perf.workload import AT_ROOF

_HBM_BYTES_PER_CYCLE = 32  # per channel, on Hopper
_WAITS_FOR_MEMORY = 0.3
_USES_DRAM = 0.02
_CLEARLY_FIRST = 1.25


def bytes_in_flight(limits: Limits) -> BytesInFlight | None:
    """None where DRAM is not what the warps wait for, or the file does not give its rate."""
    launch, work, network, dram = limits.launch, limits.workload, limits.network, limits.load_of("dram")
    if not (work and network and dram) or dram.fullness < _USES_DRAM or work.memory_share < _WAITS_FOR_MEMORY:
        return None
    rate, clock, sms = _dram_rate(launch), launch.get("sm_clock_hz"), launch.get("sm_count")
    if not (rate and clock and sms):
        return None
    per_cycle = rate * (1 - (dram_write_share(launch) or 0)) / clock / sms
    if per_cycle <= 0:
        return None
    unloaded = per_cycle * limits.calibration.timings.dram_cycles
    current = unloaded * network.dram_latency(min(dram.fullness, FULL) * AT_ROOF)
    needed = unloaded * FULL / dram.fullness * network.dram_latency(FULL * AT_ROOF)
    others = max(use for station, use in work.use.items() if station != "dram")
    return BytesInFlight(current, max(current, needed), others * FULL / dram.fullness > _CLEARLY_FIRST)


def _dram_rate(launch: Launch) -> float | None:
    if rate := launch.get("dram_bytes_per_second"):
        return rate
    keys = ("dram_elapsed_cycles_total", "dram_throughput_pct", "duration_ns")
    if launch.compute_capability != (9, 0) or not all(launch.get(key) for key in keys):
        return None
    cycles, load_pct, duration_ns = (launch[key] for key in keys)
    return _HBM_BYTES_PER_CYCLE * cycles * load_pct / 100 / (duration_ns * 1e-9)
