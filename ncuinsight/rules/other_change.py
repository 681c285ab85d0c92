"""Occupancy is not the reason: says what did change."""

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.fixes import FIXES_BY_ID, form_of
from ncuinsight.fixes.edits import changes_of
from ncuinsight.fixes.phrases import at_warps, either, statement, went
from ncuinsight.model.findings import Confidence, Evidence, Finding, Judgement, RuledOut, confidence
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Edit
from ncuinsight.model.quantities import in_sentence, times
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import COMPUTE_BUSY, DRAM_BUSY, DRAM_BYTES, L1_BUSY, L2_BUSY, L2_BYTES, WARPS
from ncuinsight.perf.pair import Contrast, Pair
from ncuinsight.perf.run import Measure, at_least, below
from ncuinsight.rules.ceiling import filled_by_new_code
from ncuinsight.rules.rule import Rule

ID = "other-change"
CHANGED = Threshold(1.1, "count ratio", "Recompiling moves instruction and byte counts by less.")
STAND_IN_CHANGED = Threshold(
    1.2, "busy time ratio", "Utilisation times duration also moves with the clock and with noise."
)
BUSY_PCT = Threshold(
    25, "utilisation, %", "More traffic through a less utilised unit does not explain a change in time."
)


class _Count(Struct, frozen=True):
    label: str
    measures: tuple[Measure, ...]  # the first that both runs have is used
    load: str | None  # the unit that must be busy for it to matter
    more: str
    less: str


_AFTER_A_NAMED_CAUSE = 0.85
_STAND_INS = (COMPUTE_BUSY, DRAM_BUSY, L2_BUSY, L1_BUSY)
_COUNTS = (
    _Count(
        "DRAM traffic",
        (DRAM_BYTES, DRAM_BUSY),
        "dram_throughput_pct",
        "it moves more data to and from DRAM",
        "it moves less data to and from DRAM",
    ),
    _Count(
        "L2 traffic",
        (L2_BYTES, L2_BUSY),
        "l2_throughput_pct",
        "it moves more data through L2",
        "it moves less data through L2",
    ),
    _Count(
        "Instruction count",
        ("instructions", COMPUTE_BUSY),
        None,
        "it executes more instructions",
        "it executes fewer instructions",
    ),
    _Count(
        "L1 traffic",
        (L1_BUSY,),
        "l1_throughput_pct",
        "its accesses take more L1 cycles",
        "its accesses take fewer L1 cycles",
    ),
    _Count(
        "Instruction mix",
        (COMPUTE_BUSY,),
        "compute_throughput_pct",
        "it uses slower instructions",
        "it uses faster instructions",
    ),
)


def judge_pair(pair: Pair) -> Judgement:
    if pair.resized:
        return None
    step = pair.contrasts[0]
    if pair.timing == "unchanged" and not (step.costly.at_roof and filled_by_new_code(pair, step.costly.loads[0])):
        return None
    slowdown = step.growth("duration_ns") or 1
    # With the same code and grid, traffic that follows the warps is cache pressure.
    only_occupancy = pair.same_code and pair.expected > 1 and pair.change("grid_size") == pair.change("block_size") == 1
    scored = [
        (_explained(step, change, slowdown), change) for change in _COUNTS if not only_occupancy or change.load is None
    ]
    share, change = max(scored, key=lambda entry: round(entry[0], 1), default=(0.0, _COUNTS[0]))
    if edit := _main_edit(pair):
        return _finding_of_edit(pair, step, edit)
    if share > 0.25:
        return _finding(pair, step, change, share)
    if pair.expected == 1:
        return _unexplained(pair, slowdown)
    if pair.has("instructions"):
        return RuledOut(ID, f"{statement(pair, 'instructions')}, which does not account for the difference.")
    return None


def _explained(step: Contrast, change: _Count, slowdown: float) -> float:
    """The share of the slowdown that this count's growth would make, if time followed it."""
    growth = step.growth(*change.measures)
    counted = step.growth(*(measure for measure in change.measures if measure not in _STAND_INS)) is not None
    if growth is None or growth < (max(1.03, min(CHANGED, slowdown**0.5)) if counted else STAND_IN_CHANGED):
        return 0.0
    if change.load and not at_least(step.costly.get(change.load), BUSY_PCT):
        return 0.0
    if change.load and step.costly.at_roof and step.costly[change.load] < 0.7 * step.costly.loads[0].load_pct:
        return 0.0
    if change.load is None and step.costly.at_roof and below(step.costly.get("compute_throughput_pct"), BUSY_PCT):
        return 0.0  # instructions are free while memory sets the pace
    return step.share_of_slowdown(growth)


def _main_edit(pair: Pair) -> Edit | None:
    """Give the edit that made most of the difference, unless its flaw has a cause of its own or it moved occupancy."""
    edit = next(iter(changes_of(pair)), None)
    if edit is None or edit.fix in OCCUPANCY_FIXES or form_of(edit.flaw).cause:
        return None
    return edit


def _finding_of_edit(pair: Pair, step: Contrast, edit: Edit) -> Finding:
    form = form_of(edit.flaw)
    gist = form.undone if edit.undone else form.done
    share = step.share_of_slowdown(max(edit.factor, 1 / edit.factor))
    return replace(
        _with_gist(pair, gist, "", edit.evidence, edit.confidence, _AFTER_A_NAMED_CAUSE * step.stake * share),
        label=FIXES_BY_ID[edit.fix].title,
        fix=edit.fix,
    )


def _finding(pair: Pair, step: Contrast, change: _Count, share: float) -> Finding:
    measure = next(measure for measure in change.measures if pair.has(measure))
    evidence = pair.evidence(*dict.fromkeys((measure, "instructions", WARPS)))
    figures = f" ({in_sentence(evidence[0].title)} went {went(pair, measure)})"
    sure = confidence(measured=measure not in _STAND_INS)
    gist = either(step, change.more, change.less)
    found = _with_gist(pair, gist, figures, evidence, sure, _AFTER_A_NAMED_CAUSE * step.stake * share)
    return replace(found, label=change.label)


def _with_gist(
    pair: Pair, gist: str, figures: str, evidence: tuple[Evidence, ...], sure: Confidence, weight: float
) -> Finding:
    opening = "Occupancy is not the reason" if pair.expected == 1 else "More than occupancy changed"
    other_input = "If the code did not change, its input did, and the runs are not comparable."
    return Finding(
        ID,
        sure,
        f"{opening}: {gist}{figures}.",
        evidence,
        experiment="Hold both versions at one occupancy with unused dynamic shared memory: the difference should stay.",
        doubts=(other_input,) if pair.same_configuration else (),
        gist=gist,
        weight=weight,
    )


def _unexplained(pair: Pair, slowdown: float) -> Finding | None:
    if not (pair.after.warps or pair.after.theoretical_pct):
        return None
    return Finding(
        ID,
        "possible",
        f"Both runs have {at_warps(pair.after)}, so occupancy is not the reason for the {times(slowdown)} between "
        "them, and no count in these files accounts for it.",
        pair.evidence(WARPS, "duration_ns"),
        experiment="Profile several launches of each version.",
        gist="occupancy is not the reason, and these files do not show what is",
        label="Not in the counters",
        hedged=True,
        weight=0.0,  # listed only where nothing else is
    )


RULE = Rule(
    ID,
    "Other code changes",
    "Occupancy is not the reason: divergence, the access pattern or the algorithm changed.",
    "Change one thing at a time.",
    needs=("instructions", "threads_per_instruction"),
    thresholds=(CHANGED, STAND_IN_CHANGED, BUSY_PCT),
    for_pair=judge_pair,
    follows_from=("register-spill", "cache-pressure", "shared-memory-cost", "ilp", "atomic-contention", "launch-rate"),
    role="residual",
)
