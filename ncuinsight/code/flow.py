"""The paths that the launch took: blocks, calls, and loops with their trips. What never ran is left out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from ncuinsight.code import opcodes
from ncuinsight.code.decode import Op

INSTRUCTION_BYTES = 16
_DEEPEST_NEST = 12  # each level reads its body again, so deeper loops count as part of the one around them

Item = TypeVar("Item")


class Block(Struct, eq=False):
    ops: list[Op]
    successors: list[Block] = field(default_factory=list)
    predecessors: list[Block] = field(default_factory=list)
    order: int = -1  # it comes after every block that leads to it, but for a loop's way back
    loop: Cycle | None = None  # the innermost

    @property
    def offset(self) -> int:
        return self.ops[0].row.offset

    @property
    def executed(self) -> int:
        return self.ops[0].row.executed

    def count_threads_to(self, successor: Block) -> int:
        """Count the threads that went that way: exactly after a plain branch, else an upper bound."""
        last = self.ops[-1]
        threads = last.row.active_threads
        if last.target == successor.offset and last.name in opcodes.JUMPS:
            threads = last.row.threads
        elif _leaves(last) and not _has_own_condition(last):
            threads -= last.row.threads
        return min(threads, successor.ops[0].row.active_threads)


class Cycle(Struct, eq=False):
    """A loop of blocks with one way in. `blocks` are in order, with those of inner loops."""

    header: Block
    blocks: list[Block]
    latches: list[Block]
    parent: Cycle | None
    depth: int

    def holds(self, block: Block) -> bool:
        loop = block.loop
        while loop and loop.depth > self.depth:
            loop = loop.parent
        return loop is self

    @property
    def trips(self) -> float:
        entries = sum(one.count_threads_to(self.header) for one in self.header.predecessors if not self.holds(one))
        return max(self.header.ops[0].row.active_threads / entries, 1.0) if entries else 1.0


class Flow(Struct, frozen=True):
    blocks: list[Block]  # in order
    loops: list[Cycle]  # each after those around it
    callees: dict[Op, list[Op]]  # what each call ran


def trace_flow(ops: Sequence[Op]) -> Flow:
    """Connect the instructions that ran, which must be in the order of their addresses."""
    blocks = _split_blocks(ops)
    by_offset = {block.offset: block for block in blocks}
    _link_blocks(blocks, by_offset)
    ordered = _order_blocks(blocks)
    bodies: dict[int, list[Op]] = {}
    callees = {}
    for op in ops:
        if op.name == "CALL" and op.target is not None and op.target in by_offset:
            if op.target not in bodies:
                reached = reach([by_offset[op.target]], lambda block: block.successors)
                bodies[op.target] = [one for block in sorted(reached, key=lambda one: one.order) for one in block.ops]
            callees[op] = bodies[op.target]
    return Flow(ordered, _find_loops(ordered), callees)


def reach(starts: Iterable[Item], neighbours: Callable[[Item], Iterable[Item]]) -> dict[Item, Item]:
    """Find all that can be reached from `starts`, each with the nearest start."""
    found = {start: start for start in starts}
    queue = list(found)
    for item in queue:
        for neighbour in neighbours(item):
            if neighbour not in found:
                found[neighbour] = found[item]
                queue.append(neighbour)
    return found


def mend_long_jump(op: Op) -> Op:
    """Ampere leaves some loops by a call that only skips the branch back, and never returns."""
    if op.name == "CALL" and op.target == op.row.offset + 2 * INSTRUCTION_BYTES:
        return replace(op, name="BRA", opaque=False)
    return op


def _leaves(op: Op) -> bool:
    return op.name in opcodes.JUMPS or op.name in opcodes.INDIRECT_JUMPS or op.name in opcodes.ENDS


def _has_own_condition(op: Op) -> bool:
    """Whether a branch or an exit tests an operand, which the counters do not see."""
    return len(op.operands) > 1 if op.name in opcodes.JUMPS else op.name == "EXIT" and bool(op.operands)


def _split_blocks(ops: Sequence[Op]) -> list[Block]:
    targets = {op.target for op in ops if op.row.threads}
    blocks = [Block([ops[0]])]
    for previous, op in pairwise(ops):
        if _leaves(previous) or op.row.offset in targets or op.row.offset != previous.row.offset + INSTRUCTION_BYTES:
            blocks.append(Block([]))
        blocks[-1].ops.append(op)
    return blocks


def _link_blocks(blocks: list[Block], by_offset: dict[int, Block]) -> None:
    """An indirect jump's table is not in the code, so it gets the blocks after it that nothing else leads to."""

    def link(block: Block, offset: int | None) -> None:
        if offset is not None and (successor := by_offset.get(offset)) and successor not in block.successors:
            block.successors.append(successor)
            successor.predecessors.append(block)

    for block in blocks:
        last = block.ops[-1]
        if not _leaves(last) or last.guard or _has_own_condition(last) or "DIV" in last.modifiers:
            link(block, last.row.offset + INSTRUCTION_BYTES)
        if last.name in opcodes.JUMPS and last.row.threads:
            link(block, last.target)
    called = {op.target for block in blocks for op in block.ops if op.name == "CALL"}
    switch = None
    for block in blocks:
        if switch and not block.predecessors and block.offset not in called:
            link(switch, block.offset)
        if block.ops[-1].name in opcodes.INDIRECT_JUMPS:
            switch = block


def _order_blocks(blocks: list[Block]) -> list[Block]:
    """Put each function's blocks in reverse postorder, as near to the order of their addresses as that allows."""
    ordered: list[Block] = []
    seen = set()
    for root in sorted(blocks, key=lambda block: (bool(block.predecessors), not _starts_kernel(block))):
        finished, path = [], [] if root in seen else [root]
        seen.add(root)
        while path:
            unseen = [successor for successor in path[-1].successors if successor not in seen]
            if unseen:
                path.append(max(unseen, key=lambda block: block.offset))
                seen.add(path[-1])
            else:
                finished.append(path.pop())
        ordered += reversed(finished)
    for order, block in enumerate(ordered):
        block.order = order
    return ordered


def _starts_kernel(block: Block) -> bool:
    """A kernel begins by loading its stack pointer. A function that it calls may lie before it."""
    return block.ops[0].writes == ("R1",) and "c[" in block.ops[0].row.sass


def _find_loops(ordered: list[Block]) -> list[Cycle]:
    """A cycle that can be entered in the middle is not taken for a loop."""
    loops = []
    for header in ordered:
        latches = [block for block in header.predecessors if block.order >= header.order]
        depth = header.loop.depth + 1 if header.loop else 0
        if not latches or depth >= _DEEPEST_NEST:
            continue
        body = sorted(_walk_back(header, latches), key=lambda block: block.order)
        if body[0] is header:
            loops.append(Cycle(header, body, latches, header.loop, depth))
            for block in body:
                block.loop = loops[-1]
    return loops


def _walk_back(header: Block, latches: list[Block]) -> Iterable[Block]:
    return reach(latches, lambda block: block.predecessors if block.order > header.order else ())
