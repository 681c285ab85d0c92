"""What one trip of a loop hands to the next: the cycles in its dataflow, through registers or through memory."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from ncuinsight.code import opcodes
from ncuinsight.code.addresses import Addresses, Values
from ncuinsight.code.arrays import Arrays
from ncuinsight.code.dataflow import Dataflow, Node
from ncuinsight.code.decode import Op
from ncuinsight.code.flow import Cycle, reach
from ncuinsight.model.code import Carries

_MATRIX = opcodes.MATRIX | opcodes.ASYNC_MATRIX
_REORDERABLE_LOGIC = {"0x3c", "0x96", "0xc0", "0x80", "0xfc", "0xfe"}  # xor, and, or


class Carried(Struct, frozen=True):
    kind: Carries | None
    through_memory: bool
    generates: bool
    counters: set[Node]
    chases: set[Node]  # loads whose address comes from their own result


def find_dependants(dataflow: Dataflow, is_origin: Callable[[Op], bool]) -> set[Node]:
    """Find the nodes that depend on such an instruction, and the branches that do."""
    nodes = dataflow.list_nodes()
    found = reach((node for node in nodes if node.op and is_origin(node.op)), lambda node: node.users)
    return {*found, *(node for node in nodes if node.guard in found and node.op and node.op.name in opcodes.CONTROL)}


def varies_by_thread(op: Op) -> bool:
    return op.reads_memory or "SR_TID" in op.row.sass or "SR_LANE" in op.row.sass


class _Body(Struct, frozen=True):
    """A loop's nodes, with the addresses of its accesses in the first trip and in the second."""

    nodes: list[Node]
    inside: set[Node]
    first: dict[Node, Values]
    second: dict[Node, Values]
    synchronises: bool

    def list_users(self, node: Node) -> list[Node]:
        return [user for user in node.users if user in self.inside]

    def list_accesses(self, *operations: str) -> list[tuple[Node, Op]]:
        return [(node, node.op) for node in self.second if node.op and node.op.operation in operations]

    def is_fixed(self, node: Node) -> bool:
        return node in self.second and self.second[node] == self.first[node]


def find_carried(
    loop: Cycle, dataflow: Dataflow, addresses: Addresses, arrays: dict[Node, Arrays], varying: set[Node]
) -> Carried:
    nodes = dataflow.list_nodes(loop.blocks)
    ops = {node: node.op for node in nodes if node.op}
    synchronises = any(op.name == "BAR" for op in ops.values())
    body = _Body(nodes, set(nodes), addresses.first, addresses.second[loop], synchronises)
    stores, carried_loads = _match_stores(body)
    tops = [*(node for node in dataflow.by_block[loop.header] if node.again), *carried_loads]
    reading = (node for node, op in ops.items() if op.reads_memory or op.name in opcodes.ASYNC_MATRIX)
    changing = reach([*tops, *reading], body.list_users)

    def list_inputs(node: Node) -> list[Node]:
        return [stores[node]] if node in stores else [source for source in _list_values(node) if source in body.inside]

    in_memory, counters, chases = dict[Carries, bool](), set[Node](), set[Node]()
    generates = True
    for cycle in _find_cycles(tops, list_inputs):
        if cycle.isdisjoint(tops):
            continue
        feeding = {source for node in cycle for source in list_inputs(node)} - cycle - counters
        chasing = {node for node in cycle if node.op and node.op.reads_memory and node not in stores}
        chases |= chasing
        fed = bool(chasing) or any(source in changing for source in feeding)
        if not fed and _is_counter(cycle, varying):
            counters |= cycle
        else:
            kind: Carries = "sum" if not chasing and _is_sum(cycle, body) else "recurrence"
            in_memory[kind] = in_memory.get(kind, False) or not cycle.isdisjoint(carried_loads)
            generates &= kind == "sum" or (not fed and _is_generator(cycle, body))
    if any(op.opaque for op in ops.values()):
        return Carried(None, False, False, counters, set())
    if "recurrence" in in_memory:
        return Carried("recurrence", in_memory["recurrence"], generates, counters, chases)
    if _may_feed_itself(body, stores, arrays):
        return Carried(None, False, False, counters, chases)
    return Carried("sum" if in_memory else "nothing", any(in_memory.values()), False, counters, chases)


def _list_values(node: Node) -> list[Node]:
    """A store's value does not come from its address. What a guarded load leaves in its register is seldom meant."""
    if node.op:
        return node.data_inputs if node.op.operation == "store" else node.inputs
    writer = node.inputs[0]
    return [writer] if writer.op and writer.op.reads_memory and writer.guard is node.inputs[-1] else node.inputs


def _match_stores(body: _Body) -> tuple[dict[Node, Node], list[Node]]:
    """Give each load the store whose value it gets in the second trip, and the loads that get it from the first.

    Across a barrier, another thread may have written there since.
    """
    accesses = [
        (node, op) for node, op in body.list_accesses("load", "store") if op.space == "local" or not body.synchronises
    ]
    latest = {(op.space, body.first[node]): (node, True) for node, op in accesses if op.operation == "store"}
    stores, carried = {}, []
    for node, op in accesses:
        if op.operation == "store":
            latest[op.space, body.second[node]] = node, False
        elif found := latest.get((op.space, body.second[node])):
            stores[node], is_carried = found
            carried += [node] * is_carried
    return stores, carried


def _may_feed_itself(body: _Body, stores: dict[Node, Node], arrays: dict[Node, Arrays]) -> bool:
    """Whether the loop writes to an array what it made from other places in it, as a stencil in place does."""
    names = {node: {(op.space, one) for one in arrays[node] or [0]} for node, op in body.list_accesses("load", "store")}
    written = body.list_accesses("store")
    targets = set().union(*(names[node] for node, _ in written))
    updated = {body.first[node] for node, op in written if op.space == "global" and not body.is_fixed(node)}
    suspects = [
        node
        for node, op in body.list_accesses("load")
        if names[node] & targets and node not in stores
        if not (body.is_fixed(node) if op.space == "local" else body.first[node] in updated)
    ]
    made = reach(suspects, body.list_users)
    return any(node in made and names[node] & names[made[node]] for node, _ in written)


def _is_counter(cycle: set[Node], varying: set[Node]) -> bool:
    """A counter adds a fixed amount, perhaps to wrap around; or it is an integer that all threads step alike."""
    ops = [(node, node.op) for node in cycle if node.op and not (node.op.is_move or node.op.operation)]
    if cycle.isdisjoint(varying) and all(op.name in opcodes.INTEGER for _, op in ops):
        return True
    return all(
        (_name_family(node, cycle) == "add" and op.name not in _MATRIX) or op.name in ("SEL", "ISETP")
        for node, op in ops
    )


def _is_generator(cycle: set[Node], body: _Body) -> bool:
    """The rounds of a hash look the same, but the loop makes no floats of them."""
    if any(node.op and node.op.name not in opcodes.INTEGER and not node.op.is_move for node in cycle):
        return False
    return any(node.op and node.op.name in opcodes.FLOAT for node in reach(cycle, body.list_users))


def _is_sum(cycle: set[Node], body: _Body) -> bool:
    """A sum, product, minimum or maximum can be taken in any order, unless the loop uses its partial results."""
    values = (node for node in cycle if not (node.op and node.op.name in opcodes.COMPARISONS))
    users = [user for node in values for user in body.list_users(node) if user not in cycle and not body.is_fixed(user)]
    families = {_name_family(node, cycle) for node in cycle} - {"copy"}
    if families <= {"select"}:  # comparing with the best so far is how its place is kept
        return all(user.op is None or user.op.name in opcodes.COMPARISONS or user.op.is_move for user in users)
    if families == {"select", "logic False"}:  # an unrolled "all" or "any" chains its comparisons
        families = {"logic False"}
    return len(families) == 1 and None not in families and all(map(_only_hands_on, users))


def _only_hands_on(user: Node) -> bool:
    """The carry from a sum's low word goes to its high word; a copy may be kept for after the loop."""
    if user.op is None or user.op.is_move:
        return not any(one.op and one.block.loop is user.block.loop for one in user.users)
    return "X" in user.op.modifiers


def _name_family(node: Node, cycle: set[Node]) -> str | None:
    """Say how the instruction combines the carried value with others; None if not in a way that could be reordered."""
    op = node.op
    if op is None or op.is_move or op.is_conversion or op.operation in ("load", "store") or op.name == "PRMT":
        return "copy"
    if op.name in opcodes.COMPARISONS or op.name in opcodes.SELECTIONS:
        return "select"
    places = [place for place in range(len(op.registers)) if not cycle.isdisjoint(node.list_sources(place))]
    if len(places) != 1:
        return None
    if op.name in opcodes.ASYNC_MATRIX:
        return "add"
    if op.name in opcodes.ADDITIONS or (op.name == "IMAD" and op.operands[1:2] == ("0x1",)):
        return "add"
    if (op.name in opcodes.MULTIPLY_ADDS and places == [2]) or (op.name == "LEA" and places == [1]):
        return "add"
    if op.name == "LOP3" and not _REORDERABLE_LOGIC.isdisjoint(op.operands[3:]):
        return f"logic {op.operands[3] in ('0x3c', '0x96')}"
    return "multiply" if op.name in opcodes.PRODUCTS else None


def _find_cycles(starts: Iterable[Node], list_inputs: Callable[[Node], list[Node]]) -> Iterator[set[Node]]:
    """Find the strongly connected components by Tarjan's method, each after those that feed it."""
    number: dict[Node, int] = {}
    lowest: dict[Node, int] = {}  # of the nodes on the stack
    stack: list[Node] = []

    def visit(node: Node) -> tuple[Node, Iterator[Node], int]:
        number[node] = lowest[node] = len(number)
        stack.append(node)
        return node, iter(list_inputs(node)), len(stack) - 1

    for start in starts:
        path = [] if start in number else [visit(start)]
        while path:
            node, sources, height = path[-1]
            source = next(sources, None)
            if source is None:
                path.pop()
                if lowest[node] < number[node]:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                    continue
                members = set(stack[height:])
                del stack[height:]
                for member in members:
                    del lowest[member]
                if len(members) > 1:
                    yield members
            elif source not in number:
                path.append(visit(source))
            elif source in lowest:
                lowest[node] = min(lowest[node], number[source])
