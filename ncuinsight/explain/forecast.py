"""The words for a point of the forecast: what it needs and risks, and what the forecast cannot know."""

from ncuinsight.explain.advice import is_editable
from ncuinsight.fixes.register_cap import trial_builds_text
from ncuinsight.model.forecast import Costs, Forecast, WhatIf
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import percent, quantity
from ncuinsight.perf.by_design import fills_one_wave
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.way import choose_trial_caps

_HITS_WORTH_A_MENTION_PCT = 30.0
_DEEP_CUT = 0.75  # of the registers: below this, the compiler seldom gets there without spilling


def risk_text(launch: Launch, point: WhatIf) -> str | None:
    """Say what getting to a point of more warps may cost."""
    if point.estimate.next_limit.kind == "design":
        return "Getting here takes another tiling, so the forecast promises no gain."
    risks = [_register_risk(launch, point.costs), _l1_risk(launch, point.costs)]
    if overflow := point.estimate.overflow:
        risks.append(f"If blocks re-read their data, it outgrows {overflow.cache.upper()} here.")
    return " ".join(filter(None, risks)) or None


def _register_risk(launch: Launch, costs: Costs) -> str | None:
    if costs.registers is None:
        return None
    cut = "Going from {} registers to {}".format(*costs.registers)
    if costs.spills and costs.spills.logged:
        if spilled := costs.spills.store_bytes + costs.spills.load_bytes:
            return f"{cut} adds {quantity(spilled, 'byte')} of spill stores and loads, by its ptxas log."
        return None
    if launch.get("local_store_sectors") or launch.get("spill_requests"):
        return f"{cut} will probably add to the local-memory traffic that the kernel already has."
    if costs.registers[1] < _DEEP_CUT * costs.registers[0]:
        return f"{cut} will probably spill or serialise loads, which can cost more than the warps gain."
    return f"{cut} may spill: check what ptxas prints."


def _l1_risk(launch: Launch, costs: Costs) -> str | None:
    if costs.l1_bytes is None:
        return None
    now, left = (quantity(size, "byte") for size in costs.l1_bytes)
    shrinks = f"A larger carve-out would shrink L1 from {now} to {left}"
    hit_rate = launch.get("l1_hit_rate_pct")
    if hit_rate is not None and hit_rate >= _HITS_WORTH_A_MENTION_PCT:
        return f"{shrinks}, and {percent(hit_rate)} of accesses hit there now."
    return f"{shrinks}."


def forecast_caveats(limits: Limits, forecast: Forecast, *, has_fixes: bool) -> tuple[str, ...]:
    shown = forecast.points and not forecast.design
    caveats = []
    if (shown or has_fixes) and limits.sm and not limits.calibration.tested:
        caveats.append(
            f"The model was tested only on Hopper (H100 and H200), not on {limits.sm.name}, so the ranges are wider."
        )
    if not shown or limits.occupancy is None:
        return tuple(caveats)
    if limits.caches is None:
        caveats.append(
            "Without the counters of --set=full, the forecast cannot see atomic contention, scattered DRAM access or "
            "capacity misses."
        )
    if limits.launch.capture.cache_control == "none":
        caveats.append("The caches were warm in this capture; the model was tested with cold ones.")
    if fills_one_wave(limits.launch, limits.occupancy):
        caveats.append(
            "The grid is exactly what the GPU holds at once. The forecast keeps this grid: "
            "if the program sizes it from the occupancy, more occupancy may still help."
        )
    caps = choose_trial_caps(forecast.ways)
    if caps and forecast.verdict != "unknown" and language_of(limits.launch) == "cuda" and is_editable(limits.launch):
        caveats.append(f"What a register cap would spill is a guess. {trial_builds_text(caps)}")
    return tuple(caveats)
