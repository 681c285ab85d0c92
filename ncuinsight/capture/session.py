"""One capture: a survey of all launches, a full capture of those that matter, and the real time of a marked step."""

import json
import math
import re
import shlex
import shutil
import statistics
import time
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from msgspec import Struct, field
from msgspec.structs import replace

from ncuinsight.capture import marker, running
from ncuinsight.capture.choosing import Choice, choose_launches
from ncuinsight.capture.commands import SURVEY, Scope, full_options
from ncuinsight.capture.sharing import shareable
from ncuinsight.errors import InputError
from ncuinsight.loaders import load
from ncuinsight.loaders.binary.container import outline_of
from ncuinsight.loaders.formats.profiler_log import remedy_for
from ncuinsight.loaders.formats.torch_trace import GPU_CATEGORIES
from ncuinsight.model.names.languages import is_python, language_of
from ncuinsight.model.quantities import counted
from ncuinsight.sanitise import quoted

_LONGEST_SURVEY_S = {True: 60, False: 20}  # of a marked region, and of the rest; a launch takes 40 ms
_QUIET_S = 10
_PROGRAM_FAILED = re.compile(r"application returned an error code \((-?\d+)\)")
_ERROR = re.compile(r"(?m)^==ERROR== *(.+)")
_SHOWN_LINES = 15


class Session(Struct):
    """`say` tells the user of a stage, and `show` of the progress within it. All files are kept in `folder`."""

    ncu: str
    program: Sequence[str]
    scope: Scope
    source: bool
    deadline: float
    folder: Path
    say: Callable[[str], None]
    show: Callable[[str], None]
    interrupted: bool = False
    timeline: dict[str, Any] = field(default_factory=dict)
    _step: int = marker.PROFILED_STEP

    def capture(self, top: int) -> None:
        """Run each stage that there is time for. Raises InputError where not one launch could be timed."""
        try:
            self._survey()
            if self._step_times() and self._may_go_on():
                self._time_steps()
            if top and self._may_go_on():
                self._capture_in_full(choose_launches(load(self._report("survey"), machine_code=False).launches, top))
            elif top and not self.interrupted:
                self.say("Warning: no time was left to capture any kernel in full; raise --budget.")
        except KeyboardInterrupt:
            self.interrupted = True
            if not self._count("survey"):
                raise

    def write(self, file: IO[bytes]) -> str:
        """Write the archive, and say what it holds."""
        program = "python" if is_python(shlex.join(self.program)) else "program"
        options = shlex.join(replace(self.scope, nvtx=self.scope.nvtx and "range").options)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, measured in (("survey", SURVEY), ("kernels", full_options(source=self.source))):
                if self._count(name):
                    command = f"ncu {options} {shlex.join(measured)} {program}"
                    report = shareable(self._report(name), command, with_code=name == "kernels")
                    archive.writestr(self._report(name).name, report)
            if self.timeline:
                archive.writestr("timeline.json", json.dumps({"traceEvents": [], **self.timeline}))
        if not self._count("kernels"):
            return "the kernels' names and times"
        return f"the kernels' counters{', source files' if self.source else ''} and compiled code"

    def _survey(self) -> None:
        """Look for a marked region first. Only a run can tell if the program has one."""
        marked = self.scope.marked
        self.say(f"Timing each launch{' in the marked region; if there is none, --whole saves this run' * marked}.")
        ending = self._profile("survey", SURVEY, 0.4 if marked else 0.7)
        if self._count("survey"):
            if ending.status:
                self.say(f"Warning: {self._failure(ending.status)}")
            if ending.status != 0:
                self.timeline["cutShort"] = True
        elif ending.interrupted:
            raise KeyboardInterrupt
        elif ending.status:
            raise self._failure(ending.status)
        elif 0 < (steps := len(self._step_times())) < self._step and ending.status == 0:
            self.say(f"Warning: the step ran only {counted(steps, 'time')}, so it may not be warm; put it in a loop.")
            self._step = steps
            self._survey()
        elif marked and not steps:
            found = "It has none" if ending.status == 0 else "None came in time"
            self.say(f"{found}, so set-up and warm-up count too; a mark, --nvtx or --skip leaves them out.")
            self.scope = replace(self.scope, marked=False)
            self._survey()
        elif ending.status is None:
            raise InputError(self._name, "it launched no kernel within the time budget", "raise --budget")
        else:
            remedy = "check its arguments, its marks, and any --nvtx or --skip"
            raise InputError(self._name, "it launched no kernel that ncu was to look at", remedy)

    def _time_steps(self) -> None:
        self.say("Timing the step without ncu.")
        limit = time.monotonic() + 0.4 * (self.deadline - time.monotonic())
        self._run(self.program, 0, lambda: time.monotonic() < limit)
        for trace in sorted(self.folder.glob("steps/*.trace"))[:1]:
            with suppress(ValueError):  # the time was up while it was being written
                self.timeline["traceEvents"] = gpu_events(trace)
        covered = self.timeline.get("traceEvents") or not self.timeline.get("cutShort")
        if covered and (warm := self._step_times()[marker.PROFILED_STEP - 1 :]):
            self.timeline["stepTimeNs"] = statistics.median(warm)

    def _capture_in_full(self, choice: Choice) -> None:
        self.say(f"Capturing {counted(len(choice.groups), 'kernel')} in full.")
        options = (*full_options(source=self.source), "--kernel-name-base", "mangled", "--kernel-id", choice.kernel_id)
        ending = self._profile("kernels", (*options, "--launch-count", str(choice.launches), "--kill", "yes"), 1)
        captured = self._check_kernels(choice) if self._count("kernels") else 0
        if captured == len(choice.groups) or ending.interrupted:
            return
        if ending.status is None:
            self.say("Warning: the time was up before all of them were captured; raise --budget.")
        elif ending.status and self._count("kernels") < choice.launches:
            self.say(f"Warning: {self._failure(ending.status)}")
        else:
            remedy = "fix the program's seeds and inputs, and turn autotuning off"
            self.say(f"Warning: this run launched other kernels than the last, so some have only a time; {remedy}.")

    def _check_kernels(self, choice: Choice) -> int:
        """Count the chosen kernels that the run found. With none, its launches would count beside the survey's."""
        launches = load([self._report("survey"), self._report("kernels")]).launches
        lent = {launch.index: launch for launch in launches if launch.profiled_as}
        tables = [launch.table for launch in lent.values() if launch.table and language_of(launch) == "cuda"]
        if tables and not any(row.source for table in tables for row in table.instructions):
            self.say("Warning: the kernels have no line information; build with `nvcc -lineinfo` to see the lines.")
        if not lent:
            self._report("kernels").unlink()
        return sum(any(launch.index in lent for launch in group.launches) for group in choice.groups)

    def _profile(self, name: str, options: Sequence[str], share: float) -> running.Ending:
        """Run ncu. The program has this share of the time left to reach its first launch."""
        start = time.monotonic()
        left_s = self.deadline - running.GRACE_S - start
        limit, latest, launches = start + share * left_s, math.inf, 0
        surveys, marked = name == "survey", self.scope.marked
        log = self.folder / "ncu.log"
        log.write_text("")

        def go_on() -> bool:
            nonlocal limit, latest, launches
            now, seen = time.monotonic(), log.read_bytes().count(b"==PROF== Profiling")
            if seen and not launches and surveys:
                limit = min(start + 0.7 * left_s, now + max(1, left_s / 300) * _LONGEST_SURVEY_S[marked])
            if seen > launches:
                latest, launches = now, seen
            self.show(f"{counted(launches, 'launch', 'launches')} in {now - start:.0f} s")
            # A program may go on long after its marked region. One with marked steps ends by itself.
            is_over = surveys and marked and now > latest + _QUIET_S and not self._step_times()
            return now < limit and not is_over

        files = ("--log-file", str(log), "--force-overwrite", "--export", str(self._report(name)))
        return self._run((self.ncu, *self.scope.options, *options, *files, *self.program), self._step, go_on)

    def _run(self, command: Sequence[str], step: int, go_on: Callable[[], bool]) -> running.Ending:
        shutil.rmtree(steps := self.folder / "steps", ignore_errors=True)
        steps.mkdir()
        request = {marker.NOTES: str(steps), marker.STEP: str(step)} if self.scope.marked else {}
        ending = running.run(command, request, self.folder / "output.log", go_on)
        self.interrupted |= ending.interrupted
        return ending

    def _failure(self, status: int) -> InputError:
        """Tell ncu's failure from the program's, whose last lines are shown."""
        printed = (self.folder / "output.log").read_text(errors="replace")
        errors = _ERROR.findall((self.folder / "ncu.log").read_text(errors="replace") + printed)
        if any("unrecognised option" in error for error in errors):
            return InputError("ncu", "it is too old", "use Nsight Compute 2024.4 or later")
        if own := [error for error in errors if not _PROGRAM_FAILED.search(error)]:
            return InputError("ncu", f"it failed with {quoted(own[0], 400)}", remedy_for(own))
        for line in printed.splitlines()[-_SHOWN_LINES:]:
            self.say(f"  | {line}")
        return InputError(self._name, f"it failed with status {status}", "make it run cleanly without ncu first")

    def _step_times(self) -> list[int]:
        """Give those of one process: in a job's ranks, the steps take equally long."""
        notes = sorted(self.folder.glob("steps/*.times"))
        return [int(time_ns) for file in notes[:1] for time_ns in file.read_text().split()]

    def _may_go_on(self) -> bool:
        return not self.interrupted and time.monotonic() < self.deadline - running.GRACE_S

    def _report(self, name: str) -> Path:
        return self.folder / f"{name}.ncu-rep"

    def _count(self, name: str) -> int:
        return outline_of(self._report(name)).results if self._report(name).exists() else 0

    @property
    def _name(self) -> str:
        return Path(self.program[0]).name


def gpu_events(trace: Path) -> list[dict[str, Any]]:
    """Keep what ran on the GPU, and when. The rest of a trace names hosts, files and the command."""
    return [
        {key: event[key] for key in ("ph", "cat", "name", "ts", "dur")}
        | {"args": {key: value for key, value in event.get("args", {}).items() if key in ("grid", "block", "device")}}
        for event in json.loads(trace.read_text(errors="replace"))["traceEvents"]
        if event.get("cat") in GPU_CATEGORIES
    ]
