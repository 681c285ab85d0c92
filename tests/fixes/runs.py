"""The measured fixes' launches as runs, by the name FAMILY.FIXED."""

from msgspec.structs import replace

from benchmarks.fixes.launches import FOR_FITTING, exports, load_launch
from benchmarks.fixes.score import read_steps
from ncuinsight.analysis.kernel.opportunities import list_opportunities
from ncuinsight.fixes.edits import changes_of
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run

STEPS = [step for folder in FOR_FITTING for step in read_steps(folder)]
NAMES = sorted({step[side] for step in STEPS for side in ("before", "after")})


def run_of(name, view="raw"):
    folder = next(folder for folder in FOR_FITTING if f"{name}.raw.csv" in exports(folder))
    return Run(load_launch(folder, name, view))


def altered(run, *, without=(), **metrics):
    kept = {key: value for key, value in run.launch.metrics.items() if key not in without}
    return Run(replace(run.launch, metrics=kept | metrics))


def by_fix(run):
    return {gain.fix: gain for gain in list_opportunities(run)}


def paying(run):
    return [gain.fix for gain in list_opportunities(run) if gain.pays]


def edits(before, after):
    return changes_of(Pair(run_of(before), run_of(after)))


def measured(before, after):
    return Pair(run_of(before), run_of(after)).speedup
