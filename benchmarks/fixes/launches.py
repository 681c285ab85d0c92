"""Reads the stored launches of a set of measured fixes."""

import tarfile
from functools import cache
from pathlib import Path

from benchmarks.source_pages import load_blind, read_pages

SETS = {name: Path(__file__).parent / name for name in ("lab", "tuning", "held_out")}
SUFFIXES = {"report": ".ncu-rep", "code": ".raw.csv", "raw": ".raw.csv", "basic": ".basic.csv"}
FOR_FITTING = (SETS["lab"], SETS["tuning"])


@cache
def exports(folder):
    with tarfile.open(folder / "exports.tar.xz") as archive:
        return {Path(file.name).name: archive.extractfile(file).read() for file in archive if file.isfile()}


@cache
def load_profile(folder, name, view="raw"):
    """The launch `FAMILY.FIXED`. The `code` view is its raw page, with its source page if one is stored."""
    return load_blind(exports(folder)[name + SUFFIXES[view]], read_pages(folder).get(name) if view == "code" else None)


def load_launch(folder, name, view="raw"):
    (launch,) = load_profile(folder, name, view=view).launches
    return launch
