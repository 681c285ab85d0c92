"""What a launch that ncu ran alone, with emptied caches, takes and moves among its neighbours in the program."""

from typing import NamedTuple

from ncuinsight.model.profile import Launch

ADDED_BY_NCU_NS = 1400  # to each launch, by starting it alone
_LEAST_REAL_SHARE = 0.4  # of a launch's time under ncu
_USABLE_L2 = 0.5  # on a GPU with two partitions, each may hold a copy of a line
_COUNTERS = ("dram_read_bytes", "dram_write_bytes", "l1_to_l2_bytes", "l2_size_bytes", "dram_throughput_pct")


class Traffic(NamedTuple):
    """`unwritten` is the part of `written` that is still in L2 when ncu stops the clock."""

    read: float
    written: float
    unwritten: float
    ns_a_byte: float  # at DRAM's peak
    fits_l2: bool

    @property
    def moved(self) -> float:
        return self.read + self.written


def traffic_of(launch: Launch) -> Traffic | None:
    if not launch.has(*_COUNTERS):
        return None
    read, evicted, stored, l2_bytes, dram_pct = (launch[key] for key in _COUNTERS)
    if not read + evicted:
        return None
    unwritten = min(max(0, stored - evicted), _USABLE_L2 * l2_bytes)
    ns_a_byte = launch["duration_ns"] * dram_pct / 100 / (read + evicted)
    written = evicted + unwritten
    return Traffic(read, written, unwritten, ns_a_byte, read + written <= _USABLE_L2 * l2_bytes)


def times_without_ncu(launch: Launch) -> tuple[float, float]:
    """Give the likely time, and the least.

    A launch that overflows L2 also waits for the write-backs of the one before; one that fits may find its data there.
    """
    each_ns, traffic = launch["duration_ns"], traffic_of(launch)
    if not traffic:
        added = 0.0, 0.0
    elif traffic.fits_l2:
        added = 0.0, -traffic.read * traffic.ns_a_byte
    else:
        added = (traffic.unwritten * traffic.ns_a_byte,) * 2
    likely_ns, least_ns = (max(each_ns - ADDED_BY_NCU_NS + added_ns, _LEAST_REAL_SHARE * each_ns) for added_ns in added)
    return launch.invocations * likely_ns, launch.invocations * least_ns
