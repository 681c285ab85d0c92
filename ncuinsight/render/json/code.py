"""`kernels[].code`."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.model.code import Access, Carries, Code, Loop, Operation, Pattern
from ncuinsight.render.json.keys import about, project


class LoopJson(Struct):
    """A loop as it was compiled: where the compiler unrolled it, a trip is several of the source's."""

    file: str | None
    line: int | None
    trips: Annotated[float, about("That a thread makes each time it enters.")]
    instructions_pct: Annotated[float, about("Of all that the kernel executed, without those of inner loops.")]
    chains: Annotated[int | None, about("Independent chains of arithmetic; null if it calls code that is not seen.")]
    loads_in_flight: Annotated[float, about("Loads from global, local or texture memory issued for each wait.")]
    carries: Annotated[
        Carries | None,
        about("What a trip hands to the next, besides counters. A minimum or a maximum is a sum; null is unknown."),
    ]
    live_registers: Annotated[int | None, about("At their peak.")]


class AccessJson(Struct):
    """The like memory instructions of one line and loop, to one array."""

    file: str | None
    line: int | None
    space: Annotated[str, about("global, shared or local; generic if the counters do not tell.")]
    operation: Operation
    bytes: Annotated[int, about("For one thread.")]
    pattern: Annotated[
        Pattern, about("In a gather each thread's address comes from loaded data; in a chase, from this load's result.")
    ]
    stride: Annotated[int | None, about("Bytes between neighbouring threads, where that is a constant of the code.")]
    sectors: Annotated[int, about("0 in shared memory.")]
    ideal_sectors: int
    stalls_pct: Annotated[float, about("Of all samples, those spent on it or waiting for it.")]


class CodeJson(Struct):
    digest: Annotated[str, about("Equal for equal machine code.")]
    loops: Annotated[list[LoopJson], about("The most instructions first.")]
    accesses: Annotated[list[AccessJson], about("The most sectors first.")]


def write_code(code: Code) -> CodeJson:
    loops = [project(loop, LoopJson, **_place(loop)) for loop in code.loops]
    return CodeJson(code.digest, loops, [project(access, AccessJson, **_place(access)) for access in code.accesses])


def _place(part: Loop | Access) -> dict[str, object]:
    return {"file": part.source and part.source.file, "line": part.source and part.source.line}
