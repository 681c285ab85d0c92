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


def linear(M, N, K, dtype, tf32=0, batch=None, form="nt", skew=0):
    """`form` is how the operands are stored, or which call takes them. With `skew`, the left one is a slice."""
    leading = (batch,) if batch else ()
    a = noise(*leading, K, M, dtype=dtype).mT if form == "tn" else noise(*leading, M, K + skew, dtype=dtype)[..., skew:]
    b = noise(*leading, K, N, dtype=dtype) if form in ("nn", "tn") else noise(*leading, N, K, dtype=dtype).mT
    bias, one = noise(N, dtype=dtype), torch.ones((), device=DEVICE)
    torch.backends.cuda.matmul.allow_tf32 = bool(tf32)
    calls = {
        "bias": lambda: torch.addmm(bias, a, b),
        "integer": lambda: torch._int_mm(a, b),
        "scaled": lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16),
    }
    return calls.get(form, lambda: a @ b), None


def backward_of(run, *inputs):
    out = run()
    gradient = torch.randn_like(out)
    return lambda: torch.autograd.grad(out, inputs, gradient, retain_graph=True)


def sdpa(B, H, L, S, D, backend, causal=0, mask=0, fp32=0, half=0, backward=0, shared=0, dropout=0):
    """`shared` query heads have one head of keys and values."""
    dtype = "float32" if fp32 else "float16" if half else "bfloat16"
    shapes = ((H, L), (H // (shared or 1), S), (H // (shared or 1), S))
    q, k, v = (noise(B, *shape, D, dtype=dtype).requires_grad_(bool(backward)) for shape in shapes)
    bias = noise(B, 1, L, S, dtype=dtype) if mask else None
    torch.backends.cuda.matmul.allow_tf32 = False

    def run():
        with sdpa_kernel(getattr(SDPBackend, backend if backend == "MATH" else f"{backend}_ATTENTION")):
            return F.scaled_dot_product_attention(q, k, v, bias, dropout, bool(causal), enable_gqa=bool(shared))

    return backward_of(run, q, k, v) if backward else run, None


def conv(C, OUT, side, k, groups, dtype, nhwc, tf32=0, batch=96, dims=2, stride=1, dilation=1, up=0, backward=0):
    layout = (torch.channels_last_3d if dims == 3 else torch.channels_last) if nhwc else torch.contiguous_format
    shapes = ((batch, C, *[side] * dims), (*((C, OUT // groups) if up else (OUT, C // groups)), *[k] * dims))
    x, weights = (noise(*one, dtype=dtype).to(memory_format=layout).requires_grad_(bool(backward)) for one in shapes)
    call = getattr(F, f"conv_transpose{dims}d" if up else f"conv{dims}d")
    torch.backends.cudnn.allow_tf32 = bool(tf32)

    def run():
        return call(x, weights, stride=stride, padding=dilation * (k // 2), dilation=dilation, groups=groups)

    return backward_of(run, x, weights) if backward else run, None


def optimiser(kind, count, size, dtype, fused=0, loop=0):
    weights = [noise(size, dtype=dtype) for _ in range(count)]
    for one in weights:
        one.grad = torch.randn_like(one)
    options = {"fused": True} if fused else {"foreach": not loop}
    step = getattr(torch.optim, kind)(weights, 1e-3, **options, **({"momentum": 0.9} if kind == "SGD" else {})).step
    step()  # the first makes the state
    return step, None
