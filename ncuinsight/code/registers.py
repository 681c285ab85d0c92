"""Register pressure: how many of a thread's registers hold a value that it will still use."""

from collections.abc import Iterable, Sequence

from ncuinsight.code.dataflow import Dataflow, Node
from ncuinsight.code.decode import Op
from ncuinsight.model.code import Use

_BITS = {f"R{number}": 1 << number for number in range(255)}


def find_live_registers(dataflow: Dataflow) -> dict[Op, int]:
    """Give the registers that are live as each instruction writes its result, as bits."""
    blocks = dataflow.flow.blocks
    effects = {
        block: [_list_effects(node, node.op) for node in nodes if node.op] for block, nodes in dataflow.by_block.items()
    }
    on_entry = dict.fromkeys(blocks, 0)
    live_at: dict[Op, int] = {}
    # Each pass carries what is live across the way back of one more level of loops.
    for _ in range(max((loop.depth + 2 for loop in dataflow.flow.loops), default=1)):
        for block in reversed(blocks):
            live = 0
            for successor in block.successors:
                live |= on_entry[successor]
            for op, read, written in reversed(effects[block]):
                live_at[op] = live | written
                live = live & ~written | read
            on_entry[block] = live
    return live_at


def count_registers(ops: Sequence[Op], live_at: dict[Op, int]) -> tuple[int, int]:
    """Count the live registers at their peak among these instructions; then only those that they read or write."""
    used = _to_bits(register for op in ops for operand in (op.writes, *op.registers) for register in operand)
    live, busy = (max(((live_at[op] & among).bit_count() for op in ops), default=0) for among in (-1, used))
    return live, busy


def list_use(node: Node, op: Op) -> Use:
    """A guarded write also needs the earlier value, if anything uses the two together."""
    merges = (user for user in node.users if user.op is None and node.guard in user.inputs[2:]) if node.guard else ()
    reads = (*node.reads, *(merge.register for merge in merges))
    return Use(tuple(filter(_BITS.get, reads)), tuple(filter(_BITS.get, op.writes)), op.row.executed)


def _list_effects(node: Node, op: Op) -> tuple[Op, int, int]:
    use = list_use(node, op)
    return op, _to_bits(use.reads), _to_bits(use.writes)


def _to_bits(registers: Iterable[str]) -> int:
    bits = 0
    for register in registers:
        bits |= _BITS.get(register, 0)
    return bits
