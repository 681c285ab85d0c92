"""The main loop of a matrix kernel: its instructions, what feeds them, and how far ahead."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ncuinsight.code import opcodes
from ncuinsight.code.decode import count_bytes
from ncuinsight.model.code import Code, Executed, Loop

Feed = Literal["registers", "cp.async", "TMA"]

_FEEDS: dict[str, Feed] = {"LDG": "registers", "LDGSTS": "cp.async", "UTMALDG": "TMA", "UBLKCP": "TMA"}
_WARP_ROWS, _WARP_COLUMNS = 16, 8  # of one mma.sync; a wgmma gives each of its warps 16 rows too
_SIDE_LOADS = 0.25  # scales, indices and biases make less of a loop's bytes


class MatrixLoop(Struct, frozen=True):
    """The loop that runs most matrix instructions. Its figures are for one block and one trip."""

    loop: Loop
    share: float  # of all matrix instructions
    gap_share: float  # of the stall samples, those in the code before and after it
    block_trips: float  # of all blocks together
    feed: Feed
    loaded_bytes: float | None  # None for TMA, whose sizes are in its descriptors
    narrow_share: float  # of those bytes, in loads of a word or less
    ahead: int | None  # the trips by which loads run ahead of their use; None where other warps load
    accumulators: int | None  # None where they are in tensor memory
    columns: int | None  # of one wgmma
    softmax: bool  # it takes exponentials between two products, as attention does
    serialised: bool  # it waits for each wgmma before it starts the next


def read_matrix_loop(code: Code, blocks: float, warps_per_block: int) -> MatrixLoop | None:
    products = [one for one in code.executed if _name(one) in opcodes.MATRIX | opcodes.ASYNC_MATRIX]
    loops = dict.fromkeys(one.loop for one in products if one.loop)
    loop = max(loops, key=lambda loop: _count_runs([one for one in products if one.loop is loop]), default=None)
    if loop is None:
        return None
    fed = next((outer for outer in loop.nest if _list_loads(_list_inside(code, outer))), None)
    loop = fed or loop
    body = _list_inside(code, loop)
    own, loads = [one for one in body if one in products], _list_loads(body)
    trips = next(one for one in body if one.instruction.offset == loop.offset).instruction.executed
    warps = warps_per_block if fed else _count_consumers(code, loop, blocks)
    feed = _find_feed(loads or _list_loads(code.executed))
    columns = re.search(r"\.64x(\d+)x", own[0].opcode)
    width = int(columns[1]) if columns else _WARP_COLUMNS
    waits = [one for one in body if one.opcode.startswith("WARPGROUP.DEPBAR") and one.instruction.sass.endswith("0x0")]
    return MatrixLoop(
        loop,
        share=_count_runs(own) / _count_runs(products),
        gap_share=sum(part.samples_pct for part in (code.outside, *loop.nest[1:])) / 100,
        block_trips=trips / warps,
        feed=feed,
        loaded_bytes=_count_bytes(loads) * warps / trips if fed and feed != "TMA" else None,
        narrow_share=_count_bytes([one for one in loads if _count_width(one) <= 4])
        / (_count_bytes(loads) or 1)
        * (feed != "TMA"),
        ahead=_count_ahead(code, loop, body, feed) if fed else None,
        accumulators=None if own[0].opcode.startswith("UTC") else _count_sums(own) * _WARP_ROWS * width * warps,
        columns=width if columns else None,
        softmax=2 * _count_runs([one for one in body if one.opcode.startswith("MUFU.EX2")]) > trips,
        serialised=len(own) > 1 and _count_runs(waits) >= _count_runs(own),
    )


def _name(one: Executed) -> str:
    return one.opcode.partition(".")[0]


def _count_runs(instructions: Sequence[Executed]) -> int:
    return sum(one.instruction.executed for one in instructions)


def _count_width(load: Executed) -> int:
    return count_bytes(_name(load), tuple(load.opcode.split(".")))


def _count_bytes(loads: Sequence[Executed]) -> int:
    return sum(one.instruction.threads * _count_width(one) for one in loads)


def _list_inside(code: Code, loop: Loop) -> list[Executed]:
    return [one for one in code.executed if one.loop and loop in one.loop.nest]


def _list_loads(instructions: Sequence[Executed], feed: Feed | None = None) -> list[Executed]:
    return [one for one in instructions if _name(one) in _FEEDS and feed in (None, _FEEDS[_name(one)])]


def _find_feed(loads: Sequence[Executed]) -> Feed:
    """Name the slowest way by which a good part of the tiles comes."""
    if _list_loads(loads, "TMA"):
        return "TMA"
    if _count_bytes(_list_loads(loads, "registers")) >= _SIDE_LOADS * _count_bytes(loads):
        return "registers"
    return "cp.async"


def _count_consumers(code: Code, loop: Loop, blocks: float) -> int:
    """Count a block's warps that reach the loop, where others only load for them."""
    entry = [one for one in code.executed if one.instruction.offset < loop.nest[-1].offset][-1:]
    return max(1, round(_count_runs(entry) / blocks))


def _count_ahead(code: Code, loop: Loop, body: Sequence[Executed], feed: Feed) -> int:
    """Count the trips whose copies start before the loop. Registers hold one, if stored after the products."""
    if feed == "registers":
        names = " ".join(_name(one) for one in body)
        return int(bool(re.match(r"((?!LDG|STS).)*LDG((?!STS).)*MMA.*STS", names)))
    prologue: list[Executed] = []
    for one in code.executed:
        if one.instruction.offset >= loop.offset:
            break
        prologue = [] if _name(one).endswith("MMA") else [*prologue, *_list_loads([one], feed)]
    return int(_count_runs(prologue) * loop.trips / _count_runs(_list_loads(body, feed)) + _SIDE_LOADS)


def _count_sums(products: Sequence[Executed]) -> int:
    """Count the fragments that a trip leaves for the next. The compiler may move one to other registers on its way."""
    left = set()
    for one in products:
        result, *operands = re.findall(r"\bR(?:\d+|Z)\b", one.instruction.sass)
        left.discard(operands[-1])
        left.add(result)
    return len(left)
