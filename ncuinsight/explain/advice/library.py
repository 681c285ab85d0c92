"""Advice for a library's kernel: what its caller can change."""

from ncuinsight.model.decision import Bound
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch

PYTORCH = {
    "coalesce": "A tensor reaches this operation transposed, permuted or sliced. Produce it in the order in which it "
    "is read, keep one memory_format throughout, or call contiguous() once on a view that is used many times.",
    "precision": "A tensor here is float64. Look for double(), dtype=torch.float64 and torch.from_numpy on NumPy's "
    "default type, and convert with float() where it enters.",
    "tensor-cores": "Allow TF32 with torch.set_float32_matmul_precision('high'), or run under torch.autocast in "
    "bfloat16; keep the matrix sizes multiples of 8.",
}
_BY_LIBRARY = {
    "PyTorch": PYTORCH,
    "cuBLAS": {
        "tensor-cores": "Allow TF32, with cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH) or in PyTorch with "
        "torch.set_float32_matmul_precision('high'), or pass half or bfloat16 matrices whose sizes are multiples of 8."
    },
    "cuDNN": {
        "tensor-cores": "Pass half or bfloat16 tensors in NHWC, with channel counts that are multiples of 8: in "
        "PyTorch, torch.autocast and memory_format=torch.channels_last."
    },
}
_SINGLE_PRECISION = "If single precision is enough, call it with float data in place of double."
_PYTORCH_BOUND = (
    "fuse it with its neighbours by torch.compile. If its tensors are float32, keeping them in bfloat16 halves its "
    "bytes."
)
_BOUNDS: dict[Bound, str] = {
    "dram": "give it fewer bytes, with a narrower data type, or use a call that fuses it with its neighbours.",
    "cache": "give it contiguous, aligned data, and sizes that are multiples of 8.",
    "compute": "only a narrower data type or a smaller problem would make it much faster.",
    "tensor": "only a narrower data type or a smaller problem would make it much faster.",
    "latency": "give it more work per call, by larger or batched problems, with sizes that are multiples of 8.",
    "launch": "this call is too small to keep the GPU busy, so use a larger batch, or overlap it with other work on a "
    "second stream.",
}
# PyTorch falls back on these where it cannot use its vectorised kernel.
_UNVECTORISED = ("elementwise_kernel", "unrolled_elementwise_kernel")
_VECTORISE = (
    "it runs this slower kernel when an operand is strided, broadcast or of another dtype. Keep one layout and dtype "
    "throughout, or fuse the operation with its neighbours by torch.compile."
)


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    if text := flaw.pick(_BY_LIBRARY.get(library_of(launch.kernel) or "", {})):
        return text
    return _SINGLE_PRECISION if flaw.fix == "precision" else None


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    library = library_of(launch.kernel)
    advice = _BOUNDS[bound]
    if library == "PyTorch" and bound not in ("launch", "tensor"):
        if function_name(launch.kernel) in _UNVECTORISED:
            advice = _VECTORISE
        else:
            advice = _PYTORCH_BOUND
    return f"The code is {library}'s: {advice}"
