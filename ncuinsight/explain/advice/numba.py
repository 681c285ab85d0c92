"""Advice for Numba's CUDA kernels. What is about the launch alone is as in CUDA C++."""

from ncuinsight.explain.advice import cuda
from ncuinsight.explain.advice.plain import FOR_DOUBLES, READ_AHEAD
from ncuinsight.fixes.more_blocks import grid_target_text
from ncuinsight.fixes.tally import has_2d_blocks
from ncuinsight.model.decision import Bound
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch

_TEXTS = {
    "coalesce": "Store an array of records, or of shape (n,k), as one array per field or with shape (k,n), so that "
    "neighbouring threads read neighbouring elements.",
    "bank-conflicts": "Pad each row of the shared array by one element, as in cuda.shared.array((32,33),float32), or "
    "let cuda.threadIdx.x index its last axis.",
    "divergence": "Give the 32 threads of a warp the same branch and the same trip count: sort or group the work by "
    "kind and length, and pack the active threads together.",
    "precision": "Python's float literals are float64, and so is whatever they touch: write numba.float32(0.5), "
    "start sums from float32(0), cast integers before they meet floats, and pass float32 arrays and scalars.",
    "atomics": "Accumulate each block's updates in a cuda.shared.array, call cuda.syncthreads(), then make one "
    "cuda.atomic.add to global memory for each bin. Give each thread many elements, so that there are few blocks.",
    "atomics/per-block": "Launch only a few blocks per SM, and loop over the data in steps of cuda.gridsize(1), so "
    "that each block combines many updates.",
    "atomics/shared": "Sum within each warp first with cuda.shfl_down_sync, or give each warp its own row of the "
    "shared array.",
    "wider-loads": "Give each thread four elements, cuda.gridsize(1) apart, and read all four into variables before "
    "using any.",
    "wider-loads/ahead": READ_AHEAD,
    "reuse": "Load each block's inputs once into a cuda.shared.array, call cuda.syncthreads() and compute from it; "
    "let each thread keep several outputs in variables.",
    "reuse/shared": "Let each thread compute several outputs, so that a value read from the shared array is used "
    "several times.",
    "local-memory": "Replace cuda.local.array by plain variables or a tuple, or index it only by constants; remove "
    "max_registers from cuda.jit if it is set.",
    "local-memory/spills": "Raise or remove max_registers in cuda.jit; with no cap, keep fewer values live in each "
    "thread.",
    "more-blocks/last-wave": "Split the work into more and shorter blocks.",
    "barriers": "Call cuda.syncthreads() less often: finish reductions within a warp by cuda.shfl_down_sync, and do "
    "more work per thread between barriers.",
    "fast-math": "If a few bits of accuracy can go, compile with cuda.jit(fastmath=True), and keep the arguments of "
    "math functions float32.",
    "fast-math/doubles": FOR_DOUBLES,
    "fast-math/integer-division": "Make the divisor of each // and % a global or a closure's variable, which Numba "
    "compiles as a constant. Take rows and columns from cuda.grid(2), not from one index.",
    "tensor-cores": "Numba does not use the tensor cores: hand the product to cupy.matmul, with float16 arrays or "
    "with CUPY_TF32=1.",
    "tensor-cores/int8": "Numba does not use the tensor cores. If the factors are bytes, hand the product to "
    "cuBLAS, or write it as tl.dot on int8 tiles in Triton.",
    "debug-build": "Remove debug=True and opt=False from cuda.jit; lineinfo=True keeps the source lines. Then profile "
    "again.",
}
_SWAP_AXES = (
    "Let the first value of cuda.grid(2) index the last axis: after x,y=cuda.grid(2), write a[y,x] and not a[x,y], and "
    "swap the grid's sides to match."
)
_CACHE_BOUND = "Read less through the caches: keep values that are read again in variables or in a cuda.shared.array."


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    if flaw.fix == "coalesce" and has_2d_blocks(launch):
        return _SWAP_AXES
    if text := flaw.pick(_TEXTS):
        return text
    if flaw.fix == "register-cap":
        return f"Compile with cuda.jit(max_registers={flaw.count('max_registers') or 'N'})."
    if flaw.fix == "more-blocks" and flaw.form != "uneven":
        return (
            f"Launch {grid_target_text(flaw)}: give each thread fewer elements, or split its loop over blocks and "
            "combine the partial results with cuda.atomic.add. A loop that carries more than a sum cannot be split."
        )
    return None


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if bound == "cache":
        return _CACHE_BOUND
    return cuda.advise_on_bound(bound, launch)
