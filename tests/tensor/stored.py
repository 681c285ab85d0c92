"""The measured matrix kernels and library calls, with the settings that they were built with."""

import tarfile
from functools import cache

import ncuinsight
from benchmarks.edits.matrix.kernels.menus import KERNELS
from benchmarks.edits.score import SETS
from benchmarks.source_pages import load_blind, read_pages
from ncuinsight.perf.run import Run


@cache
def raw_pages(folder):
    with tarfile.open(SETS[folder] / "launches.tar.xz") as archive:
        return {file.name.removesuffix(".raw.csv"): archive.extractfile(file).read() for file in archive}


@cache
def profile_of(name, *, code=True):
    folder = next(folder for folder in ("matrix", "shapes", "calls", "tensor") if name in raw_pages(folder))
    return load_blind(raw_pages(folder)[name], read_pages(SETS[folder]).get(name) if code else None)


def run_of(name, **options):
    return Run(profile_of(name, **options).launches[0])


def report_on(name, **options):
    return ncuinsight.analyze(profile_of(name, **options))


def settings_of(name):
    family, place = name.split(".")
    return KERNELS[family][int(place)]
