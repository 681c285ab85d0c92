"""Triton kernels as people write them for language models and convolutions."""

import triton
import triton.language as tl


@triton.jit
def find_tile(tile, M, N, BM: tl.constexpr, BN: tl.constexpr, BAND: tl.constexpr):
    per_band = BAND * tl.cdiv(N, BN)
    first = tile // per_band * BAND
    height = tl.minimum(tl.cdiv(M, BM) - first, BAND)
    return (first + tile % per_band % height) * BM, tile % per_band // height * BN


@triton.jit
def product_tile(tile, A, B, C, EXTRA, M, N, K, lda, BM, BN, BK, BAND, SPLIT, KIND: tl.constexpr):
    """B is [K, N] for `dense`, and [N, K] for the others. EXTRA is a bias, a second B, row numbers or scales."""
    row, col = find_tile(tile, M, N, BM, BN, BAND)
    rows, cols, ks = row + tl.arange(0, BM), col + tl.arange(0, BN), tl.arange(0, BK)
    sources = tl.load(EXTRA + rows) if KIND == "experts" else rows
    acc = tl.zeros((BM, BN), tl.int32 if A.dtype.element_ty == tl.int8 else tl.float32)
    gate = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(K, BK * SPLIT)):
        k = (step * SPLIT + tl.program_id(1)) * BK + ks
        a_at, b_offsets = A + sources[:, None] * lda + k[None, :], cols[None, :] * K + k[:, None]
        if KIND == "dense":
            a = tl.load(a_at, mask=(rows[:, None] < M) & (k[None, :] < K), other=0.0)
            b = tl.load(B + k[:, None] * N + cols[None, :], mask=(k[:, None] < K) & (cols[None, :] < N), other=0.0)
        elif KIND == "quantised":
            a, b = tl.load(a_at), tl.load(B + b_offsets).to(A.dtype.element_ty)
        else:
            a, b = tl.load(a_at), tl.load(B + b_offsets)
        acc = tl.dot(a, b, acc, out_dtype=acc.dtype)
        if KIND == "gated":
            gate = tl.dot(a, tl.load(EXTRA + b_offsets), gate)
    out = acc.to(tl.float32)
    if KIND == "dense" and SPLIT == 1:
        out += tl.load(EXTRA + cols, mask=cols < N)[None, :]
    if KIND == "gated":
        out *= gate * tl.sigmoid(gate)
    if KIND == "quantised":
        out *= tl.load(EXTRA + cols)[None, :]
    c_at, inside = C + rows[:, None] * N + cols[None, :], (rows[:, None] < M) & (cols[None, :] < N)
    if SPLIT == 1:
        tl.store(c_at, out.to(C.dtype.element_ty), mask=inside)
    else:
        tl.atomic_add(c_at, out, mask=inside, sem="relaxed")


@triton.jit
def product(
    A, B, C, EXTRA, M, N, K, lda,
    BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr,
    BAND: tl.constexpr, SPLIT: tl.constexpr, KIND: tl.constexpr, PERSIST: tl.constexpr,
):  # fmt: skip
    if PERSIST:
        for tile in tl.range(tl.program_id(0), tl.cdiv(M, BM) * tl.cdiv(N, BN), tl.num_programs(0), flatten=True):
            product_tile(tile, A, B, C, EXTRA, M, N, K, lda, BM, BN, BK, BAND, SPLIT, KIND)
    else:
        product_tile(tl.program_id(0), A, B, C, EXTRA, M, N, K, lda, BM, BN, BK, BAND, SPLIT, KIND)


@triton.jit
def described_tile(tile, A, B, C, M, N, K, BM, BN, BK, BAND):
    row, col = find_tile(tile, M, N, BM, BN, BAND)
    acc = tl.zeros((BM, BN), tl.int32 if A.dtype == tl.int8 else tl.float32)
    for k in range(0, K, BK):
        acc = tl.dot(A.load([row, k]), B.load([col, k]).T, acc, out_dtype=acc.dtype)
    C.store([row, col], acc.to(C.dtype))


@triton.jit
def described(
    A, B, C, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, BAND: tl.constexpr, PERSIST: tl.constexpr
):
    if PERSIST:
        for tile in tl.range(tl.program_id(0), tl.cdiv(M, BM) * tl.cdiv(N, BN), tl.num_programs(0), flatten=True):
            described_tile(tile, A, B, C, M, N, K, BM, BN, BK, BAND)
    else:
        described_tile(tl.program_id(0), A, B, C, M, N, K, BM, BN, BK, BAND)


@triton.jit
def convolve(X, W, Y, SIDE, C, OUT, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """3x3, NHWC, as an implicit product."""
    pixels, outs = tl.program_id(1) * BM + tl.arange(0, BM), tl.program_id(0) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for k in range(0, 9 * C, BK):
        dy, dx, channels = k // C // 3 - 1, k // C % 3 - 1, tl.multiple_of(k % C, BK) + tl.arange(0, BK)
        y, x = pixels // SIDE % SIDE + dy, pixels % SIDE + dx
        inside = (y >= 0) & (y < SIDE) & (x >= 0) & (x < SIDE)
        a = tl.load(X + (pixels + dy * SIDE + dx)[:, None] * C + channels[None, :], mask=inside[:, None], other=0.0)
        acc = tl.dot(a, tl.load(W + outs[None, :] * (9 * C) + (k + tl.arange(0, BK))[:, None]), acc)
    tl.store(Y + pixels[:, None] * OUT + outs[None, :], acc.to(Y.dtype.element_ty))


@triton.jit
def attend(Q, K, V, OUT, L, S, scale, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    dims = tl.arange(0, D)[None, :]
    at = (tl.program_id(1) * L + tl.program_id(0) * BM + tl.arange(0, BM))[:, None] * D + dims
    q, acc = tl.load(Q + at), tl.zeros((BM, D), tl.float32)
    top, total = tl.full((BM,), -1e20, tl.float32), tl.zeros((BM,), tl.float32)
    for first in range(0, S, BN):
        keys = (tl.program_id(1) * S + first + tl.arange(0, BN))[:, None] * D + dims
        scores = tl.dot(q, tl.load(K + keys).T) * (scale * 1.442695)
        higher = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(top - higher)
        acc = tl.dot(weights.to(q.dtype), tl.load(V + keys), acc * fade[:, None])
        top, total = higher, total * fade + tl.sum(weights, 1)
    tl.store(OUT + at, (acc / total[:, None]).to(q.dtype))


@triton.jit
def layer_norm(X, Y, N, BLOCK: tl.constexpr, ONCE: tl.constexpr):
    X, Y, at = X + tl.program_id(0) * N, Y + tl.program_id(0) * N, tl.arange(0, BLOCK)
    if ONCE:
        x = tl.load(X + at, mask=at < N, other=0.0).to(tl.float32)
        mean = tl.sum(x) / N
        tl.store(Y + at, (x - mean) * tl.rsqrt(tl.sum(x * x) / N - mean * mean + 1e-5), mask=at < N)
    else:
        sums, squares = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK,), tl.float32)
        for first in range(0, N, BLOCK):
            x = tl.load(X + first + at, mask=first + at < N, other=0.0).to(tl.float32)
            sums, squares = sums + x, squares + x * x
        mean = tl.sum(sums) / N
        factor = tl.rsqrt(tl.sum(squares) / N - mean * mean + 1e-5)
        for first in range(0, N, BLOCK):
            x = tl.load(X + first + at, mask=first + at < N).to(tl.float32)
            tl.store(Y + first + at, (x - mean) * factor, mask=first + at < N)


@triton.jit
def log_sum_exp(X, Y, N, BLOCK: tl.constexpr, ONCE: tl.constexpr):
    at, top, total = tl.arange(0, BLOCK), -1e20, 0.0
    for first in range(0, N, BLOCK):
        x = tl.load(X + tl.program_id(0) * N + first + at, mask=first + at < N, other=-1e20).to(tl.float32)
        higher = tl.maximum(top, tl.max(x))
        top, total = higher, total * tl.exp(top - higher) + tl.sum(tl.exp(x - higher))
    tl.store(Y + tl.program_id(0) * N, top + tl.log(total))


@triton.jit
def swish(X, Y, N, BLOCK: tl.constexpr, ONCE: tl.constexpr):
    at = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(X + tl.program_id(0) * N + at, mask=at < N).to(tl.float32)
    tl.store(Y + tl.program_id(0) * N + at, x * tl.sigmoid(x), mask=at < N)
