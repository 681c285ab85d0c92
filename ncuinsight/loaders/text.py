"""Reads a text file: takes off a log's prefixes, reads each rank's lines apart, and gathers their launches."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

from msgspec.structs import replace

from ncuinsight.errors import InputError, UnrelatedInput
from ncuinsight.loaders import limits
from ncuinsight.loaders.disclosure import show_tags
from ncuinsight.loaders.formats import (
    console,
    keyed_rows,
    long_table,
    nsight_python,
    nsys_summary,
    nvprof_text,
    transposed_table,
    visual_profiler,
    wide_table,
)
from ncuinsight.loaders.formats.build_log import BuildLog
from ncuinsight.loaders.formats.reader import Contents, Reader
from ncuinsight.loaders.formats.rows import delimiters_of, split_row
from ncuinsight.loaders.formats.stream import Stream
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.runs import label_runs
from ncuinsight.loaders.sources.decoding import cleaned
from ncuinsight.loaders.sources.html_tables import with_plain_tables
from ncuinsight.loaders.sources.json_logs import without_json
from ncuinsight.loaders.sources.line_prefixes import name_tags, split_tags
from ncuinsight.loaders.sources.wrapped_lines import Rejoiner
from ncuinsight.model.profile import Build, Notice, Profile
from ncuinsight.model.quantities import listing
from ncuinsight.model.run_labels import name_versions

# Formats that a header row starts, and formats that a line of text starts. The first to accept it wins.
TABLE_FORMATS = (
    nsight_python.start,
    nsys_summary.start,
    long_table.start,
    wide_table.start,
    keyed_rows.start,
    transposed_table.start,
)
LINE_FORMATS = (nvprof_text.start, visual_profiler.start, console.start)

# Trying every format on every line of a long log is slow, and nobody types a table so far down one.
_LINES_TRIED_IN_FULL = 10_000
_GLUED_HEADER = re.compile(r'(?<!,)"ID","Process ID"')  # a program's last line may lack its line break
_MOST_RANKS_NAMED = 8


def read_text(lines: Iterable[str], source: str, *, cut: bool = False) -> Profile:
    """`cut` says that the text is known to end early, so that an unfinished last line is not to be trusted."""
    streams = {"": Stream(source, _start)}
    build_log = BuildLog(source)
    unrecognised, rejoiner = 0, Rejoiner()
    for tag, line in rejoiner.rejoin(split_tags(with_plain_tables(cleaned(without_json(lines))))):
        if cut and not line.endswith("\n"):
            break
        if (stream := streams.get(tag)) is None:
            if len(streams) > limits.RANKS:
                cause = f"its lines carry more tags than the limit of {limits.RANKS:,} ranks"
                raise InputError(source, cause, "keep ncu's output apart from the job's with `--log-file`")
            stream = streams[tag] = Stream(source, _start, streams[""])
        message = stream.log.feed(line)
        if not message and (build_log.feed(line) or stream.take(line)):
            continue
        unrecognised += 1
        if unrecognised > limits.UNRECOGNISED_LINES:
            cause = f"more than the limit of {limits.UNRECOGNISED_LINES:,} lines hold no results"
            raise UnrelatedInput(source, cause, "keep ncu's output apart from the program's with `--log-file`")
        if not message:
            stream.try_formats(line, native_only=unrecognised > _LINES_TRIED_IN_FULL)
    profile = _gather(source, streams, tuple(build_log.builds))
    if rejoiner.unsure:
        text = f"{source}: its lines were wrapped, and some figures may be lost; attach the output as a file."
        return replace(profile, warnings=(*profile.warnings, Notice("wrapped", text)))
    return profile


def looks_like_profile(text: str) -> bool:
    """Would this pasted text load as profiler output or a build log?"""
    try:
        read_text(io.StringIO(text, newline=None), "text")
    except InputError:
        return False
    return True


def _start(line: str, contents: Contents) -> Reader | None:
    for start_text in LINE_FORMATS:
        if reader := start_text(line, contents):
            reader.feed(line)
            return reader
    if header := _GLUED_HEADER.search(line):
        line = line[header.start() :]
    for delimiter in delimiters_of(line):
        cells = split_row(line, delimiter)
        for start_table in TABLE_FORMATS if len(cells) > 1 else ():
            if table := start_table(cells, delimiter, contents, line):
                return table
    return None


def _gather(source: str, streams: dict[str, Stream], builds: tuple[Build, ...]) -> Profile:
    found = {tag: builders for tag, stream in streams.items() if (builders := stream.finish())}
    if not all(streams[tag].typed for tag in found):
        found = {tag: builders for tag, builders in found.items() if not streams[tag].typed}
    if not found and not builds:
        refusals = [stream.refusal() for stream in sorted(streams.values(), key=lambda stream: not stream.log.errors)]
        raise min(
            refusals, key=lambda refusal: isinstance(refusal, UnrelatedInput) or refusal.cause == "the file is empty"
        )
    silent = _silent_ranks(streams, found)
    telling = name_tags([*found, *silent])
    names = dict(zip([*found, *silent], show_tags(telling), strict=True))
    if len(found) > 1:
        _apply_tags(telling[: len(found)], [names[tag] for tag in found], list(found.values()))
    placed = [(streams[tag], builder) for tag, builders in found.items() for builder in builders]
    label_runs([builder for _, builder in placed], typed=all(streams[tag].typed for tag in found))
    shared = cache(lambda capture: capture)  # equal captures are one object
    places = _places([builder.number for _, builder in placed])
    launches = (
        builder.build(source, at, shared(stream.capture(builder)))
        for at, (stream, builder) in zip(places, placed, strict=False)
    )
    notices = [Notice(code, f"{source}: {text}.") for code, text in _notices(streams, names, silent if found else [])]
    return Profile(tuple(launches), builds, tuple(notices), (source,))


def _places(numbers: Sequence[int | None]) -> Iterator[int]:
    """Leave a gap where ncu's IDs have one, as after `ncu --import -k`: those launches are no neighbours."""
    steps = (1 if one is None or next_one is None else max(1, next_one - one) for one, next_one in pairwise(numbers))
    return accumulate(steps, initial=0)


def _apply_tags(tags: Sequence[str], ranks: Sequence[str], launches: Sequence[Sequence[LaunchBuilder]]) -> None:
    """Tags such as "old" and "new" name versions, as a CI job's steps may. Any others name ranks."""
    versions = name_versions(tags)
    # Where no rank has two captions, they are each rank's own chatter.
    one_run = all(len({builder.caption for builder in builders}) == 1 for builders in launches)
    for tag, rank, builders in zip(tags, ranks, launches, strict=True):
        for builder in builders:
            if versions:
                builder.caption = (tag,)
            else:
                builder.rank, builder.caption = rank, () if one_run else builder.caption
                builder.host = tag if "host" in rank else builder.host


def _silent_ranks(streams: dict[str, Stream], found: Collection[str]) -> list[str]:
    """The tags without results: those under which ncu started, and the job's other ranks."""
    tags = list(filter(None, streams))
    return [
        tag
        for tag, name in zip(tags, show_tags(name_tags(tags)), strict=True)
        if tag not in found and (streams[tag].log.from_profiler or name.startswith("rank "))
    ]


def _notices(streams: dict[str, Stream], names: dict[str, str], silent: list[str]) -> Iterator[tuple[str, str]]:
    """What several ranks have to say is said once."""
    speakers: dict[tuple[str, str], list[str]] = {}
    for tag, stream in streams.items():
        for notice in stream.notices() if tag in names or len(streams) == 1 else stream.log.notices():
            speakers.setdefault(notice, []).extend([names[tag]] if tag in names and len(names) > 1 else [])
    for (code, text), ranks in speakers.items():
        yield code, f"{text} ({_listed(ranks)})" if ranks else text
    if silent:
        yield "missing-rank", f"there are no results for {_listed([names[tag] for tag in silent])}"


def _listed(ranks: list[str]) -> str:
    more = len(ranks) - _MOST_RANKS_NAMED
    return listing(ranks[:_MOST_RANKS_NAMED] + [f"{more} more"] * (more > 0))
