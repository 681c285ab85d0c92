"""Whether a kernel's grid stays when its block size changes, or shrinks as the block grows.

It shrinks where each thread or warp has its own element. It stays where each block owns a row, or strides over the
data. One profile does not show which, so the odds here are judgements from how such kernels are written.
"""

from ncuinsight.code import read_code
from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.profile import Launch
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.per_warp import PerWarp
from ncuinsight.perf.workload import Workload

HARDLY, SELDOM, EVEN, MOSTLY = 0.03, 0.15, 0.5, 0.85

_FEW_LOADS = 2.5  # per thread: fewer is no loop over a row
_BRIEF_CYCLES = 4000  # a warp's stay that holds no more loads than that
_FEW_WAVES = 5
_PARTIAL_SUMS = 8  # bytes of shared memory per thread: a reduction needs no more, and a tile does
_COINCIDENCE = 20  # a number that is round to this many blocks lies in the last block by chance once in as many


def odds_that_grid_stays(limits: Limits, work: Workload, warp: PerWarp) -> float:
    launch = limits.launch
    grid, threads = launch.get("grid_size"), launch["block_size"]
    for other in limits.measurements:
        if grid and other.grid_size and other.block_size not in (None, threads):
            return float(other.grid_size == grid)
    if shares_a_tile(launch):
        return 1.0
    if threads < WARP_SIZE or (grid and _covers_round_count(round(grid), round(threads))):
        return HARDLY
    code = read_code(launch)
    if not _loops(launch, work, warp) or (code and code.parts and code.parts < 2):  # no more threads can share it
        return HARDLY
    if launch.block and launch.block[0] != threads:
        return SELDOM if work.shape.fits_at_once else HARDLY
    if holds_tile(launch):
        return SELDOM
    if shared_bytes(launch):
        return MOSTLY
    chosen = work.shape.blocks.is_integer() or (grid is not None and grid % 100 == 0)  # as for a grid-stride loop
    if work.shape.waves <= _FEW_WAVES and chosen:
        return MOSTLY
    if work.shape.fits_at_once:
        return EVEN
    return SELDOM if chosen else HARDLY


def shares_a_tile(launch: Launch) -> bool:
    """Triton's num_warps shares one program's tile among more or fewer threads."""
    return language_of(launch) in ("triton", "inductor")


def shared_bytes(launch: Launch) -> float:
    return (launch.get("static_shared_bytes") or 0) + (launch.get("dynamic_shared_bytes") or 0)


def holds_tile(launch: Launch) -> bool:
    return shared_bytes(launch) > _PARTIAL_SUMS * max(launch["block_size"], WARP_SIZE)


def _loops(launch: Launch, work: Workload, warp: PerWarp) -> bool:
    loads, grid = launch.get("global_load_requests"), launch.get("grid_size")
    if loads is None or not grid:
        return warp.stay_cycles > _BRIEF_CYCLES
    return loads > _FEW_LOADS * grid * work.shape.warps_per_block


def _covers_round_count(grid: int, threads: int) -> bool:
    """Is the grid a round count divided by the block size, rounded up? 3,907 x 256 covers a million."""
    unit = 10 ** len(str(_COINCIDENCE * threads))
    return grid % 100 != 0 and (grid * threads) % unit < threads
