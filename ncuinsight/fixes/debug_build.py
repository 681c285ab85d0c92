"""The kernel was built with -G. This hides every other flaw. No forms and no figures."""

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.flaw import Flaw
from ncuinsight.perf.change import Change
from ncuinsight.perf.debug_build import UNSCHEDULED, is_debug_build
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run

FIX = "debug-build"
MEASURES: tuple[Measure, ...] = ("stall_wait", "instructions", "generic_accesses", "register_moves")
FIGURES: dict[str, Measure] = {}
_LOCAL_TRAFFIC = ("local_load_hit_sectors", "global_store_sectors", "l2_to_l1_bytes", "l1_to_l2_bytes")
_SCHEDULED_WAIT = 2.0  # cycles per instruction in optimised code


def find(run: Run) -> Flaw | None:
    if not is_debug_build(run.launch):
        return None
    evidence = run.evidence(("stall_wait", UNSCHEDULED), "generic_accesses", "register_moves")
    return Flaw(FIX, _change(run), "confirmed", evidence=evidence)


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
