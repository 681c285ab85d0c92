"""Collects one file's printed values, and turns them into numbers in base units once its locale is known."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ncuinsight.loaders.captions import Captions
from ncuinsight.loaders.disclosure import quote_excerpt
from ncuinsight.loaders.formats.stray_tables import HEADINGS_THAT_WORK, quote_all
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import Field, base_unit, find_field
from ncuinsight.loaders.values.locale_numbers import DecimalMarks, Number, split_number
from ncuinsight.loaders.values.units import COUNT, Unit, parse_unit
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.sanitise import quoted

_WHOLE = frozenset(
    {"block_size", "grid_size", "registers_per_thread", "registers_per_sm", "instructions", "instructions_issued"}
    | {f"{shape}_{axis}" for shape in ("block", "grid") for axis in "xyz"}
)
_NO_VALUE = frozenset(
    {"", "-", "--", "–", "—", "?", "n/a", "na", "#n/a", "none", "null", "no data", "inf", "tbd", "<overflow>"}
)
_DURATIONS = frozenset({"duration_ns", "duration_min", "duration_max"})
_LARGEST_BARE_PERCENTAGE = 105  # counters overshoot a little; more is a rate in some unit
_SHARED_MEMORY_UNIT = 128
_LARGEST_TYPED = {"registers_per_thread": 255, "achieved_occupancy_pct": 105, "theoretical_occupancy_pct": 100}
# ncu divides counters from different replay passes, so a measured share can exceed 100%.
_LARGEST_PRINTED = {key: 1000 for key, metric in CATALOGUE.items() if metric.unit == "%" and "hit_rate" not in key}
_LARGEST_PRINTED |= {"theoretical_occupancy_pct": 100, "achieved_occupancy_pct": 200, "registers_per_thread": 256}
# After a value: its spread, or a remark in brackets, such as ncu's count of instances or someone's "(-21%)".
_REMARK = re.compile(r"(?:±|\+/?-) ?[\d.,]+%?|[({].*|(?<=[\w%])[,; ]+(?:[-+][\d.]+ ?%|[\d.]+[x×]).*")
_SHARE_IN_BRACKETS = re.compile(r"[^%(]*\((\d[\d.,]* ?%)\)")


class _Undecided(NamedTuple):
    builder: LaunchBuilder
    field: Field
    unit: Unit
    number: Number
    text: str


class ValueParser:
    """`native` is for ncu's own output, whose habits settle some doubts; other tables were typed or reworked."""

    def __init__(self, captions: Captions, *, native: bool) -> None:
        self._captions = captions
        self.native = native
        self.builders: list[LaunchBuilder] = []
        self.delimiter = ""
        self.unknown_metrics: dict[str, None] = {}  # under ncu's own names
        self._notices: dict[tuple[str, str], str] = {}
        self._marks = DecimalMarks()
        self._undecided: list[_Undecided] = []

    def new_builder(self) -> LaunchBuilder:
        self.builders.append(self.unlisted_builder())
        return self.builders[-1]

    def unlisted_builder(self) -> LaunchBuilder:
        """For a launch that may yet turn out to be none."""
        return LaunchBuilder(caption=self._captions.take(), block_number=self._captions.block)

    def discard(self, builder: LaunchBuilder) -> None:
        for at in range(len(self.builders) - 1, -1, -1):
            if self.builders[at] is builder:
                del self.builders[at]
                return

    def warn(self, code: str, message: str, about: str = "") -> None:
        """Only the first warning of each code about one thing is kept."""
        self._notices.setdefault((code, about), message)

    def warn_unused(self, code: str, headings: list[str]) -> None:
        """For the columns or rows of a typed table that stand for nothing that we know."""
        part = code.removeprefix("unused-")
        names = quote_all(list(dict.fromkeys(headings)))
        if len(set(headings)) == 1:
            subject = f"the {part} {names} is"
        else:
            subject = f"the {part}s {names} are"
        self.warn(code, f"{subject} left out; we read headings such as {HEADINGS_THAT_WORK}", names)

    def notices(self) -> Iterator[tuple[str, str]]:
        return ((code, message) for (code, _), message in self._notices.items())

    def put(self, builder: LaunchBuilder, field: Field | None, text: str) -> None:
        """With no field, the value counts only as evidence: of the locale, or of a failed launch."""
        if field is None:
            self.observe(text)
            builder.not_a_number |= self.native and text.endswith("nan")
            return
        key = field.key
        if key in builder.metrics and builder.ranks.get(key, 0) <= field.rank:
            return
        parts = split_number(text)
        if parts is None:
            self._note_non_number(builder, field, text)
            return
        number, rest = parts
        if rest:
            if not field.unit and key.endswith("_pct") and (share := _SHARE_IN_BRACKETS.fullmatch(rest)):
                self.put(builder, field, share[1])  # as in "32 warps (50%)"
                return
            rest = _REMARK.sub("", rest).strip(" *")
        unit = self._unit_of(field, number, rest, text)
        if unit is None:
            return
        if rest:
            builder.with_own_unit |= {key}
        if field.rank or key in builder.ranks:
            builder.ranks[key] = field.rank
        self._marks.observe(key, number)
        if number.ambiguous:
            self._undecided.append(_Undecided(builder, field, unit, number, text))
        self._store(builder, field, unit, number)

    def put_duration_range(self, builder: LaunchBuilder, duration: Field, minimum: str, maximum: str) -> None:
        if duration.key == "duration_ns":
            self.put(builder, duration._replace(key="duration_min"), minimum)
            self.put(builder, duration._replace(key="duration_max"), maximum)

    def note_unknown(self, label: str) -> None:
        """ncu prints the mean, least and most beside each sum that was asked for."""
        stem, _, roll_up = label.rpartition(".")
        if roll_up not in {"avg", "min", "max"} or not find_field(f"{stem}.sum"):
            self.unknown_metrics[label] = None

    def observe(self, text: str) -> None:
        """Takes note of a number that we have no use for, as evidence of the locale."""
        if (parts := split_number(text)) and not parts[1]:
            self._marks.observe("", parts[0])

    def settle(self) -> None:
        """Decides the numbers such as "1,234", now that the whole file has been seen."""
        for builder, field, unit, number, text in self._undecided:
            if builder.ranks.get(field.key, 0) == field.rank and self._is_grouped(field, unit, number, text):
                self._store(builder, field, unit, number.as_grouped())
        self._undecided.clear()

    def _is_grouped(self, field: Field, unit: Unit, number: Number, text: str) -> bool:
        if unit.base == "%" or base_unit(field.key) == "%":
            return False
        if field.key in _WHOLE and not number.value.is_integer():
            return True
        if mark := self._marks.decimal_mark(field.key):
            return mark != number.mark
        if unit.scale == 1 and (self.native or unit.base in {"ns", "byte"}):
            return True  # ncu never prints three decimals, and nobody counts parts of these
        if number.mark == "." and (self.native or self.delimiter == ","):
            return False
        grouped = number.mark != ("," if self.delimiter == ";" else ".")
        self.warn(
            "ambiguous-number",
            f"{quote_excerpt(text)} under {quoted(field.title)} is ambiguous: it could be {number.value:g} or"
            f" {number.value * 1000:g}, and nothing in the file tells which; read as"
            f" {number.value * (1000 if grouped else 1):g}. Write it without grouping, or with four decimals",
            field.key,
        )
        return grouped

    def _store(self, builder: LaunchBuilder, field: Field, unit: Unit, number: Number) -> None:
        value, step = number.value, number.step * unit.scale
        if unit.scale != 1:
            value = float(f"{value * unit.scale:.15g}")
        if not 0 <= value <= self._largest(field.key):
            self.warn(
                "unreadable-value", f"{value:g} under {quoted(field.title)} cannot be, and is left out", field.key
            )
            builder.metrics.pop(field.key, None)
            return
        if unit.base == "byte" and 1 < step <= _SHARED_MEMORY_UNIT:
            value = _unrounded_size(value, step)
        builder.metrics[field.key] = value
        if field.key == "duration_ns":
            builder.duration_step_ns = float(f"{step:.15g}")

    def _largest(self, key: str) -> float:
        if key in _LARGEST_TYPED and not self.native:
            return _LARGEST_TYPED[key]
        return _LARGEST_PRINTED.get(key, 1e30)

    def _unit_of(self, field: Field, number: Number, rest: str, text: str) -> Unit | None:
        """The unit to apply, or None if the value must be left out."""
        unit, unit_text = field.unit, field.unit_text
        if rest:
            unit, unit_text = parse_unit(rest), rest
            if unit is None:
                self._warn_unreadable(field, text)
                return None
        expected = "ns" if field.key in _DURATIONS else base_unit(field.key)
        if not unit_text:
            return self._assumed_unit(field, expected, number)
        if unit and unit.base == expected:
            if not self.native and _is_binary_size(field, number, unit_text):
                return Unit("byte", 1024.0)
            return unit
        share_for_count = not self.native and unit == Unit("%") and field.key in CATALOGUE
        if expected == COUNT and (unit is None or unit.scale == 1) and not share_for_count:
            return Unit(COUNT)
        if not self.native or unit is None:
            message = f"{quoted(field.title)} is left out: {quote_excerpt(unit_text)} is not a unit of this quantity"
            self.warn("unknown-unit", message, field.key)
        return None

    def _assumed_unit(self, field: Field, expected: str, number: Number) -> Unit | None:
        if expected == COUNT or (expected == "%" and (number.value <= _LARGEST_BARE_PERCENTAGE or self.native)):
            return Unit(expected)
        whole = number.value.is_integer() or number.ambiguous
        if whole and expected == "byte" and (number.value == 0 or number.value >= 256 or number.ambiguous):
            return Unit(expected)
        if whole and "__" in field.title and expected != "%":
            self.warn("assumed-unit", f"{quoted(field.title)} has no unit; read as {expected}", field.key)
            return Unit(expected)
        example = {"ns": "ms", "byte": "bytes", "hz": "MHz"}.get(expected, "GB/s")
        message = f"{quoted(field.title)} is left out, as it has no unit; add one to its heading, such as ({example})"
        self.warn("unknown-unit", message, field.key)
        return None

    def _note_non_number(self, builder: LaunchBuilder, field: Field, text: str) -> None:
        word = text.strip().removeprefix("(!)").strip().casefold()
        if word in {"nan", "-nan", "-nan(ind)"}:
            # In a reworked table, nan is how pandas writes an empty cell.
            builder.not_a_number |= self.native
            builder.failed |= self.native and field.key == "duration_ns"
        elif word not in _NO_VALUE and not word.startswith("{"):
            self._warn_unreadable(field, text)

    def _warn_unreadable(self, field: Field, text: str) -> None:
        message = f"{quote_excerpt(text, 40)} under {quoted(field.title)} is not a number, and is left out"
        self.warn("unreadable-value", message, field.key)


def _is_binary_size(field: Field, number: Number, unit_text: str) -> bool:
    """Someone's "48 KB" of shared memory is 49,152 bytes, and so is the "49.15 KB" that they copied from ncu."""
    on_chip = "shared" in field.key or field.key == "carve_out_bytes"
    return on_chip and unit_text.casefold() == "kb" and number.value * 1024 % _SHARED_MEMORY_UNIT == 0


def _unrounded_size(value: float, step: float) -> float:
    """ncu prints 4,096 bytes as 4.10 Kbyte, and 4,100 would take up one more allocation unit."""
    aligned = float(round(value / _SHARED_MEMORY_UNIT) * _SHARED_MEMORY_UNIT)
    if abs(aligned - value) <= min(step, 10) / 2:
        return aligned
    return value
