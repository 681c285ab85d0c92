"""capture.py OUT_DIR SECONDS [FAMILY...]: check and time every version, then profile each kernel and its paying edits.

Needs PyTorch, Triton, nvcc and ncu on a Hopper GPU. `tabulate.py` adds OUT_DIR to the sets.
"""

import json
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from menus import SETS, edits_of, key_of

PAYS, WORKERS, PER_REPORT = 1.15, 16, 28
BUILD = Path("/tmp/matrix_build")


def with_edits(version):
    return [version, *(version | change for _, change in edits_of(version))]


def list_firsts(wanted):
    families = {name: members for batches in SETS.values() for batch in batches for name, members in batch.items()}
    return [version for name in wanted or families for version in families[name]]


def all_versions(firsts):
    return {key_of(version): version for first in firsts for version in with_edits(first)}


def work(mode, job):
    """Run in a process of its own, which may start early and then waits for its job."""
    import builders
    import torch

    torch.zeros(1, device="cuda")
    flush = torch.zeros(1 << 26, device="cuda") if mode == "time" else None
    while not job.exists():
        time.sleep(0.05)
    deadline, versions = json.loads(job.read_text())
    signal.alarm(max(1, round(deadline - time.time()) + 4))  # ends this process alone, so that ncu keeps its report
    for version in versions:
        if time.time() > deadline:
            break
        key, result = key_of(version), None
        try:
            run, error = getattr(builders, version.pop("builder"))(**version)
            run()
            torch.cuda.synchronize()
            if mode == "check":
                result = error() if error else 0.0
            elif mode == "time":
                result = statistics.median(time_once(torch, run, flush) for _ in range(7))
            else:
                torch.cuda.profiler.start()
                name = torch.cuda.nvtx.range_start(key)
                run()
                torch.cuda.synchronize()
                torch.cuda.nvtx.range_end(name)
                torch.cuda.profiler.stop()
        except Exception as failure:
            result = repr(failure)[:200]
        with job.with_suffix(".jsonl").open("a") as file:
            print(json.dumps([key, result]), file=file)
        run = error = None
        if mode != "time":
            torch.cuda.empty_cache()


def time_once(torch, run, flush):
    """With cold caches and a rested GPU, as under ncu."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    flush.sum()
    torch.cuda._sleep(3_000_000)
    start.record()
    run()
    end.record()
    end.synchronize()
    return round(1e6 * start.elapsed_time(end))


def start(mode, job, *prefix):
    return subprocess.Popen([*prefix, sys.executable, __file__, mode, job], stdout=subprocess.DEVNULL)


def release(job, versions, deadline):
    job.with_suffix(".new").write_text(json.dumps([deadline, versions]))
    job.with_suffix(".new").rename(job)


def finish(process, job, deadline):
    try:
        process.wait(max(0, deadline - time.time()) + 10)
    except subprocess.TimeoutExpired:
        process.kill()
    log = job.with_suffix(".jsonl")
    return dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}


def check_and_time(firsts, out):
    versions = all_versions(firsts)
    jobs, deadline = [BUILD / f"check{n}.json" for n in range(WORKERS)], time.time() + 110
    timer, checkers = start("time", BUILD / "time.json"), [start("check", job) for job in jobs]
    for n, job in enumerate(jobs):
        release(job, list(versions.values())[n::WORKERS], deadline)
    errors = {}
    for process, job in zip(checkers, jobs, strict=True):
        errors |= finish(process, job, deadline)
    right = [versions[key] for key, error in errors.items() if isinstance(error, float) and error < 0.03]
    print(time.strftime("%X"), len(right), "of", len(versions), "are right;", len(errors), "were run", flush=True)
    release(BUILD / "time.json", right, time.time() + 60)
    times = finish(timer, BUILD / "time.json", time.time() + 60)
    (out / "times.json").write_text(json.dumps({"errors": errors, "times": times}))
    return {key: ns for key, ns in times.items() if isinstance(ns, int)}


def worth_profiling(firsts, times):
    """Every first version, and then the best edit of each kind that pays."""
    chosen = {key_of(version): version for version in firsts if key_of(version) in times}
    edited = []
    for first in list(chosen.values()):
        best = {}
        for fix, change in edits_of(first):
            speedup = times[key_of(first)] / times.get(key_of(first | change), float("inf"))
            if speedup > best.get(fix, (PAYS,))[0]:
                best[fix] = (speedup, first | change)
        edited += enumerate(version for _, version in sorted(best.values(), key=lambda pair: -pair[0]))
    return list((chosen | {key_of(v): v for _, v in sorted(edited, key=lambda pair: pair[0])}).values())


def profile(versions, out, deadline):
    ncu = ["ncu", "--set", "full", "--clock-control", "none", "--nvtx", "--profile-from-start", "off", "-f", "-o"]
    chunks = [versions[first : first + PER_REPORT] for first in range(0, len(versions), PER_REPORT)]
    jobs = [BUILD / f"profile{n}.json" for n in range(len(chunks))]
    for job, chunk in zip(jobs, chunks, strict=True):
        if time.time() < deadline:
            release(job, chunk, deadline)
            process = start("profile", job, *ncu, out / job.stem)
            print(time.strftime("%X"), "profiled", len(finish(process, job, deadline)), flush=True)


if __name__ == "__main__":
    if sys.argv[1] in ("check", "time", "profile"):
        work(sys.argv[1], Path(sys.argv[2]))
    else:
        BUILD.mkdir(exist_ok=True)
        folder, end = Path(sys.argv[1]), time.time() + float(sys.argv[2])
        print(time.strftime("%X"), "started", flush=True)
        chosen = list_firsts(sys.argv[3:])
        profile(worth_profiling(chosen, check_and_time(chosen, folder)), folder, end)
