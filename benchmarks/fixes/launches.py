"""Reads the stored launches of a set of measured fixes."""

import tarfile
import tempfile
from functools import cache
from pathlib import Path

import ncuinsight

SETS = {name: Path(__file__).parent / name for name in ("lab", "tuning", "held_out")}
SUFFIXES = {"report": ".ncu-rep", "raw": ".raw.csv", "basic": ".basic.csv"}
FOR_FITTING = (SETS["lab"], SETS["tuning"])


@cache
def exports(folder):
    with tarfile.open(folder / "exports.tar.xz") as archive:
        return {Path(file.name).name: archive.extractfile(file).read() for file in archive if file.isfile()}


@cache
def load_profile(folder, name, view="raw"):
    """The launch `FAMILY.FIXED`, read under a name that does not give its flaws away."""
    with tempfile.TemporaryDirectory() as blind:
        path = Path(blind, "profile.csv")
        path.write_bytes(exports(folder)[name + SUFFIXES[view]])
        return ncuinsight.load(path)


def load_launch(folder, name, view="raw"):
    (launch,) = load_profile(folder, name, view=view).launches
    return launch
