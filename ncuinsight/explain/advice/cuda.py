"""Advice for CUDA C++. That for each fix is in the fix's file."""

from ncuinsight.fixes import form_of
from ncuinsight.gpu.products import peak_tensor_rate
from ncuinsight.model.decision import Bound
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.perf.tensor import multiplies_asynchronously, multiplies_matrices
from ncuinsight.rules.tensor_feed import ONE_COPIER

_MOST_FOR_MMA_SYNC = 2048  # operations of an SM in a cycle
_BOUNDS: dict[Bound, str] = {
    "dram": "Move fewer bytes: fuse it with the kernel before or after it, or store the data in a narrower type.",
    "cache": "Read less through the caches: keep values that are read again in registers, and load them as float4.",
    "compute": "Do less arithmetic: hoist what a loop does not change, or use a cheaper algorithm or type.",
    "tensor": "Only fewer matrix operations or a narrower input type would make it much faster.",
    "latency": "Give each thread several independent elements, so that their loads and arithmetic overlap.",
    "launch": "Give each launch more work, in more blocks: batch the inputs, or fuse it with its neighbours.",
}
PIPES = {
    "fp32": "Do less arithmetic, or move it to tensor cores or packed half precision.",
    "fp16": "Use packed half2 operations, or tensor cores.",
    "fp64": "Use float where precision allows.",
    "integer": "Simplify indexing: 32-bit offsets, no division or modulo, constant strides.",
    "special-function": "Call fewer transcendentals, divisions and type conversions.",
    "issue": "Execute fewer instructions: hoist index arithmetic, unroll, and use wider loads and stores.",
    "shared": "Read shared memory less: keep reused values in registers, and load 16 bytes at a time.",
}


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str:
    advice = form_of(flaw).advice
    return advice if isinstance(advice, str) else advice(flaw, launch)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if bound == "compute" and (launch.get("pipe_tcgen05_pct") or 0) > (launch.get("issue_active_pct") or 0):
        return f"Give the tcgen05 pipe less to do besides the products. {ONE_COPIER}"
    if multiplies_matrices(launch) and bound in ("cache", "latency", "compute"):
        if (peak_tensor_rate(launch) or 0) > _MOST_FOR_MMA_SYNC and not multiplies_asynchronously(launch):
            return "On this GPU mma.sync cannot reach the peak: that takes wgmma or tcgen05, as CUTLASS and Triton use."
        return "Nothing in its tiles or stages stands out; time cuBLAS or cuDNN on the same sizes to see what is left."
    return _BOUNDS[bound]
