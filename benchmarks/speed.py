"""Times whole ncuinsight processes beside the real ncu and beside a bare ncu_report loop. Needs no GPU.

Usage: python benchmarks/speed.py REPORT... [--runs N]      (Linux, with ncu on PATH)

Each REPORT is a whole application's .ncu-rep. The first is also repeated ten times, to show how the time scales.
"""

import argparse
import compileall
import csv
import json
import lzma
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import ncuinsight
from ncuinsight.model.catalogue import CATALOGUE

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
MANY = 200
OURS = [sys.executable, "-m", "ncuinsight"]
FLOOR = """
import json, sys, ncu_report
names = json.loads(sys.argv[2])
for launches in ncu_report.load_report(sys.argv[1]):
    for launch in launches:
        [metric.as_double() for metric in map(launch.metric_by_name, names) if metric]
"""


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def cpu_seconds(command):
    """Of the process and all that it started."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def medians(commands, runs, measure=seconds):
    """The commands take turns, forwards and backwards: what ran before changes the cost of page faults."""
    times = [[] for _ in commands]
    order = list(range(len(commands)))
    for _ in range(runs + 1):
        for place in order:
            times[place].append(measure(commands[place]))
        order.reverse()
    return [statistics.median(found[1:]) for found in times]


def resident_mb(pid):
    """Of a process and all that it started."""
    with suppress(OSError):
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * 4096 / 1e6 + sum(map(resident_mb, children))
    return 0


def peak_mb(command):
    peak, finished = 0, threading.Event()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        threading.Thread(target=lambda: (process.wait(), finished.set())).start()
        while not finished.wait(0.005):
            peak = max(peak, resident_mb(process.pid))
    return peak


def ncu_export(report):
    return ["ncu", "--import", report, "--page", "raw", "--csv"]


def ours(path, form):
    return [*OURS, "report", path, "--format", form]


def row(title, command, time_s, baseline_s, target, floor_s=None):
    ratio = time_s / baseline_s
    floor = f"{floor_s:.2f} s" if floor_s else ""
    cells = (
        title,
        f"{time_s:.2f} s",
        f"{baseline_s:.2f} s",
        floor,
        f"{ratio:.2f}",
        f"{target:g}",
        f"{peak_mb(command):.0f} MB",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def whole_application(report, runs):
    names = json.dumps([name for metric in CATALOGUE.values() for name in metric.ncu_names])
    commands = [
        ours(report, "json"),
        ours(report, "html"),
        ncu_export(report),
        [sys.executable, "-c", FLOOR, report, names],
    ]
    as_json, as_html, ncu, floor = medians(commands, runs)
    row(f"{report.stem} to JSON", commands[0], as_json, ncu, 0.45, floor)
    row(f"{report.stem} to HTML", commands[1], as_html, ncu, 0.5, floor)


def start_up(runs):
    commands = [
        ours(FIXTURES / "triad_w32.raw.csv", "text"),
        [*OURS, "--help"],
        ncu_export(FIXTURES / "triad_w32.ncu-repz"),
    ]
    small, usage, ncu = medians(commands, runs)
    row("one small CSV to the terminal", commands[0], small, ncu, 0.45)
    row("`--help`", commands[1], usage, ncu, 0.4)


def scaling(title, small, large, runs):
    commands = [ours(large, "json"), ours(small, "json")]
    row(title, commands[0], *medians(commands, min(runs, 3)), 11)


def many_reports(folder, runs):
    singles = [path for path in sorted(FIXTURES.glob("*.ncu-repz")) if len(ncuinsight.load(path).launches) == 1]
    (folder / "many").mkdir()
    for number in range(MANY):
        shutil.copy(singles[number % len(singles)], folder / "many" / f"{number}.ncu-repz")
    command = ours(folder / "many", "json")
    (cpu_s,) = medians([command], min(runs, 3), cpu_seconds)
    title = f"{MANY} small reports of {len(singles)} kernels, in CPU time"
    print(f"| {title} | {cpu_s:.2f} s |  |  |  | 11 s | {peak_mb(command):.0f} MB |", flush=True)


def configurations(count, folder):
    """The first so many of a thousand launches of one kernel, no two with the same resources."""
    header, *rows = lzma.decompress((FIXTURES / "faults/configs1000.csv.xz").read_bytes()).splitlines(keepends=True)
    path = folder / f"configurations{count}.csv"
    path.write_bytes(b"".join([header, *rows[: len(rows) * count // 1000]]))
    return path


def repeated_report(report, folder):
    """The same launches ten times over, joined by the tool that ships with ncu."""
    tool = next(Path(shutil.which("ncu")).resolve().parents[1].rglob("ReportMergeTool"))
    (folder / "copies").mkdir()
    for number in range(10):
        shutil.copy(report, folder / "copies" / f"{number}.ncu-rep")
    joined = folder / "tenfold.ncu-rep"
    subprocess.run([tool, "-i", folder / "copies", "-o", joined, "-r", "concat"], check=True, capture_output=True)
    return joined


def repeated_csv(report, launches, folder):
    text = subprocess.run(ncu_export(report), check=True, capture_output=True, text=True).stdout
    header, units, *rows = csv.reader(text.splitlines())
    path = folder / f"{launches}.csv"
    with path.open("w", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        table.writerows([header, units])
        table.writerows([number, *rows[number % len(rows)][1:]] for number in range(launches))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-scaling", action="store_true", help="leave out the large inputs, which take minutes")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(ncuinsight.__file__).parent, quiet=1)  # as pip does, but not for an editable install
    print("| input | ncuinsight | baseline | bare loop | ratio | target | memory |")
    print("| --- " * 7 + "|")
    for report in arguments.reports:
        whole_application(report, arguments.runs)
    start_up(arguments.runs)
    if arguments.no_scaling:
        return
    with tempfile.TemporaryDirectory() as name:
        folder, first = Path(name), arguments.reports[0]
        many_reports(folder, arguments.runs)
        sweeps = (configurations(count, folder) for count in (100, 1000))
        scaling("1,000 configurations of one kernel", *sweeps, arguments.runs)
        scaling(f"ten times {first.stem}", first, repeated_report(first, folder), arguments.runs)
        tables = (repeated_csv(first, launches, folder) for launches in (5_000, 50_000))
        scaling("a CSV of 50,000 launches", *tables, arguments.runs)


if __name__ == "__main__":
    main()
