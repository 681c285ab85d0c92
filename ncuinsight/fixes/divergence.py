"""Threads of a warp take different paths, or leave a loop at different times. Figures: `threads`, active of 32."""

from ncuinsight.fixes import barriers, effects, tally
from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.tally import count, retries_atomics, share
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.change import Change
from ncuinsight.perf.measures import THREADS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, at_least, below, within

FIX = "divergence"
DIVERGENT = Threshold(0.8, "share of a warp that is active", "Edges and reductions idle a few threads in any kernel.")
_FULLER = 1.12
_COMPACT_SECTORS = 5
MEASURES = ("threads_per_instruction", "useful_threads_per_instruction", "instructions")
FIGURES = {"threads": "threads_per_instruction"}


def _full_warp(run: Run) -> float:
    """A block that is no multiple of 32 leaves lanes empty whatever the branches do."""
    block = run.get("block_size") or WARP_SIZE
    if block >= 1:
        return block / -(-block // WARP_SIZE)
    return WARP_SIZE


def find(run: Run) -> Flaw | None:
    threads = run.get("threads_per_instruction")
    if threads is None or not 1 <= threads < DIVERGENT * _full_warp(run) or retries_atomics(run):
        return None
    evidence = run.evidence(("threads_per_instruction", DIVERGENT * _full_warp(run)), "branch_efficiency_pct")
    return Flaw(FIX, _change(run, threads / _full_warp(run)), "likely", "", {"threads": threads}, evidence)


def _change(run: Run, active: float) -> Change:
    """With a share a of the lanes active and b afterwards, a / b of the instructions are left.

    Idle lanes also leave holes in sectors, which neighbours that work would fill.
    """
    left = active / (active + run.limits.calibration.fixes.regrouped_lanes * (1 - active))
    work = dict.fromkeys((*effects.ARITHMETIC_UNITS, "load-store", "l1", "shared"), left)
    read, written = count(run, "l2_to_l1_bytes"), count(run, "l1_to_l2_bytes")
    if tally.local_accesses(run):  # the threads' words of local memory lie side by side
        written -= (1 - left) * (written - tally.global_traffic(run)[1])
    if leaves_holes(run):
        read *= max(left, share(count(run, "load_bytes_per_sector"), SECTOR_BYTES))
    if tally.local_accesses(run) or leaves_holes(run):
        work |= effects.less_traffic(run, read, written)
    return Change(work=work, compute_latency=left, memory_latency=left, rewrites=True)


def leaves_holes(run: Run) -> bool:
    """Whether loads take no more sectors than a full warp's would, and half-empty warps use little of them."""
    sparse = 0 < count(run, "load_bytes_per_sector") < SECTOR_BYTES / 2
    compact = below(run.per("global_load_sectors", "global_load_requests"), _COMPACT_SECTORS)
    return sparse and compact and below(run.get("threads_per_instruction"), WARP_SIZE / 2)


def was_made(pair: Pair) -> bool:
    """Fuller warps, and so fewer instructions. Short branches are predicated, which only other counts show."""
    if at_least(pair.change("instructions"), 0.95):
        return False
    lanes = (_full_warp(pair.after) / _full_warp(pair.before)) * _FULLER
    if at_least(pair.change("threads_per_instruction"), lanes):
        return True
    if barriers.was_made(pair):
        return False  # shuffles keep every lane busy too
    return at_least(pair.change("useful_threads_per_instruction"), lanes * _FULLER) or _packed_a_tree(pair)


def _packed_a_tree(pair: Pair) -> bool:
    """The same steps of a reduction in shared memory, each on fewer warps: its loads and its stores both halve."""
    same_steps = within(pair.change(barriers.PER_WARP), 1.3) and at_least(
        pair.before.get(barriers.PER_WARP), barriers.MANY
    )
    if not same_steps or pair.change(THREADS) != 1 or not within(pair.change("global_load_requests"), 1.1):
        return False
    fewer_stores = below(pair.change("shared_stores"), 0.7) or below(pair.change("shared_store_wavefronts"), 0.7)
    return fewer_stores and below(pair.change("shared_ideal_wavefronts"), 0.6)
