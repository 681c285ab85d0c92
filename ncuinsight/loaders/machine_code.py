"""Gives launches their instruction tables, from their binary report or from a source page beside them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import PurePath

from msgspec.structs import replace

from ncuinsight.loaders.binary.report import BinaryReport
from ncuinsight.loaders.binary.worker_pool import Workers
from ncuinsight.loaders.formats.source_page import Section, SourcePage
from ncuinsight.loaders.instructions import build_table
from ncuinsight.loaders.opcodes import add_up_opcodes, count_opcodes
from ncuinsight.model.instructions import InstructionTable
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.profile import Launch, Notice

_LEAST_SHARE = 0.01  # of a report's kernel time
_LONGEST_READ = 10  # kernels, however small their share
_SAME_WORK = 1.15
# Each is counted in a pass of its own, and a kernel that spins on a lock does not run the same twice.
_TOTALS = {"instructions": "executed", "global_sectors": "sectors", "shared_access_wavefronts": "wavefronts"}
_TOTALS_AGREE = 0.1


def read_tables(
    launches: Sequence[Launch], groups: Sequence[Sequence[Launch]], reports: Mapping[str, BinaryReport]
) -> tuple[Launch, ...]:
    """Read one table for each set of repeats that takes a part of its report's time. A library's code is not read.

    Only the launches in `groups` count. Those of one group are judged as one, so its reports need not each be read.
    """
    by_report: dict[str, list[Launch]] = defaultdict(list)
    places = {id(launch): place for place, group in enumerate(groups) for launch in group}
    for launch in launches:
        if id(launch) in places and _locate(launch)[0] in reports and launch.kind == "kernel" and not launch.failed:
            by_report[_locate(launch)[0]].append(launch)
    pooled: dict[Hashable, list[Launch]] = defaultdict(list)
    for repeats in (repeats for part in by_report.values() for repeats in _choose_repeats(part)):
        middle = _find_middle(repeats)
        pooled[places[id(middle)], _count_work(middle), _shape_of(middle)] += repeats
    chosen: dict[str, dict[int, list[Launch]]] = defaultdict(dict)
    for repeats in pooled.values():
        source, index = _locate(_find_middle(repeats))
        chosen[source].setdefault(index, []).extend(repeats)
    with Workers(for_code=True) as workers:
        requests = {source: reports[source].request_tables(list(found), workers) for source, found in chosen.items()}
        tables = {
            id(launch): table
            for source, result in requests.items()
            for repeats, table in zip(chosen[source].values(), result(), strict=True)
            for launch in repeats
        }
    return _attach(launches, tables)


def join_source_pages(
    launches: Sequence[Launch], pages: Sequence[SourcePage]
) -> tuple[tuple[Launch, ...], list[Notice]]:
    """Join each page to the one file whose launches have its kernels and its totals; failing that, the likest name."""
    by_source: dict[str, list[Launch]] = defaultdict(list)
    for launch in launches if pages else ():
        by_source[launch.source].append(launch)
    kernels = {function_name(launch.kernel) for part in by_source.values() for launch in part}
    tables, notices = dict[int, InstructionTable | None](), []
    for page in pages:
        listed = list(_split_launches(page.sections, kernels))
        matches = {source: _match(listed, part) for source, part in by_source.items()}
        merits = {one: (len(found), _count_same_letters(one, page.source)) for one, found in matches.items()}
        best = [source for source, merit in merits.items() if merit == max(merits.values()) and matches[source]]
        if len(best) == 1:
            tables |= matches[best[0]]
        else:
            cause = "could belong to several of the other files" if best else "fits no launch in the other files"
            remedy = "export it and the raw page from one report, under one name such as a.source.csv and a.raw.csv"
            notices.append(Notice("unreadable", f"{page.source}: this source page {cause}; {remedy}."))
    return _attach(launches, tables), notices


def _count_same_letters(one: str, other: str) -> int:
    return next((place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))


def _attach(launches: Sequence[Launch], tables: Mapping[int, InstructionTable | None]) -> tuple[Launch, ...]:
    known = {
        table: (add_up_opcodes(count_opcodes(table)), _list_suffixes(table)) for table in set(tables.values()) if table
    }

    def attach(launch: Launch, table: InstructionTable) -> Launch:
        counts, suffixes = known[table]
        metrics = {**counts, **launch.metrics}
        return replace(launch, table=table, metrics=metrics, source_suffixes=launch.source_suffixes or suffixes)

    return tuple(attach(one, table) if (table := tables.get(id(one))) else one for one in launches)


def _list_suffixes(table: InstructionTable) -> tuple[str, ...]:
    files = {row.source.file for row in table.instructions if row.source}
    return tuple(sorted({PurePath(file).suffix for file in files} - {""}))


def _locate(launch: Launch) -> tuple[str, int]:
    return launch.profiled_as or (launch.source, launch.index)


def _choose_repeats(launches: Sequence[Launch]) -> list[list[Launch]]:
    """Give the sets of like launches that are worth reading."""
    shapes: dict[Hashable, list[Launch]] = defaultdict(list)
    for launch in launches:
        shapes[_shape_of(launch)].append(launch)
    sets: list[list[Launch]] = []
    for alike in shapes.values():
        most = -math.inf
        for launch in sorted(alike, key=_count_work) if language_of(alike[0]) in ("cuda", "triton", "numba") else ():
            if _count_work(launch) > _SAME_WORK * most:
                sets.append([])
            sets[-1].append(launch)
            most = _count_work(launch)
    sets.sort(key=lambda repeats: -_add_times(repeats))
    least = _LEAST_SHARE * _add_times(launches)
    return [repeats for place, repeats in enumerate(sets) if place < _LONGEST_READ or _add_times(repeats) >= least > 0]


def _shape_of(launch: Launch) -> Hashable:
    resources = map(launch.get, ("registers_per_thread", "static_shared_bytes", "dynamic_shared_bytes"))
    return launch.kernel, launch.mangled, launch.grid, launch.block, *resources


def _find_middle(repeats: Sequence[Launch]) -> Launch:
    return sorted(repeats, key=lambda launch: launch.get("duration_ns") or 0)[(len(repeats) - 1) // 2]


def _count_work(launch: Launch) -> float:
    return launch.get("instructions") or 0


def _add_times(launches: Sequence[Launch]) -> float:
    return sum((launch.get("duration_ns") or 0) * launch.invocations for launch in launches)


def _split_launches(sections: Sequence[Section], kernels: set[str]) -> Iterator[tuple[str, InstructionTable]]:
    """Each launch lists its kernel and the functions that it calls, in any order and once for each file."""
    launches: list[tuple[list[str], list[Section]]] = [([], [])]
    for section in sections:
        kernel, parts = launches[-1]
        found = [section.function] if function_name(section.function) in kernels else []
        repeated = any((one.function, one.path) == (section.function, section.path) for one in parts)
        if repeated or (found and kernel and found != kernel):
            kernel, parts = [], []
            launches.append((kernel, parts))
        kernel[:] = kernel or found
        parts.append(section)
    for kernel, parts in launches:
        texts: dict[str, dict[int, str]] = defaultdict(dict)
        for part in parts:
            texts[part.path or ""] |= part.texts
        if kernel and (table := build_table([row for part in parts for row in part.rows], texts)):
            yield function_name(kernel[0]), table


def _match(listed: Sequence[tuple[str, InstructionTable]], launches: Sequence[Launch]) -> dict[int, InstructionTable]:
    """Match in order. A launch with no totals to check is taken only if each launch of its kernel has a table."""
    free: dict[str, list[Launch]] = defaultdict(list)
    for launch in launches:
        free[function_name(launch.kernel)].append(launch)
    whole = {name for name, part in free.items() if len(part) == sum(kernel == name for kernel, _ in listed)}
    found = {}
    for name, table in listed:
        totals = {key: sum(getattr(row, counter) for row in table.instructions) for key, counter in _TOTALS.items()}
        for place, launch in enumerate(free[name]):
            checks = [
                math.isclose(launch[key], totals[key], rel_tol=_TOTALS_AGREE) for key in totals if launch.has(key)
            ]
            if all(checks) and (checks or name in whole):
                found[id(free[name].pop(place))] = table
                break
    return found
