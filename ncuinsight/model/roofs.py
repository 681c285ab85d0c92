"""Where a unit's roof comes from, in words."""

from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.quantities import percent

_NOTABLE_PCT = 4.0
_LOWERED_BY = {
    "dram_throughput_pct": "such scattered access",
    "l2_throughput_pct": "this share of writes",
    "l2_tags_max_pct": "reads that take turns at one cache line",
    "l2_atomic_max_pct": "updates that take turns at one cache line",
    "issue_active_pct": "this code's dispatch stalls",
    "pipe_fp64_pct": "this GPU's slow FP64 unit",
    "pipe_tensor_pct": "this GPU's half-rate FP32 accumulation",
}


def lowered_text(load: UnitLoad) -> str:
    """Give what holds a roof well under the usual one, as in " with this code's dispatch stalls"; or nothing."""
    own = f" with {_LOWERED_BY[load.key]}" if load.usual_pct - load.own_pct >= _NOTABLE_PCT else ""
    brief = load.own_pct - load.roof_pct >= _NOTABLE_PCT and not (load.inferred or load.measured)
    return own + " in so short a launch" * brief


def roof_text(load: UnitLoad) -> str:
    """Give a roof and where it comes from."""
    roof, usual, own = (percent(pct) for pct in (load.roof_pct, load.usual_pct, load.own_pct))
    if load.measured:
        return f"{roof}, inferred from where the runs level off"
    if load.outrun:
        return f"at least {roof}, inferred from a faster run of the same code"
    if load.inferred:
        sign = "exceeds the expected roof" if load.fullness >= 1 else "has warps queueing to enter the unit"
        return f"{roof}, inferred from this run, which {sign}"
    steps = [f"{own} with {_LOWERED_BY[load.key]}"] if own != usual else []
    steps += [f"{roof} once the launch's start-up is taken off"] if roof != own else []
    if not steps:
        return f"{roof}, what test kernels on Hopper sustain"
    return f"{roof}. The usual {usual}, from test kernels on Hopper, falls to {', and to '.join(steps)}"
