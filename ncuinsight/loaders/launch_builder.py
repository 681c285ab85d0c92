"""A launch while it is being read, and its completion into the model's Launch."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from ncuinsight.loaders.formats.ncu_advice import add_stated_metrics
from ncuinsight.loaders.values.headings import Identity
from ncuinsight.loaders.values.locale_numbers import whole_numbers
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.names.languages import is_python, marks_failed_annotation
from ncuinsight.model.names.spelling import is_mangled, kernel_name
from ncuinsight.model.profile import NSIGHT_PYTHON, Capture, Launch, NcuAdvice, Trial

Shape = tuple[int, int, int]
Kind = Literal["kernel", "range", "graph", "command-list"]

_KINDS: dict[str, Kind] = {"range": "range", "graph": "graph", "cmdlist": "command-list"}
_GROUPED_COUNT = re.compile(r"\d{1,3}(?:[,. '’\u00a0\u202f]\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}")
LARGEST_BLOCK = 1024


class LaunchBuilder(Struct):
    kernel: str = ""
    name_quality: int = 0
    number: int | None = None  # its ID in ncu's CSV
    mangled: str | None = None
    kind: Kind | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    ranks: dict[str, int] = field(default_factory=dict)  # only where a better spelling may yet come
    with_own_unit: frozenset[str] = frozenset()  # the metrics whose cell ended in a unit
    not_a_number: bool = False
    failed: bool = False
    invocations: int = 1
    device: str | None = None
    host: str | None = None
    program: str = ""
    process: str = ""
    python: bool = False
    compute_capability: tuple[int, int] | None = None
    block: Shape | None = None
    grid: Shape | None = None
    nvtx: tuple[str, ...] = ()
    source_suffixes: tuple[str, ...] = ()
    problem_size: str | None = None
    caption: tuple[str, ...] = ()  # the headings and the line above its table or paste
    block_number: int = 0  # which fenced block of the file it is in
    label: str = ""
    side_by_side: bool = False  # does its table set it out as one of several versions?
    version: int | None = None
    rank: str | None = None
    device_index: int | None = None
    trial: Trial | None = None
    duration_step_ns: float = 0.0
    advice: list[NcuAdvice] = field(default_factory=list)

    def identify(self, role: Identity, text: str) -> None:
        text = text.strip()
        if not text or text.casefold() in {"n/a", "-", "nan"}:
            return
        match role:
            case Identity.ID if text.isdecimal():
                self.number = int(text[:9])
            case Identity.PROGRAM:
                self.program, self.python = text, is_python(text)
            case Identity.PROCESS:
                self.process = text
            case Identity.HOST:
                self.host = text
            case Identity.DEVICE if not text.isdigit():
                self.device = _device_name(text) or self.device
            case Identity.DEVICE if text.isdecimal():
                self.device_index = int(text[:9])
            case Identity.NVTX_SUMMARY:
                self.nvtx = tuple(entry.rsplit(":", 6)[0] for entry in text.split('"')[1::2] or [text])
            case Identity.CC:
                self.compute_capability = parse_compute_capability(text)
            case Identity.BLOCK:
                self.block = parse_shape(text, largest=LARGEST_BLOCK)
            case Identity.GRID:
                self.grid = parse_shape(text)
            case Identity.NVTX:
                self.nvtx += self.enter(_nvtx_ranges(text, numbered=False))
            case Identity.NVTX_START_END:
                self.nvtx = self.enter(_nvtx_ranges(text, numbered=True)) + self.nvtx
            case Identity.INVOCATIONS:
                self.invocations = max(1, (parse_shape(text) or (1,))[0])
            case Identity.MANGLED | Identity.LOOSE_NAME | Identity.FUNCTION | Identity.KERNEL | Identity.FULL_NAME:
                self._name(role, text)

    def enter(self, ranges: Sequence[tuple[str, str]]) -> tuple[str, ...]:
        """The names of these NVTX ranges, given with their domains. One of nsight-python's is an annotation."""
        for domain, name in ranges:
            if domain == NSIGHT_PYTHON:
                self.trial = Trial(name)
        return tuple(name for _, name in ranges)

    def _name(self, role: Identity, text: str) -> None:
        if role is Identity.MANGLED or is_mangled(text):
            self.mangled = text
        if role.value > self.name_quality and not (text.endswith("..") and self.kernel):
            self.kernel, self.name_quality = text, role.value

    def build(self, source: str, index: int, capture: Capture) -> Launch:
        metrics = self.metrics
        block, grid = self._shape("block", self.block), self._shape("grid", self.grid)
        failed = self.failed or block == (0, 0, 0) or (self.not_a_number and not self._measured_anything())
        failed |= self.trial is not None and marks_failed_annotation(self.kernel)
        if "cc_major" in metrics and "cc_minor" in metrics:
            self.compute_capability = int(metrics["cc_major"]), int(metrics["cc_minor"])
        if "device_index" in metrics:
            self.device_index = int(metrics["device_index"])
        low, high = metrics.get("duration_min"), metrics.get("duration_max")
        if not failed:
            add_stated_metrics(metrics, self.advice)
        for key in list(metrics) if failed else metrics.keys() - CATALOGUE.keys():
            del metrics[key]
        return Launch(
            kernel=kernel_name(self.kernel),
            metrics=metrics,
            source=source,
            index=index,
            mangled=self.mangled,
            kind=self.kind or _KINDS.get(self.kernel, "kernel"),
            failed=failed,
            invocations=self.invocations,
            device=self.device,
            compute_capability=self.compute_capability,
            block=block if block and all(block) else None,
            grid=grid if grid and all(grid) else None,
            nvtx=self.nvtx,
            source_suffixes=self.source_suffixes,
            problem_size=self.problem_size,
            label=self.label or None,
            version=self.version,
            rank=self.rank,
            trial=self.trial,
            device_index=self.device_index,
            duration_step_ns=0.0 if failed else self.duration_step_ns,
            duration_range_ns=None if failed or low is None or high is None else (low, high),
            advice=() if failed else tuple(self.advice),
            capture=capture,
        )

    def _shape(self, name: str, printed: Shape | None) -> Shape | None:
        """Also fills in the size, where the file gives only the shape."""
        shape = printed
        if f"{name}_x" in self.metrics:
            x, y, z = (int(self.metrics.get(f"{name}_{axis}", 1)) for axis in "xyz")
            shape = x, y, z
        if shape and all(shape) and max(shape) < 2**63:
            self.metrics.setdefault(f"{name}_size", float(math.prod(shape)))
        return shape

    def _measured_anything(self) -> bool:
        """A failed launch can still show the device's constants and its own shape."""
        names = (CATALOGUE[key].ncu_names[0] for key in self.metrics if key in CATALOGUE)
        return any(not name.startswith(("launch__", "device__", "profiler__", "sm__maximum")) for name in names)


def parse_shape(text: str, largest: float = math.inf) -> Shape | None:
    """From "(16, 16, 1)", "16x16" or a plain count, which may be grouped: "4,096" is not 4 by 96."""
    text = re.sub(r"(?<=\d)[.,](?:00?|0000+)$", "", text)
    if _GROUPED_COUNT.fullmatch(text):
        count = whole_numbers("".join(filter(str.isdigit, text)))[0]
        return (count, 1, 1) if count <= largest else None
    if re.fullmatch(r"\d{1,3}(?:[.,]\d+)?[eE]\+?\d\d?", text):
        return round(float(text.replace(",", "."))), 1, 1
    if not re.fullmatch(r"[(\[{]? *\d+(?:[ ,;xX×*]+\d+){0,2} *[)\]}]?(?: threads| blocks)?", text):
        return None
    x, y, z = [*whole_numbers(text), 1, 1, 1][:3]
    return x, y, z


def parse_compute_capability(text: str) -> tuple[int, int] | None:
    """From "8.6", "8,6", "sm_86", "86", or "9", which is what a spreadsheet leaves of 9.0."""
    text = text.casefold()
    if re.fullmatch(r"\d[.,]\d+e[-+]?\d\d?", text):
        text = f"{float(text.replace(',', '.')):.1f}"
    if dotted := re.fullmatch(r"(?:cc ?|sm[_ ]?)?(\d\d?)[.,](\d)0*", text):
        return int(dotted[1]), int(dotted[2])
    if re.fullmatch(r"[1-9]|1[0-2]", text):
        return int(text), 0
    joined = re.fullmatch(r"(?:sm[_ ]?|compute_)?(\d\d?)(\d)[af]?", text)
    return (int(joined[1]), int(joined[2])) if joined else None


def _nvtx_ranges(cell: str, *, numbered: bool) -> list[tuple[str, str]]:
    """Each is quoted, as a number for a start/end range, a domain, a name that may hold colons, and six attributes."""
    entries = cell.split('"')[1::2] or [cell]
    if numbered:
        entries = [entry.partition(":")[2] for entry in entries]
    return [(domain, rest.rsplit(":", 6)[0]) for domain, _, rest in (entry.partition(":") for entry in entries)]


def _device_name(text: str) -> str | None:
    """Without nvprof's device number."""
    if re.search(r"[A-Za-z]", text):
        return re.sub(r" \(\d+\)$", "", text)
    return None
