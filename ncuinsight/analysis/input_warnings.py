"""Warnings on what limits the analysis, each said once."""

from collections.abc import Iterable, Iterator, Sequence

from ncuinsight.analysis.pairing import Match
from ncuinsight.analysis.repeats import Group
from ncuinsight.gpu.architectures import architecture_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.profile import Notice
from ncuinsight.model.results import Unmatched
from ncuinsight.model.run_labels import UNLABELLED, names_a_run, names_a_setting, order_runs
from ncuinsight.perf.measures import SHORT_NS
from ncuinsight.perf.pair import UNLIKE_REPEATS_PCT
from ncuinsight.perf.run import at_least
from ncuinsight.sanitise import quoted

_MOST_NAMED = 4
_MOST_WORDS_IN_A_LABEL = 5


def notices_on(groups: Sequence[Group]) -> Iterator[Notice]:
    unlike = [
        group
        for group in groups
        if at_least(group.run.spread_pct, UNLIKE_REPEATS_PCT) and at_least(group.run.get("duration_ns"), SHORT_NS)
    ]
    if unlike:
        names = _listed(function_name(group.name) for group in unlike)
        message = (
            f"Launches with one configuration differ by over {UNLIKE_REPEATS_PCT:g}% in time ({names}), so they may "
            "not do the same work; the findings describe a middling launch."
        )
        yield Notice("unlike-repeats", message)
    for group in groups:
        if (occupancy := group.run.occupancy) and occupancy.unknown:
            resources = " or ".join(occupancy.unknown).replace("-", " ")
            yield Notice(
                "assumed-resources",
                f"The input does not give the kernel's use of {resources}; its occupancy assumes that this is not the "
                "limit.",
            )
        if (architecture := architecture_of(group.run.launch)) and not architecture.ncu_can_profile:
            yield Notice(
                "old-gpu",
                f"Nsight Compute cannot profile {architecture.name}; run the capture command on a GPU of compute "
                "capability 7.0 or newer.",
            )


def notices_on_pairing(matches: Sequence[Match], unmatched: Sequence[Unmatched], *, by_user: bool) -> Iterator[Notice]:
    if unmatched:
        names = _listed(f"{function_name(entry.kernel.launch.kernel)} ({entry.side})" for entry in unmatched)
        yield Notice("unmatched", f"No counterpart for {names}; compare's --pair names one.")
    for match in () if by_user else matches:
        before, after = (function_name(group.name) for group in match)
        if before != after:
            yield Notice(
                "names-differ",
                f"{before} and {after} are taken for versions of one kernel; check that they do the same job.",
            )


def notices_on_order(matches: Sequence[Match]) -> Iterator[Notice]:
    """For the runs of one file whose labels leave open which is the earlier, or whether they do one job."""
    for before, after in matches:
        first, second = before.run.launch, after.run.launch
        labels = [first.label or "", second.label or ""]
        if labels[0] == labels[1] or first.source != second.source or all(map(names_a_setting, labels)):
            continue
        if first.capture.tool == "table" and labels[0].startswith(UNLABELLED):
            continue
        telling = [label for label in labels if names_a_run(label)]
        in_passing = len(telling) == 1 and len(telling[0].split()) > _MOST_WORDS_IN_A_LABEL
        if in_passing or not (
            order_runs(labels) or order_runs([function_name(before.name), function_name(after.name)])
        ):
            earlier, later = (quoted(label) if label else "the run without a label" for label in labels)
            yield Notice(
                "assumed-order",
                f"{first.source}: {earlier} is taken for the earlier version of one job, and {later} for the later; "
                "if that is wrong, label them before and after.",
            )
            return


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = ""
    if len(distinct) > _MOST_NAMED:
        more = f" and {len(distinct) - _MOST_NAMED} more"
    return ", ".join(distinct[:_MOST_NAMED]) + more
