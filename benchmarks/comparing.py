"""Times `compare` on 2,000 kernels against 200, and `compare` and `report` on 3,000 runs against 300. Needs no GPU.

Usage: python -m benchmarks.comparing [--runs N]      (Linux)

The launches are those of a real capture, repeated under other names, with other grids or with noise. In the after,
every fifth kernel is renamed or every shape recompiled, every seventh is slower, and the order is shuffled a little.
Times are CPU seconds. Exits with 1 if ten times the input takes over 11 times as long, or over 400 MB.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ncuinsight
from ncuinsight.analysis.pairing import pair_up
from ncuinsight.analysis.repeats import group_repeats
from tests.applications.captures import INDUCTOR, edited, launches_of, rerun, slowed, write_export

SIZES, RUN_COUNTS = (200, 2000), (300, 3000)
MOST_RATIO, MOST_MB = 11, 400


def make_kernels(count):
    real = launches_of(INDUCTOR[0])
    before = [edited(real[place % len(real)], f"stage{place}_kernel(float *)") for place in range(count)]
    renamed = [edited(one, one.kernel.replace("_kernel", "_v2_kernel")) for one in before]
    return before, [renamed[place] if place % 5 == 0 else one for place, one in enumerate(before)]


def make_shapes(count):
    real = launches_of(INDUCTOR[0])[4]
    grids = [10_000 + 37 * place for place in range(count)]
    time_per_block = real["duration_ns"] / real["grid_size"]
    before = [edited(real, grid_size=grid, duration_ns=grid * time_per_block) for grid in grids]
    return before, [edited(one, registers_per_thread=46) for one in before]


def write_sides(make, count, folder):
    before, after = make(count)
    after = [slowed(one, 1.3) if place % 7 == 0 else one for place, one in enumerate(after)]
    chance = random.Random(0)
    for _ in range(count // 20):
        after.insert(chance.randrange(count), after.pop(chance.randrange(count)))
    return write_export(folder / f"before{count}.csv", before), write_export(folder / f"after{count}.csv", after)


def write_runs(count, folder):
    """So many runs of three kernels on each side, the later ones 20% slower."""
    chance, step = random.Random(0), launches_of(INDUCTOR[0])[1:4]
    for side, factor in (("before", 1), ("after", 1.2)):
        for run in range(count):
            write_export(folder / f"{side}{count}/run{run}.csv", rerun([slowed(one, factor) for one in step], chance))
    return folder / f"before{count}", folder / f"after{count}"


def measure_command(arguments):
    """The CPU seconds and the peak megabytes of one whole process."""
    command = [sys.executable, "-m", "ncuinsight", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments[0]} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def measure_pairing(sides):
    """The CPU seconds of pairing alone, with no start-up to flatter the ratio."""
    groups = [group_repeats(ncuinsight.load(side).launches) for side in sides]
    start = time.process_time()
    matches = pair_up(*groups).matches
    spent = time.process_time() - start
    if len(matches) != len(groups[0]):
        sys.exit(f"only {len(matches)} of {len(groups[0])} kernels were paired")
    return spent


def print_row(title, calls, runs):
    """Time a small call and a large one, and say whether they met the target."""
    found = [[measure_command(arguments) for _ in runs] for arguments in calls]
    small, large = (statistics.median(seconds for seconds, _ in results) for results in found)
    memory = max(megabytes for _, megabytes in found[1])
    print(f"| {title} | {small:.1f} s | {large:.1f} s | {large / small:.1f} | {memory:.0f} MB |", flush=True)
    return large <= MOST_RATIO * small and memory <= MOST_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = range(parser.parse_args().runs)
    print("| input | small | large | ratio | memory |\n" + "| --- " * 5 + "|")
    met = []
    with tempfile.TemporaryDirectory() as name:
        for title, make in (("kernels", make_kernels), ("shapes of one kernel", make_shapes)):
            inputs = [write_sides(make, count, Path(name)) for count in SIZES]
            for form in ("json", "html"):
                calls = [("compare", *sides, "--format", form) for sides in inputs]
                met.append(print_row(f"{title}, {form}", calls, runs))
            small, large = (statistics.median(measure_pairing(sides) for _ in runs) for sides in inputs)
            print(f"| {title}, pairing alone | {small:.3f} s | {large:.3f} s | {large / small:.1f} | |", flush=True)
        inputs = [write_runs(count, Path(name)) for count in RUN_COUNTS]
        met.append(print_row("runs, compare", [("compare", *sides) for sides in inputs], runs))
        met.append(print_row("runs, report", [("report", after) for _, after in inputs], runs))
    sys.exit(int(not all(met)))


if __name__ == "__main__":
    main()
