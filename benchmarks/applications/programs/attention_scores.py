"""A Triton script: an autotuned product, and a softmax whose programs each walk a column of it."""

import torch
import triton
import triton.language as tl

import ncuinsight

N, DEPTH = 4096, 128


@triton.autotune([triton.Config({"TILE": tile}, num_warps=4) for tile in (64, 128)], key=[])
@triton.jit
def scores(q, k, out, N: tl.constexpr, DEPTH: tl.constexpr, TILE: tl.constexpr):
    rows, columns = (tl.program_id(0) * TILE + tl.arange(0, TILE)), (tl.program_id(1) * TILE + tl.arange(0, TILE))
    depth = tl.arange(0, DEPTH)
    left, right = (
        tl.load(q + rows[:, None] * DEPTH + depth[None, :]),
        tl.load(k + columns[None, :] * DEPTH + depth[:, None]),
    )
    tl.store(out + rows[:, None] * N + columns[None, :], tl.dot(left, right))


@triton.jit
def column_softmax(x, N: tl.constexpr):
    at = x + tl.arange(0, N) * N + tl.program_id(0)
    values = tl.load(at)
    weights = tl.exp(values - tl.max(values, 0))
    tl.store(at, weights / tl.sum(weights, 0))


q, k = torch.randn(2, N, DEPTH, device="cuda", dtype=torch.float16)
out = torch.empty(N, N, device="cuda")
for _ in range(100):
    with ncuinsight.step():
        scores[lambda meta: (N // meta["TILE"],) * 2](q, k, out, N, DEPTH)
        column_softmax[(N,)](out, N)
