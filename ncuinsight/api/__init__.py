"""The public functions, and Report: the results joined to their renderers.

Each renderer is imported when it is first used, so that a run pays only for the form that it asks for.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from ncuinsight import defaults
from ncuinsight.analysis.application.real_time import with_real_times
from ncuinsight.analysis.assemble import Side
from ncuinsight.analysis.recaptures import join_recaptures
from ncuinsight.analysis.selection import select
from ncuinsight.analysis.triage import triage
from ncuinsight.errors import InputError
from ncuinsight.loaders import Input, OpenInputs, Progress, open_inputs
from ncuinsight.loaders.frames import take_loaded
from ncuinsight.loaders.inputs import list_inputs
from ncuinsight.model.profile import Profile
from ncuinsight.model.report import Results

if TYPE_CHECKING:
    import pandas as pd

    Given = Input | Iterable[Input] | Profile | pd.DataFrame | Sequence[Profile | pd.DataFrame]


class Report(Struct, frozen=True):
    """One analysis, in every form. `private` adds host names and command lines, which are left out otherwise."""

    results: Results

    def to_dict(self, *, private: bool = False) -> dict[str, Any]:
        """Plain data that follows the published JSON schema."""
        from ncuinsight.render.json.report import to_dict

        return to_dict(self.results, private=private)

    def to_json(self, *, private: bool = False) -> str:
        """The same data as strict JSON text."""
        from ncuinsight.render.json.report import to_json

        return to_json(self.results, private=private)

    def to_html(self, *, private: bool = False, source_text: bool = True) -> str:
        """One page that needs no network."""
        from ncuinsight.render.html import to_html

        return to_html(self.results, private=private, source_text=source_text)

    def to_markdown(self, *, private: bool = False, limit: int = defaults.COMMENT_CHARACTERS) -> str:
        """A ticket comment of at most `limit` characters."""
        from ncuinsight.render.markdown import to_markdown

        return to_markdown(self.results, private=private, limit=limit)

    def to_text(self, *, colour: bool = False, width: int = 100, source_text: bool = True) -> str:
        """The terminal's view."""
        from ncuinsight.render.terminal import to_text

        return to_text(self.results, colour=colour, width=width, source_text=source_text)

    def to_frame(self) -> pd.DataFrame:
        """A row for each kernel entry, with its verdict and its best fix."""
        from ncuinsight.render.frame import to_frame

        return to_frame(self.results)

    def _repr_html_(self) -> str:
        from ncuinsight.render.html import to_notebook

        return to_notebook(self.results)

    def __repr__(self) -> str:
        return f"<Report {self.results.answer.headline!r}>"


def analyze(
    paths: Given,
    *,
    kernel: str | None = None,
    top: int = defaults.TOP,
    samples: bool = True,
    progress: Progress | None = None,
    step_time_ms: float | None = None,
) -> Report:
    """Judge every kernel in the inputs, and compare the variants of one kernel among them.

    `kernel` is a regular expression that selects kernels; the `top` largest get detail, which includes the source
    lines behind each opportunity and, unless `samples` is off, those that stall. `step_time_ms` is the wall-clock
    time, with no profiler, of what was captured. Raises InputError.
    """
    if step_time_ms is not None and not 0 < step_time_ms < math.inf:
        raise InputError("the step time", f"{step_time_ms:g} ms is no duration", "give milliseconds, such as 12.5")
    with _open(_take(paths), progress) as inputs:
        selection = select(join_recaptures(_with_code(inputs, kernel)), kernel)
        timed = with_real_times(selection, step_time_ms and 1e6 * step_time_ms, whole=kernel is None)
        return Report(triage(Side(timed, hot_spots=samples), top))


def compare(
    before: Given,
    after: Given,
    *,
    kernel: str | None = None,
    top: int = defaults.TOP,
    pairs: Sequence[tuple[str, str]] = (),
    fused: Sequence[tuple[str, str]] = (),
    removed: Sequence[str] = (),
    ignore_under_us: float = 0,
    samples: bool = True,
    progress: Progress | None = None,
) -> Report:
    """Explain the change in the total kernel time, and in each kernel's speed.

    Either side may be several runs. `pairs` names kernels to match although their names differ; `fused`, each kernel
    with the one that took over its work; `removed`, by regular expressions, those launched less often on purpose. A
    change of under `ignore_under_us` microseconds, in a kernel's total or in the whole, counts as none.
    """
    from ncuinsight.analysis.contrast import contrast
    from ncuinsight.analysis.pairing import Declared

    before, after = _take(before), _take(after)
    paths = [path for side in (before, after) if isinstance(side, list) for path in side]
    with _open(before, progress, paths) as old, _open(after, progress, paths) as new:
        sides = _side(old, kernel, samples), _side(new, kernel, samples)
        declared = Declared(pairs, fused, [removed] if isinstance(removed, str) else removed)
        return Report(contrast(*sides, top, declared, 1000 * ignore_under_us))


def _take(given: Any) -> Profile | list[Input]:
    """A Profile, or a table of its launches, is taken as it is; anything else is paths."""
    return take_loaded(given) or list_inputs(given)


def _open(
    given: Profile | list[Input], progress: Progress | None, beside: Sequence[Input] = ()
) -> AbstractContextManager[OpenInputs]:
    if isinstance(given, Profile):
        return nullcontext(OpenInputs(given, {}))
    return open_inputs(given, progress, beside)


def _side(inputs: OpenInputs, kernel: str | None, samples: bool) -> Side:
    return Side(select(_with_code(inputs, kernel), kernel), hot_spots=samples)


def _with_code(inputs: OpenInputs, kernel: str | None) -> Profile:
    if not inputs.reports:
        return inputs.profile
    return inputs.read_code([group.launches for group in select(inputs.profile, kernel).groups])
