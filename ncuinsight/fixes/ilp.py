"""A thread has one chain of dependent arithmetic at a time, and the warps are too few to fill its gaps."""

import math

from ncuinsight.code import read_code
from ncuinsight.fixes import effects
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import by_instructions, name_stretch
from ncuinsight.fixes.tally import count, share
from ncuinsight.model.change import Change
from ncuinsight.model.code import Code, Loop
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import counted
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import CHAINS, WAVES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, at_least, fade_in, ratio, within

ID = "ilp"
DEPENDENT = Threshold(0.4, "time waiting for arithmetic", "With less, loads or queues set a warp's pace.")
RESULT_CYCLES = 4  # until an FP32 or integer result can be used, from Volta on
_WAITS = ("wait", "short_scoreboard")
MEASURES = (CHAINS, "stall_wait", "achieved_warps_per_sm")


def find(run: Run) -> Flaw | None:
    loop = run.code and run.code.hottest
    if run.code is None or not isinstance(loop, Loop) or not loop.chains or loop.chains >= RESULT_CYCLES:
        return None
    waiting, issuing = (_share_of_arithmetic(run.code, loop, reasons) for reasons in (_WAITS, ("selected",)))
    form, items = _find_independent_work(run, loop)
    strength = fade_in(waiting, DEPENDENT, 1.25 * DEPENDENT)
    if not strength or items < 2:
        return None
    times = min(items, math.ceil(RESULT_CYCLES / loop.chains))
    own = max(waiting + issuing, 1 - (run.stall_share("long_scoreboard") or 0))
    left = 1 - min(waiting, (waiting + issuing) * (1 - 1 / times)) / own
    growth = 1 + (ratio((times - 1) * (loop.busy_registers or 0), run.get("registers_per_thread")) or 0)
    blocks, grid = effects.blocks_with_more_registers(run, growth), 1 / times if form == "elements" else 1.0
    figures = {
        "chains": loop.chains,
        "needed_warps": math.ceil(RESULT_CYCLES / loop.chains),
        "times": math.floor(times),
    }
    change = Change(blocks, grid=grid, compute_latency=left, memory_latency=grid, rewrites=True)
    return Flaw(ID, change, "likely", form, figures, run.evidence(*MEASURES), strength=strength)


def _share_of_arithmetic(code: Code, loop: Loop, reasons: tuple[str, ...]) -> float:
    """Give the share of all samples that the loop's arithmetic causes for these reasons."""
    arithmetic = (one for one in code.executed if one.loop is loop and one.purpose in ("arithmetic", "conversions"))
    samples = sum(sum(one.caused.values()) for one in code.executed)
    return share(sum(one.caused.get(reason, 0) for one in arithmetic for reason in reasons), samples)


def _find_independent_work(run: Run, loop: Loop) -> tuple[str, float]:
    """Say where further chains can come from, and how many there are."""
    if loop.carries in ("nothing", "sum"):
        return "trips", loop.trips
    if loop.parent and loop.parent.divisible and loop.parent.trips >= 2:
        return "outer-trips", loop.parent.trips
    return "elements", (run.get(WAVES) or 0) / 2  # so that the smaller grid still fills the GPU


def was_made(pair: Pair) -> bool:
    """More chains do the same arithmetic on the same data."""
    same_job = within(pair.change("global_load_requests") or 1, 1.25) and within(pair.change("instructions"), 1.25)
    waited = count(pair.before, "stall_wait") > 1.5 * count(pair.after, "stall_wait")
    return pair.before.once(find) is not None and at_least(pair.change(CHAINS), 1.5) and same_job and waited


def _advise(flaw: Flaw, launch: Launch) -> str:
    code, times = read_code(launch), flaw.count("times") or RESULT_CYCLES
    loop = name_stretch(code.hottest) if code else "the hot loop"
    if flaw.form == "trips":
        return f"Do {times} trips of {loop} side by side, each with its own partial result, and combine those after it."
    if flaw.form == "outer-trips":
        return f"Take {times} of a thread's items at once: keep a variable for each, and step them all inside {loop}."
    return f"Give each thread {counted(times, 'element')}, step them all inside {loop}, and shrink the grid to match."


FIX = Fix(
    ID,
    "Independent chains",
    "Give a thread several independent chains of arithmetic, so that one runs while another waits for its result.",
    forms={
        "": Form(
            action="interleaving independent chains of arithmetic",
            flaw="the wait for dependent results",
            done="each thread now has more independent chains of arithmetic",
            undone="each thread now has fewer independent chains of arithmetic",
            symptoms=(
                "The hot loop has {chains:chain} of arithmetic, so it needs {needed_warps:warp} for each scheduler; "
                "with four chains one is enough.",
                "Each instruction waits for the result of the one before it.",
            ),
            advice=_advise,
            locate=by_instructions(
                "dependent arithmetic", lambda code, one: one.loop is code.hottest and one.purpose == "arithmetic"
            ),
            rebuilds=True,
        )
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(DEPENDENT,),
    brings=(*NEW_RESOURCES, "wider-loads"),
    assumes="With more chains, a warp issues while it now waits for a result. The chains take registers.",
)
