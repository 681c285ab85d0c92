"""Advice for Triton, where a program's tile stays as it is when `num_warps` changes."""

import math

from ncuinsight.fixes.more_blocks import grid_target_text
from ncuinsight.gpu.products import has_fp8, reads_tf32_only_along_k, version_of
from ncuinsight.model.decision import Bound
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.perf.by_design import BUSY_TENSOR_PCT
from ncuinsight.perf.tensor import matrix_pct

_FIRST_WITH_MMA = (8, 0)
_VECTOR_BYTES = 16
_TENSOR_WORK_PCT = 5.0  # above the moves that the compiler routes through that pipe, where no counter tells them apart
_CONFLICTED = 0.2  # of the shared-memory wavefronts
_MOST_WARPS = 32
_MOST_REGISTERS = 255
_ROOMY_REGISTERS = 128  # at this many a thread, the tile is what fills them, and more warps share it out

_LARGER_TILES = (
    "Use larger tiles, such as BLOCK_M=128, BLOCK_N=128 and BLOCK_K=32 with num_stages=3, so that each loaded value "
    "feeds more of tl.dot."
)
_DEEPER_PIPELINE = (
    "Pass num_stages=3 or more, with BLOCK_K=64, so that the next tiles load while tl.dot works on this one."
)
_TUNE_THE_PRODUCT = (
    "Let triton.autotune try tiles from 64x64 to 128x256, num_warps of 4 and 8, and num_stages of 3 and 4."
)
_ALONG_K = (
    "For float32 and 8-bit inputs, store both operands with K as their contiguous dimension, so the second one "
    "transposed: Hopper's tensor cores read them no other way."
)
_TEXTS = {
    "coalesce": "Let tl.arange run along the dimension whose stride is 1, in the loads and the stores. If both orders "
    "are needed, load a 2D tile and use tl.trans.",
    "bank-conflicts": "Triton lays out shared memory itself, so avoid what goes through it: drop tl.trans by loading "
    "the tile in the order needed, and try tile sides of 64 or more.",
    "divergence": "Choose a BLOCK_SIZE near the real length, so that few lanes are masked off, and lower num_warps if "
    "the tile has fewer elements than the program has threads.",
    "precision": "Pass float32 tensors, and cast any tl.float64 value with x.to(tl.float32) as soon as it is loaded.",
    "atomics": "Reduce the tile with tl.sum first and call tl.atomic_add once per program, with sem='relaxed'; or "
    "store each program's partial result and add them up in a second kernel.",
    "reuse": "Give each program a larger tile of outputs, and load what they share once, outside the loop.",
    "barriers": "Reduce once, after the loop: accumulate a whole tile inside it, and call tl.sum or tl.max at the end. "
    "A lower num_warps also shortens each reduction.",
    "fast-math": "Use tl.exp2 and tl.rsqrt in place of libdevice calls, and multiply by a reciprocal that is computed "
    "once.",
    "tensor-cores": "Write the product as tl.dot on tiles of at least 16x16, with float16 or bfloat16 inputs, or with "
    "input_precision='tf32' for float32.",
    "tensor-cores/int8": "If the factors are bytes, write the product as tl.dot on int8 tiles of at least 32x32.",
    "more-blocks/uneven": "Even out the programs' work: split the long rows over several programs.",
    "less-shared-memory": "Lower num_stages by one, or halve BLOCK_K: each stage holds a copy of the loaded tiles.",
    "debug-build": "Unset DISABLE_PTXAS_OPT, and profile again.",
}
_BOUNDS: dict[Bound, str] = {
    "dram": "Move fewer bytes: fuse the operations before and after it into this kernel. If its tensors are "
    "float32, bfloat16 halves them.",
    "cache": "Give each program a larger tile, so that less is loaded twice.",
    "compute": "Do less arithmetic: hoist what the loop does not change, and keep offsets in 32 bits.",
    "tensor": "Only fewer products, or int8 inputs for tl.dot, would make it much faster.",
    "latency": "Let triton.autotune try twice the num_warps, a larger tile, and num_stages from 2 to 4.",
    "launch": "Give each launch more programs: batch the inputs, or use a smaller tile.",
}


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    if flaw.fix == "tensor-cores" and (version_of(launch) or _FIRST_WITH_MMA) < _FIRST_WITH_MMA:
        return "Triton does not use this GPU's tensor cores, so call torch.matmul on float16 tensors for the product."
    if _transposes_tiles(launch) and flaw.fix == "bank-conflicts":
        return _ALONG_K
    if _transposes_tiles(launch) and flaw.fix == "reuse":
        return f"{_ALONG_K} {_advise_on_tiles(launch)}"
    if flaw.fix == "tensor-cores" and reads_tf32_only_along_k(launch):
        return f"{flaw.pick(_TEXTS)} {_ALONG_K}"
    if uses_tensor_cores(launch) and flaw.fix == "reuse":
        return _advise_on_tiles(launch)
    if uses_tensor_cores(launch) and flaw.fix in ("wider-loads", "barriers"):
        return _DEEPER_PIPELINE
    match flaw.fix:
        case "local-memory":
            return _advise_on_spills(launch)
        case "register-cap":
            return _advise_on_register_cap(flaw, launch)
        case "block-size":
            warps = max(1, (flaw.count("block_size") or 256) // 32)
            tile = "scale the tile by the same factor"
            if flaw.figures.get("grid_stays"):
                tile = "keep the tile as it is"
            uncap = " Remove maxnreg too." if launch.get("local_load_sectors") and _is_capped(launch) else ""
            return f"Pass num_warps={warps} in place of {_count_warps(launch)}, and {tile}.{uncap}"
        case "fewer-warps":
            return f"Pass num_warps={max(1, _count_warps(launch) // 2)}, or launch fewer programs that each loop."
        case "wider-loads" if _is_crowded(launch):
            return f"{_more_warps_text(launch)}, so that more threads load the same tile at once."
        case "wider-loads":
            return _advise_on_block_width(flaw)
        case "more-blocks" if flaw.form != "uneven":
            return _advise_on_grid(flaw, launch)
    return flaw.pick(_TEXTS)


def is_cured_by_num_warps(flaw: Flaw, launch: Launch) -> bool:
    if flaw.fix == "local-memory":
        return _count_warps(launch) < _MOST_WARPS
    if flaw.fix == "register-cap" or (flaw.fix == "wider-loads" and not uses_tensor_cores(launch)):
        return _is_crowded(launch)
    return flaw.fix in ("block-size", "fewer-warps")


def uses_tensor_cores(launch: Launch) -> bool:
    return (matrix_pct(launch) or 0) >= _TENSOR_WORK_PCT


def _transposes_tiles(launch: Launch) -> bool:
    """Copying a tile across K shows as bank conflicts."""
    if not reads_tf32_only_along_k(launch) or not launch.get("tensor_tf32_operations"):
        return False
    excess, wavefronts = launch.get("shared_excess_wavefronts"), launch.get("shared_wavefronts")
    return bool(excess and wavefronts and excess > _CONFLICTED * wavefronts)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if uses_tensor_cores(launch) and bound in ("cache", "latency", "compute"):
        if launch["pipe_tensor_pct"] < BUSY_TENSOR_PCT:
            return _TUNE_THE_PRODUCT
        bound = "tensor"
    if bound == "tensor" and has_fp8(launch):
        return "Only a narrower input type for tl.dot, such as float8, would make it much faster."
    if _is_crowded(launch) and bound in ("cache", "latency"):
        return f"{_more_warps_text(launch)}, which shares the tile among more threads."
    return _BOUNDS[bound]


def _advise_on_grid(flaw: Flaw, launch: Launch) -> str:
    """Smaller tiles share out the arithmetic, but leave as many bytes in flight as before."""
    split = "split the loop over a second grid axis, and combine any partial sums with tl.atomic_add"
    waiting, cycles = (launch.get(key) or 0 for key in ("stall_long_scoreboard", "cycles_per_instruction"))
    if flaw.form == "small-grid" and 2 * waiting > cycles > 0:
        return (
            f"Unless its loop carries more than a sum, launch {grid_target_text(flaw)}: {split}. "
            "Smaller tiles alone will not help, since it waits for loads."
        )
    return f"Launch {grid_target_text(flaw)}: use a smaller tile, or {split}."


def _advise_on_block_width(flaw: Flaw) -> str:
    width = flaw.count("bytes_per_load") or _VECTOR_BYTES // 4
    factor = max(2, 2 ** math.ceil(math.log2(_VECTOR_BYTES / width)))
    return (
        f"Make BLOCK_SIZE {factor} times as large, with the same num_warps, so that each thread has at least 16 bytes "
        "of each load; loads are vectorised only where sizes and strides are multiples of 16. If the kernel loops, "
        "pipeline that with tl.range(..., num_stages=3)."
    )


def _advise_on_tiles(launch: Launch) -> str:
    if not _is_crowded(launch):
        return _LARGER_TILES
    return (
        f"Double BLOCK_N, with BLOCK_K=64 and num_stages=3. {_more_warps_text(launch)}, so that the larger tile still "
        "fits in the registers."
    )


def _advise_on_spills(launch: Launch) -> str:
    if _count_warps(launch) >= _MOST_WARPS:
        return "Halve the tile, and loop over its parts: it does not fit in the registers."
    more = _more_warps_text(launch)
    if _is_capped(launch):
        registers = launch["registers_per_thread"]
        return f"Remove maxnreg, which is what holds it to {registers:.0f} registers. {more} for more occupancy."
    return f"{more}, which halves each thread's share of the tile. If it still spills, halve the tile."


def _is_capped(launch: Launch) -> bool:
    """For a kernel that spills: without maxnreg, it would first take all the registers that its threads may have."""
    allowed = min(_MOST_REGISTERS, (launch.get("registers_per_sm") or 65_536) // (32 * _count_warps(launch)))
    return (launch.get("registers_per_thread") or allowed) < allowed


def _advise_on_register_cap(flaw: Flaw, launch: Launch) -> str:
    registers = flaw.count("max_registers")
    cap = f"maxnreg={registers}" if registers else "maxnreg"
    if _is_crowded(launch):
        more = _more_warps_text(launch)
        return f"{more}: each thread then needs about half the registers, whereas {cap} may spill."
    return f"Pass {cap} in the launch or in its triton.Config, and check that the kernel's n_spills stays 0."


def _count_warps(launch: Launch) -> int:
    return round(launch.get("block_size") or 128) // 32


def _is_crowded(launch: Launch) -> bool:
    return (launch.get("registers_per_thread") or 0) >= _ROOMY_REGISTERS and _count_warps(launch) < _MOST_WARPS


def _more_warps_text(launch: Launch) -> str:
    warps = _count_warps(launch)
    return f"Pass num_warps={2 * warps} in place of {warps}"
