"""What a library kernel's name tells about the call that chose it."""

import re

from ncuinsight.model.names.short import function_name

_ALIGNED = re.compile(r"cutlass_\w*?(?:tensorop|wmma)_(\w+?)_align(\d+)")
# By the instruction in a CUTLASS name. Doubles and complex numbers are always loaded singly, and "s1688bf16gemm"
# converts floats.
_ELEMENT_BYTES = {r"[cdz]\d{3}": 16, r"\d{3}b?f16": 4, r"i\d{4}": 1, r"f16|h\d{3}": 2}
_BACKENDS = {
    "efficient": r"fmha_cutlass[FB]_b?f16_\w+",  # no other takes float32
    "flash": r"flash_(fwd|bwd_dq_dk_dv\w*)_kernel",
    "cudnn": r"cudnn_generated_\w*sdpa\w+",
}
_IN_FP32 = re.compile(
    r"_(gemm|fprop|dgrad|wgrad)\w*_f32f32_f32f32_\w*_ffma|sgemm_largek_lds"
    r"|simt_s(gemm|fprop|[dw]grad)|_s(gemm|cudnn)_\w*\d+x\d+"
)


def fallback_alignment(kernel: str) -> int | None:
    """Give the elements in each load of a tensor-core kernel, if they make less than 16 bytes."""
    found = _ALIGNED.search(kernel)
    if found is None:
        return None
    kind, elements = found[1], int(found[2])
    size = next((size for pattern, size in _ELEMENT_BYTES.items() if re.search(pattern, kind)), 4)
    return elements if elements * size < 16 else None


def attention_backend(kernel: str, *, tuned: bool = False) -> str | None:
    """Name the back end of an attention kernel. With `tuned`, the one for decoding counts, which none beats."""
    name = function_name(kernel)
    name = name.replace("_splitkv", "") if tuned else name
    return next((backend for backend, pattern in _BACKENDS.items() if re.fullmatch(pattern, name)), None)


def has_dropout(kernel: str) -> bool:
    """FlashAttention's first switch after its traits says so."""
    return re.search(r"Flash_kernel_traits<[^<>]*> ?>, (\(bool\))?(1|true)\b", kernel) is not None


def may_have_wide_heads(kernel: str) -> bool:
    """The memory-efficient kernels for heads over 128 wide take any width; other back ends stop at 256."""
    return re.search(r"_(gmem|k65536)_", function_name(kernel)) is not None


def multiplies_in_fp32(kernel: str) -> bool:
    """Is it a library's matrix product or convolution on the FP32 pipe?"""
    return _IN_FP32.search(kernel) is not None


def is_depthwise_in_nchw(kernel: str) -> bool:
    return function_name(kernel).startswith("conv_depthwise2d_") and "TensorAccessor" in kernel
