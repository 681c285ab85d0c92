"""What `-Xptxas -v` and `-Xnvlink -v` print, and which launch each entry belongs to."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ncuinsight.loaders.launch_builder import parse_compute_capability
from ncuinsight.model.names.spelling import kernel_name, name_key, parameter_key
from ncuinsight.model.profile import UNNAMED_KERNEL, Build, Launch

_TOOL = re.compile(r"\b(ptxas|nvlink)(?:\.exe)?\s*(?:: )?info\s*:\s*(.*)")
# Where a line was wrapped, the space at the break may be gone.
_ENTRY, _PROPERTIES, _FRAME, _REGISTERS, _BARRIERS, _SHARED, _TARGET = (
    re.compile(pattern.replace(" ", " ?"))
    for pattern in (
        r"Compiling entry function ['\u2018\"]([^'\u2019\"]+)['\u2019\"](?: for ['\u2018\"](\w+))?",
        r"Function properties for ['\u2018]?([^'\u2019]+)",
        r"\b(\d{1,9}) bytes stack frame, (\d{1,9}) bytes spill stores, (\d{1,9}) bytes spill loads",
        r"[Uu]sed (\d{1,9}) registers",
        r"used (\d{1,9}) barriers",
        r"\b(\d{1,9})(?:\+(\d{1,9}))? bytes smem",
        r"\(target: (\w+)\)",
    )
)
_RESERVED_BYTES = 1024


class BuildLog:
    """Sees every line of a file, as a compiler's output can be anywhere in a job's log."""

    def __init__(self, source: str) -> None:
        self.builds: list[Build] = []
        self._source = source
        self._entries: dict[str, Build] = {}  # begun, and still without their registers
        self._described = ""
        self._frames: dict[str, tuple[int, int, int]] = {}
        self._places: defaultdict[str, list[int]] = defaultdict(list)

    def feed(self, line: str) -> bool:
        if "stack frame" not in line and not ("info" in line and ("ptxas" in line or "nvlink" in line)):
            return False
        if frame := _FRAME.search(line):
            self._frames[self._described] = int(frame[1]), int(frame[2]), int(frame[3])
        if not (found := _TOOL.search(line)):
            return frame is not None
        tool, text = found.groups()
        if entry := _ENTRY.match(text):
            self._entries.pop(entry[1], None)
            self._entries[entry[1]] = self._new_build(entry[1], entry[2])
            self._described = entry[1]
        elif described := _PROPERTIES.match(text):
            self._described = described[1].strip()
        elif used := _REGISTERS.match(text):
            (self._add_compiled if tool == "ptxas" else self._add_linked)(int(used[1]), text)
        return True

    def _new_build(self, mangled: str, target: str | None) -> Build:
        return Build(kernel_name(mangled), mangled, self._source, parse_compute_capability(target or ""))

    def _append(self, build: Build) -> None:
        self._places[build.mangled].append(len(self.builds))
        self.builds.append(build)

    def _add_compiled(self, registers: int, text: str) -> None:
        # A parallel build interleaves its entries, and a callee's properties can come between an entry's lines.
        if self._described in self._entries:
            mangled = self._described
        else:
            mangled = next(reversed(self._entries), self._described)
        build = self._entries.pop(mangled, None) or self._new_build(mangled, None)
        if frame := self._frames.pop(build.mangled, None):
            build = replace(build, stack_bytes=frame[0], spill_store_bytes=frame[1], spill_load_bytes=frame[2])
        self._append(_with_resources(replace(build, registers=registers), text))
        self._described = ""

    def _add_linked(self, registers: int, text: str) -> None:
        target = _TARGET.search(text)
        linked = self._new_build(self._described, target[1] if target else None)
        for place in reversed(self._places[linked.mangled]):
            build = self.builds[place]
            if build.linked_registers is None and linked.compute_capability in {None, build.compute_capability}:
                self.builds[place] = _as_linked(build, registers, text)
                return
        self._append(_as_linked(linked, registers, text))


def _as_linked(compiled: Build, registers: int, text: str) -> Build:
    build = _with_resources(replace(compiled, linked_registers=registers), text)
    own_bytes = build.shared_bytes - _RESERVED_BYTES
    # For Hopper alone, nvlink counts the driver's reserve in a kernel's shared memory.
    if build.compute_capability == (9, 0) and own_bytes >= compiled.shared_bytes:
        return replace(build, shared_bytes=own_bytes)
    return build


def _with_resources(build: Build, text: str) -> Build:
    if shared := _SHARED.search(text):
        # Before Fermi, "40+16 bytes smem" meant 40 bytes, of which the system used 16.
        build = replace(build, shared_bytes=int(shared[1]))
    if barriers := _BARRIERS.search(text):
        build = replace(build, barriers=int(barriers[1]))
    return build


def join_builds(launches: Sequence[Launch], builds: Sequence[Build]) -> tuple[tuple[Launch, ...], list[str]]:
    """The launches with their builds, and the kernels for which several builds fit equally well."""
    by_name: defaultdict[str, list[Build]] = defaultdict(list)
    for build in builds:
        if build.kernel != UNNAMED_KERNEL:
            by_name[name_key(build.kernel)].append(build)
    if not by_name:
        return tuple(launches), []
    joined, undecided = [], {}
    for launch in launches:
        own = _builds_of_kernel(launch, by_name.get(name_key(launch.kernel), []))
        trials = _trial_builds(launch, own)
        launch = replace(launch, trial_builds=trials) if trials else launch
        fitting = _best_fits(launch, [build for build in own if build not in trials])
        if len({replace(build, source="") for build in fitting}) > 1:
            undecided[launch.kernel] = True
        elif fitting:
            launch = replace(launch, build=fitting[0])
        joined.append(launch)
    return tuple(joined), list(undecided)


def _builds_of_kernel(launch: Launch, builds: list[Build]) -> list[Build]:
    if launch.mangled and any(build.mangled == launch.mangled for build in builds):
        builds = [build for build in builds if build.mangled == launch.mangled]
    if device := launch.compute_capability:
        # Code built for another generation is compiled again by the driver, with other registers.
        builds = [build for build in builds if (build.compute_capability or device)[0] == device[0]]
    return _narrowed(
        builds,
        lambda build: parameter_key(build.kernel) == parameter_key(launch.kernel),
        lambda build: build.compute_capability == launch.compute_capability,
    )


def _trial_builds(launch: Launch, builds: list[Build]) -> tuple[Build, ...]:
    """Those with fewer registers than the launch. A lone one that does not spill may be its own, before linking."""
    registers = launch.get("registers_per_thread") or 0
    fewer = [build for build in builds if 0 < (build.linked_registers or build.registers or 0) < registers]
    if len(fewer) == len(builds) and len({build.registers for build in builds}) == 1:
        return tuple(build for build in fewer if build.spill_store_bytes and not build.linked_registers)
    return tuple(fewer)


def _best_fits(launch: Launch, builds: list[Build]) -> list[Build]:
    folder = launch.source.rpartition("/")[0]
    return _narrowed(
        builds,
        lambda build: (build.linked_registers or build.registers) == launch.get("registers_per_thread"),
        lambda build: build.source == launch.source,
        lambda build: build.source.rpartition("/")[0] == folder,
    )


def _narrowed(builds: list[Build], *tests: Callable[[Build], bool]) -> list[Build]:
    """Narrows by each test in turn, as long as something is left."""
    for fits in tests:
        builds = list(filter(fits, builds)) or builds
    return builds
