"""Lays out text and tables for a terminal of a given width."""

import io
import re
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ncuinsight.sanitise import defuse_runner_commands, printable


def plain(text: str, style: str = "") -> Text:
    """Users' text, which rich must not read as markup."""
    return Text(printable(text), style)


def hanging(rows: Iterable[tuple[str, RenderableType]], indent: int) -> Table:
    """Each row's text wrapped to the right of its label or bullet."""
    grid = Table.grid(Column(width=indent), Column(overflow="fold"))
    for label, text in rows:
        grid.add_row(plain(label), text)
    return grid


def columns(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int]) -> Table:
    """A table without borders. The widest columns wrap to fit."""
    table = Table(box=None, pad_edge=False, header_style="underline")
    for at, title in enumerate(header):
        table.add_column(
            plain(title), justify="right" if at in numeric else "left", no_wrap=at in numeric, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def lay_out(parts: Iterable[RenderableType], width: int) -> str:
    """With colour codes, whatever the environment says. A text that asks not to be wrapped stays on one line."""
    page = io.StringIO()
    console = Console(
        file=page,
        width=width,
        color_system="standard",
        no_color=False,
        force_terminal=False,
        force_jupyter=False,
        legacy_windows=False,
    )
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text) and bool(part.no_wrap))
    return defuse_runner_commands(re.sub(r"(?m)(?<! ) +((?:\x1b\[[\d;]*m *)*)$", _without_spaces, page.getvalue()))


def _without_spaces(ending: re.Match[str]) -> str:
    return ending[1].replace(" ", "")
