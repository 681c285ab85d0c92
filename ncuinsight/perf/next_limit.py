"""What sets a kernel's speed, as it runs or after a change."""

from ncuinsight.model.change import Change
from ncuinsight.model.estimates import Limit
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.queueing import Pace
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.perf.saturation import blamed_unit
from ncuinsight.perf.workload import Demand, Shape, Station

STRAGGLING = Threshold(0.25, "time lost to long blocks", "Ramp-up and draining idle the SMs less than this.")
BRIEF = 0.4  # the share of the time at which start-up sets the speed


def limit_at(limits: Limits, change: Change, shape: Shape, pace: Pace) -> Limit:
    work = limits.workload
    assert work is not None
    station = max(pace.use, key=pace.use.__getitem__)
    if work.straggler_share * change.stragglers > STRAGGLING and shape.resident >= work.shape.resident:
        return Limit("stragglers")
    if pace.use[station] >= NEARLY_FULL:
        return station_limit(limits, station, change)
    if work.ramp_share * pace.speedup > BRIEF:
        return Limit("start-up")
    if shape.fits_at_once and (change.grid == 1 or shape.filled < shape.resident):
        return Limit("grid")
    if shape.resident > 1 and shape.waves == shape.count_waves(shape.resident - 1):
        return Limit("waves", waves=shape.waves)
    memory, other = work.memory_share * change.memory_latency, (1 - work.memory_share) * change.compute_latency
    return Limit("memory-latency" if memory >= other else "latency")


def station_limit(limits: Limits, station: Station, change: Change) -> Limit:
    """The unit that gives a station most of its work."""
    if station == "launch":
        return Limit("launch-rate")
    assert limits.workload is not None

    def use(demand: Demand) -> float:
        return demand.use * change.work.get(demand.unit, 1.0)

    demands = [demand for demand in limits.workload.demands if demand.station == station]
    if demands and (busiest := max(demands, key=use)).unit == "atomic" and busiest.load is None:
        return Limit("hot-spot")
    if demands and busiest.unit == "fetch":
        return Limit("fetch")
    counted = max((demand for demand in demands if demand.load), key=use, default=None)
    if counted is None or counted.load is None:
        return Limit("unit", "issue" if station == "scheduler" else station)
    return Limit("unit", blamed_unit(limits.launch, counted.load)[0], counted.load)
