"""Advice for a library's kernel: what its caller can change."""

from ncuinsight.model.decision import Bound
from ncuinsight.model.names.families import CONVOLUTION, SOFTMAX, family_of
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
_PAD = (
    "Pad each size of the product, such as a vocabulary or a hidden width, with zeros to a multiple of 64, once, where "
    "the weights are made, and slice the padding off the result. If an operand is a slice, copy it with contiguous()."
)
_PAD_CHANNELS = "Pad the convolution's input and output channels with zeros to a multiple of 8."
_ROUNDS = "TF32 keeps 10 bits of each input's mantissa, so check the results."
_CHOOSE = "In PyTorch, call it under torch.nn.attention.sdpa_kernel(SDPBackend.{}_ATTENTION), which {}."
_FOR_ANY = {
    "precision": "If single precision is enough, call it with float data in place of double.",
    "alignment/fallback": _PAD,
    "other-backend/cudnn": _CHOOSE.format("CUDNN", "says so if cuDNN cannot take the call"),
    "other-backend/flash": _CHOOSE.format("FLASH", "takes is_causal but no attn_mask"),
    "channels-last": "Convert the model and its input once, with to(memory_format=torch.channels_last).",
    "tensor-cores": PYTORCH["tensor-cores"],
}
_BY_LIBRARY = {
    "PyTorch": PYTORCH,
    "cuBLAS": {
        "tensor-cores": "Allow TF32, with cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH) or in PyTorch with "
        "torch.set_float32_matmul_precision('high'), or pass half or bfloat16 matrices whose sizes are multiples of 8."
    },
    "cuDNN": {
        "tensor-cores": "Allow TF32, in PyTorch with torch.backends.cudnn.allow_tf32=True, or pass half or bfloat16 "
        "tensors in NHWC: torch.autocast and memory_format=torch.channels_last."
    },
}
_PYTORCH_BOUND = (
    "fuse it with its neighbours by torch.compile. If its tensors are float32, keeping them in bfloat16 halves its "
    "bytes."
)
IF_ATTENTION = (
    "If the softmax is attention's, call torch.nn.functional.scaled_dot_product_attention, which on bfloat16 or "
    "float16 tensors never writes the scores to memory."
)
_BOUNDS: dict[Bound, str] = {
    "dram": "only a narrower data type, or a call that fuses it with its neighbours, would make it faster.",
    "compute": "only a narrower data type or a smaller problem would make it much faster.",
    "tensor": "only a narrower data type or a smaller problem would make it much faster.",
    "launch": "this call is too small to keep the GPU busy, so use a larger batch, or overlap it with other work on a "
    "second stream.",
}
_DONE = "no change to the call is known to make it faster."
_OWN_TILES = (
    "Choose a smaller TileShape, or split K with cutlass::gemm::StreamKScheduler, so that there are more tiles."
)
# PyTorch falls back on these where it cannot use its vectorised kernel.
_UNVECTORISED = ("elementwise_kernel", "unrolled_elementwise_kernel")
_VECTORISE = (
    "it runs this slower kernel when an operand is strided, broadcast or of another dtype. Keep one layout and dtype "
    "throughout, or fuse the operation with its neighbours by torch.compile."
)


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    if flaw.fix == "more-blocks" and "GemmUniversal<" in launch.kernel:  # its caller instantiated it
        return _OWN_TILES
    if flaw.form == "fallback" and family_of(launch.kernel) == CONVOLUTION:
        return _PAD_CHANNELS
    advice = flaw.pick(_BY_LIBRARY.get(library_of(launch.kernel) or "", {})) or flaw.pick(_FOR_ANY)
    return f"{advice} {_ROUNDS}" if flaw.fix == "tensor-cores" else advice


def may_be_attentions_softmax(kernel: str) -> bool:
    return library_of(kernel) == "PyTorch" and family_of(kernel) == SOFTMAX and "LogSoftMax" not in kernel


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    library = library_of(launch.kernel)
    advice = _BOUNDS.get(bound, _DONE)
    if library == "PyTorch" and bound not in ("launch", "tensor"):
        if function_name(launch.kernel) in _UNVECTORISED:
            advice = _VECTORISE
        else:
            advice = _PYTORCH_BOUND
    if may_be_attentions_softmax(launch.kernel):
        advice = f"{advice} {IF_ATTENTION}"
    return f"The code is {library}'s: {advice}"
