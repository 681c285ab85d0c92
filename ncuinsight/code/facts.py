"""Runs the passes over an instruction table, and gathers what they find."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import asdict

from ncuinsight.code.accesses import Traced, list_accesses
from ncuinsight.code.addresses import Addresses
from ncuinsight.code.arrays import find_arrays
from ncuinsight.code.blame import find_causes, find_lines
from ncuinsight.code.carries import Carried, find_carried, find_dependants, varies_by_thread
from ncuinsight.code.chains import count_chains, count_loads_in_flight, is_slow_load, list_usual
from ncuinsight.code.dataflow import Dataflow, trace_dataflow
from ncuinsight.code.decode import Op, decode
from ncuinsight.code.divisions import find_divisions
from ncuinsight.code.flow import INSTRUCTION_BYTES, Cycle, mend_long_jump, trace_flow
from ncuinsight.code.purposes import find_purposes
from ncuinsight.code.registers import count_registers, find_live_registers, list_use
from ncuinsight.model.code import Code, Executed, Loop, Purpose, Stretch
from ncuinsight.model.instructions import InstructionTable, SourceLine
from ncuinsight.model.profile import Launch

_read: WeakKeyDictionary[InstructionTable, Code | None] = WeakKeyDictionary()


def read_code(launch: Launch) -> Code | None:
    """Give the facts of the launch's machine code; None if it carries none, or none that we can read."""
    if launch.table is None:
        return None
    if launch.table not in _read:
        _read[launch.table] = _read_table(launch.table, launch.block)
    return _read[launch.table]


def read_lines(launch: Launch) -> Code | None:
    """Give the code to find lines in. NVIDIA's reader has no text for Volta's instructions, but has their counters."""
    if (code := read_code(launch)) or launch.table is None:
        return code
    rows = (row for row in launch.table.instructions if row.executed)
    executed = tuple(Executed(row, "", row.source, "arithmetic", False, row.samples, None) for row in rows)
    unknown = Stretch(100, 100, len(executed), None, 0, 0, {}, None, None, ())
    return Code("", len(launch.table.instructions), executed, (), unknown, (), {})


def _read_table(table: InstructionTable, block: tuple[int, int, int] | None) -> Code | None:
    ops = [mend_long_jump(decode(row)) for row in table.instructions if row.executed]
    # Before Volta, instructions had another size; a later architecture may give most of them other names.
    if any(op.row.offset % INSTRUCTION_BYTES for op in ops) or 2 * sum(op.opaque for op in ops) >= len(ops):
        return None
    dataflow = trace_dataflow(trace_flow(ops))
    divisions, arrays = find_divisions(dataflow), find_arrays(dataflow)
    varying = find_dependants(dataflow, varies_by_thread)
    from_data = {node.op for node in find_dependants(dataflow, lambda op: op.reads_memory)}
    addresses = Addresses(dataflow, block, divisions)
    carried = {loop: find_carried(loop, dataflow, addresses, arrays, varying) for loop in dataflow.flow.loops}
    purposes = find_purposes(dataflow, divisions, {node for one in carried.values() for node in one.counters})
    lines, caused = find_lines(dataflow), find_causes(dataflow)
    measures = _Measures(
        dataflow,
        purposes,
        varying={node.op for node in varying},
        live=None if any(op.opaque for op in ops) else find_live_registers(dataflow),
        instructions=sum(op.row.executed for op in ops),
        samples=sum(sum(op.row.samples.values()) for op in ops),
    )
    loops: dict[Cycle | None, Loop] = {}
    for cycle in dataflow.flow.loops:
        loops[cycle] = measures.describe_loop(cycle, loops.get(cycle.parent), carried[cycle], lines)
    executed = {
        op: Executed(op.row, op.opcode, lines[op], purposes[op], op in from_data, caused[op], loops.get(block.loop))
        for block in dataflow.flow.blocks
        for op in block.ops
    }
    chases = {node for one in carried.values() for node in one.chases}
    return Code(
        digest=_digest(table),
        size=len(table.instructions),
        executed=tuple(executed[op] for op in ops),
        loops=tuple(sorted(loops.values(), key=lambda loop: -loop.instructions_pct)),
        outside=measures.describe_stretch(None),
        accesses=list_accesses(Traced(addresses, arrays, chases, executed)),
        spent=measures.share_out(ops),
    )


def _digest(table: InstructionTable) -> str:
    """Where a separately compiled function was loaded is no part of the code."""
    import hashlib  # it loads OpenSSL, which an input without machine code need not wait for

    texts = ("CALL.ABS" if "CALL.ABS" in row.sass else row.sass for row in table.instructions)
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


class _Measures(Struct, frozen=True):
    dataflow: Dataflow
    purposes: Mapping[Op, Purpose]
    varying: set[Op | None]
    live: dict[Op, int] | None
    instructions: int
    samples: int

    def describe_stretch(self, loop: Cycle | None) -> Stretch:
        nodes = self.dataflow.list_own_nodes(loop)
        ops = [node.op for node in nodes if node.op]
        passes = (loop.header if loop else self.dataflow.flow.blocks[0]).executed
        usual = list_usual(nodes, passes)
        live, busy = count_registers(ops, self.live) if self.live else (None, None)
        return Stretch(
            instructions_pct=100 * _count_executed(ops) / self.instructions,
            samples_pct=100 * sum(sum(op.row.samples.values()) for op in ops) / (self.samples or 1),
            length=_count_executed(ops) / passes,
            chains=None if any(node.op and node.op.opaque for node in usual) else count_chains(usual, self.purposes),
            loads=_count_executed(filter(is_slow_load, ops)) / passes,
            loads_in_flight=count_loads_in_flight(usual, repeats=loop is not None),
            spent=self.share_out(ops),
            live_registers=live,
            busy_registers=busy,
            uses=tuple(list_use(node, node.op) for node in nodes if node.op),
        )

    def describe_loop(
        self, cycle: Cycle, parent: Loop | None, carried: Carried, lines: Mapping[Op, SourceLine | None]
    ) -> Loop:
        """The branch back to the top has the line of the `for` or the `while`."""
        stretch = self.describe_stretch(cycle)
        ops = [op for block in cycle.blocks for op in block.ops]
        leaving = [block.ops[-1] for block in cycle.blocks if not all(map(cycle.holds, block.successors))]
        return Loop(
            **asdict(stretch),
            source=lines[max(cycle.latches, key=lambda latch: latch.count_threads_to(cycle.header)).ops[-1]],
            offset=cycle.header.offset,
            parent=parent,
            trips=cycle.trips,
            total_pct=100 * _count_executed(ops) / self.instructions,
            carries=carried.kind,
            through_memory=carried.through_memory,
            generates=carried.generates,
            uniform=self.varying.isdisjoint(leaving),
            synchronises=any(op.name == "BAR" for op in ops),
        )

    def share_out(self, ops: Sequence[Op]) -> dict[Purpose, float]:
        counts = Counter[Purpose]()
        for op in ops:
            counts[self.purposes[op]] += op.row.executed
        return {purpose: count / counts.total() for purpose, count in counts.most_common()}


def _count_executed(ops: Iterable[Op]) -> int:
    return sum(op.row.executed for op in ops)
