"""A weighted Gaussian density in the plane: each program reads the samples for one place, with an atomic a tile."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

PLACES, SAMPLES, SHARES = 8192, 65536, 4


@triton.jit
def density(places, xs, ys, weights, out, SHARE: tl.constexpr, GROUP: tl.constexpr, COMBINE: tl.constexpr):
    own = tl.program_id(0) * GROUP + tl.arange(0, GROUP)
    x = tl.load(places + 2 * own)[:, None]
    y = tl.load(places + 2 * own + 1)[:, None]
    total = tl.zeros((GROUP, 512), tl.float32)
    for first in range(0, SHARE, 512):
        at = tl.program_id(1) * SHARE + first + tl.arange(0, 512)[None, :]
        dx = tl.load(xs + at) - x
        dy = tl.load(ys + at) - y
        mass = tl.load(weights + at) * tl.exp2(-50.0 * (dx * dx + dy * dy))
        if COMBINE:
            total += mass
        else:
            tl.atomic_add(out + own, tl.sum(mass, 1), sem="relaxed")
    if COMBINE:
        tl.atomic_add(out + own, tl.sum(total, 1), sem="relaxed")


def configure(fixed):
    group = 8 if "reuse" in fixed else 1
    grid = PLACES // group, SHARES
    return Launch(grid, SHARE=SAMPLES // SHARES, GROUP=group, COMBINE="atomics" in fixed, num_warps=4)


arrays = [(count, torch.float32) for count in (2 * PLACES, SAMPLES, SAMPLES, SAMPLES, PLACES)]
measure_combinations(density, ["reuse", "atomics"], configure, arrays)
