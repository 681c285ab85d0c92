"""ncu's source page as CSV. It has the machine code of launches that another page describes."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct, field

from ncuinsight.errors import EXPORT_AGAIN, InputError
from ncuinsight.loaders.instructions import COUNTERS, Row
from ncuinsight.model.catalogue import STALL_TITLES

_START = re.compile(r'"(Kernel Name|File Path)","[^\n]*\n"(Address|Function Name)","')
_LINES_BEFORE = 4  # ncu may print a warning or two first
_ADDRESS = re.compile(r"0x[0-9a-f]{1,16}")
_SHORT_STALLS = {
    "dispatch": "dispatch_stall",
    "imc": "imc_miss",
    "lg": "lg_throttle",
    "long_sb": "long_scoreboard",
    "math": "math_pipe_throttle",
    "mio": "mio_throttle",
    "no_inst": "no_instruction",
    "short_sb": "short_scoreboard",
    "sleep": "sleeping",
    "tex": "tex_throttle",
    "warpgroup_arrive": "gmma",
}
_STALLS = {f"stall_{name}": reason for name, reason in ({one: one for one in STALL_TITLES} | _SHORT_STALLS).items()}
_COUNTS = {name: key for key, counter in COUNTERS.items() for name in counter}


class Section(Struct):
    """The instructions of one function; where the page shows source too, only those from one file."""

    function: str
    path: str | None
    rows: list[Row] = field(default_factory=list)
    texts: dict[int, str] = field(default_factory=dict)


class SourcePage(InputError):
    """By itself it is refused. Beside the launches that it belongs to, it gives them their machine code."""

    def __init__(self, source: str, lines: Iterable[str]) -> None:
        super().__init__(source, "this is the source page of a report, which has no launch metrics", EXPORT_AGAIN)
        self.sections = list(_read_sections(lines))


def is_source_page(lines: Iterable[str]) -> bool:
    return _START.search("".join(islice(lines, _LINES_BEFORE))) is not None


def _read_sections(lines: Iterable[str]) -> Iterator[Section]:
    section, path, line, headings = Section("", None), None, None, list[str]()
    for text in lines:
        cells = _split(text, len(headings))
        if cells[0] == "File Path":
            path = cells[1]
        elif cells[0] in ("Kernel Name", "Function Name"):
            section, line, headings = Section(cells[1], path), None, []
            yield section
        elif cells[0] in ("Address", "Line No") and "Address" in cells[:3]:
            headings = cells
            place = headings.index("Address")
            counts, stalls = (
                [(at, keys[one]) for at, one in enumerate(cells) if one in keys] for keys in (_COUNTS, _STALLS)
            )
        elif headings and len(cells) == len(headings) and _ADDRESS.fullmatch(cells[place]):
            numbers = _read_numbers(cells, counts), _read_numbers(cells, stalls)
            section.rows.append(Row(int(cells[place], 16), cells[place + 1], section.path, line, *numbers))
        elif cells[0].isascii() and cells[0].isdigit() and len(cells[0]) < 10:
            line = int(cells[0])
            section.texts[line] = cells[1]


def _split(text: str, columns: int) -> list[str]:
    """ncu quotes every cell, but does not escape the quotes in a line of source."""
    text = text.strip().removesuffix(",")
    cells = text[1:-1].split('","')
    if columns and len(cells) > columns:
        extra = len(cells) - columns
        cells[1 : 2 + extra] = ['","'.join(cells[1 : 2 + extra])]
    return cells + [""] * (len(cells) < 2)


def _read_numbers(cells: list[str], columns: list[tuple[int, str]]) -> dict[str, int]:
    """All are whole numbers, so whatever the locale puts among the digits only groups them."""
    numbers = ((key, re.sub(r"[^0-9]", "", cells[at])[:20]) for at, key in columns if cells[at] != "0")
    return {key: int(digits) for key, digits in numbers if digits}
