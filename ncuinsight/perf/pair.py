"""A before and an after run, and the question that they pose."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.model.estimates import CLEAR_GAIN, PAYS
from ncuinsight.model.findings import Confidence, Evidence
from ncuinsight.model.names.short import function_name
from ncuinsight.model.results import Outcome
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import RESIDENCY, SHARED_PER_BLOCK, THREADS
from ncuinsight.perf.run import Measure, Remembering, Run, at_least, below, ratio, within

SINGLE_RUN_NOISE_PCT = Threshold(3, "noise without repeats, %", "Profiled launches of one kernel differ by this much.")
LEAST_NOISE_PCT = Threshold(1, "noise with repeats, %", "Repeats inside one process understate the drift between two.")
RESIDENCY_CHANGE = Threshold(
    1.25, "achieved occupancy ratio", "At equal theoretical occupancy, smaller changes come from ramp-up and tails."
)
MATTERS = Threshold(0.15, "share that matters", "A cause is listed when it accounts for this share of the time.")

FOOTNOTE = Threshold(
    0.2, "weight of a missed gain in a slowdown", "Where more warps made it slower, the cause of that ranks first."
)
BEYOND_ROOF = Threshold(
    1.15, "error of a roof", "Roofs are known to about this factor, so a larger gain came from doing less work."
)
UNLIKE_REPEATS_PCT = Threshold(30, "spread of repeats, %", "Launches this far apart did not do the same work.")
COARSEST_ROUNDING_PCT = Threshold(25, "coarsest rounding, %", "The error from rounded figures is capped here.")
ARRIVED = Threshold(
    0.6,
    "exponent of achieved occupancy",
    "Added warps count as resident if achieved occupancy grew by this power of the expected gain.",
)
SAME_REGISTERS = Threshold(1.25, "register ratio", "A block size that is compiled in moves the registers by less.")
SAME_ACCESSES = Threshold(1.25, "global load ratio", "A larger change in the loads comes from other code.")
NO_GAIN = Threshold(
    0.6, "share of the gain missed", "Added warps that miss this much of their expected gain are queueing."
)
THRESHOLDS = (
    NO_GAIN,
    ARRIVED,
    SINGLE_RUN_NOISE_PCT,
    LEAST_NOISE_PCT,
    COARSEST_ROUNDING_PCT,
    UNLIKE_REPEATS_PCT,
    RESIDENCY_CHANGE,
    MATTERS,
    FOOTNOTE,
    CLEAR_GAIN,
    BEYOND_ROOF,
)


def _grow(start: Run, end: Run, measures: Sequence[Measure]) -> float | None:
    for measure in measures:
        if (new := end.get(measure)) is not None and (old := start.get(measure)) is not None:
            if old:
                return new / old
            return math.inf if new else 1.0
    return None


class Contrast(Struct, frozen=True):
    """The run that pays a cost, beside the one that does not. `stake` is the share of the time in question."""

    costly: Run
    cheap: Run
    added: bool  # the costly run is the later one
    stake: float

    def growth(self, *measures: Measure) -> float | None:
        """Costly over cheap, by the first measure that both have."""
        return _grow(self.cheap, self.costly, measures)

    def rise(self, measure: Measure) -> float | None:
        both = self.costly.has(measure) and self.cheap.has(measure)
        if both:
            return self.costly[measure] - self.cheap[measure]
        return None

    def stall_growth_share(self, *reasons: str) -> float | None:
        """The share of the added cycles per instruction that these reasons hold."""
        added, costly = self.rise("cycles_per_instruction"), self.costly.stall(*reasons)
        if added is None or costly is None or added <= 0:
            return None
        return (costly - (self.cheap.stall(*reasons) or 0)) / added

    def share_of_slowdown(self, growth: float | None) -> float:
        """How much of the costly run's extra time this growth would make, if time followed it."""
        slowdown = self.growth("duration_ns") or 1
        if slowdown <= 1:
            return 1.0
        return min(1.0, math.log(max(growth or 1, 1)) / math.log(slowdown))

    @property
    def pays(self) -> bool:
        """Whether the costly run is the faster one all the same."""
        return below(self.growth("duration_ns"), 1 - SINGLE_RUN_NOISE_PCT / 100)


class Pair(Remembering, Struct, frozen=True, dict=True):
    before: Run
    after: Run
    surest: Confidence = "confirmed"  # no cause is surer than that the two are versions of one kernel

    def change(self, *measures: Measure) -> float | None:
        """After over before, by the first measure that both have."""
        return _grow(self.before, self.after, measures)

    def evidence(self, *items: Measure | tuple[Measure, float]) -> tuple[Evidence, ...]:
        return tuple(
            replace(later, before=earlier.value)
            for item in items
            for earlier, later in zip(self.before.evidence(item), self.after.evidence(item), strict=False)
        )

    def has(self, *measures: Measure) -> bool:
        return self.before.has(*measures) and self.after.has(*measures)

    @property
    def has_counters(self) -> bool:
        return self.before.has_counters and self.after.has_counters

    @cached_property
    def speedup(self) -> float | None:
        return ratio(self.before.get("duration_ns") or None, self.after.get("duration_ns"))

    @cached_property
    def rounding_pct(self) -> float:
        """The largest difference that two equal durations could show, as the files print them."""
        runs = (self.before, self.after)
        shortest = min(run.get("duration_ns") or 0 for run in runs)
        return min(
            ratio(sum(run.launch.duration_step_ns / 2 for run in runs), shortest, 100) or 0.0, COARSEST_ROUNDING_PCT
        )

    @cached_property
    def noise_pct(self) -> float:
        spreads = [run.spread_pct for run in (self.before, self.after) if run.spread_pct is not None]
        if (
            len(spreads) == 2
            and min(spreads) >= UNLIKE_REPEATS_PCT
            and self.before.quartiles_ns
            and self.after.quartiles_ns
        ):
            # Launches of several sizes on both sides: what varies is how short compares with short, and long with long.
            changes = [new / old for old, new in zip(self.before.quartiles_ns, self.after.quartiles_ns, strict=True)]
            spreads = [min(*spreads, max(100 * (max(changes) / min(changes) - 1), UNLIKE_REPEATS_PCT / 2))]
        return float(max(LEAST_NOISE_PCT if len(spreads) == 2 else SINGLE_RUN_NOISE_PCT, self.rounding_pct, *spreads))

    @cached_property
    def timing(self) -> Outcome:
        """The outcome by the durations alone."""
        if self.speedup is None:
            return "incomparable"
        if round(100 * (max(self.speedup, 1 / self.speedup) - 1), 6) <= round(self.noise_pct, 6):
            return "unchanged"
        return "faster" if self.speedup > 1 else "slower"

    @property
    def is_within_rounding(self) -> bool:
        """Whether the printed digits, and nothing else, hide a difference."""
        coarse = self.noise_pct == self.rounding_pct > SINGLE_RUN_NOISE_PCT
        return coarse and self.timing == "unchanged" and self.speedup != 1

    @cached_property
    def same_code(self) -> bool:
        """By the machine code; without it, by the name, the registers and the static shared memory."""
        if self.before.code and self.after.code:
            return self.before.code.digest == self.after.code.digest
        sizes = (self.change("registers_per_thread"), self.change("static_shared_bytes"))
        return self.before.launch.kernel == self.after.launch.kernel and all(size in (None, 1) for size in sizes)

    @cached_property
    def resized(self) -> bool:
        """Whether the block size changed and, as far as a profile shows, nothing else."""
        sizes = {run.get("block_size") or 0 for run in (self.before, self.after)}
        if len(sizes) == 1 or min(sizes) < 1:
            return False
        if function_name(self.before.launch.kernel) != function_name(self.after.launch.kernel):
            return False
        if bool(self.before.get(SHARED_PER_BLOCK)) != bool(self.after.get(SHARED_PER_BLOCK)):
            return False
        counts = ["global_load_sectors"]
        if min(sizes) >= WARP_SIZE:
            counts.append("global_load_requests")
        if not all(within(self.change(count) or 1, SAME_ACCESSES) for count in counts):
            return False
        if self.same_code:
            return True
        grid_follows = self.change("grid_size") == 1 or within(self.change(THREADS), SAME_ACCESSES)
        return grid_follows and within(self.change("registers_per_thread") or 1, SAME_REGISTERS)

    @cached_property
    def same_configuration(self) -> bool:
        shape = ("block_size", "grid_size", SHARED_PER_BLOCK, "carve_out_bytes")
        alike = all(within(self.change(measure) or 1, 1.01) for measure in shape)
        return self.same_code and alike and self.warps_ratio == 1

    @cached_property
    def warps_ratio(self) -> float:
        """After over before: the room for warps, or where that is equal, the warps really resident."""
        room = ratio(self.after.warps, self.before.warps) or ratio(
            self.after.theoretical_pct, self.before.theoretical_pct
        )
        if room and not within(room, 1.01):
            return room
        resident = self.change(RESIDENCY)
        known = resident is not None and 0 < resident < float("inf")
        if known and resident and not within(resident, RESIDENCY_CHANGE):
            return resident
        return 1.0

    @property
    def high(self) -> Run:
        """The run with more warps; the later one if they have as many."""
        return self.after if self.warps_ratio >= 1 else self.before

    @property
    def low(self) -> Run:
        return self.before if self.warps_ratio >= 1 else self.after

    @property
    def expected(self) -> float:
        """The speedup from `low` to `high` if speed followed the warps."""
        return max(self.warps_ratio, 1 / self.warps_ratio)

    @property
    def gain(self) -> float:
        """The measured speedup from `low` to `high`."""
        return self.low["duration_ns"] / self.high["duration_ns"]

    @property
    def more_warps_won(self) -> bool:
        return self.expected > 1 and self.timing != "unchanged" and self.gain > 1

    @property
    def warps_arrived(self) -> bool:
        """Whether the launch used most of the extra room."""
        return self.expected > 1 and at_least(self.towards_high.growth(RESIDENCY), self.expected**ARRIVED)

    @property
    def beat_a_roof(self) -> bool:
        """Whether `high` is faster than the full unit of `low` could ever allow."""
        return self.low.at_roof and self.gain > BEYOND_ROOF / self.low.loads[0].fullness

    @cached_property
    def missed_share(self) -> float:
        """How much of the time in question is gain that the extra warps did not bring."""
        if self.timing == "unchanged":
            return 1.0
        if not self.more_warps_won:
            return float(FOOTNOTE)
        if self.warps_ratio < 1 and self.gain >= PAYS:
            return 0.0  # the user gave warps up and lost time: no gain was hoped for
        missed = max(0.0, (1 / self.gain - 1 / self.expected) / (1 - 1 / self.expected))
        if self.gain >= CLEAR_GAIN:
            return min(missed, 0.4)
        return missed

    @property
    def towards_high(self) -> Contrast:
        return Contrast(self.high, self.low, self.high is self.after, self.missed_share)

    @cached_property
    def contrasts(self) -> tuple[Contrast, ...]:
        """Where to look for a cost: in the slower run, then in one whose extra warps fell short."""
        if self.timing == "unchanged":
            return (self.towards_high,)
        slower = self.timing == "slower"
        slow, fast = (self.after, self.before) if slower else (self.before, self.after)
        if not self.more_warps_won:
            return (Contrast(slow, fast, slower, 1.0),)
        gained = Contrast(slow, fast, slower, max(1 - self.missed_share, MATTERS))
        # A run at a roof can only be beaten by doing less, and then no gain from the warps is missing.
        fell_short = self.warps_ratio > 1 and self.missed_share >= MATTERS and not self.beat_a_roof
        if fell_short:
            return (gained, self.towards_high)
        return (gained,)
