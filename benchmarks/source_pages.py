"""Stores the machine code of our own kernels, as ncu's source pages.

Usage: python -m benchmarks.source_pages SET_DIR PAGE...
Each page is one launch's `ncu --import REPORT --csv --page source --print-source cuda,sass`, named NAME.source.csv
after its raw page. The set's archive gets it without the columns that nothing reads, and without the text of headers
that are not ours.
"""

import io
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import ncuinsight
from ncuinsight.loaders.instructions import COUNTERS, is_users_file

ARCHIVE, SUFFIX = "source_pages.tar.xz", ".source.csv"
KEPT = {"Line No", "Source", "Address", *(counter.heading for counter in COUNTERS.values())}


@cache
def read_pages(folder):
    """Give a set's stored pages by their launches' names."""
    if not (folder / ARCHIVE).exists():
        return {}
    with tarfile.open(folder / ARCHIVE) as tar:
        return {file.name.removesuffix(SUFFIX): tar.extractfile(file).read() for file in tar}


def load_blind(export, source_page=None):
    """Load a launch from the bytes of its pages, under names that do not give its flaws away."""
    with tempfile.TemporaryDirectory() as blind:
        files = {Path(blind, "profile.csv"): export, Path(blind, "profile.source.csv"): source_page}
        return ncuinsight.load([path for path, content in files.items() if content and path.write_bytes(content)])


def trim_page(text):
    kept, ours, columns = [], True, []
    for line in text.splitlines():
        cells = line[1:-1].split('","')
        if cells[0] == "File Path":
            ours = is_users_file(cells[1])
            cells[1] = Path(cells[1]).name if ours else cells[1]
        elif cells[0] == "Line No":
            columns = [
                at for at, name in enumerate(cells) if name in KEPT or (name[:6] == "stall_" and "(" not in name)
            ]
            cells = [cells[at] for at in columns]
        elif cells[0].isdigit():
            cells = [cells[0], cells[1] if ours else "", *["-"] * (len(columns) - 2)]
        elif cells[0] != "Function Name":
            cells = [cells[at] for at in columns] if cells[2:3] and cells[2].startswith("0x") else []
        kept += ['"' + '","'.join(cells) + '"\n'] if cells else []
    return "".join(kept)


def main(folder, *pages):
    with tarfile.open(folder / ARCHIVE, "w:xz", preset=9) as tar:
        for page in sorted(pages):
            text = trim_page(page.read_text()).encode()
            member = tarfile.TarInfo(page.name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
