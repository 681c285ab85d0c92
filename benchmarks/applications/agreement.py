"""Counts how often a capture gives the answer that a full capture of everything gives. Needs no GPU.

python -m benchmarks.applications.agreement            replays the choice of launches on stored full captures
python -m benchmarks.applications.agreement FOLDER     compares what `capture.sh FOLDER pipelines listed` wrote
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

import ncuinsight
from ncuinsight.capture.choosing import choose_launches
from ncuinsight.loaders.timings import join_surveys
from ncuinsight.model.catalogue import launch as launch_metrics
from ncuinsight.model.profile import Profile
from ncuinsight.model.triage import KernelTotal

EDITS = Path(__file__).parent.parent / "edits"
SURVEYED = {metric.key for metric in launch_metrics.METRICS}
PROGRAMS, KERNELS = 40, 12
FIRST_SEED = 100  # the programs of the first 40 seeds chose the weight of a library's kernels


def answer_of(given):
    """Give the fix, and the kernel that it is for."""
    results = ncuinsight.analyze(given, top=0, samples=False).results
    first = results.triage.first
    return results.answer.fix, first.short_name if results.answer.fix and isinstance(first, KernelTotal) else None


def draw_programs():
    """Join real programs' kernels and library calls, each launched so often that its share follows Zipf's law."""
    own, calls = (ncuinsight.load(EDITS / name / "launches.tar.xz").launches for name in ("programs", "calls"))
    pool = {launch.kernel: launch for launch in (*calls, *(launch for launch in own if ".none." in launch.source))}
    for seed in range(FIRST_SEED, FIRST_SEED + PROGRAMS):
        drawn = random.Random(seed).sample(sorted(pool), KERNELS)
        longest_ns = max(place * pool[name]["duration_ns"] for place, name in enumerate(drawn, 1))
        counts = {name: min(40, round(longest_ns / at / pool[name]["duration_ns"])) for at, name in enumerate(drawn, 1)}
        names = [name for name in drawn for _ in range(counts[name])]
        fresh = {"source": "all", "label": None, "version": None, "rank": None}
        yield [replace(pool[name], index=index, **fresh) for index, name in enumerate(names)]


def replay(launches, top):
    """Give what a capture would hold, had both its runs measured the same as this one."""
    survey = [replace(one, metrics={key: one[key] for key in SURVEYED if one.has(key)}, advice=()) for one in launches]
    names, numbers = choose_launches(survey, top).kernel_id.removeprefix("::regex:").split(":")
    seen, captured = Counter(), []
    for launch in launches:
        seen[name := launch.mangled or launch.kernel] += 1
        if re.search(names, name) and re.search(numbers, str(seen[name])):
            captured.append(replace(launch, source="kernels"))
    (joined,) = join_surveys([Profile(tuple(survey), sources=("all",)), Profile(tuple(captured), sources=("kernels",))])
    return joined


def captures_beside_everything(folder):
    """NAME.all holds every launch of NAME. Programs NAME.SEED draw their launches from those of one NAME.all."""
    for full in sorted(Path(folder).glob("*.all.*")):
        if full.suffix not in (".ncu-rep", ".csv"):
            continue
        name, everything = full.name.split(".")[0], ncuinsight.load(full)
        pool = {launch.kernel: launch for launch in everything.launches}
        for capture in sorted(full.parent.glob(f"{name}.*")):
            if capture.suffix not in (".zip", ".capture"):
                continue
            if capture.stem == name:
                yield capture, everything
            else:
                drawn = ncuinsight.load(capture, machine_code=False).launches
                yield capture, Profile(tuple(replace(pool[launch.kernel], index=launch.index) for launch in drawn))


def compare_runs(folder):
    same = []
    for capture, everything in captures_beside_everything(folder):
        ours, truth = answer_of(capture), answer_of(everything)
        print(capture.stem, *ours, "| in full:", *truth)
        same.append(ours == truth)
    print(f"{sum(same)} of {len(same)} agree")


def replay_choices():
    programs = [(launches, answer_of(Profile(tuple(launches), sources=("all",)))) for launches in draw_programs()]
    print(f"{sum(bool(fix) for _, (fix, _) in programs)} of {PROGRAMS} programs get a fix from the full capture")
    for top in (1, 3, 5):
        same = sum(answer_of(replay(launches, top)) == answer for launches, answer in programs)
        print(f"--top {top}: {same} of {PROGRAMS} agree")


if __name__ == "__main__":
    if folders := sys.argv[1:]:
        compare_runs(*folders)
    else:
        replay_choices()
