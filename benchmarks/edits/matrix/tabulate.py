"""Adds what kernels/capture.py wrote to the sets `matrix` and `shapes`, and their held-out thirds. Needs ncu.

Usage: python -m benchmarks.edits.matrix.tabulate FOLDER
"""

import csv
import io
import json
import subprocess
import sys
import tarfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.edits.matrix.kernels.menus import SETS, edits_of, held_out, key_of
from benchmarks.source_pages import SUFFIX, read_pages, trim_page

EDITS = Path(__file__).resolve().parents[1]
COLUMNS = ("kernel", "fix", "before", "after", "before_ns", "after_ns", "applies", "lines", "edit")
RAW, RANGE_COLUMN, SPILLS = ".raw.csv", 5, "smsp__sass_inst_executed_op_local_ld.sum"


@dataclass
class Measured:
    """Each version's time, raw page and source page, by its key."""

    times: dict = field(default_factory=dict)
    raw: dict = field(default_factory=dict)
    source: dict = field(default_factory=dict)


def export(report, *options):
    command = ["ncu", "--import", report, "--csv", *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def describe(change):
    return " ".join(f"{setting}={value}" for setting, value in change.items())


def name_versions(firsts):
    """Give each version's name by its key: FAMILY.N, and for one that is only an edit of it, FAMILY.N+EDIT."""
    edited = {
        key_of(version | change): f"{name}+{describe(change).replace(' ', ',')}"
        for name, version in firsts.items()
        for _, change in edits_of(version)
    }
    return edited | {key_of(version): name for name, version in firsts.items()}


def read_stored(folder, firsts, measured):
    with (folder / "edits.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            version = firsts[row["kernel"]]
            measured.times[key_of(version)] = int(row["before_ns"])
            for _, change in edits_of(version):
                if row["after_ns"] and describe(change) == row["edit"]:
                    measured.times[key_of(version | change)] = int(row["after_ns"])
    keys = {name: key for key, name in name_versions(firsts).items()}
    with tarfile.open(folder / "launches.tar.xz") as archive:
        measured.raw |= {keys[one.name.removesuffix(RAW)]: archive.extractfile(one).read().decode() for one in archive}
    measured.source |= {keys[name]: page.decode() for name, page in read_pages(folder).items()}


def read_capture(folder, measured):
    """Read reports, and raw pages that were exported in base units. The range that names a version is left out."""
    times = json.loads((folder / "times.json").read_text())["times"]
    measured.times |= {key: ns for key, ns in times.items() if isinstance(ns, int)}
    for path in sorted([*folder.glob("*.ncu-rep"), *folder.glob(f"*{RAW}")]):
        is_report = path.suffix == ".ncu-rep"
        page = export(path, "--page", "raw", "--print-units", "base") if is_report else path.read_text()
        names, units, *rows = csv.reader(io.StringIO(page))
        launches = defaultdict(list)
        for place, row in enumerate(rows):
            key = row[RANGE_COLUMN].split(":")[2]
            launches[key].append(row)
            if is_report and ("BM=" in key or "BLOCK=" in key or "STAGES=" in key):  # the kernel is our own
                one = ("--launch-skip", place, "--launch-count", 1)
                measured.source[key] = trim_page(export(path, *one, "--page", "source", "--print-source", "cuda,sass"))
        for key, own in launches.items():
            text = io.StringIO()
            lines = ([*line[:4], *line[6:]] for line in (names, units, *own))
            csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(lines)
            measured.raw[key] = text.getvalue()


def list_rows(name, version, measured, names):
    """An edit cannot be made if none of its settings runs."""
    times = measured.times
    first = {"kernel": name, "before": name + RAW, "before_ns": times[key_of(version)]}
    edits = [(fix, change, key_of(version | change)) for fix, change in edits_of(version)]
    heading, _, launch, *_ = csv.reader(io.StringIO(measured.raw[key_of(version)]))
    if not edits:
        yield first | {"applies": "tuned"}
    for fix, change, key in edits:
        row = first | {"fix": fix, "edit": describe(change)}
        if launch[heading.index(SPILLS)] != "0" and change == {"w": 2 * version.get("w", 0)}:
            row["fix"] = "local-memory|block-size"
        if key in times:
            yield row | {"after": names[key] + RAW if key in names else "", "after_ns": times[key], "applies": "yes"}
        elif not any(other == fix and other_key in times for other, _, other_key in edits):
            yield row | {"applies": "no"}
    if "GROUPS" in version:
        yield first | {"fix": "block-size", "applies": "no", "edit": "The block is a producer and its consumers."}


def write_set(folder, firsts, measured):
    firsts = {name: version for name, version in firsts.items() if key_of(version) in measured.raw}
    names = {key: name for key, name in name_versions(firsts).items() if key in measured.raw}
    with (folder / "edits.tsv").open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        for name, version in firsts.items():
            writer.writerows(list_rows(name, version, measured, names))
    pack(folder / "launches.tar.xz", {name + RAW: measured.raw[key] for key, name in names.items()})
    if source := {name + SUFFIX: measured.source[key] for key, name in names.items() if key in measured.source}:
        pack(folder / "source_pages.tar.xz", source)


def pack(path, texts):
    with tarfile.open(path, "w:xz") as archive:
        for name, text in sorted(texts.items()):
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))


def split_sets():
    """Give the first versions of each set's folder, by name."""
    parts = defaultdict(dict)
    for name, batches in SETS.items():
        for families in batches:
            for family, members in families.items():
                folder = EDITS / "held_out" / name if family in held_out(families) else EDITS / name
                parts[folder] |= {f"{family}.{place}": version for place, version in enumerate(members)}
    return parts


def main(capture):
    measured, parts = Measured(), split_sets()
    for folder, firsts in parts.items():
        read_stored(folder, firsts, measured)
    stored = dict(measured.raw)
    read_capture(capture, measured)
    for folder, firsts in parts.items():
        if any(measured.raw.get(key) != stored.get(key) for key in name_versions(firsts)):
            write_set(folder, firsts, measured)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
