"""What the loaders give: launches in base units, and what is known about their capture."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field
from msgspec.structs import astuple, replace

from ncuinsight.model.catalogue import CATALOGUE, STALL_TITLES
from ncuinsight.model.instructions import InstructionTable
from ncuinsight.model.quantities import counted

if TYPE_CHECKING:
    import pandas as pd

UNNAMED_KERNEL = "(unnamed kernel)"
NSIGHT_PYTHON = "nsight-python"  # the tool, and the NVTX domain of its annotations
NSYS, TORCH_PROFILER = "nsys", "torch.profiler"  # the tools that time kernels as the program really runs them


class Notice(Struct, frozen=True):
    """A warning with a stable code."""

    code: str
    message: str
    stray: bool = False  # it is about a file that is no profiler output at all, such as a README beside the profiles


class Capture(Struct, frozen=True):
    """How a file was captured. `host` and `command_line` are private: outputs show them only on request."""

    tool: str = "ncu"
    version: str | None = None
    clock_control: str | None = None
    cache_control: str | None = None
    replay_mode: str | None = None
    host: str | None = None
    command_line: str | None = None
    python: bool = False  # is the profiled program known to be a Python interpreter?


class Build(Struct, frozen=True):
    """What ptxas, and nvlink if it ran, printed about one kernel."""

    kernel: str
    mangled: str
    source: str
    compute_capability: tuple[int, int] | None = None
    registers: int | None = None
    linked_registers: int | None = None
    shared_bytes: int = 0
    barriers: int | None = None
    stack_bytes: int | None = None
    spill_store_bytes: int | None = None
    spill_load_bytes: int | None = None


class NcuAdvice(Struct, frozen=True):
    """One result of Nsight Compute's own rules. A `global` estimate is a cut in kernel time, in percent."""

    rule: str
    text: str
    estimate_pct: float | None = None
    estimate_scope: Literal["global", "local"] | None = None


class Trial(Struct, frozen=True):
    """A launch's place in an nsight-python benchmark. `run` counts the calls of its annotation, from 0."""

    annotation: str
    settings: str | None = None  # the parameters that tune the kernel and leave the problem alone: "num_warps=8"
    run: int = 0


class Launch(Struct, frozen=True):
    """One profiled launch, or one row of a summary that stands for `invocations` of them.

    `metrics` holds finite numbers under the catalogue's keys; what the file lacks is absent.
    `source` names the file without its folders, and `index` is the launch's place in it, with gaps as in ncu's IDs.
    """

    kernel: str
    metrics: Mapping[str, float]
    source: str = ""
    index: int = 0
    mangled: str | None = None
    kind: Literal["kernel", "range", "graph", "command-list"] = "kernel"
    failed: bool = False
    invocations: int = 1
    device: str | None = None
    device_index: int | None = None
    compute_capability: tuple[int, int] | None = None
    block: tuple[int, int, int] | None = None
    grid: tuple[int, int, int] | None = None
    nvtx: tuple[str, ...] = ()
    source_suffixes: tuple[str, ...] = ()  # of the files that its code came from, where known: ".py"
    problem_size: str | None = None  # as a typed table or a benchmark's config gives it
    label: str | None = None  # what the user calls its run, where one file holds several: "before", "tile 32"
    version: int | None = None  # its run's place, from 0, where the input sets out versions of one job
    rank: str | None = None  # which of a job's processes or GPUs ran it, where there are several: "rank 3"
    trial: Trial | None = None
    duration_step_ns: float = 0.0  # the last printed digit's worth: 10,000 for "1.42 ms"
    duration_range_ns: tuple[float, float] | None = None  # a summary's minimum and maximum
    advice: tuple[NcuAdvice, ...] = ()
    build: Build | None = None
    trial_builds: tuple[Build, ...] = ()  # of the same kernel with fewer registers, as under a cap
    capture: Capture = field(default_factory=Capture)
    profiled_as: tuple[str, int] | None = None  # the source and index of the like launch whose counters it borrows
    table: InstructionTable | None = None  # its machine code, or that of a repeat

    def __eq__(self, other: object) -> bool:
        """A launch is the same whether or not its machine code, the last field, was read."""
        return isinstance(other, Launch) and astuple(self)[:-1] == astuple(other)[:-1]

    def get(self, key: str) -> float | None:
        """The metric's value, or None if the file lacks it. A key outside the catalogue is a KeyError."""
        if key not in CATALOGUE:
            raise KeyError(key)
        return self.metrics.get(key)

    def has(self, *keys: str) -> bool:
        for key in keys:  # noqa: SIM110  # all() takes three times as long, and this is asked all the time
            if self.get(key) is None:
                return False
        return True

    def __getitem__(self, key: str) -> float:
        return self.metrics[key]

    def with_counters_of(self, alike: Iterable[Launch]) -> Launch:
        """Give the nearest in time of another run's like launches, with the name, time and place of this one."""
        lender = min(alike, key=lambda other: abs(other["duration_ns"] - self["duration_ns"]))
        return replace(
            lender,
            kernel=self.kernel,
            metrics={**lender.metrics, "duration_ns": self["duration_ns"]},
            source=self.source,
            index=self.index,
            nvtx=self.nvtx,
            device_index=self.device_index,
            label=self.label,
            version=self.version,
            capture=self.capture,
            profiled_as=lender.profiled_as or (lender.source, lender.index),
        )

    @property
    def stalls(self) -> dict[str, float]:
        """Cycles per instruction by reason. Partial where the file only names the largest."""
        return {reason: self.metrics[key] for reason in STALL_TITLES if (key := f"stall_{reason}") in self.metrics}


class Timeline(Struct, frozen=True):
    """The program as it runs without ncu, over `steps` steps. A summary has the launches and nothing more."""

    launches: tuple[Launch, ...] = ()
    steps: int = 1
    busy_ns: float | None = None  # while any kernel or copy ran
    span_ns: float | None = None  # from start to end, with what the tracer cost the CPU
    step_ns: float | None = None  # the wall-clock time of one step, with no profiler at all
    longest_wait: tuple[float, str] | None = None  # how long the GPU stood at most, and before which kernel


class Profile(Struct, frozen=True):
    """All that one or more inputs hold, in file order."""

    launches: tuple[Launch, ...] = ()
    builds: tuple[Build, ...] = ()
    warnings: tuple[Notice, ...] = ()
    sources: tuple[str, ...] = ()
    timeline: Timeline | None = None

    def __repr__(self) -> str:
        return (
            f"<Profile of {counted(len(self.launches), 'launch', 'launches')} in {counted(len(self.sources), 'file')}>"
        )

    def to_frame(self) -> pd.DataFrame:
        """A row per launch and a column per catalogue metric; NaN where the file lacks one.

        `analyze` and `compare` take the table back, or any of its rows.
        """
        import pandas as pd  # half a second, which the command line need not pay

        columns = ["kernel", "source", "kind", "failed", "invocations", "device", "compute_capability", "nvtx"]
        identities = [
            (
                launch.kernel,
                launch.source,
                launch.kind,
                launch.failed,
                launch.invocations,
                launch.device,
                "{}.{}".format(*launch.compute_capability) if launch.compute_capability else None,
                "/".join(launch.nvtx) or None,
            )
            for launch in self.launches
        ]
        values = pd.DataFrame([launch.metrics for launch in self.launches], columns=list(CATALOGUE), dtype=float)
        details = pd.DataFrame(map(_details, self.launches)).dropna(axis="columns", how="all")
        return pd.concat([pd.DataFrame(identities, columns=columns), values, details], axis="columns")


def _details(launch: Launch) -> dict[str, object]:
    """What else the analysis needs of a launch. Host names and command lines are private, and stay out."""
    capture, trial = launch.capture, launch.trial
    shortest, longest = launch.duration_range_ns or (None, None)
    return {
        "position": launch.index,
        "mangled": launch.mangled,
        "block": launch.block and "x".join(map(str, launch.block)),
        "grid": launch.grid and "x".join(map(str, launch.grid)),
        "gpu_index": launch.device_index,
        "problem_size": launch.problem_size,
        "label": launch.label,
        "version": launch.version,
        "rank": launch.rank,
        "annotation": trial and trial.annotation,
        "settings": trial and trial.settings,
        "trial": trial and trial.run,
        "shortest_ns": shortest,
        "longest_ns": longest,
        "rounding_ns": launch.duration_step_ns,
        "source_suffixes": " ".join(launch.source_suffixes) or None,
        "python": capture.python or None,
        "tool": capture.tool,
        "tool_version": capture.version,
        "clock_control": capture.clock_control,
        "cache_control": capture.cache_control,
        "replay_mode": capture.replay_mode,
    }
