"""Scores the diagnoses against measured before/after pairs. Needs no GPU.

Usage: python -m benchmarks.diagnosis.score [--misses]
"""

import csv
import sys
import tarfile
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import ncuinsight

HERE = Path(__file__).resolve().parent
SETS = {"lab": HERE.parents[1] / "fixtures" / "lab", "tuning": HERE / "tuning", "held out": HERE / "held_out"}
VIEWS = ("raw", "details", "basic")


@dataclass
class Score:
    pairs: int
    cause_right: int = 0
    outcome_right: int = 0
    confirmed_but_wrong: int = 0
    extra_causes: int = 0
    misses: list = field(default_factory=list)


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def launch_files(data, folder):
    """A file for each launch and view, under a name that gives nothing away."""
    with tarfile.open(data / "exports.tar.xz") as archive:
        texts = {member.name: archive.extractfile(member).read().decode() for member in archive if member.isfile()}
    files = {}
    for launch in read_table(data / "launches.tsv"):
        for view in VIEWS:
            lines = texts[f"{launch['family']}.{view}.csv"].splitlines(keepends=True)
            rows = [line for line in lines if line.startswith(f'"{launch["id"]}",')]
            path = files[launch["launch"], view] = folder / f"{len(files)}.csv"
            path.write_text("".join(lines[: 2 if view == "raw" else 1] + rows))
    return files


def judge(pair, comparison, view):
    """The score of one comparison."""
    causes = comparison["causes"]
    rules, accepted = [cause["rule"] for cause in causes], pair["first_cause"].split("|")
    first_right = (rules or ["none"])[0] in accepted
    right = first_right and pair["also"] in ("", *rules) and not set(rules) & set(pair["never"].split("|"))
    if right and view == "raw" and pair["unit"] and rules[0] in ("bandwidth-saturation", "cache-pressure"):
        right = causes[0]["unit"] in pair["unit"].split("|")
    outcome_right = pair["outcome"] in ("", comparison["outcome"])
    confirmed_but_wrong = bool(causes) and not first_right and causes[0]["confidence"] == "confirmed"
    one = Score(1, right, outcome_right, confirmed_but_wrong, len(set(rules) - set(accepted)))
    if not (right and outcome_right):
        one.misses.append(f"{view} {pair['before']} -> {pair['after']}: {comparison['outcome']} {rules}")
    return one


def score(data, files, view):
    load = cache(lambda launch: ncuinsight.load(files[launch, view]))

    def compare(pair):
        (comparison,) = ncuinsight.compare(load(pair["before"]), load(pair["after"])).to_dict()["comparisons"]
        return comparison

    return score_answers(data, compare, view)


def score_fixed_answer(data):
    """The most that one cause and one outcome for every pair reach, which reads no profile."""
    causes = sorted({cause for pair in read_table(data / "pairs.tsv") for cause in pair["first_cause"].split("|")})
    answers = [
        {"causes": [] if cause == "none" else [{"rule": cause, "confidence": "possible"}], "outcome": outcome}
        for cause in causes
        for outcome in ("faster", "slower", "unchanged")
    ]
    scores = (score_answers(data, lambda _, answer=answer: answer, "basic") for answer in answers)
    return max(scores, key=lambda total: (total.cause_right, total.outcome_right))


def score_answers(data, compare, view):
    """A pair that is also listed in reverse counts once, at the worse of its two scores."""
    directions = defaultdict(list)
    for pair in read_table(data / "pairs.tsv"):
        directions[frozenset((pair["before"], pair["after"]))].append(judge(pair, compare(pair), view))
    total = Score(len(directions))
    for both in directions.values():
        total.cause_right += min(one.cause_right for one in both)
        total.outcome_right += min(one.outcome_right for one in both)
        total.confirmed_but_wrong += max(one.confirmed_but_wrong for one in both)
        total.extra_causes += max(one.extra_causes for one in both)
        total.misses += [miss for one in both for miss in one.misses]
    return total


def table_row(name, view, total):
    counts = (f"{count} of {total.pairs}" for count in (total.cause_right, total.outcome_right))
    return (
        f"| {name} | {view} | {' | '.join(counts)} | {total.confirmed_but_wrong} | "
        f"{total.extra_causes / total.pairs:.2f} |"
    )


def main():
    print("| pairs | view | main cause right | outcome right | `confirmed` but wrong | extra causes a pair |")
    print("| --- " * 6 + "|")
    misses = []
    for name, data in SETS.items():
        with tempfile.TemporaryDirectory() as folder:
            files = launch_files(data, Path(folder))
            for view in VIEWS:
                total = score(data, files, view)
                misses += total.misses
                print(table_row(name, view, total))
        print(table_row(name, "no profile", score_fixed_answer(data)))
    if "--misses" in sys.argv:
        print(*misses, sep="\n")


if __name__ == "__main__":
    main()
