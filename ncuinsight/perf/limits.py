"""The one account of what limits a launch. The forecast, the rules, the fixes and the charts all read it."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.gpu.architectures import Architecture, architecture_of
from ncuinsight.gpu.calibration import FALLBACK, Calibration, calibration_for
from ncuinsight.gpu.occupancy import l1_bytes, occupancy_of
from ncuinsight.gpu.occupancy.launch import carve_out_in_use, fit_of
from ncuinsight.gpu.occupancy.limits import Fit
from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.forecast import Measurement
from ncuinsight.model.occupancy import Occupancy
from ncuinsight.model.profile import Launch
from ncuinsight.perf import idle_time
from ncuinsight.perf.blind_spots import BlindSpot, blind_spot_of
from ncuinsight.perf.caches import Caches, caches_of
from ncuinsight.perf.queueing import Network
from ncuinsight.perf.rewritten import RewrittenNetwork
from ncuinsight.perf.roofs import FULL, NEARLY_FULL, counter_loads, dram_scatter, fullest_by_unit, ramp_share
from ncuinsight.perf.workload import Shape, Workload, workload_of

_IDLE = 0.7  # no unit that the file shows is fuller than this, where the queue is at one that it does not show


class Limits(Struct, frozen=True, dict=True):
    """Each unit's load and roof, the idle time, and from those the queues and caches. What the file lacks is None."""

    launch: Launch
    calibration: Calibration
    sm: Architecture | None
    occupancy: Occupancy | None
    counters: tuple[UnitLoad, ...]
    blind_spot: BlindSpot | None
    measurements: tuple[Measurement, ...] = ()

    @cached_property
    def loads(self) -> tuple[UnitLoad, ...]:
        """One for each unit, the fullest first."""
        return fullest_by_unit(self.counters)

    @property
    def fullness(self) -> float:
        return self.loads[0].fullness if self.loads else 0.0

    @cached_property
    def ramp_share(self) -> float:
        return ramp_share(self.launch, self.calibration)

    @cached_property
    def dram_scatter(self) -> float:
        return dram_scatter(self.launch)

    @cached_property
    def fit(self) -> Fit | None:
        return fit_of(self.launch)

    @cached_property
    def l1_and_carve_out_bytes(self) -> tuple[float | None, int | None]:
        return l1_bytes(self.launch), carve_out_in_use(self.launch)

    @cached_property
    def launch_use(self) -> float | None:
        return idle_time.launch_use(self.launch, self.calibration.timings)

    @property
    def launch_bound(self) -> bool:
        """Whether blocks end about as fast as the GPU can start them."""
        return (self.launch_use or 0) >= NEARLY_FULL and self.fullness < FULL

    @cached_property
    def straggler_share(self) -> float | None:
        """The share of the duration that a few long blocks add while the other SMs idle."""
        if self.launch_bound:
            return 0.0
        return idle_time.straggler_share(self.launch, self.occupancy, self.ramp_share, self.calibration.timings)

    @cached_property
    def hot_spot(self) -> bool:
        """Whether warps wait far longer than any latency explains, at a unit that the file does not show."""
        cycles = idle_time.wait_cycles(self.launch, self.sm.schedulers if self.sm else 4)
        if cycles is None or cycles <= self.calibration.timings.longest_wait_cycles:
            return False
        return max(self.fullness, self.launch_use or 0) < _IDLE and self.blind_spot is None

    @cached_property
    def workload(self) -> Workload | None:
        """None unless the launch shows how busy both its SMs and its memory were, and the size of its grid."""
        blocks = idle_time.blocks_per_sm(self.launch, self.occupancy)
        if not (blocks and self.sm and self.occupancy):
            return None
        shape = Shape(blocks, self.occupancy.blocks_per_sm, self.occupancy.warps_per_block, self.sm.schedulers)
        idle = (self.ramp_share, self.straggler_share or 0.0, self.launch_use or 0.0)
        return workload_of(self.launch, self.calibration, shape, self.counters, *idle, hot_spot=self.hot_spot)

    @cached_property
    def network(self) -> Network | None:
        if self.workload:
            return Network(self.workload, self.calibration.queues)
        return None

    @cached_property
    def rewritten_network(self) -> RewrittenNetwork | None:
        if self.workload:
            return RewrittenNetwork(self.launch, self.workload, self.calibration)
        return None

    @cached_property
    def caches(self) -> Caches | None:
        if self.workload:
            return caches_of(self.launch, self.workload, self.calibration)
        return None

    def load_of(self, *units: str) -> UnitLoad | None:
        """The fullest of these units."""
        for load in self.loads:
            if load.unit in units:
                return load
        return None

    def with_roof(self, unit: str, roof_pct: float) -> "Limits":
        """The same launch, given that other runs showed where this unit levels off."""
        load = self.load_of(unit)
        if load is None:
            return self
        measured = replace(load, roof_pct=max(load.load_pct, roof_pct), measured=True)
        return replace(self, counters=tuple(measured if counter is load else counter for counter in self.counters))


def limits_of(launch: Launch, calibration: Calibration | None = None) -> Limits:
    sm = architecture_of(launch)
    calibration = calibration or calibration_for(sm.family if sm else FALLBACK)
    counters = counter_loads(launch, calibration)
    return Limits(launch, calibration, sm, occupancy_of(launch), counters, blind_spot_of(launch, sm))
