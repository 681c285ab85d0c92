"""A launch's machine code as the profiler gives it: every instruction, with its counters and its source line."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field


class SourceLine(NamedTuple):
    """`file` is a base name. `text` is None unless the source was imported."""

    file: str
    line: int
    text: str | None = None


class Instruction(Struct, frozen=True):
    """One instruction of the machine code. Addresses, in `offset` and in a branch's text, count from the first one.

    `source` is None without line information, and for code from the headers of the toolkit or of a library.
    """

    offset: int
    sass: str
    source: SourceLine | None = None
    executed: int = 0  # by warps
    active_threads: int = 0  # that reached it
    threads: int = 0  # of those, the ones for which its predicate held
    divergent_branches: int = 0
    sectors: int = 0
    ideal_sectors: int = 0
    local_sectors: int = 0
    wavefronts: int = 0
    ideal_wavefronts: int = 0
    samples: Mapping[str, int] = field(default_factory=dict)  # by the catalogue's stall reasons

    @property
    def excess_sectors(self) -> int:
        return max(0, self.sectors - self.ideal_sectors)

    @property
    def excess_wavefronts(self) -> int:
        return max(0, self.wavefronts - self.ideal_wavefronts)


class InstructionTable(Struct, frozen=True, eq=False, weakref=True):
    """`sources` has the lines of the user's own files, by file and number: all, or those that became code."""

    instructions: tuple[Instruction, ...]
    sources: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    timelines: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # of the same launch, in percent

    def __repr__(self) -> str:
        return f"<InstructionTable of {len(self.instructions)}>"
