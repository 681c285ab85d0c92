"""What one warp of a launch does, and how costs that are counted in cycles become a Change's factors."""

from collections.abc import Mapping

from msgspec import Struct

from ncuinsight.perf.limits import Limits
from ncuinsight.perf.workload import Workload

_ISSUE_OF_BUSIEST = 0.8  # instruction issue against compute throughput, where the file has only the latter
_CYCLES_PER_NS = 1.5  # where the file has no clock


class PerWarp(Struct, frozen=True):
    instructions: float
    stay_cycles: float  # from its start to its end
    sm_cycles: float  # the kernel's duration over the warps that one SM runs


def measure_warp(limits: Limits, work: Workload) -> PerWarp | None:
    """None without a duration. The default sections count no instructions, so the SM's load stands in."""
    launch, shape = limits.launch, work.shape
    cycles = launch.get("elapsed_cycles") or _CYCLES_PER_NS * (launch.get("duration_ns") or 0)
    if cycles < 1:
        return None
    sm_cycles = cycles / (shape.blocks * shape.warps_per_block)
    counted, grid = launch.get("instructions"), launch.get("grid_size")
    if counted and grid:
        instructions = counted / (grid * shape.warps_per_block)
    else:
        busiest = (launch.get("compute_throughput_pct") or 0) / 100
        instructions = _ISSUE_OF_BUSIEST * busiest * shape.schedulers * sm_cycles
    return PerWarp(max(1.0, instructions), cycles / max(1.0, shape.blocks / shape.resident), sm_cycles)


def add_work(work: Workload, added: Mapping[str, float]) -> dict[str, float]:
    """The factors that make each of these units busy for a further share of today's duration."""
    use: dict[str, float] = {}
    for demand in work.demands:
        if demand.load:
            use[demand.unit] = max(demand.use, use.get(demand.unit, 0.0))
    return {unit: 1 + added[unit] / max(share, 1e-3) for unit, share in use.items() if unit in added}
