"""The public function for a series of runs, and HistoryReport: its results joined to their renderers."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ncuinsight.analysis.history import trace_history
from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.selection import Selection, select
from ncuinsight.errors import InputError, OwnOutput
from ncuinsight.loaders import Input, Progress, load
from ncuinsight.loaders.frames import take_loaded
from ncuinsight.loaders.inputs import list_inputs
from ncuinsight.model.history import History
from ncuinsight.model.profile import Notice, Profile

if TYPE_CHECKING:
    import pandas as pd

    from ncuinsight.api import Given


@dataclass(frozen=True, repr=False)
class HistoryReport:
    """One history, in every form. None holds a host name, a command line or source text."""

    results: History

    def to_dict(self) -> dict[str, Any]:
        """Plain data that follows `schema("history")`."""
        from ncuinsight.render.json.history import to_dict

        return to_dict(self.results)

    def to_json(self) -> str:
        """The same data as strict JSON text."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n"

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

        kernels = self.results.kernels
        times = pd.DataFrame([kernel.trend.times_ns for kernel in kernels], columns=self.results.runs, dtype=float)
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
    progress: Progress | None = None,
) -> HistoryReport:
    """Follow the kernel time through runs of one program, the oldest first, and explain each step in it.

    Each run is a file, a folder or an archive. A lone folder or archive holds the runs, in the order of their names.
    In loaded profiles or their tables, each file is a run.
    An unusable run is left out with a warning. Raises InputError if fewer than two are left.
    """
    named, warnings = _list_runs(runs, progress)
    usable: dict[str, Selection] = {}
    errors: list[InputError] = []
    for name, source in named.items():
        try:
            profile = source if isinstance(source, Profile) else load(source, progress)
            usable[name] = _select_timed(profile, kernel, name)
        except OwnOutput:
            continue  # the last history, saved beside the runs
        except InputError as error:
            errors.append(error)
            warnings.append(Notice("unreadable", f"The run {name} is left out. {error}"))
    if len(usable) < 2:
        if errors:
            raise errors[0]
        raise InputError(
            ", ".join(usable) or "input", "a history takes two runs or more", "name each, the oldest first"
        )
    return HistoryReport(trace_history(usable, 1000 * ignore_under_us, warnings))


def _list_runs(runs: Any, progress: Progress | None) -> tuple[dict[str, Profile | Input], list[Notice]]:
    """Name the runs in their order, and give the warnings on any that are loaded by now."""
    if whole := take_loaded(runs):
        return dict(_split_by_file(whole, by_name=False)), list(whole.warnings)
    paths = list_inputs(runs)
    if len(paths) == 1 and Path(paths[0]).is_dir():
        paths = [*sorted(map(str, Path(paths[0]).glob("[!.]*")), key=_pad_numbers)] or paths
    if len(paths) == 1:
        whole = load(paths[0], progress)
        return dict(_split_by_file(whole, by_name=True)), list(whole.warnings)
    return dict(zip(_name_runs(paths), paths, strict=True)), []


def _select_timed(profile: Profile, kernel: str | None, name: str) -> Selection:
    selection = select(profile, kernel)
    if not any(group.total_ns for group in selection.groups):
        raise InputError(name, "its launches have no durations", "capture it with ncu's default sections")
    return selection


def _split_by_file(profile: Profile, *, by_name: bool) -> list[tuple[str, Profile]]:
    files = bucket(profile.launches, lambda launch: launch.source)
    ordered = sorted(files, key=_pad_numbers) if by_name else list(files)
    parts = [replace(profile, launches=tuple(files[name]), sources=(name,), warnings=()) for name in ordered]
    return list(zip(_name_runs(ordered), parts, strict=True))


def _pad_numbers(name: str) -> str:
    """Make names sort as a person would: run9 before run10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _name_runs(paths: Sequence[Input]) -> list[str]:
    """Keep of each path the fewest last parts that tell the runs apart, so that no report shows more folders."""
    parts = [Path(path).parts for path in paths]
    depth = 1
    while len({found[-depth:] for found in parts}) < len(set(parts)):
        depth += 1
    names = ["/".join(found[-depth:]) or "." for found in parts]
    return [name if names.count(name) == 1 else f"{name} (run {run})" for run, name in enumerate(names, 1)]
