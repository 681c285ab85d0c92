"""`ncuinsight report`."""

from typing import Any

import click

from ncuinsight.cli.delivery import Delivery
from ncuinsight.cli.options import check_milliseconds, report_options
from ncuinsight.cli.progress import progress_bar


@click.command("report")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--step-time",
    metavar="MS",
    callback=check_milliseconds,
    help="The wall-clock time, with no profiler, of what was captured.",
)
@report_options
def command(inputs: tuple[str, ...], step_time: float | None, kernel: str | None, top: int, **destination: Any) -> None:
    """Say what limits each kernel, what would speed it up and by how much, and whether more occupancy would.

    Each INPUT is an Nsight Compute report or export, a trace, a build log, an archive, a folder, or - for standard
    input. Variants of one kernel among them are compared, and an application's time is added up by kernel and family.
    """
    from ncuinsight.api import analyze

    delivery = Delivery(inputs, **destination)
    with progress_bar() as progress:
        report = analyze(
            inputs, kernel=kernel, top=top, samples=delivery.shows_samples, progress=progress, step_time_ms=step_time
        )
    delivery.send(report)
