"""What a change to the whole program does to the time of a step.

The CPU launches while the GPU works, so a step takes about as long as the slower of the two. A remedy takes time off
the GPU's side and launches off the CPU's. The constants are read off the tuning sets of `benchmarks/applications`.
"""

from msgspec.structs import replace

from ncuinsight.model.estimates import Estimate, Limit
from ncuinsight.model.triage import CPP_LAUNCH_NS, StepTime

_SHARPNESS = 3  # of the larger side's dominance: two equal sides take 1.26 times either
_CPU_SAVED = 0.5  # of a launch's share of the CPU's time, when it goes; the framework's own work stays
_MOST_SAVED = 0.95
_TRACER_COST = (1.5, 3, 1)  # a span under the tracer over the real time: typically, at most and at least
_GRAPH_GAP_NS = (500, 1500, 0)  # between two nodes: typically, at most and at least
_GAP_IN_NCUS_TIME_NS = 500  # of a C++ program's launches
_GRAPH_START_NS = {True: 12_000, False: 6000}  # with the final wait: from Python, and from C++
_GRAPH_SLOWER, _GRAPH_FASTER = 1.12, 0.95  # of the kernels' own time, which varies with the clock
_STREAM_GAP_NS = (1300, 0, 1700)  # what a graph saves of each launch even where the CPU keeps ahead
_FASTEST_KERNELS = 0.7  # of their least time; a step that leaves a stream's kernels less is a graph already
_SLOW_LAUNCH_NS = 5500
_LOW_POWER, _HIGH_POWER = 0.3, 1.6
_CPU_DOUBT = 0.4  # times the idle share: what a remedy does to the CPU's time is known less well


def size_graph(step: StepTime) -> Estimate | None:
    """Size a CUDA graph, which removes the idle time that launching explains. Only a wall-clock time shows that."""
    if step.wall_ns is None:
        return None
    start_ns = _GRAPH_START_NS[step.from_python] * step.count
    left_ns = step.wall_ns - start_ns - _STREAM_GAP_NS[0] * step.launches
    if step.is_cpp_under_ncu and left_ns < _FASTEST_KERNELS * step.least_busy_ns:
        return Estimate(1, 1, 1, Limit("unseen"))
    busy = step.busy_ns, _GRAPH_SLOWER * step.busy_ns, _GRAPH_FASTER * step.least_busy_ns
    speedups = []
    for cost, busy_ns, gap_ns, saved_ns in zip(_TRACER_COST, busy, _GRAPH_GAP_NS, _STREAM_GAP_NS, strict=True):
        wall_ns = _wall_ns(step, cost)
        gaps_ns = max(0, gap_ns - _GAP_IN_NCUS_TIME_NS * step.is_cpp_under_ncu) * step.launches
        replay_ns = busy_ns + gaps_ns + start_ns + step.unexplained_ns(wall_ns)
        if step.is_cpp_under_ncu:  # ncu's cold launches may hide the gaps
            replay_ns = min(replay_ns, max(wall_ns - saved_ns * step.launches, _FASTEST_KERNELS * step.least_busy_ns))
        speedups.append(wall_ns / replay_ns)
    return Estimate(speedups[0], min(speedups[0], max(1, min(speedups))), max(speedups), Limit("unseen"))


def as_a_stream(step: StepTime, launch_ns: float = CPP_LAUNCH_NS) -> StepTime:
    """Give a C++ step that has no clock the time of its launches in a stream, with no other work between them."""
    gpu_ns = step.busy_ns + _STREAM_GAP_NS[0] * step.launches
    return replace(step, wall_ns=max(gpu_ns, launch_ns * step.launches) + _GRAPH_START_NS[False])


def size_graph_of_a_stream(step: StepTime) -> Estimate | None:
    """Size a graph with no clock. The launches may be in one already, so nothing is sure."""
    typical, slow = (size_graph(as_a_stream(step, each_ns)) for each_ns in (CPP_LAUNCH_NS, _SLOW_LAUNCH_NS))
    return typical and slow and replace(typical, low=1, high=max(typical.high, slow.high))


def size_saving(step: StepTime, saving_ns: float, launches_saved: float) -> Estimate | None:
    """Size a remedy that takes `saving_ns` off the kernel time. If it takes nearly all, the input is no program."""
    if saving_ns > _MOST_SAVED * step.kernel_ns:
        return None
    wall_ns = _wall_ns(step, _TRACER_COST[0])
    other_ns = step.unexplained_ns(wall_ns)
    cpu_ns = max(0, (wall_ns - other_ns) ** _SHARPNESS - step.busy_ns**_SHARPNESS) ** (1 / _SHARPNESS)
    cpu_ns *= 1 - _CPU_SAVED * min(1, launches_saved / step.launches)
    gpu_ns = step.busy_ns * (1 - saving_ns / step.kernel_ns)
    speedup = wall_ns / (other_ns + (cpu_ns**_SHARPNESS + gpu_ns**_SHARPNESS) ** (1 / _SHARPNESS))
    doubt = 1 + _CPU_DOUBT * (1 - step.busy_ns / wall_ns)
    return Estimate(speedup, speedup**_LOW_POWER / doubt, speedup**_HIGH_POWER * doubt, Limit("unseen"))


def whole_ns(step: StepTime) -> float:
    """Give the time that savings are set against: the wall-clock time, or else the kernels'."""
    return step.kernel_ns if step.wall_ns is None else _wall_ns(step, _TRACER_COST[0])


def _wall_ns(step: StepTime, tracer_cost: float) -> float:
    return max(step.busy_ns, (step.wall_ns or 0) / (tracer_cost if step.wall_is_traced else 1))
