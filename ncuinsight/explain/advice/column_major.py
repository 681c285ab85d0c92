"""Advice for Fortran and Julia, without C's syntax. In both, an array's first index is the contiguous one."""

from ncuinsight.explain.advice import cuda
from ncuinsight.explain.advice.plain import FOR_DOUBLES, READ_AHEAD
from ncuinsight.fixes import FIXES_BY_ID
from ncuinsight.fixes.more_blocks import grid_target_text
from ncuinsight.model.decision import Bound
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch

_SUFFIXES = {".f", ".f90", ".f95", ".f03", ".f08", ".cuf", ".jl"}
_TEXTS = {
    "coalesce": "Let the thread's x index run along the array's first dimension, and keep an array for each field of a "
    "structure. Where a thread walks a column of its own in independent steps, let a warp walk it.",
    "bank-conflicts": "Make the shared array's first dimension one element longer, or let the thread's x index run "
    "along it.",
    "precision": "Declare the variables and write the constants in single precision, where doubles are not needed.",
    "wider-loads": "Give each thread four elements, and read all four into variables before using any.",
    "wider-loads/ahead": READ_AHEAD,
    "atomics/per-block": "Launch only a few blocks per SM, and let each loop over the data, so that it combines many "
    "updates.",
    "fast-math/doubles": FOR_DOUBLES,
    "fast-math/integer-division": "Make each integer divisor a constant that is known when compiling. Take rows and "
    "columns from a two-dimensional grid, not from one index.",
    "debug-build": "Build without the device's debug option, and profile again.",
}


def is_column_major(launch: Launch) -> bool:
    return "CuDeviceArray" in launch.kernel or any(suffix.lower() in _SUFFIXES for suffix in launch.source_suffixes)


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str:
    if flaw.fix == "block-size":
        return cuda.advise_on_flaw(flaw, launch)
    if flaw.fix == "register-cap" and (registers := flaw.count("max_registers")):
        return f"Cap its registers at {registers}: by maxregs in CUDA.jl, or by -gpu=maxregcount in nvfortran."
    if flaw.fix == "more-blocks" and "wanted_blocks" in flaw.figures:
        return f"Launch {grid_target_text(flaw)}: give each thread fewer elements, or split its loop over blocks."
    return flaw.pick(_TEXTS) or FIXES_BY_ID[flaw.fix].meaning


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if bound == "cache":
        return "Read less through the caches: keep values that are read again in variables."
    return cuda.advise_on_bound(bound, launch)
