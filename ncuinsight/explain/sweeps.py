"""The words for a sweep: which point to use, and why the others are no better."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ncuinsight.explain.causes import because
from ncuinsight.explain.changes import edit_gist
from ncuinsight.model.findings import Evidence
from ncuinsight.model.opportunities import OCCUPANCY_FIXES
from ncuinsight.model.quantities import in_sentence, quantity, times
from ncuinsight.model.results import Answer, Comparison, KernelResult, SweepPoint

ShapeKind = Literal["rises", "falls", "levels"]


class SweepShape(NamedTuple):
    """What speed does from `start` to `end`, the step that explains the curve."""

    kind: ShapeKind
    start: SweepPoint
    end: SweepPoint

    @property
    def choice(self) -> SweepPoint:
        return self.end if self.kind == "rises" else self.start


def describe_sweep(points: Sequence[SweepPoint], shape: SweepShape, explained: Comparison, *, named: bool) -> Answer:
    """`explained` compares `shape.start` with `shape.end`.

    `named` says that each point's setting is the user's own name for it.
    """
    a_file_each = len({point.kernel.origin for point in points}) == len(points)
    same_warps = shape.start.warps_per_sm == shape.end.warps_per_sm

    def label(point: SweepPoint) -> str:
        if named:
            return f"“{point.setting}”"
        return _label(point, by_file=a_file_each, by_warps=not same_warps)

    choice, start, end = shape.choice, shape.start, shape.end
    quoted, reason = [start, end], _reason(explained)
    if shape.kind == "rises":
        gain = times(start.duration_ns / end.duration_ns)
        headline = f"The kernel is fastest with {label(end)}, {gain} as fast as with {label(start)}"
    elif shape.kind == "falls":
        loss = times(end.duration_ns / start.duration_ns)
        headline = f"The kernel is fastest with {label(start)}, and {loss} slower with {label(end)}"
    elif choice is points[0]:
        headline = f"Nothing beats {label(choice)} by more than 5%"
    else:
        gain = times(points[0].duration_ns / choice.duration_ns)
        headline = f"Speed rises {gain} from {label(points[0])} to {label(choice)}, then levels off"
        quoted.append(points[0])
    step = f"Use {label(choice)}: {quantity(choice.duration_ns, 'ns')}."
    further = choice.kernel.answer if _has_a_further_fix(choice.kernel) else None
    if further:
        step += f" From there, {in_sentence(further.gain)}"
    elif choice.kernel.decision.action == "ease-bound" and explained.outcome == "unchanged":
        step += f" {choice.kernel.answer.next_step}"
    proof = tuple(
        Evidence(f"Time with {label(point)}", point.duration_ns, "ns")
        for point in points
        if any(point is shown for shown in quoted)
    )
    return Answer(
        f"{headline}{reason}.",
        explained.answer.confidence,
        step,
        proof,
        fix=further.fix if further else None,
        estimate=further.estimate if further else None,
    )


def _has_a_further_fix(kernel: KernelResult) -> bool:
    """One that is likely to pay, and that the sweep has not tried: it has tried the occupancy, and with it spills."""
    lead = kernel.decision.opportunity
    return lead is not None and lead.confidence != "possible" and lead.fix not in (*OCCUPANCY_FIXES, "local-memory")


def _label(point: SweepPoint, *, by_file: bool, by_warps: bool) -> str:
    """The two things that best tell a point from the others: "16 warps per SM (b.csv)"."""
    warps = f"{point.warps_per_sm} warps per SM" if by_warps else ""
    first, second = (warps or point.setting, point.kernel.origin) if by_file else (point.setting, warps)
    if first and second and second not in first:
        return f"{first} ({second})"
    return first or second or f"{point.warps_per_sm} warps per SM"


def _reason(explained: Comparison) -> str:
    """What the pair's own headline gives, unless that is the setting by which the points are named."""
    if (change := explained.decision.edit) and change.fix != "block-size":
        gist = edit_gist(change, explained.before.launch, explained.after.launch)
        return f"{', perhaps because' if change.confidence == 'possible' else ':'} {gist}"
    if explained.causes:
        return because(explained.causes[0])
    return ""
