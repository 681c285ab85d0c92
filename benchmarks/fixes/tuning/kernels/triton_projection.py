"""A float projection whose tl.dot is held to IEEE arithmetic. The fix takes TF32, with the weights stored along K."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

ROWS, COLUMNS, DEPTH = 4096, 1024, 1024


@triton.jit
def projection(x, w, y, COLUMNS: tl.constexpr, DEPTH: tl.constexpr, PRECISION: tl.constexpr, ALONG_K: tl.constexpr):
    rows = tl.program_id(1) * 64 + tl.arange(0, 64)
    columns = tl.program_id(0) * 64 + tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, DEPTH, 32):
        ks = first + tl.arange(0, 32)
        left = tl.load(x + rows[:, None] * DEPTH + ks[None, :])
        if ALONG_K:
            right = tl.load(w + ks[:, None] + columns[None, :] * DEPTH)
        else:
            right = tl.load(w + ks[:, None] * COLUMNS + columns[None, :])
        total = tl.dot(left, right, total, input_precision=PRECISION)
    tl.store(y + rows[:, None] * COLUMNS + columns[None, :], total)


def configure(fixed):
    tensor_cores = "tensor-cores" in fixed
    options = {"PRECISION": "tf32" if tensor_cores else "ieee", "ALONG_K": tensor_cores}
    return Launch((COLUMNS // 64, ROWS // 64), COLUMNS=COLUMNS, DEPTH=DEPTH, num_warps=4, num_stages=3, **options)


arrays = [(count, torch.float32) for count in (ROWS * DEPTH, DEPTH * COLUMNS, ROWS * COLUMNS)]
measure_combinations(projection, ["tensor-cores"], configure, arrays)
