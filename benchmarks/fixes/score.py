"""Score ncuinsight's opportunities, and Nsight Compute's estimates, against fixes that were made and measured.

Usage: score.py SET_DIR [REPORT_DIR] [--view report|raw|basic]... [--ncu-steps] [--misses] [--json]
README.md beside this file has the method.
"""

import argparse
import csv
import json
import shutil
import statistics
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

import ncuinsight

SETS = {name: Path(__file__).parent / name for name in ("lab", "tuning", "held_out")}
SUFFIXES = {"report": ".ncu-rep", "raw": ".raw.csv", "basic": ".basic.csv"}
GONE_ONCE_FIXED = {"coalesce", "bank-conflicts", "divergence", "precision", "local-memory"}
PAYS = 1.15
PROMISE = 1.25
NO_GAIN = 1.05
NOT_LISTED = {"speedup": 1.0, "low": 0.95, "high": 1.1}
PEER_FIGURES = ("steps", "median_error", "p90_error", "decision_right", "false_promises")


def read_steps(folder):
    """Return the rows of a set's fixes.tsv, each with its measured `speedup`."""
    with (folder / "fixes.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [row | {"speedup": float(row["before_ns"]) / float(row["after_ns"])} for row in rows]


def find_claim(opportunities, fix):
    """Return what was said of a fix. One that is not listed, or is listed without a size, claims no gain."""
    for found in opportunities:
        if found["fix"] == fix and found["speedup"] is not None:
            return found
    return NOT_LISTED


def score_order(steps, listed, misses):
    """Return how often the first of the measured fixes that is listed gives 80% of the best one's speedup."""
    measured = defaultdict(dict)
    for step in steps:
        measured[step["before"]][step["fix"]] = step["speedup"]
    right = []
    for launch, gains in measured.items():
        best = max(gains, key=gains.get)
        if gains[best] >= PAYS:
            first = next((found["fix"] for found in listed[launch] if found["fix"] in gains), None)
            right.append(first is not None and gains[first] >= 0.8 * gains[best])
            if not right[-1]:
                misses.append(f"{launch}: lists {first} first, where {best} gave {gains[best]:.2f}x")
    return statistics.mean(right)


def count_phantoms(listed, misses):
    """Count the gains that are promised for a flaw that is already gone."""
    phantoms = 0
    for launch, opportunities in listed.items():
        for fix in sorted(GONE_ONCE_FIXED & set(launch.split(".")[1].split("+"))):
            speedup = find_claim(opportunities, fix)["speedup"]
            if speedup >= PROMISE:
                phantoms += 1
                misses.append(f"{launch} {fix}: {speedup:.2f}x, already fixed")
    return phantoms


def score_estimates(steps, listed, misses):
    """Score what is `listed`: each launch's opportunities, best first."""
    errors, widths, inside, decisions, false_promises = [], [], 0, 0, 0
    for step in steps:
        truth = step["speedup"]
        claim = find_claim(listed[step["before"]], step["fix"])
        errors.append(max(claim["speedup"] / truth, truth / claim["speedup"]) - 1)
        widths.append(claim["high"] / claim["low"])
        inside += claim["low"] <= truth <= claim["high"]
        decisions += (claim["speedup"] >= PAYS) == (truth >= PAYS)
        is_false_promise = claim["speedup"] >= PROMISE and truth < NO_GAIN
        false_promises += is_false_promise
        if errors[-1] > 0.5 or is_false_promise:
            misses.append(f"{step['before']} {step['fix']}: {claim['speedup']:.2f}x, measured {truth:.2f}x")
    return {
        "steps": len(steps),
        "best_fix_first": score_order(steps, listed, misses),
        "median_error": statistics.median(errors),
        "p90_error": statistics.quantiles(errors, n=10)[-1],
        "decision_right": decisions / len(steps),
        "false_promises": false_promises + count_phantoms(listed, misses),
        "range_coverage": inside / len(steps),
        "median_range_width": statistics.median(widths),
    }


def score_pairs(steps, files, misses):
    """Return how often the first change that is named for a step that paid is the fix that was made."""
    named = []
    for step in steps:
        if step["speedup"] >= PAYS:
            (pair,) = ncuinsight.compare(files[step["before"]], files[step["after"]]).to_dict()["comparisons"]
            fixes = [change["fix"] for change in pair.get("changes") or []]
            named.append(fixes[:1] == [step["fix"]])
            if not named[-1]:
                misses.append(f"{step['before']} -> {step['after']}: names {fixes}")
    return statistics.mean(named)


def score_product(steps, folder, suffix, misses):
    files, listed = {}, {}
    with tempfile.TemporaryDirectory() as blind:
        for launch in sorted({step[side] for step in steps for side in ("before", "after")}):
            files[launch] = Path(blind, f"{len(files)}{suffix}")  # the file's name would give the answer away
            shutil.copyfile(folder / f"{launch}{suffix}", files[launch])
            (kernel,) = ncuinsight.analyze([files[launch]]).to_dict()["kernels"]
            listed[launch] = kernel.get("opportunities") or []
        return score_estimates(steps, listed, misses) | {"pair_names_fix": score_pairs(steps, files, misses)}


def score_peer(steps):
    """Score Nsight Compute on the steps for which it has a rule."""
    steps = [step for step in steps if step["ncu_speedup"]]
    listed = defaultdict(list)
    for step in sorted(steps, key=lambda step: -float(step["ncu_speedup"])):
        listed[step["before"]].append({"fix": step["fix"]} | dict.fromkeys(NOT_LISTED, float(step["ncu_speedup"])))
    scores = score_estimates(steps, listed, [])
    return {key: scores[key] for key in PEER_FIGURES}


def score(folder, views=("raw", "basic"), reports=None, ncu_steps=False):
    """Return a set's figures, under `fixes/ncu` and `fixes/VIEW`, and a line for each miss."""
    steps = [step for step in read_steps(folder) if step["ncu_speedup"] or not ncu_steps]
    scores, misses = {"fixes/ncu": score_peer(steps)}, []
    with tempfile.TemporaryDirectory() as exports, tarfile.open(folder / "exports.tar.xz") as tar:
        tar.extractall(exports, filter="data")
        for view in views:
            missed = []
            source = reports if view == "report" else Path(exports)
            scores[f"fixes/{view}"] = score_product(steps, source, SUFFIXES[view], missed)
            misses += [f"{view}: {line}" for line in missed]
    return scores, misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with fixes.tsv and exports.tar.xz")
    parser.add_argument("reports", type=Path, nargs="?", help="a folder with the set's FAMILY.FIXED.ncu-rep files")
    parser.add_argument("--view", action="append", choices=SUFFIXES, help="default: every view that is at hand")
    parser.add_argument("--ncu-steps", action="store_true", help="only the steps that Nsight Compute has a rule for")
    parser.add_argument("--misses", action="store_true", help="list the estimates, orders and pairs that are wrong")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    views = args.view or [view for view in SUFFIXES if args.reports or view != "report"]
    if "report" in views and not args.reports:
        parser.error("the report view needs a folder of reports, which capture.sh and tabulate.py make")
    scores, misses = score(args.set, views, args.reports, args.ncu_steps)
    if args.json:
        print(json.dumps(scores))
        return
    if args.misses:
        print(*misses, sep="\n")
    for name, figures in scores.items():
        print(f"{name:13}", "  ".join(f"{key}={value:.3g}" for key, value in figures.items()))


if __name__ == "__main__":
    main()
