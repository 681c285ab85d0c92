"""Refits the occupancy model's numbers to stored sweeps, cross-validated by kernel. Needs no GPU.

Usage: python -m benchmarks.forecast.fit [--write | --check] [--family NAME] [DATA_DIR...]
"""

import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import fitting
from benchmarks.forecast.score import NOTHING, WORTHWHILE, Step, score, table_row
from benchmarks.forecast.sweeps import FOR_FITTING, HARD, sweep_launches
from ncuinsight.gpu.calibration import parse_calibration
from ncuinsight.gpu.occupancy import occupancy_of
from ncuinsight.model.change import Change
from ncuinsight.model.estimates import Doubt
from ncuinsight.model.profile import Launch
from ncuinsight.perf.limits import limits_of
from ncuinsight.perf.predict import predict

# A first guess, and its uncertainty as a logarithm. The roofs were read off plateaus, so they move little.
FROM_FULL_CAPTURES = {
    "roofs.dram": (91, 0.002),
    "roofs.l2": (94, 0.002),
    "roofs.l2_output": (87, 0.003),
    "roofs.l2_streaming": (96, 0.002),
    "roofs.l1": (95, 0.002),
    "roofs.pipe": (97, 0.002),
    "roofs.hot_atomic": (34, 0.01),
    "roofs.scatter_cost": (0.28, 0.1),
    "roofs.scattered_write_cost": (0.5, 0.1),
    "roofs.l2_write_cost": (0.14, 0.1),
    "roofs.dispatch_cost": (1.2, 0.03),
    "queues.scheduler": (0.4, 0.1),
    "queues.l1": (1.5, 0.1),
    "queues.l2": (0.025, 0.1),
    "queues.dram": (0.1, 0.1),
    "queues.dram_turnaround": (3.0, 0.1),
    "queues.back_pressure": (0.02, 0.1),
    "queues.drift": (0.75, 0.1),
    "queues.drifted_tail": (0.8, 0.1),
    "queues.pipe_contention": (4.0, 0.1),
    "queues.streaming_slack": (0.17, 0.1),
    "queues.throttle_share": (0.017, 0.1),
    "queues.overdue_share": (0.3, 0.1),
    "caches.l1_half_lost": (1.3, 0.1),
    "caches.l1_sharpness": (2.8, 0.1),
    "caches.l2_half_lost": (0.7, 0.1),
    "caches.l2_sharpness": (7.0, 0.1),
    "caches.l2_write_room": (0.3, 0.1),
    "caches.fade_from": (1.5, 0.1),
    "caches.fade": (0.4, 0.1),
    "caches.partial_lines": (0.25, 0.1),
    "caches.gathered": (0.6, 0.1),
}
FROM_DEFAULT_SECTIONS = {
    "roofs.unnamed": (92, 0.002),
    "uncounted.contention": (0.93, 0.01),
    "uncounted.write_share": (0.4, 0.1),
    "uncounted.reuse_hazard": (9, 0.1),
    "uncounted.reuse_fills_l2": (0.7, 0.1),
    "uncounted.reuse_l1_per_dram": (0.6, 0.1),
    "uncounted.scatter_hazard": (40, 0.3),
    "uncounted.scatter_dram_per_sm": (19, 0.1),
    "uncounted.scatter_l1_per_dram": (0.3, 0.1),
    "uncounted.update_link_roof": (50, 0.1),
    "uncounted.update_l2_per_dram": (2, 0.03),
    "uncounted.arithmetic_wait_cycles": (5, 0.1),
    "uncounted.memory_wait_cycles": (20, 0.1),
}
COST_OF_A_PROMISE = 15  # of a gain that does not come, from the default sections, against an error of the same size
PROMISE_SPAN = (math.log(1.15), math.log(1.3))  # over which that cost sets in
COST_OF_A_DECISION = 5  # the same for a forecast on the wrong side of 1.10x
DECISION_SPAN = (math.log(1.07), math.log(1.13))
WEIGHT_OF_HARD = 0.5  # those kernels were chosen to break the model, and are commoner here than in real programs
TAIL = 0.035  # of the fitted steps on each side of a range; unseen kernels then stay inside nine times in ten


@dataclass(frozen=True)
class Start:
    """One launch, and the measured speedup at each other number of resident blocks."""

    data: Path
    family: str
    launch: Launch
    targets: dict[int, float]

    @property
    def fold(self):
        return fitting.fold_of(re.sub(r"_[a-z]\d+$", "", self.family))  # one kernel, whichever GPU ran it


def starts_in(folders, view, down=False):
    starts = []
    for data in folders:
        for family, sweep in sweep_launches(data, view).items():
            order = sweep[::-1] if down else sweep
            for place, launch in enumerate(order[:-1]):
                later = order[place + 1 :]
                targets = {occupancy_of(one).blocks_per_sm: launch["duration_ns"] / one["duration_ns"] for one in later}
                starts.append(Start(data, family, launch, targets))
    return starts


def estimates(starts, values):
    calibration = parse_calibration(values)
    for start in starts:
        limits = limits_of(start.launch, calibration)
        for blocks, measured in start.targets.items():
            yield start, predict(limits, Change(blocks)), measured


def fit_model(starts, values, priors, cost_of_a_promise):
    def errors(changes):
        found = estimates(starts, fitting.with_values(values, changes))
        forecast, measured = np.log([(estimate.speedup, truth) for _, estimate, truth in found]).T
        promised = (np.clip(forecast, *PROMISE_SPAN) - PROMISE_SPAN[0]) * (measured < math.log(NOTHING))
        right_side = np.where(measured >= math.log(WORTHWHILE), DECISION_SPAN[1], DECISION_SPAN[0])
        undecided = np.clip(forecast, *DECISION_SPAN) - right_side
        return np.concatenate([forecast - measured, cost_of_a_promise * promised, COST_OF_A_DECISION * undecided])

    steps = [start for start in starts for _ in start.targets]
    folds, weights = np.array([(start.fold, WEIGHT_OF_HARD if start.data == HARD else 1) for start in steps]).T
    return fitting.fit(errors, priors, np.tile(folds, 3), np.tile(weights, 3), typical_error=0.02)


def fit_range(starts, values, name):
    found = list(estimates(starts, values))
    features = np.array([(1.0, *estimate.doubt) for _, estimate, _ in found])
    misses = np.log([measured / estimate.speedup for _, estimate, measured in found])
    changes = {}
    for side, sign in (("below", -1), ("above", 1)):
        coefficients = fitting.quantile_fit(features, sign * misses, 1 - TAIL)
        changes |= {
            f"ranges.{name}_{side}.{source}": value
            for source, value in zip(("floor", *Doubt._fields), coefficients, strict=True)
        }
    return changes


def fit_ranges(sets, values, without=None):
    changes = {}
    for name, starts in sets.items():
        changes |= fit_range([start for start in starts if start.fold != without], values, name)
    return changes


def refit(folders, values):
    """The changes that the fit makes, and the steps of each fold as forecast by a fit without it."""
    sets = {
        "full": starts_in(folders, "raw"),
        "default": starts_in(folders, "basic"),
        "fewer": starts_in(folders, "raw", True),
    }
    guesses = {path: guess for path, (guess, _) in (FROM_FULL_CAPTURES | FROM_DEFAULT_SECTIONS).items()}
    full, full_folds = fit_model(sets["full"], fitting.with_values(values, guesses), FROM_FULL_CAPTURES, 0)
    default, default_folds = fit_model(
        sets["default"], fitting.with_values(values, guesses | full), FROM_DEFAULT_SECTIONS, COST_OF_A_PROMISE
    )
    changes = full | default | fit_ranges(sets, fitting.with_values(values, full | default))
    unseen = {}
    for fold, (name, view) in itertools.product(range(fitting.FOLDS), (("full", "raw"), ("default", "basic"))):
        trained = fitting.with_values(values, full_folds[fold] | default_folds[fold])
        trained = fitting.with_values(trained, fit_ranges({name: sets[name]}, trained, without=fold))
        for start, one, measured in estimates([start for start in sets[name] if start.fold == fold], trained):
            step = Step(start.family, "", measured, one.speedup, one.low, one.high, one.speedup >= WORTHWHILE)
            unseen.setdefault((start.data, view), []).append(step)
    return changes, unseen


def main():
    args = fitting.parse_arguments(__doc__, FOR_FITTING)
    shipped = fitting.stored(args.family)
    changes, unseen = refit(args.data, shipped)
    for (data, view), steps in sorted(unseen.items()):
        print(table_row(data, f"cross-validated, {view}", score(steps), has_verdict=False))
    fitting.conclude(args, changes)


if __name__ == "__main__":
    main()
