"""Registers hold occupancy down."""

from collections.abc import Sequence

from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.occupancy_ways import as_flaw, keeps_code_and_block, room_for_warps
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import listing
from ncuinsight.perf.measures import WARPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below, within
from ncuinsight.perf.way import best_way

ID = "register-cap"
MEASURES = ("registers_per_thread", WARPS, "achieved_warps_per_sm")
_GRID_SLACK = 1.1


def find(run: Run) -> Flaw | None:
    way = best_way(run.forecast, ID)
    if way is None or way.max_registers is None:
        return None
    figures: dict[str, float] = {"max_registers": way.max_registers, "block_size": way.block_size}
    if way.spill_bytes is not None:
        figures["spill_bytes"] = way.spill_bytes
    return as_flaw(ID, run, way, figures, "registers_per_thread")


def was_made(pair: Pair) -> bool:
    """Fewer registers count only where they let more warps in."""
    occupancy = pair.before.occupancy
    if occupancy and "registers" not in occupancy.limiters:
        return False
    if not within(pair.change("grid_size") or 1, _GRID_SLACK * room_for_warps(pair)):
        return False  # a grid may be sized to the blocks that fit; beyond that, the work was divided anew
    return below(pair.change("registers_per_thread"), 1) and room_for_warps(pair) > 1 and keeps_code_and_block(pair)


def _advise(flaw: Flaw, launch: Launch) -> str:
    """__maxnreg__ does not compile beside __launch_bounds__, which also makes nvcc ignore -maxrregcount."""
    threads, blocks, registers = map(flaw.count, ("block_size", "blocks_per_sm", "max_registers"))
    if not (threads and blocks and registers):
        return "Declare the kernel with __launch_bounds__."
    declare = (
        f"Declare the kernel with __launch_bounds__({threads}, {blocks}), or with __maxnreg__({registers}) in place of "
        "any __launch_bounds__ (CUDA 12.4 or later)"
    )
    if (spilled := flaw.count("spill_bytes")) is None:
        return f"{declare}. {trial_builds_text([registers])}"
    return f"{declare}; by its ptxas log, that adds {spilled:,} bytes of spill stores and loads."


def trial_builds_text(caps: Sequence[int]) -> str:
    """Name the builds whose logs would settle what these register caps spill."""
    flags = listing(f"-maxrregcount={cap}" for cap in caps)
    return (
        f"To settle the spills with no GPU, compile with -Xptxas -v, as it is and with {'each of ' * (len(caps) > 1)}"
        f"{flags} in place of any __launch_bounds__, and pass the logs beside the profile."
    )


FIX = Fix(
    ID,
    "Register cap",
    "Cap the registers of each thread, so that more blocks fit an SM.",
    forms={
        "": Form(
            action="capping the registers",
            flaw="the register count",
            done="fewer registers let more warps fit",
            undone="more registers let fewer warps fit",
            symptoms=("With {max_registers} registers per thread, {warps_per_sm} warps would fit each SM.",),
            advice=_advise,
        )
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    price="local-memory",
)
