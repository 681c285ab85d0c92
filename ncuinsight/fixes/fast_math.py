"""Exact division, roots and transcendentals wrap each special-function instruction in many others.

Forms: `integer-division`, or none. Figures: `special_pct`.
"""

from ncuinsight.fixes import effects, precision, tally
from ncuinsight.fixes.flaw import Flaw, read_figures
from ncuinsight.fixes.tally import count, share
from ncuinsight.model.findings import Confidence
from ncuinsight.perf.change import Change
from ncuinsight.perf.measures import THREAD_INSTRUCTIONS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Measure, Run, at_least, below
from ncuinsight.perf.tensor import multiplies_matrices

FIX = "fast-math"
_INCIDENTAL = 0.01  # of the instructions
_OTHER_BRANCHES = 2  # of each warp: its bounds check and its exit
_SLOW_PATHS_SHOW = 0.3  # of the special functions have a branch
_PER_MEETING = 2  # special-function instructions of an exact operation
_LONGEST_POLYNOMIAL = 12  # multiply-adds, in sincosf
_CHECKS = 0.45  # of an exact operation's special-function instructions only test its operands
_PER_DIVISION = 3  # special-function instructions of an integer division
_ONE_DIVISION = 0.9 * _PER_DIVISION  # as read off the pipe's load, which is a few percent out
_DIVISION_INSTRUCTIONS = 21
_MOST_DIVIDING = 0.45  # of the instructions: a divisor that stays the same is inverted only once
_HALVES_PCT = 30  # of the pipes that take FP16; the compiler also uses them to load constants
_OVERLAP = 1.5  # a warp's own latency falls as this power of its instructions

MEASURES: tuple[Measure, ...] = ("pipe_special_pct", "special_functions", "branches", "instructions")
FIGURES: dict[str, Measure] = {"special_pct": "pipe_special_pct"}


def _functions(run: Run) -> float:
    """The special-function instructions, less conversions and fast functions. Each has at most one test beside it."""
    special = tally.special_instructions(run) - precision.conversions(run)
    if run.has("special_functions"):
        most = 2 * run["special_functions"] + count(run, "range_reductions")
        return min(special, most) - count(run, "approximations")
    if precision.uses_doubles(run):  # the guess at conversions may have taken them all; a slow path's branch shows one
        return max(special, min(tally.special_instructions(run) / 2, _branches(run)))
    return special


def _branches(run: Run) -> float:
    return max(0.0, count(run, "branches") - _OTHER_BRANCHES * tally.warps_launched(run))


def _exact_share(run: Run) -> float:
    """An exact operation has a branch to its slow path, and its threads meet again behind it. A loop's need not."""
    branches = _branches(run)
    if run.has("pipe_convergence_pct"):
        branches = min(branches, _PER_MEETING * tally.reconvergences(run))
    return share(branches, _functions(run))


def find(run: Run) -> Flaw | None:
    functions, instructions = _functions(run), count(run, "instructions")
    if not instructions or functions < _INCIDENTAL * instructions or not run.has("branches"):
        return None
    figures, evidence = read_figures(run, FIGURES), run.evidence(*MEASURES)
    if _divides_integers(run):
        special = tally.special_instructions(run)
        wrapping = min(_DIVISION_INSTRUCTIONS * special / _PER_DIVISION, _MOST_DIVIDING * instructions)
        change = _change(run, wrapping, special)
        return Flaw(FIX, change, "possible", "integer-division", figures, evidence)
    # Loops branch too, so a few branches count for less.
    exact = _exact_share(run)
    slow = functions * exact * min(1.0, exact / (2 * _SLOW_PATHS_SHOW))
    confidence: Confidence = "likely" if exact >= _SLOW_PATHS_SHOW else "possible"
    return Flaw(FIX, _change(run, _wrapping(run, slow), _CHECKS * slow), confidence, "", figures, evidence)


def _wrapping(run: Run, slow: float) -> float:
    """A division or a root has a few more steps. A polynomial has many, and as many selects and tests beside them."""
    constants = run.limits.calibration.fixes
    terms = min(tally.integer_instructions(run), tally.float_instructions(run, ("ffma",)), _LONGEST_POLYNOMIAL * slow)
    return constants.slow_path_instructions * slow + constants.polynomial_instructions * terms


def _divides_integers(run: Run) -> bool:
    """A division by a variable takes two conversions and a reciprocal, with no floating-point arithmetic around."""
    special = tally.special_instructions(run)
    if run.has("integer_divisions"):
        return 2 * _PER_DIVISION * run["integer_divisions"] > special
    if not run.has("ffma_per_cycle") or precision.uses_doubles(run) or multiplies_matrices(run.launch):
        return False
    if special < _ONE_DIVISION * tally.warps_launched(run):
        return False
    if count(run, "pipe_fp16_pct", "pipe_tensor_pct") > _HALVES_PCT:
        return False
    return 2 * tally.float_instructions(run) < special


def _change(run: Run, wrapping: float, special_removed: float) -> Change:
    """The instructions around the special functions go, up to a share of all the arithmetic."""
    constants, instructions = run.limits.calibration.fixes, count(run, "instructions")
    fixed = constants.thread_instructions * tally.warps_launched(run) + tally.memory_instructions(run)
    arithmetic = instructions - fixed - tally.fp64_instructions(run) - precision.conversions(run)
    removed = min(wrapping, constants.slow_path_share * arithmetic)
    left = effects.left_after(removed, instructions)
    work = dict.fromkeys(("issue", "compute", "integer", "fp32"), left)
    work["special-function"] = effects.left_after(special_removed, tally.special_instructions(run))
    # Without the branches, the compiler can also overlap one operation with the next.
    return Change(work=work, compute_latency=left**_OVERLAP, rewrites=True)


_SPECIAL = Derived("Special-function instructions", "", tally.special_instructions)


def was_made(pair: Pair) -> bool:
    """Fewer instructions around special functions that stay, in the same threads with the same loads."""
    if not below(pair.change(THREAD_INSTRUCTIONS), 0.88):
        return False
    if _divides_integers(pair.before) and below(pair.change(_SPECIAL), 0.5):
        return True
    if tally.special_instructions(pair.after) < _INCIDENTAL * count(pair.after, "instructions"):
        return False
    lost_slow_paths = _exact_share(pair.before) >= 2 * _SLOW_PATHS_SHOW > 2 * _exact_share(pair.after)
    if lost_slow_paths and not precision.was_made(pair):
        return True
    same_loads = not below(pair.change("global_load_requests"), 0.9) and not below(pair.change("shared_loads"), 0.9)
    denser = at_least(pair.change("pipe_special_pct"), 0.5)
    return same_loads and denser and (below(pair.change("branches"), 0.7) or not precision.was_made(pair))
