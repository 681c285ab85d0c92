"""Compares the runs on both sides of each step in a history, and tells which slowdowns have lasted."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from ncuinsight.analysis.assemble import Side
from ncuinsight.analysis.contrast import contrast
from ncuinsight.analysis.doubts import doubt_between
from ncuinsight.analysis.repeats import configuration_key
from ncuinsight.analysis.selection import Selection, select
from ncuinsight.analysis.trends import LEVEL_RUNS
from ncuinsight.explain.history import explain_step
from ncuinsight.explain.totals import lead_with_total
from ncuinsight.model.history import Event, Gpu, KernelHistory, LastingSlowdown, Shift, Trend
from ncuinsight.model.profile import Profile
from ncuinsight.model.totals import Application

Key = TypeVar("Key")

_PRICE_OF_A_GAIN = 0.1


def list_events(
    names: Sequence[str],
    selections: Sequence[Selection],
    gpus: Sequence[Gpu],
    kernels: Sequence[KernelHistory],
    ranks: Mapping[str, Trend],
    ignored_ns: float,
) -> list[Event]:
    of_kernels = _index_steps({place: kernel.trend for place, kernel in enumerate(kernels)})
    of_ranks, events = _index_steps(ranks), []
    for gpu in gpus:
        of_total = {step.run: step for step in gpu.total.steps}
        starts = [at for at, run in enumerate(gpu.runs) if run in of_total or of_kernels[run] or of_ranks[run]]
        for start, at, end in zip([0, *starts], starts, [*starts[1:], len(gpu.runs)], strict=False):
            run, previous = gpu.runs[at], gpu.runs[at - 1]
            steps = dict(sorted(of_kernels[run].items(), key=lambda found: -abs(found[1].delta_ns)))
            spikes = {*gpu.total.spikes, *(spike for place in steps for spike in kernels[place].trend.spikes)}
            before = _pool(selections, gpu.runs[start:at][::-1], spikes)
            after = _pool(selections, gpu.runs[at:end], spikes)
            results = contrast(before, after, 0, ignored_ns=ignored_ns, only_changed=True)
            assert results.application is not None  # every run has durations
            application = replace(results.application, leads=True)
            if at == 1:
                application = _doubt_first_run(application, selections[previous], selections[run])
            reason = explain_step(application, results.comparisons, names[previous], names[run])
            results = replace(results, application=application, answer=lead_with_total(application, reason))
            events.append(Event(run, previous, of_total.get(run), steps, of_ranks[run], results, reason))
    return sorted(events, key=lambda event: event.run)


def _index_steps(trends: Mapping[Key, Trend]) -> dict[int, dict[Key, Shift]]:
    by_run: dict[int, dict[Key, Shift]] = defaultdict(dict)
    for key, trend in trends.items():
        for step in trend.steps:
            by_run[step.run][key] = step
    return by_run


def _doubt_first_run(application: Application, first: Selection, second: Selection) -> Application:
    """No earlier run shows that the first is whole, so launches that came at either end may be ones that it missed."""
    if application.doubt is None and application.main and application.main.change in ("added", "more-launches"):
        doubt = doubt_between(second, first)
        if doubt and doubt.side == "after":
            return replace(application, doubt=replace(doubt, side="before"), outcome="incomparable", complete=False)
    return application


def _pool(selections: Sequence[Selection], runs: Sequence[int], spikes: Collection[int]) -> Side:
    """Make one side of the first of these runs and the next ones like it, so that their spread sets the noise."""
    usual = [run for run in runs if run not in spikes] or runs[:1]
    first = _list_configurations(selections[usual[0]])
    alike = [selections[run] for run in usual[:LEVEL_RUNS] if _list_configurations(selections[run]) == first]
    distinct = {one.profile.sources: one for one in alike}.values()  # a file may be given twice
    launches = tuple(launch for one in distinct for launch in (*one.launches, *one.failed))
    warnings = tuple(notice for one in alike for notice in one.profile.warnings)
    return Side(select(Profile(launches, warnings=warnings), None))


def _list_configurations(selection: Selection) -> set[Hashable]:
    return {(group.name, configuration_key(group.launches[0])) for group in selection.groups}


def list_slowdowns(
    events: Sequence[Event], total: Trend, kernels: Sequence[KernelHistory], ranks: int
) -> list[LastingSlowdown]:
    """List every loss that no later run took back, also where gains elsewhere outweigh it. The largest comes first."""
    found = []
    for event in events:
        lost = {place: _find_loss(event, kernels[place], step) for place, step in event.kernels.items()}
        lasting_ns = sum(lost.values())
        if (step := event.total) and step.delta_ns > 0:
            unplaced_ns = step.delta_ns - sum(own.delta_ns for own in event.kernels.values())
            if lasting_ns or 2 * unplaced_ns > step.delta_ns:
                lasting_ns = min(step.delta_ns, lasting_ns + min(max(0, unplaced_ns), step.lasting_ns))
        slow = {rank: own.lasting_ns for rank, own in event.ranks.items() if own.lasting_ns}
        rank = _find_largest(slow) if 2 * len(slow) <= ranks else None
        if lasting_ns := lasting_ns or sum(slow.values()) or _find_hidden_loss(event, total):
            found.append(LastingSlowdown(event.run, event.run, lasting_ns, _find_largest(lost), rank, event))
    found += _list_drifts(total, kernels, list(found))
    return sorted(found, key=lambda slowdown: -slowdown.lasting_ns)


def _find_loss(event: Event, kernel: KernelHistory, step: Shift) -> float:
    """A kernel that took over the work of others has lost only what they all lost together.

    A new one that is tiny beside the gain of its run is the price of that gain.
    """
    application = event.application
    if not step.lasting_ns or (not step.before_ns and step.delta_ns < -_PRICE_OF_A_GAIN * event.delta_ns):
        return 0.0
    entry = next((entry for entry in application.contributions if entry.after in kernel.names), None)
    if entry and entry.regrouping is not None:
        net_ns = application.net_ns(entry)
        return min(step.lasting_ns, net_ns) if 100 * net_ns > kernel.trend.least_step_pct * step.before_ns else 0.0
    if step.before_ns or event.delta_ns > 0:
        return step.lasting_ns
    return max(0.0, step.lasting_ns - sum(other.before_ns for other in event.kernels.values() if not other.after_ns))


def _find_hidden_loss(event: Event, total: Trend) -> float:
    """Where captures begin to cover fewer steps, the total falls even if each launch takes longer."""
    application = event.application
    if application.doubt is None or application.doubt.side != "after":
        return 0.0
    lost_ns = sum(entry.from_duration_ns for entry in application.contributions)
    lasting_ns = lost_ns - max(0.0, application.after_ns - total.last_ns)
    return lasting_ns if 100 * lasting_ns > total.least_step_pct * application.after_ns else 0.0


def _find_largest(losses: Mapping[Key, float]) -> Key | None:
    return max(filter(losses.get, losses), key=losses.__getitem__, default=None)


def _list_drifts(
    total: Trend, kernels: Sequence[KernelHistory], steps: Sequence[LastingSlowdown]
) -> Iterator[LastingSlowdown]:
    """Yield the drifts of the total that small steps do not account for, and those of kernels outside them."""
    own = [(place, drift) for place, kernel in enumerate(kernels) for drift in kernel.trend.drifts if drift.lasting_ns]
    for drift in total.drifts:
        if 2 * sum(step.lasting_ns for step in steps if drift.run <= step.run <= drift.until) < drift.lasting_ns:
            within = [(place, one) for place, one in own if one.run <= drift.until and drift.run <= one.until]
            own = [entry for entry in own if entry not in within]
            largest = _find_largest({place: one.lasting_ns for place, one in within})
            main = max([drift, *(one for _, one in within)], key=lambda one: one.lasting_ns)
            yield LastingSlowdown(main.run, main.until, main.lasting_ns, largest, None, None)
    for place, drift in own:
        yield LastingSlowdown(drift.run, drift.until, drift.lasting_ns, place, None, None)
