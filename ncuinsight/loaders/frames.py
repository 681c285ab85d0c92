"""Tables from `Profile.to_frame()`, perhaps filtered, joined or edited, back to a Profile."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from ncuinsight.errors import InputError
from ncuinsight.loaders.launch_builder import Kind, parse_compute_capability, parse_shape
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.profile import UNNAMED_KERNEL, Capture, Launch, Profile, Trial

if TYPE_CHECKING:
    import pandas as pd

_SOURCE = "DataFrame"
_USE_TO_FRAME = "pass rows of ncuinsight.load(path).to_frame()"


def take_loaded(given: Any) -> Profile | None:
    """Make one Profile of a Profile or a table, or of a list of them. Give None for anything else, such as paths."""
    if isinstance(given, Profile):
        return given
    pandas = sys.modules.get("pandas")  # whoever has a DataFrame has imported it
    if pandas and isinstance(given, pandas.DataFrame):
        return read_frame(given)
    if not isinstance(given, list | tuple):
        return None
    profiles = [profile for profile in map(take_loaded, given) if profile]
    if not profiles or len(profiles) < len(given):
        return None
    sources = [source for profile in profiles for source in profile.sources]
    if len(set(sources)) < len(sources):  # rows of one file, which are to count as several runs
        profiles = [_number_sources(profile, place) for place, profile in enumerate(profiles, 1)]
    return Profile(
        launches=tuple(launch for profile in profiles for launch in profile.launches),
        builds=tuple(build for profile in profiles for build in profile.builds),
        warnings=tuple(notice for profile in profiles for notice in profile.warnings),
        sources=tuple(source for profile in profiles for source in profile.sources),
    )


def _number_sources(profile: Profile, number: int) -> Profile:
    launches = tuple(replace(launch, source=f"{launch.source} (run {number})") for launch in profile.launches)
    return replace(profile, launches=launches, sources=tuple(f"{source} (run {number})" for source in profile.sources))


def read_frame(frame: pd.DataFrame) -> Profile:
    """Columns that `to_frame()` does not write are ignored. Raises InputError for a table of anything else."""
    _check(frame)
    known = frame.astype(object).where(frame.notna(), None)
    rows = ({str(name): value for name, value in row.items() if value is not None} for row in known.to_dict("records"))
    launches = tuple(_launch(row, place) for place, row in enumerate(rows))
    return Profile(launches, sources=tuple(dict.fromkeys(launch.source for launch in launches)))


def _check(frame: pd.DataFrame) -> None:
    if frame.columns.has_duplicates:
        raise InputError(_SOURCE, "two of its columns have one name", "drop or rename one")
    if "verdict" in frame.columns and "total_ns" in frame.columns:
        raise InputError(_SOURCE, "it is a Report's table of results, not one of launches", _USE_TO_FRAME)
    if "kernel" not in frame.columns:
        raise InputError(_SOURCE, "it has no `kernel` column", f"{_USE_TO_FRAME}, with reset_index() if need be")
    if not any(name in CATALOGUE for name in frame.columns):
        raise InputError(_SOURCE, "it has no column of a metric, such as `duration_ns`", _USE_TO_FRAME)
    if frame.empty:
        raise InputError(_SOURCE, "it has no rows", "check the filter that made it")


def _launch(row: dict[str, Any], place: int) -> Launch:
    metrics = {name: _number(row, name, place) for name in row if name in CATALOGUE}
    kind = row.get("kind", "kernel")
    if kind not in get_args(Kind):
        raise InputError(_SOURCE, f"row {place} has the unknown `kind` {kind!r}", _USE_TO_FRAME)
    duration_range = None
    if "shortest_ns" in row and "longest_ns" in row:
        duration_range = _number(row, "shortest_ns", place), _number(row, "longest_ns", place)
    trial = None
    if "annotation" in row and "trial" in row:
        trial = Trial(str(row["annotation"]), _text(row, "settings"), int(_number(row, "trial", place)))
    return Launch(
        kernel=str(row.get("kernel", UNNAMED_KERNEL)),
        metrics=metrics,
        source=str(row.get("source", _SOURCE)),
        index=int(_number(row, "position", place, default=place)),
        mangled=_text(row, "mangled"),
        kind=kind,
        failed=bool(row.get("failed", False)),
        invocations=max(1, int(_number(row, "invocations", place, default=1))),
        device=_text(row, "device"),
        compute_capability=parse_compute_capability(_text(row, "compute_capability") or ""),
        block=parse_shape(_text(row, "block") or ""),
        grid=parse_shape(_text(row, "grid") or ""),
        nvtx=tuple(str(row["nvtx"]).split("/")) if "nvtx" in row else (),
        source_suffixes=tuple((_text(row, "source_suffixes") or "").split()),
        problem_size=_text(row, "problem_size"),
        label=_text(row, "label"),
        version=_whole(row, "version", place),
        rank=_text(row, "rank"),
        device_index=_whole(row, "gpu_index", place),
        trial=trial,
        duration_step_ns=_number(row, "rounding_ns", place),
        duration_range_ns=duration_range,
        capture=Capture(
            tool=str(row.get("tool", "ncu")),
            version=_text(row, "tool_version"),
            clock_control=_text(row, "clock_control"),
            cache_control=_text(row, "cache_control"),
            replay_mode=_text(row, "replay_mode"),
            python=bool(row.get("python", False)),
        ),
    )


def _text(row: dict[str, Any], column: str) -> str | None:
    return str(row[column]) if column in row else None


def _whole(row: dict[str, Any], column: str, place: int) -> int | None:
    if column in row:
        return int(_number(row, column, place))
    return None


def _number(row: dict[str, Any], column: str, place: int, default: float = 0) -> float:
    value = row.get(column, default)
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        cause = f"row {place} has {value!r} under `{column}`, which takes finite numbers from 0 up"
        raise InputError(_SOURCE, cause, "use base units, and NaN for what is missing")
    return float(value)
