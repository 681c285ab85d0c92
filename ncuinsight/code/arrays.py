"""Tells which pointer an address starts from."""

import re

from ncuinsight.code import opcodes
from ncuinsight.code.dataflow import Dataflow, Node

_ARGUMENT = re.compile(r"c\[0x0\] ?\[(0x[0-9a-f]+)\]")
_MOST_CANDIDATES = 4

Arrays = frozenset[int]


def find_arrays(dataflow: Dataflow) -> dict[Node, Arrays]:
    """Give each memory instruction the pointers that its address may start from.

    A pointer is an argument, numbered by its place, or a load of 64 bits, numbered below zero. It reaches the address
    through moves and additions alone, while an index is multiplied by the size of an element.
    """
    pointers: dict[Node, Arrays] = {}

    def read(node: Node, register: str) -> Arrays:
        op = node.op
        if op and op.name in opcodes.CONSTANT_LOADS:
            return frozenset(place + 4 * op.writes.index(register) for place in pointers.get(node, ()))
        return pointers.get(node, frozenset())

    def gather(node: Node, places: range | tuple[int, ...]) -> Arrays:
        assert node.op
        found = set[int]()
        for place in places:
            if place < len(node.op.operands) and not node.op.operands[place].startswith("-"):
                found.update(int(offset, 16) for offset in _ARGUMENT.findall(node.op.operands[place]))
                for register in node.op.registers[place]:
                    is_low_word = place == node.op.address or register == node.op.registers[place][0]
                    found |= read(node.reads[register], register) if is_low_word and register in node.reads else set()
        return frozenset(sorted(one for one in found if one % 8 == 0)[:_MOST_CANDIDATES])

    arrays = {}
    for node in dataflow.list_nodes():
        op = node.op
        if op is None:
            pointers[node] = read(node.usual, node.register) if node.usual else frozenset()
        elif op.address is not None:
            arrays[node] = gather(node, (op.address,)) if op.space in ("global", "generic") else frozenset()
            pointers[node] = frozenset([-16 - op.row.offset] if len(op.writes) > 1 else [])
        elif op.name in opcodes.CONSTANT_LOADS:
            pointers[node] = frozenset(int(offset, 16) for one in op.operands for offset in _ARGUMENT.findall(one))
        elif op.name == "IMAD":
            pointers[node] = gather(node, (0, 2) if "IADD" in op.modifiers else (2,))
        elif op.name == "LEA":
            pointers[node] = gather(node, (1,))
        elif op.name in ("MOV", "R2UR", "SEL") or op.name in opcodes.ADDITIONS:
            pointers[node] = gather(node, range(3))
    return arrays
