"""Runs the rules on one run or on a pair, and ranks what they find."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.findings import Confidence, Finding, Judgement, RuledOut, Undecided, least_sure
from ncuinsight.model.quantities import in_sentence
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.debug_build import is_debug_build
from ncuinsight.perf.pair import MATTERS, Pair
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import multiplies_asynchronously
from ncuinsight.perf.tiles import tiles_of
from ncuinsight.rules import RULES
from ncuinsight.rules.doubts import find_doubts
from ncuinsight.rules.flaws import ACCOUNTS
from ncuinsight.rules.rule import Rule

MOST_FINDINGS = 3  # a longer list is no answer


SYMPTOM = Threshold(
    0.8,
    "score of a root cause",
    "A symptom is left out when its root cause scores this share of the symptom's own score.",
)


class Diagnosis(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    ruled_out: tuple[RuledOut, ...] = ()
    undecided: tuple[Undecided, ...] = ()


def diagnose_run(run: Run, rules: Sequence[Rule] = RULES) -> Diagnosis:
    """Ask each rule. What limits a debug build says little about the real kernel, so none is asked about one."""
    if is_debug_build(run.launch):
        return Diagnosis()
    suited = [rule for rule in rules if not (rule.about_threads and tiles_of(run))]
    return _collect([(rule, rule.for_run(run)) for rule in suited if rule.for_run], (run,), "confirmed")


def diagnose_pair(pair: Pair, rules: Sequence[Rule] = RULES) -> Diagnosis:
    runs = (pair.before, pair.after)
    judged = []
    for rule in rules:
        if rule.overriding and rule.for_pair:
            judged.append((rule, rule.for_pair(pair)))
            if isinstance(judged[-1][1], Finding):
                return _collect(judged, runs, "confirmed")
    if pair.speedup is not None and not (pair.same_configuration and pair.timing == "unchanged"):
        waits_by_design = all(multiplies_asynchronously(run.launch) for run in runs) and not pair.same_code
        suited = [rule for rule in rules if not (rule.overriding or (rule.about_threads and waits_by_design))]
        judged += [(rule, rule.for_pair(pair)) for rule in suited if rule.for_pair]
    return _collect(judged, runs, pair.surest)


def _collect(judged: Sequence[tuple[Rule, Judgement]], runs: Sequence[Run], surest: Confidence) -> Diagnosis:
    found = {rule.id: answer for rule, answer in judged if isinstance(answer, Finding)}
    findings, ruled_out, undecided = [], [], []
    for rule, answer in judged:
        if isinstance(answer, RuledOut):
            ruled_out.append(answer)
            continue
        if missing := tuple(key for key in rule.needs if not all(run.has(key) for run in runs)):
            undecided.append(Undecided(rule.id, missing))
        if answer and not _is_symptom(rule, answer, found):
            findings.append(_weigh_doubts(rule, answer, missing, runs, surest))
    return Diagnosis(_ranked(findings), tuple(ruled_out), tuple(undecided))


def _weigh_doubts(
    rule: Rule, finding: Finding, missing: Sequence[str], runs: Sequence[Run], surest: Confidence
) -> Finding:
    """A finding is confirmed only where it accounts for the time, and nothing is missing or in doubt."""
    doubts = list(find_doubts(rule, finding, runs))
    if missing and not finding.hedged:  # a hedged finding says so itself
        titles = [in_sentence(CATALOGUE[key].title) for key in missing if not key.startswith("stall_")]
        lacking = ", ".join([*titles[:2], *(["stall reasons"] if len(titles) < len(missing) else [])])
        doubts.insert(0, f"Not captured, and needed to confirm it: {lacking}.")
    if doubts or missing or (finding.weight < ACCOUNTS and rule.role != "build"):
        surest = least_sure(surest, "likely")
    sure = least_sure(finding.confidence, surest)
    return replace(finding, confidence=sure, doubts=(*finding.doubts, *doubts), role=rule.role)


def _is_symptom(rule: Rule, finding: Finding, found: dict[str, Finding]) -> bool:
    return any(found[cause].weight >= SYMPTOM * finding.weight for cause in rule.follows_from if cause in found)


def _ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    ranked = sorted(findings, key=lambda finding: -finding.weight)
    kept = [finding for place, finding in enumerate(ranked) if place == 0 or finding.weight >= MATTERS]
    return tuple(kept[:MOST_FINDINGS])
