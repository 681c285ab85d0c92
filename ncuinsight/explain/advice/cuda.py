"""Advice for CUDA C++."""

from collections.abc import Sequence

from ncuinsight.explain.advice.flaw import Bound, Flaw, block_size_of, grid_target_text, has_2d_blocks
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import listing, times
from ncuinsight.perf.by_design import MANY_REGISTERS

_FEW_BLOCKS = "Launch only a few blocks per SM, with a grid-stride loop, so that each combines many updates."
_LARGER_TILE = (
    "Its registers suggest that each thread computes a tile of outputs already. Make that tile larger if it still "
    "builds without spills, and read its operands from shared memory as float4."
)
_TEXTS = {
    "bank-conflicts": "Index the shared array so that threadIdx.x steps through consecutive words. Where a warp must "
    "read down a column, pad each row by one element, as in tile[32][33], or swizzle: tile[row][col^row].",
    "divergence": "Give the 32 threads of a warp the same branch and the same trip count: pack the active threads "
    "together, as by tid<n in place of tid%k==0, or group the work by kind and length. The estimate leaves out the "
    "cost of a sort.",
    "precision": "Give every floating-point literal an f suffix, as in 0.5f, and cast M_PI; call sqrtf, expf and "
    "powf; and declare the variables float. -Xptxas --warn-on-double-precision-use reports any that is left.",
    "atomics": "Combine the updates first: accumulate in a register or in a __shared__ copy of the bins, then let "
    f"each block make one global atomicAdd for each address. {_FEW_BLOCKS}",
    "atomics/hot-address": "Reduce within the block first (__shfl_down_sync or cub::BlockReduce; for bins, a "
    f"__shared__ copy), then let each block make one global atomicAdd for each address. {_FEW_BLOCKS}",
    "atomics/in-loop": "If the loop's updates go to one address, add them up in a register, and make the reduction "
    "and the atomicAdd once, after the loop.",
    "atomics/shared": "Sum within each warp first with __shfl_down_sync, or give each warp its own copy of the "
    "shared bins, and merge the copies at the end.",
    "wider-loads": "Load 16 bytes per thread at a time through an aligned vector type such as float4 or int4, or give "
    "each thread four elements and issue all four loads before using any. Mark the pointers __restrict__.",
    "wider-loads/narrow": "Load and store 16 bytes per thread at a time through a uint4 pointer (aligned to 16 bytes), "
    "or at least 4 with uchar4 or half2, and shrink the grid to match.",
    "wider-loads/tree": "Give each thread four elements, loaded as one float4 or int4, and let it combine them in "
    "registers before the reduction or the scan. Shrink the grid, or the loop, to match.",
    "wider-loads/rows": "Read each thread's row or structure 16 bytes at a time, through an aligned vector type such "
    "as float4, int4 or double2, so that one request brings several of its elements.",
    "reuse": "Load each block's inputs once into a __shared__ tile, call __syncthreads() and compute from the tile; "
    "let each thread keep several outputs, such as 4x4, in registers. Space them blockDim.x apart, or the banks "
    "conflict.",
    "reuse/shared": "Let each thread compute several outputs, such as 4x4, so that a value read from shared memory "
    "goes into a register and is used four times. Space them blockDim.x apart, or the banks conflict.",
    "local-memory": "Build with -Xptxas -v. If it prints spill stores, raise or remove the register cap "
    "(__launch_bounds__, -maxrregcount); if only a stack frame, fully unroll each loop that indexes a per-thread "
    "array, so that every index is a constant.",
    "local-memory/spills": "Raise or remove the register cap (the second argument of __launch_bounds__, __maxnreg__ "
    "or -maxrregcount) until -Xptxas -v prints no spill stores; with no cap, keep fewer values live in each thread.",
    "local-memory/array": "Make every index into the per-thread array a compile-time constant: give its loops "
    "constant bounds and unroll them fully. If an index depends on the data, move the array to __shared__ memory, as "
    "array[index][threadIdx.x], which has no bank conflicts.",
    "more-blocks/uneven": "Even out the blocks' work: split the long items over several blocks, or start the "
    "longest first.",
    "barriers": "Call __syncthreads() less often: finish reductions within a warp by __shfl_down_sync, do more work "
    "per thread between barriers, or alternate between two shared buffers.",
    "barriers/tree": "In a reduction or a scan, combine each warp's values with __shfl_down_sync or __shfl_up_sync, "
    "store one result per warp, call __syncthreads() once and combine those, as cub::BlockReduce does. In other "
    "code, do several steps in registers between two barriers.",
    "fast-math": "If a few bits of accuracy can go, use __fdividef, __expf, __logf, __sinf and rsqrtf, or build with "
    "--use_fast_math. Multiply by a reciprocal that is computed once, and write powf(x, 2) as x*x.",
    "fast-math/integer-division": "Make the divisor of each / and % a compile-time constant, or a power of two that "
    "a shift or a mask applies. Take rows and columns from a two-dimensional grid, not from one index.",
    "tensor-cores": "Hand the matrix product to cuBLAS (cublasGemmEx with CUBLAS_COMPUTE_32F_FAST_TF32, or with half "
    "inputs), or write it with nvcuda::wmma fragments. TF32 and half keep 10 bits of each input's mantissa.",
    "tensor-cores/fp16": "Hand the matrix product to cuBLAS (cublasGemmEx with CUDA_R_16F inputs), or write it with "
    "16x16x16 nvcuda::wmma fragments.",
    "tensor-cores/int8": "If the factors are bytes, hand the matrix product to cuBLAS (cublasGemmEx with CUDA_R_8I "
    "inputs), or write it with nvcuda::wmma fragments of signed char.",
    "debug-build": "Build without -G, with -lineinfo in its place to keep the source lines, and profile again.",
}
_BOUNDS: dict[Bound, str] = {
    "dram": "Move fewer bytes: fuse it with the kernel before or after it, or store the data in a narrower type.",
    "cache": "Read less through the caches: keep values that are read again in registers, and load them as float4.",
    "compute": "Do less arithmetic: hoist what a loop does not change, or use a cheaper algorithm or type.",
    "tensor": "Only fewer matrix operations or a narrower input type would make it faster.",
    "latency": "Give each thread several independent elements, so that their loads and arithmetic overlap.",
    "launch": "Give each launch more work, in more blocks: batch the inputs, or fuse it with its neighbours.",
}


def advise_on_flaw(flaw: Flaw) -> str | None:
    registers = flaw.launch.get("registers_per_thread") or 0
    if (flaw.fix, flaw.form) == ("reuse", "shared") and registers >= MANY_REGISTERS:
        return _LARGER_TILE
    if text := flaw.pick(_TEXTS):
        return text
    match flaw.fix:
        case "coalesce":
            return _advise_on_coalescing(flaw)
        case "more-blocks":
            return _advise_on_grid(flaw)
        case "block-size":
            return _advise_on_block_size(flaw)
        case "register-cap":
            return _advise_on_register_cap(flaw)
        case "less-shared-memory":
            return _advise_on_shared_memory(flaw)
        case "fewer-warps":
            return _advise_on_fewer_warps(flaw)
    return None


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    return _BOUNDS[bound]


def _advise_on_coalescing(flaw: Flaw) -> str:
    if not has_2d_blocks(flaw.launch):
        return (
            "Let neighbouring threads touch neighbouring addresses: split an array of structures into an array per "
            "field; where a thread walks a chunk or a row of its own, let the warp walk it, 32 elements at a time."
        )
    swap = "Let threadIdx.x index the last, contiguous dimension and threadIdx.y the rows, with blocks 32 wide in x."
    if flaw.form == "both":
        return swap
    return f"{swap} If one array needs the other order, as in a transpose, pass it through a __shared__ tile[32][33]."


def _advise_on_grid(flaw: Flaw) -> str:
    if flaw.form == "last-wave":
        return (
            "Split the work into more and shorter blocks, or launch exactly as many as the GPU holds "
            "(cudaOccupancyMaxActiveBlocksPerMultiprocessor times the SMs) with a grid-stride loop."
        )
    return (
        f"Launch {grid_target_text(flaw)}: give each thread fewer elements, or split its loop over blocks and "
        "combine the partial results with one atomicAdd per block. A loop that carries more than a sum cannot be split."
    )


def _advise_on_block_size(flaw: Flaw) -> str:
    threads, now = flaw.count("block_size") or 256, block_size_of(flaw.launch)
    instead = f" in place of {now:,}" if now and now != threads else ""
    launch, otherwise = f"Launch blocks of {threads:,} threads{instead}", flaw.figures.get("speedup_otherwise")
    if flaw.count("grid_stays"):
        advice = f"{launch}, with the same grid and any per-block arrays sized to match."
        assumed, other = "each block owns a row or strides over the data", "the grid must follow the block size"
    else:
        advice = f"{launch}, with the grid and any per-block arrays sized to match."
        assumed, other = "the grid follows the block size", "the grid stays, as with a block for each row"
    if otherwise is None:
        return advice
    return (
        f"{advice} That assumes that {assumed}; if {other}, expect about {times(otherwise)}. "
        "A profile at any other block size would settle it."
    )


def _advise_on_register_cap(flaw: Flaw) -> str:
    threads = flaw.count("block_size") or block_size_of(flaw.launch)
    blocks, registers = flaw.count("blocks_per_sm"), flaw.count("max_registers")
    ways = []
    if threads and blocks:
        ways.append(f"__launch_bounds__({threads}, {blocks})")
    if registers:
        ways.append(f"__maxnreg__({registers}) (CUDA 12.4 or later)")
    declare = f"Declare the kernel with {' or with '.join(ways) or '__launch_bounds__'}"
    spilled = flaw.count("spill_bytes")
    if spilled is None:
        if registers:
            return f"{declare}. {trial_builds_text([registers])}"
        return f"{declare}."
    return f"{declare}; by its ptxas log, that adds {spilled:,} bytes of spill stores and loads."


def trial_builds_text(caps: Sequence[int]) -> str:
    """The builds whose logs would settle what these register caps spill."""
    flags = listing(f"-maxrregcount={cap}" for cap in caps)
    each = "each of " if len(caps) > 1 else ""
    return (
        f"To settle the spills with no GPU, compile with -Xptxas -v, as it is and with {each}{flags}, and pass the "
        "logs beside the profile."
    )


def _advise_on_shared_memory(flaw: Flaw) -> str:
    size = flaw.count("shared_bytes")
    if size is None:
        target = "less shared memory"
    else:
        target = f"at most {size:,} bytes of shared memory"
    return (
        f"Use {target} per block: shrink the tile, reuse one buffer for several phases, or pass the launch only the "
        "dynamic size that the kernel needs."
    )


def _advise_on_fewer_warps(flaw: Flaw) -> str:
    blocks, sms = flaw.count("blocks_per_sm"), flaw.launch.get("sm_count")
    if blocks and sms:
        return f"Launch only {round(blocks * sms):,} blocks, {blocks} for each SM, and let each loop over the work."
    return "Launch fewer blocks than the GPU holds, and let each loop over the work."
