"""What ncu prints to a terminal, in the old and new layouts, whole or as a pasted excerpt."""

import re

from ncuinsight.loaders.formats.console_lines import (
    PARAGRAPH,
    PROCESS,
    SIGNATURE,
    Row,
    is_kernel_heading,
    read_kernel_heading,
    read_paragraph,
    side_by_side,
    split_metric,
)
from ncuinsight.loaders.formats.reader import Contents, RowHistory, report_cut
from ncuinsight.loaders.formats.rows import is_ruler
from ncuinsight.loaders.formats.user_tables import describes_launches, read_whole_columns
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import Field, find_field
from ncuinsight.loaders.values.headings import Identity, column_of
from ncuinsight.model.run_labels import names_a_run, order_runs, side_of

_NVTX_RANGE = re.compile(r"<\d+,(.*)>")
_PARAGRAPH_INDENT = " " * 7
_LONGEST_PARAGRAPH = 100
_LONGEST_CAPTION = 5


def start(line: str, contents: Contents) -> "Console | None":
    text = line.strip()
    if text.startswith("Section: ") or _is_table_heading(text) or PROCESS.fullmatch(text) or is_kernel_heading(text):
        return Console(contents, native=True)
    row = split_metric(side_by_side(text)[0], summary=False)
    field = find_field(row.label, row.unit) if row else None
    unmistakable = field and ("__" in field.title or " " in field.title or field.unit)
    if unmistakable or (row and _listed_field(text, row)):
        return Console(contents, native=False)
    return None


def _listed_field(text: str, row: Row) -> Field | None:
    """People also list values in their own words, as in "regs: 64". With quotes, it is JSON or code."""
    column = column_of(row.label.lstrip("-* "), row.unit) if ":" in text and '"' not in text else None
    return column if isinstance(column, Field) else None


def _is_table_heading(text: str) -> bool:
    """With "Before" and "After" in place of "Metric Value", it heads a table that someone put together."""
    words = text.split() if text.startswith("Metric Name") else []
    return words[2:4] == ["Metric", "Unit"] and not any(map(names_a_run, words[4:]))


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


class Console:
    """Text that began with a bare row is not `native`: it may yet turn out to be a program's own output."""

    def __init__(self, contents: Contents, *, native: bool) -> None:
        self.native = native
        self._contents = contents
        self._parser = contents.printed if native else contents.typed
        self._builder: LaunchBuilder | None = None
        self._builders: list[LaunchBuilder] = []
        self._host: str | None = None
        self._processes = 0
        self._process = self._program = ""
        self._section = self._table = ""
        self._summary = self._in_table = self._cut = False
        self._values: dict[tuple[str, str, str], str] = {}
        self._sections: set[str] = set()
        self._fields: set[Field] = set()  # of text that is not native
        self._in_own_words = False
        self._history = RowHistory()
        self._paragraph: list[str] = []
        self._after_gap = False
        self._ruler_width = self._row_width = self._indent = 0

    def feed(self, line: str) -> bool:
        text = line.strip()
        if self._paragraph and self._continues_paragraph(line, text):
            if _indent_of(line) >= self._indent:  # further left stands the program's own output
                self._paragraph.append(text)
            self._after_gap = False
            return True
        if not text:
            self._after_gap = True
            return True
        self._end_paragraph()
        if is_ruler(text):
            self._in_table = False
            self._ruler_width = len(line.rstrip())
            return True
        if self._in_table and not line.endswith("\n") and len(line.rstrip()) < self._row_width == self._ruler_width:
            self._cut = text != "```"  # values are right-aligned, so this one has lost digits
            return True
        self._indent, self._after_gap = _indent_of(line), False
        return self._read_heading(text) or sum(self._read_row(line, part) for part in side_by_side(text)) > 0

    def close(self) -> None:
        self._end_paragraph()
        named = {(each.caption, each.block_number) for each in self._builders if each.kernel}
        strays = any(not each.kernel and (each.caption, each.block_number) in named for each in self._builders)
        if self._processes > 1 and strays:
            cause = "several processes seem to have written at once, so their figures cannot be told apart"
            self._parser.warn(
                "mixed-ranks", f"{cause}; tag the lines, as `srun --label` does, or use a --log-file each"
            )
            for builder in self._builders:
                self._parser.discard(builder)
        elif not self.native:
            self._drop_chance_matches()
            read_whole_columns(self._builders, list(self._fields))
        elif self._builder and not self._history.rows:
            self._parser.discard(self._builder)
            if len(self._builders) > 1:
                report_cut(self._parser, drop_last=False)
        elif self._cut or self._history.stops_early:
            report_cut(self._parser, drop_last=self._in_table and not self._history.matches_previous)

    def _drop_chance_matches(self) -> None:
        """A duration alone could be anyone's, and so could one label among other text."""
        rows = self._history.rows
        named = self._builder is not None and bool(self._builder.kernel)
        too_few = not named and len(set(rows)) < 2 and not any("__" in label for label in rows)
        if too_few or (self._in_own_words and not describes_launches(list(self._fields), [])):
            for builder in self._builders:
                self._parser.discard(builder)

    def _read_heading(self, text: str) -> bool:
        if paragraph := PARAGRAPH.match(text):
            self._paragraph = [paragraph[1]]
        elif text.startswith("Section: "):
            self._begin_section(text.removeprefix("Section: "))
        elif text.startswith("Table Name : "):
            self._table = text.removeprefix("Table Name : ")
        elif _is_table_heading(text):
            self._summary = "Average" in text
        elif process := PROCESS.fullmatch(text):
            self._process, self._program, self._host = process.groups()
            self._processes += 1
        elif is_kernel_heading(text):
            self._become_native()
            read_kernel_heading(text, self._begin_launch())
            self._section = self._table = ""
            self._summary = "Invocations" in text
        elif self._builder and not self._section and (nvtx := _NVTX_RANGE.fullmatch(text)):
            self._builder.nvtx += (nvtx[1],)
        else:
            return False
        return True

    def _begin_launch(self) -> LaunchBuilder:
        if self._builder and not self._history.rows:
            self._parser.discard(self._builder)
        self._builder = self._parser.new_builder()
        self._builder.host, self._builder.process = self._host, self._process
        self._builder.identify(Identity.PROGRAM, self._program)
        # People keep the kernel's name and delete the rest of its line.
        if SIGNATURE.fullmatch(signature := self._contents.take_stray_line().strip(" \t\n`#*:")):
            self._builder.identify(Identity.FUNCTION, signature)
        self._builders.append(self._builder)
        self._history.begin_launch()
        self._values.clear()
        self._sections.clear()
        return self._builder

    def _become_native(self) -> None:
        if not self.native:
            self._drop_chance_matches()
            self.native, self._parser = True, self._contents.printed
            self._builder, self._builders, self._history = None, [], RowHistory()

    def _begin_section(self, title: str) -> None:
        if len(set(self._history.rows)) < 2:  # else an excerpt began below its first section's title, and carries on
            self._become_native()
        if self._builder is None or title in self._sections or self._is_under_new_label():
            self._begin_launch()
        self._sections.add(title)
        self._section, self._table = title, ""

    def _read_row(self, line: str, text: str) -> bool:
        row = split_metric(text, summary=self._summary)
        if row is None:
            return False
        field = find_field(row.label, row.unit, self._table, self._history.repeats_of(row.label))
        if not self.native:
            if field is None and (field := _listed_field(text, row)):
                self._in_own_words = True
            self._fields |= {field} if field else set()
        if field is None and "__" not in row.label and not (self._section and "  " in text):
            return False
        if self.native and line.startswith("+  "):
            self._parser.warn("damaged-row", "this is a diff, whose + rows are left out; give the two files instead")
            return True
        if field is None and "__" in row.label:
            self._parser.note_unknown(row.label)
        self._in_table, self._row_width = True, len(line.rstrip())
        builder = self._builder_for(field, row.values[-1])
        self._history.add(row.label)
        self._parser.put(builder, field, row.values[-1])
        if field and self._summary:
            self._parser.put_duration_range(builder, field, row.values[0], row.values[1])
        return True

    def _builder_for(self, field: Field | None, value: str) -> LaunchBuilder:
        """In an excerpt that has lost its kernel lines, a row that comes again begins another launch."""
        if self._builder and not self._is_under_new_label():
            builder = self._builder
        else:
            builder = self._begin_launch()
        if field and not self._table and "Roofline" not in self._section:
            row = self._section, field.key, field.title
            if row in self._values and not (self._section and builder.kernel and self._values[row] == value):
                builder = self._begin_launch()
            self._values[row] = value
        return builder

    def _is_under_new_label(self) -> bool:
        """An excerpt that names no kernel may show other rows of another run."""
        builder, captions = self._builder, self._contents.captions
        if builder is None or not self._history.rows or (builder.kernel and captions.in_a_log):
            return False
        if (caption := captions.label) == builder.caption:
            return False
        label = ", ".join(caption)
        named = side_of(label) if builder.kernel else names_a_run(label)
        return bool(named) and order_runs([", ".join(builder.caption), label]) is not None

    def _continues_paragraph(self, line: str, text: str) -> bool:
        if not text or is_ruler(text) or PARAGRAPH.match(text) or text.startswith(("Section: ", "```")):
            return False
        if self._after_gap and _indent_of(line) < self._indent + len("OPT   "):
            return False  # a terminal within a terminal doubles every line break, so a gap alone ends nothing
        ends_paragraph = text.endswith(".") or "://" in text
        like_a_caption = text.endswith(":") or len(text.split()) <= _LONGEST_CAPTION
        if like_a_caption and not (line[0].isspace() or ends_paragraph) and names_a_run(text):
            return False
        if is_kernel_heading(text) or PROCESS.fullmatch(text) or len(self._paragraph) > _LONGEST_PARAGRAPH:
            return False
        if line.startswith(_PARAGRAPH_INDENT):
            return True
        row = split_metric(text, summary=self._summary)
        return not (row and find_field(row.label, row.unit))

    def _end_paragraph(self) -> None:
        if self._paragraph and self._builder:
            self._builder.advice.append(read_paragraph(self._paragraph))
        self._paragraph = []
