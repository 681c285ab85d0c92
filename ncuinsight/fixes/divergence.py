"""Threads of a warp take different paths, or leave a loop at different times."""

from collections.abc import Iterator

from msgspec.structs import replace

from ncuinsight.fixes import barriers, effects, fast_math, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import count, retries_atomics
from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.model.change import Change
from ncuinsight.model.code import Code
from ncuinsight.model.counters import CounterReading
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import number
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import THREADS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, at_least, below, fade_in, within

ID = "divergence"
DIVERGENT = Threshold(0.8, "share of a warp that is active", "Edges and reductions idle a few threads in any kernel.")
_FULLER = 1.12
MEASURES = ("threads_per_instruction", "useful_threads_per_instruction", "instructions")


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
    active = threads / _full_warp(run)
    strength = fade_in(active, DIVERGENT, 0.95 * DIVERGENT)
    form = "" if run.code is None else "data" if _follows_data(run.code) else "index"
    change, figures = _change(run, active), {"threads": round(threads, 1)}
    return Flaw(ID, change, "likely", form, figures, evidence, strength=strength, conditional=form != "index")


def _follows_data(code: Code) -> bool:
    """Whether most of the branches that part a warp test loaded values, and not the thread's index."""
    on_data = sum(one.instruction.divergent_branches for one in code.executed if one.from_data)
    return 2 * on_data > sum(one.instruction.divergent_branches for one in code.executed)


def _change(run: Run, active: float) -> Change:
    """With a share a of the lanes active and b afterwards, a / b of the instructions are left."""
    left = active / (active + run.limits.calibration.fixes.regrouped_lanes * (1 - active))
    work = dict.fromkeys((*effects.ARITHMETIC_UNITS, "load-store", "l1", "shared"), left)
    if tally.local_accesses(run):  # the threads' words of local memory lie side by side
        written = count(run, "l1_to_l2_bytes")
        written -= (1 - left) * (written - tally.global_traffic(run)[1])
        work |= effects.less_traffic(run, count(run, "l2_to_l1_bytes"), written)
    return Change(work=work, compute_latency=left, memory_latency=left, rewrites=True)


def was_made(pair: Pair) -> bool:
    """Fuller warps, and so fewer instructions. Short branches are predicated, which only other counts show."""
    if at_least(pair.change("instructions"), 0.95) or fast_math.drops_slow_paths(pair):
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


def read_counters(run: Run) -> Iterator[CounterReading]:
    if threads := run.get("threads_per_instruction"):
        phrase = f"{number(threads)} of a warp's 32 threads active"
        yield CounterReading("active-threads", "", threads, run.once(find) is not None, phrase)


_FORM = Form(
    action="removing the divergence",
    flaw="the divergence",
    done="its warps diverge less",
    undone="its warps diverge more",
    symptoms=("On average {threads} of a warp's 32 threads are active.", "Warps appear to diverge."),
    advice="Give the 32 threads of a warp the same branch and the same trip count: pack the active threads "
    "together, as by tid<n in place of tid%k==0, or group the work by kind and length. The estimate leaves "
    "out the cost of a sort.",
    condition="the threads part by their index, or their items can be grouped ahead",
    locate=ByOpcode("divergent branches", "divergent_branches"),
    rebuilds=True,
)
FIX = Fix(
    ID,
    "Divergence",
    "Give the threads of a warp the same branches and trip counts.",
    forms={
        "": _FORM,
        "index": replace(
            _FORM,
            advice="The threads part by their index. Map them to the work so that neighbouring threads do the same: "
            "tid<n in place of tid%k==0, one flat index where a row is shorter than a warp, and edges on their own.",
        ),
        "data": replace(
            _FORM,
            advice="The threads part by their data. Compute short branches both ways and select; for long ones, "
            "group the items by kind and length first. The estimate leaves out the cost of that sort.",
            condition="the items can be grouped ahead, or the branches are short",
        ),
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(DIVERGENT,),
    removes_waste=True,
    brings=(*NEW_RESOURCES, "reuse", "wider-loads", "fast-math"),
    read_counters=read_counters,
    assumes="A typical share of the idle threads gets work, so that fewer warp instructions do the same job.",
)
