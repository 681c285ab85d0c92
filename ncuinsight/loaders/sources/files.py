"""From the inputs that were given to plain files on disk, each with a name that is fit to show."""

import errno
import os
import posixpath
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from msgspec import Struct

from ncuinsight.errors import CAPTURE, COPY_AGAIN, MORE_MEMORY, InputError, MachineFault
from ncuinsight.loaders import limits
from ncuinsight.loaders.sources.archives import NO_DISK_SPACE, OverLimit, Unpacker, packing_of, plain_name
from ncuinsight.model.run_labels import is_bare_label

Input = str | os.PathLike[str]

STANDARD_INPUT = "-"
_HEAD_BYTES = 512  # enough for every signature


class InputFile(Struct, frozen=True):
    """`cut` is for a file whose archive ended early."""

    name: str
    path: Path
    head: bytes
    cut: bool = False


class Scratch:
    """A temporary folder that exists from its first use until `remove`."""

    def __init__(self, parent: Path | None = None) -> None:
        self._parent = parent
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._numbers = count()

    def folder(self) -> Path:
        if self._folder is None:
            self._folder = tempfile.TemporaryDirectory("", "ncuinsight-", self._parent, ignore_cleanup_errors=True)
        return Path(self._folder.name)

    def new_path(self) -> Path:
        return self.folder() / f"{next(self._numbers)}.ncu-rep"

    def as_report(self, path: Path) -> Path:
        """NVIDIA's library picks its decoder by the suffix, and cannot open every name."""
        if path.suffix == ".ncu-rep" and str(path.absolute()).isascii():
            return path.absolute()
        alias = self.new_path()
        try:
            alias.symlink_to(path.absolute())
        except OSError:
            shutil.copyfile(path, alias)
        return alias

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()


def files_of(given: Input, scratch: Scratch, name: str | None = None) -> list[InputFile | InputError]:
    """All that one input holds. If it is over a limit, nothing of it is used. `name` replaces the file's own."""
    path = Path(given)
    if name is None:
        if given == STANDARD_INPUT:
            name = "standard input"
        else:
            name = plain_name(Path(os.path.normpath(path.absolute())).name)
    unpacker = Unpacker(name, scratch.new_path)
    try:
        if given == STANDARD_INPUT:
            if not hasattr(sys.stdin, "buffer"):  # closed, or replaced by a notebook
                return [InputError(name, "there is none to read here", "give the path of a file")]
            found = list(_expand(name, unpacker.copy(sys.stdin.buffer, "").path, unpacker))
        elif os.fspath(given) and path.is_dir():
            found = list(_walk(name, path, unpacker))
        elif os.fspath(given) and path.exists():
            found = list(_expand(name, path if path.is_file() else _drain(path, unpacker), unpacker))
        else:
            return [InputError(name if os.fspath(given) else '""', "there is no such file or folder", "check the path")]
    except OverLimit as error:
        return [InputError(error.source, error.cause, error.remedy)]
    except OSError as error:
        return [unreadable(name, error)]
    return found or [InputError(name, "it holds no files", CAPTURE)]


def unreadable(name: str, error: OSError) -> InputError:
    """The system's refusal, with a remedy for its real cause: a full disk is no fault of the file."""
    if error.errno == errno.ENOMEM:
        return MachineFault(name, "there is not enough memory to read it", MORE_MEMORY)
    if error.errno in NO_DISK_SPACE or "temporary directory" in str(error):
        cause = f"there is no disk space for its temporary files ({error.strerror})"
        return MachineFault(name, cause, "free some, raise `ulimit -f` or the quota, or set TMPDIR to another disk")
    return InputError(name, f"it cannot be read ({error.strerror})", "check its permissions")


def _drain(pipe: Path, unpacker: Unpacker) -> Path:
    """A pipe, as from `<(ncu ...)`, can be read only once."""
    with pipe.open("rb") as stream:
        return unpacker.copy(stream, "").path


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part in {"__MACOSX", "__pycache__"} for part in name.split("/"))


def _in_natural_order(name: str) -> list[tuple[int, str]]:
    """run2 comes before run10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", name)]


def _walk(name: str, folder: Path, unpacker: Unpacker) -> Iterator[InputFile | InputError]:
    def name_of(path: Path) -> str:
        if path == folder:
            return name
        return f"{name}/{plain_name(path.relative_to(folder).as_posix())}"

    paths, links = [], []
    refused: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=refused.append):
        folders[:] = sorted((child for child in folders if not _is_hidden(child)), key=_in_natural_order)
        paths += [Path(parent, child) for child in sorted(names, key=_in_natural_order) if not _is_hidden(child)]
        links += [link for child in folders if (link := Path(parent, child)).is_symlink()]
        unpacker.count_files(len(names))
    yield from (unreadable(name_of(Path(error.filename)), error) for error in refused)
    for link in links:
        if not link.resolve().is_relative_to(folder.resolve()):
            yield InputError(name_of(link), "this link to a folder is not followed", "give it as an input of its own")
    for path in paths:
        member = name_of(path)
        try:
            if stat.S_ISREG(path.stat().st_mode):
                yield from _expand(member, path, unpacker)
        except OSError as error:
            yield unreadable(member, error)


def _hide_shared_folders(names: list[str]) -> Callable[[str], str]:
    """An archive made from a path such as /home/NAME/work repeats it. Of that, only what names a run is shown."""
    folders = [posixpath.dirname(name) for name in names if not _is_hidden(name)]
    shared = posixpath.commonpath(folders or [""]).split("/")
    if len(shared) < 2:
        return str
    return lambda name: "/".join([*filter(is_bare_label, shared), *name.split("/")[len(shared) :]])


def _expand(
    name: str, path: Path, unpacker: Unpacker, depth: int = 0, *, cut: bool = False
) -> Iterator[InputFile | InputError]:
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    packing = packing_of(head)
    if packing is None:
        yield InputFile(name, path, head, cut)
        return
    if depth >= limits.NESTING:
        raise OverLimit(name, f"archives are nested deeper than the limit of {limits.NESTING}", "pack the files once")
    members = list(unpacker.unpack(packing, path, name))
    shorten = _hide_shared_folders([member.name for member in members if not isinstance(member, InputError)])
    for member in members:
        if isinstance(member, InputError):
            yield member
        elif not _is_hidden(member.name):
            inner = f"{name}/{shorten(member.name)}" if member.name else name
            yield from _expand(inner, member.path, unpacker, depth + 1, cut=member.cut)
    if cut and packing == "tar":
        yield InputError(name, "the archive is cut short, so files may be missing", COPY_AGAIN)
