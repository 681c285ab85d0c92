"""What limits a kernel, in a few words or in a clause."""

from ncuinsight.model.estimates import Limit, Overflow, UnitLoad
from ncuinsight.model.quantities import capitalised, counted, in_sentence, number, percent, quantity
from ncuinsight.model.roofs import lowered_text

AT_THE_ROOF = 0.98
_LOW_ROOF_PCT = 85.0
_UNITS = {
    "dram": "DRAM bandwidth",
    "l2": "L2 bandwidth",
    "l1": "L1 bandwidth",
    "shared": "shared-memory bandwidth",
    "memory": "memory bandwidth",
    "atomic": "atomic contention",
    "compute": "compute throughput",
    "issue": "instruction issue",
}
_KINDS = {
    "hot-spot": "contention at one address",
    "fetch": "instruction fetch",
    "launch-rate": "the block launch rate",
    "stragglers": "the longest blocks",
    "start-up": "the kernel's start-up",
    "grid": "the size of the grid",
    "memory-latency": "memory latency",
    "latency": "latency",
    "design": "the kernel's design",
    "library": "the speed of the library's tuned kernel",
    "unseen": "a unit that this capture does not show",
}


def limit_text(limit: Limit) -> str:
    """A noun phrase such as "DRAM bandwidth"."""
    if limit.overflow:
        return f"{limit.overflow.cache.upper()} capacity misses"
    if limit.kind == "waves":
        return f"wave quantisation ({counted(limit.waves, 'wave')})"
    if limit.kind != "unit":
        return _KINDS[limit.kind]
    if limit.unit in _UNITS or limit.load is None:
        return _UNITS[limit.unit or "compute"]
    return f"the {in_sentence(limit.load.title)}"


def at_roof_text(load: UnitLoad) -> str:
    """A clause such as "DRAM is at 90% of its peak, about all that it sustains"."""
    at = f"{percent(load.load_pct)} of its peak"
    if load.measured:
        return f"{capitalised(load.name)} levels off at {at}"
    if load.fullness > AT_THE_ROOF:
        most = "about all that it sustains"
    else:
        most = f"and{', going by these figures,' if load.inferred else ''} sustains about {percent(load.roof_pct)}"
    return f"{capitalised(load.name)} is at {at}, {most}{lowered_text(load) if load.roof_pct < _LOW_ROOF_PCT else ''}"


def busiest_text(load: UnitLoad) -> str:
    return f"the busiest unit is {load.name}, at {percent(load.load_pct)} of its peak"


def overflow_text(overflow: Overflow, blocks_per_sm: int) -> str:
    footprint, reads = quantity(overflow.footprint_bytes, "byte"), number(round(overflow.reads, 1))
    return (
        f"Each block reads {footprint} about {reads} times over, and at {blocks_per_sm} blocks per SM that "
        f"{'is likely to' if overflow.likely else 'may'} outgrow {overflow.cache.upper()}"
    )
