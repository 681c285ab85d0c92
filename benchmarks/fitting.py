"""What the fit scripts share: a robust least-squares fit, ranges by quantile regression, and the calibration file."""

import argparse
import copy
import json
import sys
import zlib
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.optimize import linprog

from ncuinsight.gpu import calibration

FOLDS = 5
TYPICAL_ERROR = 0.05  # log errors well beyond this count linearly, so that a few wild kernels do not steer the fit
_STEP = 0.03  # for derivatives, in logarithms: wide enough to step over the model's small kinks
_ROUNDS = 4


def stored(family):
    everything = json.loads(calibration.PATH.read_text(encoding="utf-8"))
    return everything.get(family, everything[calibration.FALLBACK])


def store(family, values):
    everything = json.loads(calibration.PATH.read_text(encoding="utf-8")) | {family: values}
    calibration.PATH.write_text(json.dumps(everything, indent=2) + "\n", encoding="utf-8")


def value_at(values, path):
    for key in path.split("."):
        values = values[key]
    return values


def with_values(values, changes):
    """A copy with the numbers at these dotted paths replaced."""
    values = copy.deepcopy(values)
    for path, value in changes.items():
        parents, _, last = path.rpartition(".")
        value_at(values, parents)[last] = float(value)
    return values


def rounded(changes):
    return {path: float(f"{value:.3g}") for path, value in changes.items()}


def fold_of(kernel):
    return zlib.crc32(kernel.encode()) % FOLDS


class _Watched:
    """Stands in for a section of the calibration, and keeps each constant that is read as an attribute of its own."""

    __slots__ = ("__dict__", "_section")

    def __init__(self, section):
        self._section = section

    def __getattr__(self, name):
        return vars(self).setdefault(name, getattr(self._section, name))


def remember(compute, *sections):
    """Wraps `compute(calibration)`, to run again only when a constant that it read in these sections has changed.

    A derivative moves one constant at a time, and each kernel depends on few of them.
    """
    known = []

    def recall(trial):
        for read, result in reversed(known):
            if all(getattr(getattr(trial, section), name) == value for section, name, value in read):
                return result
        watched = {section: _Watched(getattr(trial, section)) for section in sections}
        result = compute(replace(trial, **watched))
        known.append(([(section, *entry) for section in sections for entry in vars(watched[section]).items()], result))
        return result

    return recall


def fit(errors, priors, folds, weights=1.0, typical_error=TYPICAL_ERROR):
    """Minimises the robust loss of `errors(changes)` plus a pull towards the priors.

    `priors` maps a path to its first guess and that guess's uncertainty as a logarithm; `folds` gives each error's
    fold. Returns the fit to everything, and for each fold a fit without it, which takes its derivatives from the first.
    """
    start, sigma = (np.array(column, dtype=float) for column in zip(*priors.values(), strict=True))

    def changes(shift):
        return dict(zip(priors, start * np.exp(shift), strict=True))

    def loss(residuals, shift):
        return np.sum(weights * np.hypot(1, residuals / typical_error)) + np.sum((shift / sigma) ** 2) / 2

    def solve(jacobian, residuals, shift, used):
        step = np.zeros_like(shift)
        for _ in range(30):
            weight = used * weights / typical_error**2 / np.hypot(1, (residuals + jacobian @ step) / typical_error)
            normal = jacobian.T @ (weight[:, None] * jacobian) + np.diag(sigma**-2)
            step = -np.linalg.solve(normal, jacobian.T @ (weight * residuals) + shift / sigma**2)
        return np.clip(step, -sigma, sigma)

    shift = np.zeros(len(priors))
    residuals = errors(changes(shift))
    for _ in range(_ROUNDS):
        jacobian = np.column_stack(
            [(errors(changes(shift + _STEP * unit)) - residuals) / _STEP for unit in np.eye(len(shift))]
        )
        step = solve(jacobian, residuals, shift, 1.0)
        for share in (1, 0.5, 0.25):
            tried = errors(changes(shift + share * step))
            if loss(tried, shift + share * step) < loss(residuals, shift):
                shift, residuals = shift + share * step, tried
                break
    without = [changes(shift + solve(jacobian, residuals, shift, folds != fold)) for fold in range(FOLDS)]
    return rounded(changes(shift)), [rounded(one) for one in without]


def quantile_fit(features, targets, quantile):
    """Non-negative coefficients by which `features` bound that share of the targets from above."""
    # The dual of the pinball loss has a constraint per feature, not per row, and solves at once.
    dual = linprog(-targets, A_ub=features.T, b_ub=np.zeros(features.shape[1]), bounds=(quantile - 1, quantile))
    return [round(max(0.0, -float(value)), 3) for value in dual.ineqlin.marginals]


def differences(fitted, shipped, tolerance=0.02):
    """The paths at which a fit is not the shipped value."""
    return {
        path: (value, value_at(shipped, path))
        for path, value in fitted.items()
        if abs(value - value_at(shipped, path)) > tolerance * abs(value) + 0.002
    }


def parse_arguments(usage, data):
    """The command line of a fit script. `data` are the folders that it reads by default."""
    parser = argparse.ArgumentParser(description=usage.splitlines()[0])
    parser.add_argument("data", nargs="*", type=Path, default=data)
    parser.add_argument("--family", default=calibration.FALLBACK, help="the architecture that the data is from")
    parser.add_argument("--write", action="store_true", help="store the result in the calibration")
    parser.add_argument("--check", action="store_true", help="fail unless the result is the stored calibration")
    return parser.parse_args()


def conclude(args, changes):
    """Prints where the fit differs from the calibration, stores it if asked to, and exits."""
    shipped = stored(args.family)
    different = differences(changes, shipped)
    for path, (fitted, value) in different.items():
        print(f"{path}: fitted {fitted:g}, stored {value:g}")
    if args.write:
        store(args.family, with_values(shipped, changes))
    sys.exit(1 if args.check and different else 0)
