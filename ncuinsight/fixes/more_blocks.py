"""The grid leaves SMs or warp slots empty: it is too small, its last wave is, or a few blocks run long.

Forms: `small-grid`, `last-wave`, `uneven`. Figures: `blocks`, `sms`, `wanted_blocks`, `waves`.
"""

import math
from dataclasses import replace

from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.tally import warps_launched
from ncuinsight.model.findings import Confidence
from ncuinsight.model.names.languages import language_of, may_be_triton
from ncuinsight.perf.change import Change
from ncuinsight.perf.idle_time import blocks_per_sm
from ncuinsight.perf.measures import ACTIVE_PCT, WAVES
from ncuinsight.perf.next_limit import STRAGGLING
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run, at_least, below, ratio

FIX = "more-blocks"
MEASURES = ("grid_size", "sm_count", WAVES, ACTIVE_PCT, "achieved_occupancy_pct")
FIGURES: dict[str, Measure] = {"blocks": "grid_size", "sms": "sm_count", "waves": WAVES}
_FILLED = 0.88  # of its waves' slots: a fuller grid has too little to gain
_SMOOTH_WAVES = 8  # after this many, the last one no longer shows
_STRAGGLERS_LEFT = 0.25
_MANY_STORES = 64  # of a thread: more than one tile takes


def find(run: Run) -> Flaw | None:
    blocks = blocks_per_sm(run.launch, run.occupancy)
    if blocks is None or not run.blocks or run.launch.kind != "kernel":
        return None
    waves = blocks / run.blocks
    if waves < _FILLED:
        # A lone block is often one because its work is serial, which no counter shows.
        confidence: Confidence = "possible" if run.get("grid_size") == 1 else "likely"
        flaw = _flaw(run, "small-grid", Change(grid=1 / waves, rewrites=True), waves, confidence)
        return replace(flaw, suspected=_may_be_a_recurrence(run))
    if waves / math.ceil(waves - 1e-9) < _FILLED and waves < _SMOOTH_WAVES / 2:
        return _flaw(run, "last-wave", Change(grid=_SMOOTH_WAVES / waves, rewrites=True), waves, "likely")
    if (run.limits.straggler_share or 0) > STRAGGLING and not run.limits.hot_spot and not run.at_roof:
        return _flaw(run, "uneven", Change(stragglers=_STRAGGLERS_LEFT, rewrites=True), waves, "possible")
    return None


def _may_be_a_recurrence(run: Run) -> bool:
    """A Triton program seldom strides over the data, so one that stores at each of many steps may carry a state."""
    stores = ratio(run.get("global_store_requests"), warps_launched(run))
    from_python = run.launch.capture.python and may_be_triton(run.launch)  # a raw page may not show the language
    return (language_of(run.launch) == "triton" or from_python) and at_least(stores, _MANY_STORES)


def _flaw(run: Run, form: str, change: Change, waves: float, confidence: Confidence) -> Flaw:
    """The same job in `change.grid` times the blocks: one full wave, or enough waves to hide the last."""
    figures = {"waves": waves}
    if run.has("grid_size", "sm_count"):
        figures |= {"blocks": run["grid_size"], "sms": run["sm_count"]}
        if change.grid != 1:
            figures["wanted_blocks"] = round(run["grid_size"] * change.grid)
    return Flaw(FIX, change, confidence, form, figures, run.evidence(*MEASURES))


def was_made(pair: Pair) -> bool:
    """More blocks that are no smaller, or so many more that the threads grew too."""
    flaw = find(pair.before)
    if flaw and flaw.form == "uneven" and pair.change("block_size") == 1:
        return below(pair.after.limits.straggler_share, STRAGGLING / 2)
    if flaw is None or not at_least(pair.change("grid_size"), 1.1):
        return False
    return not below((pair.change("grid_size") or 1) * (pair.change("block_size") or 1), 1.1)
