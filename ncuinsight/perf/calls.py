"""What a library call would take with the kernel that the library runs at its best."""

from msgspec.structs import replace

from ncuinsight.gpu.products import peak_tensor_rate
from ncuinsight.model.estimates import Estimate, Limit
from ncuinsight.perf.roofs import sm_elapsed_cycles
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import blend, estimate_of

_HELD_BACK = 0.2  # of the gain, as a logarithm: thin products were measured to keep about this much
_TUNED = 0.79  # of the peak, at the slow kernel's clock: cuBLAS reaches over 90%, and its power then lowers the clock


def tuned_share(run: Run, operations: float, element_bytes: float) -> float | None:
    """Give the share of today's duration that a tuned product needs for these operations."""
    rate, cycles, sms = peak_tensor_rate(run.launch), sm_elapsed_cycles(run.launch), run.get("sm_count")
    if not (operations and rate and cycles and sms):
        return None
    return operations * element_bytes / 2 / (_TUNED * rate * cycles * sms)


def estimate_call(run: Run, share: float) -> Estimate | None:
    """Size a kernel whose arithmetic takes this share of today's time, and which moves the same data."""
    dram = run.load_of("dram")
    if dram is None:  # a trace names and times it, but does not show whether memory would hold it back
        typical = estimate_of(run, 1 / min(1.0, share + run.limits.ramp_share), Limit("library"))
        return replace(typical, low=min(typical.low, typical.speedup**_HELD_BACK)) if run.has("duration_ns") else None
    limit = Limit("unit", "dram", dram) if dram.fullness > share else Limit("library")
    return estimate_of(run, 1 / (blend(share, dram.fullness) + run.limits.ramp_share), limit)
