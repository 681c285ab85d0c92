"""Where an application's time goes: by kernel, by family, and in patterns that no single kernel shows."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from ncuinsight.model.estimates import Estimate
from ncuinsight.model.findings import Confidence
from ncuinsight.model.results import KernelResult

Remedy = Literal["channels-last", "fuse", "fused-optimiser", "cuda-graph"]

_MOST_NS_A_LAUNCH = {True: 100_000, False: 10_000}  # of the CPU's time: from Python, and from C++
CPP_LAUNCH_NS = 4000  # typically


class StepTime(Struct, frozen=True):
    """The time of all that the input covers, which is `count` steps.

    `kernel_ns` is what the report's kernels add up to. `busy_ns` is the time in which the GPU really works.
    """

    kernel_ns: float
    busy_ns: float
    least_busy_ns: float  # if the data stays in L2 between launches
    launches: int
    times_from: str  # the tool
    from_python: bool
    wall_ns: float | None = None
    wall_is_traced: bool = False  # and so too long by what the tracer cost the CPU
    count: int = 1
    longest_wait: tuple[float, str] | None = None  # in a trace: how long the GPU stood, and before which kernel

    def unexplained_ns(self, wall_ns: float) -> float:
        """Give the idle time that launching cannot explain: loading data, compiling, or the CPU's own work."""
        return max(0, wall_ns - self.busy_ns - self.launches * _MOST_NS_A_LAUNCH[self.from_python])

    @property
    def is_cpp_under_ncu(self) -> bool:
        return self.times_from == "ncu" and not self.from_python

    @property
    def is_host_bound(self) -> bool:
        return self.wall_ns is not None and self.unexplained_ns(self.wall_ns) > self.wall_ns / 2

    @property
    def idle_pct(self) -> float | None:
        return self.wall_ns and max(0.0, 100 * (1 - self.busy_ns / self.wall_ns))


class KernelTotal(Struct, frozen=True):
    """One kernel over all its launch shapes, which are listed largest first."""

    shapes: tuple[KernelResult, ...]
    family: str
    launches: int
    total_ns: float | None
    share_pct: float | None
    saving_ns: float

    @property
    def short_name(self) -> str:
        return self.shapes[0].short_name

    @property
    def most_promising(self) -> KernelResult:
        """The shape with the most to save, or else the largest."""
        return max(self.shapes, key=lambda shape: shape.saving_ns)

    @property
    def best_shape_by_fix(self) -> list[KernelResult]:
        """For each fix that the shapes need, the shape that it saves most on; the largest saving first."""
        best: dict[str | None, KernelResult] = {}
        for shape in sorted(self.shapes, key=lambda shape: -shape.saving_ns):
            if shape.saving_ns:
                best.setdefault(shape.answer.fix, shape)
        return list(best.values())


class Family(Struct, frozen=True):
    """Kernels that do one kind of work, largest first."""

    name: str
    kernels: tuple[KernelTotal, ...]
    launches: int
    total_ns: float | None
    share_pct: float | None
    saving_ns: float


class Pattern(Struct, frozen=True):
    """Launches that one change to the program would remove or merge. `total_ns` is their time, and not a gain."""

    remedy: Remedy
    confidence: Confidence
    launches: int
    total_ns: float
    share_pct: float
    kernels: tuple[KernelResult, ...]  # the largest first; for `fuse`, the costliest chain in launch order
    chains: int
    estimate: Estimate | None  # for the whole program
    saving_ns: float | None  # of the wall-clock time; without one, of the kernel time, or a graph's of a stream's
    worth_ns: float  # what it counts for in the ranking
    savings_by_kernel: Mapping[str, float]  # of the kernel time, by name
    may_be_filtered: bool  # so that a chain's launches need not be neighbours in the program


class Advice(Struct, frozen=True):
    """A pattern in words."""

    pattern: Pattern
    title: str
    summary: str
    gain: str
    advice: str


class Triage(Struct, frozen=True):
    """`kernels` and `families` are by time. `ranking` has all that is worth doing, by the time that it could save."""

    kernels: tuple[KernelTotal, ...] = ()
    families: tuple[Family, ...] = ()
    ranking: tuple[Advice | KernelTotal, ...] = ()
    first: Advice | KernelTotal | None = None  # what to do first
    step: StepTime | None = None

    @property
    def savers(self) -> tuple[KernelTotal, ...]:
        return tuple(entry for entry in self.ranking if isinstance(entry, KernelTotal))

    @property
    def advice(self) -> tuple[Advice, ...]:
        return tuple(entry for entry in self.ranking if isinstance(entry, Advice))


class Conclusion(Struct, frozen=True):
    """What the answer about an application rests on. `saving_pct` is None where most of the time cannot be judged."""

    total_ns: float | None
    launches: int
    saving_pct: float | None
    worthwhile: bool  # is that enough to lead the answer?
    occupancy_helps: bool | None  # some kernel that the user can change; None where a notable one has no verdict
    first: Advice | KernelTotal
    confidence: Confidence
    first_speedup: float | None  # of the whole program, where `first` is a kernel with a fix
    command: tuple[str, ...]  # the ncu call for the largest kernels, where none has counters
    only_timed_pct: float  # of the kernel time, where other kernels have counters
    unseen: tuple[KernelTotal, ...] = ()  # only timed, though a fix there could save more than the first step
