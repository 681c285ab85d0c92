"""What ran on the GPU, from the Chrome trace that torch.profiler exports. `ncuinsight capture` adds two keys to one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import DecodeError, Meta, Raw, Struct, json

from ncuinsight.errors import InputError
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.model.names.spelling import is_mangled
from ncuinsight.model.profile import TORCH_PROFILER, Capture, Launch, Notice, Profile, Timeline

GPU_CATEGORIES = ("kernel", "gpu_memcpy", "gpu_memset")
_OF_A_KERNEL = (b'"grid"', b'"block"', b'"device"')
_HEAD_BYTES = 2**16  # the devices' properties come first


class _Event(Struct):
    cat: str = ""
    name: str = ""
    ts: float = math.nan  # microseconds
    dur: float = math.nan
    args: Raw = Raw(b"{}")

    def __post_init__(self) -> None:
        """A launch's shape tells a kernel whatever its category is called. Skipping one would change every share."""
        args = bytes(self.args)
        self.cat = "kernel" if all(key in args for key in _OF_A_KERNEL) else self.cat.lower()
        if self.cat in GPU_CATEGORIES and not (self.name and math.isfinite(self.ts) and 0 <= self.dur < math.inf):
            raise ValueError("an event on the GPU has no name, start or duration")


class _Kernel(Struct):
    grid: tuple[int, int, int] | None = None
    block: tuple[int, int, int] | None = None
    device: int | None = None


class _Device(Struct):
    id: int | None = None
    name: str | None = None


class _Trace(Struct, rename="camel"):
    trace_events: list[_Event]
    device_properties: tuple[_Device, ...] = ()
    step_time_ns: Annotated[float, Meta(gt=0)] | None = None
    cut_short: bool = False


def is_trace(path: Path) -> bool:
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    return head.lstrip().startswith(b"{") and b'"traceEvents"' in head


def read_trace(path: Path, source: str) -> Profile:
    try:
        trace = json.decode(path.read_bytes(), type=_Trace, strict=False)
        events = sorted((event for event in trace.trace_events if 0 < event.dur < math.inf), key=lambda event: event.ts)
        kernels = [event for event in events if event.cat == "kernel"]
        gpus = {device.id: device.name for device in trace.device_properties}
        launches = tuple(_launch(event, source, index, gpus) for index, event in enumerate(kernels))
    except (DecodeError, UnicodeDecodeError) as error:
        cause = f"this trace is cut short or damaged ({error})"
        raise InputError(source, cause, "write it again with `export_chrome_trace`") from None
    if not (launches or trace.step_time_ns or trace.cut_short):
        raise InputError(source, "this trace holds no kernels", "record it with `ProfilerActivity.CUDA`")
    on_gpu = [event for event in events if event.cat in GPU_CATEGORIES]
    steps = {event.name for event in events if event.name.startswith("ProfilerStep#")}
    timeline = Timeline(step_ns=trace.step_time_ns)
    if launches:
        span_ns = 1000 * (max(event.ts + event.dur for event in on_gpu) - on_gpu[0].ts)
        waits = list(_waits(on_gpu))
        busy_ns = span_ns - sum(wait_ns for wait_ns, _ in waits)
        timeline = Timeline(launches, len(steps) or 1, busy_ns, span_ns, trace.step_time_ns, max(waits, default=None))
    cut = Notice("truncated", f"{source}: the program was stopped early, so only its first launches count.")
    return Profile(launches, warnings=(cut,) if trace.cut_short else (), sources=(source,), timeline=timeline)


def _launch(event: _Event, source: str, index: int, gpus: Mapping[int | None, str | None]) -> Launch:
    kernel = json.decode(event.args, type=_Kernel)
    builder = LaunchBuilder(event.name, grid=kernel.grid, block=kernel.block, device_index=kernel.device)
    builder.device = gpus.get(kernel.device)
    builder.mangled = event.name if is_mangled(event.name) else None
    builder.metrics["duration_ns"] = round(1000 * event.dur)
    return builder.build(source, index, Capture(TORCH_PROFILER, python=True))


def _waits(events: Sequence[_Event]) -> Iterator[tuple[float, str]]:
    """Give each stretch in which no stream is busy, with the name of what ends it."""
    until = events[0].ts
    for event in events:
        if event.ts > until:
            yield 1000 * (event.ts - until), event.name
        until = max(until, event.ts + event.dur)
