"""A half-precision product with small tiles and no pipelining."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

N = 3072


@triton.jit
def matmul(a, b, c, N: tl.constexpr, TILE: tl.constexpr):
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(0) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, N, 32):
        ks = first + tl.arange(0, 32)
        left = tl.load(a + rows[:, None] * N + ks[None, :])
        total = tl.dot(left, tl.load(b + ks[:, None] * N + columns[None, :]), total)
    tl.store(c + rows[:, None] * N + columns[None, :], total)


def configure(fixed):
    tile = 128 if "reuse" in fixed else 64
    stages = 4 if "pipeline" in fixed else 1
    return Launch((N // tile, N // tile), N=N, TILE=tile, num_warps=4, num_stages=stages)


measure_combinations(matmul, ["reuse", "pipeline"], configure, [(N * N, torch.float16)] * 3)
