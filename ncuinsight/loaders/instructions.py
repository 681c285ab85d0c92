"""Builds an instruction table from the rows of a binary report or of a source page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ncuinsight.model.instructions import Instruction, InstructionTable, SourceLine


class Names(NamedTuple):
    metric: str
    heading: str  # on the source page


COUNTERS = {
    "executed": Names("inst_executed", "Instructions Executed"),
    "active_threads": Names("thread_inst_executed", "Thread Instructions Executed"),
    "threads": Names("thread_inst_executed_true", "Predicated-On Thread Instructions Executed"),
    "divergent_branches": Names("smsp__branch_targets_threads_divergent", "Divergent Branches"),
    "sectors": Names("memory_l2_theoretical_sectors_global", "L2 Theoretical Sectors Global"),
    "ideal_sectors": Names("memory_l2_theoretical_sectors_global_ideal", "L2 Theoretical Sectors Global Ideal"),
    "local_sectors": Names("memory_l2_theoretical_sectors_local", "L2 Theoretical Sectors Local"),
    "wavefronts": Names("memory_l1_wavefronts_shared", "L1 Wavefronts Shared"),
    "ideal_wavefronts": Names("memory_l1_wavefronts_shared_ideal", "L1 Wavefronts Shared Ideal"),
}

_NOT_THE_USERS = re.compile(
    r"/(site-packages|dist-packages)/|/include/(crt|c\+\+|cuda|cccl|cub|thrust|cooperative_groups|cute|cutlass)/"
    r"|^/usr/include/|/(cuda(-[\d.]+)?|CUDA/v[\d.]+|targets/[^/]+)/(bin/\.\./)?include/|/\.julia/packages/"
    r"|/(sm_\d\d_\w+|cuda_(fp\d+|bf16|pipeline\w*)|device_(atomic_)?functions|math_functions|curand_\w+)\.h(pp)?$"
)
_ADDRESS = re.compile(r"(`\([^)]*\) )?\b0x([0-9a-f]{7,})$")
_JUMPS = re.compile(r"\b(BRA|JMP|CALL\.REL|RET\.REL|BSSY|WARPSYNC|LEPC)\b")


class Row(NamedTuple):
    address: int
    sass: str
    path: str | None
    line: int | None
    counts: Mapping[str, int]  # by the keys of COUNTERS
    samples: Mapping[str, int]


def build_table(rows: Sequence[Row], texts: Mapping[str, Mapping[int, str]]) -> InstructionTable | None:
    """Give None unless the rows have their text, and counts of the warps and threads that ran them.

    A source page lists inlined code twice, at its own line and at its caller's. The first line of the user's is kept.
    """
    if not all(any(row.counts.get(key) for row in rows) for key in ("executed", "active_threads", "threads")):
        return None
    names = _name_files([row.path for row in rows if row.path])
    first = min(row.address for row in rows)
    instructions: dict[int, Instruction] = {}
    for row in sorted(rows, key=lambda row: (row.address, row.path not in names)):
        source = None
        if row.path in names and row.line:
            source = SourceLine(names[row.path], row.line, texts.get(row.path, {}).get(row.line, "").strip() or None)
        sass = _rebase(" ".join(row.sass.split()), first)
        instructions.setdefault(
            row.address, Instruction(row.address - first, sass, source, samples=row.samples, **row.counts)
        )
    if not all(instruction.sass for instruction in instructions.values() if instruction.executed):
        return None
    sources = {name: texts[path] for path, name in names.items() if path in texts}
    return InstructionTable(_drop_padding(instructions.values()), sources)


def _drop_padding(instructions: Iterable[Instruction]) -> tuple[Instruction, ...]:
    """A function ends in a branch to itself and some NOPs. A warp that is leaving gets sampled there."""
    kept: list[Instruction] = []
    for one in instructions:
        if not kept or one.executed or one.sass not in ("NOP", f"BRA {one.offset:#x}"):
            kept.append(one)
        elif one.samples:
            kept[-1] = replace(kept[-1], samples=dict(Counter(kept[-1].samples) + Counter(one.samples)))
    return tuple(kept)


def is_users_file(path: str) -> bool:
    return _NOT_THE_USERS.search(path.replace("\\", "/")) is None


def _name_files(paths: Sequence[str]) -> dict[str, str]:
    """Name the user's own files without their folders, which are private."""
    names: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        if is_users_file(path):
            name = re.split(r"[/\\]", path)[-1]
            names[path] = f"{name} ({len(names) + 1})" if name in names.values() else name
    return names


def _rebase(sass: str, first: int) -> str:
    if _JUMPS.search(sass) and (found := _ADDRESS.search(sass)) and int(found[2], 16) >= first:
        return f"{sass[: found.start()]}{int(found[2], 16) - first:#x}"
    return sass
