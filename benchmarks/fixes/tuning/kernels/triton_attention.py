"""Attention with an online softmax: no limit on registers, and four stages of keys and values in shared memory."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

HEADS, TOKENS, DEPTH = 66, 2048, 64


@triton.jit
def attention(q, k, v, out, TOKENS: tl.constexpr, DEPTH: tl.constexpr):
    head = tl.program_id(1) * TOKENS * DEPTH
    tile = tl.arange(0, 128)[:, None] * DEPTH + tl.arange(0, DEPTH)[None, :]
    own = head + tl.program_id(0) * 128 * DEPTH + tile
    queries = tl.load(q + own)
    peak = tl.full((128,), -1e30, tl.float32)
    total = tl.zeros((128,), tl.float32)
    mixed = tl.zeros((128, DEPTH), tl.float32)
    for first in range(0, TOKENS, 128):
        keys = tl.load(k + head + first * DEPTH + tile)
        scores = tl.dot(queries, tl.trans(keys)) * (1.442695 / DEPTH**0.5)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        fade = tl.exp2(peak - new_peak)
        total = total * fade + tl.sum(weights, 1)
        values = tl.load(v + head + first * DEPTH + tile)
        mixed = tl.dot(weights.to(tl.float16), values, mixed * fade[:, None])
        peak = new_peak
    tl.store(out + own, (mixed / total[:, None]).to(tl.float16))


def configure(fixed):
    registers = 128 if "register-cap" in fixed else None
    stages = 2 if "less-shared-memory" in fixed else 4
    grid = TOKENS // 128, HEADS
    return Launch(grid, TOKENS=TOKENS, DEPTH=DEPTH, num_warps=8, num_stages=stages, maxnreg=registers)


arrays = [(HEADS * TOKENS * DEPTH, torch.float16)] * 4
measure_combinations(attention, ["register-cap", "less-shared-memory"], configure, arrays)
