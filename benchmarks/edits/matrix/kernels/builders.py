"""Each builder takes a version's settings. It gives a function that runs it, and one that gives its error, or None."""

import ctypes
import subprocess
from pathlib import Path

import tiles
import torch
import torch.nn.functional as F
from menus import SMS, key_of
from torch.nn.attention import SDPBackend, sdpa_kernel
from triton import cdiv
from triton.tools.tensor_descriptor import TensorDescriptor

GEMM = Path(__file__).resolve().parents[2] / "tensor" / "kernels" / "gemm.cu"
BUILD = Path("/tmp/matrix_build")
DEVICE = "cuda"


def noise(*shape, dtype="bfloat16"):
    values = torch.randn(*shape, device=DEVICE, dtype=torch.bfloat16)
    return (8 * values if dtype == "int8" else values).to(getattr(torch, dtype))


def error(got, want):
    return ((got.float() - want.float()).norm() / want.float().norm()).item()


def product(KIND, M, N, K, dtype, BM, BN, BK, w, s, BAND, SPLIT=1, PERSIST=0, pad=0):
    a = noise(M, K + pad, dtype=dtype)
    b = noise(K, N, dtype=dtype) if KIND == "dense" else noise(N, K, dtype="int8" if KIND == "quantised" else dtype)
    c = torch.zeros(M, N, device=DEVICE, dtype=torch.float32 if SPLIT > 1 or dtype == "float32" else torch.bfloat16)
    extra = {"gated": lambda: noise(N, K), "experts": lambda: torch.randperm(M, device=DEVICE, dtype=torch.int32)}
    extra = extra.get(KIND, lambda: torch.full((N,), float(KIND != "dense"), device=DEVICE))()
    grid = (SMS if PERSIST else cdiv(M, BM) * cdiv(N, BN), SPLIT)

    def want():
        left = (a[extra[-32:]] if KIND == "experts" else a[-32:, :K]).float()
        out = left @ (b if KIND == "dense" else b.T).float()
        return out * F.silu(left @ extra.T.float()) if KIND == "gated" else out

    settings = (BM, BN, BK, BAND, SPLIT, KIND, PERSIST)
    return (
        lambda: tiles.product[grid](a, b, c, extra, M, N, K, K + pad, *settings, num_warps=w, num_stages=s),
        lambda: error(c[-32:], want()),
    )


def described(KIND, M, N, K, dtype, BM, BN, BK, w, s, BAND, PERSIST=0):
    a, b, c = noise(M, K, dtype=dtype), noise(N, K, dtype=dtype), noise(M, N)
    c = c.float() if dtype == "float32" else c
    views = [TensorDescriptor.from_tensor(*pair) for pair in ((a, [BM, BK]), (b, [BN, BK]), (c, [BM, BN]))]
    grid = (SMS if PERSIST else cdiv(M, BM) * cdiv(N, BN),)
    return (
        lambda: tiles.described[grid](*views, M, N, K, BM, BN, BK, BAND, PERSIST, num_warps=w, num_stages=s),
        lambda: error(c[-32:], a[-32:].float() @ b.T.float()),
    )


def convolve(side, C, BM, BN, BK, w, s):
    x, weights, y = noise(128, side, side, C), noise(C, 3, 3, C), noise(128, side, side, C)
    grid = (C // BN, 128 * side * side // BM)
    return (
        lambda: tiles.convolve[grid](x, weights, y, side, C, C, BM, BN, BK, num_warps=w, num_stages=s),
        lambda: error(y[:1].movedim(3, 1), F.conv2d(x[:1].movedim(3, 1), weights.movedim(3, 1), padding=1)),
    )


def attend(heads, L, S, D, BM, BN, w, s):
    q, k, v, out = (noise(heads, length, D) for length in (L, S, S, L))
    return (
        lambda: tiles.attend[L // BM, heads](q, k, v, out, L, S, D**-0.5, BM, BN, D, num_warps=w, num_stages=s),
        lambda: error(out[-1, -32:], (q[-1, -32:].float() @ k[-1].T.float() * D**-0.5).softmax(1) @ v[-1].float()),
    )


def rows(kernel, count, N, BLOCK, w, ONCE):
    x, y = noise(count, N), noise(count, N)
    grid = (count, cdiv(N, BLOCK) if kernel == "swish" else 1)
    checks = {
        "layer_norm": lambda: error(y, F.layer_norm(x, (N,))),
        "log_sum_exp": lambda: error(y[:, 0], x.float().logsumexp(1)),
        "swish": lambda: error(y, F.silu(x)),
    }
    return lambda: getattr(tiles, kernel)[grid](x, y, N, BLOCK, ONCE, num_warps=w), checks[kernel]


def cuda(M, N, K, **flags):
    path = BUILD / f"{key_of(flags | {'M': M}).replace(',', '_').replace('=', '')}.so"
    if not path.exists():
        options = ["-gencode=arch=compute_90a,code=sm_90a", "-O3", "-lineinfo", "-shared", "-Xcompiler", "-fPIC"]
        defines = [f"-D{name}={value}" for name, value in flags.items()]
        subprocess.run(["nvcc", *options, *defines, GEMM, "-o", path], check=True)
    library, a, b, c = ctypes.CDLL(path), noise(M, K), noise(N, K), noise(M, N)

    def run():
        if library.launch(*(ctypes.c_void_p(tensor.data_ptr()) for tensor in (a, b, c)), M, N, K):
            raise RuntimeError("it does not launch")

    return run, lambda: error(c[-32:], a[-32:].float() @ b.T.float())


def linear(M, N, K, dtype, tf32=0, batch=None):
    leading = (batch,) if batch else ()
    a, b = noise(*leading, M, K, dtype=dtype), noise(*leading, N, K, dtype=dtype)
    torch.backends.cuda.matmul.allow_tf32 = bool(tf32)
    return lambda: a @ b.mT, None


def sdpa(B, H, L, S, D, backend, causal=0, mask=0, fp32=0, backward=0):
    dtype = "float32" if fp32 else "bfloat16"
    q, k, v = (noise(B, H, length, D, dtype=dtype).requires_grad_(bool(backward)) for length in (L, S, S))
    bias = noise(B, 1, L, S) if mask else None

    def run():
        with sdpa_kernel(getattr(SDPBackend, f"{backend}_ATTENTION")):
            return F.scaled_dot_product_attention(q, k, v, bias, is_causal=bool(causal))

    if not backward:
        return run, None
    out, gradient = run(), noise(B, H, L, D)
    return lambda: torch.autograd.grad(out, (q, k, v), gradient, retain_graph=True), None


def conv(C, OUT, side, k, groups, dtype, nhwc, tf32=0):
    layout = torch.channels_last if nhwc else torch.contiguous_format
    x = noise(96, C, side, side, dtype=dtype).to(memory_format=layout)
    weights = noise(OUT, C // groups, k, k, dtype=dtype).to(memory_format=layout)
    torch.backends.cudnn.allow_tf32 = bool(tf32)
    return lambda: F.conv2d(x, weights, None, 1, k // 2, 1, groups), None
