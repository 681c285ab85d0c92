"""How busy matrix instructions keep the tensor cores."""

from ncuinsight.model.profile import Launch

IN_USE_PCT = 1
UNCOUNTED_PCT = 5  # of a pipe whose operations the capture does not count; less is the compiler loading constants
_OPERATIONS = tuple(f"tensor_{kind}_operations" for kind in ("fp16", "fp16_to_fp16", "bf16", "tf32", "fp8", "fp4"))
_BY_KIND = ("pipe_matrix_pct", "pipe_matrix_fp64_pct")
_ROUNDING_PCT = 0.05


def matrix_pct(launch: Launch) -> float | None:
    """The tensor pipe's load, unless none of it is matrix work.

    On Hopper that pipe also runs HFMA2.MMA, with which the compiler loads constants in any kernel.
    """
    if launch.has(*_BY_KIND) and all(launch[key] < _ROUNDING_PCT for key in _BY_KIND):
        return 0.0
    return launch.get("pipe_tensor_pct")


def multiplies_matrices(launch: Launch) -> bool:
    return (matrix_pct(launch) or 0) >= IN_USE_PCT


def tensor_operations(launch: Launch) -> float:
    """Add up the floating-point operations of matrix instructions."""
    return sum(launch.get(key) or 0 for key in _OPERATIONS)


def multiplies_asynchronously(launch: Launch) -> bool:
    """Does it use wgmma or tcgen05, which work on whole tiles in shared memory while its warps wait?"""
    return any((launch.get(key) or 0) > 0 for key in ("pipe_wgmma_pct", "stall_gmma", "pipe_tcgen05_pct"))
