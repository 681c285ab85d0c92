"""The saturated units of a run or a pair, which the rules on saturation share out between them."""

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.fixes import form_of
from ncuinsight.fixes.phrases import at_warps
from ncuinsight.fixes.waste import waste_in
from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.findings import Confidence, Evidence, RuledOut, confidence
from ncuinsight.model.quantities import capitalised, listing, percent, times
from ncuinsight.model.roofs import lowered_text
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measured import FLAT, HIDDEN_ROOF, QUEUEING_LOSS
from ncuinsight.perf.measures import WARPS
from ncuinsight.perf.pair import MATTERS, NO_GAIN, Pair
from ncuinsight.perf.roofs import FULL, NEARLY_FULL, THROTTLED
from ncuinsight.perf.run import Run, at_least, below
from ncuinsight.perf.saturation import AGREES, blamed_unit, candidates, is_compute, stalls_of

PLAINLY_FULL_PCT = Threshold(
    70,
    "utilisation that confirms saturation, %",
    "A lower roof is estimated from the access pattern, and confirms nothing alone.",
)
SLIGHT_LOSS = Threshold(
    0.92,
    "least speedup that confirms saturation",
    "A larger loss than this leaves saturation likely, but not confirmed.",
)
THRESHOLDS = (
    FULL,
    NEARLY_FULL,
    THROTTLED,
    FLAT,
    AGREES,
    PLAINLY_FULL_PCT,
    HIDDEN_ROOF,
    NO_GAIN,
    QUEUEING_LOSS,
    SLIGHT_LOSS,
)

_INFERRED_WEIGHT = 0.7  # ranks a roof that was not counted below a cause that was
_UNCORROBORATED_WEIGHT = 0.6


class Ceiling(Struct, frozen=True):
    load: UnitLoad
    unit: str
    confidence: Confidence
    weight: float

    @property
    def stalls(self) -> tuple[str, ...]:
        return stalls_of(self.unit)

    def evidence(self, subject: Run | Pair) -> tuple[Evidence, ...]:
        run = subject if isinstance(subject, Run) else subject.high
        longest = max(self.stalls, key=lambda reason: run.stall(reason) or 0)
        return subject.evidence(run.against_roof(self.load), f"stall_{longest}")

    def sentence(self, subject: Run | Pair, name: str) -> str:
        """How full the unit is, without a full stop. `name` starts the sentence."""
        load = f"{percent(self.load.load_pct)} of its peak"
        if isinstance(subject, Run):
            if waste := waste_in(subject, self.load):
                flaws, free = listing(form_of(one.flaw).flaw for one in waste), all(one.costs_nothing for one in waste)
                behind = "; but another limit is close behind, so fixing that alone gains little" if free else ""
                return f"{name} runs at {load}, and much of that work comes from {flaws}{behind}"
            if self.load.measured:
                return f"{name} levels off at {load}, as the other runs in this input show"
            if self.load.fullness < FULL:
                return f"{name} runs at {load}, so nearly saturated that more warps would mostly queue"
            return f"{name} runs at {load}, about the most that it sustains in practice{lowered_text(self.load)}"
        earlier = subject.low.load_of(self.load.unit)
        if subject.expected == 1 or (subject.resized and subject.timing == "unchanged"):
            return f"{name} runs at {load} and limits both runs"
        if self.load.measured:
            if subject.timing == "unchanged":
                gain = "no gain"
            else:
                gain = f"{times(subject.gain)} the speed"
            return (
                f"{name} levels off at {load}: {times(subject.expected)} the warps brought {gain}, so this code "
                "seems to get no more out of it"
            )
        if earlier and subject.change(WARPS) == 1:
            return f"{name} runs at {load} where more warps are resident, and {percent(earlier.load_pct)} where fewer"
        if earlier and earlier.fullness >= FULL:
            return (
                f"{name} already ran at {percent(earlier.load_pct)} of its peak with {at_warps(subject.low)}, "
                f"and at {percent(self.load.load_pct)} with {at_warps(subject.high)}, so the extra warps only queue"
            )
        start = ""
        if earlier and earlier.load_pct < self.load.load_pct:
            start = f", up from {percent(earlier.load_pct)}"
        return (
            f"{name} reaches {load} with {at_warps(subject.high)}{start}, which caps the gain at {times(subject.gain)}"
        )


def ceilings_of(subject: Run | Pair) -> list[Ceiling]:
    if isinstance(subject, Pair):
        return _ceilings_of_pair(subject)
    return ceilings_of_run(subject) or _nearly_reached(subject)


def ceilings_of_run(run: Run) -> list[Ceiling]:
    """The full units, the likeliest limit first."""
    full = [load for load in candidates(run.loads) if load.fullness >= FULL]
    if any(load.unit == "dram" for load in full):
        full = [load for load in full if load.unit != "l2"]  # all of DRAM's traffic passes through L2
    return sorted((_ceiling(run, load) for load in full), key=lambda ceiling: -ceiling.weight)


def added_warps(subject: Run | Pair) -> bool:
    return isinstance(subject, Pair) and (subject.warps_ratio > 1 and subject.change(WARPS) != 1)


def below_its_roof(rule: str, run: Run, load: UnitLoad | None) -> RuledOut | None:
    if load is None or load.fullness >= FULL:
        return None
    if load.fullness >= NEARLY_FULL and run.forecast.verdict != "will-help":
        return None
    level = f"{capitalised(load.name)} runs at {percent(load.load_pct)} of its peak"
    return RuledOut(rule, f"{level}, and could sustain {percent(load.roof_pct)}{lowered_text(load)}.")


def already_full(rule: str, run: Run) -> RuledOut:
    load = next((ceiling.load for ceiling in ceilings_of_run(run)), run.loads[0])
    level = f"{percent(load.load_pct)} of its peak"
    if lowered := lowered_text(load):
        level += f"; it sustains {percent(load.roof_pct)}{lowered}"
    return RuledOut(rule, f"{capitalised(load.name)} is the limit, at {level}.")


def _ceiling(run: Run, load: UnitLoad) -> Ceiling:
    unit, named = blamed_unit(run.launch, load)
    waits = (*stalls_of(unit), "barrier", *(("wait",) if is_compute(unit) else ()))
    share, plain = run.stall_share(*waits), load.load_pct >= PLAINLY_FULL_PCT
    if load.measured or load.fullness < FULL:
        # Waiting for memory does not say which level is full.
        named = named and at_least(share, AGREES) and (plain or is_compute(unit))
        return Ceiling(load, unit, confidence(measured=named), _INFERRED_WEIGHT)
    weight = load.fullness * (_UNCORROBORATED_WEIGHT if below(share, AGREES) else 1)
    return Ceiling(load, unit, confidence(measured=named, corroborated=plain and at_least(share, AGREES)), weight)


def _nearly_reached(run: Run) -> list[Ceiling]:
    """A unit just short of its roof is the limit if the model, too, finds nothing left for more warps to gain."""
    loads = candidates(run.loads)
    if not loads or loads[0].fullness < NEARLY_FULL or run.forecast.verdict == "will-help" or run.forecast.costly:
        return []
    return [_ceiling(run, loads[0])]


def _ceilings_of_pair(pair: Pair) -> list[Ceiling]:
    """The units that kept the extra warps from paying. They are always among the higher run's own."""
    if pair.missed_share < MATTERS or (pair.expected == 1 and pair.timing != "unchanged"):
        return []
    if pair.resized and pair.timing != "unchanged" and not (pair.more_warps_won and pair.warps_ratio > 1):
        return []  # no gain from more warps was hoped for
    found = ceilings_of_run(pair.high)
    if not found and pair.missed_share >= NO_GAIN:
        found = _nearly_reached(pair.high)
    if pair.more_warps_won:
        found = [ceiling for ceiling in found if not _kept_pace(pair, ceiling)]
    elif pair.timing == "unchanged":
        found = [ceiling for ceiling in found if not filled_by_new_code(pair, ceiling.load)]
    else:
        # A roof that only the slower run meets is a symptom of whatever added the traffic.
        found = found or _nearly_reached(pair.high)
        found = [ceiling for ceiling in found if _fullness(pair.low, ceiling) >= FULL]
    return [_weighed(pair, ceiling) for ceiling in found]


def filled_by_new_code(pair: Pair, load: UnitLoad) -> bool:
    """In the same time, a load can only rise with the work: here by more than the warps did."""
    growth = pair.towards_high.growth(load.key)
    return not pair.same_code and pair.expected > 1 and at_least(growth, max(2, pair.expected))


def _kept_pace(pair: Pair, ceiling: Ceiling) -> bool:
    """A load that grew with the warps has met no roof, wherever the access pattern suggests one."""
    growth = pair.towards_high.growth(ceiling.load.key)
    return ceiling.load.load_pct < PLAINLY_FULL_PCT and at_least(growth, pair.expected)


def _weighed(pair: Pair, ceiling: Ceiling) -> Ceiling:
    sure = ceiling.confidence
    if pair.gain < QUEUEING_LOSS:
        sure = "possible"
    elif pair.gain < SLIGHT_LOSS and sure == "confirmed":
        sure = "likely"
    return replace(ceiling, confidence=sure, weight=ceiling.weight * pair.missed_share)


def _fullness(run: Run, ceiling: Ceiling) -> float:
    load = run.load_of(ceiling.load.unit)
    return load.fullness if load else 0.0
