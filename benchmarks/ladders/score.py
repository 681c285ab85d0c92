"""Scores `what_if` against measured register caps and block sizes. Needs no GPU; README.md has the method.

Usage: python -m benchmarks.ladders.score [--misses] [--json] [--view KIND/VIEW]... [DATA_DIR]
"""

import argparse
import csv
import functools
import itertools
import json
import statistics
import tarfile
import tempfile
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import ncuinsight
from benchmarks.source_pages import read_pages

HERE = Path(__file__).resolve().parent
FIELD, TUNING, HELD_OUT = HERE / "field", HERE / "tuning", HERE / "held_out"
VIEWS = (
    "registers/no-change",
    "registers/code",
    "registers/raw",
    "registers/logs",
    "registers/basic",
    "block/no-change",
    "block/raw",
    "block/basic",
)
COLUMNS = (
    "set | view | steps | mean error | inside the range | median high/low | losses foreseen | gains found"
    " | advised but lost"
)
HEAVY_LOSS = 0.7  # nobody needs to know by how much a change loses beyond this
LOSS, NO_GAIN, SOME_GAIN, WORTHWHILE, CLEAR_GAIN = 0.9, 0.97, 1.05, 1.10, 1.15
FAR_OFF = 0.25
NO_ANSWER = {"speedup": 1.0, "low": 1.0, "high": 1.0}


@dataclass(frozen=True)
class Step:
    """From one rung of a ladder to another: what was measured, and what the first rung's profile foretold."""

    start: str
    target: str
    measured: float
    speedup: float
    low: float
    high: float

    @property
    def error(self):
        ratio = floored(self.speedup) / floored(self.measured)
        return max(ratio, 1 / ratio) - 1

    @property
    def inside_range(self):
        return floored(self.low) <= floored(self.measured) <= floored(self.high)


@dataclass(frozen=True)
class Score:
    """A share is None where the steps hold no loss to foresee, or no gain to find."""

    steps: int
    mean_error: float
    p90_error: float
    range_coverage: float
    median_range_width: float
    losses_foreseen: float | None
    gains_found: float | None
    advised: int
    advised_but_lost: int


def floored(speedup):
    return max(speedup, HEAVY_LOSS)


def rung_name(rung):
    return f"{rung['ladder']}.{rung['rung']}"


def read_rungs(data):
    with (data / "rungs.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def pair_rungs(rungs, kind):
    """Each (start, target) to score: a cap is tried from the default build, a block size from every other size."""
    ladders = defaultdict(list)
    for rung in rungs:
        if rung["kind"] == kind:
            ladders[rung["ladder"]].append(rung)
    return [
        (start, target)
        for ladder in ladders.values()
        for start, target in itertools.permutations(ladder, 2)
        if kind == "block" or start["is_base"] == "yes"
    ]


def predict_steps(data, views=VIEWS):
    """The steps of a set in each view, by the view's name. Each distinct input is analysed once."""
    rungs, steps = read_rungs(data), {}
    with tempfile.TemporaryDirectory() as folder, tarfile.open(data / "exports.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        for name, page in read_pages(data).items():
            Path(folder, f"{name}.source.csv").write_bytes(page)

        @functools.cache
        def what_if(files):
            if not files:
                return []
            (kernel,) = ncuinsight.analyze(
                [Path(folder, file) for file in files if Path(folder, file).exists()]
            ).to_dict()["kernels"]
            return kernel.get("what_if") or []

        for name in views:
            kind, view = name.split("/")
            steps[name] = [
                make_step(start, target, what_if(choose_files(start, target, view)))
                for start, target in pair_rungs(rungs, kind)
            ]
    return steps


def score(steps):
    errors = [step.error for step in steps]
    by_start = defaultdict(list)
    for step in steps:
        by_start[step.start].append(step)
    favourites = [max(own, key=lambda step: step.speedup) for own in by_start.values()]
    advised = {step.start: step.measured for step in favourites if step.speedup >= WORTHWHILE}
    could_gain = {step.start for step in steps if step.measured >= CLEAR_GAIN}
    return Score(
        steps=len(steps),
        mean_error=statistics.geometric_mean(1 + error for error in errors) - 1,
        p90_error=statistics.quantiles(errors, n=10)[-1],
        range_coverage=sum(step.inside_range for step in steps) / len(steps),
        median_range_width=statistics.median(floored(step.high) / floored(step.low) for step in steps),
        losses_foreseen=_share([step.speedup < NO_GAIN for step in steps if step.measured < LOSS]),
        gains_found=_share([advised.get(start, 0) >= SOME_GAIN for start in could_gain]),
        advised=len(advised),
        advised_but_lost=sum(measured < NO_GAIN for measured in advised.values()),
    )


def table_row(data, view, total):
    """As in benchmarks/accuracy.md."""
    shares = ("" if share is None else f"{share:.0%}" for share in (total.losses_foreseen, total.gains_found))
    cells = [data, view, str(total.steps), f"{total.mean_error:.1%}", f"{total.range_coverage:.0%}"]
    cells += [f"{total.median_range_width:.2f}", *shares, f"{total.advised_but_lost} of {total.advised}"]
    return f"| {' | '.join(cells)} |"


def choose_files(start, target, view):
    if view == "no-change":
        return ()
    if view == "code":
        return f"{rung_name(start)}.raw.csv", f"{rung_name(start)}.source.csv"
    if view == "logs":
        return f"{rung_name(start)}.raw.csv", start["log"], target["log"]
    return (f"{rung_name(start)}.{view}.csv",)


def _reaches(entry, target):
    if target["kind"] == "block":
        return entry["fix"] == "block-size" and entry["block_size"] == int(target["block"])
    return entry["fix"] == "register-cap" and entry["warps_per_sm"] == int(target["warps"])


def make_step(start, target, entries):
    claim = next((entry for entry in entries if _reaches(entry, target)), NO_ANSWER)
    measured = float(start["duration_ns"]) / float(target["duration_ns"])
    return Step(rung_name(start), target["rung"], measured, claim["speedup"], claim["low"], claim["high"])


def _share(outcomes):
    return sum(outcomes) / len(outcomes) if outcomes else None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=TUNING)
    parser.add_argument("--view", action="append", choices=VIEWS, help="score only this view; may be repeated")
    parser.add_argument("--misses", action="store_true", help="list the steps that are off by more than 25%%")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    steps = predict_steps(args.data, args.view or VIEWS)
    scores = {view: asdict(score(own)) for view, own in steps.items() if len(own) > 1}
    if args.json:
        print(json.dumps(scores))
        return
    for view, own in steps.items():
        if not args.misses or view.endswith("no-change"):
            continue
        for step in own:
            if step.error > FAR_OFF:
                print(f"{view} {step.start} -> {step.target}: {step.speedup:.2f}x, measured {step.measured:.2f}x")
    print(f"| {COLUMNS} |\n{'| --- ' * 9}|")
    for view in scores:
        print(table_row(args.data.name.replace("_", " "), view, score(steps[view])))


if __name__ == "__main__":
    main()
