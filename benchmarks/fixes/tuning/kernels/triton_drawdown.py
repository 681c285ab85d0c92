"""Finds each account's deepest fall from a running peak: 256 values loaded at a time, and scanned by eight warps."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

ACCOUNTS, TICKS = 6000, 8192


@triton.jit
def larger(a, b):
    return tl.maximum(a, b)


@triton.jit
def drawdown(equity, out, TICKS: tl.constexpr, CHUNK: tl.constexpr):
    row = equity + tl.program_id(0) * TICKS + tl.arange(0, CHUNK)
    peak = 0.0
    deepest = tl.zeros((CHUNK,), tl.float32)
    for start in range(0, TICKS, CHUNK):
        values = tl.load(row + start)
        peaks = tl.maximum(tl.associative_scan(values, 0, larger), peak)
        deepest = tl.maximum(deepest, peaks - values)
        peak = tl.max(peaks, 0)
    tl.store(out + tl.program_id(0), tl.max(deepest, 0))


def configure(fixed):
    chunk = 1024 if "wider-loads" in fixed else 256
    return Launch((ACCOUNTS,), TICKS=TICKS, CHUNK=chunk, num_warps=2 if "block-size" in fixed else 8)


arrays = [(ACCOUNTS * TICKS, torch.float32), (ACCOUNTS, torch.float32)]
measure_combinations(drawdown, ["wider-loads", "block-size"], configure, arrays)
