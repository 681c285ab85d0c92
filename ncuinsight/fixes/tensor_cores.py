"""A tiled product runs on the FP32 pipe while the matrix units idle."""

from msgspec.structs import replace

from ncuinsight.fixes import barriers, effects, reuse, tally
from ncuinsight.fixes.effects import NEW_SHAPE
from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import count, read_figures, share
from ncuinsight.gpu.products import has_fast_tf32, reads_tf32_only_along_k, version_of
from ncuinsight.model.change import Change
from ncuinsight.model.names.calls import multiplies_in_fp32
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.calls import estimate_call, tuned_share
from ncuinsight.perf.measures import FLOPS, SHARED_PER_BLOCK
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run, at_least, below
from ncuinsight.perf.tensor import IN_USE_PCT, matrix_pct

ID = "tensor-cores"
MEASURES: tuple[Measure, ...] = ("pipe_tensor_pct", "pipe_fp32_pct", "pipe_fp16_pct")
FIGURES: dict[str, Measure] = {"fp32_pct": "pipe_fp32_pct"}
_CONFLICTS = ("shared_excess_wavefronts", "shared_load_bank_conflicts")
_ROWS = 8  # that a matrix load reads at once, and so the most that can meet in a bank
_CONFLICTS_GROW = 4  # a scalar load read two rows or so
_TWO_TILES = 1024  # bytes, for the smallest that the matrix units take
_HALVES_PCT = 10  # of the FP16 pipe; the compiler also uses it to load constants
_MULTIPLY_ADDS = 0.25  # of a product's instructions, at the least
_ONLY_MULTIPLY_ADDS = 0.9  # of its floating-point ones
_TF32_TIME = 0.2  # of a call whose operations were not counted: a full FP32 pipe would make it an eighth
_OF_A_TUNED_CALL = 0.6  # the rate of Triton's TF32 products that were measured
_SEVERAL_STEPS = 5  # barriers that a warp passes along K; the raw page may read one as three


def find(run: Run) -> Flaw | None:
    """The counters show multiply-adds on tiles that are read many times. Only the source shows a matrix product."""
    if not below(matrix_pct(run.launch), IN_USE_PCT) or below(run.get(SHARED_PER_BLOCK), _TWO_TILES):
        return None
    if not at_least(run.get(reuse.SHARED_READS), reuse.READ_AGAIN):
        return None
    form = _form(run)
    if form is None or not _has_faster_units(run, form):
        return None
    figures, evidence = read_figures(run, FIGURES), run.evidence(*MEASURES)
    if form == "fp32" and language_of(run.launch) == "triton" and (tuned := tuned_share(run, run.get(FLOPS) or 0, 4)):
        # Triton lays the tiles out anew, and copies one word by word unless it is contiguous in K.
        estimate, doubtful = estimate_call(run, tuned / _OF_A_TUNED_CALL), reads_tf32_only_along_k(run.launch)
        return Flaw(ID, None, "possible", form, figures, evidence, estimate=estimate, suspected=doubtful)
    return Flaw(ID, _change(run, form), "possible", form, figures, evidence)


def _find_in_call(run: Run) -> Flaw | None:
    """The name says that it is a product. Its operations at a tuned TF32 kernel's rate give the new time."""
    if not (multiplies_in_fp32(run.launch.kernel) and has_fast_tf32(run.launch)):
        return find(run)
    tuned = tuned_share(run, run.get(FLOPS) or 0, element_bytes=4) or _TF32_TIME
    return Flaw(
        ID, None, "confirmed", "call", evidence=run.evidence("pipe_fp32_pct"), estimate=estimate_call(run, tuned)
    )


def _form(run: Run) -> str | None:
    """The type of the data that is multiplied and added; None where the kernel mostly does something else."""
    fused, instructions = tally.float_instructions(run, ("ffma",)), count(run, "instructions")
    products = share(fused, instructions) >= _MULTIPLY_ADDS
    products = products and share(fused, tally.float_instructions(run)) >= _ONLY_MULTIPLY_ADDS
    if count(run, "pipe_fp16_pct") >= (_HALVES_PCT if products else 3 * _HALVES_PCT):
        return "fp16"
    if products and not below(run.get(barriers.PER_WARP), _SEVERAL_STEPS):  # a filter or a stencil loads one tile
        return "fp32"
    if share(count(run, "byte_products"), instructions) >= 2 * _MULTIPLY_ADDS:
        return "int8"
    return None


def _has_faster_units(run: Run, form: str) -> bool:
    """TF32 came with Ampere, and only the large data-centre chips run it much faster than FP32."""
    version = version_of(run.launch) or (0, 0)
    if form == "fp32":
        return has_fast_tf32(run.launch)
    return version >= ((7, 5) if form == "int8" else (7, 0)) and "GTX" not in (run.launch.device or "")


def _change(run: Run, form: str) -> Change:
    """Few instructions are left, and each read of the tile feeds a whole fragment. TF32 takes twice as many of both.

    The tile's stores stay, and its loads' bank conflicts get worse.
    """
    constants, instructions = run.limits.calibration.fixes, count(run, "instructions")
    width = 2 if form == "fp32" else 1
    left = min(1.0, width * constants.tensor_instructions)
    products = max(tally.float_instructions(run, ("ffma",)), count(run, "byte_products"), _MULTIPLY_ADDS * instructions)
    cycles, stores = tally.shared_cycles(run), count(run, "shared_store_wavefronts")
    conflicts = min((count(run, key) for key in _CONFLICTS if run.has(key)), default=0.0)
    reads = min(max(0.0, cycles - stores), width * constants.tensor_shared * products)
    conflicts = min(_CONFLICTS_GROW * conflicts, (_ROWS - 1) * reads)
    shared = (stores + reads + conflicts) / max(1.0, cycles)
    work = dict.fromkeys(effects.ARITHMETIC_UNITS, left) | {"shared": shared, "load-store": min(1.0, shared)}
    work["l1"] = 1 - (1 - shared) * share(cycles, tally.l1_cycles(run))
    return Change(work=work, compute_latency=2 * left, rewrites=True)


def was_made(pair: Pair) -> bool:
    idle, busy = below(matrix_pct(pair.before.launch), IN_USE_PCT), matrix_pct(pair.after.launch)
    return (
        idle
        and at_least(busy, 2 * IN_USE_PCT)
        and below(pair.change("instructions", "duration_ns"), 0.8)
        and not at_least(pair.change("threads_per_instruction"), 1.12)
    )


_OF_FLOATS = Form(
    action="using tensor cores for the matrix product",
    flaw="the idle tensor cores",
    done="it now uses the tensor cores",
    undone="it no longer uses the tensor cores",
    symptoms=("It looks like a matrix product, and the tensor cores are idle.",),
    advice="Hand the matrix product to cuBLAS (cublasGemmEx with CUBLAS_COMPUTE_32F_FAST_TF32, or with half inputs), "
    "or write it with nvcuda::wmma fragments. TF32 and half keep 10 bits of each input's mantissa.",
    locate=ByOpcode("multiply-adds", "executed", r"(FFMA|HFMA2|IDP)(?!\.MMA).*"),
    rebuilds=True,
)
FIX = Fix(
    ID,
    "Tensor cores",
    "Run a matrix product on the tensor cores.",
    forms={
        "": _OF_FLOATS,
        "call": replace(_OF_FLOATS, symptoms=("The library multiplies in full FP32, and the tensor cores are idle.",)),
        "fp16": replace(
            _OF_FLOATS,
            advice="Hand the matrix product to cuBLAS (cublasGemmEx with CUDA_R_16F inputs), or write it with 16x16x16 "
            "nvcuda::wmma fragments.",
        ),
        "int8": replace(
            _OF_FLOATS,
            advice="Hand the matrix product to cuBLAS (cublasGemmEx with CUDA_R_8I inputs), or write it with "
            "nvcuda::wmma fragments of signed char.",
        ),
    },
    find=find,
    was_made=was_made,
    for_calls=Variant(_find_in_call),
    measures=MEASURES,
    brings=(*NEW_SHAPE, "reuse", "wider-loads", "bank-conflicts", "coalesce", "divergence"),
    assumes="Of the instructions and the reads of shared memory, the share that is typical of such a rewrite is "
    "left. Global traffic stays.",
)
