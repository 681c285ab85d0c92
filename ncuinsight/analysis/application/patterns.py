"""Finds what only a whole application shows, and what mending it would take off each launch."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ncuinsight.analysis.application.chains import TINY_NS, TRAINING_BATCH_NORM, Link, find_chains, saved_by_fusing
from ncuinsight.analysis.application.real_time import is_filtered, may_be_filtered
from ncuinsight.analysis.application.sizing import (
    as_a_stream,
    size_graph,
    size_graph_of_a_stream,
    size_saving,
    whole_ns,
)
from ncuinsight.analysis.repeats import Group
from ncuinsight.model.estimates import PAYS, Estimate
from ncuinsight.model.findings import Confidence
from ncuinsight.model.names import families
from ncuinsight.model.results import KernelResult
from ncuinsight.model.triage import Pattern, Remedy, StepTime

LEAST_CONVERSION_PCT = 3  # of kernel time; a channels_last model still converts its three-channel input
LEAST_OPTIMISER_PCT = 3
LEAST_CHAIN_PCT = 10
LEAST_TINY_PCT = 30
LEAST_LAUNCHES = 20  # for a graph, where no wall-clock time shows the gaps

# What NHWC takes off PyTorch's own kernels, whose NCHW forms give a block a whole channel.
_SAVED_IN_NHWC = {TRAINING_BATCH_NORM + "_kernel": 0.65, r"pool\w*_nchw": 0.35}
_NEEDS_NCHW = re.compile("GroupNorm")  # PyTorch converts to NCHW and back around it, which costs more than is saved
_SAVED_OF_ADAM, _SAVED_OF_SGD = 0.65, 0.4  # passes over the parameters: 20 become 7, and 8 become 5
_OPERATIONS_A_PASS = 3  # what one launch over a list of tensors costs the CPU, in ordinary launches
_DOUBTFUL = 0.5
_SEEN_IDLE = 0.75  # of what a graph saves; with less, the launches may be in one already

_MULTIPLYING = (families.GEMM, families.CONVOLUTION, families.ATTENTION)


class _Found(NamedTuple):
    remedy: Remedy
    confidence: Confidence
    links: Sequence[Link]
    savings: Sequence[tuple[Link, float]] = ()  # the share of each launch's time that goes
    launches_saved: float = 0
    chains: Sequence[Sequence[Link]] = ()
    odds: float = 1  # that the remedy applies at all
    graph_gain: Estimate | None = None


def find_patterns(entries: Mapping[Group, KernelResult], step: StepTime) -> list[Pattern]:
    links = [
        Link(launch, entry)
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


def _conversions(links: Sequence[Link], step: StepTime) -> _Found | None:
    converting = [link for link in links if families.converts_for_cudnn(link.name)]
    if _share_pct(converting, step) < LEAST_CONVERSION_PCT or any(_NEEDS_NCHW.search(link.name) for link in links):
        return None
    savings = [(link, 1.0) for link in converting]
    savings += [(link, saved) for link in links for name, saved in _SAVED_IN_NHWC.items() if re.search(name, link.name)]
    return _Found("channels-last", "confirmed", converting, savings, _count(converting))


def _unfused_optimiser(links: Sequence[Link], step: StepTime) -> _Found | None:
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


def _waits_for_launches(links: Sequence[Link], step: StepTime) -> _Found | None:
    """Without a wall-clock time, tiny launches are only a hint: ncu shows the nodes of a graph as launches too."""
    if gain := size_graph(step):
        if gain.speedup < PAYS or step.launches <= step.count:
            return None
        is_seen = (step.idle_pct or 0) >= _SEEN_IDLE * (100 - 100 / gain.speedup)
        if step.wall_is_traced or step.is_host_bound or not is_seen:
            return _Found("cuda-graph", "possible", links, odds=_DOUBTFUL, graph_gain=gain)
        return _Found("cuda-graph", "likely", links, graph_gain=gain)
    tiny = [link for link in links if link.launch["duration_ns"] < TINY_NS]
    if _count(tiny) < LEAST_LAUNCHES or _share_pct(tiny, step) < LEAST_TINY_PCT:
        return None
    # One kernel alone is a benchmark's loop, and what a launch costs from Python varies twentyfold.
    is_program = len({link.name for link in links}) > 1 and not is_filtered(links[0].launch)
    gain = size_graph_of_a_stream(step) if is_program and step.is_cpp_under_ncu else None
    if gain and gain.speedup < PAYS:
        return None
    return _Found("cuda-graph", "possible", tiny, odds=_DOUBTFUL, graph_gain=gain)


def _chains(links: Sequence[Link], step: StepTime) -> _Found | None:
    chains = find_chains(links)
    linked = [link for chain in chains for link in chain]
    if _share_pct((link for link in linked if link.time_ns >= TINY_NS), step) < LEAST_CHAIN_PCT:
        return None
    savings = [saving for chain in chains for saving in saved_by_fusing(chain)]
    eager = all(link.is_eager for link in _costliest(chains))
    # torch.compile also keeps convolutions in NHWC.
    converting = [link for link in links if eager and families.converts_for_cudnn(link.name)]
    savings += [(link, 1.0) for link in converting]
    fewer = len(linked) - len(chains) + len(converting)
    if eager and not may_be_filtered(linked[0].launch):
        return _Found("fuse", "likely", linked, savings, fewer, chains)
    # Few filters keep both the matrix kernels and the memory-bound ones.
    mixed = eager and any(families.family_of(link.name) in _MULTIPLYING for link in links)
    return _Found("fuse", "possible", linked, savings, fewer, chains, 1 if mixed else _DOUBTFUL)


def _costliest(chains: Sequence[Sequence[Link]]) -> Sequence[Link]:
    repeats = defaultdict(list)
    for chain in chains:
        repeats[tuple(link.name for link in chain)].append(chain)
    return max(repeats.values(), key=lambda alike: sum(map(_time_of, alike)))[0]


def _size(found: _Found, step: StepTime) -> Pattern:
    savings = defaultdict[str, float](float)
    for link, saved in found.savings:
        savings[link.name] += saved * link.time_ns
    if found.remedy == "cuda-graph":
        gain, before_ns = found.graph_gain, whole_ns(step if step.wall_ns else as_a_stream(step))
    else:
        gain, before_ns = size_saving(step, sum(savings.values()), found.launches_saved), whole_ns(step)
    if gain and found.chains and found.confidence == "possible":  # they may share no data, or be no neighbours
        gain = replace(gain, low=min(gain.low, 1.0))
    if gain and found.remedy == "fused-optimiser":  # it takes work off both sides
        gain = replace(gain, low=max(gain.low, 1.0))
    saving_ns = before_ns * (1 - 1 / gain.speedup) if gain else None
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


def _by_time(links: Sequence[Link]) -> tuple[KernelResult, ...]:
    times, entries = Counter[int](), {id(link.entry): link.entry for link in links}
    for link in links:
        times[id(link.entry)] += round(link.time_ns)
    return tuple(entries[key] for key, _ in times.most_common())


def _count(links: Iterable[Link]) -> int:
    return sum(link.launch.invocations for link in links)


def _time_of(links: Iterable[Link]) -> float:
    return sum(link.time_ns for link in links)


def _share_pct(links: Iterable[Link], step: StepTime) -> float:
    return 100 * _time_of(links) / step.kernel_ns
