"""Walks the blocks of a binary report. NVIDIA's library takes garbage for an empty one, and a cut one for whole."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec import Struct, field

from ncuinsight.model.names.languages import is_python
from ncuinsight.model.profile import Capture

MAGIC = b"NVR\0"

# Field numbers in ProfilerReport.proto, which ships with Nsight Compute.
_RESULT_COUNTS = (2, 7, 8, 9)
_CODE_COUNT, _SESSION, _STRINGS, _PAYLOAD_SIZE = 1, 3, 4, 5
_CREATED, _TARGET_SYSTEM, _VERSION, _COMMAND_LINE = 2, 4, 8, 11
_COMPUTER_NAME = 5
_LONGEST_HEADER = 64 * 2**20
_FIXED_WIDTHS = {1: 8, 5: 4}


class _Damaged(Exception):
    pass


class Block(NamedTuple):
    start: int
    end: int
    results: int
    has_code: bool
    has_strings: bool


class Outline(Struct):
    """`blocks` are the sound ones. The first is the file's header."""

    blocks: list[Block] = field(default_factory=list)
    whole: bool = True
    session: dict[str, str] = field(default_factory=dict)

    @property
    def results(self) -> int:
        return sum(block.results for block in self.blocks)

    @property
    def capture(self) -> Capture:
        command = self.session.get("command_line")
        version = self.session.get("version")
        # The default was `base` until 2026.1 made it `boost`.
        default_clock = version and ("base" if version < "2026.1" else "boost")
        return Capture(
            version=version,
            clock_control=command and _option(command, "clock-control", default_clock),
            cache_control=command and _option(command, "cache-control", "all"),
            replay_mode=command and _option(command, "replay-mode", "kernel"),
            host=self.session.get("host"),
            command_line=command,
            python=is_python(command or ""),
        )


def _option(command: str, name: str, default: str | None) -> str | None:
    found = re.search(rf"--{name}[ =]+\"?([a-z-]+)", command)
    if found:
        return found[1]
    if (
        "--config-file" in command and "--config-file off" not in command
    ):  # which may set the option where we cannot see it
        return None
    return default


def outline_of(path: Path) -> Outline:
    outline = Outline()
    with path.open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        stream.seek(len(MAGIC))
        try:
            read_header(stream)
            outline.blocks.append(Block(0, stream.tell(), 0, has_code=False, has_strings=False))
            while stream.tell() < size:
                block = _read_block(stream, size, outline.session)
                if _zeros_follow(stream):  # an interrupted copy leaves them, and they begin somewhere in this block
                    raise _Damaged
                outline.blocks.append(block)
        except _Damaged:
            outline.whole = False
    return outline


def _zeros_follow(stream: BinaryIO) -> bool:
    following = stream.read(4)
    stream.seek(-len(following), os.SEEK_CUR)
    return following == bytes(4)


def _read_block(stream: BinaryIO, size: int, session: dict[str, str]) -> Block:
    start = stream.tell()
    counts: dict[int, int] = {}
    has_strings = False
    for number, value in fields_of(read_header(stream)):
        if isinstance(value, int):
            counts[number] = value
        elif number == _SESSION:
            _read_session(value, session)
        elif number == _STRINGS:
            has_strings = bool(value)
    results, payload = sum(counts.get(number, 0) for number in _RESULT_COUNTS), counts.get(_PAYLOAD_SIZE, 0)
    if stream.tell() + payload > size or results > payload:
        raise _Damaged
    return Block(start, stream.seek(payload, os.SEEK_CUR), results, bool(counts.get(_CODE_COUNT)), has_strings)


def read_header(stream: BinaryIO) -> bytes:
    length = int.from_bytes(stream.read(4), "little")
    if not 0 < length <= _LONGEST_HEADER or len(header := stream.read(length)) < length:
        raise _Damaged
    return header


def _read_session(message: bytes, session: dict[str, str]) -> None:
    for number, value in fields_of(message):
        if not isinstance(value, bytes):
            if number == _CREATED:
                session.setdefault("created", str(value))
        elif number == _COMMAND_LINE and value:
            session.setdefault("command_line", value.decode(errors="replace"))
        elif number == _TARGET_SYSTEM and (host := _strings(value).get(_COMPUTER_NAME)):
            session.setdefault("host", host)
        elif number == _VERSION and (provider := _strings(value)).get(1) == "Nsight Compute Target":
            session.setdefault("version", provider.get(2, "").partition(" ")[0])


def _strings(message: bytes) -> dict[int, str]:
    return {number: value.decode(errors="replace") for number, value in fields_of(message) if isinstance(value, bytes)}


def fields_of(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """The fields of a protobuf message; a library for this much would cost more to import than the walk takes."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, kind = tag >> 3, tag & 7
        if kind in _FIXED_WIDTHS:
            at += _FIXED_WIDTHS[kind]
            continue
        value, at = _varint(message, at)
        if number == 0 or kind not in {0, 2} or (kind == 2 and at + value > len(message)):
            raise _Damaged
        yield number, value if kind == 0 else message[at : at + value]
        at += value if kind == 2 else 0


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, at + count + 1
    raise _Damaged
