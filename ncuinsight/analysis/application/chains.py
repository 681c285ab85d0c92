"""Runs of launches that one kernel could replace, and what that would take off each.

No profiler records which kernel reads whose output, so a chain is memory-bound launches that follow each other.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ncuinsight.analysis.application.cold_launches import Traffic, traffic_of
from ncuinsight.analysis.application.real_time import is_filtered
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.names import families
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.profile import Launch
from ncuinsight.model.results import KernelResult
from ncuinsight.perf.run import within

TINY_NS = 10_000  # about what one eager PyTorch operation costs the CPU
TRAINING_BATCH_NORM = r"batch_norm_(backward|collect_statistics)"  # which torch.compile makes no faster

# Of DRAM's peak. A copy with one float a thread reaches half of an H200's, but only its bytes tell it from a stencil.
_STREAMING_PCT, _COUNTED_STREAMING_PCT = 60, 40
_LEFT_OF_A_LINK = 0.15  # beside a chain's largest launch: the inputs that it alone reads
_LEFT_OF_A_LARGEST_REDUCTION = 0.5  # torch.compile writes a faster norm or pooling than PyTorch's own
_LEAST_PASSED = 0.05  # of two launches' bytes; a reduction passes on less, and all of it must end first
_SAME_BYTES = 1.1
_STENCIL_READS = 2  # of each byte from DRAM

_POINTWISE = (families.ELEMENTWISE, families.COPY)
_REDUCING = (families.NORMALISATION, families.SOFTMAX, families.REDUCTION, "pooling")


class Link(NamedTuple):
    """A launch as it was best timed, and the entry of the report that it belongs to."""

    launch: Launch
    entry: KernelResult

    @property
    def time_ns(self) -> float:
        return self.launch["duration_ns"] * self.launch.invocations

    @property
    def name(self) -> str:
        return self.entry.launch.kernel

    @property
    def is_eager(self) -> bool:
        """An operation of an array library, which writes its whole result for the next one to read."""
        return language_of(self.entry.launch) in ("library", "cupy")

    @property
    def traffic(self) -> Traffic | None:
        """The bytes of the user's own kernel. Those of a library's tell less, as torch.compile does more than merge."""
        return None if self.is_eager else traffic_of(self.entry.launch)


def find_chains(links: Sequence[Link]) -> list[list[Link]]:
    chains: list[list[Link]] = []
    for link in sorted(filter(_is_fusable, links), key=lambda link: (link.launch.source, link.launch.index)):
        if not chains or not _continues(chains[-1], link):
            chains.append([])
        chains[-1].append(link)
    return list(filter(_is_chain, chains))


def saved_by_fusing(chain: Sequence[Link]) -> Iterator[tuple[Link, float]]:
    """What one launch writes and the next reads crosses DRAM no more. With no counters, the largest launch is left."""
    traffic = [own for link in chain if (own := link.traffic)]
    if len(traffic) == len(chain):
        passed = [0, *(_passed(writer, reader) for writer, reader in pairwise(traffic)), 0]
        for link, own, (taken, given) in zip(chain, traffic, pairwise(passed), strict=True):
            yield link, (taken + given) / own.moved
        return
    largest = max(chain, key=lambda link: link.time_ns)
    for link in chain:
        if link is not largest:
            yield link, 1 - _LEFT_OF_A_LINK
        elif families.family_of(link.name) in _REDUCING and link.is_eager:
            yield link, 1 - _LEFT_OF_A_LARGEST_REDUCTION


def _is_fusable(link: Link) -> bool:
    """Inductor has fused what it could; a summary's rows have no order, and a filtered capture's have gaps."""
    launch, family = link.entry.launch, families.family_of(link.name)
    if link.launch.invocations > 1 or is_filtered(link.launch) or language_of(launch) == "inductor":
        return False
    if link.is_eager and family in _POINTWISE:
        return True
    if library_of(link.name) == "PyTorch" and family in _REDUCING:
        return not re.search(TRAINING_BATCH_NORM, link.name)
    least_pct = max(
        _COUNTED_STREAMING_PCT if link.traffic else _STREAMING_PCT, launch.get("compute_throughput_pct") or 0
    )
    streams = (launch.get("dram_throughput_pct") or 0) >= least_pct
    return streams and link.time_ns >= TINY_NS and family in (*_POINTWISE, *_REDUCING, families.OTHER)


def _continues(chain: Sequence[Link], later: Link) -> bool:
    earlier = chain[-1]
    if (earlier.launch.source, earlier.launch.index + 1) != (later.launch.source, later.launch.index):
        return False
    if later.is_eager:  # copies in a row convert separate tensors
        return {families.family_of(link.name) for link in (earlier, later)} != {families.COPY}
    # A kernel that comes again begins the next round of a loop.
    if any(link.name == later.name for link in chain):
        return False
    writer, reader, siblings = earlier.traffic, later.traffic, families.are_siblings(earlier.name, later.name)
    # A stencil needs what other threads wrote, so its writer must have ended.
    if reader and (later.entry.launch.get("global_load_sectors") or 0) * SECTOR_BYTES >= _STENCIL_READS * reader.read:
        return False
    if not (writer and reader):
        return not siblings
    if siblings and within(reader.moved / writer.moved, _SAME_BYTES):  # with other bytes, they only share a prefix
        return False
    return _passed(writer, reader) >= _LEAST_PASSED * (writer.moved + reader.moved)


def _passed(writer: Traffic, reader: Traffic) -> float:
    return min(writer.written, reader.read)


def _is_chain(links: Sequence[Link]) -> bool:
    """A library's reductions fuse with pointwise work, and not with each other."""
    return len(links) > 1 and any(families.family_of(link.name) in _POINTWISE or not link.is_eager for link in links)
