"""Double arithmetic in a kernel of floats: a literal without its f is enough."""

from msgspec.structs import replace

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import AS_IT_IS, Fix, Form
from ncuinsight.fixes.in_code import add_up
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import count, fullness, share
from ncuinsight.gpu.products import has_slow_fp64
from ncuinsight.model.change import Change
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, below, fade_in

ID = "precision"
_INCIDENTAL = 0.005  # of the instructions
_DOUBLE = 8  # bytes
_BUSY_PCT = 5
_WORTH_ASKING = 0.3  # of the pipe's roof, where the doubles look meant
_CONVERSIONS_REMOVED = 0.95
_MOST_CONVERSIONS = 2.2  # for each double operation: its operand and its result, and now and then a second operand
_MOSTLY_CONVERSIONS = 0.3  # special-function instructions for each double operation
_IN_EXPRESSIONS = 2  # double operations for each conversion; any more lie inside exp, sin, a root or a division
_FUNCTION_OVERHEAD = 2  # instructions that go with each of those: its coefficient's two halves
_FEWER_TERMS = 0.4  # of those operations go, since a float needs a shorter polynomial
_REMOVABLE = 0.8  # of the instructions that are no arithmetic
_MIXED = 0.05  # conversions for each double operation: with fewer, the data itself is double

MEASURES = ("pipe_fp64_pct", "double_conversions", "pipe_special_pct")
_FP64 = Derived("FP64 load over the load on issue", "", lambda run: run.per("pipe_fp64_pct", "issue_active_pct"))


def uses_doubles(run: Run) -> bool:
    instructions = count(run, "instructions")
    if instructions and tally.fp64_instructions(run) >= _INCIDENTAL * instructions:
        return True
    return count(run, "pipe_fp64_pct") >= _BUSY_PCT


def conversions(run: Run) -> float:
    """Those on the special-function pipe. A slow FP64 unit does its own."""
    if has_slow_fp64(run.launch) or not uses_doubles(run):
        return 0.0
    special, doubles = tally.special_instructions(run), tally.fp64_instructions(run)
    if run.has("double_conversions"):
        return min(special, count(run, "double_conversions"))
    if special < _MOSTLY_CONVERSIONS * doubles and not _stores_narrower_data(run):
        return 0.0  # double divisions and roots start on that pipe too
    return min(special, _MOST_CONVERSIONS * doubles)


def find(run: Run) -> Flaw | None:
    if not uses_doubles(run):
        return None
    converting = share(conversions(run), tally.special_instructions(run)) * fullness(run, "special-function")
    form = "conversions" if converting > fullness(run, "fp64") else "arithmetic"
    figures = {"fp64_pct": run["pipe_fp64_pct"]}
    flaw = Flaw(ID, _change(run), "likely", form, figures, run.evidence(*MEASURES))
    if _has_narrower_data(run):
        return flaw
    strength = fade_in(fullness(run, "fp64"), _WORTH_ASKING, 1.25 * _WORTH_ASKING)
    return replace(flaw, confidence="possible", strength=strength, conditional=True) if strength else None


def _has_narrower_data(run: Run) -> bool:
    """Conversions, or results that are stored as floats, suggest that the doubles were not meant."""
    if run.code and run.code.accesses and not count(run, "float_conversions"):
        data = [one for one in run.code.accesses if one.space == "global"]
        return 2 * add_up((one for one in data if one.bytes < _DOUBLE), "executed") > add_up(data, "executed")
    converted = max(count(run, "double_conversions"), conversions(run))
    return converted > _MIXED * tally.fp64_instructions(run) or _stores_narrower_data(run)


def _stores_narrower_data(run: Run) -> bool:
    """Threads that share a double look as if each loaded a part, and so does a warp of which one thread stores."""
    return 0.9 < (tally.bytes_per_access(run, "store") or 0) < 6


def _change(run: Run) -> Change:
    """The FP64 pipe empties. Conversions go, and so do the instructions that set up each double's two halves."""
    constants = run.limits.calibration.fixes
    doubles, converted, instructions = tally.fp64_instructions(run), conversions(run), count(run, "instructions")
    in_functions = max(0.0, doubles - _IN_EXPRESSIONS * max(converted, count(run, "double_conversions")))
    overhead = constants.double_overhead * (doubles - in_functions) + _FUNCTION_OVERHEAD * in_functions
    integers = tally.integer_instructions(run)
    others = (
        instructions - doubles - converted - integers - tally.float_instructions(run) - tally.memory_instructions(run)
    )
    # A conversion from or to an integer is still needed, though on a faster pipe.
    if run.has("float_conversions"):
        removed = count(run, "float_conversions")
    else:
        removed = converted
    removed += min(overhead, _REMOVABLE * max(0.0, others)) + _FEWER_TERMS * in_functions
    left = max(0.25, effects.left_after(removed, instructions))
    special = effects.left_after(_CONVERSIONS_REMOVED * converted, tally.special_instructions(run))
    work = {"fp64": 0.0, "special-function": special, "issue": left, "compute": left, "fetch": left}
    latency = left * (1 - 0.5 * share(doubles + converted, instructions))
    return Change(work=work, compute_latency=latency, rewrites=True)


def was_made(pair: Pair) -> bool:
    return uses_doubles(pair.before) and below(pair.change(_FP64, "pipe_fp64_pct"), 0.4)


_ARITHMETIC = Form(
    action="removing the FP64 arithmetic",
    flaw="the FP64 arithmetic",
    done="it no longer computes in double precision",
    undone="it now computes in double precision",
    symptoms=("The FP64 pipe is {fp64_pct:%} utilised.", "It appears to compute in double precision."),
    advice="Give every floating-point literal an f suffix, as in 0.5f, and cast M_PI; call sqrtf, expf and powf; and "
    "declare the variables float. -Xptxas --warn-on-double-precision-use reports any that is left.",
    condition="seven digits are enough for this computation",
    locate=ByOpcode(
        "FP64 instructions and conversions", "executed", r"D(ADD|MUL|FMA|SETP|MNMX).*|.*\.F64.*|MUFU\.\w+64H"
    ),
)
FIX = Fix(
    ID,
    "Double precision",
    "Compute in float where doubles were not meant, or are not needed.",
    forms={
        "": _ARITHMETIC,
        "conversions": replace(
            _ARITHMETIC, symptoms=("Values are converted between float and double, at a fraction of the FP32 rate.",)
        ),
    },
    find=find,
    was_made=was_made,
    for_tiles=AS_IT_IS,
    for_calls=AS_IT_IS,
    measures=MEASURES,
    removes_waste=True,
    counted=True,
    brings=NEW_RESOURCES,
    assumes="The FP64 pipe empties, and the conversions and the instructions that set up doubles go.",
)
