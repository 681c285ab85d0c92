"""Reads the output of one process in one pass. A format is known by a line that starts it, so it can hold several."""

import re
from collections.abc import Callable, Iterator, Sequence

from ncuinsight.errors import EXPORT_AGAIN, InputError, UnrelatedInput
from ncuinsight.loaders.captions import Captions, as_caption
from ncuinsight.loaders.formats.console import Console
from ncuinsight.loaders.formats.profiler_log import ProfilerLog
from ncuinsight.loaders.formats.reader import Contents, Reader
from ncuinsight.loaders.formats.rows import is_ruler
from ncuinsight.loaders.formats.stray_tables import HEADINGS_THAT_WORK, quote_all, quote_heading
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import Field
from ncuinsight.loaders.values.headings import Identity, column_of
from ncuinsight.model.profile import NSYS, Capture
from ncuinsight.model.run_labels import is_bare_label

Start = Callable[[str, Contents], Reader | None]

_FEW_METRICS = 30
_MOST_SHOWN = 8
_NATIVE_WORDS = re.compile("Metric Name|Kernel |Section: |Context|Invocations|Calls|Duration|@")


def _key_under(heading: str) -> str | None:
    column = column_of(heading)
    return column.key if isinstance(column, Field) else None


def _refuse_table(source: str, header: list[str]) -> InputError:
    """Say what the table gives, and show it with the columns that it lacks."""
    known = [heading for heading in header if column_of(heading)]
    cause = f"this is a table of {quote_all(header)}"
    if not known:
        remedy = f"use headings such as {HEADINGS_THAT_WORK}"
        return UnrelatedInput(source, f"{cause}, with no heading that speaks of a kernel", remedy)
    columns = list(map(column_of, known))
    name = [] if Identity.KERNEL in columns else ["kernel"]
    time = [] if "duration_ns" in map(_key_under, known) else ["time (ms)"]
    shown = " | ".join([*name, *(quote_heading(heading).strip('"') for heading in header[:_MOST_SHOWN]), *time])
    cause += f"; we read {quote_all(known)}, which is too little to judge a kernel by"
    return UnrelatedInput(source, cause, f"give it a row for each launch, under the headings `| {shown} |`")


class Stream:
    def __init__(self, source: str, start: Start, untagged: "Stream | None" = None) -> None:
        self.log = ProfilerLog()
        self._contents: Contents = Contents(source, Captions(untagged._contents.captions if untagged else None))
        self._start = start
        self._reader: Reader | None = None

    def take(self, line: str) -> bool:
        """Whether the line belongs to the format that is being read."""
        if not (self._reader and self._reader.feed(line)) or line.isspace():
            return False
        self._contents.captions.end_of_prose()
        return True

    def try_formats(self, line: str, *, native_only: bool) -> None:
        """For a line that `take` declined."""
        contents = self._contents
        if not line.strip() or is_ruler(line) or (native_only and not _NATIVE_WORDS.search(line)):
            return
        contents.captions.in_a_log = self.log.from_profiler
        started = self._start(line, contents)
        if started and (started.native or not self._amid_profiler_output()):
            if self._reader:
                self._reader.close()
            self._reader = started
            contents.stray_tables.interrupt()
            contents.captions.end_of_prose()
        else:
            contents.stray_line = line
            contents.captions.feed(line)
            contents.stray_tables.feed(line)

    def finish(self) -> Sequence[LaunchBuilder]:
        """The launches. A program's own output can look like a typed table, so the profiler's comes first."""
        if self._reader:
            self._reader.close()
        contents = self._contents
        self._parser = contents.printed if contents.printed.builders or self.log.errors else contents.typed
        self._parser.settle()
        builders = [builder for builder in self._parser.builders if builder.metrics or self._parser.native]
        for builder in builders:
            below = contents.captions.from_below.get(builder.block_number)
            if below and not any(map(is_bare_label, builder.caption)):
                builder.caption = (*builder.caption, below)
        self._rank_by_process(builders)
        self._caption_by_process(builders)
        return builders

    def _caption_by_process(self, builders: Sequence[LaunchBuilder]) -> None:
        """A job that runs ncu several times says before each what it is, in words that need not look like a label."""
        if self.log.concurrent or len({builder.caption for builder in builders}) > 1:
            return
        processes = {builder.process for builder in builders}
        captions = {process: as_caption(self.log.announcements.get(process, "")) for process in processes}
        if len(captions) > 1 and all(captions.values()):
            for builder in builders:
                builder.caption = (*builder.caption, captions[builder.process])

    def _rank_by_process(self, builders: Sequence[LaunchBuilder]) -> None:
        """Where each rank sees only its own GPU, all are device 0. That they ran at once shows what they are."""
        processes = {builder.process for builder in builders}
        if len(processes) < 2 or not processes <= self.log.concurrent:
            return
        if len({(builder.program, builder.host, builder.device_index, builder.caption) for builder in builders}) == 1:
            for builder in builders:
                builder.rank = f"process {builder.process}"

    @property
    def typed(self) -> bool:
        return not self._parser.native

    def capture(self, builder: LaunchBuilder) -> Capture:
        if self.typed and self._contents.tool == "ncu":
            tool = "table"
        else:
            tool = self._contents.tool
        clock, cache = self.log.clock_control, self.log.cache_control
        command = next((part for part in builder.caption if "ncu " in part), None)
        return Capture(tool, None, clock, cache, host=builder.host, command_line=command, python=builder.python)

    def notices(self) -> Iterator[tuple[str, str]]:
        yield from self._parser.notices()
        yield from self.log.notices()
        contents = self._contents
        # A page holds hundreds that we have no use for. Among a few that someone pasted, or with no other, they
        # were the point.
        unknown, builders = self._parser.unknown_metrics, self._parser.builders
        known = max((len(builder.metrics) for builder in builders), default=0)
        the_point = len(unknown) + known <= _FEW_METRICS and (isinstance(self._reader, Console) or not known)
        if unknown and the_point and not any(each.not_a_number for each in builders):
            yield "unused-row", f"we have no use for {quote_all(list(unknown))}"
        if self.typed and self._parser.builders:
            for header in contents.stray_tables.headers:
                yield "unused-table", f"the table of {quote_all(header)} is left out; we read {HEADINGS_THAT_WORK}"
            return
        if self._parser.builders and (beside := self._find_table_beside_output()):
            cause = "beside a profiler's output, it is taken for the program's"
            remedy = "to have it read, give it as its own file"
            yield "unused-table", f"the table of {quote_all(beside)} is left out: {cause}; {remedy}"

    def _find_table_beside_output(self) -> list[str] | None:
        """In a log only one that speaks of kernels counts; in someone's post, any of times too."""
        contents = self._contents
        if contents.tool == NSYS:  # its other summaries
            return None
        strays = contents.stray_tables.headers
        for header in contents.tables_amid_output:
            if contents.typed.builders or header in strays:
                return header
        if self.log.from_profiler:
            return None
        return next((header for header in strays if "duration_ns" in map(_key_under, header)), None)

    def refusal(self) -> InputError:
        """Why there is no launch."""
        contents = self._contents
        cause = next((text for parser in (contents.printed, contents.typed) for _, text in parser.notices()), None)
        if cause and not self.log.errors:
            return InputError(contents.source, f"no launch could be read: {cause}", f"mend that, or {EXPORT_AGAIN}")
        refusal = self.log.refusal(contents.source)
        if not isinstance(refusal, UnrelatedInput):
            return refusal
        if self._amid_profiler_output():
            return InputError(contents.source, "the profiler's output ends before its first launch", EXPORT_AGAIN)
        if headers := contents.stray_tables.headers:
            return _refuse_table(contents.source, headers[0])
        return refusal

    def _amid_profiler_output(self) -> bool:
        """There, what merely looks like a typed table is the program's. A "Section:" line alone may be prose."""
        reader = self._reader
        if isinstance(reader, Console):
            return reader.native and any(each.kernel or each.metrics for each in self._contents.printed.builders[-2:])
        return reader is not None and reader.native
