"""Unpacks zip, tar, gz, bz2, xz and zst within the limits. A member's name never becomes a path."""

import errno
import io
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import IO, cast

from msgspec import Struct

from ncuinsight.errors import COPY_AGAIN, InputError
from ncuinsight.loaders import limits
from ncuinsight.sanitise import clip, printable

NO_DISK_SPACE = frozenset({errno.ENOSPC, errno.EFBIG, errno.EDQUOT})

_SIGNATURES = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x1f\x8b": "gz",
    b"BZh": "bz2",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zst",
}
_CHUNK_BYTES = 2**20
_CODECS = {"gz": "gzip", "bz2": "bz2", "xz": "lzma"}
_CODECS["zst"] = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_LEAVE_OUT = "leave out what is not a profile, or unpack it yourself and give the files"


class OverLimit(InputError):
    """Ends the unpacking of everything that an input holds."""


class Member(Struct, frozen=True):
    """`name` is empty for the one stream of a compressed file."""

    name: str
    path: Path
    cut: bool = False


def packing_of(head: bytes) -> str | None:
    if head[257:262] == b"ustar":
        return "tar"
    return next((packing for signature, packing in _SIGNATURES.items() if head.startswith(signature)), None)


class Unpacker:
    """The limits apply to each input that was given, with all that it holds."""

    def __init__(self, source: str, new_path: Callable[[], Path]) -> None:
        self._source, self._new_path = source, new_path
        self._files = self._bytes = 0

    def count_files(self, count: int = 1) -> None:
        self._files += count
        if self._files > limits.FILES:
            raise OverLimit(self._source, f"it holds more than the limit of {limits.FILES:,} files", _LEAVE_OUT)

    def unpack(self, packing: str, path: Path, name: str) -> Iterator[Member | InputError]:
        try:
            if packing == "zip":
                yield from self._unzip(path, name)
            elif packing == "tar":
                yield from self._untar(path)
            else:
                with path.open("rb") as packed, _open_stream(packing, packed) as stream:
                    yield self.copy(stream, "", packed.tell)
        except _damage() as error:
            _raise_if_the_systems(error)
            yield InputError(name, f"the {packing} archive is cut short or damaged ({_brief(error)})", COPY_AGAIN)

    def copy(self, stream: IO[bytes], name: str, packed_bytes: Callable[[], int] | None = None) -> Member:
        """What comes before a cut is kept. `packed_bytes` tells how much of the archive has been used so far."""
        path, written = self._new_path(), 0
        with path.open("wb") as target:
            while True:
                try:
                    chunk = getattr(stream, "read1", stream.read)(_CHUNK_BYTES)
                except _damage() as error:
                    if not written or not isinstance(error, EOFError):  # after a failed checksum, trust no byte
                        raise
                    return Member(name, path, cut=True)
                if not chunk:
                    return Member(name, path)
                written += len(chunk)
                self._bytes += len(chunk)
                self._check_size(0, written, packed_bytes() if packed_bytes else None)
                target.write(chunk)

    def _check_size(self, coming: int, unpacked: int, packed: int | None) -> None:
        if self._bytes + coming > limits.UNPACKED_BYTES:
            cause = f"it unpacks to more than the limit of {limits.UNPACKED_BYTES / 2**30:g} GiB"
            raise OverLimit(self._source, cause, _LEAVE_OUT)
        large = self._bytes + coming > limits.RATIO_APPLIES_FROM_BYTES
        if large and packed is not None and unpacked > limits.PACKING_RATIO * max(packed, 1):
            cause = f"it unpacks to more than the limit of {limits.PACKING_RATIO} times its size"
            raise OverLimit(self._source, cause, _LEAVE_OUT)

    def _unzip(self, path: Path, name: str) -> Iterator[Member | InputError]:
        import zipfile

        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            if any(entry.filename in {"xl/workbook.xml", "META-INF/manifest.xml"} for entry in entries):
                yield InputError(name, "this is a spreadsheet or office document", "save the table as CSV")
                return
            self.count_files(len(entries))
            size = sum(entry.file_size for entry in entries)
            self._check_size(size, size, path.stat().st_size)
            for entry in entries:
                member = f"{name}/{plain_name(entry.filename)}"
                if entry.flag_bits & 1:
                    yield InputError(member, "the file is encrypted", "pack it again without a password")
                elif entry.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                    # zipfile unpacks the other methods with no bound on memory.
                    yield InputError(member, "the file is packed by an unusual method", "zip it with the default one")
                elif entry.external_attr >> 28 != 0o12:  # not a symbolic link
                    try:
                        with archive.open(entry) as stream:
                            yield self.copy(stream, plain_name(entry.filename))
                    except _damage() as error:
                        _raise_if_the_systems(error)
                        yield InputError(member, f"the file cannot be unpacked ({_brief(error)})", COPY_AGAIN)

    def _untar(self, path: Path) -> Iterator[Member]:
        import tarfile

        size = path.stat().st_size
        with _HeadersOnly(io.FileIO(path)) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            for entry in archive:
                self.count_files()
                if entry.isfile() and not entry.issparse():
                    yield self._copy_part(path, plain_name(entry.name), entry.offset_data, entry.size)
                    if entry.offset_data + entry.size > size:
                        return

    def _copy_part(self, archive: Path, name: str, offset: int, size: int) -> Member:
        """tarfile would refuse the whole of a member that is cut short."""
        path = self._new_path()
        with archive.open("rb") as stream, path.open("wb") as target:
            stream.seek(offset)
            while size > 0 and (chunk := stream.read(min(size, _CHUNK_BYTES))):
                size -= target.write(chunk)
        return Member(name, path, cut=size > 0)


def plain_name(name: str) -> str:
    """A name to show: relative, printable and valid Unicode."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in {"", ".", ".."}]
    return printable(clip("/".join(parts), 300)) or "?"


class _HeadersOnly(io.BufferedReader):
    """tarfile reads a header whole, however long it claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _CHUNK_BYTES:
            raise ValueError("a header is too long")
        return super().read(size)


def _open_stream(packing: str, packed: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], import_module(_CODECS[packing]).open(packed, "rb"))


def _damage() -> tuple[type[Exception], ...]:
    """What the decompressors raise. Python evaluates this only when something was raised."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    formats = zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, import_module(_CODECS["zst"]).ZstdError
    return *formats, EOFError, OSError, ValueError, NotImplementedError, OverflowError


def _raise_if_the_systems(error: Exception) -> None:
    """Decompressors raise OSError for damage too, but with no error number, or that of a seek to a bad offset."""
    if isinstance(error, OSError) and error.errno not in {None, errno.EINVAL}:
        raise error
    if "allocat" in str(error).casefold():
        raise MemoryError from error


def _brief(error: Exception) -> str:
    return printable(clip(getattr(error, "strerror", None) or str(error), 80, keep_end=False))
