"""Each unit's load against the most that it sustains in practice.

The profiler rates some units over the cycles in which they were active, and others over the whole kernel.
Here every load is over the whole kernel, so that they compare.
"""

import math
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ncuinsight.gpu.calibration import Calibration, Roofs
from ncuinsight.gpu.products import has_half_rate_accumulation, has_slow_fp64
from ncuinsight.model.estimates import PAYS, UnitLoad
from ncuinsight.model.profile import Launch
from ncuinsight.model.threshold import Threshold

FULL = Threshold(1 / PAYS, "saturated, share of the roof", "This near its roof, a unit has under 1.1x left to give.")
NEARLY_FULL = Threshold(
    0.8, "nearly saturated, share of the roof", "A unit this near its roof is the bottleneck if a second sign agrees."
)
THROTTLED = Threshold(0.4, "share of throttle stalls", "Warps that wait this long to enter a queue have filled it.")
HOT_SPOT = Threshold(3, "busiest over average slice", "Addresses spread over L2 load all its slices about alike.")

# Read off other people's captures of FP64-bound kernels and of matrix products, on GPUs that we could not sweep.
SLOW_FP64_ROOF = 85.0
HALF_RATE_TENSOR_ROOF = 50.0

_ROUNDING = 0.5  # percentage points between two passes' readings of one counter
_MOST_RAMP = 0.25  # in a shorter kernel, start-up is the limit and no unit is
_LINE_BYTES = 128
_DRAM_ACCESS_BYTES = 64

_TITLES = {
    "dram": "DRAM",
    "l2": "L2",
    "l1": "L1",
    "shared": "Shared memory",
    "atomic": "L2's busiest atomic unit",
    "memory": "Memory system",
    "compute": "Compute (SM)",
    "issue": "Instruction issue",
    "fp32": "FP32 pipe",
    "fp16": "FP16 pipe",
    "fp64": "FP64 pipe",
    "integer": "Integer pipe",
    "special-function": "Special-function pipe",
    "tensor": "Tensor pipe",
    "tcgen05": "tcgen05 pipe",
    "load-store": "Load and store pipe",
}
_PIPES = {
    "fp32": "pipe_fp32_pct",
    "fp16": "pipe_fp16_pct",
    "integer": "pipe_integer_pct",
    "special-function": "pipe_special_pct",
    "load-store": "pipe_load_store_pct",
}

_BUSIEST_SLICE = ("l2_tags_max_pct", "l2_throughput_max_pct")

# The unit, the key, the share of the kernel that it covers, the roof; and the usual roof, if the code can lower it.
_Reading = tuple[str, str, float, float] | tuple[str, str, float, float, float]


def counter_loads(launch: Launch, calibration: Calibration) -> tuple[UnitLoad, ...]:
    """A load per counter; some units have several. A roof is never below what the unit was seen to do."""
    roofs = calibration.roofs
    working = working_share(launch, calibration)
    memory = _loads(launch, _memory_readings(launch, roofs), working)
    compute = _loads(launch, _compute_readings(launch, roofs), working)
    # The two headline figures are each the largest of many counters. They stand in for those that the file lacks.
    if _exceeds(launch, "memory_throughput_pct", memory):
        memory += _loads(launch, [("memory", "memory_throughput_pct", 1.0, roofs.unnamed)], working)
    if _exceeds(launch, "compute_throughput_pct", compute):
        unit = "load-store" if distance_from_memory(launch, memory) < 1 else "compute"
        compute += _loads(launch, [(unit, "compute_throughput_pct", 1.0, roofs.unnamed)], working)
    return tuple(_with_throttling(launch, load) for load in memory + compute)


def fullest_by_unit(counters: Iterable[UnitLoad]) -> tuple[UnitLoad, ...]:
    """One load per unit, the fullest first."""
    fullest = {load.unit: load for load in sorted(counters, key=lambda load: load.fullness)}
    return tuple(sorted(fullest.values(), key=lambda load: -load.fullness))


def ramp_share(launch: Launch, calibration: Calibration) -> float:
    """The share of the duration in which the grid starts and drains."""
    duration = launch.get("duration_ns")
    if not duration or duration < 0:
        return 0.0
    return min(0.8, calibration.timings.ramp_ns / duration)


def working_share(launch: Launch, calibration: Calibration) -> float:
    """No unit works while the grid starts and drains, so a short kernel's roofs are lower by this factor."""
    return 1 - min(_MOST_RAMP, ramp_share(launch, calibration))


def active_share(launch: Launch, key: str = "sm_active_cycles") -> float | None:
    active, elapsed = launch.get(key), sm_elapsed_cycles(launch)
    if not active or not elapsed or min(active, elapsed) < 0:
        return None
    return min(1.0, active / elapsed)


def sm_elapsed_cycles(launch: Launch) -> float | None:
    """Give the cycles of an average SM, on which ncu bases its percentages. A B200's fastest GPC counts 3% more."""
    total, sms = launch.get("sm_elapsed_cycles_total"), launch.get("sm_count")
    return total / sms if total and sms else launch.get("elapsed_cycles")


def dram_write_share(launch: Launch) -> float | None:
    return _share(launch, "dram_write_bytes", "dram_read_bytes")


def l2_is_streaming(launch: Launch) -> bool:
    """Is L2's figure that of the link between its partitions, which follows DRAM? Memory throughput leaves it out."""
    if not launch.has("l2_throughput_pct", "memory_throughput_pct", "dram_throughput_pct"):
        return False
    return launch["memory_throughput_pct"] + _ROUNDING < launch["l2_throughput_pct"] < 2 * launch["dram_throughput_pct"]


def has_hot_slice(launch: Launch) -> bool:
    """Whether one L2 slice takes most of the atomics."""
    hottest, average = launch.get("l2_atomic_max_pct"), launch.get("l2_atomic_pct")
    return bool(hottest and average is not None and hottest > HOT_SPOT * average)


def hot_atomic_roof(launch: Launch, roofs: Roofs) -> float:
    """Requests to one line follow each other at a fixed pace, so those of several sectors keep the unit busier."""
    busy, requests = launch.get("l2_atomic_max_pct"), launch.get("l2_tags_max_pct")
    sectors = busy / requests if busy and requests else 1.0
    return min(roofs.l2, roofs.hot_atomic * max(1.0, sectors))


def clamp(share: float) -> float:
    return min(1.0, max(0.0, share))


def _loads(launch: Launch, readings: Iterable[_Reading], working: float) -> list[UnitLoad]:
    loads = []
    for unit, key, share, roof, *usual in readings:
        value = launch.metrics.get(key)
        if value is not None and value >= 0:
            load, most, best = value * share, roof * working, usual[0] if usual else roof
            title = "L2's busiest slice" if key in _BUSIEST_SLICE else _TITLES[unit]
            loads.append(
                UnitLoad(unit, title, key, load, max(most, load), inferred=load > most, usual_pct=best, own_pct=roof)
            )
    return loads


def _exceeds(launch: Launch, key: str, named: list[UnitLoad]) -> bool:
    return launch.has(key) and all(launch[key] > 1.02 * load.load_pct + _ROUNDING for load in named)


def distance_from_memory(launch: Launch, loads: Iterable[UnitLoad]) -> float:
    """Give the percentage points between compute throughput and the nearest memory figure.

    The load and store pipe counts towards both, so where they coincide it is not arithmetic.
    """
    twins = [load.load_pct for load in loads if load.unit == "l1"]
    if launch.has("memory_throughput_pct"):
        twins.append(launch["memory_throughput_pct"])
    return min((abs(launch["compute_throughput_pct"] - pct) for pct in twins), default=math.inf)


def _with_throttling(launch: Launch, load: UnitLoad) -> UnitLoad:
    """L1's counters miss some of its limits; warps that queue to get in show them."""
    if load.unit not in ("l1", "shared", "load-store") or load.fullness < NEARLY_FULL:
        return load
    cycles = launch.get("cycles_per_instruction")
    throttled = (launch.get("stall_mio_throttle") or 0) + (launch.get("stall_lg_throttle") or 0)
    if not cycles or throttled < THROTTLED * cycles:
        return load
    roof = load.load_pct / 0.95
    return replace(load, roof_pct=roof, inferred=True) if roof < load.roof_pct else load


def _memory_readings(launch: Launch, roofs: Roofs) -> Iterator[_Reading]:
    yield "dram", "dram_throughput_pct", 1.0, _dram_roof(launch, roofs), roofs.dram
    if l2_is_streaming(launch):
        yield "l2", "l2_throughput_pct", 1.0, roofs.l2_streaming
    else:
        written = _share(launch, "l1_to_l2_bytes", "l2_to_l1_bytes") or 0
        yield "l2", "l2_throughput_pct", 1.0, roofs.l2 * (1 - roofs.l2_write_cost * written), roofs.l2
    yield "l2", "l2_output_pct", 1.0, roofs.l2_output
    yield "l2", "l2_tags_max_pct", 1.0, roofs.hot_line if _has_hot_line(launch, roofs) else roofs.l2, roofs.l2
    if not l2_is_streaming(launch):
        yield "l2", "l2_throughput_max_pct", 1.0, roofs.l2_streaming
    yield "l1", "l1_throughput_pct", active_share(launch) or 1.0, roofs.l1
    yield "shared", "shared_pipe_pct", 1.0, roofs.pipe
    if has_hot_slice(launch):
        yield "atomic", "l2_atomic_max_pct", 1.0, hot_atomic_roof(launch, roofs), roofs.l2


def _has_hot_line(launch: Launch, roofs: Roofs) -> bool:
    """Reads of one line follow each other at a fixed pace. A hot slice that beats that pace serves several lines."""
    hottest, average = launch.get("l2_tags_max_pct"), launch.get("l2_tags_pct")
    if not hottest or average is None or has_hot_slice(launch):
        return False
    return HOT_SPOT * average < hottest < roofs.hot_line + _ROUNDING


def _compute_readings(launch: Launch, roofs: Roofs) -> Iterator[_Reading]:
    active = active_share(launch) or 1.0
    issuing = active_share(launch, "scheduler_active_cycles") or active
    yield "issue", "issue_active_pct", issuing, _issue_roof(launch, roofs), roofs.pipe
    yield "fp32", "pipe_fp32_heavy_pct", 1.0, roofs.pipe
    for unit, key in _PIPES.items():
        yield unit, key, active, roofs.pipe
    yield "fp64", "pipe_fp64_pct", active, SLOW_FP64_ROOF if has_slow_fp64(launch) else roofs.pipe, roofs.pipe
    yield "tensor", "pipe_tensor_pct", active, _tensor_roof(launch, roofs), roofs.pipe
    if queued := launch.get("pipe_tcgen05_pct"):  # which runs products, and copies into tensor memory, in turn
        multiplies = (launch.get("pipe_tensor_pct") or 0) >= NEARLY_FULL * queued
        yield "tensor" if multiplies else "tcgen05", "pipe_tcgen05_pct", active, roofs.pipe
    if has_half_rate_accumulation(launch):
        for source in ("fp16", "bf16"):
            yield "tensor", f"tensor_{source}_to_fp32_pct", 1.0, roofs.pipe


def _tensor_roof(launch: Launch, roofs: Roofs) -> float:
    """A GeForce's pipe that stays under half may be at its roof, unless the file says how it accumulates."""
    if not has_half_rate_accumulation(launch) or launch.has("tensor_fp16_to_fp32_pct"):
        return roofs.pipe
    if (launch.get("pipe_tensor_pct") or 0) > HALF_RATE_TENSOR_ROOF + _ROUNDING:
        return roofs.pipe
    return HALF_RATE_TENSOR_ROOF


def _issue_roof(launch: Launch, roofs: Roofs) -> float:
    """While dispatch stalls, on register banks for one, it holds up every ready warp and no slot can be used."""
    stalled, passed_over = launch.get("stall_dispatch_stall"), launch.get("stall_not_selected")
    if stalled is None or passed_over is None or min(stalled, passed_over) < 0:
        return roofs.pipe
    return roofs.pipe / (1 + roofs.dispatch_cost * stalled / (1 + passed_over))


def _dram_roof(launch: Launch, roofs: Roofs) -> float:
    writes = min(1.0, 2 * (dram_write_share(launch) or 0))
    return roofs.dram * (1 - dram_scatter(launch) * (roofs.scatter_cost + roofs.scattered_write_cost * writes))


def dram_scatter(launch: Launch) -> float:
    """From 0 to 1: DRAM delivers more than the SMs ask for, and in pieces smaller than a cache line."""
    read, asked, requests = (launch.get(key) for key in ("dram_read_bytes", "l2_to_l1_bytes", "l2_read_requests"))
    if not (read and asked and requests):
        return 0.0
    surplus = 4 * (read / asked - 1)
    small = (_LINE_BYTES - read / requests) / (_LINE_BYTES - _DRAM_ACCESS_BYTES)
    return clamp(surplus) * clamp(small)


def _share(launch: Launch, part: str, rest: str) -> float | None:
    if not launch.has(part, rest) or launch[part] + launch[rest] <= 0:
        return None
    return clamp(launch[part] / (launch[part] + launch[rest]))
