"""What each instruction is spent on."""

from collections.abc import Iterable

from ncuinsight.code import opcodes
from ncuinsight.code.dataflow import Dataflow, Node
from ncuinsight.code.decode import Op
from ncuinsight.code.flow import reach
from ncuinsight.model.code import Purpose

_STEPS_TO_A_TEST = 3


def find_purposes(dataflow: Dataflow, divisions: set[Op], counters: set[Node]) -> dict[Op, Purpose]:
    """An integer instruction is told by where its result goes: to an address, only to a branch, or into the data."""
    nodes = dataflow.list_nodes()
    indices = reach((source for node in nodes for source in node.address_inputs), _list_integer_inputs)
    stored = [source for node in nodes if node.op and node.op.operation for source in node.data_inputs]
    useful = reach(stored, lambda node: [one for one in node.data_inputs if not _is_integer_comparison(one)])
    tests = _find_tests(nodes)
    purposes: dict[Op, Purpose] = {}
    for node in nodes:
        if op := node.op:
            purpose = "divisions" if op in divisions else _tell_by_opcode(op)
            if purpose is None and node in indices:
                purpose = "indices"
            elif purpose is None and (node in counters or (node in tests and node not in useful) or not op.row.threads):
                purpose = "tests"
            purposes[op] = purpose or "arithmetic"
    return purposes


def _tell_by_opcode(op: Op) -> Purpose | None:
    if op.operation or op.name in opcodes.TEXTURE or op.name in opcodes.OTHER_MEMORY:
        return "memory"
    if op.name in opcodes.CONTROL:
        return "tests"
    if op.name in opcodes.SYNCHRONISATION or op.name in opcodes.EXCHANGES:
        return "synchronisation"
    if op.is_move:
        return "moves"
    if op.is_conversion:
        return "conversions"
    return None if op.name in opcodes.INTEGER else "arithmetic"


def _list_integer_inputs(node: Node) -> list[Node]:
    return node.inputs if node.op is None or node.op.name in opcodes.INTEGER or node.op.is_move else []


def _is_integer_comparison(node: Node) -> bool:
    return node.op is not None and node.op.name in ("ISETP", "PLOP3")


def _find_tests(nodes: Iterable[Node]) -> set[Node]:
    """Find the integer comparisons, and the last few instructions that make their operands.

    What lies further back is the work itself, as the hash is in a search for a key.
    """
    tests = nearest = set(filter(_is_integer_comparison, nodes))
    for _ in range(_STEPS_TO_A_TEST):
        nearest = {source for node in nearest for source in _list_integer_inputs(node)} - tests
        tests = tests | nearest
    return tests
