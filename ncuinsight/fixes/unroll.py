"""A short loop spends most of its instructions on counting, indexing and bounds tests."""

from collections import defaultdict

from ncuinsight.code import read_code
from ncuinsight.fixes import barriers, effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import by_instructions, is_overhead, name_stretch, share_of_instructions
from ncuinsight.fixes.tally import count, share
from ncuinsight.model.change import Change
from ncuinsight.model.code import Code, Executed, Loop
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import capitalised, counted
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, within

ID = "unroll"
STEERING = Threshold(0.25, "short loops' overhead", "With less of the instructions, unrolling frees too few.")
_MOST_TRIPS = 16
_LONGEST_UNROLLED = 1000  # instructions
_FEWEST_TAPS = 7
_FEW_FUNCTIONS = 0.1
_WITH_ADDRESS = 1.5  # instructions for each access: a row's taps share one address
_FINDING_ITS_PLACE = 50  # instructions of a thread
_REMOVED = 0.85  # of the overhead: edges still need their tests


def list_short_loops(code: Code) -> list[Loop]:
    """List the loops that could be unrolled whole: all threads make the same few trips, and so in any inner loop."""
    lengths: dict[Loop, float] = {}
    inside: dict[Loop | None, float] = defaultdict(float)
    for loop in sorted(code.loops, key=lambda loop: -len(loop.nest)):
        length = loop.trips * (loop.length + inside[loop])
        if loop.uniform and not loop.synchronises and loop.trips <= _MOST_TRIPS and length < _LONGEST_UNROLLED:
            lengths[loop] = length
        inside[loop.parent] += lengths.get(loop, _LONGEST_UNROLLED)
    return sorted(lengths, key=lambda loop: -loop.instructions_pct)


def _share_steering(run: Run) -> float | None:
    if run.code is None:
        return _guess_steering(run)
    short = set(list_short_loops(run.code))
    return 100 * share_of_instructions(run.code, lambda one: one.loop in short and is_overhead(one))


def _guess_steering(run: Run) -> float | None:
    """A filter's loop has a load or two for each multiply-add. Once unrolled, it has hardly anything else."""
    loads, instructions = count(run, "global_load_requests", "shared_loads"), count(run, "instructions")
    products, warps = tally.float_instructions(run, ("ffma",)), tally.warps_launched(run)
    if not (_FEWEST_TAPS * warps <= products and products / 2 <= loads <= 2.5 * products) or not instructions:
        return None
    if tally.special_instructions(run) > _FEW_FUNCTIONS * products or at_least(
        run.get(barriers.PER_WARP), barriers.MANY
    ):
        return None  # math functions, or a loop over tiles, explain the other instructions
    needed = tally.float_instructions(run) + _WITH_ADDRESS * tally.memory_instructions(run)
    return 100 * (1 - share(needed + _FINDING_ITS_PLACE * warps, instructions))


STEERING_PCT = Derived("Instructions that steer short loops", "%", _share_steering)
MEASURES = (STEERING_PCT, "instructions")


def find(run: Run) -> Flaw | None:
    steering = (run.get(STEERING_PCT) or 0) / 100
    strength = fade_in(steering, STEERING, 1.25 * STEERING)
    if not strength:
        return None
    left = 1 - _REMOVED * steering
    change = Change(
        work=effects.fewer_instructions(run, left), compute_latency=left, memory_latency=left, rewrites=True
    )
    evidence = run.evidence((STEERING_PCT, 100 * STEERING))
    figures = {"steering_pct": 100 * steering} if run.code else {}
    return Flaw(ID, change, "likely", "", figures, evidence, strength=strength, conditional=run.code is None)


def was_made(pair: Pair) -> bool:
    """The short loops' overhead is gone, while the same accesses are made."""
    same_accesses = all(within(pair.change(key) or 1, 1.25) for key in ("global_load_requests", "shared_loads"))
    gone = below(pair.change(STEERING_PCT), 0.4) and below(pair.change("instructions"), 0.8)
    return pair.before.once(find) is not None and same_accesses and gone


def _advise(flaw: Flaw, launch: Launch) -> str:
    code = read_code(launch)
    loops = list_short_loops(code) if code else []
    loop = f"{capitalised(name_stretch(loops[0]))} makes only {counted(loops[0].trips, 'trip')}. " if loops else ""
    return (
        f"{loop}Give it bounds that are known when compiling, as a template parameter or a constexpr, and unroll it. "
        "Test once, before it, whether the thread is at an edge, and keep the bounds tests for those that are."
    )


def _steers(code: Code, one: Executed) -> bool:
    return one.loop is not None and one.loop.uniform and one.loop.trips <= _MOST_TRIPS and is_overhead(one)


FIX = Fix(
    ID,
    "Unrolling",
    "Make a short loop's length known when compiling, and take the bounds tests out of it.",
    forms={
        "": Form(
            action="unrolling the short loop",
            flaw="the short loop's overhead",
            done="a short loop is now unrolled",
            undone="a short loop is no longer unrolled",
            symptoms=(
                "Counting, indexing and bounds tests in short loops take {steering_pct:%} of the instructions.",
                "A short loop spends many instructions on its indices and tests.",
            ),
            advice=_advise,
            condition="its inner loop is short, and has bounds that are known only at run time",
            locate=by_instructions("indexing and tests in short loops", _steers),
        )
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(STEERING,),
    brings=(*NEW_RESOURCES, "fast-math", "wider-loads", "divergence", "ilp"),
    assumes="Most of the instructions that count, index and test in the short loops go.",
)
