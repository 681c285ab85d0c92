"""Finds the counters behind a figure, so that a reader can check it against the capture."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.code import Code
from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.findings import Evidence
from ncuinsight.model.results import KernelResult
from ncuinsight.perf.limits import limits_of
from ncuinsight.perf.roofline import roofline_of
from ncuinsight.perf.run import DERIVED, Run

CODE = "machine code"  # stands among the keys for the counters of each instruction
_KEYS = {metric.title: key for key, metric in CATALOGUE.items()}
_NOTABLE_WAIT = 0.03  # of all waiting
_ACTIVE_SHARE = ("sm_active_cycles", "elapsed_cycles")
_ISSUING_SHARE = ("scheduler_active_cycles", "elapsed_cycles")
_BESIDE = {
    "issue_active_pct": ("stall_dispatch_stall", "stall_not_selected"),
    "l2_throughput_max_pct": ("l2_throughput_pct",),
    "l2_tags_max_pct": ("l2_tags_pct",),
}


class _Watched(Mapping[str, float]):
    """A launch's metrics, which note those that are read."""

    def __init__(self, metrics: Mapping[str, float]) -> None:
        self._metrics, self.read = metrics, dict[str, float]()

    def __getitem__(self, key: str) -> float:
        return self.read.setdefault(key, self._metrics[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)


class _WatchedRun(Run, frozen=True):
    @property
    def code(self) -> Code | None:
        code = super().code
        if code and isinstance(self.launch.metrics, _Watched):
            self.launch.metrics.read[CODE] = 1
        return code


def behind_figure(figure: Evidence, kernel: KernelResult) -> list[str]:
    """Give the catalogue's keys; none for a figure that is not this run's, or that comes from a model."""
    measure = DERIVED.get(figure.title) or _KEYS.get(figure.title)
    if measure is None or [one.value for one in Run(kernel.launch).evidence(measure)] != [figure.value]:
        return []
    if isinstance(measure, str):
        return _with_share(measure, figure.value, kernel)
    return _trace(measure.compute, kernel)


def behind_load(load: UnitLoad, kernel: KernelResult) -> list[str]:
    """With the counters that its roof depends on, and beside L2's busiest slice the average one."""
    return [*_with_share(load.key, load.load_pct, kernel), *_BESIDE.get(load.key, ())]


def behind_roofline(kernel: KernelResult) -> list[str]:
    return _trace(roofline_of, kernel)


def list_values(keys: Iterable[str], kernels: Iterable[KernelResult]) -> list[tuple[str, str]]:
    """Give ncu's name for each counter, and its value in each run with every digit that matters."""
    launches, rows = [kernel.launch for kernel in kernels], []
    for key in dict.fromkeys(keys):
        values = [launch.metrics.get(key) for launch in launches]
        if any(value is not None for value in values):
            texts = ("n/a" if value is None else f"{round(value, 3):,.15g}" for value in values)
            rows.append((CATALOGUE[key].ncu_names[0], f"{' → '.join(texts)} {CATALOGUE[key].unit}".strip()))
    return rows


def _with_share(key: str, value: float, kernel: KernelResult) -> list[str]:
    """ncu rates some units over their active cycles, and we over the whole kernel."""
    if value == kernel.launch.get(key):
        return [key]
    by_scheduler = key == "issue_active_pct" and kernel.launch.has(*_ISSUING_SHARE)
    return [key, *(_ISSUING_SHARE if by_scheduler else _ACTIVE_SHARE)]


def _trace(compute: Callable[[Run], object], kernel: KernelResult) -> list[str]:
    """Work the figure out again and see what it reads, which no list kept by hand would stay true to.

    Counters at zero are left out, as are the short waits that only add to a total.
    """
    metrics = _Watched(kernel.launch.metrics)
    compute(_WatchedRun(replace(kernel.launch, metrics=metrics), informed=limits_of(kernel.launch)))
    least_wait = _NOTABLE_WAIT * sum(kernel.launch.stalls.values())
    notable = [key for key, value in metrics.read.items() if value > (least_wait if key.startswith("stall_") else 0)]
    return notable or list(metrics.read)
