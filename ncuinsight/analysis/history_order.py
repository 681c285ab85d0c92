"""Puts runs in order, by their captures' own times, or else by the dates, numbers or words in their names.

A name is read together with the others, since only the whole series tells 01.12 from 12.01, or a build number from
a commit's hash. dateutil reads one date at a time and natsort would order the hashes, so neither is used.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.model.history import Order, OrderBasis, OrderDoubt, count_shared
from ncuinsight.model.run_labels import names_a_run, order_runs, side_of

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NAME = rf"(?<![a-z])(?:{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z])"
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"(?<![a-z])({'|'.join(_WEEKDAYS)})(?:(?:s|nes|rs|ur)?day)?(?![a-z])")
_NUMBER = r"\d\d|(?<!\d)\d(?!\d)"
_FIELDS = {
    "Y": r"(?P<year>20[0-3]\d)",
    "y": r"(?P<year>[1-3]\d)",
    "M": rf"(?P<month>{_NUMBER}|{_MONTH_NAME})",
    "m": rf"(?P<month>\d\d|{_MONTH_NAME})",
    "N": rf"(?P<month>{_MONTH_NAME})",
    "D": rf"(?P<day>{_NUMBER})(?:st|nd|rd|th)?",
    "d": r"(?P<day>\d\d)",
}
_CLOCK = r"(?:[-_t ]?(?P<hour>[01]\d|2[0-3])[-_:.h]?(?P<minute>[0-5]\d)(?:[-_:.m]?(?P<second>[0-5]\d))?)?"
# Each layout is a string of the fields above. A series is read by the first group that fits most of its names.
_PLAIN_LAYOUTS = ("YMD", "DNY", "NDY")
_LAYOUTS = (("DMY", "MDY"), ("ymd", "dmy", "mdy"), ("md", "dm", "ND", "DN"), ("MY", "YN"), ("N",))
_CLEARLY_SHORTER = 4  # a reading that spans this many times the days of another is no rival to it
_REGULAR = timedelta(days=8)  # numbers that would be dates further apart than this may be no dates at all
_APART = timedelta(minutes=1)  # files that were written closer together were copied or checked out
_HASH = re.compile(r"(?<![a-z\d])g?(?!\d*(?:feb|dec)\d*(?![a-z\d]))(?=\d*[a-f])(?=[a-f]*\d)([a-f\d]{6,40})(?![a-z\d])")
_COUNTER = re.compile(
    r"(?:^|[/#]|(?<![a-z])(?:n|r|v|b|ci|run|night(?:ly)?|build|day|week|job|pipeline|rev|commit|version|release))\W?_?$"
)
_PRERELEASE = re.compile(r"([.v]\d+)[-._]?(?:rc|alpha|beta|dev)(?![a-z])")


class Clues(Struct, frozen=True):
    """`path` is without the file's endings."""

    path: str
    captured: datetime | None = None
    modified: datetime | None = None


class _Reading(Struct, frozen=True):
    basis: OrderBasis
    places: list[int]
    doubt: OrderDoubt | None = None
    overrules: bool = True  # it is better evidence than the order in which someone listed the runs


def put_in_order(runs: Sequence[Clues], *, listed: bool) -> tuple[list[int], Order]:
    """Give the runs' places, the oldest first. `listed` says that they came as a list, and not from a folder.

    A list in alphabetical order is taken for a shell's, which says nothing about time.
    """
    paths, given = [run.path for run in runs], list(range(len(runs)))
    chosen = listed and not _is_alphabetical(paths)
    names = _read_dates(paths) or _read_numbers(paths) or _read_words(paths)
    if chosen and (names is None or names.doubt or not names.overrules or names.places == given):
        disagrees = names is not None and names.basis in ("dates", "words") and names.places != given
        names = _Reading("given", given, "contradicted" if disagrees else None)
    if len({run.captured for run in runs} - {None}) == len(runs):
        places = _sort([run.captured for run in runs])
        disagrees = names is not None and not names.doubt and names.places != places
        if names and disagrees and order_runs([paths[place] for place in names.places]) == given:
            return names.places, Order(names.basis, "contradicted")  # the old version is often captured second
        return places, Order("capture-times", "contradicted" if disagrees else None)
    if by_files := _sort_by_file_times(runs):
        if names is None:
            names = _Reading("file-times", by_files, "unknown")
        elif names.basis == "numbers" and not names.overrules and names.places != by_files:
            names = replace(names, doubt="ambiguous")  # as with process numbers, which wrap round
    names = names or _Reading("given", given, "unknown")
    return names.places, Order(names.basis, names.doubt, overruled=chosen and names.places != given)


def find_dates(runs: Sequence[Clues]) -> Sequence[datetime | None]:
    """Give each run's date, where its capture or its name states one in full."""
    if all(run.captured for run in runs):
        return [run.captured for run in runs]
    return next(iter(_list_datings([run.path for run in runs], _LAYOUTS[0])), [None] * len(runs))


def are_dated_apart(runs: Sequence[Clues]) -> bool:
    """Whether the files of a folder are of different days, as 11/28 and 11/29 are, and so no repeats of one run."""
    if all(run.captured for run in runs):
        times = sorted(run.captured for run in runs if run.captured)
        return any(new - old > timedelta(hours=12) for old, new in pairwise(times))
    if len({found[0] for run in runs if (found := _WEEKDAY.search(run.path.casefold()))}) > 1:
        return True
    datings = (dating for layouts in _LAYOUTS for dating in _list_datings([run.path for run in runs], layouts))
    return len({date.date() for date in next(datings, ()) if date}) > 1


def find_branches(names: Sequence[str]) -> list[str]:
    """Name each run's branch where the same dates or numbers recur under other words, as in main/7 and feature/7.

    Otherwise all are empty. A before and an after are no branches, since one follows the other.
    """
    plain = [re.sub(_MONTH_NAME, "", name) for name in _keep_counts(names)]
    words = [re.findall(r"[^\W\d_]+", name) for name in plain]
    shared = set(words[0]).intersection(*words)
    branches = ["-".join(word for word in own if word not in shared) or "the rest" for own in words]
    counts = Counter(numbers for _, numbers in set(zip(branches, _list_numbers(names), strict=True)) if numbers)
    side_by_side = sum(count > 1 for count in counts.values()) > 1 and not any(map(side_of, branches))
    return branches if side_by_side else [""] * len(names)


def _sort_by_file_times(runs: Sequence[Clues]) -> list[int] | None:
    written = sorted(run.modified for run in runs if run.modified)
    if len(written) < len(runs) or any(new - old <= _APART for old, new in pairwise(written)):
        return None
    return _sort([run.modified for run in runs])


def _is_alphabetical(paths: Sequence[str]) -> bool:
    """Shells differ in whether case and punctuation count."""
    spellings = paths, [path.casefold() for path in paths], [re.sub(r"[\W_]", "", path.casefold()) for path in paths]
    return any(list(names) == sorted(names) for names in spellings)


def _sort(keys: Sequence[Any]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _read_keys(basis: OrderBasis, paths: Sequence[str], keys: Sequence[Any]) -> _Reading:
    """A name without a key comes first if it is a baseline's, and otherwise last."""
    ends = [0 if key else -1 if order_runs([path, ""]) == [0, 1] else 1 for path, key in zip(paths, keys, strict=True)]
    full = [(end, key or ()) for end, key in zip(ends, keys, strict=True)]
    sure = len(set(full)) == len(full) and all(key or names_a_run(path) for path, key in zip(paths, keys, strict=True))
    return _Reading(basis, _sort(full), None if sure else "ambiguous")


def _read_dates(paths: Sequence[str]) -> _Reading | None:
    numbers = _list_numbers(paths)
    for layouts in _LAYOUTS:
        if datings := _list_datings(paths, layouts):
            best, *rivals = (
                _read_keys("dates", paths, [date and (date, rest) for date, rest in zip(dates, numbers, strict=True)])
                for dates in datings
                if _span(dates) <= _CLEARLY_SHORTER * _span(datings[0])
            )
            bare = layouts != _LAYOUTS[0] and not re.search(_MONTH_NAME, paths[0].casefold())
            if bare and _span(datings[0]) > _REGULAR * len(paths):
                rivals.append(_read_keys("numbers", paths, numbers))
            return best if all(rival.places == best.places for rival in rivals) else replace(best, doubt="ambiguous")
    return None


def _list_datings(paths: Sequence[str], layouts: Sequence[str]) -> list[Sequence[datetime | None]]:
    """List the readings that date the most names, if that is most of them; the one that spans the fewest days first."""
    names = [_HASH.sub("#", path.casefold()) for path in paths]
    datings: list[Sequence[datetime | None]] = []
    for layout in layouts:
        found = [next(_find_dates(name, (*_PLAIN_LAYOUTS, layout)), None) for name in names]
        # After a number that changes, as in night2_03-12, two more are rather a time of day.
        if "Y" in layout or len({tuple(re.findall(r"\d+", each[1])) for each in found if each}) == 1:
            dates = [each and each[0] for each in found]
            datings.append(dates if "y" in layout.lower() else _turn_the_year(dates))
    most = max((sum(map(bool, dates)) for dates in datings), default=0)
    return sorted((dates for dates in datings if sum(map(bool, dates)) == most > len(paths) / 2), key=_span)


def _find_dates(name: str, layouts: Sequence[str]) -> Iterator[tuple[datetime, str]]:
    """Yield each date, and the text before it."""
    for layout in layouts:
        fields = r"[-_./, ]{0,2}".join(_FIELDS[field] for field in layout)
        for found in re.finditer(rf"(?<!\d){fields}{_CLOCK}(?!\d)", name):
            parts = {"year": "2000", "day": "1"} | {key: text for key, text in found.groupdict().items() if text}
            if not parts["month"].isdigit():
                parts["month"] = str(_MONTHS.index(parts["month"][:3]) + 1)
            numbers: dict[str, Any] = {key: int(text) for key, text in parts.items()}
            with suppress(ValueError):
                yield datetime(**numbers | {"year": 2000 + numbers["year"] % 100}), name[: found.start()]


def _turn_the_year(dates: Sequence[datetime | None]) -> list[datetime | None]:
    """Without years, the series starts after its longest pause: January follows December."""
    days = sorted(date for date in dates if date)
    year = timedelta(days=366)
    _, start = max((new - old, new) for old, new in pairwise([days[-1] - year, *days]))
    return [date + year if date and date < start else date for date in dates]


def _span(dates: Sequence[datetime | None]) -> timedelta:
    known = [date for date in dates if date]
    return max(known) - min(known)


def _keep_counts(paths: Sequence[str]) -> list[str]:
    """Number the weekdays, and hide the hashes. One in 27 has digits alone, and is known by its length."""
    names = [_WEEKDAY.sub(lambda day: f"day{_WEEKDAYS.index(day[1])}", path.casefold()) for path in paths]
    lengths = {len(found) for name in names for found in _HASH.findall(name)}
    hidden = [_HASH.sub("#", name) for name in names]
    if len(lengths) != 1:
        return hidden
    alike = re.compile(rf"(?<![a-z\d])g?[a-f\d]{{{lengths.pop()}}}(?![a-z\d])")
    return [alike.sub("#", name) if name == own else own for name, own in zip(names, hidden, strict=True)]


def _list_numbers(paths: Sequence[str]) -> list[tuple[int, ...]]:
    """1.2-rc1 comes before 1.2, and that before 1.2.1."""
    found = [re.findall(r"\d{1,30}|\0", _PRERELEASE.sub("\\1\0", name)) for name in _keep_counts(paths)]
    return [(*(-2 if text == "\0" else int(text) for text in texts), -1) if texts else () for texts in found]


def _read_numbers(paths: Sequence[str]) -> _Reading | None:
    """The numbers count the runs if the names agree up to the first that differs. Otherwise they may be anything."""
    numbers = _list_numbers(paths)
    if len(set(numbers) - {()}) < 2:
        return None
    names = [name for name, own in zip(_keep_counts(paths), numbers, strict=True) if own]
    shared = count_shared(own for own in numbers if own)
    leads = {"".join(re.split(r"(\d+)", name)[: 2 * shared + 1]) for name in names}
    reading = _read_keys("numbers", paths, numbers)
    if len(leads) > 1 and not all(re.fullmatch(r"\D{0,8}\d+(\.\d+)+.*", name) for name in names):
        return _read_words(paths) or replace(reading, doubt="ambiguous")
    if not any(map(str.isdigit, "".join(paths))):  # weekdays alone, of which any may be the latest
        return replace(reading, doubt="ambiguous")
    return replace(reading, overrules=_COUNTER.search(min(leads)) is not None)


def _read_words(paths: Sequence[str]) -> _Reading | None:
    """Words such as "before" and "after" order two versions, but not the runs of each."""
    if (places := order_runs(paths)) is None:
        return None
    keys = list(zip(places, _list_numbers(paths), strict=True))
    return replace(_read_keys("words", paths, keys), overrules=False)
