"""Scores passages against a query by late interaction: products avoid the tensor cores, and there are 64 programs."""

import torch
import triton
import triton.language as tl
from triton_fixes import Launch, measure_combinations

PASSAGES, TOKENS, QUERY, WIDTH = 8192, 64, 32, 64


@triton.jit
def max_sim(
    query,
    passages,
    scores,
    EACH: tl.constexpr,
    TOKENS: tl.constexpr,
    QUERY: tl.constexpr,
    WIDTH: tl.constexpr,
    PRECISION: tl.constexpr,
):
    features = tl.arange(0, WIDTH)
    q = tl.load(query + features[:, None] * QUERY + tl.arange(0, QUERY)[None, :])
    offsets = tl.arange(0, TOKENS)[:, None] * WIDTH + features[None, :]
    for step in range(EACH):
        passage = tl.program_id(0) * EACH + step
        tokens = tl.load(passages + passage * TOKENS * WIDTH + offsets)
        similarities = tl.dot(tokens, q, input_precision=PRECISION)
        tl.store(scores + passage, tl.sum(tl.max(similarities, 0), 0))


def configure(fixed):
    precision = "tf32" if "tensor-cores" in fixed else "ieee"
    each = 8 if "more-blocks" in fixed else 128
    return Launch(
        (PASSAGES // each,), EACH=each, TOKENS=TOKENS, QUERY=QUERY, WIDTH=WIDTH, PRECISION=precision, num_warps=4
    )


arrays = [(count, torch.float32) for count in (WIDTH * QUERY, PASSAGES * TOKENS * WIDTH, PASSAGES)]
measure_combinations(max_sim, ["tensor-cores", "more-blocks"], configure, arrays)
