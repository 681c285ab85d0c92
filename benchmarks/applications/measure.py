"""Times PyTorch programs with and without each remedy, and traces a step of each. Needs a GPU.

python measure.py SET FOLDER            SET is tuning or held_out; writes FOLDER/NAME.times.json and NAME.trace.json
ncu ... python measure.py SET           one marked step of each program, in an NVTX range of its name
"""

import importlib
import json
import multiprocessing
import os
import signal
import statistics
import sys
import time
from pathlib import Path

DEVICE = os.environ.get("DEVICE", "cuda")
LONGEST_PREPARATION_S = 85


def build(program, remedy=None):
    """Give a function that runs one step, with the remedy applied as our advice words it."""
    import torch

    torch.manual_seed(0)
    with torch.device(DEVICE):
        spec = program()
        x = torch.randn(spec["shape"], dtype=spec.get("dtype"))
    model, optimiser = spec["model"].to(x.dtype).train("optimiser" in spec), None
    if remedy == "channels-last":
        model, x = model.to(memory_format=torch.channels_last), x.to(memory_format=torch.channels_last)
    if name := spec.get("optimiser"):
        options = {"momentum": 0.9} if name == "SGD" else {"capturable": remedy == "cuda-graph"}
        fused = remedy == "fused-optimiser" or None
        optimiser = getattr(torch.optim, name)(model.parameters(), 1e-6, fused=fused, **options)
    if remedy == "fuse":
        model = torch.compile(model)

    def step():
        with torch.set_grad_enabled(bool(optimiser)), torch.autocast(DEVICE, torch.bfloat16, "autocast" in spec):
            y = model(x)
        if optimiser:
            y.mean().backward()
            optimiser.step()
            optimiser.zero_grad()

    if remedy != "cuda-graph":
        for _ in range(3):
            step()
        return step
    with torch.cuda.stream(side := torch.cuda.Stream()):
        side.wait_stream(torch.cuda.default_stream())
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step()
    return lambda step=step: graph.replay()  # the step keeps its tensors alive


def remedies_of(program):
    import torch

    with torch.device("meta"):
        spec = program()
    possible = {"cuda-graph": 1, "channels-last": len(spec["shape"]) == 4, "fused-optimiser": "optimiser" in spec}
    return [*(remedy for remedy in possible if possible[remedy]), "fuse"]


def step_ns(step):
    import torch

    times = []
    for _ in range(18):
        torch.cuda.synchronize()
        start = time.perf_counter_ns()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times[3:])


def measure(program, folder, together, alone):
    """Prepare beside the other programs, since compiling is slow, and then time alone."""
    import torch

    from ncuinsight.capture.session import gpu_events

    steps = {}
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(LONGEST_PREPARATION_S)
    for remedy in (None, *remedies_of(program)):
        try:
            steps[remedy or "none"] = build(program, remedy)
        except (Exception, KeyboardInterrupt) as error:
            print(program.__name__, remedy, repr(error)[:200], flush=True)
    signal.alarm(0)
    together.wait()
    with alone:
        times = {remedy: step_ns(step) for remedy, step in steps.items()}
        print(program.__name__, times, flush=True)
        (folder / f"{program.__name__}.times.json").write_text(json.dumps(times))
    together.wait()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as tracer, alone:
        steps["none"]()
        torch.cuda.synchronize()
    tracer.export_chrome_trace(str(trace := folder / f"{program.__name__}.trace.json"))
    trace.write_text(json.dumps({"traceEvents": gpu_events(trace)}))


def main(name, folder=None):
    import torch

    programs = importlib.import_module(name).PROGRAMS
    if folder:
        Path(folder).mkdir(exist_ok=True)
        shared = Path(folder), multiprocessing.Barrier(len(programs), timeout=150), multiprocessing.Lock()
        for program in programs:
            multiprocessing.Process(target=measure, args=(program, *shared)).start()
        return
    for program in programs:
        step = build(program)
        with torch.cuda.profiler.profile(), torch.cuda.nvtx.range(program.__name__):
            step()


if __name__ == "__main__":
    main(*sys.argv[1:])
