"""Advice for the kernels that CuPy generates, whose user chooses only the arrays and the operations."""

from ncuinsight.explain.advice.plain import FOR_DOUBLES
from ncuinsight.model.decision import Bound
from ncuinsight.model.names.short import function_name
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch

_REDUCTIONS = ("cupy_sum", "cupy_mean", "cupy_prod", "cupy_var", "cupy_argmax", "cupy_argmin")
_TEXTS = {
    "coalesce": "An operand is a transposed or strided view, such as a.T or a[:,0]. Keep the arrays in one memory "
    "order, or call cupy.ascontiguousarray once on a view that is used many times. For a+a.T, write a cupy.RawKernel "
    "that goes through a shared tile[32][33].",
    "precision": "Create the arrays with dtype=cupy.float32, since float64 is the default, and give the literals in "
    "an ElementwiseKernel an f suffix.",
    "more-blocks": "Work on the whole batch in one call. For a reduction, make the array contiguous and reduce over "
    "its last axis, so that CuPy can hand it to CUB.",
    "wider-loads": "CuPy's kernel does one element per thread. Fuse it with its neighbours by cupy.fuse, or write it "
    "as a cupy.RawKernel in which each thread loads a float4.",
    "atomics": "If the indices serve many calls, sort the data by index once and sum the runs with "
    "cupy.add.reduceat. Otherwise write a cupy.RawKernel that adds up in shared memory first.",
    "fast-math": "If a few bits of accuracy can go, write it as a cupy.ElementwiseKernel with "
    "options=('--use_fast_math',).",
    "fast-math/doubles": FOR_DOUBLES,
    "debug-build": "Unset CUPY_CUDA_COMPILE_WITH_DEBUG, and profile again.",
}


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    if flaw.fix == "wider-loads" and function_name(launch.kernel).startswith(_REDUCTIONS):
        return _TEXTS["more-blocks"]
    return flaw.pick(_TEXTS)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if bound == "launch":
        return "The code is CuPy's, and the arrays are too small to fill the GPU: work on the whole batch in one call."
    return (
        "The code is CuPy's: put this operation and its neighbours in one function under cupy.fuse, so that the "
        "arrays between them are never written, and keep the arrays contiguous."
    )
