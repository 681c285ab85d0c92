"""Scores the forecast, and Nsight Compute's formula, against measured occupancy sweeps. Needs no GPU.

Usage: python -m benchmarks.forecast.score [--down] [--misses] [DATA_DIR...]
"""

import argparse
import itertools
import math
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import ncuinsight
from benchmarks.forecast.sweeps import FOR_FITTING, HARD_HELD_OUT, HELD_OUT, one_launch, sweep_rows

WORTHWHILE, PROMISE, NOTHING = 1.10, 1.25, 1.05
NO_ANSWER = (11.0, 1.0, 1.0)  # far off, and with a range that holds next to nothing
COLUMNS = (
    "sweeps | forecast | steps | median error | 90th percentile | decisions right | false promises"
    " | truth inside the range | median high/low | verdicts right"
)


@dataclass(frozen=True)
class Step:
    """From one launch of a sweep to another. `helps` is the verdict on the first."""

    start: str
    target: str
    measured: float
    speedup: float
    low: float
    high: float
    helps: bool

    @property
    def error(self):
        return max(self.speedup / self.measured, self.measured / self.speedup) - 1


@dataclass(frozen=True)
class Score:
    steps: int
    median_error: float
    p90_error: float
    decisions_right: float
    false_promises: int
    inside_range: float
    median_width: float
    verdicts_right: float


def sweep_pairs(data, down=False):
    """Each lower launch of a sweep with each higher one, or the other way round."""
    families = sweep_rows(data).values()
    return [pair for rows in families for pair in itertools.combinations(rows[::-1] if down else rows, 2)]


def our_steps(data, view, down=False):
    """The product sees one launch at a time, in a file whose name gives nothing away."""
    pairs, kernels = sweep_pairs(data, down), {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "profile.csv")
        for name, launch in {start["launch"]: start for start, _ in pairs}.items():
            path.write_bytes(one_launch(data, launch, view))
            (kernels[name],) = ncuinsight.analyze([path]).to_dict()["kernels"]
    return [_our_step(start, target, kernels[start["launch"]]) for start, target in pairs]


def ncu_steps(data):
    """Nsight Compute's estimate: speed follows warps until the busiest unit is full."""
    steps = []
    for start, target in sweep_pairs(data):
        room = 1 / float(start["busiest"])
        speedup = min(_warp_ratio(start, target), room)
        helps = min(64 / int(start["warps"]), room) >= WORTHWHILE
        steps.append(_step(start, target, (speedup, speedup, speedup), helps))
    return steps


def fixed_steps(data, down=False):
    """An answer that reads no profile: speed follows one power of the warps, the median in the fitting sets."""
    power = statistics.median(
        math.log(_measured(*pair), _warp_ratio(*pair)) for fitted in FOR_FITTING for pair in sweep_pairs(fitted)
    )
    steps = []
    for start, target in sweep_pairs(data, down):
        speedup = _warp_ratio(start, target) ** power
        steps.append(_step(start, target, (speedup, speedup, speedup), helps=True))
    return steps


def score(steps):
    starts = [list(group) for _, group in itertools.groupby(steps, lambda step: step.start)]
    errors = [step.error for step in steps]
    return Score(
        len(steps),
        statistics.median(errors),
        statistics.quantiles(errors, n=10)[-1],
        statistics.mean((step.speedup >= WORTHWHILE) == (step.measured >= WORTHWHILE) for step in steps),
        sum(step.speedup >= PROMISE and step.measured < NOTHING for step in steps),
        statistics.mean(step.low <= step.measured <= step.high for step in steps),
        statistics.median(step.high / step.low for step in steps),
        statistics.mean(own[0].helps == any(step.measured >= WORTHWHILE for step in own) for own in starts),
    )


def _our_step(start, target, kernel):
    points = {point["warps_per_sm"]: (point["speedup"], point["low"], point["high"]) for point in kernel["forecast"]}
    return _step(start, target, points.get(int(target["warps"]), NO_ANSWER), kernel["verdict"] == "will-help")


def _step(start, target, forecast, helps):
    return Step(start["launch"], target["launch"], _measured(start, target), *forecast, helps)


def _measured(start, target):
    return float(start["duration_ns"]) / float(target["duration_ns"])


def _warp_ratio(start, target):
    return int(target["warps"]) / int(start["warps"])


def table_row(data, name, total, has_range=True, has_verdict=True):
    cells = [data.name.replace("_", " "), name, f"{total.steps:,}", f"{total.median_error:.1%}"]
    cells += [f"{total.p90_error:.1%}", f"{total.decisions_right:.1%}", str(total.false_promises)]
    cells += [f"{total.inside_range:.1%}", f"{total.median_width:.2f}"] if has_range else ["", ""]
    return f"| {' | '.join(cells)} | {f'{total.verdicts_right:.1%}' if has_verdict else ''} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="*", type=Path, default=[HELD_OUT, HARD_HELD_OUT, *FOR_FITTING])
    parser.add_argument("--down", action="store_true", help="score the steps to a lower occupancy")
    parser.add_argument("--misses", action="store_true", help="list the steps that are off by more than 25%%")
    args = parser.parse_args()
    print(f"| {COLUMNS} |\n{'| --- ' * 10}|")
    misses = []
    for data in args.data:
        for view in ("raw", "basic"):
            steps = our_steps(data, view, args.down)
            print(table_row(data, f"ours, {view}", score(steps), has_verdict=not args.down))
            misses += [(view, step) for step in steps if step.error > 0.25]
        fixed = score(fixed_steps(data, args.down))
        print(table_row(data, "no profile", fixed, has_range=False, has_verdict=not args.down))
        if not args.down:
            print(table_row(data, "Nsight Compute", score(ncu_steps(data)), has_range=False))
    for view, step in misses if args.misses else []:
        print(f"{view} {step.start} -> {step.target}: {step.speedup:.2f}x, measured {step.measured:.2f}x")


if __name__ == "__main__":
    main()
