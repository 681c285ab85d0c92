"""`ncuinsight.step`, which runs inside the user's program and does what `ncuinsight capture` asks of it."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Lock

REQUEST = "NCUINSIGHT_CAPTURE"  # in the environment: {"folder": where to write, "profile": a step's number, or null}
PROFILED_STEP = 3  # after compilation, autotuning and the first allocations
TRACED_STEP = 8  # after the timed ones, since a tracer slows every later launch

_numbers = count(1)
_inside = Lock()


@contextmanager
def step() -> Iterator[None]:
    """Mark one step of a loop for `ncuinsight capture`, as a `with` block or a decorator. Elsewhere it does nothing.

    Under `capture`, the program exits once it has run the steps that are needed.
    """
    if REQUEST not in os.environ or not _inside.acquire(blocking=False):
        yield
        return
    try:
        yield from _measure(next(_numbers), **json.loads(os.environ[REQUEST]))
    finally:
        _inside.release()


def _measure(number: int, folder: str, profile: int | None) -> Iterator[None]:
    driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    notes = Path(folder, str(os.getpid()))
    driver.cuCtxSynchronize()
    if profile is None and number == TRACED_STEP:
        if torch := sys.modules.get("torch"):
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as tracer:
                yield
                driver.cuCtxSynchronize()
            tracer.export_chrome_trace(str(notes.with_suffix(".trace")))
        sys.exit()
    if number == profile:
        driver.cuProfilerStart()
    start = time.perf_counter_ns()
    yield
    driver.cuCtxSynchronize()
    elapsed_ns = time.perf_counter_ns() - start
    with notes.with_suffix(".times").open("a") as times:
        print(elapsed_ns, file=times)
    if number == profile:
        driver.cuProfilerStop()
        sys.exit()
