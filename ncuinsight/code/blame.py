"""Gives each instruction the line of the user's that it serves, and each stall the instruction that caused it."""

from collections.abc import Callable

from ncuinsight.code.chains import is_slow_load
from ncuinsight.code.dataflow import Dataflow, Node
from ncuinsight.code.decode import Op
from ncuinsight.model.instructions import SourceLine

_NEAR = 3  # steps along the dataflow, within which an instruction is likely to be from the same statement


def find_lines(dataflow: Dataflow) -> dict[Op, SourceLine | None]:
    """The compiler gives its own subroutines a closing brace, and what it inlines from a header that header's line.

    A subroutine takes the line of its busiest call. An inlined access takes that of its address, and any other
    instruction that of what uses it; failing that, of the instruction before it.
    """
    callers: dict[Op, Op] = {}
    for call, body in sorted(dataflow.flow.callees.items(), key=lambda entry: entry[0].row.executed):
        if len({op.row.source for op in body} - {None}) <= 1:
            callers |= dict.fromkeys(body, call)
    lines: dict[Op, SourceLine | None] = {}
    previous = None
    for node in dataflow.list_nodes():
        if op := node.op:
            previous = _get_own_line(node) or previous
            if op in callers:
                lines[op] = lines.get(callers[op])
            else:
                lines[op] = _get_own_line(node) or (previous and _find_near_line(node, op)) or previous
    return lines


def _get_own_line(node: Node) -> SourceLine | None:
    source = node.op and node.op.row.source
    return source if source and (source.text is None or source.text.partition("//")[0].strip("}); \t")) else None


def _find_near_line(node: Node, op: Op) -> SourceLine | None:
    backwards = op.address is not None
    near = node.address_inputs if backwards else node.users[:_NEAR]
    for _ in range(_NEAR):
        if line := next(filter(None, map(_get_own_line, near)), None):
            return line
        near = [further for one in near for further in (one.inputs if backwards else one.users)[:_NEAR]]
    return None


def find_causes(dataflow: Dataflow) -> dict[Op, dict[str, int]]:
    """Move the samples of waits for memory and at barriers, which fall on the instruction that is kept waiting.

    Of the loads that an instruction uses, the last one issued is the last to arrive. If it uses none, it shares a
    scoreboard with the latest load or asynchronous copy. A DEPBAR waits for copies, which in a pipelined loop come
    after it. A wait at an mbarrier stays there: it may be for a tile, or for a free buffer. A warp that is leaving
    waits for its last store.
    """
    nodes = [(node, node.op) for node in dataflow.list_nodes() if node.op]
    order = {op: place for place, (_, op) in enumerate(nodes)}

    def find_last(node: Node, op: Op, is_awaited: Callable[[Op], bool]) -> Op | None:
        sources = (one.op for source in node.inputs for one in ([source] if source.op else source.inputs))
        awaited = (source for source in sources if source and is_awaited(source))
        return max(awaited, key=lambda source: (order[source] < order[op], order[source]), default=None)

    copies = [op for _, op in nodes if op.name == "LDGSTS"]

    def find_copy(op: Op) -> Op | None:
        """Of those that run about as often, the last before it, or else the last of the previous trip."""
        alike = [copy for copy in copies if 2 * copy.row.executed > op.row.executed] or copies
        return max(alike, key=lambda copy: (order[copy] < order[op], order[copy]), default=None)

    caused: dict[Op, dict[str, int]] = {op: {} for _, op in nodes}
    latest_load = latest_store = previous = None
    for node, op in nodes:
        for reason, count in op.row.samples.items():
            cause = None
            if reason == "long_scoreboard" and previous and previous.name == "SYNCS" and op.name == "BRA":
                cause = previous
            elif reason == "long_scoreboard":
                cause = find_last(node, op, is_slow_load)
                if cause is None and previous and "DEPBAR" in (previous.name, op.name):
                    cause = find_copy(op)
                cause = cause or latest_load
            elif reason == "short_scoreboard":
                cause = find_last(node, op, _is_short_wait)
            elif reason == "drain":
                cause = latest_store
            elif reason == "barrier" and previous and previous.name == "BAR":
                cause = previous
            samples = caused[cause or op]
            samples[reason] = samples.get(reason, 0) + count
        latest_store = op if op.space == "global" and op.operation != "load" else latest_store
        latest_load, previous = op if is_slow_load(op) or op.name == "LDGSTS" else latest_load, op
    return caused


def _is_short_wait(op: Op) -> bool:
    return op.space == "shared" or op.name in ("MUFU", "SHFL", "F2F", "F2I", "I2F")
