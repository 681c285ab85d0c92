"""Finds the sequences that stand for a division, as the GPU has no instruction for one."""

from collections.abc import Iterable

from ncuinsight.code.dataflow import Dataflow, Node
from ncuinsight.code.decode import Op
from ncuinsight.code.flow import reach

_LONGEST_SLOW_PATH = 120  # instructions that ran
_REFINING = ("MUFU", "IADD", "IADD3", "VIADD", "F2I", "IMAD", "MOV")


def find_divisions(dataflow: Dataflow) -> set[Op]:
    """Find the instructions of integer divisions and remainders by a variable, and the slow paths of exact floats.

    One takes the divisor's reciprocal, rounded up; multiplies by it for a quotient that may be short by two; and
    corrects that. Operands of 64 bits go to a subroutine that does the same. Floats go to one only where an operand is
    zero, tiny or huge, and so do those of a square root.
    """
    found = {op for body in dataflow.flow.callees.values() if _is_division_routine(body) for op in body}
    starts = [node for node in dataflow.list_nodes() if node.op and _starts_division(node.op)]
    reciprocal = reach(starts, lambda node: () if _multiplies_high(node) else _users_among(node, _REFINING))
    estimates = [user for node in reciprocal if _multiplies_high(node) for user in node.users if _multiplies_high(user)]
    negated = [user for node in estimates for user in node.users if user.op and _negates(user.op)]
    remainders = [user for node in (*estimates, *negated) for user in _users_among(node, ("IMAD",))]
    corrections = reach([*estimates, *remainders], lambda node: filter(_corrects, node.users))
    return found | {node.op for node in (*reciprocal, *negated, *corrections) if node.op}


def _starts_division(op: Op) -> bool:
    return op.name == "I2F" and "RP" in op.modifiers


def _is_division_routine(body: list[Op]) -> bool:
    """The compiler's own routines touch no memory, and all of one has the line of a closing brace."""
    is_slow_path = len(body) < _LONGEST_SLOW_PATH and len({op.row.source for op in body} - {None}) == 1
    return (is_slow_path or any(map(_starts_division, body[:32]))) and not any(op.operation for op in body)


def _multiplies_high(node: Node) -> bool:
    return bool(node.op and node.op.name == "IMAD" and "HI" in node.op.modifiers)


def _negates(op: Op) -> bool:
    variables = [operand for operand, registers in zip(op.operands, op.registers, strict=True) if registers]
    return op.name in _REFINING and len(variables) == 1 and variables[0].startswith("-")


def _corrects(node: Node) -> bool:
    if node.op is None:
        return node.again is None
    return (node.op.row.sass.startswith("@") and node.op.name in _REFINING) or node.op.opcode.startswith("ISETP.G")


def _users_among(node: Node, names: tuple[str, ...]) -> Iterable[Node]:
    return (user for user in node.users if user.op and user.op.name in names)
