"""Derives a flaw's cause from its fix: it is a cause by as much as fixing it would give."""

import math
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.fixes import FIXES
from ncuinsight.fixes.fix import Cause, Fix
from ncuinsight.fixes.phrases import either, naming_run
from ncuinsight.fixes.sizing import opportunity_of
from ncuinsight.model.change import Change
from ncuinsight.model.findings import Evidence, Finding, Judgement, RuledOut, confidence
from ncuinsight.model.opportunities import Opportunity
from ncuinsight.model.quantities import in_sentence
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.pair import MATTERS, Contrast, Pair
from ncuinsight.perf.predict import predict
from ncuinsight.perf.ranges import NOISE
from ncuinsight.perf.run import Run, at_least
from ncuinsight.perf.saturation import AGREES
from ncuinsight.rules.rule import Rule

ACCOUNTS = Threshold(0.5, "share that confirms a cause", "A cause of less of the time in question is not the reason.")
_UNSIZED_SHARE = 0.3
_SHORTFALL = 1.2  # a gain that falls less short of the forecast is within the forecast's own error
_BUSY = 0.6  # of its roof: an idler unit does part of its work while others set the pace
_AHEAD_OF_SYMPTOMS = 1.5  # a flaw that costs two thirds of the time outranks the unit that it keeps busy


def rules_of_flaws() -> Iterator[Rule]:
    for fix in FIXES:
        for cause in dict.fromkeys(form.cause for form in fix.forms.values() if form.cause):
            yield rule_for(fix, cause)


def rule_for(fix: Fix, cause: Cause) -> Rule:
    judge = FlawJudge(fix, cause)
    return Rule(
        cause.id,
        cause.title,
        cause.meaning,
        fix.meaning,
        needs=cause.needs,
        thresholds=fix.thresholds,
        for_run=judge.judge_run,
        for_pair=judge.judge_pair,
        role=cause.role,
        follows_from=cause.follows_from,
    )


class FlawJudge(Struct, frozen=True):
    fix: Fix
    cause: Cause

    def judge_run(self, run: Run) -> Judgement:
        found = self._find(run)
        if found is None:
            return self._rule_out(run)
        if found.costs_nothing:
            return None
        share = _share_of_run(found)
        return self._finding(
            run, found, share, 1.0, self.cause.gist, self.fix.describe(found.flaw), found.flaw.evidence
        )

    def judge_pair(self, pair: Pair) -> Judgement:
        """Blame the flaw for a difference, or for a gain that did not come, as far as its size accounts for that."""
        findings = [finding for step in pair.contrasts if (finding := self._judge_step(pair, step))]
        suspected = self.cause.suspect(pair) if self.cause.suspect and self.fix.suits(pair.before) else None
        if isinstance(suspected, Finding):
            findings.append(replace(suspected, experiment=self.cause.experiment, stalls=self.cause.stalls))
        if findings:
            return max(findings, key=lambda finding: finding.weight)
        if self._find(pair.before) or self._find(pair.after):
            return None
        costly = pair.contrasts[0].costly
        return naming_run(pair, costly, self._rule_out(costly)) or suspected

    def _judge_step(self, pair: Pair, step: Contrast) -> Finding | None:
        found, other = self._find(step.costly), self._find(step.cheap)
        if found is None:
            return None
        is_slower = pair.timing != "unchanged" and at_least(step.growth("duration_ns"), 1)
        if is_slower and pair.resized and not self.cause.stalls:
            return None  # how the blocks fill the GPU follows from their size, whose rule says so
        lasting = not is_slower and self.cause.outlasts_warps
        was_there = (is_slower and self.cause.outlasts_warps) or (other and pair.same_code and not lasting)
        if was_there and not self.fix.shows_in(Pair(step.costly, step.cheap)):
            return None  # more warps make the same grid, queue or array look worse, but did not bring it
        if lasting:
            share = _share_of_run(found)
        else:
            share = _share_of_loss(step, found, other, 1.0 if is_slower else _forecast_gain(pair))
        if share < (_UNSIZED_SHARE if lasting else MATTERS) or not step.stake:
            return None
        form = self.fix.form_of(found.flaw)
        gist = self.cause.gist if lasting else either(step, form.undone, form.done)
        summary = f"{either(step, 'After', 'Before')} the change, {in_sentence(self.fix.describe(found.flaw))}"
        return self._finding(step.costly, found, share, step.stake, gist, summary, pair.evidence(*self.fix.measures))

    def _find(self, run: Run) -> Opportunity | None:
        found = opportunity_of(run, self.fix)
        return found if found and self.fix.form_of(found.flaw).cause is self.cause else None

    def _rule_out(self, run: Run) -> RuledOut | None:
        reason = self.cause.rule_out(run)
        return RuledOut(self.cause.id, reason) if reason else None

    def _finding(
        self,
        run: Run,
        found: Opportunity,
        share: float,
        stake: float,
        gist: str,
        summary: str,
        evidence: tuple[Evidence, ...],
    ) -> Finding:
        """`share` is the part of the time in question that the flaw accounts for."""
        sized = (found.flaw.alone or found.flaw.estimate) is not None or self.cause.role == "launch"
        waiting = run.stall_share(*(self.cause.stalls or run.launch.stalls))
        stalls_agree = self.cause.role == "launch" or at_least(waiting, AGREES / 2)
        return Finding(
            self.cause.id,
            confidence(
                measured=sized and not found.flaw.suspected,
                corroborated=share >= ACCOUNTS and stalls_agree and not found.guess,
            ),
            summary,
            evidence,
            unit=self.fix.form_of(found.flaw).unit,
            experiment=self.cause.experiment,
            gist=gist,
            weight=stake * min(1.0, _AHEAD_OF_SYMPTOMS * share),
            stalls=self.cause.stalls,
            fix=self.fix.id,
        )


def _share_of_run(found: Opportunity) -> float:
    return 1 - 1 / found.expected if found.expected else _UNSIZED_SHARE


def _forecast_gain(pair: Pair) -> float:
    """Give what the extra warps should have brought to unchanged code."""
    ideal = predict(pair.low.limits, Change(pair.high.blocks)) if pair.high.blocks else None
    return ideal.speedup if ideal else pair.expected


def _share_of_loss(step: Contrast, found: Opportunity, other: Opportunity | None, hoped: float) -> float:
    """Give the part of the costly run's extra time that its flaw explains, had it been `hoped` times as fast.

    The model says what the flaw costs. So does the time that it adds to a busy unit, which needs fewer counters.
    """
    costly_ns, cheap_ns = step.costly["duration_ns"], step.cheap["duration_ns"] / hoped
    if costly_ns < cheap_ns * (NOISE if hoped == 1 else _SHORTFALL):
        return 0.0
    if found.flaw.alone is None:
        return 0.0 if other else _UNSIZED_SHARE
    modelled = (_cost(step.costly, found) - _cost(step.cheap, other)) / math.log(costly_ns / cheap_ns)
    added_ns = [
        (_busy_ns(step.costly, found, load.unit) - _busy_ns(step.cheap, other, load.unit))
        * min(1.0, load.fullness / _BUSY)
        for load in step.costly.loads
    ]
    return min(1.0, max(modelled, max(added_ns, default=0.0) / (costly_ns - cheap_ns)))


def _cost(run: Run, found: Opportunity | None) -> float:
    """Give the logarithm of the factor by which the flaw slows the run."""
    if found is None:
        return 0.0
    removed = found.flaw.removal and predict(run.limits, found.flaw.removal)
    return math.log(max(1.0, removed.speedup**found.flaw.strength if removed else found.expected or 1))


def _busy_ns(run: Run, found: Opportunity | None, unit: str) -> float:
    """Give the time that this unit spends on the flaw."""
    load = run.load_of(unit)
    if not (load and found and found.flaw.alone):
        return 0.0
    return run["duration_ns"] * load.fullness * (1 - found.flaw.alone.work.get(unit, 1.0))
