"""Real launches, by family and view."""

from benchmarks.forecast.sweeps import LAB, TUNING, family_launches
from ncuinsight import analyze
from ncuinsight.model.profile import Profile
from ncuinsight.perf.limits import limits_of
from ncuinsight.perf.run import Run


def lab(family, view="raw"):
    return family_launches(LAB, family, view)


def ordinary(kernel, view="raw"):
    return family_launches(TUNING, f"{kernel}_h100", view)


def forecast(launch):
    return Run(launch).forecast


def judged(launch):
    return analyze(Profile((launch,))).results.kernels[0]


def unit_loads(launch):
    return limits_of(launch).loads


def measured(before, after):
    return before["duration_ns"] / after["duration_ns"]


def point_for(result, launch):
    """The forecast's point at this launch's occupancy."""
    return next(point for point in result.points if point.warps_per_sm == launch["theoretical_warps_per_sm"])
