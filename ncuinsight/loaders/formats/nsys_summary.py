"""Nsight Systems' summary of kernels, `nsys stats --report cuda_gpu_kern_sum`, as CSV, columns or a table."""

import re

from ncuinsight.loaders.formats.reader import Contents, Reader, report_cut
from ncuinsight.loaders.formats.rows import has_open_quote, is_ruler, split_row
from ncuinsight.loaders.values.fields import field_of
from ncuinsight.loaders.values.headings import Identity
from ncuinsight.loaders.values.value_parser import ValueParser
from ncuinsight.model.profile import NSYS

_HEADING = re.compile(r"\W*(total time|instances|avg|average|min|max|name)(?:imum)?(?: ?\((\w+)\))?\W*")
_NEEDED = {"total time", "instances", "avg", "min", "max", "name"}


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> Reader | None:
    """Its summaries of API calls, copies and NVTX ranges have other headings for the count or the name."""
    columns, unit = {}, "ns"
    for place, cell in enumerate(cells):
        if found := _HEADING.fullmatch(cell.casefold().replace("_", " ")):
            columns[found[1].replace("average", "avg")] = place
            unit = found[2] or unit
    if columns.keys() != _NEEDED:
        return None
    contents.tool = NSYS
    if columns["name"] == len(cells) - 1:  # counted from the end, as a shape's three numbers may be three cells
        columns["name"] = -1
    return _Summary(columns, len(cells), unit, delimiter, contents.printed)


class _Summary:
    native = True

    def __init__(self, columns: dict[str, int], width: int, unit: str, delimiter: str, parser: ValueParser) -> None:
        self._columns, self._width, self._delimiter, self._parser = columns, width, delimiter, parser
        self._duration = field_of("duration_ns", "Avg", unit)
        self._ended = False

    def feed(self, line: str) -> bool:
        if self._ended or is_ruler(line) or not line.strip(f'{self._delimiter} "\n'):
            return False
        cells = split_row(line, self._delimiter)
        if (
            not line.endswith("\n")
            and line.lstrip()[:1].isdigit()
            and (len(cells) < self._width or has_open_quote(line))
        ):
            report_cut(self._parser, drop_last=False)
            return True
        if len(cells) < self._width or not cells[self._columns["instances"]].strip()[:1].isdigit():
            self._ended = "**" in line or "Total Time" in line  # the next report's title or header
            return False
        row = {heading: cells[place].strip() for heading, place in self._columns.items()}
        builder = self._parser.new_builder()
        builder.identify(Identity.KERNEL, row["name"])
        builder.identify(Identity.INVOCATIONS, row["instances"])
        self._parser.put(builder, self._duration, row["avg"])
        self._parser.put_duration_range(builder, self._duration, row["min"], row["max"])
        return True

    def close(self) -> None:
        """Every row was complete in itself."""
