"""Works out addresses by running the integer instructions for a few threads of one block.

The kernel's arguments are not in a report, so each thread is run twice, with other made-up arguments in another block.
A difference between addresses that is the same both times is a constant of the program. An instruction that we do not
follow gives a hash of its inputs: equal where they are equal, and without pattern where they are not.
"""

import re
import struct
from collections import ChainMap
from collections.abc import Callable, MutableMapping, Sequence
from functools import lru_cache
from zlib import crc32

from ncuinsight.code import opcodes
from ncuinsight.code.dataflow import Dataflow, Node
from ncuinsight.code.decode import Op, read_address
from ncuinsight.code.flow import Cycle, reach

Values = tuple[int, ...]  # a register's low 32 bits, for each of the threads in turn

# The threads, as steps from the first: its neighbours in x, y and z, the second along its warp, and its twin in
# another block.
X, Y, Z, SECOND, TWIN = 1, 2, 3, 4, 5
_THREADS = 6
_RUNS = (0, _THREADS)
_MASK = 2**32 - 1
_CONSTANT = re.compile(r"c\[(0x\w+)\] ?\[(0x[0-9a-f]+)\]")
_NUMBER = re.compile(r"-?0x[0-9a-f]+")


class Addresses:
    """Each memory instruction's address when it is first reached, and in the second trip of each loop around it."""

    def __init__(self, dataflow: Dataflow, block: tuple[int, int, int] | None, divisions: set[Op]) -> None:
        self._dataflow, self._divisions = dataflow, divisions
        self.block = block or (32, 1, 1)
        self.lane_axis = next((axis for axis in (X, Y, Z) if self.block[axis - 1] > 1), X)
        self._threads = [self._place_thread(run, step) for run in range(2) for step in range(_THREADS)]
        nodes = dataflow.list_nodes()
        self._needed = reach((one for node in nodes for one in node.address_inputs), lambda node: node.inputs)
        self._values: dict[Node, Values] = {}
        self.first = self._run(nodes, self._values)
        self.second = {loop: self._run_again(loop) for loop in dataflow.flow.loops}

    def _place_thread(self, run: int, step: int) -> tuple[int, int, int]:
        """The second run starts at an odd thread, so that what holds only within pairs is no constant."""
        place = [0, 0, 0]
        place[self.lane_axis - 1] = 5 if run and self.block[self.lane_axis - 1] >= 8 else 0
        if 0 < step < TWIN:
            place[(self.lane_axis if step == SECOND else step) - 1] += 2 if step == SECOND else 1
        return place[0], place[1], place[2]

    def _run_again(self, loop: Cycle) -> dict[Node, Values]:
        values: dict[Node, Values] = {}
        nodes = self._dataflow.list_nodes(loop.blocks)
        for node in self._dataflow.by_block[loop.header]:
            if node.again and node in self._needed:
                value = _read_register(node.again, node.register, self._values)
                # What only some trips change, such as the length of a list, takes no fixed step.
                values[node] = value if node.again.op else _scramble("some trips", [value])
        return self._run([node for node in nodes if node not in values], ChainMap(values, self._values))

    def _run(self, nodes: Sequence[Node], values: MutableMapping[Node, Values]) -> dict[Node, Values]:
        addresses = {}
        for node in nodes:
            if node.op and node.op.address is not None:
                terms = read_address(node.op.operands[node.op.address]).split("+")
                addresses[node] = _apply(lambda *parts: sum(parts), [_read_operand(node, one, values) for one in terms])
            if node in addresses and node in self._needed:
                values[node] = _scramble("load", [addresses[node]])
            elif node.op and node in self._needed:
                values[node] = self._compute(node, node.op, values)
            elif node.usual and node in self._needed:
                values[node] = _read_register(node.usual, node.register, values)
        return addresses

    def _compute(self, node: Node, op: Op, values: MutableMapping[Node, Values]) -> Values:
        if op.name in ("S2R", "S2UR") and op.operands:
            return self._read_special(op.operands[0])
        if op.name == "F2I" and op in self._divisions:  # as for a large divisor: the quotient is 0, and the rest stays
            return _repeat(0)
        if op.name == "HFMA2" and op.is_move:
            return _read_halves(op.operands[2:])
        operands = [_read_operand(node, operand, values) for operand in op.operands]
        if op.opcode == "SHFL.IDX" and len(operands) > 2 and measure_stride(operands[1], self.lane_axis) == 0:
            return tuple(operands[0][run + TWIN * (step == TWIN)] for run in _RUNS for step in range(_THREADS))
        if op.name in ("IMNMX", "VIMNMX", "SEL") and (kept := self._choose_unclamped(operands[:2])):
            return kept
        if op.name == "VIADDMNMX" and len(operands) > 2:
            total = _apply(lambda a, b: a + b, operands[:2])
            return self._choose_unclamped([total, operands[2]]) or _scramble(op.opcode, operands)
        if (rule := _find_rule(op)) and len(operands) >= rule[0]:
            return _apply(rule[1], operands[: rule[0]])
        return _scramble(
            op.opcode, [*operands, *(_read_register(one, name, values) for name, one in node.reads.items())]
        )

    def _choose_unclamped(self, choices: list[Values]) -> Values | None:
        """Between a thread's own index and a bound that all share, most threads keep their index."""
        varying = [one for one in choices if len(set(one[:_THREADS])) > 1]
        return varying[0] if len(varying) == 1 else None

    def _read_special(self, name: str) -> Values:
        width, height, _ = self.block
        if name in ("SR_TID.X", "SR_TID.Y", "SR_TID.Z"):
            return tuple(thread["XYZ".index(name[-1])] for thread in self._threads)
        if name == "SR_LANEID":
            return tuple((x + width * (y + height * z)) % 32 for x, y, z in self._threads)
        if name.endswith("MASK"):
            return _make_unknown(name)
        moves = [name.startswith("SR_CTAID") and step == TWIN for _ in _RUNS for step in range(_THREADS)]
        return _apply(lambda value, moved: 8 * (value % 61 + 1) + moved, [_make_uniform(name), tuple(moves)])


def measure_stride(values: Values, axis: int) -> int | None:
    """Give the distance from a thread's value to its neighbour's, if it is a constant."""
    return _agree([values[run + axis] - values[run] for run in _RUNS])


def measure_distance(first: Values, second: Values) -> int | None:
    """Give the distance between two values of one thread, if it is a constant."""
    return _agree([second[run] - first[run] for run in _RUNS])


def measure_drift(values: Values) -> int:
    """Give how a value differs between the two runs. Values that lie a constant apart drift alike."""
    return values[_RUNS[1]] - values[_RUNS[0]] & _MASK


def is_regular(values: Values, axis: int) -> bool:
    """Whether three threads in a row lie equally far apart."""
    return all((values[run + SECOND] - 2 * values[run + axis] + values[run]) & _MASK == 0 for run in _RUNS)


def _agree(differences: list[int]) -> int | None:
    first, second = map(_signed, differences)
    return first if first == second else None


def _signed(value: int) -> int:
    return (value + 2**31 & _MASK) - 2**31


def _find_rule(op: Op) -> tuple[int, Callable[..., int]] | None:
    """Give how many operands the instruction takes, and what it computes from them."""
    name, modifiers = op.name, op.modifiers
    if "X" in modifiers:
        return None
    if name in ("MOV", "R2UR", "IABS", "SGXT") or name in opcodes.CONSTANT_LOADS or name == "CS2R":
        return 1, lambda a: a
    if name in ("IADD", "VIADD", "IADD3"):
        return 2 + (name == "IADD3"), lambda *terms: sum(terms)
    if name == "IMAD" and "HI" in modifiers:
        return 2, lambda a, b: a * b >> 32
    if name == "IMAD":
        return 3, lambda a, b, c: a * b + c
    if name == "LEA" and "HI" in modifiers:
        return 4, lambda low, b, high, shift: ((high << 32 | low) << (shift & 31) >> 32) + b
    if name == "LEA":
        return 3, lambda a, b, shift: (a << (shift & 31)) + b
    if name == "SHF":
        return 3, _shift("L" in modifiers, "HI" in modifiers, "S32" in modifiers or "S64" in modifiers)
    if name == "LOP3":
        return 4, _look_up
    return None


def _shift(left: bool, high_word: bool, signed: bool) -> Callable[[int, int, int], int]:
    def shift(low: int, count: int, high: int) -> int:
        both = (_signed(high) if signed else high) << 32 | low
        return (both << (count & 63) if left else both >> (count & 63)) >> 32 * high_word

    return shift


def _look_up(a: int, b: int, c: int, table: int) -> int:
    rows = (row for row in range(8) if table >> row & 1)
    return sum((a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c) & _MASK for row in rows)


def _read_operand(node: Node, operand: str, values: MutableMapping[Node, Values]) -> Values:
    if _NUMBER.fullmatch(operand):
        return _repeat(int(operand, 16))
    if operand[:1] in ("-", "~"):
        offset = -1 if operand[0] == "~" else 0
        return _apply(lambda value: offset - value, [_read_operand(node, operand[1:], values)])
    name, _, suffix = operand.partition(".")
    if name in ("RZ", "URZ", "SRZ"):
        return _repeat(0)
    if name in node.reads:
        value = _read_register(node.reads[name], name, values)
        scale = {"X4": 4, "X8": 8, "X16": 16}.get(suffix, 1)
        return value if scale == 1 else _apply(lambda one: one * scale, [value])
    registers = re.findall(r"\bU?[RP]\d+", operand)
    if not registers or name == "R1":  # the stack pointer, in a function that was called
        return _make_uniform(operand)
    read = [
        _read_register(node.reads[one], one, values) if one in node.reads else _make_unknown(one) for one in registers
    ]
    return _scramble(operand, read)


def _read_register(source: Node, register: str, values: MutableMapping[Node, Values]) -> Values:
    """Only an instruction's first register is worked out."""
    value = values.get(source) or _make_unknown(register)
    if source.op is None or register == next((one for one in source.op.writes if "P" not in one), None):
        return value
    op, word = source.op, source.op.writes.index(register)
    if op.name in opcodes.CONSTANT_LOADS and op.operands and (constant := _CONSTANT.fullmatch(op.operands[0])):
        return _make_uniform(f"c[{constant[1]}][{int(constant[2], 16) + 4 * word:#x}]")
    if op.name == "CS2R" or (op.name == "IMAD" and "P" not in register):  # indices seldom reach the high word
        return _repeat(0)
    return _scramble(f"word {word}", [value])


def _read_halves(operands: Sequence[str]) -> Values:
    try:
        return _repeat(int.from_bytes(struct.pack(">2e", *map(float, operands))))
    except (ValueError, OverflowError, struct.error):
        return _make_uniform(" ".join(operands))


def _apply(rule: Callable[..., int], operands: Sequence[Values]) -> Values:
    return tuple([value & _MASK for value in map(rule, *operands)])


def _scramble(name: str, operands: Sequence[Values]) -> Values:
    """Hash each thread's inputs. Python's own hash moves evenly with them, hence the square.

    The result is small enough that sums and products of a few do not overflow, as an index would not.
    """
    return tuple([(hash(inputs) ** 2 >> 48) % 65521 for inputs in zip(_make_uniform(name), *operands, strict=True)])


def _repeat(value: int) -> Values:
    return (value & _MASK,) * 2 * _THREADS


@lru_cache(maxsize=4096)
def _make_uniform(name: str) -> Values:
    """Make up a value that all threads share. It is a round number, as pointers and most sizes are."""
    return tuple(32 * (crc32(f"{name} {run}".encode()) % 4093 + 32) for run in _RUNS for _ in range(_THREADS))


def _make_unknown(name: str) -> Values:
    return _scramble(name, [tuple(range(2 * _THREADS))])
