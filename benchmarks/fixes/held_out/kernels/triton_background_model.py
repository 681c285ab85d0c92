"""Counts each pixel's departures from a running background: one program a camera, and one frame in flight at a time."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

CAMERAS, FRAMES, PIXELS, TILE = 48, 32, 320 * 240, 1024


@triton.jit
def background_model(video, out, FRAMES: tl.constexpr, PIXELS: tl.constexpr, TILE: tl.constexpr, AHEAD: tl.constexpr):
    camera = tl.program_id(0)
    for tile in range(tl.program_id(1), PIXELS // TILE, tl.num_programs(1)):
        pixels = tile * TILE + tl.arange(0, TILE)
        mean = tl.full((TILE,), 0.5, tl.float32)
        variance = tl.full((TILE,), 0.05, tl.float32)
        departures = tl.zeros((TILE,), tl.float32)
        for frame in tl.range(FRAMES, num_stages=AHEAD):
            change = tl.load(video + (camera * FRAMES + frame) * PIXELS + pixels).to(tl.float32) - mean
            departures += tl.where(change * change > 2.25 * variance, 1.0, 0.0)
            mean += 0.05 * change
            variance += 0.05 * (change * change - variance)
        tl.store(out + camera * PIXELS + pixels, departures)


def configure(fixed):
    programs = PIXELS // TILE if "more-blocks" in fixed else 1
    ahead = 4 if "wider-loads" in fixed else 1
    return Launch((CAMERAS, programs), FRAMES=FRAMES, PIXELS=PIXELS, TILE=TILE, AHEAD=ahead, num_warps=4)


arrays = [(CAMERAS * FRAMES * PIXELS, torch.float16), (CAMERAS * PIXELS, torch.float32)]
measure_combinations(background_model, ["more-blocks", "wider-loads"], configure, arrays)
