"""The columns of a typed table that hold no metric: they label its runs, or they are left out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ncuinsight.loaders.disclosure import is_private_heading, show_cells
from ncuinsight.loaders.formats.user_tables import apply_label, are_kernel_names, is_problem_size, is_remark
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import Field, words
from ncuinsight.loaders.values.headings import Column, Identity
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.loaders.values.units import COUNT, parse_unit
from ncuinsight.model.run_labels import may_be_sizes, name_versions, order_runs

_MOST_WORDS_IN_A_LABEL = 3
_MOST_TYPED = 200  # with more columns, the table is ncu's raw page, reworked
_VERSIONS = re.compile(r"\b(?:variant|version|build|config|configuration|impl|implementation|branch|commit|approach)\b")
_JOBS = frozenset({"op", "operator", "operation", "layer", "module"})
_CHOICES = re.compile(
    r"\b(?:method|strategy|algo(?:rithm)?|layout|mode|optimi[sz]ation|technique|option|setting|run|case|label|experiment"
    r"|precision|dtype|type|backend|library|compiler|flags?|schedule|change)s?\b"
)
_SHARES = re.compile(r"(?:total|sum)(?: time)?(?: [mun]?s)?|share(?: %)?|% (?:of )?(?:total|time|step)|time %")
_COUNTER = re.compile(r"|#|n[or]|index|idx|unnamed \d+|run|trial|iter|iteration|rep|repeat|sample")
_OF_OUR_FRAME = frozenset({"source", "kind", "failed", "nvtx"})
_FRAME_BOOKKEEPING = frozenset(
    {"position", "mangled", "gpu_index", "version", "annotation", "trial", "shortest_ns", "longest_ns", "rounding_ns"}
    | {"source_suffixes", "python", "tool", "tool_version", "clock_control", "cache_control", "replay_mode"}
)


class Row(NamedTuple):
    builder: LaunchBuilder
    side: str  # where one row holds two runs
    cells: list[str]


def read_other_columns(header: Sequence[str], columns: Sequence[Column], rows: Sequence[Row]) -> list[str]:
    """Labels each launch by its words and settings. Gives the headings of the columns that are left out."""
    headings = [heading.strip() for heading in header]
    fields = {at: column for at, column in enumerate(columns) if isinstance(column, Field)}
    labels: dict[int, str] = {}  # what stands before each cell of a column that labels
    unused = _outranked(fields)
    saved_frame = "rounding_ns" in headings
    for at, heading in enumerate(headings):
        # Like ncu's own pages, a table under its metric names holds many that we have no use for.
        if columns[at] not in {None, Identity.ID} or "__" in heading or is_problem_size(heading):
            continue
        if saved_frame and heading in _FRAME_BOOKKEEPING:
            continue
        cells = {row.cells[at].strip() for row in rows} - {""}
        numeric = all(map(_is_figure, cells))
        if not cells or (numeric and _COUNTER.fullmatch(words(heading))):
            continue
        if words(heading) == "count" and _is_breakdown(headings):
            for row in rows:
                row.builder.identify(Identity.INVOCATIONS, row.cells[at])
            continue
        if numeric and _SHARES.fullmatch(words(heading)) and "duration_ns" in rows[0].builder.metrics:
            continue
        # A setting stands to the left of what was measured.
        leads = at < min(fields, default=0)
        if is_remark(heading) or columns[at]:
            if not numeric and (at == 0 or _are_sides(cells)):
                labels[at] = ""
        elif not numeric and (len(cells) > 1 or leads or heading in _OF_OUR_FRAME):
            labels[at] = ""
        else:
            if len(cells) > 1 and (leads or _names_versions(heading) or words(heading) == "rank"):
                labels[at] = f"{heading} "
            if at not in labels or not _is_setting(heading, cells):
                unused.append(at)
    if not labels and _would_be_averaged(rows):  # a setting may stand to the right too
        whole = [at for at in unused if not columns[at] and all(row.cells[at].strip().isdigit() for row in rows)]
        labels = {at: f"{headings[at]} " for at in whole}
    _label_rows(headings, labels, rows)
    if len(headings) > _MOST_TYPED:
        return []
    return [headings[at] for at in sorted(unused) if not rows[0].side or at not in fields]


def _label_rows(headings: Sequence[str], labels: dict[int, str], rows: Sequence[Row]) -> None:
    telling = [at for at in labels if len({row.cells[at].strip() for row in rows}) > 1]
    versions = [at for at in telling if _names_versions(headings[at])]
    ranks = [
        at for at in telling if words(headings[at]) == "rank" and any(row.cells[at].strip() == "0" for row in rows)
    ]
    jobs = [at for at in telling if _names_kernels(headings[at], [row.cells[at].strip() for row in rows])]
    # Where each version comes several times, the other columns say which case a row measures.
    by_case = versions and len({tuple(row.cells[at].strip() for at in versions) for row in rows}) < len(rows)
    shown = {at: show_cells(headings[at], [row.cells[at].strip() for row in rows]) for at in telling}
    for builder, side, cells_of_row in rows:
        texts = {at: labels[at] + shown[at][cells_of_row[at].strip()] for at in telling}
        for at in ranks:
            builder.rank = texts.pop(at).casefold()
        if jobs and not builder.kernel and (jobs[0] == telling[0] or words(headings[jobs[0]]) in _JOBS):
            builder.kernel = texts.pop(jobs[0])
        if by_case:
            case = [builder.problem_size, *(texts.pop(at) for at in list(texts) if at not in versions)]
            builder.problem_size = ", ".join(filter(None, case)) or None
        apply_label(builder, ", ".join(filter(None, (*texts.values(), side))))
    if versions and not may_be_sizes([row.builder.label for row in rows]):
        for row in rows:
            row.builder.side_by_side = True


def _is_breakdown(headings: Sequence[str]) -> bool:
    """Totals and shares are given for the parts of a run, and not for versions of one kernel."""
    return any(_SHARES.fullmatch(words(heading)) for heading in headings)


def _names_kernels(heading: str, cells: Sequence[str]) -> bool:
    """Rows of no one kernel are different kernels, unless the heading or the cells show them to be alternatives."""
    heading = words(heading)
    if heading in _JOBS:
        return True
    choices = _names_versions(heading) or _CHOICES.search(heading) or is_private_heading(heading) or is_remark(heading)
    return not choices and heading not in _OF_OUR_FRAME and len(set(cells)) == len(cells) and are_kernel_names(cells)


def _outranked(fields: dict[int, Field]) -> list[int]:
    """Of several columns for one quantity, such as a wall time beside the kernel's, one is read."""
    best: dict[str, int] = {}
    for at in sorted(fields, key=lambda at: fields[at].rank):
        best.setdefault(fields[at].key, at)
    return [at for at, field in fields.items() if at != best[field.key] and "__" not in field.title]


def _would_be_averaged(rows: Sequence[Row]) -> bool:
    return len({(row.builder.kernel, row.side) for row in rows}) < len(rows)


def _are_sides(cells: set[str]) -> bool:
    """A column of notes may be what tells the runs apart."""
    return all(len(cell.split()) <= _MOST_WORDS_IN_A_LABEL for cell in cells) and name_versions(list(cells))


def _is_setting(heading: str, cells: set[str]) -> bool:
    """Whole numbers or releases, and not under a heading such as "step cost (us)"."""
    if re.search(r"(?<![a-z])[mµμun]s(?![a-z])|%", heading):
        return False
    if _names_versions(heading) or all(map(str.isdigit, cells)):
        return True
    return order_runs([f"{heading} {cell}" for cell in cells]) is not None


def _names_versions(heading: str) -> bool:
    return _VERSIONS.search(words(heading)) is not None


def _is_figure(cell: str) -> bool:
    """With or without a unit, unlike "200 blocks" or "2d tiling"."""
    parts = split_number(cell)
    if parts is None:
        return cell.casefold() in {"-", "n/a", "nan"}
    unit = parse_unit(parts[1])
    return not parts[1][:1].isalpha() or (unit is not None and unit.base != COUNT) or "flop" in parts[1].casefold()
