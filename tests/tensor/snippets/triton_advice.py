"""Uses each call that the advice for Triton names. It is compiled, and never run."""

import triton
import triton.language as tl


@triton.jit
def persistent(A, C, side, BLOCK: tl.constexpr):
    left = tl.make_tensor_descriptor(A, [side, side], [side, 1], [BLOCK, BLOCK])
    pid, tiles, programs = tl.program_id(0), side // BLOCK, tl.num_programs(0)
    for tile in tl.range(pid, tiles, programs, flatten=True):
        row, _ = tl.swizzle2d(tile, 0, tiles, tiles, 8)
        acc = tl.zeros((BLOCK, BLOCK), tl.float32)
        for k in tl.range(0, side, BLOCK, num_stages=3):
            x = left.load([row * BLOCK, tl.multiple_of(k, 16)])
            acc = tl.dot(x.to(tl.float32), tl.trans(x), acc, input_precision="tf32")
        total = tl.sum(tl.exp2(acc), 0) * tl.rsqrt(tl.max(acc, 0))
        tl.atomic_add(C + tl.arange(0, BLOCK), total.to(tl.float64).to(tl.float32), sem="relaxed")
