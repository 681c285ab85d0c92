"""Every case: a name, FAMILY.VERSION, and a builder that returns two functions.

The first runs the case. The second gives its relative error, or is None.
"""

import ctypes
import functools
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(tempfile.gettempdir(), "ncuinsight_cases")
CASES, NVCC = {}, {}


def add(family, build, **versions):
    for version, options in versions.items():
        CASES[f"{family}.{version}"] = functools.partial(build, **options)


def setup():
    global torch, F, triton, tk, bf
    import torch
    import torch.nn.functional as F
    import triton
    import triton_kernels as tk

    bf = torch.bfloat16


def rnd(*shape, dtype=None):
    return torch.randn(*shape, device="cuda", dtype=dtype or bf)


def off(got, want):
    return ((got.float() - want.float()).norm() / want.float().norm()).item()


# Our own kernels, each in several versions.
def attention(BM=64, BN=64, w=4, s=3, SKIP=2, EXP2=True, D=128):
    q, k, v = (rnd(2, 16, 4096, D) for _ in range(3))
    o = torch.empty_like(q)
    return (
        lambda: tk.causal_attention[(4096 // BM, 32)](
            q, k, v, o, 4096, D**-0.5, BM, BN, D, SKIP, EXP2, num_warps=w, num_stages=s
        ),
        lambda: off(o, F.scaled_dot_product_attention(q, k, v, is_causal=True)),
    )


add(
    "flash",
    attention,
    t32={"BM": 32, "BN": 32, "s": 1, "SKIP": 0, "EXP2": False},
    t64={"s": 1, "SKIP": 0, "EXP2": False},
    stages={"SKIP": 0, "EXP2": False},
    skip={"SKIP": 1, "EXP2": False},
    diag={"EXP2": False},
    exp2={},
    t128={"BM": 128, "BN": 128, "w": 8},
    t128w4={"BM": 128, "BN": 128, "w": 4},
    t64w8={"w": 8},
    t128s1={"BM": 128, "BN": 128, "w": 8, "s": 1},
)


def matmul(M=4096, N=4096, K=4096, BM=128, BN=256, BK=64, w=8, s=3, BAND=1, SPLIT=1, pad=0, prec=None, wide=False):
    dt = torch.float32 if prec else bf
    a, b = rnd(M, K + pad, dtype=dt), rnd(N, K + pad, dtype=dt)
    c = torch.zeros(M, N, device="cuda", dtype=torch.float32 if wide or SPLIT > 1 else dt)

    def run():
        return tk.linear[(M // BM * (N // BN), SPLIT)](
            a, b, c, M, N, K, K + pad, BM, BN, BK, BAND, SPLIT, prec or "tf32", num_warps=w, num_stages=s
        )

    return run, lambda: off(c, a[:, :K] @ b[:, :K].T)


def matmul_tma(PERSIST, M=4096, N=4096, K=4096):
    from triton.tools.tensor_descriptor import TensorDescriptor as TD

    a, b, c = rnd(M, K), rnd(N, K), rnd(M, N)
    ds = TD.from_tensor(a, [128, 64]), TD.from_tensor(b, [256, 64]), TD.from_tensor(c, [128, 256])
    return (
        lambda: tk.linear_tma[(132 if PERSIST else M // 128 * (N // 256),)](
            *ds, M, N, K, 128, 256, 64, 8, PERSIST, num_warps=8, num_stages=3
        ),
        lambda: off(c, a @ b.T),
    )


add(
    "matmul",
    matmul,
    t32={"BM": 32, "BN": 32, "BK": 32, "w": 4, "s": 1},
    t64={"BM": 64, "BN": 64, "w": 4, "s": 1},
    t128={"BN": 128, "s": 1},
    stages={"BN": 128},
    t256={},
    t256s1={"s": 1},
    t256s2={"s": 2},
    t256w4={"w": 4},
    grouped={"BAND": 8},
    unaligned={"pad": 8},
    t64s3={"BM": 64, "BN": 64, "w": 4},
)
add("matmul", matmul_tma, tma={"PERSIST": False}, persistent={"PERSIST": True})
big = {"M": 4096, "N": 28672, "K": 8192}
add("l2order", matmul, rows=big, grouped=dict(big, BAND=16))
short = {"M": 8192, "N": 8192, "K": 512}
add("shortk", matmul, pointers=dict(short, BAND=8))
add("shortk", matmul_tma, tma=dict(short, PERSIST=False), persistent=dict(short, PERSIST=True))
f32 = {"BN": 128, "BK": 32, "BAND": 8, "M": 2048}
add("fp32mm", matmul, ieee=dict(f32, prec="ieee"), tf32=dict(f32, prec="tf32"))
wave = {"M": 2432, "N": 1792, "K": 8192, "BAND": 8}
add("waves", matmul, tiles133=wave, small=dict(wave, BN=64, w=4), split4=dict(wave, SPLIT=4))
thin = {"M": 16, "N": 4096, "K": 14336, "BM": 16, "BN": 128, "w": 4, "wide": True}
add("splitk", matmul, s1=thin, s4=dict(thin, SPLIT=4), s16=dict(thin, SPLIT=16), deep=dict(thin, s=8))


def decode(pieces, PACK, s=3, BN=64):
    B, H, G, S, D = 4, 32, 4, 8192, 128
    q, k, v = rnd(B, H, 1, D), rnd(B, H // G, S, D), rnd(B, H // G, S, D)
    part, lse = rnd(B * H, pieces, D, dtype=torch.float32), rnd(B * H, pieces, dtype=torch.float32)
    return (
        lambda: tk.decode_attention[(B * H // (G if PACK else 1), pieces)](
            q, k, v, part, lse, S, S // pieces, D**-0.5, G, BN, D, PACK, num_warps=4, num_stages=s
        ),
        lambda: off(
            (part * lse.softmax(1)[..., None]).sum(1),
            F.scaled_dot_product_attention(q, k, v, enable_gqa=True).reshape(B * H, D),
        ),
    )


add(
    "decode",
    decode,
    plain={"pieces": 1, "PACK": False},
    split={"pieces": 16, "PACK": False},
    packed={"pieces": 16, "PACK": True},
    packed1={"pieces": 1, "PACK": True},
)


def gemv(BN, BG, MODE, w=4):
    N, K = 28672, 8192
    x, scale, y = rnd(8, K // 8), rnd(N, K // 128), rnd(N, dtype=torch.float32)
    packed = torch.randint(-(2**31), 2**31 - 1, (N, K // 8), device="cuda", dtype=torch.int32)

    def want():
        return sum(
            ((((packed >> 4 * j) & 15) - 8).float() * scale.float().repeat_interleave(16, 1)) @ x[j].float()
            for j in range(8)
        )

    return lambda: tk.int4_gemv[(N // BN,)](x, packed, scale, y, K, BN, BG, MODE, num_warps=w), lambda: off(y, want())


add(
    "int4",
    gemv,
    few={"BN": 256, "BG": 1, "MODE": 0},
    blocks={"BN": 16, "BG": 1, "MODE": 0},
    wide={"BN": 16, "BG": 8, "MODE": 0},
    once={"BN": 16, "BG": 8, "MODE": 1},
    magic={"BN": 16, "BG": 8, "MODE": 2},
    row={"BN": 1, "BG": 8, "MODE": 1},
)


def rms(BLOCK, ONCE, w):
    x, g = rnd(8192, 8192), rnd(8192)
    y = torch.empty_like(x)
    return lambda: tk.rms_norm[(8192,)](x, g, y, 8192, BLOCK, ONCE, num_warps=w), lambda: off(
        y, F.rms_norm(x, (8192,), g, 1e-6)
    )


add(
    "rms",
    rms,
    b128={"BLOCK": 128, "ONCE": False, "w": 4},
    b1024={"BLOCK": 1024, "ONCE": False, "w": 4},
    once={"BLOCK": 8192, "ONCE": True, "w": 8},
    oncew1={"BLOCK": 8192, "ONCE": True, "w": 1},
)


def softmax(N, BLOCK, PASSES, w):
    x = rnd(2048, N)
    y = torch.empty_like(x)
    return lambda: tk.vocab_softmax[(2048,)](x, y, N, BLOCK, PASSES, num_warps=w), lambda: off(y, x.softmax(1))


add(
    "softmax",
    softmax,
    odd={"N": 32001, "BLOCK": 2048, "PASSES": 3, "w": 4},
    p3={"N": 32000, "BLOCK": 2048, "PASSES": 3, "w": 4},
    online={"N": 32000, "BLOCK": 2048, "PASSES": 2, "w": 4},
    once={"N": 32000, "BLOCK": 32768, "PASSES": 1, "w": 16},
    oncew4={"N": 32000, "BLOCK": 32768, "PASSES": 1, "w": 4},
)


def gather(BT, BH, HINT):
    x, y = rnd(8192, 4096), rnd(16384, 4096)
    token = torch.randperm(16384, device="cuda") // 2
    start = (token * 4096).int()
    return lambda: tk.moe_gather[(16384 // BT,)](x, start, y, 4096, BT, BH, HINT), lambda: off(y, x[token])


add(
    "gather",
    gather,
    tall={"BT": 128, "BH": 8, "HINT": False},
    rows={"BT": 1, "BH": 1024, "HINT": False},
    hint={"BT": 1, "BH": 1024, "HINT": True},
)


def combine(ATOMIC):
    e, y, wt = rnd(16384, 4096), torch.zeros(4096, 4096, device="cuda"), rnd(16384, dtype=torch.float32)
    home = torch.randperm(16384, device="cuda")
    index = (home if ATOMIC else home.argsort()).int()
    return (
        lambda: tk.moe_combine[(16384 if ATOMIC else 4096, 4)](e, index, wt, y, 4096, 4, 1024, ATOMIC),
        lambda: off(y, torch.zeros_like(y).index_add_(0, home // 4, e.float() * wt[:, None])),
    )


add("combine", combine, acqrel={"ATOMIC": "acq_rel"}, relaxed={"ATOMIC": "relaxed"}, gather={"ATOMIC": None})


def cuda(name, M=4096, N=4096, K=4096):
    lib = ctypes.CDLL(f"{BUILD}/{name}.so")
    a, b, c = rnd(M, K), rnd(N, K), rnd(M, N)

    def run():
        assert lib.launch(*(ctypes.c_void_p(t.data_ptr()) for t in (a, b, c)), M, N, K) == 0

    return run, lambda: off(c, a @ b.T)


def ladder(family, flags, size=None, **steps):
    if size is None:
        size = {}
    for version, change in steps.items():
        flags = {**flags, **change}
        name = f"{family}.{version}"
        NVCC[name] = flags
        CASES[name] = functools.partial(cuda, name, **size)


ladder(
    "mma",
    {"MMA": 1, "SWIZZLE": 0, "LDMATRIX": 0, "ASYNC": 0, "STAGES": 1, "WM": 64, "BM": 128, "BN": 128},
    plain={},
    swizzle={"SWIZZLE": 1},
    ldmatrix={"LDMATRIX": 1},
    cpasync={"ASYNC": 1},
    stages={"STAGES": 3},
    noswizzle={"SWIZZLE": 0},
    small={"SWIZZLE": 1, "WM": 32, "BM": 64, "BN": 64},
    t256={"WM": 64, "BM": 128, "BN": 256},
    t256s1={"STAGES": 1},
)
ladder(
    "wgmma",
    {"STAGES": 4, "GROUPS": 1, "BN": 64, "OVERLAP": 0, "PERSIST": 0, "STAGED": 0},
    t64={},
    t128={"GROUPS": 2, "BN": 128},
    t256={"BN": 256},
    t256s1={"STAGES": 1},
    t256s2={"STAGES": 2},
    overlap={"STAGES": 4, "OVERLAP": 1},
    persistent={"PERSIST": 1},
    tmastore={"STAGES": 3, "STAGED": 1},
)
ladder(
    "epilogue",
    {"STAGES": 3, "GROUPS": 2, "BN": 256, "OVERLAP": 1, "PERSIST": 0, "STAGED": 0},
    short,
    direct={},
    persistent={"PERSIST": 1},
    tmastore={"STAGED": 1},
)

# Edits that follow an earlier next step to the letter. Only their duration is captured.
for name, change in {
    "flash.t32": {"s": 3},
    "fp32mm.ieee": {"BK": 64, "s": 2},
    "matmul.unaligned": {"w": 16},
    "matmul.t256": {"s": 4},
    "shortk.pointers": {"s": 4},
    "decode.packed": {"pieces": 128},
    "int4.wide": {"w": 16},
    "int4.once": {"w": 16},
    "softmax.odd": {"w": 16},
    "softmax.p3": {"w": 16},
    "softmax.online": {"w": 8},
    "rms.b1024": {"w": 8},
    "rms.oncew1": {"w": 2},
    "waves.small": {"BN": 128},
}.items():
    CASES[f"follow.{name}.before"] = CASES[name]
    CASES[f"follow.{name}.after"] = functools.partial(CASES[name], **change)


# Libraries' kernels, for the set `calls`.
def blas(M, N, K, dt=None, tf32=False):
    a, b = rnd(M, K, dtype=dt and getattr(torch, dt)), rnd(N, K, dtype=dt and getattr(torch, dt))

    def run():
        torch.backends.cuda.matmul.allow_tf32 = tf32
        return a @ b.T

    return run, None


def S(M, N, K, **more):
    return dict(M=M, N=N, K=K, **more)


add(
    "cublas",
    blas,
    large=S(8192, 8192, 8192),
    n4096=S(4096, 4096, 4096),
    n4097=S(4097, 4097, 4097),
    n4104=S(4104, 4104, 4104),
    k4095=S(4096, 4096, 4095),
    k4092=S(4096, 4096, 4092),
    vocab50257=S(4096, 50257, 768),
    vocab50304=S(4096, 50304, 768),
    m1=S(1, 14336, 4096),
    m16=S(16, 4096, 4096),
    m16down=S(16, 4096, 14336),
    m128=S(128, 14336, 4096),
    n1024=S(1024, 1024, 1024),
    fp32=S(4096, 4096, 4096, dt="float32"),
    tf32=S(4096, 4096, 4096, dt="float32", tf32=True),
)


def fp8(M, N, K, fast=True):
    a, b, one = rnd(M, K).to(torch.float8_e4m3fn), rnd(N, K).to(torch.float8_e4m3fn), torch.ones((), device="cuda")
    return lambda: torch._scaled_mm(a, b.T, one, one, out_dtype=bf, use_fast_accum=fast), None


add("fp8", fp8, large=S(8192, 8192, 8192), slowaccum=S(8192, 8192, 8192, fast=False), m16=S(16, 14336, 4096))


def sdpa(backend, mode):
    from torch.nn.attention import SDPBackend, sdpa_kernel

    B, H, L, S = (
        (4, 32, 1, 8192) if mode == "decode" else (1, 32, 1, 8192) if mode == "decode1" else (2, 16, 4096, 4096)
    )
    q, k, v = (rnd(B, H, n, 128).requires_grad_(mode == "bwd") for n in (L, S, S))

    def run():
        with sdpa_kernel(getattr(SDPBackend, backend + "_ATTENTION")):
            return F.scaled_dot_product_attention(q, k, v, is_causal=L > 1)

    if mode != "bwd":
        return run, None
    o = run()
    g = torch.randn_like(o)
    return lambda: torch.autograd.grad(o, (q, k, v), g, retain_graph=True), None


for mode in ("fwd", "bwd", "decode1"):
    add("sdpa_" + mode, sdpa, **{b.lower(): {"backend": b, "mode": mode} for b in ("EFFICIENT", "FLASH", "CUDNN")})


def conv(C, outputs, size, nhwc, k=3, groups=1, stride=1):
    fmt = torch.channels_last if nhwc else torch.contiguous_format
    x, w = rnd(64, C, size, size).to(memory_format=fmt), rnd(outputs, C // groups, k, k).to(memory_format=fmt)
    return lambda: F.conv2d(x, w, None, stride, k // 2, 1, groups), None


add(
    "conv",
    conv,
    nchw={"C": 128, "outputs": 128, "size": 56, "nhwc": False},
    nhwc={"C": 128, "outputs": 128, "size": 56, "nhwc": True},
    stem={"C": 3, "outputs": 64, "size": 224, "nhwc": True, "k": 7, "stride": 2},
    depthnchw={"C": 192, "outputs": 192, "size": 56, "nhwc": False, "k": 7, "groups": 192},
    depthnhwc={"C": 192, "outputs": 192, "size": 56, "nhwc": True, "k": 7, "groups": 192},
)


def compiled(kind):
    x, y, g = rnd(8192, 4096), rnd(8192, 4096), rnd(4096)
    labels = torch.randint(0, 32000, (4096,), device="cuda")
    f, args = {
        "swiglu": lambda: (lambda a, b: F.silu(a) * b, (x, y)),
        "rms": lambda: (lambda a, b, g: F.rms_norm(a + b, (4096,), g), (x, y, g)),
        "xent": lambda: (lambda a, t: F.cross_entropy(a.float(), t, reduction="none"), (rnd(4096, 32000), labels)),
        "colsum": lambda: (lambda a, b: (a * b).sum(0), (x, y)),
        "transpose": lambda: (lambda a: F.gelu(a).T.contiguous(), (x,)),
    }[kind]()
    f = torch.compile(f)
    return lambda: f(*args), None


add("inductor", compiled, **{k: {"kind": k} for k in ("swiglu", "rms", "xent", "colsum", "transpose")})


def aten(kind):
    x, logits = rnd(8192, 4096), rnd(64, 128256, dtype=torch.float32)
    index = torch.randint(0, 8192, (16384,), device="cuda")
    src, flat, g = rnd(16384, 4096), rnd(1 << 24, dtype=torch.float32), rnd(4096)
    cols = torch.randint(0, 4096, (8192, 1024), device="cuda")
    few = logits[:1, :32000].contiguous()
    return {
        "sort": lambda: flat.sort(),
        "topk": lambda: few.topk(50),
        "router": lambda: x.view(-1, 256)[:16384].topk(8),
        "cumsum": lambda: flat.cumsum(0),
        "cumsumrows": lambda: logits.cumsum(1),
        "cumsum0": lambda: x.cumsum(0),
        "select": lambda: x.index_select(0, index),
        "indexadd": lambda: x.index_add_(0, index, src),
        "gather": lambda: x.gather(1, cols),
        "transpose": lambda: x.T.contiguous(),
        "softmax": lambda: logits.softmax(1),
        "layernorm": lambda: F.layer_norm(x, (4096,), g, g),
        "bcastmul": lambda: x * g,
    }[kind], None


add(
    "aten",
    aten,
    **{
        k: {"kind": k}
        for k in [
            "sort",
            "topk",
            "router",
            "cumsum",
            "cumsumrows",
            "cumsum0",
            "select",
            "indexadd",
            "gather",
            "transpose",
            "softmax",
            "layernorm",
            "bcastmul",
        ]
    },
)
