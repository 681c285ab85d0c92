"""How an application's kernel time changed."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.model.results import Outcome
from ncuinsight.model.totals import Application, Basis, Contribution, DoubtKind, Movement, RegroupingKind
from ncuinsight.render.json.keys import about, project

PAIRED_BY = "What compare's pair rests on. A renamed kernel has one or more of similar-name, order and shape."


class ContributionJson(Struct):
    """One kernel's part in the change of the total, over all its shapes."""

    before: Annotated[str | None, about("The full name; null if the kernel was added.")]
    after: Annotated[str | None, about("The full name; null if the kernel was removed.")]
    short_name: str
    before_ns: float
    after_ns: float
    delta_ns: float
    before_launches: int | float
    after_launches: int | float
    from_launches_ns: Annotated[
        float, about("The part of delta_ns from launches gained or lost, at their earlier time.")
    ]
    from_duration_ns: Annotated[float, about("The rest of delta_ns: each launch takes another time.")]
    change: Movement
    paired_by: Annotated[list[Basis], about(PAIRED_BY)]
    regrouping: Annotated[int | None, about("A place in regroupings[], from 0.")]
    comparison: Annotated[int | None, about("The place in comparisons[] of the pair behind most of from_duration_ns.")]


class RegroupingJson(Struct):
    kind: RegroupingKind
    members: Annotated[list[int], about("Places in contributions[], from 0.")]
    before_ns: float
    after_ns: float
    delta_ns: float


class ApplicationJson(Struct):
    """The kernel time of both sides. Times and launches are those of a mean run."""

    before_ns: float
    after_ns: float
    delta_ns: Annotated[float, about("After less before.")]
    change_pct: Annotated[float, about("Of the time before; over 0 is slower.")]
    noise_pct: Annotated[float, about("The change in the total that a rerun could make.")]
    outcome: Outcome
    before_runs: int
    after_runs: int
    complete: Annotated[bool, about("False if a side crashed, lacks files, ranks or durations, or seems cut short.")]
    doubt: Annotated[
        DoubtKind | None,
        about(
            "Why the change may come from the captures and not the code. Under any but all-alike the outcome is "
            "incomparable, unless the after is slower though it holds too little."
        ),
    ]
    contributions: Annotated[
        list[ContributionJson], about("The largest effect first. Their delta_ns add up to the total's.")
    ]
    regroupings: Annotated[list[RegroupingJson], about("Kernels that became one, or one that became several.")]


def write_application(application: Application) -> ApplicationJson:
    return project(
        application,
        ApplicationJson,
        doubt=application.doubt and application.doubt.kind,
        contributions=list(map(_write_contribution, application.contributions)),
    )


def _write_contribution(entry: Contribution) -> ContributionJson:
    return project(
        entry,
        ContributionJson,
        before_launches=whole_if_possible(entry.before_launches),
        after_launches=whole_if_possible(entry.after_launches),
    )


def whole_if_possible(count: float) -> float:
    """Only a mean over several runs has a fraction."""
    return round(count) if count == round(count) else count
