"""Advice for Triton, where a program's tile stays as it is when `num_warps` changes."""

import math

from ncuinsight.explain.advice.plain import FOR_DOUBLES
from ncuinsight.fixes.more_blocks import grid_target_text
from ncuinsight.fixes.pipeline import ENOUGH
from ncuinsight.fixes.tiled import split_keys_text
from ncuinsight.gpu.products import has_fp8, reads_tf32_only_along_k, version_of
from ncuinsight.model.decision import Bound
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import listing
from ncuinsight.perf.tensor import multiplies_matrices

_FIRST_WITH_MMA = (8, 0)
_VECTOR_BYTES = 16
_CONFLICTED = 0.2  # of the shared-memory wavefronts
_MOST_WARPS = 32
_MOST_REGISTERS = 255

_ALONG_K = (
    "For float32 and 8-bit inputs, store both operands with K as their contiguous dimension, so the second one "
    "transposed: Hopper's tensor cores read them no other way."
)
_UNPIPELINED = "If you do already, loop with tl.range and pass it there: Triton does not pipeline a while loop."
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
    "atomics/per-block": "Launch only a few programs per SM: let each loop over tiles with tl.range, and call "
    "tl.atomic_add once after that loop.",
    "reuse": "Give each program a larger tile of outputs, and load what they share once, outside the loop.",
    "barriers": "Reduce once, after the loop: accumulate a whole tile inside it, and call tl.sum or tl.max at the end. "
    "A lower num_warps also shortens each reduction.",
    "fast-math": "Use tl.exp2 and tl.rsqrt in place of libdevice calls, and multiply by a reciprocal that is computed "
    "once.",
    "fast-math/doubles": FOR_DOUBLES,
    "fast-math/integer-division": "Declare the divisor of each // and % as tl.constexpr, or take rows and columns "
    "from two axes of the grid.",
    "tensor-cores": "Write the product as tl.dot on tiles of at least 16x16, with float16 or bfloat16 inputs, or with "
    "input_precision='tf32' for float32.",
    "tensor-cores/int8": "If the factors are bytes, write the product as tl.dot on int8 tiles of at least 32x32.",
    "more-blocks/uneven": "Even out the programs' work: split the long rows over several programs.",
    "more-blocks/longest-first": "Give the longest tiles the lowest program ids. In causal attention those are the "
    "last queries: put the heads on axis 0, and take tl.num_programs(1)-1-tl.program_id(1) as the tile of queries.",
    "more-blocks/halve": "Halve the larger of BLOCK_M and BLOCK_N, and num_warps with it if that is over 4.",
    "less-shared-memory": "Lower num_stages by one, or halve BLOCK_K: each stage holds a copy of the loaded tiles.",
    "less-shared-memory/stages": "Pass num_stages=3.",
    "fewer-warps": "Launch fewer programs, and let each loop over tiles with tl.range.",
    "alignment": "Pad the sizes and strides that the kernel is passed to multiples of 16 elements: only then does "
    "Triton know that rows are aligned. If an offset is computed or loaded, declare it with tl.multiple_of.",
    "overlap": "Make it persistent: launch one program for each SM, loop over the tiles with "
    "tl.range(pid, tiles, programs, flatten=True), and load and store them through tl.make_tensor_descriptor. "
    "With pointers in place of descriptors, that loop can be slower.",
    "tile-order": "Derive the tile from the program id so that consecutive programs cover 8 rows of tiles, column by "
    "column, as tl.swizzle2d does.",
    "coalesce/epilogue": "Store the tile through tl.make_tensor_descriptor, or make the output's row stride a multiple "
    "of 16.",
    "debug-build": "Unset DISABLE_PTXAS_OPT, and profile again.",
}
_BOUNDS: dict[Bound, str] = {
    "dram": "Move fewer bytes: fuse the operations before and after it into this kernel. If its tensors are "
    "float32, bfloat16 halves them.",
    "cache": "Give each program a larger tile, so that less is loaded twice.",
    "compute": "Do less arithmetic: hoist what the loop does not change, and keep offsets in 32 bits.",
    "tensor": "Only fewer products, or int8 inputs for tl.dot, would make it much faster.",
    "latency": "Let triton.autotune try other values of num_warps and of the tile.",
    "launch": "Give each launch more programs: batch the inputs, or use a smaller tile.",
}


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    if flaw.fix == "tensor-cores" and (version_of(launch) or _FIRST_WITH_MMA) < _FIRST_WITH_MMA:
        return "Triton does not use this GPU's tensor cores, so call torch.matmul on float16 tensors for the product."
    if flaw.fix == "bank-conflicts" and _transposes_tiles(launch):
        return _ALONG_K
    if flaw.fix == "reuse" and _transposes_tiles(launch):
        return f"{_ALONG_K} {_advise_on_tile(flaw)}"
    match flaw.fix, flaw.form:
        case "tensor-cores", _ if reads_tf32_only_along_k(launch):
            return f"{flaw.pick(_TEXTS)} {_ALONG_K}"
        case "pipeline", _:
            now = f" in place of {present}" if (present := flaw.count("present_stages")) else ""
            stages = flaw.count("stages") or ENOUGH
            advice = f"Pass num_stages={stages}{now}, so that the next tiles load while tl.dot works."
            return advice if flaw.form == "deeper" else f"{advice} {_UNPIPELINED}"
        case "reuse", "tile":
            return _advise_on_tile(flaw)
        case "more-blocks", "split":
            return (
                f"Split the loop along K among {flaw.count('split')} programs on another grid axis, and combine their "
                f"float32 sums with tl.atomic_add or in a second kernel.{split_keys_text(flaw)}"
            )
        case "more-blocks", "" | "small-grid" | "serial" | "last-wave":
            return _advise_on_grid(flaw, launch)
        case "local-memory", _:
            return _advise_on_spills(launch)
        case "register-cap", _:
            cap = f"maxnreg={registers}" if (registers := flaw.count("max_registers")) else "maxnreg"
            return f"Pass {cap} in the launch or in its triton.Config, and check that the kernel's n_spills stays 0."
        case "block-size", _:
            warps = flaw.count("warps") or max(1, (flaw.count("block_size") or 256) // 32)
            uncap = " Remove maxnreg too." if launch.get("local_load_sectors") and _is_capped(launch) else ""
            return f"Pass num_warps={warps} in place of {_count_warps(launch)}.{uncap}"
        case "wider-loads", _:
            return _advise_on_block_width(flaw)
    return flaw.pick(_TEXTS)


def _transposes_tiles(launch: Launch) -> bool:
    """Copying a tile across K shows as bank conflicts."""
    if not reads_tf32_only_along_k(launch) or not launch.get("tensor_tf32_operations"):
        return False
    excess, wavefronts = launch.get("shared_excess_wavefronts"), launch.get("shared_wavefronts")
    return bool(excess and wavefronts and excess > _CONFLICTED * wavefronts)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if bound == "tensor" and has_fp8(launch) and not launch.get("tensor_fp8_operations"):
        return "Only a narrower input type for tl.dot, such as float8, would make it much faster."
    if multiplies_matrices(launch) and bound in ("cache", "latency", "compute"):
        return "Nothing in its tile, stages or warps stands out; triton.autotune may still find a few percent."
    return _BOUNDS[bound]


def _advise_on_tile(flaw: Flaw) -> str:
    """The kernel's own names for the sides are not in its code, so this uses those of Triton's tutorials."""
    if "new_columns" in flaw.figures:
        names = {"BLOCK_M": "new_rows", "BLOCK_N": "new_columns", "BLOCK_K": "depth"}
        names |= {"num_warps": "warps", "num_stages": "stages"}
        settings = listing(f"{name}={flaw.count(figure)}" for name, figure in names.items())
        return f"Pass {settings}. Those are the output tile's rows and columns and the step along K, by any name."
    if rows := flaw.count("new_rows"):
        return f"Give each program {rows} queries (BLOCK_M={rows}) and 64 keys a step (BLOCK_N=64), with num_warps=4."
    return "Double the output tile's sides (BLOCK_M and BLOCK_N), up to 128 each; from 128x128 on, pass num_warps=8."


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


def _count_warps(launch: Launch) -> int:
    return round(launch.get("block_size") or 128) // 32


def _more_warps_text(launch: Launch) -> str:
    warps = _count_warps(launch)
    return f"Pass num_warps={2 * warps} in place of {warps}"
