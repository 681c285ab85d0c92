"""Updates each run's Limits with what the other runs of its job measured."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from msgspec.structs import replace

from ncuinsight.model.estimates import PAYS, UnitLoad
from ncuinsight.model.forecast import Measurement
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.conditions import clock_changed, other_device
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.next_limit import STRAGGLING
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.roofs import FULL, NEARLY_FULL
from ncuinsight.perf.run import Run, at_least
from ncuinsight.perf.saturation import AGREES, blamed_unit, candidates, l2_follows_dram, stalls_of
from ncuinsight.perf.work import compare_work

FLAT = Threshold(1.04, "negligible speedup", "A gain this small is noise, or the curve levelling off.")
HIDDEN_ROOF = Threshold(
    0.35,
    "lowest roof",
    "Scattered DRAM access and register-bank conflicts can saturate a unit at a third to a half of its "
    "peak, but no lower.",
)
QUEUEING_LOSS = Threshold(
    0.85,
    "least speedup under saturation",
    "Longer queues cost a saturated unit a little; a larger loss has another cause.",
)

_Ladder = dict[int, Run]  # the fastest run at each number of warps
_Shapes = dict[tuple[int, int], Run]  # and at each number of warps and block size


def inform(runs: Sequence[Run]) -> list[Run]:
    """`runs` are variants of one kernel. Each is held against one run per launch shape, which keeps this linear."""
    if len(runs) == 2 and not _comparable(Pair(runs[0], runs[1])):
        return list(runs)
    timed = [run for run in runs if run.get("duration_ns") and _warps(run)]
    by_code = defaultdict(list)
    for run in timed:
        by_code[_code(run)].append(run)
    any_code, same_code = _ladder(timed), {code: _ladder(siblings) for code, siblings in by_code.items()}
    shapes = _fastest_shapes(timed)
    return [_informed(run, same_code[_code(run)], any_code, shapes) if _code(run) in same_code else run for run in runs]


def _comparable(pair: Pair) -> bool:
    if pair.speedup is None or other_device(pair) or clock_changed(pair, "sm_clock_hz"):
        return False
    return compare_work(pair).verdict != "different"


def _warps(run: Run) -> int:
    return round(run.warps or 0)


def _code(run: Run) -> Hashable:
    """Equal for launches that differ in nothing but the room for blocks, as far as a profile shows."""
    keys = ("block_size", "grid_size", "registers_per_thread", "static_shared_bytes")
    return run.launch.kernel, *map(run.launch.get, keys)


def _ladder(runs: Iterable[Run]) -> _Ladder:
    return {_warps(run): run for run in sorted(runs, key=lambda run: -run["duration_ns"])}


def _shape(run: Run) -> tuple[int, int]:
    return _warps(run), round(run.get("block_size") or 0)


def _fastest_shapes(runs: Iterable[Run]) -> _Shapes:
    return {_shape(run): run for run in sorted(runs, key=lambda run: -run["duration_ns"])}


def _measurement(run: Run, other: Run) -> Measurement:
    warps, threads = _shape(other)
    speedup = run["duration_ns"] / other["duration_ns"]
    return Measurement(warps, speedup, _code(other) == _code(run), threads or None, other.get("grid_size"))


def _is_rewrite(run: Run, other: Run) -> bool:
    """Whether the other run says nothing about the warps: other code beat a full unit, or Triton has another tile."""
    if _code(other) != _code(run) and Pair(run, other).warps_ratio > 1 and Pair(run, other).beat_a_roof:
        return True
    return language_of(run.launch) == "triton" and other.get("grid_size") != run.get("grid_size")


def _informed(run: Run, same_code: _Ladder, any_code: _Ladder, shapes: _Shapes) -> Run:
    warps = _warps(run)
    if not (warps and run.get("duration_ns")):
        return run
    others = {at: other for at, other in (any_code | same_code).items() if at != warps}
    found = tuple(
        _measurement(run, other)
        for shape, other in sorted((shapes | _fastest_shapes(same_code.values())).items())
        if shape != _shape(run) and other.launch.kernel == run.launch.kernel and not _is_rewrite(run, other)
    )
    if not (found or others):
        return run
    limits = replace(run.limits, measurements=(*run.limits.measurements, *found))
    beaten_by = max(
        (one.speedup for one in limits.measurements if one.same_code and one.warps_per_sm > warps), default=1
    )
    if beaten_by >= PAYS:
        return replace(run, informed=_with_room_for(limits, beaten_by))
    lower = max((at for at in others if at < warps), default=None)
    higher = min((at for at in others if at > warps), default=None)
    steps = [Pair(others[lower], run)] if lower else []
    steps += [Pair(run, others[higher])] if higher else []
    for step in steps:
        if (roof := _levels_off(step)) and limits.fullness < FULL:
            limits = limits.with_roof(roof.unit, roof.load_pct)
    return replace(run, informed=limits)


def _with_room_for(limits: Limits, speedup: float) -> Limits:
    """No unit was full, whatever its estimated roof, if the same code then ran this much faster."""
    needed = ((load, load.load_pct * speedup * 1.001) for load in limits.counters)
    counters = tuple(
        replace(load, roof_pct=roof, inferred=True, outrun=True) if roof > load.roof_pct else load
        for load, roof in needed
    )
    return replace(limits, counters=counters)


def _levels_off(pair: Pair) -> UnitLoad | None:
    """More warps arrived and no gain did: the queue that grew names the unit, whatever its load reads."""
    if pair.gain < QUEUEING_LOSS or (pair.more_warps_won and pair.gain >= FLAT):
        return None
    high, step = pair.high, pair.towards_high
    if pair.warps_arrived and _only_a_queue_explains(pair):
        lowest = HIDDEN_ROOF
    else:
        lowest = NEARLY_FULL
    for load in candidates(high.loads):
        if load.fullness < lowest or (load.unit == "l2" and l2_follows_dram(high.launch) and load.fullness < FULL):
            continue
        stalls = stalls_of(blamed_unit(high.launch, load)[0])
        with_barriers, own = step.stall_growth_share(*stalls, "barrier"), step.stall_growth_share(*stalls)
        if with_barriers is None or (with_barriers >= AGREES and at_least(own, AGREES / 2)):
            return load
    return None


def _only_a_queue_explains(pair: Pair) -> bool:
    limits = pair.high.limits
    if limits.launch_bound or limits.hot_spot or at_least(limits.straggler_share, STRAGGLING):
        return False
    low, high = pair.low.limits.workload, limits.workload
    if low is None or high is None or not pair.same_code:
        return True
    return low.shape.waves >= PAYS * high.shape.waves
