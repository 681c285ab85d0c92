"""How each load, store and atomic falls on memory, across a warp and from one trip to the next."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Literal

from msgspec import Struct

from ncuinsight.code.addresses import (
    TWIN,
    Addresses,
    X,
    Y,
    Z,
    is_regular,
    measure_distance,
    measure_drift,
    measure_stride,
)
from ncuinsight.code.arrays import Arrays
from ncuinsight.code.dataflow import Node
from ncuinsight.code.decode import Op, count_bytes
from ncuinsight.code.flow import Cycle, reach
from ncuinsight.model.code import Access, Executed, Pattern

_SECTOR_BYTES = 32
_NEARLY = 1.1
_SHORT_ROWS = 2.1  # times the ideal sectors, for a warp that covers several short rows, each of them misaligned
_OWN_ROW_BYTES = 64  # a thread that reads this much from where an index points walks a row, and does not gather


class Traced(Struct, frozen=True):
    """What the other passes found."""

    addresses: Addresses
    arrays: Mapping[Node, Arrays]
    chases: set[Node]
    executed: Mapping[Op, Executed]


def list_accesses(traced: Traced) -> tuple[Access, ...]:
    addresses = traced.addresses
    ops = {node: node.op for node in addresses.first if node.op and node.op.row.threads}
    indices, runs, repeats = _find_indices(ops, addresses), _measure_runs(ops, traced), _find_repeats(ops, traced)
    samples = sum(sum(one.caused.values()) for one in traced.executed.values()) or 1
    alike: dict[tuple[tuple[Pattern, int | None], Hashable], list[Node]] = defaultdict(list)
    for node, op in ops.items():
        executed, layout = traced.executed[op], _tell_layout(node, op, traced, indices.get(node), runs[node])
        kind = op.space, op.operation, count_bytes(op.name, op.modifiers), traced.arrays[node]
        alike[layout, (executed.source, executed.loop, kind)].append(node)

    def describe(pattern: Pattern, stride: int | None, nodes: list[Node]) -> Access:
        node = max(nodes, key=lambda node: ops[node].row.executed)
        op, address = ops[node], addresses.first[node]
        assert op.operation and op.space
        width, computed = count_bytes(op.name, op.modifiers), node not in indices and pattern != "chase"
        axes = (axis for axis in (X, Y, Z) if computed and addresses.block[axis - 1] > 1)
        return Access(
            traced.executed[op].source,
            tuple(ops[one].row for one in nodes),
            traced.executed[op].loop,
            op.space,
            op.operation,
            width,
            pattern,
            regular=computed and is_regular(address, addresses.lane_axis),
            stride=stride,
            contiguous_axis=next(
                ("xyz"[one - 1] for one in axes if measure_stride(address, one) in (width, -width)), None
            ),
            same_in_all_blocks=computed and op.space == "global" and measure_stride(address, TWIN) == 0,
            step=_measure_step(node, addresses) if pattern not in ("gather", "chase") else None,
            run_bytes=runs[node],
            arrays=traced.arrays[node],
            indices=frozenset(ops[indices[one]].row.offset for one in nodes if one in indices),
            repeats=next((repeats[one] for one in nodes if one in repeats), None),
            stalls_pct=100 * sum(sum(traced.executed[ops[one]].caused.values()) for one in nodes) / samples,
        )

    accesses = [describe(*layout, nodes) for (layout, _), nodes in alike.items()]
    return tuple(sorted(accesses, key=lambda access: (-access.sectors, -access.total("wavefronts"))))


def _tell_layout(
    node: Node, op: Op, traced: Traced, index: Node | None, run_bytes: float
) -> tuple[Pattern, int | None]:
    if node in traced.chases or (index and op.operation == "load" and _reads_own_array(node, index, traced)):
        return "chase", None
    if index and (run_bytes < _OWN_ROW_BYTES or op.space != "global"):
        return "gather", None
    stride = None if index else measure_stride(traced.addresses.first[node], traced.addresses.lane_axis)
    return _tell_pattern(op, count_bytes(op.name, op.modifiers), stride)


def _reads_own_array(node: Node, index: Node, traced: Traced) -> bool:
    """Whether a load takes its address from a copy of itself, in a loop that the compiler unrolled."""
    assert node.op and index.op
    same_line = traced.executed[node.op].source == traced.executed[index.op].source
    return same_line and not traced.arrays[node].isdisjoint(traced.arrays[index])


def _tell_pattern(op: Op, width: int, stride: int | None) -> tuple[Pattern, int | None]:
    """The counters decide. The stride that we worked out is kept only where it agrees with them."""
    row = op.row
    adjoining = stride in (width, -width)
    if op.space == "local":  # the hardware interleaves the threads' local memory
        return "contiguous" if stride == 0 else "strided", None
    if not row.sectors:
        if stride is None:
            return "strided" if row.wavefronts > row.ideal_wavefronts else "contiguous", None
        return "broadcast" if stride == 0 else "contiguous" if adjoining else "strided", stride
    shares_words = 2 * _SECTOR_BYTES * row.sectors <= width * row.threads
    if shares_words or (stride == 0 and 4 * row.sectors <= row.threads):
        return "broadcast", stride if stride == 0 else None
    # A warp that starts inside a sector touches one more.
    allowed = _SHORT_ROWS * row.ideal_sectors if adjoining else row.ideal_sectors + (0 if stride else row.executed)
    if row.sectors <= max(allowed, _NEARLY * row.ideal_sectors):
        return "broadcast" if stride == 0 else "contiguous", stride if adjoining or stride == 0 else None
    return "strided", None if adjoining or stride == 0 else stride


def _find_indices(ops: Mapping[Node, Op], addresses: Addresses) -> dict[Node, Node]:
    """Give each access whose neighbouring threads take their addresses from different data the load of that data."""

    def differs(node: Node) -> bool:
        return measure_stride(addresses.first[node], addresses.lane_axis) != 0

    def is_shared_by_warp(op: Op) -> bool:
        return 0 < op.row.sectors <= op.row.executed and count_bytes(op.name, op.modifiers) > 1

    loads = [node for node, op in ops.items() if op.reads_memory and differs(node) and not is_shared_by_warp(op)]
    loads += [node for node, op in ops.items() if op.operation == "atomic"]
    origins = reach(loads, lambda node: [user for user in node.users if not (user.op and user.op.operation)])
    found = {node: [origins[one] for one in node.address_inputs if one in origins] for node in ops}
    return {node: sources[0] for node, sources in found.items() if sources and not _follows_lanes(node, addresses)}


def _follows_lanes(node: Node, addresses: Addresses) -> bool:
    """Whether the threads' addresses lie a constant apart, even so: the data that they start from is then shared."""
    assert node.op
    address, row = addresses.first[node], node.op.row
    stride = measure_stride(address, addresses.lane_axis) if is_regular(address, addresses.lane_axis) else None
    return stride is not None and (stride != 0 or 4 * row.sectors <= row.threads)


def _measure_step(node: Node, addresses: Addresses) -> int | None:
    loop = node.block.loop
    return measure_distance(addresses.first[node], addresses.second[loop][node]) if loop else None


def _measure_runs(ops: Mapping[Node, Op], traced: Traced) -> dict[Node, float]:
    """Join a loop's accesses that adjoin for one thread. A run that moves by its own length goes on in each trip."""
    first = traced.addresses.first
    parts: dict[Hashable, list[Node]] = defaultdict(list)
    for node, op in ops.items():
        parts[node.block.loop, op.space, op.operation, measure_drift(first[node])].append(node)
    lengths: dict[Node, float] = {}
    for nodes in parts.values():
        runs: list[tuple[int, int, list[Node]]] = []
        for node in sorted(nodes, key=lambda node: first[node][0]):
            start, end = first[node][0], first[node][0] + count_bytes(ops[node].name, ops[node].modifiers)
            if runs and start <= runs[-1][1]:
                start, last, members = runs.pop()
                members.append(node)
                runs.append((start, max(end, last), members))
            else:
                runs.append((start, end, [node]))
        for start, end, members in runs:
            loop: Cycle | None = members[0].block.loop
            step = abs(_measure_step(members[0], traced.addresses) or 0)
            further = step * (loop.trips - 1) if loop and step <= end - start else 0
            lengths |= dict.fromkeys(members, end - start + further)
    return lengths


def _find_repeats(ops: Mapping[Node, Op], traced: Traced) -> dict[Node, Literal["stored", "loaded"]]:
    """Find the accesses to an address that the thread has stored to, or that it loaded in another loop."""
    first, second = traced.addresses.first, traced.addresses.second
    stored: set[Hashable] = set()
    loaded: dict[Hashable, Executed] = {}
    for node, op in ops.items():
        if op.operation == "store" and node.block.loop:
            stored.add((op.space, first[node], node.block.loop))
    repeats: dict[Node, Literal["stored", "loaded"]] = {}
    for node, op in ops.items():
        loop, place, executed = node.block.loop, (op.space, first[node]), traced.executed[op]
        earlier = loaded.setdefault(place, executed) if op.operation == "load" else executed
        if place in stored or (loop and (op.space, second[loop][node], loop) in stored and loop.trips > 1):
            repeats[node] = "stored"
        elif earlier.loop is not executed.loop and _are_both_run(earlier, executed):
            repeats[node] = "loaded"
        if op.operation == "store":
            stored.add(place)
    return repeats


def _are_both_run(earlier: Executed, later: Executed) -> bool:
    """A loop, its unrolled copy and its remainder may start at one address too, but share their elements out."""
    if earlier.source and earlier.source == later.source and earlier.instruction.threads != later.instruction.threads:
        return False
    arrivals = [one.instruction.threads / (one.loop.trips if one.loop else 1) for one in (earlier, later)]
    return 2 * earlier.instruction.threads >= later.instruction.threads and 2 * arrivals[0] >= arrivals[1]
