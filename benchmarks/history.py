"""Times `ncuinsight history` on nights that each differ, in CPU seconds. Needs no GPU.

Usage: python -m benchmarks.history [--against PROGRAM]      (Linux)

Each night is a real capture of 48 launches with noise, in which one more kernel has got 30% slower or faster. A second
series has thousands of nights of one small table. PROGRAM is another version's `ncuinsight`. Exits with 1 if ten times
the nights take over 12 times as long, or if 100 nights take over a third of PROGRAM's time.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.applications.captures import INDUCTOR, launches_of, rerun, slowed, write_export, write_table

MOST_RATIO = 12


def write_changing(folder, count):
    chance, launches = random.Random(0), list(launches_of(INDUCTOR[0]))
    long = [place for place, launch in enumerate(launches) if launch["duration_ns"] > 20_000]
    for night in range(count):
        place = chance.choice(long)
        launches[place] = slowed(launches[place], chance.choice((1.3, 1 / 1.3)))
        write_export(folder / f"night{night}.csv", rerun(launches, chance))


def write_small(folder, count):
    chance = random.Random(0)
    for night in range(count):
        time = 100 * 1.2 ** (night // 50 % 2) * chance.uniform(0.99, 1.01)
        write_table(folder / f"night{night}.csv", [("solver", 500, time), ("load", 9, 100)])


def measure(command, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "history", folder, "--format", "html"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PROGRAM")
    other, missed = parser.parse_args().against, False
    for write, counts in ((write_changing, (10, 100)), (write_small, (300, 3000))):
        seconds = []
        for count in counts:
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder), count)
                seconds.append(measure([sys.executable, "-m", "ncuinsight"], folder))
                line = f"{count:,} {write.__name__.removeprefix('write_')} nights: {seconds[-1]:.1f} s"
                if other and count == 100:
                    theirs = measure([other], folder)
                    line += f", against {theirs:.1f} s"
                    missed |= 3 * seconds[-1] > theirs
                print(line, flush=True)
        missed |= seconds[1] > MOST_RATIO * seconds[0]
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
