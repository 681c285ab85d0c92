"""Deviances of a Poisson regression: the arithmetic is in float64, and a thread loads one observation."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

OBSERVATIONS = 1 << 24


@triton.jit
def poisson_deviance(rates, predictors, exposures, out, BLOCK: tl.constexpr, DOUBLE: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    rate, predictor, exposure = tl.load(rates + i), tl.load(predictors + i), tl.load(exposures + i)
    if DOUBLE:
        rate, predictor = rate.to(tl.float64), predictor.to(tl.float64)
    log_ratio = tl.log(tl.where(rate > 0, rate, 1.0)) - predictor
    deviance = 2 * exposure * (rate * log_ratio - rate + tl.exp(predictor))
    tl.store(out + i, deviance.to(tl.float32))


def configure(fixed):
    block = 1024 if "wider-loads" in fixed else 256
    return Launch((OBSERVATIONS // block,), BLOCK=block, DOUBLE="precision" not in fixed, num_warps=8)


measure_combinations(poisson_deviance, ["precision", "wider-loads"], configure, [(OBSERVATIONS, torch.float32)] * 4)
