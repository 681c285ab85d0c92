"""Scores the whole-program advice against the times that were measured with each remedy. Needs no GPU.

python -m benchmarks.applications.score [tuning] [held_out] [steps] [--all]
"""

import json
import math
import statistics
import sys
import tarfile
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import ncuinsight

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Case:
    """`advice` is our entries for the program by fix, the best first; `measured` has each remedy's speedup."""

    program: str
    advice: dict[str, dict]
    measured: dict[str, float]


def cases_of(name):
    with tempfile.TemporaryDirectory() as folder, tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        for path in sorted(Path(folder).rglob("*.times.json")):
            times, program = json.loads(path.read_text()), path.name.split(".")[0]
            before_ns = times.pop("none")
            (profile,) = {*path.parent.glob(f"{program}.*")} - {path}
            report = ncuinsight.analyze(profile, step_time_ms=before_ns / 1e6, top=0).to_dict()
            advice = {entry["fix"]: entry for entry in report["advice"]}
            yield Case(program, advice, {fix: before_ns / after_ns for fix, after_ns in times.items()})


def error(estimate, measured):
    return max(estimate / measured, measured / estimate) - 1


def score(cases, typical):
    """The baselines read no profile: each remedy's median speedup on the tuning set, and one remedy for all."""
    followed = [(case.advice[fix], case.measured[fix]) for case in cases for fix in case.advice if fix in case.measured]
    firsts = [(case, next(iter(case.advice), None)) for case in cases]
    first = [(case.advice[fix], case.measured[fix]) for case, fix in firsts if fix in case.measured]
    best = sum(math.log(max(1, *case.measured.values())) for case in cases)
    figures = {"programs": len(cases)}
    for name, pairs in (("first", first), ("all", followed)):
        figures[f"{name}_count"] = len(pairs)
        figures[f"{name}_error"] = statistics.median(error(entry["speedup"], truth) for entry, truth in pairs)
        figures[f"{name}_baseline"] = statistics.median(error(typical[entry["fix"]], truth) for entry, truth in pairs)
    return figures | {
        "in_range": statistics.mean(entry["low"] <= truth <= entry["high"] for entry, truth in followed),
        "gain_found": sum(math.log(truth) for _, truth in first) / best,
        "one_remedy": max(sum(math.log(case.measured.get(fix, 1)) for case in cases) for fix in typical) / best,
    }


def typical_speedups(cases):
    speedups = defaultdict(list)
    for case in cases:
        for fix, speedup in case.measured.items():
            speedups[fix].append(speedup)
    return {fix: statistics.median(found) for fix, found in speedups.items()}


def main(*arguments):
    typical = typical_speedups(cases_of("tuning"))
    for name in [argument for argument in arguments if argument != "--all"] or ["tuning"]:
        cases = list(cases_of(name))
        for case in cases if "--all" in arguments else ():
            for fix in {**case.advice, **case.measured}:
                entry = case.advice.get(fix)
                said = "{speedup:.2f} ({low:.2f} to {high:.2f})".format(**entry) if entry else "not advised"
                print(f"{case.program:20} {fix:16} {said:26} measured {case.measured.get(fix, math.nan):.2f}")
        print(name, *(f"{key}={value:.3g}" for key, value in score(cases, typical).items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
