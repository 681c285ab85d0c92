"""The DRAM traffic of blocks that each pass over their own row several times, as softmax and normalisations do.

The later passes hit L2 while the resident rows fit there. Once they do not, the counters show no reuse at all. But
such a kernel writes about a row, so loads beyond its stores are taken for passes that a larger block would save.
"""

import math

from msgspec import Struct

from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.perf.limits import Limits

_NEEDED = ("global_load_sectors", "global_store_sectors", "dram_read_bytes", "l2_size_bytes", "sm_count", "grid_size")
_MOST_PASSES = 4


class RowTraffic(Struct, frozen=True):
    """Factors on DRAM's work, and on the latency of a load."""

    dram: float
    latency: float


class Rows(Struct, frozen=True):
    """Bytes per block."""

    limits: Limits
    loaded: float
    stored: float
    row: float

    def traffic(self, resident: int, now: int) -> RowTraffic:
        timings = self.limits.calibration.timings

        def moved(blocks: int) -> float:
            written = min(self.stored, self.row)
            return self.read(blocks) + written + (self.stored - written) * self._lost(blocks)

        def latency(blocks: int) -> float:
            return timings.l2_cycles + (timings.dram_cycles - timings.l2_cycles) * self.read(blocks) / self.loaded

        dram = moved(resident) / moved(now)
        return RowTraffic(dram, latency(resident) / latency(now))

    def read(self, resident: int) -> float:
        """From DRAM."""
        return self.row + (self.loaded - self.row) * self._lost(resident)

    def _lost(self, resident: int) -> float:
        launch, blocks = self.limits.launch, self.limits.calibration.blocks
        held = resident * launch["sm_count"] * (self.row + min(self.stored, self.row)) / launch["l2_size_bytes"]
        return 1 / (1 + math.pow(blocks.rows_half_lost / min(max(held, 1e-6), 1e6), blocks.rows_sharpness))


def measure_rows(limits: Limits, resident: int) -> Rows | None:
    """None without the memory tables, or where the kernel writes too little to show how long a row is."""
    launch = limits.launch
    if not all((launch.get(key) or 0) > 0 for key in _NEEDED):
        return None
    grid = launch["grid_size"]
    loaded, stored = (SECTOR_BYTES * launch[f"global_{kind}_sectors"] / grid for kind in ("load", "store"))
    from_dram = min(loaded, launch["dram_read_bytes"] / grid)
    if loaded > 2 * _MOST_PASSES * stored:
        return None
    # The row is the length that would give today's reads.
    low, high = min(from_dram, max(stored / 2, loaded / _MOST_PASSES)), from_dram
    for _ in range(10):
        middle = math.sqrt(low * high)
        if Rows(limits, loaded, stored, middle).read(resident) < from_dram * 0.9:
            low = middle
        else:
            high = middle
    return Rows(limits, loaded, stored, high)
