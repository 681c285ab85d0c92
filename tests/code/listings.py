"""Launches made from the listings of fixtures/code/shapes.cu, which were compiled but never run."""

import tarfile
from functools import cache

from ncuinsight.code import read_code
from ncuinsight.model.instructions import Instruction, InstructionTable
from ncuinsight.model.profile import Launch
from tests.paths import FIXTURES

ARCHITECTURES = (70, 75, 80, 86, 89, 90, 100, 120)


@cache
def read_listings(architecture):
    """Give each kernel's instructions, up to the branch to itself that ends it."""
    with tarfile.open(FIXTURES / "code" / "listings.tar.xz") as tar:
        lines = tar.extractfile(f"./{architecture}.sass").read().decode().splitlines()
    kernels = {}
    for line in lines:
        first, _, sass = line.partition(" ")
        if not sass:
            kernel = kernels[first] = []
        elif sass != "NOP" and sass != f"BRA {int(first, 16):#x}":
            kernel.append(" ".join(sass.split()))
        else:
            kernel.append("")
    return kernels


def read_listing(texts, block=(32, 8, 1)):
    """Read the instructions as if each ran once, and every predicate held for half of the warp."""
    rows = (
        Instruction(16 * place, sass, executed=1, active_threads=32, threads=16 if sass[0] == "@" else 32)
        for place, sass in enumerate(texts)
        if sass
    )
    return read_code(Launch("kernel", {}, block=block, table=InstructionTable(tuple(rows))))
