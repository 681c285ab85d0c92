"""The kinds of line in ncu's console text: a kernel's heading, a metric's row, and a rule's paragraph."""

import re
import sys
from typing import NamedTuple

from ncuinsight.loaders.formats.ncu_advice import rule_of
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import find_field
from ncuinsight.loaders.values.headings import Identity
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.loaders.values.units import parse_unit
from ncuinsight.model.profile import NcuAdvice
from ncuinsight.model.run_labels import names_a_run

PARAGRAPH = re.compile(r"(?:OPT|WRN|INF|ERR|OK(?=   ))\s+(.*)")
PROCESS = re.compile(r"\[(\d+)\] ([^@]{1,300})@(\S+)")
SIGNATURE = re.compile(r"(?:void )?[A-Za-z_][\w:]*(?:<.{1,2000}>)?\([\w:<>*&, ]*\)")

_PLACE = re.compile(r", (?:Context \d+|Device \d+, CC |Invocations \d+$|Block Size \d+, Grid Size)")
_SHAPES = re.compile(r" ?(\(\d+, ?\d+, ?\d+\)) ?x ?(\(\d+, ?\d+, ?\d+\)),?$")
_DATE = re.compile(r", \d{4}-[^-]{2,8}-\d\d \d\d:\d\d:\d\d$")
_DETAILS = {
    Identity.DEVICE: re.compile(r"\bDevice (\d+)"),
    Identity.CC: re.compile(r"\bCC (\d+\.\d)"),
    Identity.INVOCATIONS: re.compile(r"\bInvocations (\d+)"),
    Identity.BLOCK: re.compile(r"\bBlock Size (\d+)"),
    Identity.GRID: re.compile(r"\bGrid Size (\d+)"),
}
_AFTER_HEADING = re.compile(r"\bCC \d+\.\d\W+(\w.*?)\W*$")
_ESTIMATE = re.compile(r"Est(?:\.|imated) (Local )?Speedup: (\d{1,9}(?:\.\d+)?)% ?")
_NUMBER = r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?|-?\d[\d.,'’\u00a0\u202f]*(?:[eE][-+]?\d+)?"
_LAST_VALUE = re.compile(rf"(?:^|(?<=[\s:=]))((?:\(!\) )?(?:n/a|-?nan|{_NUMBER}))\s?(%|[a-zA-Zµμ/]+)?$")
# After a value: ncu's list of instances, the GUI's difference from a baseline, or someone's comment.
_REMARK = re.compile(r"(?<=[\d%]) +(?:\([^()]*\)$|(?:<[-=]|←|#|//).*)")
_BRACKETED_UNIT = re.compile(r"(.+?) ?\[([^\[\]]+)\]")
_END_OF_HEADING = 200
_END_OF_ROW = 60


class Row(NamedTuple):
    """A summary's `values` are the minimum, maximum and average."""

    label: str
    unit: str
    values: tuple[str, ...]


def is_kernel_heading(text: str) -> bool:
    end = max(0, len(text) - _END_OF_HEADING)
    return "," in text and not text.startswith('"') and bool(_PLACE.search(text, end) or _SHAPES.search(text, end))


def read_kernel_heading(text: str, builder: LaunchBuilder) -> None:
    place = _PLACE.search(text, max(0, len(text) - _END_OF_HEADING))
    name, details = (text[: place.start()], text[place.start() :]) if place else (text, "")
    name = _DATE.sub("", name)
    if shapes := _SHAPES.search(name, max(0, len(name) - _END_OF_HEADING)):
        name = name[: shapes.start()]
        builder.identify(Identity.GRID, shapes[1])
        builder.identify(Identity.BLOCK, shapes[2])
    builder.identify(Identity.KERNEL, sys.intern(name.lstrip("/#*` ")))  # the marks of a comment
    if (remark := _AFTER_HEADING.search(details)) and names_a_run(remark[1]):
        builder.caption = (*builder.caption, remark[1])
    for role, pattern in _DETAILS.items():
        if found := pattern.search(details):
            builder.identify(role, found[1])


def side_by_side(text: str) -> list[str]:
    """Text copied from the GUI has two metrics on a line."""
    return re.split(r"(?<=[\d)])\t+(?=[A-Z#][^\t]*\t)", text) if "\t" in text else [text]


def split_metric(text: str, *, summary: bool) -> Row | None:
    """Works from the right, as pasting often collapses the spaces between the columns."""
    text = _REMARK.sub("", text)
    values: tuple[str, ...] = ()
    unit = ""
    for _ in range(3 if summary else 1):
        if not (found := _LAST_VALUE.search(text, max(0, len(text) - _END_OF_ROW))):
            return None
        values = found[1], *values
        text, unit = text[: found.start()].rstrip(" \t:="), found[2] or unit
    if len(text) > _END_OF_HEADING * 2:
        return None
    if unit:
        return Row(text, unit, values) if parse_unit(unit) else None
    if (bracketed := _BRACKETED_UNIT.fullmatch(text)) and not find_field(text):
        return Row(bracketed[1], bracketed[2], values)
    label, _, last = text.replace("\t", "  ").rpartition(" ")
    if split_number(last):
        return None  # a row of several launches
    if label.endswith(" ") or (label.strip("-* ") and parse_unit(last) and not find_field(text)):
        return Row(label.strip(), last, values)
    return Row(text, "", values)


def read_paragraph(lines: list[str]) -> NcuAdvice:
    text = " ".join(" ".join(lines).split())
    if estimate := _ESTIMATE.match(text):
        text = sys.intern(text[estimate.end() :])
        return NcuAdvice(rule_of(text), text, float(estimate[2]), "local" if estimate[1] else "global")
    return NcuAdvice(rule_of(text), sys.intern(text))
