"""Reads the files of a history apart, each with its path and with the times that could order it."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from ncuinsight.errors import CAPTURE, InputError, OwnOutput
from ncuinsight.loaders.binary.container import outline_of
from ncuinsight.loaders.inputs import Progress, read_files
from ncuinsight.loaders.sources.archives import plain_name
from ncuinsight.loaders.sources.files import Input
from ncuinsight.loaders.sources.names import telling_names
from ncuinsight.model.profile import Profile

Parts = tuple[str, ...]

# Older exports print it with each launch, and the session page once.
_PRINTED_TIME = re.compile(rb"20\d\d-[A-Z][a-z]{2}-\d\d \d\d:\d\d:\d\d")
_BYTES_SEARCHED = 2**18  # a raw page's header is this long at most


class File(Struct, frozen=True):
    """`path` is whole, and so it is private. Times are in UTC where their zone is known."""

    path: Parts
    content: Profile | InputError
    captured: datetime | None = None
    modified: datetime | None = None


def read_apart(inputs: Sequence[Input], progress: Progress | None) -> list[tuple[Parts, list[File]]]:
    """Give each input's path and files. An earlier report that was saved beside the runs is none of them."""
    paths = {
        given: tuple(map(plain_name, Path(os.path.normpath(Path(given).absolute())).parts[1:])) for given in inputs
    }
    telling = telling_names(paths)
    names = {given: telling.get(given) or "".join(path[-1:]) for given, path in paths.items()}
    owners = {name: given for given, name in names.items()}
    files: dict[str, list[File]] = {name: [] for name in owners}
    with read_files({given: name for name, given in owners.items()}, progress) as (contents, reports, places):
        for content in contents:
            source = content.source if isinstance(content, InputError) else content.sources[0]
            name = _find_owner(source, owners) or next(iter(owners))
            if not isinstance(content, OwnOutput):
                inner = source.removeprefix(name).split("/")[1:]
                captured = _find_captured(places[source], binary=source in reports) if source in places else None
                modified = _find_modified(Path(owners[name], *inner))
                files[name].append(File((*paths[owners[name]], *inner), content, captured, modified))
    for name, given in owners.items():
        for child in _list_empty_folders(Path(given)):
            error = InputError(f"{name}/{child}", "it holds no files", CAPTURE)
            files[name].append(File((*paths[given], child), error))
    return [(paths[given], files[names[given]]) for given in inputs if files[names[given]]]


def _list_empty_folders(folder: Path) -> list[str]:
    """A night that crashed before it wrote anything leaves one."""
    with suppress(OSError):
        children = sorted(child for child in folder.glob("[!.]*") if child.is_dir() and not any(child.iterdir()))
        return [plain_name(child.name) for child in children]
    return []


def _find_owner(source: str, names: Container[str]) -> str:
    while source and source not in names:
        source = source.rpartition("/")[0]
    return source


def _find_captured(path: Path, *, binary: bool) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        if binary:
            return datetime.fromtimestamp(int(outline_of(path).session.get("created", "")), UTC)
        with path.open("rb") as stream:
            if found := _PRINTED_TIME.search(stream.read(_BYTES_SEARCHED)):
                return datetime.strptime(found[0].decode(), "%Y-%b-%d %H:%M:%S").replace(tzinfo=UTC)
    return None


def _find_modified(path: Path) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):  # a member of an archive has no such path
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return None


def split_by_file(profile: Profile) -> list[tuple[Parts, list[File]]]:
    """Give what was loaded earlier in the same form."""
    launches = defaultdict(list)
    for launch in profile.launches:
        launches[launch.source].append(launch)
    paths = {name: tuple(name.split("/")) for name in launches}
    return [(path, [File(path, Profile(tuple(launches[name]), sources=(name,)))]) for name, path in paths.items()]
