"""What a kernel's machine code does. These are facts: whether one is a flaw is for the fixes to say."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct

from ncuinsight.model.instructions import Instruction, SourceLine

Carries = Literal["nothing", "sum", "recurrence"]
Pattern = Literal["contiguous", "broadcast", "strided", "gather", "chase"]
Operation = Literal["load", "store", "atomic"]
Purpose = Literal["arithmetic", "indices", "divisions", "tests", "conversions", "memory", "moves", "synchronisation"]


class Executed(Struct, frozen=True, eq=False):
    """An instruction that ran. `source` is the line of the user's that it serves, even if it came from a header."""

    instruction: Instruction
    opcode: str  # with its modifiers: "LDG.E.128"
    source: SourceLine | None
    purpose: Purpose
    from_data: bool  # it depends on something that was loaded
    caused: Mapping[str, int]  # stall samples, with each wait for memory or a barrier moved to what was waited for
    loop: Loop | None  # the innermost


class Use(NamedTuple):
    """The general registers that an instruction reads and writes, and the warps that ran it."""

    reads: tuple[str, ...]
    writes: tuple[str, ...]
    executed: int


class Stretch(Struct, frozen=True, eq=False):
    """The instructions of one loop but for its inner loops, or those outside all loops."""

    instructions_pct: float  # of all that the launch executed
    samples_pct: float
    length: float  # instructions on a warp's way through it
    chains: int | None  # independent chains of arithmetic; None if it calls code that we cannot see
    loads: float  # from global, local or texture memory, on that way
    loads_in_flight: float  # issued for each wait
    spent: Mapping[Purpose, float]  # shares of its instructions, which add up to 1
    live_registers: int | None  # at their peak
    busy_registers: int | None  # the same, without those that it only keeps for later
    uses: tuple[Use, ...]


class Loop(Stretch, Struct, frozen=True, eq=False):
    """A loop as it was compiled: a trip is several of the source's where the compiler unrolled it."""

    source: SourceLine | None
    offset: int
    parent: Loop | None
    trips: float  # that a thread makes each time it enters
    total_pct: float  # of all instructions, with its inner loops
    carries: Carries | None  # besides counters; None where we cannot tell
    through_memory: bool  # it carries that by a store and a load
    generates: bool  # its only recurrences are integers that step by themselves, as a random-number generator does
    uniform: bool  # when it ends depends on neither the data nor the thread
    synchronises: bool  # it holds a barrier

    @property
    def divisible(self) -> bool:
        """Whether its trips could be shared among threads, each with a partial sum and a seed of its own."""
        return self.carries in ("nothing", "sum") or self.generates

    @property
    def nest(self) -> tuple[Loop, ...]:
        """This loop and those around it, from the inside out."""
        return (self, *self.parent.nest) if self.parent else (self,)


class Access(Struct, frozen=True, eq=False):
    """One access in the source: the like memory instructions of a line and a loop, to one array."""

    source: SourceLine | None
    instructions: tuple[Instruction, ...]
    loop: Loop | None
    space: str
    operation: Operation
    bytes: int  # a thread
    pattern: Pattern
    regular: bool  # its address is known to move evenly from one thread to the next
    stride: int | None  # bytes between neighbouring threads; None if irregular, or set by an argument
    contiguous_axis: str | None  # the thread index along which it is contiguous: "x", "y" or "z"
    same_in_all_blocks: bool
    step: int | None  # bytes that it moves in each trip of its loop, if that is a constant
    run_bytes: float  # adjoining bytes that one thread covers, with its other accesses there and in later trips
    arrays: frozenset[int]  # the pointers that it may start from; equal numbers are one pointer
    indices: frozenset[int]  # offsets of the loads that a gather's address comes from
    repeats: Literal["stored", "loaded"] | None  # the thread itself did that to this address before
    stalls_pct: float  # of all samples, those that it caused

    def total(self, counter: str) -> int:
        return sum(getattr(instruction, counter) for instruction in self.instructions)

    @property
    def sectors(self) -> int:
        return self.total("sectors") + self.total("local_sectors")

    @property
    def ideal_sectors(self) -> int:
        return self.total("ideal_sectors") + self.total("local_sectors")


class Code(Struct, frozen=True, eq=False, dict=True):
    digest: str  # equal for equal machine code
    size: int  # instructions, whether they ran or not
    executed: tuple[Executed, ...]  # in the order of their addresses
    loops: tuple[Loop, ...]  # the most instructions first
    outside: Stretch
    accesses: tuple[Access, ...]  # the most sectors first
    spent: Mapping[Purpose, float]  # shares of all instructions, which add up to 1

    @cached_property
    def hottest(self) -> Stretch:
        """The loop, or the code outside loops, where warps spend most of their time."""
        return max((*self.loops, self.outside), key=lambda part: (part.samples_pct, part.instructions_pct))

    @property
    def live_registers(self) -> int | None:
        """At their peak."""
        return max(part.live_registers or 0 for part in (*self.loops, self.outside)) or None

    @property
    def parts(self) -> float | None:
        """The independent parts of a thread's work: the trips of its loops, from the outermost in to a recurrence.

        None where the code does not tell, as when many copies of an access suggest a loop that was unrolled whole.
        """
        if not isinstance(self.hottest, Loop):
            return None if self.loops or any(len(access.instructions) > 2 for access in self.accesses) else 1.0
        parts = 1.0
        for loop in reversed(self.hottest.nest):
            if not loop.divisible:
                return parts if loop.carries or parts >= 2 else None
            parts *= loop.trips
        return parts

    @property
    def loads_in_flight(self) -> float:
        """All loads over all waits for them."""
        parts = [part for part in (*self.loops, self.outside) if part.loads_in_flight]
        loads = [part.loads * part.instructions_pct / part.length for part in parts]
        return sum(loads) / (sum(count / part.loads_in_flight for count, part in zip(loads, parts, strict=True)) or 1)

    def __repr__(self) -> str:
        return f"<Code {self.digest}>"
