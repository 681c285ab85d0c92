"""`ncuinsight compare`."""

from typing import Any

import click

from ncuinsight.cli import Status
from ncuinsight.cli.delivery import Delivery
from ncuinsight.cli.options import check_percentage, ignore_option, report_options
from ncuinsight.cli.output import tell
from ncuinsight.cli.progress import progress_bar

_STATUSES = {"pass": 0, "fail": Status.GATE_FAILED, "cannot-tell": Status.NOTHING_USABLE}


@click.command("compare")
@click.argument("before")
@click.argument("after")
@report_options
@click.option(
    "--pair",
    "pairs",
    metavar="BEFORE AFTER",
    nargs=2,
    multiple=True,
    help="Compare these two kernels although their names differ. Repeatable.",
)
@click.option(
    "--fused",
    metavar="BEFORE AFTER",
    nargs=2,
    multiple=True,
    help="The kernel AFTER took over the work of BEFORE, so judge them together. Repeatable.",
)
@click.option(
    "--removed",
    metavar="REGEX",
    multiple=True,
    help="These kernels are launched less often, or not at all, on purpose. Repeatable.",
)
@click.option("--before", "more_before", metavar="RUN", multiple=True, help="Another run of BEFORE. Repeatable.")
@click.option("--after", "more_after", metavar="RUN", multiple=True, help="Another run of AFTER. Repeatable.")
@ignore_option
@click.option(
    "--fail-if-total-slower",
    "total_pct",
    metavar="PCT",
    callback=check_percentage,
    help="Exit with 1 if all kernels together take over PCT percent longer; with 2 if the captures cannot tell.",
)
@click.option(
    "--fail-if-slower",
    "kernel_pct",
    metavar="PCT",
    callback=check_percentage,
    help="Exit with 1 if a kernel takes over PCT percent longer; with 2 if the captures cannot tell.",
)
def command(
    before: str,
    after: str,
    kernel: str | None,
    top: int,
    pairs: tuple[tuple[str, str], ...],
    fused: tuple[tuple[str, str], ...],
    removed: tuple[str, ...],
    more_before: tuple[str, ...],
    more_after: tuple[str, ...],
    ignore_under_us: float,
    total_pct: float | None,
    kernel_pct: float | None,
    **destination: Any,
) -> None:
    """Explain why a kernel or a whole application got faster or slower, or why the gain did not come.

    BEFORE and AFTER are each an Nsight Compute report or export, an archive, a folder, or - for standard input.
    Files on one side that hold the same kernels are runs of one program, and their spread sets the noise.
    """
    from ncuinsight.analysis.gate import decide
    from ncuinsight.api import compare
    from ncuinsight.explain.gate import describe_gate

    befores, afters = (before, *more_before), (after, *more_after)
    if "-" in befores and "-" in afters:
        raise click.UsageError("Only one of BEFORE and AFTER can be standard input.")
    delivery = Delivery((*befores, *afters), **destination)
    with progress_bar() as progress:
        report = compare(
            befores,
            afters,
            kernel=kernel,
            top=top,
            pairs=pairs,
            fused=fused,
            removed=removed,
            ignore_under_us=ignore_under_us,
            samples=delivery.shows_samples,
            progress=progress,
        )
    delivery.send(report)
    if kernel_pct is not None or total_pct is not None:
        gate = decide(report.results.application, kernel_pct, total_pct)
        for line in describe_gate(gate, report.results, kernel_pct, total_pct):
            tell(line)
        click.get_current_context().exit(_STATUSES[gate.verdict])
