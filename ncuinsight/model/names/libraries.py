"""Tells a vendor library's kernels, whose code the user cannot change, by their names.

A word in a name proves nothing: `sgemm_vs_cublas` is its author's. Three things count as evidence: a library's
namespace, a whole name in one of its generated schemes, and one of its function names together with one of its types.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ncuinsight.model.names.spelling import has_numba_tag


class _Evidence(NamedTuple):
    """Regular expressions, each for a whole namespace or a whole function name."""

    namespace: str = ""
    outermost: str = ""  # for namespaces that are common words, which a user may well nest in their own
    scheme: str = ""
    function: str = ""  # counts only where `signature` is found in the template arguments or parameters
    signature: str = ""
    qualified: str = ""  # for namespaces that prove nothing alone, since ncu drops the `cudnn::` before them


_GENERATION = r"(maxwell|pascal|volta|turing|ampere|hopper|ada)"
_VERSIONED = r"(__\d+x)?"  # as in cutlass__5x_cudnn

# The first that fits wins: cuDNN and FlashAttention ship kernels that are built from those of the next ones.
_LIBRARIES = {
    "cuDNN": _Evidence(
        namespace=rf"cudnn|(cask|cask_plugin|cutlass|xmma){_VERSIONED}_cudnn(_infer|_train)?"
        r"|engines_precompiled|winograd_nonfused",
        scheme=rf"(_\d+x_cudnn_)?{_GENERATION}_(\w+_)?([sdh]|[shi]\d{{3,5}})cudnn_\w*\d+x\d+\w*"
        r"|cudnn_generated_\w+_sm\d+\w*|sm\d+_xmma_(fprop|dgrad|wgrad)\w*_tilesize\d\w+"
        r"|sm\d+_xmma_\w+_tile(size)?\d\w+_cudnn|cutlass\w*_sm\d+_\w+_kernel__\d+x_cudnn|conv2d_c\d+_k\d+_nhwc\w*",
        function=r"(nchwToNhwc|nhwcToNchw|nchwAddPadding|nhwcAddPadding|tensorTransformGeneric|convertTensor)"
        r"(Kernel|_kernel)?|(implicit|explicit|precomputed)_convolve(Nd)?_[sd]gemm|[dw]grad(2d)?_(alg\d\w*_)?engine"
        r"|fft[12]d_[rc]2[rc]_\d+(x\d+)?|bn_[fb]w_\w+|pooling_[fb]w_\w+|op_generic_tensor_kernel|kernel"
        r"|winograd(Forward|Wgrad)\w+",
        signature=r"\b(n[chw]{3}2n[chw]{3}_params_t|kernel_(conv|grad)_params|reduced_divisor|cudnn[A-Z]\w+(_t|Struct)"
        rf"|xmma{_VERSIONED}_cudnn|Winograd\w+Params)\b",
        qualified=r"cnn::(kern_precompute_indices|im2col4d_kernel|[dw]grad\w*_engine\w*|\w+_grouped_direct_kernel)"
        r"|ops::(nchwToNhwcKernel|nhwcToNchwKernel|scalePackedTensor_kernel|pooling_[fb]w_\w+)",
    ),
    "cuBLAS": _Evidence(
        namespace=r"cublas|cublasLt|gemvx",
        scheme=r"nvjet_(sm\d+_)?[a-z]{3,6}_\d+x\d+_\d+x\d+\w*|sm\d+_xmma_\w+_tilesize\d\w+|[sdcz]gemm_largek_lds\d+"
        rf"|{_GENERATION}_(\w+_)?(g?[sdhczi]|[shi]\d{{3,5}})gemm_\w*\d+x\d+\w*_[ntc]{{2}}(_v\d)?",
        function=r"gemv(2[NT]|NSP)_kernel(_val)?|gemm(k1|SN_[NT]{2})_kernel(_64addr)?|splitKreduce_kernel|kernel"
        r"|(dot|nrm2|asum|iamax|reduce_1Block|transpose_readWrite_alignment)_kernel|(axpy|scal)_kernel(_val|_ref)?",
        signature=r"\bcublas[A-Z]\w*(Params|Tensor)\w*",
    ),
    "FlashAttention": _Evidence(
        namespace=r"pytorch_flash",
        scheme=r"fmha_cutlass[FB]_\w+_sm\d+|fmha_v2_(flash_attention_)?(fp16|bf16|int8|e4m3)_\w+_sm\d+_kernel\w*"
        r"|fmhaSm\d+[af]?Kernel_\w+",
        function=r"flash_(fwd|bwd)\w*_kernel|device_kernel|fmha_(fwd|bwd|fprop|dgrad)_\w*kernel\w*",
        signature=r"\b(Flash_(fwd|bwd)_(kernel_traits|params)|FlashAttn(Fwd|Bwd)\w*|FMHA_kernel_traits)\b",
        qualified=r"flash::flash_(fwd|bwd)\w*_kernel",
    ),
    "CUTLASS": _Evidence(
        namespace=r"cutlass",
        scheme=r"cutlass(3x)?_(sm)?\d{2,3}_(simt|tensorop|wmma|bstensorop)_\w*\d+x\d+\w*",
        function=r"Kernel2?|device_kernel",
        signature=r"^<(cutlass_(\d+_)?(simt|tensorop|wmma)_|(\w+::)*(Gemm\w*|ImplicitGemm\w+)<.*\b(GemmShape<|Mainloop))",
    ),
    "NCCL": _Evidence(scheme=r"nccl(Dev|Sym)?Kernel_[A-Z]\w+|nccl[A-Z]\w+Kernel_(sum|prod|min|max|copy)_[a-z]\d+"),
    "NVSHMEM": _Evidence(scheme=r"nvshmemi_\w+"),
    "cuFFT": _Evidence(
        namespace=r"cufft",
        scheme=r"[sd]p(Radix|Vector)\d{4}[A-Z]\w*",
        function=r"(regular|vector|composite|prime)(_2way)?_fft\w*|(pre|post)process\w*_kernel\w*",
        signature=r"\b(EPT<|kernel_arguments_t|padding_t|twiddle_t)",
    ),
    "cuSPARSE": _Evidence(namespace=r"cusparse"),
    "CUB": _Evidence(
        namespace=r"cub|thrust|cuda_cub|(CUB|THRUST)_\d+\w*_NS|CUB_\d+_SM_\d\w*",
        function=r"Device[A-Z]\w+Kernel",
        signature=r"^<(policy_hub|Device\w+Policy)<",
    ),
    "PyTorch": _Evidence(
        namespace=r"c10|at_cuda_detail|sbtopk|mbtopk",
        outermost=r"at|native",
        scheme=r"(vectorized|unrolled|index)_elementwise_kernel|elementwise_kernel_with_index|multi_tensor_apply_kernel"
        r"|distribution_elementwise_grid_stride_kernel|CatArrayBatchedCopy\w*|cunn_\w*SoftMax\w+",
        function=r"softmax_warp_(forward|backward)|unpack_cudnn|conv_depthwise[23]d_\w+",
        signature=r"\*, int, int, int, (const bool \*|bool const\*)|\bPhiloxCudaState\b|PackedTensorAccessor\d*<",
    ),
}


@lru_cache(maxsize=4096)
def library_of(kernel: str) -> str | None:
    """The library that ships this kernel, or None for a user's, which may well take a library's types."""
    if has_numba_tag(kernel):
        return None  # its namespaces are the user's Python modules
    namespaces, function, signature = split_name(kernel)
    for library, evidence in _LIBRARIES.items():
        if evidence.namespace and any(re.fullmatch(evidence.namespace, name) for name in namespaces):
            return library
        if evidence.outermost and namespaces and re.fullmatch(evidence.outermost, namespaces[0]):
            return library
        if evidence.scheme and any(re.fullmatch(evidence.scheme, name) for name in (function, *namespaces)):
            return library
        if evidence.qualified and re.fullmatch(evidence.qualified, "::".join([*namespaces[-1:], function])):
            return library
        if evidence.function and re.fullmatch(evidence.function, function) and re.search(evidence.signature, signature):
            return library
    return None


def split_name(kernel: str) -> tuple[list[str], str, str]:
    """The namespaces, the function, and the template arguments with the parameters."""
    name = re.sub(r"(<?unnamed>|\(anonymous namespace\))::", "", without_return_type(kernel))
    qualified = re.split(r"[<(]", name, maxsplit=1)[0]
    *namespaces, function = qualified.strip().split("::")
    return namespaces, function, name[len(qualified) :]


def without_return_type(kernel: str) -> str:
    return re.sub(r"^(void |(std::)?enable_if<.*?>::type )", "", kernel)
