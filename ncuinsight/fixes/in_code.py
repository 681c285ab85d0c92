"""Sums over a launch's machine code, and the words for a place in it."""

from collections.abc import Callable, Iterable

from ncuinsight.fixes.locations import Locator, Weights
from ncuinsight.fixes.tally import share
from ncuinsight.model.code import Access, Code, Executed, Loop, Stretch
from ncuinsight.perf.measures import FLOPS
from ncuinsight.perf.run import Derived, Run

_OVERHEAD = ("indices", "divisions", "tests", "moves")


def share_of_instructions(code: Code, is_counted: Callable[[Executed], bool]) -> float:
    counted = sum(one.instruction.executed for one in code.executed if is_counted(one))
    return share(counted, sum(one.instruction.executed for one in code.executed))


def is_overhead(one: Executed) -> bool:
    """Whether it only finds a thread's place or steers it, whatever the data."""
    return one.purpose in _OVERHEAD and not one.from_data


def add_up(accesses: Iterable[Access], counter: str) -> int:
    return sum(access.total(counter) for access in accesses)


def share_of_load_waits(code: Code, accesses: Iterable[Access]) -> float:
    """Give these accesses' part of the waits for global and local memory."""
    offsets = {row.offset for access in accesses for row in access.instructions}
    waits = {one.instruction.offset: one.caused.get("long_scoreboard", 0) for one in code.executed}
    return share(sum(waits[offset] for offset in offsets), sum(waits.values()))


def by_accesses(measure: str, counter: str, choose: Callable[[Code], Iterable[Access]]) -> Locator:
    """Make a locator that weighs the chosen accesses by one of their counters; all, if none can be told apart."""

    def weigh(code: Code) -> tuple[str, Weights]:
        offsets = {row.offset for access in choose(code) for row in access.instructions}
        if not code.accesses:
            offsets = {one.instruction.offset for one in code.executed if one.instruction.sectors}
        chosen = (one for one in code.executed if one.instruction.offset in offsets)
        return measure, [(one, getattr(one.instruction, counter)) for one in chosen]

    return weigh


def by_instructions(measure: str, is_counted: Callable[[Code, Executed], bool]) -> Locator:
    return lambda code: (measure, [(one, one.instruction.executed) for one in code.executed if is_counted(code, one)])


def name_stretch(part: Stretch) -> str:
    """Give a phrase such as "the loop at add.cu:12"."""
    if not isinstance(part, Loop):
        return "the kernel"
    return f"the loop at {part.source.file}:{part.source.line}" if part.source else "the hot loop"


def name_access(access: Access) -> str:
    """Give a phrase such as "the load at add.cu:9"."""
    place = f" at {access.source.file}:{access.source.line}" if access.source else ""
    return f"the {access.operation}{place}" if place else f"the busiest {access.operation}"


def _count_asked_bytes(run: Run) -> float | None:
    if run.code is None:
        return None
    loads = (one for one in run.code.accesses if (one.space, one.operation) == ("global", "load"))
    return sum(load.bytes * load.total("threads") for load in loads)


def _count_arithmetic(run: Run) -> float | None:
    if run.code is None:
        return run.get(FLOPS) or None
    return sum(one.instruction.threads for one in run.code.executed if one.purpose == "arithmetic") or None


BYTES_LOADED = Derived("Bytes that the threads load", "byte", _count_asked_bytes)
ARITHMETIC = Derived("Arithmetic of all threads", "", _count_arithmetic)
