"""Triton kernels for the ladders. Written for this trial; no tutorial code."""

import triton
import triton.language as tl


@triton.jit
def attend_span(
    acc,
    top,
    total,
    q,
    k_at,
    v_at,
    rows,
    first,
    last,
    scale,
    BN: tl.constexpr,
    D: tl.constexpr,
    MASK: tl.constexpr,
    EXP2: tl.constexpr,
):
    cols = tl.arange(0, BN)
    dims = tl.arange(0, D)
    for at in range(first, last, BN):
        at = tl.multiple_of(at, BN)
        k = tl.load(k_at + (at + cols)[:, None] * D + dims[None, :])
        s = tl.dot(q, tl.trans(k))
        if MASK:
            s = tl.where(rows[:, None] >= (at + cols)[None, :], s, -1.0e30)
        if EXP2:
            new_top = tl.maximum(top, tl.max(s, 1) * (scale * 1.44269504))
            p = tl.exp2(s * (scale * 1.44269504) - new_top[:, None])
            fade = tl.exp2(top - new_top)
        else:
            s = s * scale
            new_top = tl.maximum(top, tl.max(s, 1))
            p = tl.exp(s - new_top[:, None])
            fade = tl.exp(top - new_top)
        total = total * fade + tl.sum(p, 1)
        v = tl.load(v_at + (at + cols)[:, None] * D + dims[None, :])
        acc = tl.dot(p.to(v.dtype), v, acc * fade[:, None])
        top = new_top
    return acc, top, total


@triton.jit
def causal_attention(
    Q, K, V, Out, S, scale, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr, SKIP: tl.constexpr, EXP2: tl.constexpr
):
    """SKIP 0: visit and mask every key tile; 1: stop at the diagonal; 2: also mask the diagonal only."""
    base = tl.program_id(1) * S * D
    row0 = tl.program_id(0) * BM
    rows = row0 + tl.arange(0, BM)
    at = base + rows[:, None] * D + tl.arange(0, D)[None, :]
    q = tl.load(Q + at)
    acc = tl.zeros((BM, D), tl.float32)
    top = tl.full((BM,), -1.0e20, tl.float32)
    total = tl.zeros((BM,), tl.float32)
    if SKIP == 0:
        acc, top, total = attend_span(acc, top, total, q, K + base, V + base, rows, 0, S, scale, BN, D, True, EXP2)
    elif SKIP == 1:
        acc, top, total = attend_span(
            acc, top, total, q, K + base, V + base, rows, 0, row0 + BM, scale, BN, D, True, EXP2
        )
    else:
        acc, top, total = attend_span(acc, top, total, q, K + base, V + base, rows, 0, row0, scale, BN, D, False, EXP2)
        acc, top, total = attend_span(
            acc, top, total, q, K + base, V + base, rows, row0, row0 + BM, scale, BN, D, True, EXP2
        )
    tl.store(Out + at, (acc / total[:, None]).to(Out.dtype.element_ty))


@triton.jit
def place_tile(tile, M, N, BM: tl.constexpr, BN: tl.constexpr, BAND: tl.constexpr):
    across = tl.cdiv(N, BN)
    band, inside = tile // (BAND * across), tile % (BAND * across)
    height = tl.minimum(tl.cdiv(M, BM) - band * BAND, BAND)
    return band * BAND + inside % height, inside // height


@triton.jit
def linear(
    A,
    W,
    C,
    M,
    N,
    K,
    lda,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    BAND: tl.constexpr,
    SPLIT: tl.constexpr,
    PREC: tl.constexpr,
):
    """C = A @ W.T; both operands have rows of lda elements."""
    ti, tj = place_tile(tl.program_id(0), M, N, BM, BN, BAND)
    rows = ti * BM + tl.arange(0, BM)
    cols = tj * BN + tl.arange(0, BN)
    ks = tl.program_id(1) * BK + tl.arange(0, BK)
    a_at = A + rows[:, None] * lda + ks[None, :]
    w_at = W + cols[None, :] * lda + ks[:, None]
    acc = tl.zeros((BM, BN), tl.float32)
    for _ in range(0, K, BK * SPLIT):
        acc = tl.dot(tl.load(a_at), tl.load(w_at), acc, input_precision=PREC)
        a_at += BK * SPLIT
        w_at += BK * SPLIT
    c_at = C + rows[:, None] * N + cols[None, :]
    if SPLIT == 1:
        tl.store(c_at, acc.to(C.dtype.element_ty))
    else:
        tl.atomic_add(c_at, acc, sem="relaxed")


@triton.jit
def linear_tma(
    A, W, C, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, BAND: tl.constexpr, PERSIST: tl.constexpr
):
    if PERSIST:
        for tile in tl.range(tl.program_id(0), (M // BM) * (N // BN), tl.num_programs(0), flatten=True):
            ti, tj = place_tile(tile, M, N, BM, BN, BAND)
            acc = tl.zeros((BM, BN), tl.float32)
            for k in range(0, K, BK):
                acc = tl.dot(A.load([ti * BM, k]), W.load([tj * BN, k]).T, acc)
            C.store([ti * BM, tj * BN], acc.to(tl.bfloat16))
    else:
        ti, tj = place_tile(tl.program_id(0), M, N, BM, BN, BAND)
        acc = tl.zeros((BM, BN), tl.float32)
        for k in range(0, K, BK):
            acc = tl.dot(A.load([ti * BM, k]), W.load([tj * BN, k]).T, acc)
        C.store([ti * BM, tj * BN], acc.to(tl.bfloat16))


@triton.jit
def decode_attention(
    Q, K, V, PART, LSE, S, span, scale, G: tl.constexpr, BN: tl.constexpr, D: tl.constexpr, PACK: tl.constexpr
):
    """One new token against a KV cache. PACK: the G query heads of a KV head share one program and use tl.dot."""
    piece, pieces = tl.program_id(1), tl.num_programs(1)
    dims = tl.arange(0, D)
    keys = tl.arange(0, BN)
    if PACK:
        kv = tl.program_id(0)
        lanes = tl.arange(0, 16)
        heads = kv * G + lanes
        q = tl.load(Q + heads[:, None] * D + dims[None, :], mask=lanes[:, None] < G, other=0.0)
        acc = tl.zeros((16, D), tl.float32)
        top = tl.full((16,), -1.0e20, tl.float32)
        total = tl.zeros((16,), tl.float32)
        for n in range(piece * span, piece * span + span, BN):
            at = (kv * S + n + keys)[:, None] * D + dims[None, :]
            s = tl.dot(q, tl.trans(tl.load(K + at))) * scale
            new_top = tl.maximum(top, tl.max(s, 1))
            p = tl.exp(s - new_top[:, None])
            fade = tl.exp(top - new_top)
            total = total * fade + tl.sum(p, 1)
            acc = tl.dot(p.to(tl.bfloat16), tl.load(V + at), acc * fade[:, None])
            top = new_top
        slot = heads * pieces + piece
        tl.store(PART + slot[:, None] * D + dims[None, :], acc / total[:, None], mask=lanes[:, None] < G)
        tl.store(LSE + slot, top + tl.log(total), mask=lanes < G)
    else:
        head = tl.program_id(0)
        q = tl.load(Q + head * D + dims).to(tl.float32) * scale
        acc = tl.zeros((D,), tl.float32)
        top = -1.0e20
        total = 0.0
        for n in range(piece * span, piece * span + span, BN):
            at = (head // G * S + n + keys)[:, None] * D + dims[None, :]
            s = tl.sum(tl.load(K + at).to(tl.float32) * q[None, :], 1)
            new_top = tl.maximum(top, tl.max(s, 0))
            p = tl.exp(s - new_top)
            fade = tl.exp(top - new_top)
            total = total * fade + tl.sum(p, 0)
            acc = acc * fade + tl.sum(p[:, None] * tl.load(V + at).to(tl.float32), 0)
            top = new_top
        slot = head * pieces + piece
        tl.store(PART + slot * D + dims, acc / total)
        tl.store(LSE + slot, top + tl.log(total))


@triton.jit
def int4_gemv(X, W, SCALE, Y, K, BN: tl.constexpr, BG: tl.constexpr, MODE: tl.constexpr):
    """W is [N, K/8] int32, with one scale for 128 weights; X is stored nibble-major, [8, K/8].
    MODE 0: reduce in each pass; 1: reduce once; 2: also convert by the exponent trick, not I2F."""
    rows = tl.program_id(0) * BN + tl.arange(0, BN)
    words = tl.arange(0, BG * 16)
    wide = tl.zeros((BN, BG * 16), tl.float32)
    narrow = tl.zeros((BN,), tl.float32)
    per_row = tl.multiple_of(K // 8, 16)
    for w0 in range(0, per_row, BG * 16):
        packed = tl.load(W + rows[:, None] * per_row + (w0 + words)[None, :])
        scale = tl.load(SCALE + rows[:, None] * (K // 128) + ((w0 + words) // 16)[None, :]).to(tl.float32)
        part = tl.zeros((BN, BG * 16), tl.float32)
        for j in tl.static_range(8):
            x = tl.load(X + j * per_row + w0 + words).to(tl.float32)
            if MODE == 2:
                w = (((packed >> (16 * (j // 4))) & (15 << (4 * (j % 4)))) | (0x4B000000 - ((4 * (j % 4)) << 23))).to(
                    tl.float32, bitcast=True
                ) - (8.0 + 8388608.0 / (1 << (4 * (j % 4))))
            else:
                w = (((packed >> (4 * j)) & 15) - 8).to(tl.float32)
            part += w * x[None, :]
        if MODE == 0:
            narrow += tl.sum(part * scale, 1)
        else:
            wide += part * scale
    if MODE != 0:
        narrow = tl.sum(wide, 1)
    tl.store(Y + rows, narrow)


@triton.jit
def rms_norm(X, GAIN, Y, N, BLOCK: tl.constexpr, ONCE: tl.constexpr):
    row = tl.program_id(0) * N
    at = tl.arange(0, BLOCK)
    if ONCE:
        x = tl.load(X + row + at).to(tl.float32)
        r = tl.rsqrt(tl.sum(x * x, 0) / N + 1e-6)
        tl.store(Y + row + at, (x * r * tl.load(GAIN + at).to(tl.float32)).to(tl.bfloat16))
    else:
        squares = tl.zeros((BLOCK,), tl.float32)
        for c in range(0, N, BLOCK):
            x = tl.load(X + row + c + at).to(tl.float32)
            squares += x * x
        r = tl.rsqrt(tl.sum(squares, 0) / N + 1e-6)
        for c in range(0, N, BLOCK):
            x = tl.load(X + row + c + at).to(tl.float32)
            tl.store(Y + row + c + at, (x * r * tl.load(GAIN + c + at).to(tl.float32)).to(tl.bfloat16))


@triton.jit
def vocab_softmax(X, Y, N, BLOCK: tl.constexpr, PASSES: tl.constexpr):
    row = tl.program_id(0) * N
    at = tl.arange(0, BLOCK)
    if PASSES == 1:
        x = tl.load(X + row + at, mask=at < N, other=-1.0e20).to(tl.float32)
        e = tl.exp(x - tl.max(x, 0))
        tl.store(Y + row + at, (e * (1.0 / tl.sum(e, 0))).to(tl.bfloat16), mask=at < N)
    else:
        top = -1.0e20
        total = 0.0
        if PASSES == 3:
            for c in range(0, N, BLOCK):
                top = tl.maximum(
                    top, tl.max(tl.load(X + row + c + at, mask=c + at < N, other=-1.0e20).to(tl.float32), 0)
                )
            for c in range(0, N, BLOCK):
                total += tl.sum(
                    tl.exp(tl.load(X + row + c + at, mask=c + at < N, other=-1.0e20).to(tl.float32) - top), 0
                )
        else:
            for c in range(0, N, BLOCK):
                x = tl.load(X + row + c + at, mask=c + at < N, other=-1.0e20).to(tl.float32)
                new_top = tl.maximum(top, tl.max(x, 0))
                total = total * tl.exp(top - new_top) + tl.sum(tl.exp(x - new_top), 0)
                top = new_top
        share = 1.0 / total
        for c in range(0, N, BLOCK):
            x = tl.load(X + row + c + at, mask=c + at < N, other=-1.0e20).to(tl.float32)
            tl.store(Y + row + c + at, (tl.exp(x - top) * share).to(tl.bfloat16), mask=c + at < N)


@triton.jit
def moe_gather(X, OFFSET, Y, H, BT: tl.constexpr, BH: tl.constexpr, HINT: tl.constexpr):
    """Y[slot] = the row of X that starts at OFFSET[slot]. HINT tells Triton that the offsets are aligned."""
    slots = tl.program_id(0) * BT + tl.arange(0, BT)
    start = tl.load(OFFSET + slots)
    if HINT:
        start = start // 16 * 16
    for c in range(0, H, BH):
        cols = c + tl.arange(0, BH)
        tl.store(Y + slots[:, None] * H + cols[None, :], tl.load(X + start[:, None] + cols[None, :]))


@triton.jit
def moe_combine(E, INDEX, WEIGHT, Y, H, TOPK: tl.constexpr, BH: tl.constexpr, ATOMIC: tl.constexpr):
    cols = tl.program_id(1) * BH + tl.arange(0, BH)
    if ATOMIC is not None:
        slot = tl.program_id(0)
        token = tl.load(INDEX + slot) // TOPK
        tl.atomic_add(
            Y + token * H + cols, tl.load(E + slot * H + cols).to(tl.float32) * tl.load(WEIGHT + slot), sem=ATOMIC
        )
    else:
        token = tl.program_id(0)
        acc = tl.zeros((BH,), tl.float32)
        for j in tl.static_range(TOPK):
            slot = tl.load(INDEX + token * TOPK + j)
            acc += tl.load(E + slot * H + cols).to(tl.float32) * tl.load(WEIGHT + slot)
        tl.store(Y + token * H + cols, acc)
