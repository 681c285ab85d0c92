"""Totals each cell's Priestley-Taylor evaporation over a season: exact exp and division, and only 64 programs."""

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice
from triton_fixes import Launch, measure_combinations

CELLS, HOURS = 32768, 1024


@triton.jit
def divide(a, b, FAST: tl.constexpr):
    return libdevice.fast_dividef(a, b) if FAST else tl.div_rn(a, b)


@triton.jit
def evaporation(
    warmth,
    radiation,
    out,
    CELLS: tl.constexpr,
    HOURS: tl.constexpr,
    WIDTH: tl.constexpr,
    DEPTH: tl.constexpr,
    FAST: tl.constexpr,
):
    cells = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tile = tl.arange(0, DEPTH)[:, None] * CELLS + cells[None, :]
    total = tl.zeros((DEPTH, WIDTH), tl.float32)
    for hour in range(0, HOURS, DEPTH):
        celsius = 35 * tl.load(warmth + hour * CELLS + tile)
        energy = tl.load(radiation + hour * CELLS + tile)
        shifted = celsius + 237.3
        exponent = divide(17.27 * celsius, shifted, FAST)
        pressure = 0.6108 * (tl.exp(exponent) if FAST else libdevice.exp(exponent))
        slope = divide(4098 * pressure, shifted * shifted, FAST)
        total += 0.514 * energy * divide(slope, slope + 0.066, FAST)
    tl.store(out + cells, tl.sum(total, 0))


def configure(fixed):
    width = 64 if "more-blocks" in fixed else 512
    fast = "fast-math" in fixed
    return Launch((CELLS // width,), CELLS=CELLS, HOURS=HOURS, WIDTH=width, DEPTH=2048 // width, FAST=fast, num_warps=8)


arrays = [(CELLS * HOURS, torch.float32)] * 2 + [(CELLS, torch.float32)]
measure_combinations(evaporation, ["fast-math", "more-blocks"], configure, arrays)
