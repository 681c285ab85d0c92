"""`ncuinsight history`."""

import click

from ncuinsight.cli.delivery import Delivery
from ncuinsight.cli.options import ignore_option, output_options
from ncuinsight.cli.progress import progress_bar


@click.command("history")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@output_options
@ignore_option
@click.option("--keep-order", is_flag=True, help="Take the runs as they are given, the oldest first.")
def command(
    runs: tuple[str, ...],
    kernel: str | None,
    ignore_under_us: float,
    keep_order: bool,
    files: tuple[str, ...],
    form: str | None,
) -> None:
    """Say where kernel time stands now, and name each slowdown that has lasted, with its run and its cause.

    Each RUN is a capture of the same program: a file, a folder or an archive. A lone folder or archive holds the
    runs. They are ordered by their captures' own times, or else by the dates or numbers in their names.
    """
    from ncuinsight.api.history import history

    delivery = Delivery(runs, files, form)
    with progress_bar() as progress:
        report = history(runs, kernel=kernel, ignore_under_us=ignore_under_us, keep_order=keep_order, progress=progress)
    delivery.send(report)
