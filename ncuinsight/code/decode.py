"""An instruction's text to its operation, and the registers that it reads and writes."""

import re
from functools import lru_cache

from msgspec import Struct

from ncuinsight.code import opcodes
from ncuinsight.model.code import Operation
from ncuinsight.model.instructions import Instruction

_INSTRUCTION = re.compile(r"(?:@(!?)(U?P\w) )?(\S*) ?(.*)")
_REGISTER = re.compile(r"(?<![\w.])(U?[RP])(\d{1,3})\b(\.64|\.F32x2)?")
_PREDICATE = re.compile(r"U?P[0-6T]")
_PLAIN_REGISTER = re.compile(r"U?R(\d+|Z)(\.\w+)?")
_ADDRESS = re.compile(r"(?:desc\[\w+\])?\[(.*)\]")
_TARGET = re.compile(r"0x[0-9a-f]+$")
_SHAPE = re.compile(r"(16|8)(8)(\d+)|64x(\d+)x\d+")
_WIDE_TYPES = {"64", "F64", "S64", "U64"}
_ACCESS_BYTES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "F32x2": 8, "F32x4": 16, "128": 16, "256": 32} | dict.fromkeys(
    _WIDE_TYPES, 8
)
_PREDICATES = tuple(f"P{number}" for number in range(7))


class Op(Struct, eq=False):
    """`operands` are those that it reads, and `registers` has each one's. An address is among them."""

    row: Instruction
    opcode: str
    name: str  # without modifiers, and without the U of the uniform datapath
    modifiers: tuple[str, ...]
    guard: str | None  # its predicate's register, unless that held for every thread
    negated: bool
    writes: tuple[str, ...]
    operands: tuple[str, ...]
    registers: tuple[tuple[str, ...], ...]
    address: int | None  # its place among the operands
    target: int | None
    opaque: bool  # we do not know what it reads and writes
    operation: Operation | None
    space: str | None

    @property
    def reads_memory(self) -> bool:
        return self.name in opcodes.TEXTURE or self.operation in ("load", "atomic")

    @property
    def is_move(self) -> bool:
        """The compiler also moves values, and makes constants, on the multiplier's pipe."""
        if self.name == "HFMA2":
            return self.operands[:2] == ("-RZ", "RZ")
        if self.name == "IMAD":
            return self.operands[:2] == ("RZ", "RZ") and self.operands[-1][0] not in "-~" and "X" not in self.modifiers
        return self.name in opcodes.MOVES

    @property
    def is_conversion(self) -> bool:
        return self.name in opcodes.CONVERSIONS or self.opcode == "HADD2.F32"


def decode(row: Instruction) -> Op:
    found = _INSTRUCTION.match(row.sass)
    assert found
    negated, guard, opcode, rest = found.groups()
    name, *modifiers = opcode.split(".")
    if name not in opcodes.KNOWN and name[1:] in opcodes.COMPUTING and name[0] == "U":
        name = name[1:]
    operands = rest.replace(".reuse", "").split(", ") if rest else []
    results = _count_results(name, modifiers, operands)
    result_words, source_words = _count_words(name, modifiers)
    writes = [register for operand in operands[:results] for register in _list_registers(operand, result_words)]
    sources = operands[results:]
    address = _find_address(name, sources)
    registers = [
        _list_registers(operand, source_words[min(place, len(source_words) - 1)])
        if place != address
        else _list_registers(read_address(operand), _count_address_words(operand, modifiers))
        for place, operand in enumerate(sources)
    ]
    if name == "R2P" and (mask := _TARGET.search(rest)):
        writes = [predicate for bit, predicate in enumerate(_PREDICATES) if int(mask[0], 16) >> bit & 1]
    target = _TARGET.search(rest) if name in opcodes.JUMPS or opcode.startswith("CALL.REL") else None
    operation, space = opcodes.MEMORY.get(name, (None, None))
    always = guard in (None, "PT", "UPT") or row.threads == row.active_threads
    return Op(
        row,
        opcode,
        name,
        tuple(modifiers),
        guard=None if always else guard,
        negated=bool(negated),
        writes=tuple(writes) if row.threads else (),
        operands=tuple(sources),
        registers=tuple(registers) if row.threads else ((),) * len(sources),
        address=address,
        target=int(target[0], 16) if target else None,
        opaque=name not in opcodes.KNOWN or name == "CALL",
        operation=operation,
        space=operation and (space or _tell_space(row)),
    )


def _tell_space(row: Instruction) -> str:
    """Where a generic address led shows in the counters."""
    return "global" if row.sectors else "shared" if row.wavefronts else "local" if row.local_sectors else "generic"


def read_address(operand: str) -> str:
    """Give the sum inside an address's last brackets: "R2.64+0x10"."""
    return operand[operand.rfind("[") + 1 : -1]


@lru_cache(maxsize=256)
def count_bytes(name: str, modifiers: tuple[str, ...]) -> int:
    """Count the bytes that a memory instruction moves for one thread."""
    if name in ("LDSM", "STSM"):
        return 16 if "4" in modifiers else 8 if "2" in modifiers else 4
    return next((_ACCESS_BYTES[modifier] for modifier in modifiers if modifier in _ACCESS_BYTES), 4)


def _find_address(name: str, operands: list[str]) -> int | None:
    """A copy from global to shared memory has two addresses, in either order. The global one is the wider."""
    places = [place for place, operand in enumerate(operands) if _ADDRESS.fullmatch(operand)]
    if name not in opcodes.MEMORY or not places:
        return None
    return next((place for place in places if ".64" in operands[place]), places[-1])


def _count_address_words(operand: str, modifiers: list[str]) -> int:
    """Volta and Turing do not mark an address of 64 bits on its register."""
    return 2 if "E" in modifiers and ".U32" not in operand else 1


def _count_results(name: str, modifiers: list[str], operands: list[str]) -> int:
    """Results come first: a register with its carries, or a predicate with a second result."""
    if name in opcodes.WITHOUT_RESULT or not operands:
        return 0
    if _PREDICATE.fullmatch(operands[0]):
        second = len(operands) > 2 and (_PREDICATE.fullmatch(operands[1]) or _PLAIN_REGISTER.fullmatch(operands[1]))
        if name in ("IMNMX", "VIMNMX") and len(operands) > 4:  # Blackwell's have two predicates before the result
            return 3
        return 2 if second and name != "FCHK" else 1
    if not _PLAIN_REGISTER.fullmatch(operands[0]):
        return int(name == "R2P")
    if (name in opcodes.TEXTURE and name != "SULD") or (name == "LDG" and "256" in modifiers):
        return 2
    count = 1
    while count < len(operands) - 1 and _PREDICATE.fullmatch(operands[count]):
        count += 1
    return count


def _count_words(name: str, modifiers: list[str]) -> tuple[int, tuple[int, ...]]:
    """Count the registers in a result, and in each source. The last count stands for all further sources."""
    if name in opcodes.MEMORY or name in opcodes.CONSTANT_LOADS:
        words = min(max(count_bytes(name, tuple(modifiers)) // 4, 1), 4)  # 32 bytes go in two operands
        return words, (1 if name in opcodes.CONSTANT_LOADS else words,)
    if name in opcodes.MATRIX or name in opcodes.ASYNC_MATRIX:
        return _count_fragment_words(name, modifiers)
    if name in opcodes.CONVERSIONS:
        return _count_converted_words(name, modifiers)
    if name == "IMAD" and ("WIDE" in modifiers or "HI" in modifiers):
        return 1 + ("WIDE" in modifiers), (1, 1, 2, 1)
    if name == "CS2R":
        return 2 - ("32" in modifiers), (1,)
    if name in ("LDTM", "STTM"):
        words = next((int(modifier[1:]) for modifier in modifiers if re.fullmatch(r"x\d{1,3}", modifier)), 1)
        return words, (1, words)
    wide = name != "SHF" and not _WIDE_TYPES.isdisjoint(modifiers)
    if wide or (name in opcodes.FLOAT and name[0] == "D"):
        return 2, (2,)
    return 1 + (name in ("FADD2", "FMUL2", "FFMA2")), (1,)


def _count_converted_words(name: str, modifiers: list[str]) -> tuple[int, tuple[int, ...]]:
    wide_float, wide_integer = "F64" in modifiers, "S64" in modifiers or "U64" in modifiers
    if name == "I2F":
        return 1 + wide_float, (1 + wide_integer,)
    if name == "F2I":
        return 1 + wide_integer, (1 + wide_float,)
    types = [modifier for modifier in modifiers if re.fullmatch(r"B?F\d+", modifier)] or ["F32"]
    return 1 + (types[0] == "F64"), (1 + (types[-1] == "F64"),)


def _count_fragment_words(name: str, modifiers: list[str]) -> tuple[int, tuple[int, ...]]:
    """Each thread of a warp holds a 32nd of every matrix; of a warpgroup, a 128th."""
    shape = next(filter(None, (_SHAPE.fullmatch(modifier.replace("x8x", "8")) for modifier in modifiers)), None)
    if shape is None:
        return 1, (1,)
    result_bits = 64 if name == "DMMA" else 16 if name[0] in "HQ" and "F32" not in modifiers else 32
    if name in opcodes.ASYNC_MATRIX:
        words = int(shape[4] or 8) * result_bits // 64
        return words, (4, words)  # the left matrix is in registers, or a descriptor; the right one is a descriptor
    if shape[4]:
        return 1, (1,)
    rows, columns, depth = int(shape[1]), int(shape[2]), int(shape[3])
    if name == "HMMA" and depth == 4 and "TF32" not in modifiers:  # Volta's goes in steps, on pairs of registers
        return 2, (2,)
    bits = 32 if "TF32" in modifiers else {"HMMA": 16, "DMMA": 64, "BMMA": 1, "OMMA": 4}.get(name, 8)
    result, left, right = (
        max(size // 1024, 1) for size in (rows * columns * result_bits, rows * depth * bits, columns * depth * bits)
    )
    return result, (left, right, result, 1)


@lru_cache(maxsize=4096)
def _list_registers(operand: str, words: int) -> tuple[str, ...]:
    """An operand with brackets names single registers, whatever the instruction's width, unless it says `.64`."""
    registers: list[str] = []
    for kind, number, pair in _REGISTER.findall(operand):
        count = 1 if kind[-1] == "P" else 2 if pair else 1 if "[" in operand else words
        registers += [f"{kind}{int(number) + word}" for word in range(count)]
    return tuple(registers)
