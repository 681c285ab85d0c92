"""Every fix, and how they bear on each other."""

from ncuinsight.fixes import (
    atomics,
    bank_conflicts,
    barriers,
    block_size,
    coalesce,
    divergence,
    fast_math,
    fewer_warps,
    less_shared_memory,
    local_memory,
    more_blocks,
    precision,
    register_cap,
    reuse,
    tensor_cores,
    wider_loads,
)
from ncuinsight.fixes.flaw import Fix

# For a pair, the fix with the more telling signs comes first. debug-build stands apart, since it hides all of these.
FIXES: tuple[Fix, ...] = (
    tensor_cores,
    precision,
    atomics,
    local_memory,
    divergence,
    reuse,
    coalesce,
    bank_conflicts,
    wider_loads,
    fewer_warps,
    more_blocks,
    block_size,
    barriers,
    fast_math,
    register_cap,
    less_shared_memory,
)

OCCUPANCY = frozenset({"block-size", "register-cap", "less-shared-memory", "fewer-warps"})
# These remove waste, which is worth knowing of even while it costs nothing. The others could apply to any kernel.
WASTE = frozenset({"coalesce", "bank-conflicts", "divergence", "precision", "atomics", "local-memory"})
# The profile measures how much these would remove. For the others, the calibration holds a typical edit.
COUNTED = (WASTE - {"atomics", "divergence"}) | {"more-blocks"}
_REBUILDS = frozenset({"atomics", "divergence", "local-memory", "more-blocks", "reuse", "tensor-cores", "debug-build"})

_RESOURCES = ("register-cap", "less-shared-memory", "fewer-warps")  # new code takes other registers and tiles
_NEW_SHAPE = (*_RESOURCES, "block-size", "more-blocks", "barriers", "fast-math")
# The signs that an edit brings along, which are then no edit of their own.
SIDE_EFFECTS: dict[str, tuple[str, ...]] = {
    "tensor-cores": (*_NEW_SHAPE, "reuse", "wider-loads", "bank-conflicts", "coalesce", "divergence"),
    "precision": _RESOURCES,
    "atomics": (*_RESOURCES, "bank-conflicts", "barriers", "fast-math", "divergence", "reuse"),
    "local-memory": (*_RESOURCES, "wider-loads", "fast-math", "divergence"),
    "divergence": (*_RESOURCES, "reuse", "wider-loads", "fast-math"),
    "reuse": (*_NEW_SHAPE, "wider-loads", "coalesce", "bank-conflicts"),
    "coalesce": (*_RESOURCES, "barriers", "wider-loads", "fast-math"),
    "bank-conflicts": (*_RESOURCES, "reuse", "fast-math"),
    "wider-loads": (*_RESOURCES, "more-blocks", "barriers", "fast-math", "bank-conflicts"),
    "fewer-warps": (*_RESOURCES, "more-blocks"),
    "more-blocks": (*_RESOURCES, "atomics"),
    "block-size": (*_RESOURCES, "barriers", "fast-math"),
    "barriers": (*_RESOURCES, "fast-math", "divergence"),
    "fast-math": _RESOURCES,
}
# The flaw that an edit can bring in, and which may cost more than the edit gives.
PRICES = {"register-cap": "local-memory", "reuse": "bank-conflicts"}


def rebuilds(fix: str, form: str) -> bool:
    """Whether the fix reorganises the kernel's work or its data. The others change its indices, types or calls."""
    return fix in _REBUILDS or (fix, form) == ("wider-loads", "tree")
