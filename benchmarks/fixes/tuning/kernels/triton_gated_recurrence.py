"""A gated linear recurrence over 512 steps: 64 programs, and a step's loads wait for the step before."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

BATCH, STEPS, CHANNELS = 16, 512, 2048


@triton.jit
def recurrence(gates, x, out, STEPS: tl.constexpr, CHANNELS: tl.constexpr, BLOCK: tl.constexpr, STAGES: tl.constexpr):
    first = tl.program_id(1) * STEPS * CHANNELS + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    state = tl.zeros((BLOCK,), tl.float32)
    for step in tl.range(STEPS, num_stages=STAGES):
        at = first + step * CHANNELS
        keep = tl.sigmoid(tl.load(gates + at))
        state = keep * state + (1 - keep) * tl.load(x + at)
        tl.store(out + at, state)


def configure(fixed):
    block = 128 if "more-blocks" in fixed else 512
    stages = 8 if "wider-loads" in fixed else 1
    return Launch((CHANNELS // block, BATCH), STEPS=STEPS, CHANNELS=CHANNELS, BLOCK=block, STAGES=stages, num_warps=4)


arrays = [(BATCH * STEPS * CHANNELS, torch.float32)] * 3
measure_combinations(recurrence, ["more-blocks", "wider-loads"], configure, arrays)
