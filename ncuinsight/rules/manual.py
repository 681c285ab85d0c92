"""The rules and the fixes described from their own declarations, for `ncuinsight rules`."""

import textwrap
from collections.abc import Iterable, Iterator

from ncuinsight.fixes import FIXES_BY_ID
from ncuinsight.fixes.fix import Fix
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.quantities import in_sentence, listing
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf import pair
from ncuinsight.rules import RULES_BY_ID, doubts
from ncuinsight.rules.engine import SYMPTOM
from ncuinsight.rules.flaws import ACCOUNTS
from ncuinsight.rules.rule import Rule

SHARED_THRESHOLDS = (PAYS, *pair.THRESHOLDS, *doubts.THRESHOLDS, SYMPTOM, ACCOUNTS)
IDS = tuple(dict.fromkeys((*RULES_BY_ID, *FIXES_BY_ID)))


def overview(width: int) -> str:
    shared = "\n".join(["Thresholds shared by all", *_thresholds(SHARED_THRESHOLDS, width)])
    return "\n".join([*(describe(name, width) for name in IDS), shared, ""])


def describe(name: str, width: int) -> str:
    """Describe the cause or the fix of this id; block-size is both."""
    entries = []
    if rule := RULES_BY_ID.get(name):
        judges = [what for what, judge in (("one profile", rule.for_run), ("a pair", rule.for_pair)) if judge]
        needs = ", ".join(CATALOGUE[key].ncu_names[0] for key in rule.needs) or "a build log beside the profile"
        lines = [rule.meaning, f"A cause, found in {' or '.join(judges)}.", f"Advice: {rule.advice}", f"Needs: {needs}"]
        entries.append(_entry(rule, lines, width))
    if fix := FIXES_BY_ID.get(name):
        entries.append(_entry(fix, _describe_fix(fix), width))
    return "\n".join(entries)


def _describe_fix(fix: Fix) -> Iterator[str]:
    causes = dict.fromkeys(form.cause.id for form in fix.forms.values() if form.cause)
    yield fix.meaning
    yield f"A fix, for {listing(causes) if causes else fix.forms[''].flaw}."
    titles = (CATALOGUE[one].title if isinstance(one, str) else one.title for one in fix.measures)
    yield f"Shown by: {'; '.join(map(in_sentence, titles))}."
    if condition := fix.forms[""].condition:
        yield f"Applies only if {condition}."
    for advice in dict.fromkeys(form.advice for form in fix.forms.values() if isinstance(form.advice, str)):
        yield f"Advice: {advice}"


def _entry(subject: Rule | Fix, lines: Iterable[str], width: int) -> str:
    body = [_wrapped(line, width) for line in lines]
    return "\n".join([f"{subject.id}: {subject.title}", *body, *_thresholds(subject.thresholds, width), ""])


def _thresholds(thresholds: Iterable[Threshold], width: int) -> list[str]:
    return [_wrapped(f"- {entry.name} = {entry:g}. {entry.reason}", width) for entry in thresholds]


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, initial_indent="  ", subsequent_indent="    ", break_long_words=False)
