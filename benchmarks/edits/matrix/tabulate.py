"""Turns what kernels/capture.py wrote into the sets `matrix` and `shapes`, and their held-out thirds. Needs ncu.

Usage: python -m benchmarks.edits.matrix.tabulate FOLDER
"""

import csv
import io
import json
import subprocess
import sys
import tarfile
from collections import defaultdict
from pathlib import Path

from benchmarks.edits.matrix.kernels.menus import CALLS, KERNELS, edits_of, held_out, key_of
from benchmarks.source_pages import SUFFIX, trim_page

EDITS = Path(__file__).resolve().parents[1]
COLUMNS = ("kernel", "fix", "before", "after", "before_ns", "after_ns", "applies", "lines", "edit")
RANGE_COLUMN, SPILLS = 5, "smsp__sass_inst_executed_op_local_ld.sum"


def export(report, *options):
    command = ["ncu", "--import", report, "--csv", *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def read_launches(folder):
    """Give each version's raw page, without the range that names its settings, and where its first launch is."""
    pages, places = defaultdict(list), {}
    for report in sorted(folder.glob("*.ncu-rep")):
        names, units, *rows = csv.reader(io.StringIO(export(report, "--page", "raw", "--print-units", "base")))
        for place, row in enumerate(rows):
            key = row[RANGE_COLUMN].split(":")[2]
            places.setdefault(key, (report, place))
            pages[key] += [[*line[:4], *line[6:]] for line in ([row] if pages[key] else [names, units, row])]
    return pages, places


def list_rows(name, version, times, names, spills):
    """An edit cannot be made if none of its settings runs."""
    first = {"kernel": name, "before": f"{name}.raw.csv", "before_ns": times[key_of(version)]}
    edits = [(fix, change, key_of(version | change)) for fix, change in edits_of(version)]
    if not edits:
        yield first | {"applies": "tuned"}
    for fix, change, key in edits:
        row = first | {"fix": fix, "edit": " ".join(f"{setting}={value}" for setting, value in change.items())}
        if spills and change == {"w": 2 * version.get("w", 0)}:
            row["fix"] = "local-memory|block-size"
        if key in times:
            yield row | {
                "after": f"{names[key]}.raw.csv" if key in names else "",
                "after_ns": times[key],
                "applies": "yes",
            }
        elif not any(other == fix and other_key in times for other, _, other_key in edits):
            yield row | {"applies": "no"}
    if "GROUPS" in version:
        yield first | {"fix": "block-size", "applies": "no", "edit": "The block is a producer and its consumers."}


def write_set(folder, families, times, pages, places):
    versions = {f"{family}.{n}": one for family, members in families.items() for n, one in enumerate(members)}
    names = {key_of(version): name for name, version in versions.items() if key_of(version) in pages}
    rows, raw, source = [], {}, {}
    for key, name in names.items():
        heading, _, launch = pages[key][:3]
        rows += list_rows(name, versions[name], times, names, spills=launch[heading.index(SPILLS)] != "0")
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(pages[key])
        raw[f"{name}.raw.csv"] = text.getvalue()
        if name.partition(".")[0] in KERNELS:
            report, place = places[key]
            one = ("--launch-skip", place, "--launch-count", 1)
            source[name + SUFFIX] = trim_page(export(report, *one, "--page", "source", "--print-source", "cuda,sass"))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "edits.tsv").open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    pack(folder / "launches.tar.xz", raw)
    if source:
        pack(folder / "source_pages.tar.xz", source)


def pack(path, texts):
    with tarfile.open(path, "w:xz", preset=9) as archive:
        for name, text in texts.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))


def main(folder):
    times = {key: ns for key, ns in json.loads((folder / "times.json").read_text())["times"].items() if ns}
    pages, places = read_launches(folder)
    for name, families in (("matrix", KERNELS), ("shapes", CALLS)):
        drawn = held_out(families)
        for parent, wanted in ((EDITS, False), (EDITS / "held_out", True)):
            part = {family: members for family, members in families.items() if (family in drawn) == wanted}
            write_set(parent / name, part, times, pages, places)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
