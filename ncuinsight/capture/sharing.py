"""Copies a binary report without what it says about the user and their machine, so that it can go on a ticket.

The copy is built from the fields that are named here, so one that ncu adds later cannot leak. The numbers are those of
ProfilerReport.proto, which ships with Nsight Compute.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from ncuinsight.capture.cubins import Folders, strip_cubin
from ncuinsight.loaders.binary.container import fields_of, outline_of, read_header

Field = tuple[int, int | bytes]
Copier = Callable[[Any], int | bytes | None]  # of a field's value; None leaves it out

_SOURCES, _KERNELS, _COMMAND_LISTS, _PAYLOAD_SIZE = 1, 2, 8, 5  # in a block's header
_MESSAGE, _TYPE, _ERROR = 1, 2, 3  # in what a rule says


def shareable(report: Path, command_line: str, *, with_code: bool) -> bytes:
    """Give the report's whole blocks, with no host, environment or folder, and `command_line` for the real one."""
    (first, *blocks), folders = outline_of(report).blocks, Folders()
    # The process id, the time, the GPU and the tools' versions.
    session = _only(1, 2, 5, 6, 8, changed={11: lambda _: command_line.encode()})
    header_of = _only(_KERNELS, _COMMAND_LISTS, 4, changed={3: session, 6: _only(1)})  # the metrics' names, the process
    files = _only(changed={1: _only(2, changed={1: folders.mask_path})})
    source = _only(1, 5, 6, 7, 9, changed={4: lambda cubin: strip_cubin(cubin, folders), 8: files})
    marker = _only(1, 2, 3, 4, 5, changed={6: folders.mask_path})
    rule = _only(1, 2, 4, changed={3: _only(changed={1: _unless_an_error}), 5: marker})
    # Names, shapes, metrics, sections, NVTX and the GPU's state; no comments or call stacks.
    kernel = _only(
        *range(1, 12), 13, 14, 16, 17, *range(20, 28), 29, 30, 31, 33, 34, 36, changed={15: source, 19: rule}
    )
    command_list = _only(1, 2, *range(4, 8), *range(9, 16), *range(17, 21), 23, 24, 26, changed={21: rule})

    with report.open("rb") as stream:
        parts = [stream.read(first.end)]
        for block in blocks:
            stream.seek(block.start)
            counts = dict(fields_of(header := read_header(stream)))
            sources = [source(message) for message in _messages(stream, counts.get(_SOURCES)) if with_code]
            results = [*map(kernel, _messages(stream, counts.get(_KERNELS)))]
            results += map(command_list, _messages(stream, counts.get(_COMMAND_LISTS)))
            payload = b"".join(map(_sized, sources + results))
            parts += [_sized(header_of(header) + _encoded([(_SOURCES, len(sources)), (_PAYLOAD_SIZE, len(payload))]))]
            parts += [payload]
    return b"".join(parts)


def _only(*kept: int, changed: Mapping[int, Copier] | None = None) -> Callable[[bytes], bytes]:
    """Make a function that copies a message with these fields alone."""
    copiers: dict[int, Copier] = {**dict.fromkeys(kept, lambda value: value), **(changed or {})}

    def copy(message: bytes) -> bytes:
        fields = ((number, copiers[number](value)) for number, value in fields_of(message) if number in copiers)
        return _encoded((number, value) for number, value in fields if value is not None)

    return copy


def _unless_an_error(item: bytes) -> bytes | None:
    """A rule that fails quotes Python's traceback, with the user's home folder."""
    message = dict(fields_of(item)).get(_MESSAGE)
    return None if isinstance(message, bytes) and (_TYPE, _ERROR) in fields_of(message) else item


def _messages(stream: BinaryIO, count: int | bytes | None) -> Iterator[bytes]:
    for _ in range(count if isinstance(count, int) else 0):
        yield stream.read(int.from_bytes(stream.read(4), "little"))


def _sized(message: bytes) -> bytes:
    return len(message).to_bytes(4, "little") + message


def _encoded(fields: Iterable[Field]) -> bytes:
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
