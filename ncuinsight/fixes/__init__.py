"""A file per fix: how its flaw shows, what the fix changes, where, its signs in a pair, and its words.

To add one, write its file and add its line here.
"""

from ncuinsight.fixes import (
    alignment,
    atomics,
    bank_conflicts,
    barriers,
    block_size,
    channels_last,
    coalesce,
    debug_build,
    divergence,
    fast_math,
    fewer_warps,
    ilp,
    keep_in_registers,
    less_shared_memory,
    less_work,
    local_memory,
    more_blocks,
    other_backend,
    overlap,
    pack_tables,
    pipeline,
    precision,
    register_cap,
    reuse,
    smaller_code,
    tensor_cores,
    tile_order,
    unroll,
    wider_loads,
)
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.model.opportunities import Flaw

# For a pair, the fix with the more telling signs comes first.
FIXES: tuple[Fix, ...] = (
    debug_build.FIX,
    other_backend.FIX,
    channels_last.FIX,
    tensor_cores.FIX,
    alignment.FIX,
    precision.FIX,
    atomics.FIX,
    smaller_code.FIX,
    local_memory.FIX,
    keep_in_registers.FIX,
    pack_tables.FIX,
    divergence.FIX,
    reuse.FIX,
    pipeline.FIX,
    overlap.FIX,
    tile_order.FIX,
    coalesce.FIX,
    bank_conflicts.FIX,
    unroll.FIX,
    ilp.FIX,
    wider_loads.FIX,
    fewer_warps.FIX,
    more_blocks.FIX,
    block_size.FIX,
    barriers.FIX,
    fast_math.FIX,
    register_cap.FIX,
    less_shared_memory.FIX,
    less_work.FIX,
)
FIXES_BY_ID = {fix.id: fix for fix in FIXES}


def form_of(flaw: Flaw) -> Form:
    return FIXES_BY_ID[flaw.fix].form_of(flaw)
