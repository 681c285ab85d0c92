"""Real captures as launches, to be edited and written back as exports."""

import csv
from functools import cache

from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.profile import Profile
from tests.paths import FIXTURES

INDUCTOR = FIXTURES / "workloads/inductor_before.csv.xz", FIXTURES / "workloads/inductor_after.csv.xz"
RESNET = FIXTURES / "workloads/resnet.csv.xz"
TRANSFORMER = FIXTURES / "transformer.basic.csv.xz", FIXTURES / "transformer.raw.csv.xz"


@cache
def launches_of(path):
    return ncuinsight.load(path).launches


def edited(launch, kernel=None, **metrics):
    return replace(launch, kernel=kernel or launch.kernel, metrics={**launch.metrics, **metrics})


def slowed(launch, factor):
    """The same work in more time: the cycles rise, and every unit's load falls."""
    metrics = dict(launch.metrics)
    for key in metrics:
        if key == "duration_ns" or "_cycles" in key:
            metrics[key] *= factor
        elif key.endswith("throughput_pct"):
            metrics[key] /= factor
    return replace(launch, metrics=metrics)


def rerun(launches, random, noise=0.01):
    """As real reruns differ: by a share of the time, and by a few tenths of a microsecond."""
    return [
        slowed(launch, 1 + random.uniform(-noise, noise) + random.uniform(-150, 150) / launch["duration_ns"])
        for launch in launches
    ]


def total_ns(launches):
    return sum(launch["duration_ns"] for launch in launches)


def profile_of(*runs):
    """A file for each list of launches, without writing it."""
    files = {f"{place}.csv": launches for place, launches in enumerate(runs)}
    launches = [replace(one, source=name, index=index) for name in files for index, one in enumerate(files[name])]
    return Profile(tuple(launches), sources=tuple(files))


def write_export(path, launches):
    keys = list(dict.fromkeys(key for launch in launches for key in launch.metrics))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        table.writerow(["ID", "Kernel Name", "CC", *(CATALOGUE[key].ncu_names[0] for key in keys)])
        table.writerow(["", "", "", *(CATALOGUE[key].unit for key in keys)])
        for place, launch in enumerate(launches):
            values = (f"{launch[key]:.2f}" if key in launch.metrics else "" for key in keys)
            table.writerow([place, launch.kernel, "9.0", *values])
    return path


def write_table(path, rows):
    """A typed table of (kernel, grid, microseconds), each optionally with its block size and registers."""
    lines = ["kernel,cc,grid size,block size,registers,duration (us)"]
    for kernel, grid, time, *resources in rows:
        block, registers = resources or (256, 32)
        lines.append(f"{kernel},9.0,{grid},{block},{registers},{time:.3f}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    return path
