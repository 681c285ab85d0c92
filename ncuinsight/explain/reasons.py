"""The sentence that backs a verdict on more occupancy."""

from ncuinsight.explain.limits import at_roof_text, busiest_text, limit_text, overflow_text
from ncuinsight.explain.occupancy import needs_text
from ncuinsight.explain.opportunities import speedup_text
from ncuinsight.model.estimates import Limit, Suspect
from ncuinsight.model.forecast import Design, Forecast, WhatIf
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.occupancy import LIMITER_TITLES, Occupancy
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import counted, in_sentence, listing, number, percent, quantity, times
from ncuinsight.perf.blind_spots import host_bytes_per_second
from ncuinsight.perf.idle_time import leaves_sms_empty
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.roofs import NEARLY_FULL

_WAITS_FOR_MEMORY = 0.3
_SUSPECTS: dict[Suspect, str] = {
    "reuse": "reused data that outgrows L2",
    "scatter": "scattered accesses that fill DRAM far below its peak",
    "queue": "warps that queue at one spot, as for atomics",
}
_DESIGNS: dict[Design, str] = {
    "cluster": "a cluster kernel, whose blocks share their tiles",
    "warp-specialised": "a warp-specialised kernel",
    "tensor-tiles": "a tensor-core kernel, whose warps work on whole tiles",
    "persistent": "a persistent kernel, with just the blocks that fit on the GPU at once",
}


def reason_for(limits: Limits, forecast: Forecast) -> str:
    occupancy = limits.occupancy
    if occupancy and forecast.verdict == "at-maximum":
        return _why_at_maximum(occupancy, forecast.better_block_size)
    if occupancy and forecast.design:
        return _why_by_design(limits.launch, occupancy, forecast.design)
    if run := forecast.measured:
        return f"In this input {run.warps_per_sm} warps per SM ran at {times(run.speedup)} the speed."
    if forecast.best:
        return _why_it_helps(limits, forecast.best) + _beyond_the_aim(forecast.suspected)
    if forecast.suspected:
        return _why_suspect(forecast.suspected, forecast.points[-1])
    if costly := forecast.costly:
        return _why_too_costly(costly, forecast.quoted or costly)
    if forecast.verdict == "unknown" or forecast.obstacle is None:
        if limits.blind_spot:
            return _why_unseen(limits)
        return _why_unknown(limits)
    return _why_not(limits, forecast.obstacle, forecast.quoted)


def way_text(way: WhatIf) -> str:
    if way.fix == "block-size":
        return f"blocks of {way.block_size} threads"
    return needs_text(way.step)


def _beyond_the_aim(suspected: WhatIf | None) -> str:
    if suspected is None:
        return ""
    return (
        f" By {suspected.warps_per_sm} warps or sooner it may meet {suspect_text(suspected)}, "
        "which only a capture with --set=full would show."
    )


def _why_suspect(suspected: WhatIf, top: WhatIf) -> str:
    return (
        f"Its utilisation figures hint at {suspect_text(suspected)}, which this capture cannot rule out. Without "
        f"that, more warps could give up to {times(top.estimate.high)}; a capture with --set=full would settle it."
    )


def suspect_text(suspected: WhatIf) -> str:
    assert suspected.estimate.suspect
    return _SUSPECTS[suspected.estimate.suspect]


def _why_too_costly(costly: WhatIf, best: WhatIf) -> str:
    """`best` is the step that loses least, and `costly` the best of those whose warps would pay."""
    cost, loss = "a carve-out that shrinks L1", "the further misses"
    if costly.costs.registers:
        cost, loss = "a cut from {} registers to {}".format(*costly.costs.registers), "the spills and lost ILP"
    gain = speedup_text(best.estimate)
    if best is costly:
        return f"Fitting {best.warps_per_sm} warps per SM takes {cost}; after {loss}, expect {gain}."
    return (
        f"The best step, to {best.warps_per_sm} warps per SM, gives {gain}. "
        f"It would take {costly.warps_per_sm} warps to gain, and so {cost}; {loss} cost more than that."
    )


def _why_it_helps(limits: Limits, aim: WhatIf) -> str:
    waiting, cycles = limits.launch.get("stall_long_scoreboard"), limits.launch.get("cycles_per_instruction")
    opening = "No unit is saturated"
    if limits.fullness >= NEARLY_FULL:
        opening = "No unit is quite saturated"
    elif waiting and cycles and _WAITS_FOR_MEMORY <= waiting / cycles <= 1:
        opening = (
            f"Warps spend {percent(100 * waiting / cycles)} of their time waiting for memory, and no unit is saturated"
        )
    busiest = busiest_text(limits.loads[0])
    return f"{opening} ({busiest}), so {aim.warps_per_sm} warps per SM should give {speedup_text(aim.estimate)}."


def _why_not(limits: Limits, obstacle: Limit, point: WhatIf | None) -> str:
    work = limits.workload
    if work is None and obstacle.kind == "grid":
        return f"With {counted(limits.launch['grid_size'], 'block')}, the grid gives no SM a second one."
    if point is None or work is None:
        return f"{at_roof_text(limits.loads[0])}, so more warps would only queue."
    if obstacle.kind == "grid":
        return (
            f"The grid gives each SM at most {counted(work.shape.most_blocks, 'block')}, and an SM "
            f"has room for {work.shape.resident}."
        )
    cause = _obstacle(limits, obstacle, point)
    return f"{cause}, so {point.warps_per_sm} warps per SM would give {speedup_text(point.estimate)}."


def _obstacle(limits: Limits, obstacle: Limit, point: WhatIf) -> str:
    launch = limits.launch
    if obstacle.overflow:
        return overflow_text(obstacle.overflow, point.step.blocks_per_sm)
    if obstacle.kind == "hot-spot":
        return "Warps wait far longer than any latency explains, a sign of one contended spot such as an atomic"
    if obstacle.kind == "stragglers":
        idle = percent(100 * (limits.straggler_share or 0))
        return f"A few long blocks set the duration, and most SMs idle for {idle} of it"
    if obstacle.kind == "start-up":
        return f"The kernel lasts {quantity(launch['duration_ns'], 'ns')}, and much of that is start-up"
    if obstacle.kind == "launch-rate" and launch.has("elapsed_cycles", "grid_size"):
        rate, best = launch["elapsed_cycles"] / launch["grid_size"], limits.calibration.timings.block_start_cycles
        return f"The GPU starts a block every {number(rate)} cycles and cannot do much better than {best:g}"
    if obstacle.kind == "waves":
        return f"The grid takes {counted(obstacle.waves, 'wave')} either way"
    load = obstacle.load or limits.loads[0]
    if load.fullness >= NEARLY_FULL:
        return at_roof_text(load)
    if limits.workload and max(limits.workload.use.values()) >= NEARLY_FULL:
        return f"Warps already queue for {limit_text(obstacle)} ({percent(load.load_pct)} of peak)"
    if limits.occupancy:
        offered = point.step.blocks_per_sm / limits.occupancy.blocks_per_sm
    else:
        offered = 1
    room = "Queues"
    if offered < 1.5:
        room = f"Only {percent(100 * (offered - 1))} more warps fit, and queues"
    return f"{room} grow with the load ({busiest_text(load)})"


def design_text(launch: Launch, design: Design) -> str:
    return _DESIGNS.get(design) or f"a {library_of(launch.kernel)} kernel"


def _why_by_design(launch: Launch, occupancy: Occupancy, design: Design) -> str:
    limiters = [in_sentence(LIMITER_TITLES[limiter]) for limiter in occupancy.limiters]
    limited = f", limited by {listing(limiters)}" if limiters else ""
    allows = f"As {design_text(launch, design)}, it allows {percent(occupancy.theoretical_pct)} occupancy{limited}."
    if design == "library":
        return allows
    if leaves_sms_empty(launch):
        return f"{allows} Its grid has fewer blocks than the GPU has SMs, so room for more would stay empty."
    return f"{allows} More warps would take spills or smaller tiles, and only timing those can tell whether they pay."


def _why_at_maximum(occupancy: Occupancy, better_block_size: tuple[int, float] | None) -> str:
    held = f"The launch can use {occupancy.warps_per_sm} of an SM's {occupancy.max_warps} warp slots"
    if occupancy.warps_per_sm == occupancy.max_warps:
        return f"The launch can already use all {occupancy.max_warps} of an SM's warp slots."
    reason = f"{held}: no more blocks of {counted(occupancy.warps_per_block, 'warp')} fit, however little they use."
    if better_block_size is None:
        return reason
    threads, pct = better_block_size
    return (
        f"{reason} Blocks of {threads} threads would fit {percent(pct)}, if registers and shared memory stay the same."
    )


def _why_unseen(limits: Limits) -> str:
    if rate := host_bytes_per_second(limits.launch):
        return (
            f"The kernel moves {quantity(rate, 'byte/s')} to or from host memory, over a link far slower than DRAM, "
            "and the profile does not show how full that link is."
        )
    if limits.blind_spot == "dram":
        return "This GPU has no DRAM counters, so a memory-bound kernel would look as idle as this one."
    return (
        "Compute throughput is just under half, which is the tensor cores' roof with FP32 accumulation on some GPUs, "
        "and this capture does not show which pipe is busy."
    )


def _why_unknown(limits: Limits) -> str:
    launch = limits.launch
    if launch.kind != "kernel":
        return f"A {launch.kind} holds many launches, and has no one occupancy to change."
    if launch.failed:
        return "The launch failed, so the profiler measured nothing."
    needs = {
        "the theoretical occupancy": limits.occupancy is not None,
        "the number of waves": launch.has("grid_size", "sm_count") or launch.has("waves_per_sm"),
        "compute throughput": launch.has("compute_throughput_pct") or launch.has("issue_active_pct"),
        "memory throughput": launch.has("memory_throughput_pct") or launch.has("dram_throughput_pct"),
    }
    missing = [name for name, known in needs.items() if not known] or ["usable figures for the launch"]
    return f"A forecast needs {listing(missing)}; Nsight Compute's default sections are enough."
