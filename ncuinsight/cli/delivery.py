"""Sends a finished report to its files and to standard output."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct

from ncuinsight.cli import output

if TYPE_CHECKING:
    from ncuinsight.api import Report
    from ncuinsight.api.history import HistoryReport

_SUFFIXES = {
    ".txt": "text",
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".json": "json",
}


class Delivery(Struct, frozen=True):
    """Where a report goes and in which formats. Making one checks the files, so a slip costs no long load."""

    inputs: Sequence[str]
    files: Sequence[str]
    form: str | None
    private: bool = False
    no_source: bool = False

    def __post_init__(self) -> None:
        for file in self.files:
            if file != "-":
                output.check_destination(file, self.inputs)
                self._format_of(file)

    @property
    def shows_samples(self) -> bool:
        """JSON holds no hot spots, and reading their samples takes as long as the rest of a large report."""
        return any((self.form if file == "-" else self._format_of(file)) != "json" for file in self.files or ["-"])

    def send(self, report: "Report | HistoryReport") -> None:
        for warning in report.results.warnings:
            output.tell(f"Warning: {warning.message} [{warning.code}]")
        for file in self.files or ["-"]:
            if file == "-":
                form = self.form or "text"
                for piece in self._render(report, form, on_screen=True):
                    output.print_result(piece, document=form != "text")
            else:
                output.write_whole(file, self._render(report, self._format_of(file)), self.inputs)
                output.tell(f"Wrote {file}")

    def _format_of(self, file: str) -> str:
        if form := _SUFFIXES.get(Path(file).suffix.lower(), self.form):
            return form
        raise click.UsageError(f"Cannot tell the format of {file!r}: end it in .html, .md, .json or .txt.")

    def _render(self, report: "Report | HistoryReport", form: str, *, on_screen: bool = False) -> Iterable[str]:
        """Give the text in pieces, of which only a large JSON report has several."""
        from ncuinsight.api import Report

        if form == "text":
            style: dict[str, Any] = (
                {"colour": output.wants_colour(), "width": output.terminal_width()} if on_screen else {}
            )
            quoting: dict[str, Any] = {"source_text": not self.no_source} if isinstance(report, Report) else {}
            return [report.to_text(**style, **quoting)]
        if not isinstance(report, Report):  # a history holds nothing private
            return [{"html": report.to_html, "json": report.to_json, "markdown": report.to_markdown}[form]()]
        if form == "html":
            return [report.to_html(private=self.private, source_text=not self.no_source)]
        if form == "markdown":
            return [report.to_markdown(private=self.private)]
        from ncuinsight.render.json.report import stream_json

        return stream_json(report.results, private=self.private)
