"""More warps, or a larger carve-out, left each warp less L1 or L2."""

import math

from msgspec import Struct

from ncuinsight.fixes.phrases import against, at_warps, either, statement
from ncuinsight.fixes.tally import global_traffic
from ncuinsight.gpu.occupancy import l1_bytes
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import counted, number, percent, quantity, times
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import DRAM_BUSY, DRAM_BYTES, L1_BUSY, L2_BUSY, L2_BYTES, WARPS
from ncuinsight.perf.pair import Contrast, Pair
from ncuinsight.perf.run import Derived, Measure, Run, at_least, below, ratio
from ncuinsight.perf.saturation import AGREES
from ncuinsight.perf.stalls import MEMORY_STALLS
from ncuinsight.rules.ceiling import ceilings_of_run
from ncuinsight.rules.rule import Rule

ID = "cache-pressure"
MORE_MISSES = Threshold(
    1.25, "ratio of misses per request", "Replay passes and block order move the misses by 10 to 15%."
)
MORE_MISSES_SAME_CODE = Threshold(
    1.1, "ratio of misses, same code", "Enough where the code is unchanged and the time rose with the misses."
)
NOTICEABLE_PCT = Threshold(10, "utilisation of the next level, %", "Misses cost little while L2 or DRAM is this idle.")
LESS_L1 = Threshold(0.85, "share of L1 left", "A carve-out that leaves more of L1 is not the reason for more misses.")

_EXPERIMENT = (
    "Limit the resident blocks with unused dynamic shared memory inside a fixed carve-out, and watch the {} hit rate."
)


_GLOBAL_MISSES = Derived("Global data read from L2", "byte", lambda run: global_traffic(run)[0])


class _Overflow(Struct, frozen=True):
    cache: str
    misses: float  # per request, costly over cheap
    traffic: Measure
    added_ns: float  # busy time that the misses add to the level below
    counted: bool


def judge_pair(pair: Pair) -> Judgement:
    if pair.resized:
        return None  # the rule on block sizes names the cache
    crowded = [step for step in pair.contrasts if _leaves_less_cache(pair, step)]
    if not pair.has_counters:
        return next(
            (
                _candidate(pair, step)
                for step in crowded
                if step.stake == 1 and step.cheap.warps and pair.expected > 1 and pair.timing != "unchanged"
            ),
            None,
        )
    for step in crowded:
        if overflows := [found for found in (_l2_overflow(pair, step), _l1_overflow(pair, step)) if found]:
            return _finding(pair, step, max(overflows, key=lambda found: found.added_ns))
    if not crowded:
        return RuledOut(ID, f"The slower run fits no more warps ({at_warps(pair.contrasts[0].costly)}) and as much L1.")
    traffic = [measure for measure in ("l2_to_l1_bytes", DRAM_BYTES) if pair.has(measure)] or [
        measure for measure in (L2_BUSY,) if pair.has(measure)
    ]
    changes = ". ".join(statement(pair, measure) for measure in traffic)
    if traffic:
        return RuledOut(ID, f"Misses per request did not rise enough to cost time. {changes}.")
    return None


def judge_run(run: Run) -> Judgement:
    overflow = run.forecast.obstacle.overflow if run.forecast.obstacle else None
    if overflow is None:
        return None
    cache = overflow.cache.upper()
    return Finding(
        ID,
        "possible",
        f"Each block reads {quantity(overflow.footprint_bytes, 'byte')} about {number(round(overflow.reads, 1))} "
        f"times over; if it needs that data throughout, more warps will push it out of {cache}.",
        run.evidence(f"{overflow.cache}_hit_rate_pct", "carve_out_bytes"),
        unit=overflow.cache,
        experiment=_EXPERIMENT.format(cache),
        gist=f"it relies on {cache}, which more warps would have to share",
        weight=0.3,
    )


def _leaves_less_cache(pair: Pair, step: Contrast) -> bool:
    # With equal room, other code that happens to keep more warps resident has its own access pattern.
    more_warps = pair.expected > 1 and step.costly is pair.high and (pair.same_code or step.growth(WARPS) != 1)
    return more_warps or _more_rows(step) or _lost_l1(step)


def _more_rows(step: Contrast) -> bool:
    """The same grid in smaller blocks: more of them are resident, each with its own data, on no more warps."""
    more_blocks = (step.costly.blocks or 0) > (step.cheap.blocks or math.inf)
    return more_blocks and step.growth("grid_size") == 1 and not at_least(step.growth(WARPS), 1.01)


def _lost_l1(step: Contrast) -> bool:
    left = ratio(l1_bytes(step.costly.launch), l1_bytes(step.cheap.launch))
    if left is None:
        return at_least(step.rise("carve_out_bytes"), 1)
    return left <= LESS_L1


def _l1_overflow(pair: Pair, step: Contrast) -> _Overflow | None:
    if not at_least(step.costly.get("l2_throughput_pct"), NOTICEABLE_PCT) or _another_limit(step, "l1", "l2", "dram"):
        return None
    traffic: Measure
    if pair.has("l2_to_l1_bytes", "global_load_sectors"):
        misses, traffic, counted = (
            ratio(step.growth(_GLOBAL_MISSES), step.growth("global_load_sectors")),
            "l2_to_l1_bytes",
            True,
        )
    elif pair.has("l1_hit_rate_pct", L2_BUSY):
        # A hit rate also falls when loads that always hit are removed, so the traffic must rise with it.
        rates = ratio(100 - step.costly["l1_hit_rate_pct"], max(100 - step.cheap["l1_hit_rate_pct"], 0.01))
        misses, traffic, counted = min(rates or 1, step.growth(L2_BUSY) or 1), L2_BUSY, True
    else:
        misses, traffic, counted = ratio(step.growth(L2_BUSY), step.growth(L1_BUSY)), L2_BUSY, False
    if misses is None or not _rose(pair, step, min(misses, step.growth(traffic) or 1)):
        return None
    if _dram_bound(step.costly) and below(step.growth(DRAM_BYTES, DRAM_BUSY), MORE_MISSES**0.5):
        return None  # L2 absorbs the extra misses, and DRAM sets the pace as before
    # L2's load includes its refills from DRAM, which are L2's misses and not L1's.
    refills = 0 if counted else max(step.rise(DRAM_BUSY) or 0, 0)
    return _Overflow("L1", misses, traffic, (step.rise(L2_BUSY) or 0) - refills, counted)


def _l2_overflow(pair: Pair, step: Contrast) -> _Overflow | None:
    if not at_least(step.costly.get("dram_throughput_pct"), NOTICEABLE_PCT) or _another_limit(step, "l2", "dram"):
        return None
    traffic = DRAM_BYTES if pair.has(DRAM_BYTES) else DRAM_BUSY
    requests = step.growth(L2_BYTES) or max(step.growth(L1_BUSY) or 1, 1)
    misses = ratio(step.growth(traffic), requests)
    if misses is None or not _rose(pair, step, min(misses, step.growth(traffic) or 1)):
        return None
    # A DRAM access holds a warp about twice as long as an L2 hit does.
    return _Overflow("L2", misses, traffic, 2 * (step.rise(DRAM_BUSY) or 0), pair.has("l2_hit_rate_pct"))


def _rose(pair: Pair, step: Contrast, misses: float) -> bool:
    time_followed = pair.same_code and at_least(step.growth("duration_ns"), MORE_MISSES_SAME_CODE)
    return misses >= (MORE_MISSES_SAME_CODE if time_followed else MORE_MISSES)


def _another_limit(step: Contrast, *units: str) -> bool:
    """A unit that is less busy than in the faster run is being starved, however near its roof it seems."""
    ceilings = [ceiling for ceiling in ceilings_of_run(step.costly) if not below(step.growth(ceiling.load.key), 0.95)]
    return bool(ceilings) and not any(ceiling.unit in (*units, "memory") for ceiling in ceilings)


def _dram_bound(run: Run) -> bool:
    return any(ceiling.unit == "dram" for ceiling in ceilings_of_run(run))


def _finding(pair: Pair, step: Contrast, overflow: _Overflow) -> Finding:
    cache, next_level = overflow.cache, "L2" if overflow.cache == "L1" else "DRAM"
    hit_rate = f"{cache.lower()}_hit_rate_pct"
    carved = cache == "L1" and _lost_l1(step)
    cause = f"With {at_warps(step.costly)} each warp has less {cache}"
    gist = f"the extra warps pushed each other's data out of {cache}"
    if _more_rows(step):
        cause = f"With {counted(step.costly.blocks or 0, 'block')} per SM each block has less {cache}"
        gist = f"more blocks are resident, and push each other's data out of {cache}"
    elif carved:
        gist = "shared memory took the L1 that held the kernel's data"
        cause = (
            f"With {at_warps(step.costly)} and {quantity(step.costly['carve_out_bytes'], 'byte')} carved out for "
            "shared memory, each warp has less L1"
        )
    rate = ""
    if below(step.rise(hit_rate), -1):
        rate = f"the hit rate is {against(step, hit_rate)}, and "
    growth = "far more"
    if overflow.misses < 1000:
        growth = f"{times(overflow.misses)} as much"
    waits = at_least(step.stall_growth_share(*MEMORY_STALLS), AGREES)
    lost_ns = step.rise("duration_ns") or 0
    # Where time was lost, added work below that is a sliver of it cannot be the whole story.
    share: float = 1
    if lost_ns > 0:
        share = min(1, max(0.5 if waits else 0.1, 2 * overflow.added_ns / lost_ns))
    share *= min(1, 2 * step.share_of_slowdown(overflow.misses))
    if pair.timing == "unchanged" and step.cheap.at_roof:
        share = 0.5  # there was no gain to be had, misses or not
    return Finding(
        ID,
        confidence(measured=overflow.counted, corroborated=waits and share == 1),
        f"{cause}: {rate}{next_level} has to deliver {growth} per request.",
        pair.evidence(
            hit_rate, overflow.traffic, "stall_long_scoreboard", *(("carve_out_bytes",) if carved else ()), WARPS
        ),
        unit=cache.lower(),
        experiment=_EXPERIMENT.format(cache),
        gist=either(step, gist, f"the data that the warps reuse now fits in {cache}"),
        weight=step.stake * share,
        stalls=("long_scoreboard",),
    )


def _candidate(pair: Pair, step: Contrast) -> Finding:
    return Finding(
        ID,
        "possible",
        f"With {at_warps(step.costly)} in place of {number(step.cheap.warps or 0)}, each thread has "
        f"{percent(100 * (1 - 1 / pair.expected))} less L1; these files hold no hit rates to show whether it mattered.",
        pair.evidence(WARPS, "duration_ns"),
        experiment=_EXPERIMENT.format("L1"),
        gist=either(step, "each thread has less cache than before", "each thread has more cache than before"),
        weight=0.6,
    )


RULE = Rule(
    ID,
    "Cache pressure",
    "Capacity misses (thrashing): more warps, or a larger shared-memory carve-out, left each warp less L1 or L2.",
    "To use more warps, shrink the data that each one reuses, or let a block share it.",
    needs=(
        "l1_hit_rate_pct",
        "l2_hit_rate_pct",
        "l2_to_l1_bytes",
        "l1_to_l2_bytes",
        "global_load_sectors",
        "stall_long_scoreboard",
    ),
    thresholds=(MORE_MISSES, MORE_MISSES_SAME_CODE, NOTICEABLE_PCT, LESS_L1, AGREES),
    for_run=judge_run,
    about_threads=True,
    for_pair=judge_pair,
    follows_from=("register-spill",),
    role="hurt-by-warps",
)
