"""The result for a before and an after."""

from ncuinsight.analysis.capture_command import advice_command, checks_of
from ncuinsight.analysis.differences import differences_of
from ncuinsight.analysis.kernel.decide_pair import decide_pair
from ncuinsight.explain.accounting import describe_factors
from ncuinsight.explain.comparison import comparison_answer
from ncuinsight.fixes.edits import changes_of
from ncuinsight.model.results import Comparison, KernelResult
from ncuinsight.perf.accounting import account
from ncuinsight.perf.pair import Pair
from ncuinsight.rules.engine import diagnose_pair


def comparison_of(pair: Pair, before: KernelResult, after: KernelResult) -> Comparison:
    diagnosis = diagnose_pair(pair)
    launches = [pair.before.launch, pair.after.launch]
    causes, command = diagnosis.findings, advice_command(launches)
    outcome = "incomparable" if causes and causes[0].role == "incomparable" else pair.timing
    changes = () if outcome == "incomparable" else changes_of(pair)
    decision = decide_pair(pair, outcome, causes, changes, after.decision, capturable=bool(command))
    factors = None if outcome == "incomparable" else account(pair.before.launch, pair.after.launch)
    return Comparison(
        before=before,
        after=after,
        speedup=pair.speedup,
        outcome=outcome,
        noise_pct=pair.noise_pct,
        decision=decision,
        answer=comparison_answer(pair, outcome, decision, causes, changes, after.answer, command),
        causes=causes,
        changes=changes,
        checks=checks_of(diagnosis, launches),
        differences=differences_of(pair),
        accounting=describe_factors(factors),
    )
