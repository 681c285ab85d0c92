"""How much one thread has under way at once: chains of arithmetic, and loads in flight."""

from collections.abc import Mapping, Sequence

from ncuinsight.code.dataflow import Node
from ncuinsight.code.decode import Op
from ncuinsight.model.code import Purpose

_COMMON = 0.25  # of the trips: a block that fewer run is not on the usual way through


def list_usual(nodes: Sequence[Node], trips: int) -> list[Node]:
    return [node for node in nodes if node.block.executed >= _COMMON * trips and (not node.op or node.op.row.threads)]


def count_chains(nodes: Sequence[Node], purposes: Mapping[Op, Purpose]) -> int:
    """Divide the arithmetic by its longest chain of dependent instructions."""
    depths: dict[Node, int] = {}
    work = 0
    for node in nodes:
        counts = node.op is not None and purposes[node.op] in ("arithmetic", "conversions")
        work += counts
        depths[node] = counts + max((depths.get(source, 0) for source in node.inputs), default=0)
    return int(work / max(depths.values()) + 0.5) if work else 0


def is_slow_load(op: Op | None) -> bool:
    """Whether its result comes through L1, and perhaps from much further."""
    return bool(op and op.writes and op.reads_memory and op.space != "shared")


def count_loads_in_flight(nodes: Sequence[Node], *, repeats: bool) -> float:
    """Issue the instructions in order, with loads that all take one unit of time, and divide the loads by the time.

    A loop is timed in its third trip, since a trip may wait for what the one before it loaded.
    """
    loads = sum(is_slow_load(node.op) for node in nodes)
    ready: dict[Node, int] = {}
    now = start = 0
    for _ in range(3 if repeats and loads else 1):
        start = now
        ready |= {node: ready.get(node.again, 0) for node in nodes if node.again}
        for node in nodes:
            if node.op:
                now = max([now, *(ready.get(source, 0) for source in (*node.inputs, node.guard) if source)])
                ready[node] = now + is_slow_load(node.op)
            elif not node.again:
                ready[node] = max(ready.get(source, 0) for source in node.inputs)
    return loads / max(now - start, 1)
