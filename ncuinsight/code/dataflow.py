"""Which instruction's result each one uses, in static single assignment form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from ncuinsight.code.decode import Op
from ncuinsight.code.flow import Block, Cycle, Flow, reach


class Node(Struct, eq=False):
    """An instruction; or, without an `op`, a place where values of one register meet.

    They meet where paths join, at the top of a loop, and after an instruction that only some threads ran.
    """

    block: Block
    op: Op | None = None
    register: str = ""
    inputs: list[Node] = field(default_factory=list)  # without an instruction's guard
    users: list[Node] = field(default_factory=list)
    reads: dict[str, Node] = field(default_factory=dict)
    guard: Node | None = None
    usual: Node | None = None  # of the values that meet, the one that most threads bring; in a loop, to its first trip
    again: Node | None = None  # at the top of a loop, the value for the next trip

    def list_sources(self, place: int) -> list[Node]:
        """List where the operand at that place comes from."""
        assert self.op
        return [self.reads[register] for register in self.op.registers[place] if register in self.reads]

    @property
    def address_inputs(self) -> list[Node]:
        return self.list_sources(self.op.address) if self.op and self.op.address is not None else []

    @property
    def data_inputs(self) -> list[Node]:
        if not self.op or self.op.address is None:
            return self.inputs
        places = (place for place in range(len(self.op.operands)) if place != self.op.address)
        return [source for place in places for source in self.list_sources(place)]


class Dataflow(Struct, frozen=True):
    flow: Flow
    by_block: dict[Block, list[Node]]  # each after its inputs, but for those from a loop's last trip

    def list_nodes(self, blocks: Iterable[Block] | None = None) -> list[Node]:
        return [node for block in (self.flow.blocks if blocks is None else blocks) for node in self.by_block[block]]

    def list_own_nodes(self, loop: Cycle | None) -> list[Node]:
        """List the loop's nodes without those of inner loops; for None, those outside all loops."""
        return self.list_nodes(block for block in (loop or self.flow).blocks if block.loop is loop)


class _Held(Struct, frozen=True):
    """What a register holds. `guarded` is the instruction that wrote it for some threads only, if one did."""

    value: Node
    guarded: Node | None = None
    before: _Held | None = None


_Registers = dict[str, _Held]


def trace_dataflow(flow: Flow) -> Dataflow:
    _summarise_calls(flow)
    by_block: dict[Block, list[Node]] = {}
    after: dict[Block, _Registers] = {}
    for block in flow.blocks:
        nodes = by_block[block] = []
        registers = after[block] = _enter(block, after, nodes)
        for op in block.ops:
            nodes += _run(op, block, registers)
    for loop in flow.loops:
        latches = sorted(loop.latches, key=lambda latch: -latch.count_threads_to(loop.header))
        for node in by_block[loop.header]:
            if node.again is node:
                later = [after[latch][node.register].value for latch in latches if node.register in after[latch]]
                node.again = later[0] if later else None
                node.inputs += later
    return Dataflow(flow, _prune(by_block))


def _summarise_calls(flow: Flow) -> None:
    """Let a call read and write what its callee does, but for the registers that the callee saves and restores."""
    summaries: dict[int | None, tuple[tuple[str, ...], tuple[str, ...], bool]] = {}
    for call, body in reversed(flow.callees.items()):
        if call.target not in summaries:
            read, written = dict[str, None](), dict[str, None]()
            for op in body:
                read |= {one: None for operand in op.registers for one in operand if one not in written}
                written |= dict.fromkeys(op.writes)
            kept = {"R1", *(register for op in body if op.name == "LDL" for register in op.writes)}
            reads, writes = (tuple(one for one in found if one not in kept) for found in (read, written))
            summaries[call.target] = reads, writes, any(op.opaque or op.operation for op in body)
        reads, call.writes, call.opaque = summaries[call.target]
        call.registers = (reads,)


def _enter(block: Block, after: dict[Block, _Registers], nodes: list[Node]) -> _Registers:
    """Give the registers at the top of a block, and add a node for each that can hold more than one value there."""
    earlier = sorted((one for one in block.predecessors if one in after), key=lambda one: -one.count_threads_to(block))
    states = [after[one] for one in earlier]
    registers = dict(states[0]) if states else {}
    meeting = {name for state in states[1:] for name, held in state.items() if registers.get(name) is not held}
    rewritten = set[str]()
    if block.loop and block.loop.header is block:
        rewritten = {register for one in block.loop.blocks for op in one.ops for register in op.writes}
    for register in sorted(meeting | rewritten):
        values = list(dict.fromkeys(state[register].value for state in states if register in state))
        if not values:  # a value that the first trip lacks is not one that the loop carries
            continue
        node = Node(block, register=register, inputs=values, usual=values[0])
        node.again = node if register in rewritten else None  # until the loop's end is known
        nodes.append(node)
        registers[register] = _Held(node)
    return registers


def _run(op: Op, block: Block, registers: _Registers) -> Iterator[Node]:
    guard = registers.get(op.guard or "")
    node = Node(block, op, guard=guard.value if guard else None)
    for operand in op.registers:
        for register in operand:
            if held := _choose_side(registers.get(register), node):
                node.reads[register] = held.guarded if held.guarded and _share_guard(held.guarded, node) else held.value
    node.inputs = list(dict.fromkeys(node.reads.values()))
    yield node
    for register in op.writes:
        before = registers.get(register)
        if node.guard is None or before is None:
            registers[register] = _Held(node)
            continue
        # Two writes under opposite guards leave nothing of the value before them.
        other = before.guarded if before.guarded and _oppose(before.guarded, node) else before.value
        usual = node if 2 * op.row.threads >= op.row.active_threads else other
        meeting = Node(block, register=register, inputs=[node, other, node.guard], usual=usual)
        registers[register] = _Held(meeting, node, before)
        yield meeting


def _choose_side(held: _Held | None, reader: Node) -> _Held | None:
    """An instruction does not see what was written under the opposite guard."""
    while held and held.guarded and _oppose(held.guarded, reader):
        held = held.before
    return held


def _share_guard(one: Node, other: Node) -> bool:
    assert one.op and other.op
    return one.guard is other.guard and (one.op.guard, one.op.negated) == (other.op.guard, other.op.negated)


def _oppose(one: Node, other: Node) -> bool:
    assert one.op and other.op
    return one.guard is other.guard and one.op.guard == other.op.guard and one.op.negated != other.op.negated


def _prune(by_block: dict[Block, list[Node]]) -> dict[Block, list[Node]]:
    """Drop the meetings that no instruction uses, and tell the remaining nodes their users."""
    instructions = (node for nodes in by_block.values() for node in nodes if node.op)
    used = reach(instructions, lambda node: [*node.inputs, node.guard] if node.guard else node.inputs)
    for node in used:
        for source in node.inputs:
            source.users.append(node)
    return {block: [node for node in nodes if node in used] for block, nodes in by_block.items()}
