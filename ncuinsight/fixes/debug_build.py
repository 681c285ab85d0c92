"""The kernel was built with -G. This hides every other flaw."""

from msgspec.structs import replace

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.fix import AS_IT_IS, Fix, Form
from ncuinsight.fixes.sizing import estimate_rewrite
from ncuinsight.model.change import Change
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.debug_build import UNSCHEDULED, is_debug_build
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run

ID = "debug-build"
MEASURES: tuple[Measure, ...] = ("stall_wait", "instructions", "generic_accesses", "register_moves")
_LOCAL_TRAFFIC = ("local_load_hit_sectors", "global_store_sectors", "l2_to_l1_bytes", "l1_to_l2_bytes")
_SCHEDULED_WAIT = 2.0  # cycles per instruction in optimised code


def find(run: Run) -> Flaw | None:
    if not is_debug_build(run.launch):
        return None
    evidence = run.evidence(("stall_wait", UNSCHEDULED), "generic_accesses", "register_moves")
    change = _change(run)
    if estimate := estimate_rewrite(run.limits, change, rebuilds=True):  # optimised code is never the slower
        estimate = replace(estimate, speedup=max(1.0, estimate.speedup), low=max(1.0, estimate.low))
    return Flaw(ID, change, "confirmed", evidence=evidence, estimate=estimate)


def _change(run: Run) -> Change:
    """A small share of the instructions is left, each with a short wait, and loads overlap.

    Structures that were kept on the stack go to registers. The global traffic stays.
    """
    constants = run.limits.calibration.fixes
    left = constants.optimised_instructions
    own = left * (1 + _SCHEDULED_WAIT) / (1 + run["stall_wait"])
    work = dict.fromkeys(effects.ARITHMETIC_UNITS, left)
    if tally.local_accesses(run) and run.has(*_LOCAL_TRAFFIC):
        work |= effects.without_local_memory(run)
    return Change(
        work=work, compute_latency=own, memory_latency=1 / constants.loads_in_flight, bursts=own, rewrites=True
    )


def was_made(pair: Pair) -> bool:
    return is_debug_build(pair.before.launch) and pair.after.has("stall_wait") and not is_debug_build(pair.after.launch)


FIX = Fix(
    ID,
    "Debug build",
    "Build without device debugging (-G), which turns optimisation off.",
    forms={
        "": Form(
            action="building without device debugging",
            flaw="the debug build",
            done="the earlier run was a debug build (-G)",
            undone="the later run is a debug build (-G)",
            symptoms=("The code looks unoptimised, as in a debug build; that hides every other flaw.",),
            advice="Build without -G, with -lineinfo in its place to keep the source lines, and profile again.",
            rebuilds=True,
        )
    },
    find=find,
    was_made=was_made,
    for_tiles=AS_IT_IS,
    measures=MEASURES,
    thresholds=(UNSCHEDULED,),
    removes_waste=True,
    assumes="Of the instructions, the share that is typical of an optimised build is left, and loads overlap.",
)
# Unoptimised code keeps its variables in local memory and its loads apart; only the algorithm's flaws stay.
LASTING_FIXES = ("coalesce", "bank-conflicts", "divergence", "atomics", "barriers", "precision")
