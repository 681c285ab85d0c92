"""Exact division, roots and transcendentals wrap each special-function instruction in many others."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ncuinsight.fixes import effects, precision, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import by_instructions
from ncuinsight.fixes.locations import Weights
from ncuinsight.fixes.tally import count, read_figures, share
from ncuinsight.model.change import Change
from ncuinsight.model.code import Code, Executed
from ncuinsight.model.findings import Confidence
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.measures import THREAD_INSTRUCTIONS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Measure, Run, at_least, below, fade_in

ID = "fast-math"
_INCIDENTAL = 0.01  # of the instructions
_OTHER_BRANCHES = 2  # of each warp: its bounds check and its exit
_SLOW_PATHS_SHOW = 0.3  # of the special functions have a branch
_PER_MEETING = 2  # special-function instructions of an exact operation
_LONGEST_POLYNOMIAL = 12  # multiply-adds, in sincosf
_CHECKS = 0.45  # of an exact operation's special-function instructions only test its operands
PER_DIVISION = 3  # special-function instructions of an integer division
_FEW_DIVISIONS = 0.05  # of the instructions
_WITH_TESTS = 1.5  # a division of 64 bits first tests whether 32 will do, and a signed one takes the signs off
# expf rounds its exponent down, and logf takes the bits of 2/3 from its argument.
_UNBRANCHED = {"FFMA.RM": 6, "-0x3f2aaaab": 19, "0xc0d55555": 19}
_DENORMAL = (", -126,", " 1.175494")
_LOGARITHMS = ("MUFU.LG2", "-0x3f2aaaab", "0xc0d55555")  # each has such a test too
_IN_EXACT_OPERATIONS = re.compile(r"MUFU\.(RCP|RSQ|EX2).*|F2I\.NTZ|FRND(\.TRUNC)?")
_AROUND_A_FUNCTION = 8  # instructions of a division or a root, to rank their lines against those
_DIVIDING = (".RP ", "FCHK", "MUFU.RCP64H", "CALL.REL.NOINC")
_DOUBLE_STEPS = 7  # FP64 instructions that a product saves against a division
_DOUBLE_WRAPPING = 8  # the tests and the branch around them
_MOSTLY = 2  # FP64 instructions for each of FP32, with which a division of doubles tests its operands
_FEWER = 0.88
_OVERLAP = 1.5  # a warp's own latency falls as this power of its instructions

MEASURES: tuple[Measure, ...] = ("pipe_special_pct", "special_functions", "branches", "instructions")
FIGURES: dict[str, Measure] = {"special_pct": "pipe_special_pct"}


def _functions(run: Run) -> float:
    """The special-function instructions, less conversions and fast functions. Each has at most one test beside it."""
    special = tally.special_instructions(run) - precision.conversions(run)
    if run.has("special_functions"):
        guarded = _count_guarded(run.code.executed) if run.code else 0
        most = 2 * (run["special_functions"] - guarded) + count(run, "range_reductions")
        return max(0.0, min(special - guarded, most) - count(run, "approximations"))
    if precision.uses_doubles(run):  # the guess at conversions may have taken them all; a slow path's branch shows one
        return max(special, min(tally.special_instructions(run) / 2, _branches(run)))
    return special


def _count_guarded(executed: Iterable[Executed]) -> int:
    """Count the calls of __expf, __fdividef and rsqrtf, by their tests for denormals. They are fast already."""
    rows = [one.instruction for one in executed]
    tests = sum(row.executed for row in rows if "FSETP" in row.sass and any(mark in row.sass for mark in _DENORMAL))
    return max(0, tests - sum(row.executed for row in rows if any(mark in row.sass for mark in _LOGARITHMS)))


def _branches(run: Run) -> float:
    if not run.has("branches"):  # as before ncu 2021
        return _PER_MEETING * tally.reconvergences(run)
    return max(0.0, count(run, "branches") - _OTHER_BRANCHES * tally.warps_launched(run))


def _exact_share(run: Run) -> float:
    """An exact operation has a branch to its slow path, and its threads meet again behind it. A loop's need not."""
    branches = _branches(run)
    if run.has("pipe_convergence_pct"):
        branches = min(branches, _PER_MEETING * tally.reconvergences(run))
    return share(branches, _functions(run))


def find(run: Run) -> Flaw | None:
    functions, instructions = _functions(run), count(run, "instructions")
    figures, evidence = read_figures(run, FIGURES), run.evidence(*MEASURES)
    if run.code and _divides_integers(run):
        dividing = run.code.spent["divisions"]
        change = _change(run, _WITH_TESTS * dividing * instructions, tally.special_instructions(run))
        return Flaw(ID, change, "likely", "integer-division", {"division_pct": 100 * dividing}, evidence)
    unbranched = _count_unbranched(run)
    if not instructions or not (run.has("branches") or run.has("pipe_convergence_pct")):
        return None
    called = (
        run.code.spent.get("divisions", 0) * instructions if run.code and not count(run, "integer_divisions") else 0
    )
    if functions + unbranched + called < _INCIDENTAL * instructions:
        return None
    # Loops branch too, so a few branches count for less.
    exact = _exact_share(run)
    slow = functions * exact * min(1.0, exact / (2 * _SLOW_PATHS_SHOW))
    confidence: Confidence = "likely" if exact >= _SLOW_PATHS_SHOW or unbranched > functions else "possible"
    strength = fade_in((functions + unbranched + called) / instructions, _INCIDENTAL, 1.2 * _INCIDENTAL)
    if _divides_doubles(run):
        change = _change(run, _DOUBLE_WRAPPING * slow + called, slow, doubles=_DOUBLE_STEPS * slow)
        return Flaw(ID, change, "possible", "doubles", figures, evidence, strength=strength, conditional=True)
    wrapping = max(_wrapping(run, slow), unbranched + run.limits.calibration.fixes.slow_path_instructions * slow)
    change = _change(run, wrapping + called, _CHECKS * slow)
    return Flaw(ID, change, confidence, "", figures, evidence, strength=strength, conditional=run.code is None)


def _count_unbranched(run: Run) -> float:
    """Count the instructions that __expf and __logf would save. The exact ones have no branch to show them."""
    return sum(map(_count_saved, run.code.executed)) if run.code else 0


def _count_saved(one: Executed) -> int:
    return sum(one.instruction.executed * saved for mark, saved in _UNBRANCHED.items() if mark in one.instruction.sass)


def _locate(code: Code) -> tuple[str, Weights]:
    """Weigh each line by the instructions that it could shed. logf has no special-function instruction to go by."""
    by_line = defaultdict(list)
    for one in code.executed:
        by_line[one.source].append(one)
    special: list[tuple[Executed, int]] = []
    for rows in by_line.values():
        functions = [(one, one.instruction.executed) for one in rows if _IN_EXACT_OPERATIONS.fullmatch(one.opcode)]
        special += functions if _count_guarded(rows) < sum(executed for _, executed in functions) else []
    unbranched = [(one, _count_saved(one)) for one in code.executed]
    return "slow math", [*((one, _AROUND_A_FUNCTION * weight) for one, weight in special), *unbranched]


def _wrapping(run: Run, slow: float) -> float:
    """A division or a root has a few more steps. A polynomial has many, and as many selects and tests beside them."""
    constants = run.limits.calibration.fixes
    terms = min(tally.integer_instructions(run), tally.float_instructions(run, ("ffma",)), _LONGEST_POLYNOMIAL * slow)
    return constants.slow_path_instructions * slow + constants.polynomial_instructions * terms


def _divides_doubles(run: Run) -> bool:
    """Whether the exact operations are on doubles, of which there are no fast versions."""
    return precision.uses_doubles(run) and tally.fp64_instructions(run) > _MOSTLY * tally.float_instructions(run)


def _divides_integers(run: Run) -> bool:
    """Whether such divisions take a part of the instructions, and most of those for the special-function pipe."""
    most = 2 * PER_DIVISION * count(run, "integer_divisions") > tally.special_instructions(run)
    return most and run.code is not None and run.code.spent.get("divisions", 0) >= _FEW_DIVISIONS


def _change(run: Run, wrapping: float, special_removed: float, doubles: float = 0.0) -> Change:
    """The instructions around the special functions go, up to a share of all the arithmetic."""
    constants, instructions = run.limits.calibration.fixes, count(run, "instructions")
    fixed = constants.thread_instructions * tally.warps_launched(run) + tally.memory_instructions(run)
    arithmetic = instructions - fixed - tally.fp64_instructions(run) - precision.conversions(run)
    doubles = min(doubles, constants.slow_path_share * tally.fp64_instructions(run))
    removed = min(wrapping, constants.slow_path_share * arithmetic) + doubles
    left = effects.left_after(removed, instructions)
    work = dict.fromkeys(("issue", "compute", "integer", "fp32", "fetch"), left)
    work["special-function"] = effects.left_after(special_removed, tally.special_instructions(run))
    work["fp64"] = effects.left_after(doubles, tally.fp64_instructions(run))
    # Without the branches, the compiler can also overlap one operation with the next.
    return Change(work=work, compute_latency=left**_OVERLAP, rewrites=True)


def _count_exact(run: Run) -> float | None:
    """Count the divisions, and the calls of expf, logf and slow paths, by one instruction of each."""
    if run.code is None:
        return None
    rows = (one.instruction for one in run.code.executed)
    return sum(row.executed for row in rows if any(mark in row.sass for mark in (*_UNBRANCHED, *_DIVIDING)))


_EXACT = Derived("Exact divisions and math functions", "", _count_exact)


def drops_slow_paths(pair: Pair) -> bool:
    """Whether exact operations went, by their instructions or else by their branches."""
    if not below(pair.change(THREAD_INSTRUCTIONS), _FEWER) or precision.was_made(pair):
        return False
    if at_least(pair.before.per(_EXACT, "instructions"), _INCIDENTAL / 2) and below(pair.change(_EXACT), 0.5):
        return True
    return _has_functions(pair.after) and _exact_share(pair.before) >= 2 * _SLOW_PATHS_SHOW > 2 * _exact_share(
        pair.after
    )


def _has_functions(run: Run) -> bool:
    return tally.special_instructions(run) >= _INCIDENTAL * count(run, "instructions")


def was_made(pair: Pair) -> bool:
    """Fewer instructions around special functions, in the same threads with the same loads."""
    if drops_slow_paths(pair):
        return True
    same_loads = not below(pair.change("global_load_requests"), 0.9) and not below(pair.change("shared_loads"), 0.9)
    if not same_loads or not below(pair.change(THREAD_INSTRUCTIONS), _FEWER):
        return False
    if not _has_functions(pair.after):  # a division of integers leaves none behind
        return pair.before.code is None and _has_functions(pair.before) and not precision.was_made(pair)
    denser = at_least(pair.change("pipe_special_pct"), 0.5)
    fewer_branches = below(pair.change("branches"), 0.7) and not _divides_doubles(pair.before)
    return denser and (fewer_branches or not precision.was_made(pair))


_OF_FLOATS = Form(
    action="speeding up the divisions and math functions",
    flaw="the slow math",
    done="it uses faster divisions or math functions",
    undone="it uses slower divisions or math functions",
    symptoms=("The special-function pipe is {special_pct:%} utilised.", "It appears to use slow math functions."),
    advice="If a few bits of accuracy can go, use __fdividef, __expf, __logf, __sinf and rsqrtf, or build with "
    "--use_fast_math. Multiply by a reciprocal that is computed once, and write powf(x, 2) as x*x.",
    condition="it divides by variables or calls exact math functions",
    locate=_locate,
)
FIX = Fix(
    ID,
    "Divisions and math",
    "Replace exact divisions, roots and transcendentals by fast ones, and divide integers by constants.",
    forms={
        "": _OF_FLOATS,
        "doubles": replace(
            _OF_FLOATS,
            advice="Doubles have no fast versions, and --use_fast_math leaves them alone. Multiply by a reciprocal "
            "that is a constant or is computed once, write 1/sqrt(x) as rsqrt(x), and pow(x, 2) as x*x.",
            condition="its divisors are constants, or several divisions share one",
        ),
        "integer-division": replace(
            _OF_FLOATS,
            action="removing the integer divisions",
            done="it divides fewer integers by a variable",
            undone="it divides more integers by a variable",
            symptoms=(
                "Dividing integers by a variable takes {division_pct:%} of the instructions, and testing the operands "
                "about half as many again.",
                "It divides integers by a variable.",
            ),
            locate=by_instructions("instructions of divisions", lambda code, one: one.purpose == "divisions"),
            advice="Make the divisor of each / and % a compile-time constant, or a power of two that a shift or a mask "
            "applies. Take rows and columns from a two-dimensional grid, not from one index.",
        ),
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    brings=NEW_RESOURCES,
    assumes="Each exact operation sheds its tests, branches and refining steps (expf 6 instructions, logf 19, an "
    "integer division nearly all), up to a share of all the arithmetic. A warp's own time falls as its instructions "
    "to the power of 1.5, since the rest overlap better.",
)
