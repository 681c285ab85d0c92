"""Where a launch stands on the roofline of its GPU, as clocked in the capture."""

from ncuinsight.model.opportunities import Roofline
from ncuinsight.perf.measures import DRAM_BYTES
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import UNCOUNTED_PCT, throughput_of


def roofline_of(run: Run) -> Roofline | None:
    """None without counts of the floating-point operations and of the DRAM traffic, or where either is nil."""
    traffic, duration = run.get(DRAM_BYTES), run.get("duration_ns")
    dram_pct, cycles = run.get("dram_throughput_pct"), run.get("elapsed_cycles")
    if not (traffic and duration and dram_pct and cycles):
        return None
    counts = {"FP32": _count(run, "f", cycles), "FP64": _count(run, "d", cycles), "tensor": _count_tensor(run)}
    counted = {kind: count for kind, count in counts.items() if count}
    if not counted or (run.get("pipe_fp16_pct") or 0) >= UNCOUNTED_PCT:
        return None  # uncounted work would put the point too low
    if "tensor" not in counted and (run.get("pipe_tensor_pct") or 0) >= UNCOUNTED_PCT:
        return None
    kind = max(counted, key=lambda kind: counted[kind][0] / counted[kind][1])
    (flops, most), seconds = counted[kind], duration * 1e-9
    return Roofline(kind, flops / seconds, flops / traffic, most / seconds, traffic / seconds * 100 / dram_pct)


def _count(run: Run, precision: str, cycles: float) -> tuple[float, float] | None:
    """The operations made, and the most that multiply-adds could have made in that time."""
    fused, peak = run.get(f"{precision}fma_per_cycle"), run.get(f"{precision}fma_peak_per_cycle")
    plain = run.total(f"{precision}add_per_cycle", f"{precision}mul_per_cycle")
    if fused is None or plain is None or not peak:
        return None
    if precision == "f":  # Blackwell also works on pairs
        fused += 2 * (run.get("ffma2_per_cycle") or 0)
        plain += 2 * (run.total("fadd2_per_cycle", "fmul2_per_cycle") or 0)
    return ((plain + 2 * fused) * cycles, 2 * peak * cycles) if fused + plain else None


def _count_tensor(run: Run) -> tuple[float, float] | None:
    work = throughput_of(run.launch)
    return (work.operations, work.operations * 100 / work.peak_pct) if work and work.peak_pct else None
