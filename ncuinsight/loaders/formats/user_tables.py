"""The habits of people who type a table: before and after in one row, shares as fractions, loose headings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from ncuinsight.gpu.products import compute_capability_of
from ncuinsight.loaders.formats.rows import ends_of
from ncuinsight.loaders.launch_builder import LARGEST_BLOCK, LaunchBuilder
from ncuinsight.loaders.values.fields import Field, words
from ncuinsight.loaders.values.headings import Column, Identity, column_of
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.model.names.versions import job_named_by, normalise_version
from ncuinsight.model.run_labels import (
    names_a_run,
    names_a_setting,
    order_runs,
    side_of,
    without_repeat_number,
    without_run_words,
)

METRIC_HEADINGS = frozenset({"metric", "metricname"})
OCCUPANCIES = ("achieved_occupancy_pct", "theoretical_occupancy_pct")

_THROUGHPUTS = ("compute_throughput_pct", "dram_throughput_pct", "l1_throughput_pct", "l2_throughput_pct")
_NAMES = {Identity.KERNEL, Identity.FUNCTION, Identity.FULL_NAME}
_WORD = re.compile(r"\(?(?:(?i:this )?[A-Za-z]+\d*(?:\.\d+)*)\)?")
_REMARKS = re.compile(
    r"δ|\b(?:change|delta|diff|difference|ratio|speedup|improvement|gain|vs|notes?|remarks?|comments?|description|meaning"
    r"|interpretation|analysis|assessment|status|critical|threshold|recommended"
    r"|saved|savings?)\b"
)
_SUMMARY = re.compile(
    r"Sum|Mean|(?i:(?:totals?|overall|average)(?: \D*)?|geo ?mean|(?:sum|mean) \D+|(?:sub|\D+ )total"
    r"|(?:whole|entire|full) (?:step|run|frame|pipeline|program|iteration)|all(?: kernels)?|end.to.end|e2e"
    r"|speed-?up|improvement|ratio|difference|delta|[δ∆] ?%?)"
)
_PROBLEM_SIZE = re.compile(r"[mnk]|(?:(?:problem|input|matrix|array|batch) )?(?:size|shape)(?: n)?|elements|batch")
_LONGEST_HEADING = 200
_SAME_OCCUPANCY = 1.1
_RESOURCES = (OCCUPANCIES[1], "registers_per_thread", "static_shared_bytes", "dynamic_shared_bytes", "grid_size")


def describes_launches(columns: Sequence[Column], headings: Sequence[str]) -> bool:
    """A name and a time could be any table; something must speak of kernels."""
    keys = {column.key for column in columns if isinstance(column, Field)}
    roles = {column for column in columns if isinstance(column, Identity)}
    if any(isinstance(column, Field) and "__" in column.title for column in columns):
        return True
    if Identity.KERNEL in roles and any(re.fullmatch(r"\w+__[\w.]+( .*)?", heading) for heading in headings):
        return True
    if "duration_ns" in keys and any(re.match(r"(?:kernel|ncu) (?:time|duration)", words(each)) for each in headings):
        return True
    shaped = bool(roles & {Identity.BLOCK, Identity.GRID})
    of_gpu = shaped or bool(keys & {*OCCUPANCIES, *_THROUGHPUTS, "registers_per_thread", "block_x"})
    return bool(keys) and (bool(roles & _NAMES) or (of_gpu and len(keys) + shaped >= 2))


def is_header(cells: Sequence[str]) -> bool:
    """Could these cells head a table? They are words, and no values."""
    return sum(bool(cell.strip()) for cell in cells) > 1 and not any(map(split_number, cells))


def is_summary(name: str) -> bool:
    """A row that sums or compares the others."""
    return _SUMMARY.fullmatch(name.strip(" *")) is not None


def are_kernel_names(names: Sequence[str]) -> bool:
    """Whether labels name different jobs, and neither versions nor settings of one."""
    if not all(name[:1].isalpha() for name in names) or any(map(names_a_setting, names)):
        return False
    jobs = set(map(job_named_by, names))
    return len(jobs) > 1 and min(map(len, jobs)) > 1 and order_runs(list(map(normalise_version, names))) is None


def is_problem_size(heading: str) -> bool:
    return "__" not in heading and _PROBLEM_SIZE.fullmatch(words(heading)) is not None


def is_remark(heading: str) -> bool:
    """A column or row of differences or notes, which holds no measurement of its own."""
    return "∆" in heading or _REMARKS.search(words(heading)) is not None


def apply_label(builder: LaunchBuilder, label: str) -> None:
    """A label that is a GPU or a problem size says that the runs are no versions of one job."""
    builder.label = without_repeat_number(label)
    if not builder.device and compute_capability_of(label) and len(label.split()) <= 3 and not names_a_run(label):
        builder.device = label
    # As in "scan_tiled (new)", where the rest of the name need not be that of the other run.
    if not builder.label and (remark := re.search(r" \(([^()*&]+)\)$", builder.kernel)) and side_of(remark[1]):
        builder.label = remark[1]
    name, equals, size = label.partition("=")
    if equals and is_problem_size(name) and not builder.problem_size:
        builder.problem_size = size.strip()


def split_sides(header: list[str]) -> tuple[list[str], dict[str, set[int]]]:
    """Takes the side out of headings such as "regs before". Also gives the columns of each side, the earlier first."""
    parts = [_side_and_rest(heading) for heading in header]
    sides = [side for side, _ in parts]
    names = list(dict.fromkeys(filter(None, sides)))
    if len(names) < 2:
        return header, {}
    places = dict(zip(names, order_runs(names) or range(len(names)), strict=True))
    names.sort(key=places.__getitem__)
    return [rest for _, rest in parts], {
        name: {at for at, side in enumerate(sides) if side in {name, ""}} for name in names
    }


def _side_and_rest(heading: str) -> tuple[str, str]:
    if len(heading) < _LONGEST_HEADING and "__" not in heading and names_a_run(heading):
        if not without_run_words(heading):  # under a bare "Before", the unit in each cell shows a time
            return heading.strip().casefold(), "time"
        for word in _WORD.finditer(heading):
            rest = (heading[: word.start()] + heading[word.end() :]).strip(" _-")
            if names_a_run(word[0]) and column_of(rest):
                return word[0].strip("()").casefold(), rest
        side = heading.partition("(")[0].strip()
        if names_a_run(side) and not without_run_words(side):  # as in "Old (one pass)"
            return side.casefold(), "time"
    return "", heading


def launches_in(cells: list[str], sides: dict[str, set[int]]) -> dict[str, list[str]]:
    """A row for each launch in this row, by its side: one for each side, or for each end of its arrows."""
    if sides:
        return {name: [cell if at in side else "" for at, cell in enumerate(cells)] for name, side in sides.items()}
    ends = [ends_of(cell) for cell in cells]
    if any(len(end) > 1 for end in ends):
        return {"before": [end[0] for end in ends], "after": [end[-1] for end in ends]}
    return {"": cells}


def read_whole_columns(builders: list[LaunchBuilder], columns: Sequence[Column]) -> None:
    """Settles what only all the launches together can show."""
    _read_fractions(builders, columns)
    # "Threads" are those of a block, unless there is such a column too, or no block could hold them.
    if all(not builder.block and 0 < builder.metrics.get("threads", 0) <= LARGEST_BLOCK for builder in builders):
        for builder in builders:
            builder.block = int(builder.metrics["threads"]), 1, 1


def tell_occupancies_apart(columns: Sequence[Column]) -> list[Column]:
    """A bare "occupancy" is the achieved one, unless another column says that it is."""
    fields = [column for column in columns if isinstance(column, Field) and column.key in OCCUPANCIES]
    bare = [field for field in fields if words(field.title) in {"occ", "occupancy"}]
    if len(bare) != 1 or [field.key for field in fields] != [OCCUPANCIES[0]] * 2:
        return list(columns)
    return [bare[0]._replace(key=OCCUPANCIES[1]) if column is bare[0] else column for column in columns]


def find_totals(builders: Sequence[LaunchBuilder]) -> list[LaunchBuilder]:
    """Find a last row that is named in words, below kernels whose times add up to its own."""
    totals = []
    for label in {builder.label for builder in builders}:
        rows = [builder for builder in builders if builder.label == label and "duration_ns" in builder.metrics]
        named = [row.kernel[:1].islower() and row.kernel.isascii() and " " not in row.kernel for row in rows]
        if len(rows) > 2 and all(named[:-1]) and not named[-1]:
            *parts, whole = (row.metrics["duration_ns"] for row in rows)
            if abs(sum(parts) - whole) <= sum(row.duration_step_ns for row in rows) / 2:
                totals.append(rows[-1])
    return totals


def label_by_occupancy(builders: Sequence[LaunchBuilder]) -> None:
    """Rows of one kernel that differ in nothing but occupancy and time are its configurations, and no repeats."""
    alike = defaultdict(list)
    for builder in builders:
        if builder.metrics.get(OCCUPANCIES[0]) and not builder.label:
            shape = builder.block, builder.grid, *map(builder.metrics.get, _RESOURCES)
            alike[builder.kernel, builder.caption, builder.problem_size, shape].append(builder)
    for rows in alike.values():
        shares = sorted(row.metrics[OCCUPANCIES[0]] for row in rows)
        if len(rows) > 1 and all(high > _SAME_OCCUPANCY * low for low, high in pairwise(shares)):
            for row in rows:
                row.label = f"{row.metrics[OCCUPANCIES[0]]:g}% occupancy"


def _read_fractions(builders: list[LaunchBuilder], columns: Sequence[Column]) -> None:
    """nvprof, and many people, write shares from 0 to 1. Occupancy shows it: no real one is 1% or less in every row."""
    bare = {c.key for c in columns if isinstance(c, Field) and not c.unit and "__" not in c.title}
    bare -= {key for builder in builders for key in builder.with_own_unit}
    small = {key for key in bare if key.endswith("_pct") and all(d.metrics.get(key, 0) <= 1 for d in builders)}
    if any(key in builder.metrics for key in small.intersection(OCCUPANCIES) for builder in builders):
        for builder in builders:
            builder.metrics |= {key: round(builder.metrics[key] * 100, 10) for key in small & builder.metrics.keys()}
