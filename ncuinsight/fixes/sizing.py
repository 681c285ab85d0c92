"""What fixing a flaw would give, its range, and how sure that is."""

import math
from collections.abc import Callable
from functools import cache, reduce

from msgspec.structs import replace

from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.gaps import find_gaps
from ncuinsight.fixes.locations import locate
from ncuinsight.model.change import Change
from ncuinsight.model.estimates import CLEAR_GAIN, PAYS, Estimate
from ncuinsight.model.findings import Confidence, least_sure
from ncuinsight.model.opportunities import Flaw, Opportunity
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.predict import predict
from ncuinsight.perf.ranges import NOISE, exactly, with_range
from ncuinsight.perf.run import Run

# As logarithms: noise, and the compiler's other schedule for the new code.
LEAST_BELOW = 0.07
LEAST_ABOVE = 0.1
_SPARSE_CAPTURE = 1.5  # widens both sides; a judgement, since few fixes can be sized from the default sections
_ODDS_OF_A_SUSPECT = 0.7  # that the flaw is there; 14 of 17 were, among the kernels at hand
_SIZES_A_FIX = ("compute_throughput_pct", "dram_throughput_pct", "l2_throughput_pct", "l1_throughput_pct", "grid_size")
_SHOWS_LATENCY = ("stall_long_scoreboard", "pipe_fp32_pct")
_TRAFFIC = (
    "global_load_sectors",
    "global_store_sectors",
    "local_load_sectors",
    "local_load_hit_sectors",
    "local_store_sectors",
    "l2_to_l1_bytes",
    "l1_to_l2_bytes",
    "dram_read_bytes",
)
_ABSURD = 1e30  # no counter gets here, and products of such figures overflow


def opportunity_of(run: Run, fix: Fix) -> Opportunity | None:
    """Find the fix's flaw in the run and size it; None if the run does not have it."""
    return run.once(_sizer(fix))


@cache
def _sizer(fix: Fix) -> Callable[[Run], Opportunity | None]:
    def find_and_size(run: Run) -> Opportunity | None:
        flaw = fix.find_flaw(run) if run.once(is_sound) else None
        return _size(run, flaw, fix.form_of(flaw)) if flaw else None

    return find_and_size


def is_sound(run: Run) -> bool:
    """A range or a graph adds up kernels with different flaws, and a damaged file may hold any number."""
    launch = run.launch
    return launch.kind == "kernel" and not launch.failed and all(0 <= one < _ABSURD for one in launch.metrics.values())


def join(*changes: Change) -> Change:
    """Make all at once. A new block size comes last: the others count the blocks that fit at today's size."""
    return reduce(Change.joined, sorted(changes, key=lambda change: change.warps_per_block is not None), Change())


def estimate_rewrite(limits: Limits, change: Change, *, rebuilds: bool, share: float = 1.0) -> Estimate | None:
    """Predict an edit of the code, of whose gain `share` counts. Most of the doubt is in how far the edit goes."""
    predicted = predict(limits, change)
    if predicted is None:
        return None
    speedup = 1 / (1 / predicted.speedup + change.added_ns / (limits.launch.get("duration_ns") or math.inf))
    return with_rewrite_range(limits, change, exactly(predicted, speedup**share), rebuilds=rebuilds)


def with_rewrite_range(limits: Limits, change: Change, estimate: Estimate, *, rebuilds: bool) -> Estimate:
    """`rebuilds`: the fix reorganises the kernel, and brings costs that today's profile cannot show."""
    fitted = limits.calibration.fixes
    below = LEAST_BELOW + (fitted.rebuilt_below if rebuilds else fitted.edited_below) * doubt_below(estimate.speedup)
    above = LEAST_ABOVE + (fitted.rebuilt_above if rebuilds else fitted.edited_above) * doubt_above(estimate.speedup)
    ranged = with_range(limits, change, estimate, below, above, 1.0 if _is_detailed(limits) else _SPARSE_CAPTURE)
    return _allow_no_gain(ranged) if limits.blind_spot else ranged  # the unit that the file cannot show may be full


def doubt_below(speedup: float) -> float:
    """The larger a gain, the more of the kernel's time it uncovers, and the likelier a limit that lay hidden."""
    return math.pow(max(0.0, math.log(speedup)), 0.75)


def doubt_above(speedup: float) -> float:
    """From 0 to 1. Once a fix matters at all, an edit may go further than the typical one."""
    return min(1.0, max(0.0, math.log(speedup, CLEAR_GAIN)))


def _size(run: Run, flaw: Flaw, form: Form) -> Opportunity:
    estimate, unseen = flaw.estimate, _unseen_traffic(run, flaw)
    if estimate is None and flaw.change:
        share = flaw.strength * (_ODDS_OF_A_SUSPECT if flaw.suspected else 1)
        estimate = estimate_rewrite(run.limits, flaw.change, rebuilds=form.rebuilds, share=share)
    locations = locate(form.locate, run)
    if estimate is None:
        missing = _lacking(run, *flaw.missing, *_SIZES_A_FIX)
        return Opportunity(flaw, None, least_sure(flaw.confidence, "likely"), missing, locations)
    if gaps := run.once(find_gaps):
        return Opportunity(flaw, None, "possible", gaps, locations, guess=estimate.speedup)
    if flaw.suspected or unseen:
        estimate = _allow_no_gain(estimate)
    missing = _lacking(run, *flaw.missing, *unseen, *_SHOWS_LATENCY)
    return Opportunity(flaw, estimate, _confidence(run.limits, flaw, estimate), missing, locations)


def _allow_no_gain(estimate: Estimate) -> Estimate:
    return replace(estimate, low=min(estimate.low, 1 / NOISE))


def _is_detailed(limits: Limits) -> bool:
    return limits.workload is not None and limits.workload.detailed


def _lacking(run: Run, *keys: str) -> tuple[str, ...]:
    return tuple(key for key in dict.fromkeys(keys) if not run.has(key))


def _unseen_traffic(run: Run, flaw: Flaw) -> tuple[str, ...]:
    """A fix that removes bytes is sized by whose they are. A hand-picked list of metrics may count only some."""
    if flaw.change and "l2" in flaw.change.work and any(map(run.has, _TRAFFIC)):
        return _lacking(run, *_TRAFFIC)
    return ()


def _confidence(limits: Limits, flaw: Flaw, estimate: Estimate) -> Confidence:
    """Give the flaw's own, less where the capture, the GPU, the source or the range leaves it open whether it pays."""
    if limits.blind_spot or flaw.conditional or (estimate.speedup >= PAYS and estimate.low < 1):
        return "possible"
    if not _is_detailed(limits):
        may_hide_atomics = any(load.unit in ("l2", "memory") for load in limits.loads[:1])
        return least_sure(flaw.confidence, "likely" if estimate.low >= PAYS and not may_hide_atomics else "possible")
    if not limits.calibration.tested or estimate.low < PAYS <= estimate.speedup:
        return least_sure(flaw.confidence, "likely")
    return flaw.confidence
