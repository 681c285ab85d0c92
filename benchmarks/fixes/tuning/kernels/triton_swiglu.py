"""A scaled SwiGLU activation: one element a thread, and a float64 scale that promotes the arithmetic."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

COUNT = 4096 * 11008


@triton.jit
def swiglu(gates, ups, scale, out, BLOCK: tl.constexpr, SINGLE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    factor = tl.load(scale)
    if SINGLE:
        factor = factor.to(tl.float32)
    gate = tl.load(gates + at).to(tl.float32) * factor
    up = tl.load(ups + at).to(tl.float32) * factor
    tl.store(out + at, (gate / (1 + tl.exp(-gate)) * up).to(tl.float32).to(tl.bfloat16))


def configure(fixed):
    block = 2048 if "wider-loads" in fixed else 256
    return Launch((COUNT // block,), BLOCK=block, SINGLE="precision" in fixed, num_warps=8)


arrays = [(COUNT, torch.bfloat16), (COUNT, torch.bfloat16), (1, torch.float64), (COUNT, torch.bfloat16)]
measure_combinations(swiglu, ["wider-loads", "precision"], configure, arrays)
