"""Scores the advice that a user is really given against edits that were made and measured. Needs no GPU.

Usage: python -m benchmarks.edits.score [SET_DIR...] [--raw] [--misses] [--json]
README.md beside this file has the method. In brackets is the best fixed answer, which reads no profile.
"""

import argparse
import csv
import json
import math
import statistics
import tarfile
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ncuinsight
from benchmarks import next_steps
from benchmarks.next_steps import NO_GAIN, PAYS, best_speedup, find_edit, is_nearly_best
from benchmarks.source_pages import load_blind, read_pages

SETS = {path.parent.name: path.parent for path in sorted(Path(__file__).parent.glob("*/edits.tsv"))}
WORTH_LISTING = 1.1


@dataclass(frozen=True, kw_only=True)
class Edit(next_steps.Edit):
    """A row of edits.tsv. `before` and `after` name files in the archive; `lines` are those that matter."""

    before: str
    after: str
    lines: frozenset[str]


@dataclass(frozen=True)
class Advice:
    """The next step, its first location as a file's stem and a line, and every fix that is listed as a gain."""

    fix: str | None
    speedup: float
    low: float
    high: float
    place: tuple[str, str] | None = None
    listed: frozenset[str] = frozenset()


def read_menus(folder):
    """Return each kernel's edits."""
    menus = defaultdict(list)
    with (folder / "edits.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            speedup = float(row["before_ns"]) / float(row["after_ns"]) if row["after_ns"] else 1.0
            fixes, lines = frozenset(row["fix"].split("|")), frozenset(row["lines"].split())
            edit = Edit(fixes, speedup, row["applies"], before=row["before"], after=row["after"], lines=lines)
            menus[row["kernel"]].append(edit)
    return menus


def unpack_blind(folder, scratch):
    """Return each launch's file by its name in the archive. It gets another, as that one gives the answer away."""
    with tarfile.open(folder / "launches.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    paths = sorted(scratch.iterdir())
    return {path.name: path.rename(scratch / f"{place}{path.suffix}") for place, path in enumerate(paths)}


def read_advice(report):
    """Read the report's answer, and what it lists for the largest kernel."""
    answer = report["answer"]
    listed = max(report["kernels"], key=lambda kernel: kernel["total_ns"])["opportunities"]
    places = [place for entry in listed if entry["fix"] == answer["fix"] for place in entry["locations"]]
    return Advice(
        answer["fix"],
        *(answer[key] or 1.0 for key in ("speedup", "low", "high")),
        place=(Path(places[0]["file"] or "").stem, str(places[0]["line"])) if places else None,
        listed=frozenset(entry["fix"] for entry in listed if (entry["speedup"] or 0) >= WORTH_LISTING),
    )


def read_changes(report):
    """Return the fixes that a comparison names. Where a call runs several kernels, take the one that was longest."""
    pair = max(report["comparisons"], key=lambda pair: pair["before"]["total_ns"], default={"changes": []})
    return [change["fix"] for change in pair["changes"]]


def list_paying(menus):
    return [(name, edit) for name, menu in menus.items() for edit in menu if edit.after and edit.speedup >= PAYS]


def is_named(edit, changes):
    if edit.applies == "unseen":
        return changes[:1] in ([], ["less-work"])
    return bool(edit.fixes & set(changes[:2]))


def judge(name, menu, advice):
    """Return one kernel's part in each figure that applies to it."""
    edit, tuned, promised = find_edit(menu, advice.fix), menu[0].applies == "tuned", advice.speedup >= PAYS
    marks = {
        "impossible": any(entry.applies == "no" and entry.fixes & advice.listed for entry in menu),
        "in_vain": promised and (edit.speedup < NO_GAIN if edit else tuned),
        "unmeasured": promised and not edit and not tuned,
    }
    if menu[0].lines and best_speedup(menu) >= PAYS:
        marks["line_right"] = advice.place in {(name, line) for line in menu[0].lines}
    if edit and edit.applies == "yes":
        marks["error"] = next_steps.estimate_error(advice.speedup, edit.speedup)
        marks["in_range"] = advice.low <= edit.speedup <= advice.high
    return marks


def score_advice(menus, advised, changes):
    """Score what is `advised` for each kernel, and the `changes` that are named for each edit that paid."""
    marks = defaultdict(list)
    for name, menu in menus.items():
        for key, mark in judge(name, menu, advised[name]).items():
            marks[key].append(mark)
    marks["pair_named"] = [is_named(edit, changes[edit]) for _, edit in list_paying(menus)]
    return {
        **next_steps.score_choices(menus, {name: advice.fix for name, advice in advised.items()}),
        **{key: statistics.fmean(marks[key]) for key in ("in_range", "line_right", "pair_named") if marks[key]},
        "median_error": statistics.median(marks["error"] or [math.inf]),
        **{key: sum(marks[key]) for key in ("impossible", "in_vain", "unmeasured")},
    }


def score_fixed_answer(menus):
    """Advise the fix that finds the most gain, at its median and over its span; name the two commonest edits."""
    scores = next_steps.score_fixed_choices(menus)
    fix = max(scores, key=lambda fix: scores[fix]["gain_found"])
    gains = [edit.speedup for menu in menus.values() if (edit := find_edit(menu, fix)) and edit.applies == "yes"]
    advice = Advice(fix, statistics.median(gains), min(gains), max(gains), listed=frozenset([fix]))
    made = Counter(fix for _, edit in list_paying(menus) for fix in sorted(edit.fixes))
    commonest = [fix for fix, _ in made.most_common(2)]
    figures = score_advice(menus, dict.fromkeys(menus, advice), defaultdict(lambda: commonest))
    del figures["in_range"]  # a span of the results holds them all
    return figures | next_steps.score_best_fixed_choice(menus)


def list_misses(menus, advised, changes):
    for name, menu in menus.items():
        advice, best = advised[name], best_speedup(menu)
        marks, edit = judge(name, menu, advice), find_edit(menu, advice.fix)
        is_wrong = best >= PAYS and not is_nearly_best(menu, advice.fix)
        if is_wrong or marks["impossible"] or marks["in_vain"] or marks["unmeasured"]:
            outcome = "not measured"
            if edit:
                outcome = f"{edit.speedup:.2f}x" if edit.applies == "yes" else "impossible"
            yield f"{name}: advised {advice.fix} at {advice.speedup:.2f}x ({outcome}); the best edit gave {best:.2f}x"
    for name, edit in list_paying(menus):
        if not is_named(edit, changes[edit]):
            yield f"{name}: compare does not name {'|'.join(sorted(edit.fixes))}"


def score(folder, machine_code=True):
    """Return a set's figures, those of the best fixed answer, and a line for each miss."""
    menus = read_menus(folder)
    with tempfile.TemporaryDirectory() as scratch:
        files = unpack_blind(folder, Path(scratch))

        @cache
        def open_launch(name):
            page = read_pages(folder).get(name.removesuffix(".raw.csv")) if machine_code else None
            return load_blind(files[name].read_bytes(), page) if page else ncuinsight.load(files[name])

        advised = {
            name: read_advice(ncuinsight.analyze(open_launch(menu[0].before)).to_dict()) for name, menu in menus.items()
        }
        changes = {
            edit: read_changes(ncuinsight.compare(open_launch(edit.before), open_launch(edit.after)).to_dict())
            for _, edit in list_paying(menus)
        }
    figures = {"kernels": len(menus), **score_advice(menus, advised, changes)}
    return figures, score_fixed_answer(menus), list(list_misses(menus, advised, changes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=SETS.values(), help="default: every set here")
    parser.add_argument("--raw", action="store_true", help="without the stored source pages")
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    names_clash = len({folder.name for folder in args.sets}) < len(args.sets)  # as matrix and held_out/matrix do
    scores = {str(folder) if names_clash else folder.name: score(folder, not args.raw) for folder in args.sets}
    if args.json:
        print(json.dumps({name: figures | {"fixed_answer": fixed} for name, (figures, fixed, _) in scores.items()}))
        return
    for name, (figures, fixed, misses) in scores.items():
        for line in misses if args.misses else []:
            print(line)
        print(f"{name:9}", next_steps.format_beside(figures, fixed))


if __name__ == "__main__":
    main()
