"""Refits how far a typical fix goes, and the ranges, to the measured steps; cross-validated by family. Needs no GPU.

Usage: python -m benchmarks.fixes.fit [--write | --check] [--family NAME] [SET_DIR...]
"""

import csv
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import ncuinsight
from benchmarks import fitting
from benchmarks.edits import score as edits
from benchmarks.fixes.launches import FOR_FITTING, load_launch
from benchmarks.fixes.score import GONE_ONCE_FIXED, PAYS, read_steps, score_estimates
from benchmarks.next_steps import find_edit
from ncuinsight.analysis.kernel.opportunities import list_opportunities
from ncuinsight.fixes import FIXES_BY_ID, form_of, local_memory
from ncuinsight.fixes.sizing import LEAST_ABOVE, LEAST_BELOW, doubt_above, doubt_below, opportunity_of
from ncuinsight.gpu.calibration import parse_calibration
from ncuinsight.model.opportunities import OCCUPANCY_FIXES
from ncuinsight.model.profile import Launch
from ncuinsight.perf.limits import limits_of
from ncuinsight.perf.run import Run
from ncuinsight.render.json.answer import figures_of

# A first guess, and its uncertainty as a logarithm. Most fixes have only a few families, so the guesses keep a say.
PRIORS = {
    "loads_in_flight": (4, 0.2),
    "unqueued_own": (0.7, 0.15),
    "lines_per_request": (1.2, 0.1),
    "whole_line_cost": (0.7, 0.1),
    "conflict_wait": (0.5, 0.2),
    "reindexing": (0.7, 0.3),
    "regrouped_lanes": (0.85, 0.04),
    "double_overhead": (0.6, 0.15),
    "atomics_left": (0.025, 0.2),
    "array_instructions": (2.5, 0.1),
    "local_wait": (2, 0.3),
    "uncapped_registers": (1.25, 0.02),  # these two move whole blocks, in steps too coarse for a derivative
    "uncapped_per_spill": (4.5, 0.02),
    "uncapped_overlap": (0.3, 0.3),
    "least_widening": (2.5, 0.1),
    "access_instructions": (3, 0.15),
    "thread_instructions": (12, 0.15),
    "global_reuse": (2, 0.1),
    "shared_reuse": (3, 0.1),
    "reuse_wait_power": (0.5, 0.15),
    "barriers_left": (0.5, 0.15),
    "barrier_wait_left": (0.35, 0.2),
    "tree_step_instructions": (2, 0.1),
    "tree_loop_instructions": (5, 0.1),
    "slow_path_instructions": (3.5, 0.15),
    "polynomial_instructions": (1.6, 0.15),
    "slow_path_share": (0.7, 0.1),
    "tensor_instructions": (0.1, 0.15),
    "tensor_shared": (0.05, 0.15),
    "optimised_instructions": (0.05, 0.2),
}
CAPS = Path(__file__).resolve().parents[1] / "ladders" / "tuning"
OTHERS_PROGRAMS = ("programs", "first_trial")
WEIGHT_OF_A_CAP = 0.25  # a ladder has several rungs that spill, and all tell of one kernel
TYPICAL_ERROR = 0.08
# Of the sized steps, on each side, as cross-validated. The rules were written for these, so new kernels get fewer.
INSIDE = 0.95


@dataclass(frozen=True)
class Step:
    """A launch, and what a fix then gave. A `gone` flaw was fixed already, so it should promise nothing."""

    family: str
    launch: Launch
    fix: str
    measured: float
    weight: float = 1.0
    gone: bool = False

    @property
    def fold(self):
        return fitting.fold_of(self.family)

    def size(self, calibration):
        """The fix's gain; None if the flaw does not show."""
        run = Run(self.launch, informed=limits_of(self.launch, calibration))
        return opportunity_of(run, FIXES_BY_ID[self.fix])


def family_of(name):
    return name.split(".")[0]


def fix_steps(folders):
    """The forecast sizes the fixes that move occupancy, and has its own fit."""
    for folder in folders:
        for row in read_steps(folder):
            if row["fix"] in OCCUPANCY_FIXES:
                continue
            family, fix = family_of(row["before"]), row["fix"]
            yield Step(family, load_launch(folder, row["before"]), fix, row["speedup"])
            if fix in GONE_ONCE_FIXED:
                yield Step(family, load_launch(folder, row["after"]), fix, 1.0, gone=True)


def edits_of_programs():
    """Other people's programs keep the constants from suiting only the kernels that we wrote."""
    for name in OTHERS_PROGRAMS:
        with tempfile.TemporaryDirectory() as scratch:
            files = edits.unpack_blind(edits.SETS[name], Path(scratch))
            for kernel, menu in edits.read_menus(edits.SETS[name]).items():
                (launch,) = ncuinsight.load(files[menu[0].before]).launches
                made = {fix for edit in menu if edit.applies == "yes" for fix in edit.fixes} - set(OCCUPANCY_FIXES)
                yield from (Step(kernel, launch, fix, find_edit(menu, fix).speedup) for fix in sorted(made))


def lifted_caps():
    """Taking a register cap away is the fix for the spills that it caused."""
    with (CAPS / "rungs.tsv").open(newline="") as file:
        rungs = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == "registers"]
    uncapped = {row["ladder"]: row for row in rungs if row["is_base"] == "yes" and not int(row["spill_store_bytes"])}
    for row in rungs:
        if row["ladder"] in uncapped and int(row["spill_store_bytes"]):
            measured = float(row["duration_ns"]) / float(uncapped[row["ladder"]]["duration_ns"])
            launch = load_launch(CAPS, f"{row['ladder']}.{row['rung']}")
            yield Step(row["ladder"], launch, local_memory.ID, measured, WEIGHT_OF_A_CAP)


def sized(steps, calibration):
    return [step for step in steps if (gain := step.size(calibration)) and gain.estimate]


def calibrated(values, changes):
    return parse_calibration(fitting.with_values(values, changes))


def fit_constants(steps, values):
    estimators = [fitting.remember(lambda trial, step=step: step.size(trial).speedup, "fixes") for step in steps]

    def errors(changes):
        calibration = calibrated(values, changes)
        found = []
        for step, estimate in zip(steps, estimators, strict=True):
            speedup = estimate(calibration)
            # Only a gain that would be advised counts against a flaw that is gone.
            found.append(math.log(max(1, speedup / PAYS) if step.gone else speedup / step.measured))
        return np.array(found)

    priors = {f"fixes.{name}": prior for name, prior in PRIORS.items()}
    folds, weights = np.array([(step.fold, step.weight) for step in steps]).T
    return fitting.fit(errors, priors, folds, weights, TYPICAL_ERROR)


def fit_ranges(estimates):
    """The reach to each side that holds `INSIDE` of the steps, for fixes that rebuild a kernel and for the others."""
    changes = {}
    for group, wanted in (("edited", False), ("rebuilt", True)):
        own = [(gain.speedup, step.measured) for step, gain in estimates if form_of(gain.flaw).rebuilds == wanted]
        shortfalls = np.log([speedup / measured for speedup, measured in own])
        sides = {"below": (doubt_below, shortfalls - LEAST_BELOW), "above": (doubt_above, -shortfalls - LEAST_ABOVE)}
        for side, (doubt, misses) in sides.items():
            doubts = np.array([[doubt(speedup)] for speedup, _ in own])
            (changes[f"fixes.{group}_{side}"],) = fitting.quantile_fit(doubts, misses, INSIDE)
    return changes


def score_unseen(folders, view, calibrations):
    """The scorer's figures, with each family judged by the fit without it."""
    steps, listed = [], {}
    for folder in folders:
        rows = read_steps(folder)
        steps += rows
        for name in {row[side] for row in rows for side in ("before", "after")}:
            launch = load_launch(folder, name, view)
            run = Run(launch, informed=limits_of(launch, calibrations[fitting.fold_of(family_of(name))]))
            listed[name] = [{"fix": one.fix, **figures_of(one.estimate)} for one in list_opportunities(run)]
    return score_estimates(steps, listed, [])


def refit(folders, values):
    """The changes that the fit makes, and the cross-validated figures for each view."""
    guessed = calibrated(values, {f"fixes.{name}": guess for name, (guess, _) in PRIORS.items()})
    full = sized(fix_steps(folders), guessed)
    others = sized([*lifted_caps(), *(edits_of_programs() if tuple(folders) == FOR_FITTING else ())], guessed)
    constants, by_fold = fit_constants(full + others, values)
    measured = [step for step in full if not step.gone]
    trained = [calibrated(values, changes) for changes in by_fold]
    estimates = [(step, step.size(trained[step.fold])) for step in measured]
    unseen = [
        calibrated(values, changes | fit_ranges([one for one in estimates if one[0].fold != fold]))
        for fold, changes in enumerate(by_fold)
    ]
    return constants | fit_ranges(estimates), {view: score_unseen(folders, view, unseen) for view in ("raw", "basic")}


def main():
    args = fitting.parse_arguments(__doc__, FOR_FITTING)
    shipped = fitting.stored(args.family)
    changes, scores = refit(args.data, shipped)
    for view, figures in scores.items():
        print(f"cross-validated, {view}:", "  ".join(f"{key}={value:.3g}" for key, value in figures.items()))
    assert {path.removeprefix("fixes.") for path in changes} == shipped["fixes"].keys(), "a constant is not fitted"
    fitting.conclude(args, changes)


if __name__ == "__main__":
    main()
