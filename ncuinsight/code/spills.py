"""What a thread would spill with fewer registers, if its instructions kept their order.

The value that is needed last leaves first, which is the best that any allocator could do (Belady's rule).
"""

from bisect import insort
from collections.abc import Sequence
from functools import lru_cache

from ncuinsight.model.code import Code, Loop, Stretch, Use

# A value's wait in a register: minus the step that next reads it, the register, and the step that made it.
_Wait = tuple[int, str, int]
_Steps = list[list[_Wait]]
_EARLIER = -1  # than the first step


@lru_cache(maxsize=256)
def count_spills(code: Code, registers: int) -> tuple[float, float]:
    """Count the launch's stores and loads of single words, by warps."""
    if all((part.busy_registers or 0) <= registers for part in (*code.loops, code.outside)):
        return 0, 0
    crowded = ((part, steps) for part, steps in _list_parts(code) if (part.busy_registers or 0) > registers)
    counts = [_allocate(part.uses, steps, registers) for part, steps in crowded]
    return sum(stores for stores, _ in counts), sum(loads for _, loads in counts)


def _allocate(uses: Sequence[Use], steps: _Steps, registers: int) -> tuple[float, float]:
    """A loop is counted in the second of three trips. A value that the loop never changes needs no store in it."""
    counted = range(len(steps) - len(uses), len(steps))
    held: list[_Wait] = []  # the one that is needed last comes first
    saved: set[tuple[str, int]] = set()
    stores = loads = 0
    for place, waits in enumerate(steps):
        while held and held[-1][0] == -place:
            held.pop()
        for wait in waits:
            insort(held, wait)
        while len(held) > registers:
            read, register, made = held.pop(0)
            if -read in counted:
                loads += uses[-read % len(uses)].executed
            if made != _EARLIER and (register, made) not in saved:
                saved.add((register, made))
                stores += uses[made % len(uses)].executed * (place in counted)
    return stores, loads


@lru_cache(maxsize=1)  # each cap asks again
def _list_parts(code: Code) -> list[tuple[Stretch, _Steps]]:
    return [(part, _list_waits(part)) for part in (*code.loops, code.outside)]


def _list_waits(part: Stretch) -> _Steps:
    """Give the waits that begin at each step. Those of a loop's third trip are left out."""
    trips = 3 if isinstance(part, Loop) else 1
    steps: _Steps = []
    touched: dict[str, int] = {}
    made: dict[str, int] = {}
    for place, use in enumerate(part.uses * trips):
        steps.append([])
        for register in dict.fromkeys(use.reads):
            if register in touched:
                steps[touched[register]].append((-place, register, made.get(register, _EARLIER)))
            touched[register] = place
        for register in use.writes:
            touched[register] = made[register] = place
    return steps[: 2 * len(part.uses)]
