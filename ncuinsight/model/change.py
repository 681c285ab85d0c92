"""A change to a kernel or its launch, in the terms that the model knows."""

from collections.abc import Mapping

from msgspec import Struct, field

_SHARED_FLOOR = ("dram", "l2", "memory")


class Change(Struct, frozen=True):
    """The job stays the same. Every factor is new over old, and for the whole kernel; None leaves a figure as it is."""

    blocks_per_sm: int | None = None  # that fit
    warps_per_block: int | None = None
    grid: float = 1.0  # the blocks that share the job
    work: Mapping[str, float] = field(default_factory=dict)  # the busy time of each unit, by UnitLoad.unit
    compute_latency: float = 1.0  # the time that warps, all added up, spend on anything but memory, without queues
    memory_latency: float = 1.0  # the same for waits on global and local memory
    stragglers: float = 1.0  # the time that a few long blocks add
    footprint: float | None = None  # the data that a block holds in the caches; by default it follows the grid
    l1_size: float = 1.0
    bursts: float | None = None  # queueing that no load explains; by default it follows the busiest unit's work
    added_ns: float = 0.0  # whatever the size of the job
    rewrites: float = 0.0  # 1 where the code sheds work, so that what counts is the latency that today's queues hide

    @property
    def only_occupancy(self) -> bool:
        return self == Change(self.blocks_per_sm)

    @property
    def held_by_a_block(self) -> float:
        return 1 / self.grid if self.footprint is None else self.footprint

    def joined(self, other: "Change") -> "Change":
        """Both at once. Factors multiply, but each cut in traffic already ends at the data that must move."""
        work = dict(self.work)
        for unit, factor in other.work.items():
            mine = work.get(unit, 1.0)
            work[unit] = min(mine, factor) if unit in _SHARED_FLOOR and max(mine, factor) <= 1 else mine * factor
        footprint = None
        if self.footprint is not None or other.footprint is not None:
            footprint = self.held_by_a_block * other.held_by_a_block
        bursts = [one.bursts for one in (self, other) if one.bursts is not None]
        return Change(
            blocks_per_sm=other.blocks_per_sm or self.blocks_per_sm,
            warps_per_block=other.warps_per_block or self.warps_per_block,
            grid=self.grid * other.grid,
            work=work,
            compute_latency=self.compute_latency * other.compute_latency,
            memory_latency=self.memory_latency * other.memory_latency,
            stragglers=self.stragglers * other.stragglers,
            footprint=footprint,
            l1_size=self.l1_size * other.l1_size,
            bursts=min(bursts, default=None),
            added_ns=max(self.added_ns, other.added_ns),
            rewrites=max(self.rewrites, other.rewrites),
        )
