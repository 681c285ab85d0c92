"""Refits the costs of register caps and block sizes to measured ladders, cross-validated by kernel. Needs no GPU.

Usage: python -m benchmarks.ladders.fit [--write | --check] [--family NAME] [DATA_DIR...]
"""

import functools
import tarfile
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import ncuinsight
from benchmarks import fitting
from benchmarks.ladders.score import (
    FIELD,
    HEAVY_LOSS,
    TUNING,
    choose_files,
    make_step,
    pair_rungs,
    read_rungs,
    score,
    table_row,
)
from ncuinsight.gpu.calibration import parse_calibration
from ncuinsight.gpu.occupancy import steps_of
from ncuinsight.model.change import Change
from ncuinsight.perf.limits import Limits, limits_of
from ncuinsight.perf.per_warp import measure_warp
from ncuinsight.perf.predict import predict
from ncuinsight.perf.what_if import find_block_ways, find_step_ways

VIEWS = {"registers": ("raw", "logs", "basic"), "block": ("raw", "basic")}
MISSED = 0.1  # the share of the steps that may fall outside their range
# The most for a set's median high/low. A wider range is of no use, and only a narrow one repays a trial build.
WIDEST = {"registers": {"raw": 1.37, "logs": 1.26, "basic": 1.55}, "block": {"raw": 1.6, "basic": 1.7}}
TOO_WIDE = 20  # the charge for going over that

# Each first guess, and how far off it may be as a logarithm. Those of spills are from the counters of capped builds.
PRIORS = {
    "registers": {
        "caps.slack": (11, 0.3),
        "caps.stores_per_register": (2.3, 0.3),
        "caps.busy_spills": (1.0, 0.4),
        "caps.executed": (0.9, 0.2),
        "caps.unrolled": (1500, 0.3),
        "caps.loop_body": (6, 0.3),
        "caps.in_loop": (0.4, 0.4),
        "caps.busy_in_loop": (0.7, 0.3),
        "caps.lost_ilp": (1.2, 0.3),
        "caps.l1_cycles": (1.2, 0.3),
        "caps.l2_store_cycles": (7.7, 0.15),
        "caps.burst_cycles": (1.2, 0.5),
    },
    "block": {
        "blocks.barrier_spread": (0.015, 1),
        "blocks.spread_growth": (0.8, 0.3),
        "blocks.rows_half_lost": (1.0, 0.4),
        "blocks.rows_sharpness": (4, 0.4),
        "blocks.rows_in_l2": (0.6, 0.4),
        "blocks.seen_spread": (0.5, 0.7),
        "blocks.warp_instructions": (80, 0.5),
        "blocks.warp_cycles": (1200, 0.5),
    },
}
RANGES = {
    "registers": {
        "caps.logged_doubt": 0.45,
        "caps.guessed_doubt": 0.4,
        "caps.loop_doubt": 0.13,
        "caps.floor": 0.07,
        "caps.gain_doubt": 0.1,
    },
    "block": {"blocks.floor": 0.07, "blocks.size_doubt": 0.05, "blocks.change_doubt": 0.17, "blocks.rows_doubt": 0.12},
}


@dataclass(frozen=True)
class Case:
    """One input, the (start, target) rungs that are forecast from it, and unchanged code's forecast at each cap."""

    data: Path
    view: str
    limits: Limits
    pairs: list
    points: list


def read_cases(folders, kind):
    cases = []
    for data in folders:
        inputs = defaultdict(list)
        for view in VIEWS[kind]:
            for start, target in pair_rungs(read_rungs(data), kind):
                inputs[view, choose_files(start, target, view)].append((start, target))
        with tempfile.TemporaryDirectory() as folder, tarfile.open(data / "exports.tar.xz") as archive:
            archive.extractall(folder, filter="data")
            for (view, files), pairs in inputs.items():
                (launch,) = ncuinsight.load([Path(folder, file) for file in files]).launches
                cases.append(make_case(data, view, launch, pairs))
    return cases


def make_case(data, view, launch, pairs):
    limits, steps = limits_of(launch), {str(step.warps_per_sm): step for step in steps_of(launch)}
    capped = [steps[target["warps"]] for _, target in pairs if target["kind"] == "registers"]
    predict(limits, Change())  # solves the queues and caches, which no cost changes, once for all trials
    points = [(step, predict(limits, Change(step.blocks_per_sm))) for step in capped]
    return Case(data, view, limits, pairs, points)


def calibrated(limits, calibration):
    trial = replace(limits, calibration=calibration)
    vars(trial).update(vars(limits))  # what has been solved
    return trial


def predict_case(case, calibration):
    """The product's own estimates, for just the rungs that were measured."""
    limits = calibrated(case.limits, calibration)
    warp = measure_warp(limits, limits.workload)
    if case.points:
        ways = find_step_ways(limits, limits.workload, warp, case.points)
    else:
        ways = find_block_ways(limits, limits.workload, warp, [int(target["block"]) for _, target in case.pairs])
    entries = [
        {"fix": way.fix, "block_size": way.block_size, "warps_per_sm": way.warps_per_sm}
        | {key: getattr(way.estimate, key) for key in ("speedup", "low", "high")}
        for way in ways
    ]
    return [make_step(start, target, entries) for start, target in case.pairs]


def predict_logs(cases, values):
    """A row per step: the logarithms of what was measured, and of the estimate, its low and its high."""
    calibration = parse_calibration(values)
    steps = [step for case in cases for step in predict_case(case, calibration)]
    return np.log([(step.measured, step.speedup, step.low, step.high) for step in steps])


def soften(logs):
    """Heavy losses count for little, as in the score, but still steer the fit."""
    floor = np.log(HEAVY_LOSS)
    return np.where(logs < floor, floor + 0.05 * (logs - floor), logs)


def interval_losses(cases, values):
    """The interval score: a range's width, plus a charge for each miss that makes MISSED of them the best bargain."""
    measured, _, low, high = np.maximum(predict_logs(cases, values), np.log(HEAVY_LOSS)).T
    losses = high - low + 2 / MISSED * (np.maximum(0, low - measured) + np.maximum(0, measured - high))
    places = defaultdict(list)
    for place, case in enumerate(one for one in cases for _ in one.pairs):
        places[case.data, case.pairs[0][0]["kind"], case.view].append(place)
    for (_, kind, view), own in places.items():
        losses[own] += TOO_WIDE * max(0, np.median((high - low)[own]) - np.log(WIDEST[kind][view]))
    return losses


def fit_ranges(cases, values, start, folds):
    """A search along each constant in turn. Each fold takes the best that was tried, judged without its own steps."""
    losses = functools.cache(lambda point: interval_losses(cases, fitting.with_values(values, named(point))))

    def named(point):
        return dict(zip(start, point, strict=True))

    best = tuple(start.values())
    tried = [best]
    for factor in (1.5, 1.2):
        for place in range(len(best)):
            tried += [(*best[:place], best[place] * scale, *best[place + 1 :]) for scale in (factor, 1 / factor)]
            best = min(tried, key=lambda point: losses(point).sum())
    without = [min(tried, key=lambda point: losses(point)[folds != fold].sum()) for fold in range(fitting.FOLDS)]
    return fitting.rounded(named(best)), [fitting.rounded(named(point)) for point in without]


def fold_of(case):
    """Kernels of one program share a fold, since they are alike."""
    ladder = case.pairs[0][0]["ladder"]
    return fitting.fold_of("_".join(ladder.removesuffix("-block").split("_")[: 2 if "llmc" in ladder else 1]))


def refit(cases, kind, shipped):
    """The fitted values, and the steps of each set and view as forecast by a fit that left their kernel out."""
    folds = np.array([fold_of(case) for case in cases for _ in case.pairs])
    # A ladder of n block sizes has n(n - 1) steps, and should not count n times as much for that.
    weights = np.array([min(1, 2 / len(case.pairs)) if kind == "block" else 1 for case in cases for _ in case.pairs])

    def errors(changes):
        logs = soften(predict_logs(cases, fitting.with_values(shipped, dict.fromkeys(RANGES[kind], 0) | changes)))
        return logs[:, 1] - logs[:, 0]

    costs, costs_without = fitting.fit(errors, PRIORS[kind], folds, weights / len(VIEWS[kind]))
    ranges, ranges_without = fit_ranges(cases, fitting.with_values(shipped, costs), RANGES[kind], folds)
    calibrations = [
        parse_calibration(fitting.with_values(shipped, own | spread))
        for own, spread in zip(costs_without, ranges_without, strict=True)
    ]
    unseen = defaultdict(list)
    for case in cases:
        unseen[case.data.name, f"{kind}/{case.view}"] += predict_case(case, calibrations[fold_of(case)])
    return costs | ranges, unseen


def main():
    args = fitting.parse_arguments(__doc__, [FIELD, TUNING])
    shipped, changes = fitting.stored(args.family), {}
    for kind in VIEWS:
        fitted, unseen = refit(read_cases(args.data, kind), kind, shipped)
        changes |= fitted
        for (name, view), steps in unseen.items():
            print(table_row(f"{name}, cross-validated", view, score(steps)))
    fitting.conclude(args, changes)


if __name__ == "__main__":
    main()
