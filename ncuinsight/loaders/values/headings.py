"""What a column of a table holds, from a heading in ncu's words, nvprof's or anyone's."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from ncuinsight.loaders.values.fields import Field, field_of, find_field, squeezed, words
from ncuinsight.loaders.values.units import Unit, is_blank_unit, parse_unit
from ncuinsight.model.catalogue import CATALOGUE


class Identity(Enum):
    """A column that says which launch a row is. Of the kernel's names, a later member is the better one."""

    ID = auto()
    PROCESS = auto()
    PROGRAM = auto()
    HOST = auto()
    DEVICE = auto()
    CC = auto()
    BLOCK = auto()
    GRID = auto()
    NVTX = auto()
    NVTX_START_END = auto()
    NVTX_SUMMARY = auto()  # its ranges lack their domain
    INVOCATIONS = auto()
    MANGLED = auto()
    LOOSE_NAME = auto()
    FUNCTION = auto()
    KERNEL = auto()
    FULL_NAME = auto()


Column = Field | Identity | None

_IDENTITIES = {
    Identity.ID: "id",
    Identity.PROCESS: "process id",
    Identity.PROGRAM: "process name",
    Identity.HOST: "host name",
    Identity.DEVICE: "device, device name, gpu, gpu name, device attribute display name",
    Identity.CC: "cc, compute capability, arch, architecture, sm arch, sm version",
    Identity.BLOCK: "block size, block, block dim, block dims, block shape, threads per block, threads block, tpb",
    Identity.GRID: "grid size, grid, grid dim, grid dims, grid shape, kernel grid, blocks per grid, num blocks,"
    " number of blocks",
    Identity.INVOCATIONS: "invocations, calls, launches, instances, num calls, call count, launch count",
    Identity.MANGLED: "mangled name",
    Identity.LOOSE_NAME: "name",
    Identity.FUNCTION: "function, function name",
    Identity.KERNEL: "kernel, kernels, kernel name, demangled name, gpu kernel, cuda kernel, kernel function",
    Identity.FULL_NAME: "original demangled name",
}
_PLAIN_WORDS = {
    "achieved_occupancy_pct": "occupancy, occ, ach, achieved, achieved occupancy, achieved occ, occupancy achieved,"
    " measured occupancy",
    "theoretical_occupancy_pct": "theo, theoretical, theoretical occupancy, theoretical occ, theo occ, theo occupancy,"
    " occupancy theoretical",
    "registers_per_thread": "registers, regs, reg, reg per thread, reg thread, registers thread, regs thread,"
    " regs per thread, register count, registers per thread, num regs",
    "static_shared_bytes": "shared, smem, shmem, shared mem, shared memory, shared memory per block, smem per block,"
    " static shared, static smem, static shared memory, ssmem, shared memory block, smem block",
    "dynamic_shared_bytes": "dynamic shared, dynamic smem, dynamic shared memory, dsmem",
    "compute_throughput_pct": "compute sm, sm compute",
    "dram_throughput_pct": "dram",
    "dram_bytes_per_second": "dram bw, dram rate",
    "dram_read_bytes": "dram read, dram bytes read",
    "dram_write_bytes": "dram write, dram bytes write, dram bytes written",
    "issue_active_pct": "issue active",
    "warps_per_scheduler": "warps scheduler, active warps scheduler",
    "eligible_warps": "eligible warps scheduler",
    "threads": "threads",
    "l1_hit_rate_pct": "l1 hit, l1 hits, l1 cache hit rate, l1 tex hit",
    "l2_hit_rate_pct": "l2 hit, l2 hits, l2 cache hit rate",
    "sm_count": "sms, sm count",
    "waves_per_sm": "waves, waves sm, waves per multiprocessor",
    "ipc": "ipc, executed ipc, ipc active",
    "branch_efficiency_pct": "branch efficiency",
    **{f"{shape}_{axis}": f"{shape} {axis}, {shape} dim {axis}" for shape in ("block", "grid") for axis in "xyz"},
}
_BY_IDENTITY = {squeezed(name): role for role, names in _IDENTITIES.items() for name in names.split(",")}
_BY_PLAIN_WORDS = {squeezed(name): key for key in CATALOGUE for name in (key, CATALOGUE[key].title)}
_BY_PLAIN_WORDS |= {squeezed(name): key for key, names in _PLAIN_WORDS.items() for name in names.split(",")}
_PLAIN_RANK = 9
# How busy a unit is: its name, with "%" or any of these words.
_BUSY_WORDS = {"throughput", "utilization", "utilisation", "util", "usage", "sol", "pipe", "pipeline", "%"}
_BY_UNIT = {
    frozenset(name.split()): key
    for key, names in {
        "compute_throughput_pct": "sm, compute, compute sm",
        "memory_throughput_pct": "memory, mem",
        "dram_throughput_pct": "dram, hbm, dram bandwidth, dram bw",
        "l1_throughput_pct": "l1, l1 tex, l1 cache",
        "l2_throughput_pct": "l2, l2 cache",
        "pipe_fp64_pct": "fp64",
        "pipe_fp32_pct": "fp32, fma",
        "pipe_tensor_pct": "tensor, tensor core, tensor cores",
    }.items()
    for name in names.split(",")
}
# A duration's heading is made of these words alone. Of several, the one that says most about what was timed wins.
_TIME_WORDS = {"duration", "time", "runtime", "elapsed", "latency"}
_OF_ONE_KERNEL = {"kernel", "gpu", "ncu", "each", "avg", "average", "mean", "median", "duration"}
_FILLERS = {"execution", "exec", "run", "measured"}
_UNIT_ALONE = re.compile(r"[(\[]?([mµμu]s)[)\]]?(?:(?:/| per )(launch|call))?")
_BRACKETED_UNIT = re.compile(r"(.+?) ?[(\[](?:in )?([^()\[\]]*)[)\]]")
_TRAILING_UNIT = re.compile(r"(.+?)(?:[ _,/]+(?:in[ _])?([^ _,]+)|(%))")
_METRIC_NAME = re.compile(r"[\w:.]*?__[\w:.]+")
_CODE = re.compile(r"[;={}]")
_LONGEST = 200


@lru_cache(maxsize=2**14)
def column_of(heading: str, unit_text: str = "") -> Column:
    """`unit_text` is from a row or column of units; a unit in the heading itself comes first."""
    if _METRIC_NAME.fullmatch(heading):  # a raw page has thousands
        return _BY_IDENTITY.get(squeezed(heading)) or find_field(heading, unit_text)
    heading = " ".join(heading.strip(" *`").split())
    if not heading or len(heading) > _LONGEST or _CODE.search(heading) or heading.count("(") != heading.count(")"):
        return None
    if heading in CATALOGUE and heading not in {"block_size", "grid_size"}:  # our own frame, saved
        return field_of(heading, heading, unit_text or CATALOGUE[heading].unit)
    if "push/pop_range" in heading.casefold():
        return Identity.NVTX
    if "start/stop_range" in heading.casefold():
        return Identity.NVTX_START_END
    if heading.casefold().startswith("range:pl_type"):
        return Identity.NVTX_SUMMARY
    for name, unit in _readings(heading, unit_text):
        if (
            column := _duration_field(name, unit)
            or _BY_IDENTITY.get(squeezed(name))
            or find_field(name, unit)
            or _plain_field(name, unit)
        ):
            return column
    return None


def _readings(heading: str, unit_text: str) -> Iterator[tuple[str, str]]:
    """The ways to split a heading into a name and a unit."""
    if "__" in heading and " " not in heading and not heading.endswith((")", "]")):
        yield heading, unit_text
        return
    if alone := _UNIT_ALONE.fullmatch(heading):
        yield "time per launch" if alone[2] else "time", alone[1]
    if bracketed := _BRACKETED_UNIT.fullmatch(heading):
        if bracketed[2].startswith("% of"):
            yield bracketed[1], "%"
        if parse_unit(bracketed[2]) or "__" in bracketed[1]:
            yield bracketed[1], bracketed[2]
        yield heading, "%" if bracketed[2] == "%" else unit_text
        return
    trailing = _TRAILING_UNIT.fullmatch(heading)
    if trailing and not is_blank_unit(unit := trailing[2] or trailing[3]) and parse_unit(unit):
        yield trailing[1], unit
    yield heading, unit_text
    name, _, last = words(heading).rpartition(" ")
    if name and parse_unit(last) and not is_blank_unit(last):
        yield name, last


def _plain_field(name: str, unit_text: str) -> Field | None:
    if "__" in name:
        return None
    said = frozenset(words(name).split())
    key = _BY_PLAIN_WORDS.get(squeezed(name))
    if unit_text == "%" or said & _BUSY_WORDS:
        key = _BY_UNIT.get(said - _BUSY_WORDS) or key
    if key == "dram_throughput_pct" and (parse_unit(unit_text) or Unit("")).base == "byte/s":
        key = "dram_bytes_per_second"
    if key:
        return field_of(key, name, unit_text, _PLAIN_RANK)
    return None


def _duration_field(name: str, unit_text: str) -> Field | None:
    said = set(re.sub(r"\b(?:per |(?<=time ))(?:launch|call)\b|\blaunch (?=duration)", "each ", words(name)).split())
    unit = parse_unit(unit_text)
    timed = unit is not None and unit.base == "ns"
    known = "__" not in name and said <= _TIME_WORDS | _OF_ONE_KERNEL | _FILLERS
    if not known or not (said & _TIME_WORDS or (timed and said)):
        return None
    if said == {"kernel", "time"} and not timed:
        return None  # the date column of ncu's old CSV
    return field_of("duration_ns", name, unit_text, _PLAIN_RANK + (not said & _OF_ONE_KERNEL))
