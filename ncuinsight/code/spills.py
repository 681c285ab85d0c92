"""What a thread would spill with fewer registers, if its instructions kept their order.

The value that is needed last leaves first, which is the best that any allocator could do (Belady's rule).
"""

import heapq
from collections.abc import Sequence
from functools import lru_cache

from ncuinsight.model.code import Code, Loop, Stretch, Use

_NEVER = 2**62


@lru_cache(maxsize=256)
def count_spills(code: Code, registers: int) -> tuple[float, float]:
    """Count the launch's stores and loads of single words, by warps."""
    parts: list[Stretch] = [*code.loops, code.outside]
    crowded = (part for part in parts if (part.busy_registers or 0) > registers)
    counts = [_allocate(part.uses, registers, repeats=isinstance(part, Loop)) for part in crowded]
    return sum(stores for stores, _ in counts), sum(loads for _, loads in counts)


def _allocate(uses: Sequence[Use], registers: int, *, repeats: bool) -> tuple[float, float]:
    """A loop is counted in the second of three trips. A value that the loop never changes needs no store in it."""
    counted = range(len(uses), 2 * len(uses)) if repeats else range(len(uses))
    steps = [*uses] * (3 if repeats else 1)
    held: dict[str, int] = {}  # each value in a register, with its next use
    unsaved: dict[str, int] = {}  # with the warps that made it
    spilled: set[str] = set()
    furthest: list[tuple[int, str]] = []
    stores = loads = 0
    for place, (use, next_uses) in enumerate(zip(steps[: counted.stop], _find_next_uses(steps), strict=False)):
        loads += use.executed * len(spilled.intersection(use.reads)) * (place in counted)
        spilled.difference_update(next_uses)
        unsaved |= dict.fromkeys(use.writes, use.executed)
        for register, needed_at in next_uses.items():
            held.pop(register, None)
            if needed_at != _NEVER:
                held[register] = needed_at
                heapq.heappush(furthest, (-needed_at, register))
        while len(held) > registers:
            needed_at, register = heapq.heappop(furthest)
            if held.get(register) == -needed_at:
                del held[register]
                spilled.add(register)
                stores += unsaved.pop(register, 0) * (place in counted)
    return stores, loads


def _find_next_uses(steps: Sequence[Use]) -> list[dict[str, int]]:
    """Give each step's registers the place where their values are next read."""
    upcoming: dict[str, int] = {}
    found = []
    for place, use in reversed(list(enumerate(steps))):
        found.append({register: upcoming.get(register, _NEVER) for register in (*use.reads, *use.writes)})
        upcoming |= dict.fromkeys(use.writes, _NEVER) | dict.fromkeys(use.reads, place)
    return found[::-1]
