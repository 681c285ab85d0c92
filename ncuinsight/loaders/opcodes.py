"""The metrics named as "sass__inst_executed_per_opcode:LD+ST": the sum over the opcodes that match a pattern."""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.instructions import InstructionTable
from ncuinsight.model.opportunities import opcode_of

BARE = "sass__inst_executed_per_opcode"
WITH_MODIFIERS = f"{BARE}_with_modifier_all"
SUMS = {key: one.ncu_names[0].split(":") for key, one in CATALOGUE.items() if one.ncu_names[0].startswith(BARE)}


def add_up_opcodes(counts: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """`counts` has each opcode's executions, under BARE, WITH_MODIFIERS or both."""
    return {
        key: float(sum(count for opcode, count in counts[name].items() if _matches(opcode, patterns)))
        for key, (name, patterns) in SUMS.items()
        if name in counts
    }


def count_opcodes(table: InstructionTable) -> dict[str, Counter[str]]:
    """Give those counts from the instructions, since a source page comes without them."""
    if not any(row.sass.strip("?") for row in table.instructions):  # as NVIDIA's reader gives Volta's
        return {}
    bare, with_modifiers = Counter[str](), Counter[str]()
    for row in table.instructions:
        opcode = opcode_of(row.sass)
        bare[opcode.partition(".")[0]] += row.executed
        with_modifiers[opcode] += row.executed
    return {BARE: bare, WITH_MODIFIERS: with_modifiers}


@cache
def _matches(opcode: str, patterns: str) -> bool:
    return any(fnmatchcase(opcode, pattern) for pattern in patterns.split("+"))
