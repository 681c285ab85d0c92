"""The bytes in flight from DRAM, and where more could come from."""

from ncuinsight.gpu.architectures import KIB
from ncuinsight.model.forecast import BytesInFlight
from ncuinsight.model.quantities import quantity, times
from ncuinsight.perf.run import Run

_WIDER = "wider or more independent loads in each thread"


def in_flight_text(run: Run, flight: BytesInFlight) -> str:
    keeps = f"Each SM keeps about {_rough(flight.current)} in flight from DRAM"
    if flight.needed == flight.current:
        return f"{keeps}, which saturates it: neither more warps nor wider loads would add much."
    shortfall = f"saturating DRAM takes about {_rough(flight.needed)}, {times(flight.needed / flight.current)} as much"
    return f"{keeps}; {shortfall}. {_remedy(run, flight)}"


def _remedy(run: Run, flight: BytesInFlight) -> str:
    if flight.another_unit_first:
        return "Another unit would saturate first, so wider loads help only if they relieve that one too."
    if run.forecast.verdict == "at-maximum":
        return f"No more of these blocks can be resident, so it has to come from {_WIDER}."
    if run.forecast.best is None or not run.warps:
        return f"More warps are not forecast to pay, which leaves {_WIDER}."
    by_warps = run.forecast.points[-1].warps_per_sm / run.warps
    if by_warps >= flight.needed / flight.current:
        return f"More warps can supply that, and so can {_WIDER}."
    return f"Full occupancy brings {times(by_warps)} the warps; the rest has to come from {_WIDER}."


def _rough(size: float) -> str:
    scale = KIB if size >= KIB else 1
    return quantity(float(f"{size / scale:.2g}") * scale, "byte")
