"""Copies a binary report without what it says about the user and their machine, so that it can go on a ticket."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ncuinsight.loaders.binary.container import fields_of, outline_of, read_header

# Field numbers in ProfilerReport.proto. Whatever is not named here is left out, so a new field cannot leak.
_KEPT_OF_BLOCK = (1, 2, 4, 5, 7, 8, 9)  # counts, the payload's size and the metrics' names
_KEPT_OF_SESSION = (1, 2, 5, 6, 8)  # the process id, the time, the GPU and the tools' versions
_SESSION, _PROCESS, _COMMAND_LINE = 3, 6, 11
_PROCESS_ID, _PROCESS_NAME = 1, 3

_NAME = rb"[\w.+@~=(),'&\x80-\xff -]+"
_SUFFIX = rb"\.(?i:cu[hf]?|[ch](?:pp|xx|c|h)?|[it]pp|inl|inc|py|f(?:or|\d\d)?|jl|rs|ptx)(?![A-Za-z])"
_FILE = rb"[/\\][\w.+\x80-\xff-]+(?: \w[\w.-]*)*" + _SUFFIX
_FOLDER_OF_A_SOURCE = re.compile(rb"(?:/%s)+(?=%s)" % (_NAME, _FILE))
_FOLDER_OF_A_LINE_TABLE = re.compile(
    rb"/(?<=[\0\1]/)(?=(?:\w\w?/)?[A-Za-z]{3})[\w-]+(?:(?!%s)/%s)+(?=\0)" % (_FILE, _NAME)
)
_FOLDER_ON_A_DRIVE = re.compile(rb":(?<=[A-Za-z]:)((?:(?!%s)[/\\]%s)+)(?=\0|%s)" % (_FILE, _NAME, _FILE))
# These tell a library's source from the user's, and say nothing about the user.
_PUBLIC = re.compile(
    rb"\.*|[A-Z]:|usr|local|bin|include|targets|(site|dist)-packages|\.julia|packages|CUDA|(cuda|v)[\d.-]*"
    rb"|crt|c\+\+|cccl|cub|thrust|cooperative_groups|cute|cutlass"
)
_SHORTEST_MASKED = 6  # a shorter string could occur in machine code by chance


def shareable(report: Path, command_line: str, *, with_code: bool) -> bytes:
    """Give the report's whole blocks, with no host, environment or folder, and `command_line` for the real one."""
    (first, *blocks), parts = outline_of(report).blocks, list[bytes]()
    folders = {os.fsencode(Path.cwd()), os.fsencode(Path("~").expanduser())}
    with report.open("rb") as stream:
        parts.append(stream.read(first.end))
        for block in blocks:
            if block.has_code and not block.results and not with_code:
                continue
            stream.seek(block.start)
            fields = list(fields_of(read_header(stream)))
            program = dict(_inner(dict(fields).get(_PROCESS))).get(_PROCESS_NAME)
            folders.add(program.rpartition(b"/")[0] if isinstance(program, bytes) else b"")
            header = _encoded(_public_fields(fields, command_line))
            parts += [len(header).to_bytes(4, "little"), header, stream.read(block.end - stream.tell())]
    return mask_folders(b"".join(parts), folders)


def _public_fields(fields: Iterable[tuple[int, int | bytes]], command: str) -> Iterator[tuple[int, int | bytes]]:
    for number, value in fields:
        if number in _KEPT_OF_BLOCK:
            yield number, value
        elif number == _PROCESS:
            yield number, _encoded(field for field in _inner(value) if field[0] == _PROCESS_ID)
        elif number == _SESSION:
            kept = [field for field in _inner(value) if field[0] in _KEPT_OF_SESSION]
            yield number, _encoded([*kept, (_COMMAND_LINE, command.encode())])


def mask_folders(report: bytes, folders: set[bytes]) -> bytes:
    """Replace each folder's name by one as long, so that line tables stay valid and still lead to the source text."""
    salt = os.urandom(16)

    def mask(part: re.Match[bytes]) -> bytes:
        name = part[0]
        return name if _PUBLIC.fullmatch(name) else hashlib.shake_128(salt + name).hexdigest(len(name))[::2].encode()

    kinds = (_FOLDER_OF_A_SOURCE, _FOLDER_OF_A_LINE_TABLE, _FOLDER_ON_A_DRIVE)
    found = folders.union(*(kind.findall(report) for kind in kinds))
    known = sorted((folder for folder in found if len(folder) >= _SHORTEST_MASKED), key=len, reverse=True)
    pattern = re.compile(b"|".join(map(re.escape, known)) or rb"(?!)")
    return pattern.sub(lambda folder: re.sub(rb"[^/\\]+", mask, folder[0]), report)


def _inner(value: int | bytes | None) -> Iterator[tuple[int, int | bytes]]:
    return fields_of(value if isinstance(value, bytes) else b"")


def _encoded(fields: Iterable[tuple[int, int | bytes]]) -> bytes:
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
