"""What to do next about one kernel: its best opportunity, or else how near the roof it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ncuinsight.explain.advice import Bound, advise_on_bound, is_editable
from ncuinsight.explain.causes import role_of
from ncuinsight.explain.flaws import wording_of
from ncuinsight.explain.forecast import explain_point
from ncuinsight.explain.limits import AT_THE_ROOF, at_roof_text, busiest_text
from ncuinsight.explain.opportunities import flaws_text, worth_text
from ncuinsight.explain.reasons import way_text
from ncuinsight.fixes import Gain, Together
from ncuinsight.fixes.fewer_warps import may_have_lost_reuse
from ncuinsight.fixes.results import PAYS
from ncuinsight.model.findings import Finding
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Opportunity
from ncuinsight.model.quantities import capitalised, estimate_text, in_sentence, listing, percent, quantity, roughly
from ncuinsight.model.results import Answer
from ncuinsight.perf.run import Run
from ncuinsight.perf.saturation import blamed_unit
from ncuinsight.perf.way import CLEAR_GAIN, is_worth_trying_first
from ncuinsight.rules.base.ceiling import ceilings_of_run

_MOST_OF_THE_FLAW_PCT = 70  # a sentence names lines until they hold this share
_MOST_LINES = 2
_MOST_NAMED = 2
_CLEARLY_MORE = 1.25  # than the best fix alone, for the others to share the first screen
_LAUNCH_FIXES = ("block-size", "fewer-warps")
# An inlined intrinsic is attributed to its header, which is no place to send the reader.
_TOOLKIT_FILE = re.compile(r"(sm_\d+_\w+|device_\w*functions|cuda_(fp|bf)\d+|math_functions)\.h(pp)?|standard\.py")
_BOUNDS: dict[str, Bound] = {
    "dram": "dram",
    "memory": "dram",
    "l2": "cache",
    "l1": "cache",
    "shared": "cache",
    "atomic": "cache",
    "load-store": "cache",
    "tensor": "tensor",
}
_WHOLE_WORKLOADS = {
    "graph": "The graph was profiled as one workload (--graph-profiling=graph), which hides its kernels.",
    "range": "The range was profiled as one workload (--replay-mode=range), which hides its kernels.",
    "command-list": "The command list was profiled as one workload, which hides its kernels.",
}


@dataclass(frozen=True, slots=True)
class Prospects:
    """A kernel's gains, each beside its wording, and what all would give at once."""

    gains: Sequence[Gain]
    opportunities: Sequence[Opportunity]
    together: Together | None
    keeps_code: bool = True  # under another launch; Triton compiles another kernel for each num_warps

    @property
    def actionable(self) -> list[tuple[Gain, Opportunity]]:
        return [
            (gain, worded) for gain, worded in zip(self.gains, self.opportunities, strict=True) if worded.actionable
        ]

    @property
    def best(self) -> tuple[Gain, Opportunity] | None:
        """The largest gain that pays and that the user can make, unless a safer or a smaller edit has most of it."""
        paying = [entry for entry in self.actionable if entry[0].pays]
        if not paying:
            return None
        most = paying[0][0].speedup or 1
        if most >= CLEAR_GAIN:  # among small gains, the ranges differ by the kind of fix alone
            paying.sort(key=lambda entry: not (entry[1].worth_trying and PAYS * (entry[0].speedup or 1) > most))
        if not self.keeps_code:
            return paying[0]
        for gain, worded in paying:
            # Fewer warps cure the misses that a rewrite for reuse would, with the code as it is.
            if (gain.fix, paying[0][0].fix) == ("fewer-warps", "reuse") and (gain.speedup or 1) >= CLEAR_GAIN:
                return gain, worded
            if gain.fix in _LAUNCH_FIXES and is_worth_trying_first(gain.speedup or 1, gain.low or 0, most):
                return gain, worded
        return paying[0]

    @property
    def pays_together(self) -> bool:
        """Whether the user can make all the fixes, and they pay beyond the best one."""
        if self.together is None or len(self.together.fixes) < 2 or len(self.actionable) < len(self.gains):
            return False
        alone = max(gain.speedup or 1 for gain in self.gains)
        return self.together.speedup >= PAYS * max(alone, 1)


def with_next_step(answer: Answer, run: Run, prospects: Prospects, main: Finding | None, capturable: bool) -> Answer:
    """`capturable`: another capture would collect more than this capture has."""
    if reason := _WHOLE_WORKLOADS.get(run.launch.kind):
        step = f"{reason} Profile them one by one, as ncu does by default."
        return replace(answer, next_step=step, asks_for_capture=True)
    if way := occupancy_step(run, prospects):
        return replace(answer, next_step=way)
    if lead := _choose_lead(prospects):
        gain, opportunity = lead
        worth, how = _fix_step(run, gain, opportunity, prospects)
        # A fix that is likely to pay is worth making, whatever else a fuller capture would show.
        asks = capturable and bool(gain.missing) and (gain.speedup is None or gain.confidence == "possible")
        if asks:
            how.append(_ask_for_counters(run, "To size the gain first" if gain.speedup is None else "To be sure first"))
        worded = replace(answer, next_step=_join([worth, *how]), gain=worth, how=_join(how))
        return replace(worded, fix=gain.fix, asks_for_capture=asks)
    return _without_a_gain(answer, run, prospects, main, capturable)


def occupancy_step(run: Run, prospects: Prospects) -> str | None:
    """The way to the forecast's aim, where that gains more than any opportunity and none of them leads there."""
    aim = run.outlook.aim
    if aim is None or language_of(run.launch) not in ("cuda", "numba"):
        return None
    if any(
        gain.pays and (gain.fix in OCCUPANCY_FIXES or (gain.speedup or 0) >= aim.speedup) for gain in prospects.gains
    ):
        return None
    point = explain_point(run.limits, aim)
    return _join([f"Get to {point.warps_per_sm} warps per SM, which takes {way_text(aim)}.", point.risk or ""])


def bound_of(run: Run) -> Bound:
    if not run.nearly_full:
        return "latency"
    return _BOUNDS.get(blamed_unit(run.launch, run.loads[0])[0], "compute")


def _choose_lead(prospects: Prospects) -> tuple[Gain, Opportunity] | None:
    if prospects.best:
        return prospects.best
    if prospects.pays_together and prospects.together:
        return next(entry for entry in prospects.actionable if entry[0].fix in prospects.together.fixes)
    return next((entry for entry in prospects.actionable if entry[0].speedup is None), None)


def _fix_step(run: Run, gain: Gain, opportunity: Opportunity, prospects: Prospects) -> tuple[str, list[str]]:
    """What the fix is worth; then how to make it, and what it is worth with the others."""
    worth, together = worth_text(gain, run, _place_text(opportunity)), prospects.together
    if gain.speedup is None:
        return opportunity.symptom or worth, [opportunity.advice]
    largest, largest_worded = prospects.actionable[0]
    if gain.pays and largest.speedup and largest.speedup >= PAYS * gain.speedup:
        more = f"{_action_text(largest, largest_worded)} should give more, about {roughly(largest.speedup)}"
        return worth, [opportunity.advice, f"This comes first as the smaller edit; {more}."]
    if together is None or not prospects.pays_together or gain.fix not in together.fixes:
        return worth, [opportunity.advice]
    estimate = estimate_text(together.speedup, together.low, together.high)
    others = [entry for entry in prospects.actionable if entry[0] is not gain and entry[0].fix in together.fixes]
    if not gain.pays:
        actions = capitalised(listing(_action_text(*entry) for entry in ((gain, opportunity), *others)))
        worth = f"{actions} should give {estimate} together; the flaws hide each other, so no one fix pays."
        return worth, [opportunity.advice, others[0][1].advice]
    if together.speedup < _CLEARLY_MORE * gain.speedup:
        return worth, [opportunity.advice]
    rest = f"making the other {len(others)} fixes"
    if len(others) <= _MOST_NAMED:
        rest = listing(_action_text(*entry) for entry in others)
    more = f"{rest} as well should bring the total to {estimate}."
    if any(gain.fix in other.hidden_by for other, _ in others):
        return worth, [opportunity.advice, f"This flaw hides another: {more}"]
    return worth, [opportunity.advice, capitalised(more)]


def _action_text(gain: Gain, opportunity: Opportunity) -> str:
    return wording_of(gain.fix, gain.form).action + _place_text(opportunity)


def _place_text(opportunity: Opportunity) -> str:
    """A phrase such as " at add.cu:16", or nothing where no line of the user's is known."""
    places, share_pct = [], 0.0
    for location in opportunity.locations:
        if location.file and location.line and not _TOOLKIT_FILE.fullmatch(location.file):
            places.append(f"{location.file}:{location.line}")
            share_pct += location.share_pct
        if share_pct >= _MOST_OF_THE_FLAW_PCT or len(places) == _MOST_LINES:
            break
    if not places:
        return ""
    if share_pct < _MOST_OF_THE_FLAW_PCT:
        places.append("elsewhere")
    return f" at {listing(places)}"


def _without_a_gain(answer: Answer, run: Run, prospects: Prospects, main: Finding | None, capturable: bool) -> Answer:
    if main and role_of(main) == "limit" and run.limits.blind_spot == "host-link" and not run.nearly_full:
        return replace(answer, next_step=main.advice, advice_from=main.rule)  # in any language, and for a caller too
    if main and _keeps_its_advice(main, run, prospects):
        roof = _roof_text(run) if role_of(main) == "limit" and run.nearly_full else ""
        if not (capturable and role_of(main) in ("limit", "wants-warps") and _could_hide_a_flaw(run, prospects)):
            return replace(answer, next_step=_join([roof, main.advice, _lost_reuse_text(run)]), advice_from=main.rule)
    if run.limits.blind_spot == "dram":
        step = "Divide the bytes that the kernel must move by its time, and compare that with the board's bandwidth."
        return replace(answer, next_step=step)
    if capturable and _could_hide_a_flaw(run, prospects):
        unseen = ""
        if run.nearly_full:
            unseen = f"This capture cannot show how much of the work that keeps {run.loads[0].name} busy is waste."
        sentences = [unseen, _ask_for_counters(run, "To see which fix would pay")]
        return replace(answer, next_step=_join(sentences), asks_for_capture=True)
    if main and role_of(main) == "launch":  # whose advice, for the kernel's author, a caller cannot follow
        return replace(answer, next_step=advise_on_bound("launch", run.launch))
    sentences = [_roof_text(run), _free_flaws_text(prospects.gains), advise_on_bound(bound_of(run), run.launch)]
    return replace(answer, next_step=_join([*sentences, _lost_reuse_text(run)]))


def _lost_reuse_text(run: Run) -> str:
    """Only the user knows how large the inputs are, which tells a stream from data that is read again."""
    if bound_of(run) != "dram" or language_of(run.launch) != "cuda" or not may_have_lost_reuse(run):
        return ""
    return (
        f"It reads {quantity(run['dram_read_bytes'], 'byte')} from DRAM; if its inputs are much smaller than that, "
        "L2 drops them before they are read again, so try a third as many resident blocks."
    )


def _ask_for_counters(run: Run, purpose: str) -> str:
    """The details page of a full capture has these figures, and leaves out the counters behind them."""
    if run.has("cycles_per_instruction", "l1_hit_rate_pct"):
        return (
            f"{purpose}, analyse the .ncu-rep itself: this page of it leaves out counters. If you kept none, make one."
        )
    return f"{purpose}, capture it again with --set=full, and analyse the .ncu-rep."


def _keeps_its_advice(finding: Finding, run: Run, prospects: Prospects) -> bool:
    """A rule's advice is in CUDA C++'s terms, and may name a flaw that is known to cost nothing."""
    if role_of(finding) == "launch":
        return is_editable(run.launch)
    return language_of(run.launch) == "cuda" and not prospects.gains


def _could_hide_a_flaw(run: Run, prospects: Prospects) -> bool:
    """At DRAM's or the tensor cores' roof no edit gains much, and a caller can make none."""
    if not run.loads:
        return True
    if not is_editable(run.launch):
        return False
    return any(gain.missing for gain in prospects.gains) or not (run.at_roof and bound_of(run) in ("dram", "tensor"))


def _roof_text(run: Run) -> str:
    if not run.loads:
        return ""
    load = next((ceiling.load for ceiling in ceilings_of_run(run)), run.loads[0])
    if not run.nearly_full:
        return f"No unit is saturated: {busiest_text(load)}."
    level = in_sentence(at_roof_text(load))
    if load.unit == "l2" and bound_of(run) == "dram":
        level = f"{level}; DRAM's traffic passes through it"
    if load.fullness > AT_THE_ROOF:
        return f"It is at its roof: {level}."
    return f"It is within {percent(round(100 * (1 - load.fullness)))} of its roof: {level}."


def _free_flaws_text(gains: Sequence[Gain]) -> str:
    free = [gain.fix for gain in gains if gain.costs_nothing and gain.fix not in OCCUPANCY_FIXES]
    if not free:
        return ""
    return f"Fixing {flaws_text(free)} would gain next to nothing."


def _join(sentences: Sequence[str]) -> str:
    return " ".join(filter(None, sentences))
