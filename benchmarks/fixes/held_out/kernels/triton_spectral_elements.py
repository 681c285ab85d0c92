"""Applies the stiffness operator of 32x32 spectral elements: products avoid tensor cores, and loads have one stage."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

ELEMENTS, NODES, EACH = 132 * 128, 32, 16


@triton.jit
def spectral_elements(field, metric, derivative, out, NODES: tl.constexpr, EACH: tl.constexpr, DOT: tl.constexpr):
    line = tl.arange(0, NODES)
    square = line[:, None] * NODES + line[None, :]
    d = tl.load(derivative + square)
    d_transposed = tl.trans(d)
    for k in range(EACH):
        nodes = (tl.program_id(0) * EACH + k) * NODES * NODES + square
        u = tl.load(field + nodes)
        g = tl.load(metric + nodes)
        flux_r = g * tl.dot(d, u, input_precision=DOT)
        flux_s = g * tl.dot(u, d_transposed, input_precision=DOT)
        result = tl.dot(d_transposed, flux_r, input_precision=DOT)
        tl.store(out + nodes, tl.dot(flux_s, d, result, input_precision=DOT))


def configure(fixed):
    dot = "tf32" if "tensor-cores" in fixed else "ieee"
    stages = 3 if "pipeline" in fixed else 1
    return Launch((ELEMENTS // EACH,), NODES=NODES, EACH=EACH, DOT=dot, num_warps=4, num_stages=stages)


mesh = (ELEMENTS * NODES * NODES, torch.float32)
arrays = [mesh, mesh, (NODES * NODES, torch.float32), mesh]
measure_combinations(spectral_elements, ["tensor-cores", "pipeline"], configure, arrays)
