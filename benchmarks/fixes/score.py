"""Score ncuinsight's opportunities, and Nsight Compute's estimates, against fixes that were made and measured.

Usage: python -m benchmarks.fixes.score SET_DIR [REPORT_DIR] [--view VIEW]... [--ncu-steps] [--misses] [--json]
README.md beside this file has the method. In brackets is a fixed answer, which reads no profile.
"""

import argparse
import csv
import json
import shutil
import statistics
import tempfile
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

import ncuinsight
from benchmarks import next_steps
from benchmarks.fixes.launches import FOR_FITTING, SUFFIXES, load_profile
from benchmarks.next_steps import NO_GAIN, PAYS

GONE_ONCE_FIXED = {"coalesce", "bank-conflicts", "divergence", "precision", "local-memory"}
PROMISE = 1.25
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


def list_menus(steps):
    """Return the fixes that were measured on each launch."""
    menus = defaultdict(list)
    for step in steps:
        menus[step["before"]].append(next_steps.Edit(frozenset([step["fix"]]), step["speedup"]))
    return menus


def score_next_steps(steps, advised, misses):
    """Score the fix that each launch's answer advises, whether or not it was measured there."""
    menus, unmeasured = list_menus(steps), 0
    for launch, menu in menus.items():
        fix, best = advised[launch], next_steps.best_speedup(menu)
        if best >= PAYS and not next_steps.is_nearly_best(menu, fix):
            unmeasured += fix is not None and next_steps.find_edit(menu, fix) is None
            misses.append(f"{launch}: advises {fix}, where the best measured fix gave {best:.2f}x")
    return next_steps.score_choices(menus, advised) | {"unmeasured": unmeasured}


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
    """Score what is `listed`: each launch's opportunities."""
    errors, widths, inside, decisions, false_promises = [], [], 0, 0, 0
    for step in steps:
        truth = step["speedup"]
        claim = find_claim(listed[step["before"]], step["fix"])
        errors.append(next_steps.estimate_error(claim["speedup"], truth))
        widths.append(claim["high"] / claim["low"])
        inside += claim["low"] <= truth <= claim["high"]
        decisions += (claim["speedup"] >= PAYS) == (truth >= PAYS)
        is_false_promise = claim["speedup"] >= PROMISE and truth < NO_GAIN
        false_promises += is_false_promise
        if errors[-1] > 0.5 or is_false_promise:
            misses.append(f"{step['before']} {step['fix']}: {claim['speedup']:.2f}x, measured {truth:.2f}x")
    return {
        "steps": len(steps),
        "median_error": statistics.median(errors),
        "p90_error": statistics.quantiles(errors, n=10)[-1],
        "decision_right": decisions / len(steps),
        "false_promises": false_promises + count_phantoms(listed, misses),
        "range_coverage": inside / len(steps),
        "median_range_width": statistics.median(widths),
    }


def score_pairs(steps, open_launch, misses):
    """Return how often the first change that is named for a step that paid is the fix that was made."""
    named = []
    for step in steps:
        if step["speedup"] >= PAYS:
            report = ncuinsight.compare(open_launch(step["before"]), open_launch(step["after"]))
            (pair,) = report.to_dict()["comparisons"]
            fixes = [change["fix"] for change in pair["changes"]]
            named.append(fixes[:1] == [step["fix"]])
            if not named[-1]:
                misses.append(f"{step['before']} -> {step['after']}: names {fixes}")
    return statistics.mean(named)


def list_launches(steps):
    return sorted({step[side] for step in steps for side in ("before", "after")})


def score_product(steps, open_launch, misses):
    """Score the reports on what `open_launch` gives for each launch's name."""
    advised, listed = {}, {}
    for launch in list_launches(steps):
        report = ncuinsight.analyze(open_launch(launch)).to_dict()
        (kernel,) = report["kernels"]
        advised[launch], listed[launch] = report["answer"]["fix"], kernel["opportunities"]
    return {
        **score_next_steps(steps, advised, misses),
        **score_estimates(steps, listed, misses),
        "pair_names_fix": score_pairs(steps, open_launch, misses),
    }


def score_fixed_answer(steps):
    """Score the best one fix for all launches, each fix at its median in the fitting sets, and the commonest edit."""
    gains = defaultdict(list)
    for step in (step for folder in FOR_FITTING for step in read_steps(folder)):
        gains[step["fix"]].append(step["speedup"])
    typical = []
    for fix, own in gains.items():
        deciles = statistics.quantiles(own, n=10, method="inclusive")
        typical.append({"fix": fix, "speedup": statistics.median(own), "low": deciles[0], "high": deciles[-1]})
    made = Counter(step["fix"] for step in steps if step["speedup"] >= PAYS)
    return {
        **next_steps.score_best_fixed_choice(list_menus(steps)),
        **score_estimates(steps, dict.fromkeys(list_launches(steps), typical), []),
        "pair_names_fix": max(made.values()) / made.total(),
    }


def score_peer(steps):
    """Score Nsight Compute on the steps for which it has a rule."""
    steps = [step for step in steps if step["ncu_speedup"]]
    listed = defaultdict(list)
    for step in steps:
        listed[step["before"]].append({"fix": step["fix"]} | dict.fromkeys(NOT_LISTED, float(step["ncu_speedup"])))
    scores = score_estimates(steps, listed, [])
    return {key: scores[key] for key in PEER_FIGURES}


def score(folder, views=("raw", "basic"), reports=None, ncu_steps=False):
    """Return a set's figures, under `fixes/fixed`, `fixes/ncu` and `fixes/VIEW`, and a line for each miss."""
    steps = [step for step in read_steps(folder) if step["ncu_speedup"] or not ncu_steps]
    scores, misses = {"fixes/fixed": score_fixed_answer(steps), "fixes/ncu": score_peer(steps)}, []
    with tempfile.TemporaryDirectory() as blind:
        places = {launch: place for place, launch in enumerate(list_launches(steps))}

        @cache
        def copy_report(launch):
            """Give a report another name, as its own gives the answer away."""
            return shutil.copyfile(reports / f"{launch}.ncu-rep", Path(blind, f"{places[launch]}.ncu-rep"))

        for view in views:
            missed = []
            open_launch = copy_report if view == "report" else partial(load_profile, folder, view=view)
            scores[f"fixes/{view}"] = score_product(steps, open_launch, missed)
            misses += [f"{view}: {line}" for line in missed]
    return scores, misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with fixes.tsv and exports.tar.xz")
    parser.add_argument("reports", type=Path, nargs="?", help="a folder with the set's FAMILY.FIXED.ncu-rep files")
    parser.add_argument("--view", action="append", choices=SUFFIXES, help="default: every view that is at hand")
    parser.add_argument("--ncu-steps", action="store_true", help="only the steps that Nsight Compute has a rule for")
    parser.add_argument("--misses", action="store_true", help="list the next steps, estimates and pairs that are wrong")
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
    fixed = scores.pop("fixes/fixed")
    del fixed["steps"]
    for name, figures in scores.items():
        print(f"{name:13}", next_steps.format_beside(figures, {} if name == "fixes/ncu" else fixed))


if __name__ == "__main__":
    main()
