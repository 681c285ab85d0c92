"""How the kernel time of one job differs between its ranks."""

from msgspec import Struct


class RankTime(Struct, frozen=True):
    rank: str
    total_ns: float
    launches: int


class RankSpread(Struct, frozen=True):
    """Of one kernel, or of all the kernels together if `kernel` is None. `times` are by total, the slowest first."""

    run: str | None  # "before", "after" or the user's label, where a report holds several
    kernel: str | None
    short_name: str | None
    times: tuple[RankTime, ...]

    @property
    def slowest(self) -> RankTime:
        return self.times[0]

    @property
    def fastest(self) -> RankTime:
        return self.times[-1]

    @property
    def gap_ns(self) -> float:
        return self.slowest.total_ns - self.fastest.total_ns

    @property
    def spread_pct(self) -> float:
        """How much longer the slowest rank takes than the fastest."""
        return 100 * self.gap_ns / self.fastest.total_ns
