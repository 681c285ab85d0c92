"""Finds what only a whole application shows, and what mending it would take off each launch."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ncuinsight.analysis.application.real_time import is_filtered, may_be_filtered
from ncuinsight.analysis.application.sizing import size_graph, size_saving, whole_ns
from ncuinsight.analysis.repeats import Group
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import Confidence
from ncuinsight.model.names import families
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.profile import Launch
from ncuinsight.model.results import KernelResult
from ncuinsight.model.triage import Pattern, Remedy, StepTime

LEAST_CONVERSION_PCT = 3  # of kernel time; a channels_last model still converts its three-channel input
LEAST_OPTIMISER_PCT = 3
LEAST_CHAIN_PCT = 10
LEAST_TINY_PCT = 30
LEAST_LAUNCHES = 20  # for a graph, where no wall-clock time shows the gaps
TINY_NS = 10_000  # about what one eager PyTorch operation costs the CPU
STREAMING_PCT = 60  # of DRAM's peak

_TRAINING_BATCH_NORM = r"batch_norm_(backward|collect_statistics)"  # which torch.compile makes no faster
# What NHWC takes off PyTorch's own kernels, whose NCHW forms give a block a whole channel.
_SAVED_IN_NHWC = {_TRAINING_BATCH_NORM + "_kernel": 0.65, r"pool\w*_nchw": 0.35}
_NEEDS_NCHW = re.compile("GroupNorm")  # PyTorch converts to NCHW and back around it, which costs more than is saved
_SAVED_OF_ADAM, _SAVED_OF_SGD = 0.65, 0.4  # passes over the parameters: 20 become 7, and 8 become 5
_OPERATIONS_A_PASS = 3  # what one launch over a list of tensors costs the CPU, in ordinary launches
_LEFT_OF_A_LINK = 0.15  # beside a chain's largest launch: the inputs that it alone reads
_LEFT_OF_A_LARGEST_REDUCTION = 0.5  # torch.compile writes a faster norm or pooling than PyTorch's own
_DOUBTFUL = 0.5

_POINTWISE = (families.ELEMENTWISE, families.COPY)
_REDUCING = (families.NORMALISATION, families.SOFTMAX, families.REDUCTION, "pooling")
_MULTIPLYING = (families.GEMM, families.CONVOLUTION, families.ATTENTION)


class _Link(NamedTuple):
    """A launch as it was best timed, and the entry of the report that it belongs to."""

    launch: Launch
    entry: KernelResult

    @property
    def time_ns(self) -> float:
        return self.launch["duration_ns"] * self.launch.invocations

    @property
    def name(self) -> str:
        return self.entry.launch.kernel


class _Found(NamedTuple):
    remedy: Remedy
    confidence: Confidence
    links: Sequence[_Link]
    savings: Sequence[tuple[_Link, float]] = ()  # the share of each launch's time that goes
    launches_saved: float = 0
    chains: Sequence[Sequence[_Link]] = ()
    odds: float = 1  # that the remedy applies at all


def find_patterns(entries: Mapping[Group, KernelResult], step: StepTime) -> list[Pattern]:
    links = [
        _Link(launch, entry)
        for group, entry in entries.items()
        for launch in group.counted
        if launch.kind == "kernel" and launch.get("duration_ns") and not launch.trial  # a benchmark times rivals
    ]
    if not links:
        return []
    found = (find(links, step) for find in (_conversions, _chains, _unfused_optimiser, _waits_for_launches))
    return [pattern for pattern in (_size(each, step) for each in found if each) if not _may_only_lose(pattern)]


def _may_only_lose(pattern: Pattern) -> bool:
    """torch.compile costs the CPU time of its own, which a small gain does not repay where the GPU waits for it."""
    gain = pattern.estimate
    return pattern.remedy == "fuse" and gain is not None and gain.speedup < PAYS and gain.low < 1


def _conversions(links: Sequence[_Link], step: StepTime) -> _Found | None:
    converting = [link for link in links if families.converts_for_cudnn(link.name)]
    if _share_pct(converting, step) < LEAST_CONVERSION_PCT or any(_NEEDS_NCHW.search(link.name) for link in links):
        return None
    savings = [(link, 1.0) for link in converting]
    savings += [(link, saved) for link in links for name, saved in _SAVED_IN_NHWC.items() if re.search(name, link.name)]
    return _Found("channels-last", "confirmed", converting, savings, _count(converting))


def _unfused_optimiser(links: Sequence[_Link], step: StepTime) -> _Found | None:
    """PyTorch's default optimisers launch a kernel for each operation, which passes over all parameters."""
    passes = [link for link in links if "multi_tensor_apply_kernel" in link.name]
    if _share_pct(passes, step) < LEAST_OPTIMISER_PCT or any("Fused" in link.name for link in passes):
        return None
    saved = _SAVED_OF_ADAM if any("PointwiseOp" in link.name for link in passes) else _SAVED_OF_SGD
    return _Found(
        "fused-optimiser",
        "likely",
        passes,
        [(link, saved) for link in passes],
        _OPERATIONS_A_PASS * saved * _count(passes),
    )


def _waits_for_launches(links: Sequence[_Link], step: StepTime) -> _Found | None:
    """Without a wall-clock time, tiny launches are only a hint: ncu shows the nodes of a graph as launches too."""
    if gain := size_graph(step):
        if gain.speedup < PAYS or step.launches <= step.count:
            return None
        if step.wall_is_traced or step.is_host_bound:
            return _Found("cuda-graph", "possible", links, odds=_DOUBTFUL)
        return _Found("cuda-graph", "likely", links)
    tiny = [link for link in links if link.launch["duration_ns"] < TINY_NS]
    if _count(tiny) >= LEAST_LAUNCHES and _share_pct(tiny, step) >= LEAST_TINY_PCT:
        return _Found("cuda-graph", "possible", tiny, odds=_DOUBTFUL)
    return None


def _chains(links: Sequence[_Link], step: StepTime) -> _Found | None:
    """No profiler records which kernel reads whose output, so a chain is launches that follow each other."""
    chains = [chain for chain in _neighbours(links) if _is_chain(chain)]
    linked = [link for chain in chains for link in chain]
    if _share_pct((link for link in linked if link.time_ns >= TINY_NS), step) < LEAST_CHAIN_PCT:
        return None
    savings = [saving for chain in chains for saving in _saved_by_fusing(chain)]
    eager = all(_is_eager(link.entry.launch) for link in _costliest(chains))
    # torch.compile also keeps convolutions in NHWC.
    converting = [link for link in links if eager and families.converts_for_cudnn(link.name)]
    savings += [(link, 1.0) for link in converting]
    fewer = len(linked) - len(chains) + len(converting)
    if eager and not may_be_filtered(linked[0].launch):
        return _Found("fuse", "likely", linked, savings, fewer, chains)
    # Few filters keep both the matrix kernels and the memory-bound ones.
    mixed = eager and any(families.family_of(link.name) in _MULTIPLYING for link in links)
    return _Found("fuse", "possible", linked, savings, fewer, chains, 1 if mixed else _DOUBTFUL)


def _neighbours(links: Sequence[_Link]) -> Iterator[list[_Link]]:
    chain: list[_Link] = []
    for link in sorted(filter(_is_fusable, links), key=lambda link: (link.launch.source, link.launch.index)):
        if chain and not _follows(chain[-1], link):
            yield chain
            chain = []
        chain.append(link)
    yield chain


def _is_chain(links: Sequence[_Link]) -> bool:
    """A library's reductions fuse with pointwise work, and not with each other."""
    return len(links) > 1 and any(
        families.family_of(link.name) in _POINTWISE or not _is_eager(link.entry.launch) for link in links
    )


def _saved_by_fusing(chain: Sequence[_Link]) -> Iterator[tuple[_Link, float]]:
    """The fused kernel moves about as much as the chain's largest."""
    largest = max(chain, key=lambda link: link.time_ns)
    for link in chain:
        if link is not largest:
            yield link, 1 - _LEFT_OF_A_LINK
        elif families.family_of(link.name) in _REDUCING and _is_eager(link.entry.launch):
            yield link, 1 - _LEFT_OF_A_LARGEST_REDUCTION


def _is_fusable(link: _Link) -> bool:
    """Inductor has fused what it could; a summary's rows have no order, and a filtered capture's have gaps."""
    launch, family = link.entry.launch, families.family_of(link.name)
    if link.launch.invocations > 1 or is_filtered(link.launch) or language_of(launch) == "inductor":
        return False
    if _is_eager(launch) and family in _POINTWISE:
        return True
    if library_of(link.name) == "PyTorch" and family in _REDUCING:
        return not re.search(_TRAINING_BATCH_NORM, link.name)
    streams = (launch.get("dram_throughput_pct") or 0) >= max(STREAMING_PCT, launch.get("compute_throughput_pct") or 0)
    return streams and link.time_ns >= TINY_NS and family in (*_POINTWISE, *_REDUCING, families.OTHER)


def _is_eager(launch: Launch) -> bool:
    """An operation of an array library, which writes its whole result for the next one to read."""
    return language_of(launch) in ("library", "cupy")


def _follows(earlier: _Link, later: _Link) -> bool:
    if (earlier.launch.source, earlier.launch.index + 1) != (later.launch.source, later.launch.index):
        return False
    if _is_eager(later.entry.launch):  # copies in a row convert separate tensors
        return {families.family_of(link.name) for link in (earlier, later)} != {families.COPY}
    return not families.are_siblings(earlier.name, later.name)


def _costliest(chains: Sequence[Sequence[_Link]]) -> Sequence[_Link]:
    repeats = defaultdict(list)
    for chain in chains:
        repeats[tuple(link.name for link in chain)].append(chain)
    return max(repeats.values(), key=lambda alike: sum(map(_time_of, alike)))[0]


def _size(found: _Found, step: StepTime) -> Pattern:
    savings = defaultdict[str, float](float)
    for link, saved in found.savings:
        savings[link.name] += saved * link.time_ns
    gain = size_graph(step)
    if found.remedy != "cuda-graph":
        gain = size_saving(step, sum(savings.values()), found.launches_saved)
    if gain and found.chains and found.confidence == "possible":  # they may share no data, or be no neighbours
        gain = replace(gain, low=min(gain.low, 1.0))
    if gain and found.remedy == "fused-optimiser":  # it takes work off both sides
        gain = replace(gain, low=max(gain.low, 1.0))
    saving_ns = whole_ns(step) * (1 - 1 / gain.speedup) if gain else None
    return Pattern(
        remedy=found.remedy,
        confidence=found.confidence,
        launches=_count(found.links),
        total_ns=_time_of(found.links),
        share_pct=_share_pct(found.links, step),
        kernels=tuple(link.entry for link in _costliest(found.chains)) if found.chains else _by_time(found.links),
        chains=len(found.chains),
        estimate=gain,
        saving_ns=saving_ns,
        # A graph that cannot be sized counts by the time of its tiny launches, as each costs the CPU at least that.
        worth_ns=found.odds * (_time_of(found.links) if saving_ns is None else saving_ns),
        savings_by_kernel=dict(savings),
        may_be_filtered=may_be_filtered(found.links[0].launch),
    )


def _by_time(links: Sequence[_Link]) -> tuple[KernelResult, ...]:
    times, entries = Counter[int](), {id(link.entry): link.entry for link in links}
    for link in links:
        times[id(link.entry)] += round(link.time_ns)
    return tuple(entries[key] for key, _ in times.most_common())


def _count(links: Iterable[_Link]) -> int:
    return sum(link.launch.invocations for link in links)


def _time_of(links: Iterable[_Link]) -> float:
    return sum(link.time_ns for link in links)


def _share_pct(links: Iterable[_Link], step: StepTime) -> float:
    return 100 * _time_of(links) / step.kernel_ns
