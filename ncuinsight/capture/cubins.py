"""Strips a compiled module to its machine code, symbols and line table, and hides the folders that the table names."""

import re
import string
import struct
from collections.abc import Iterator
from itertools import cycle, product

# Left out, among others: constants and strings, which hold `__FILE__`; PTX; DWARF's variables; the compiler's options.
_KEPT = re.compile(
    rb"(\.nv\.(cap)?merc)?\.(text\..*|(sh)?strtab|symtab(_shndx)?|rela?\..*|debug_frame"
    rb"|nv\.(info(\..*)?|callgraph|compat|prototype|rel\.action)|note\.nv\.cu(info|ver))"
)
_LINE_TABLE = re.compile(rb"(\.nv\.merc)?\.debug_line")
# These tell a library's source from the user's, and say nothing about the user.
_PUBLIC = re.compile(
    rb"\.*|[A-Z]:|usr|local|bin|include|targets|(site|dist)-packages|\.julia|packages|CUDA|(cuda|v)[\d.-]*"
    rb"|crt|c\+\+|cccl|cub|thrust|cooperative_groups|cute|cutlass"
)
_SECTION = struct.Struct("<I20xQQI20x")  # its name, offset, size and link
_OLDEST_DWARF, _NEWEST_DWARF = 2, 4  # ptxas writes the first; 5 has another header


class Folders:
    """Gives each folder's name a stand-in as long, so that offsets hold, and a line table still leads to the source."""

    def __init__(self) -> None:
        self._stand_ins: dict[bytes, bytes] = {}
        self._unused: dict[int, Iterator[tuple[int, ...]]] = {}

    def mask_folder(self, folder: bytes) -> bytes:
        return re.sub(rb"[^/\\]+", lambda name: self._stand_in(name[0]), folder)

    def mask_path(self, path: bytes) -> bytes:
        """Keep the file's own name."""
        start = max(path.rfind(b"/"), path.rfind(b"\\"), 0)
        return self.mask_folder(path[:start]) + path[start:]

    def _stand_in(self, name: bytes) -> bytes:
        if name not in self._stand_ins and not _PUBLIC.fullmatch(name):
            names = product((string.digits + string.ascii_uppercase).encode(), repeat=len(name))
            self._stand_ins[name] = bytes(next(self._unused.setdefault(len(name), cycle(names))))
        return self._stand_ins.get(name, name)


def strip_cubin(cubin: bytes, folders: Folders) -> bytes | None:
    """Give a copy in which all else is zeros, or nothing where this is no 64-bit ELF file that can be read."""
    if not cubin.startswith(b"\x7fELF\2\1"):
        return None
    copy = bytearray(len(cubin))
    try:
        for start, content in _kept_parts(cubin, folders):
            copy[start : start + len(content)] = content
    except (struct.error, IndexError, OverflowError, ValueError):
        return None
    return bytes(copy)


def _kept_parts(cubin: bytes, folders: Folders) -> Iterator[tuple[int, bytes]]:
    segments_at, sections_at, header_size, segment_size, segments, count, names_index = struct.unpack_from(
        "<32xQQ4xHHH2xHH", cubin
    )
    *_, large_count, large_index = _SECTION.unpack_from(cubin, sections_at)  # for what 16 bits cannot hold
    table = cubin[sections_at : sections_at + (count or large_count) * _SECTION.size]
    yield 0, cubin[:header_size]
    yield segments_at, cubin[segments_at : segments_at + segments * segment_size]
    yield sections_at, table
    sections = list(_SECTION.iter_unpack(table))
    names_at = sections[large_index or names_index][1]
    for index, (name_at, start, size, _) in enumerate(sections):
        name = _string_at(cubin, names_at + name_at)
        if _LINE_TABLE.fullmatch(name):
            yield start, _masked_lines(cubin[start : start + size], folders)
        elif _KEPT.fullmatch(name):
            yield start, cubin[start : start + size]
        elif b"debug" in name:  # take its name away, or ncu fails to parse the zeros and shows no lines at all
            yield sections_at + index * _SECTION.size, bytes(4)


def _masked_lines(table: bytes, folders: Folders) -> bytes:
    """Each unit of a DWARF line table lists its folders, and then its files, each with three numbers."""
    masked, unit = bytearray(table), 0
    while unit < len(table):
        length, version = struct.unpack_from("<IH", table, unit)
        if not _OLDEST_DWARF <= version <= _NEWEST_DWARF:
            return bytes(masked[:unit])
        at = unit + 14 + (version == _NEWEST_DWARF)
        at += table[at]  # the lengths of the opcodes
        for mask, numbers in ((folders.mask_folder, 0), (folders.mask_path, 3)):
            while name := _string_at(table, at):
                masked[at : at + len(name)] = mask(name)
                at += len(name) + 1
                for _ in range(numbers):  # in LEB128
                    at = next(end for end in range(at, len(table) + 1) if table[end] < 0x80) + 1
            at += 1
        unit += 4 + length
    return bytes(masked)


def _string_at(data: bytes, start: int) -> bytes:
    return data[start : data.index(0, start)]
