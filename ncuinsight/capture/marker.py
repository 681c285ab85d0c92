"""`ncuinsight.step`, which runs inside the user's program and does what `ncuinsight capture` asks of it."""

import ctypes
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Lock

# In the environment: the number of the step that ncu is to profile, and the folder for the steps' times.
STEP, NOTES = "NCUINSIGHT_STEP", "NCUINSIGHT_NOTES"
PROFILED_STEP = 3  # after compilation, autotuning and the first allocations
TRACED_STEP = 8  # after the timed ones, since a tracer slows every later launch

_numbers = count(1)
_inside = Lock()


@contextmanager
def step() -> Iterator[None]:
    """Mark one step of a loop for `ncuinsight capture`, as a `with` block or a decorator. Elsewhere it does nothing.

    Under `capture`, the program exits once it has run the steps that are needed.
    """
    profiled, folder = os.environ.get(STEP), os.environ.get(NOTES)
    if not (profiled or folder) or not _inside.acquire(blocking=False):
        yield
        return
    try:
        yield from _measure(next(_numbers), int(profiled or 0), folder)
    finally:
        _inside.release()


def _measure(number: int, profiled: int, folder: str | None) -> Iterator[None]:
    driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    driver.cuCtxSynchronize()
    if not profiled and number == TRACED_STEP:
        if torch := sys.modules.get("torch"):
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as tracer:
                yield
                driver.cuCtxSynchronize()
            tracer.export_chrome_trace(f"{folder}/{os.getpid()}.trace")
        sys.exit()
    if number == profiled:
        driver.cuProfilerStart()
    start = time.perf_counter_ns()
    yield
    driver.cuCtxSynchronize()
    elapsed_ns = time.perf_counter_ns() - start
    if folder:
        with Path(folder, f"{os.getpid()}.times").open("a") as times:
            print(elapsed_ns, file=times)
    if number == profiled:
        driver.cuProfilerStop()
        sys.exit()
