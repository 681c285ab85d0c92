"""`ncuinsight rules`."""

import click

from ncuinsight.cli import output
from ncuinsight.rules.manual import IDS, describe, overview


@click.command("rules")
@click.argument("rule", metavar="[ID]", required=False, type=click.Choice(IDS))
def command(rule: str | None) -> None:
    """Show what each cause and each fix means, needs and advises, and its thresholds with their reasons."""
    width = output.terminal_width()
    output.print_result(describe(rule, width) if rule else overview(width))
