"""The public function for a series of runs, and HistoryReport: its results joined to their renderers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.analysis.history import trace_history
from ncuinsight.analysis.history_runs import RunFiles, gather_runs
from ncuinsight.loaders import Progress
from ncuinsight.loaders.frames import take_loaded
from ncuinsight.loaders.history_files import read_apart, split_by_file
from ncuinsight.loaders.inputs import list_inputs
from ncuinsight.model.history import History

if TYPE_CHECKING:
    import pandas as pd

    from ncuinsight.api import Given


class HistoryReport(Struct, frozen=True):
    """One history, in every form. None holds a host name, a command line or source text."""

    results: History

    def to_dict(self) -> dict[str, Any]:
        """Plain data that follows `schema("history")`."""
        from ncuinsight.render.json.history import to_dict

        return to_dict(self.results)

    def to_json(self) -> str:
        """The same data as strict JSON text."""
        from ncuinsight.render.json.keys import to_indented

        return to_indented(self.to_dict())

    def to_html(self) -> str:
        """One page that needs no network."""
        from ncuinsight.render.history_page import to_html

        return to_html(self.results)

    def to_markdown(self) -> str:
        """A ticket comment."""
        from ncuinsight.render import history, markdown

        return markdown.write(history.list_blocks(self.results, with_warnings=True))

    def to_text(self, *, colour: bool = False, width: int = 100) -> str:
        """The terminal's view."""
        from ncuinsight.render import history, terminal

        return terminal.write(history.list_blocks(self.results, with_warnings=False), colour=colour, width=width)

    def to_frame(self) -> pd.DataFrame:
        """A row per run and a column per kernel, of its time in nanoseconds; NaN where the run lacks it."""
        import pandas as pd

        kernels, runs = self.results.series.kernels, self.results.series.runs
        times = pd.DataFrame([kernel.trend.times_ns for kernel in kernels], columns=runs, dtype=float)
        return times.set_axis([kernel.short_name for kernel in kernels]).T.rename_axis(index="run")

    def _repr_html_(self) -> str:
        from ncuinsight.render.html import frame_page

        return frame_page(self.to_html())

    def __repr__(self) -> str:
        return f"<HistoryReport {self.results.answer.headline!r}>"


def history(
    runs: Given,
    *,
    kernel: str | None = None,
    ignore_under_us: float = 0,
    keep_order: bool = False,
    progress: Progress | None = None,
) -> HistoryReport:
    """Say where the kernel time of one program stands after these runs, and explain each slowdown that has lasted.

    Each run is a file, a folder or an archive, and a lone folder or archive holds the runs. In loaded profiles or
    their tables, each file is a run. They are ordered by their captures' times or their names, unless `keep_order`.
    An unusable run is left out with a warning. Raises InputError if fewer than two are left.
    """
    given: Any = runs
    loaded = take_loaded(given)
    inputs = split_by_file(loaded) if loaded else read_apart(list_inputs(given), progress)
    gathered = gather_runs([RunFiles(path, files) for path, files in inputs])
    found = trace_history(gathered, kernel, 1000 * ignore_under_us, listed=len(inputs) > 1, keep_order=keep_order)
    return HistoryReport(replace(found, warnings=(*(loaded.warnings if loaded else ()), *found.warnings)))
