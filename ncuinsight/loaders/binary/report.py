"""Binary reports: .ncu-rep, and .ncu-repz once it is unpacked."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ncuinsight.errors import CAPTURE, COPY_AGAIN, InputError
from ncuinsight.loaders.binary.container import outline_of
from ncuinsight.loaders.binary.slices import slices, write_blocks
from ncuinsight.loaders.binary.timelines import CLOCK_METRICS, SAMPLED_METRICS, bin_timelines
from ncuinsight.loaders.binary.worker import Json
from ncuinsight.loaders.binary.worker_pool import Workers
from ncuinsight.loaders.instructions import COUNTERS, Row, build_table
from ncuinsight.loaders.launch_builder import Kind, LaunchBuilder
from ncuinsight.loaders.opcodes import BARE, SUMS, WITH_MODIFIERS, add_up_opcodes
from ncuinsight.loaders.sources.files import Scratch
from ncuinsight.loaders.values.fields import WORKING_NAMES
from ncuinsight.model.catalogue import CATALOGUE, STALL_TITLES
from ncuinsight.model.instructions import InstructionTable
from ncuinsight.model.names.languages import may_be_triton
from ncuinsight.model.profile import Launch, NcuAdvice, Notice, Profile

if TYPE_CHECKING:
    from concurrent.futures import Future

_METRICS = {key: metric.ncu_names for key, metric in CATALOGUE.items() if key not in SUMS}
_METRICS |= {key: (name,) for name, key in WORKING_NAMES.items()}
_SAMPLED_REASONS = {reason: reason for reason in STALL_TITLES}
_SAMPLED_REASONS |= {"no_instructions": "no_instruction", "warpgroup_arrive": "gmma"}
_INSTRUCTION_COUNTS = {counter.metric: key for key, counter in COUNTERS.items()}
_KINDS: dict[int, Kind] = {0: "kernel", 1: "range", 2: "command-list", 3: "graph"}
_LINK = re.compile(r"@url:([^@:]*):([^@]*)@")
_MARKUP = re.compile(r"@\w+:[^@:]*:([^@]*)@")
# Below this, starting another process costs more than it saves.
_BYTES_WORTH_A_WORKER = 16 * 2**20
# Opening a report takes time in proportion to its size, and every fresh process pays it again.
_LARGEST_OPENED_WHOLE_BYTES = 256 * 2**20
_SLICE_BYTES = 12 * 2**20


class BinaryReport:
    """Starts reading at once, in the background."""

    def __init__(self, source: str, path: Path, scratch: Scratch, workers: Workers) -> None:
        self.source, self._scratch, self._workers = source, scratch, workers
        self._outline = outline_of(path)
        if not self._outline.results:
            if self._outline.whole:
                raise InputError(source, "the report holds no launches: none was profiled, or it is cut short", CAPTURE)
            raise InputError(source, "the report is cut short or damaged before its first launch ends", COPY_AGAIN)
        blocks = self._outline.blocks
        request = {"read": "launch", "metrics": _METRICS, "opcodes": (BARE, WITH_MODIFIERS)}
        # The library finds nothing at all in a report with a damaged end.
        self._path = scratch.as_report(path) if self._outline.whole else write_blocks(path, blocks, scratch.new_path())
        if blocks[-1].end > _LARGEST_OPENED_WHOLE_BYTES:
            self._parts = [
                self._submit(workers, write_blocks(path, chosen, scratch.new_path()), indices, request)
                for chosen, indices in slices(blocks, _SLICE_BYTES)
            ]
        else:
            parts = min(workers.count, math.ceil(blocks[-1].end / _BYTES_WORTH_A_WORKER))
            every, size = range(self._outline.results), math.ceil(self._outline.results / parts)
            self._parts = [self._submit(workers, self._path, every[at : at + size], request) for at in every[::size]]

    def profile(self, progress: Callable[[int, int], None]) -> Profile:
        answers: list[Any] = []
        progress(0, self._outline.results)
        for part in self._parts:
            answers += part.result()
            progress(len(answers), self._outline.results)
        self._parts = []
        capture = self._outline.capture
        launches = tuple(
            _builder(answer).build(self.source, index, capture)
            for index, answer in enumerate(answers)
            if answer and answer["metrics"]
        )
        if not launches:
            cause = "the report is damaged, or too new for the installed ncu-report: no launch in it can be read"
            raise InputError(self.source, cause, f"{COPY_AGAIN}, or run `pip install --upgrade ncu-report`")
        warnings: tuple[Notice, ...] = ()
        if not self._outline.whole or len(launches) < len(answers):
            message = f"{self.source}: the report is cut short or damaged; whole launches kept: {len(launches)}."
            warnings = (Notice("truncated", message),)
        return Profile(self._with_source_suffixes(launches), warnings=warnings, sources=(self.source,))

    def _with_source_suffixes(self, launches: tuple[Launch, ...]) -> tuple[Launch, ...]:
        """Listing a kernel's source files is slow, so it is done once a name, and only where it tells the language."""
        examples = {launch.kernel: launch.index for launch in launches if may_be_triton(launch)}
        if not examples:
            return launches
        part = self._submit(self._workers, self._path, list(examples.values()), {"read": "source suffixes"})
        suffixes = dict(zip(examples, part.result(), strict=True))
        return tuple(replace(launch, source_suffixes=tuple(suffixes.get(launch.kernel) or ())) for launch in launches)

    def request_tables(self, indices: Sequence[int], workers: Workers) -> Callable[[], list[InstructionTable | None]]:
        """Start reading these launches' machine code, and give the function that waits for it."""
        request: dict[str, Any] = {"read": "instructions", "reasons": _SAMPLED_REASONS, "counts": _INSTRUCTION_COUNTS}
        request |= {"timelines": SAMPLED_METRICS, "clock": CLOCK_METRICS}
        part = self._submit(workers, self._path, indices, request)

        def result() -> list[InstructionTable | None]:
            try:
                return [answer and _build_table(answer) for answer in part.result()]
            except InputError:
                return [None] * len(indices)

        return result

    def _submit(self, workers: Workers, path: Path, indices: Sequence[int], request: Json) -> Future[list[Any]]:
        files = {"report": str(path), "answer": str(self._scratch.new_path())}
        return workers.submit(self.source, list(indices), request | files)


def _build_table(answer: dict[str, Any]) -> InstructionTable | None:
    texts = {path: dict(enumerate(text.split("\n"), 1)) for path, text in answer["texts"].items() if text}
    table = build_table([Row(*row) for row in answer["rows"]], texts)
    return table and replace(table, timelines=bin_timelines(answer["timelines"], *answer["clock"]))


def _builder(answer: dict[str, Any]) -> LaunchBuilder:
    found = add_up_opcodes(answer["opcodes"]) | answer["metrics"]
    metrics = {sys.intern(key): value for key, value in found.items() if 0 <= value < math.inf}
    builder = LaunchBuilder(
        kernel=answer["kernel"],
        mangled=answer["mangled"] or None,
        kind=_KINDS.get(answer["workload"], "range"),
        metrics=metrics,
        not_a_number=len(metrics) < len(found),
        failed=math.isnan(answer["metrics"].get("duration_ns", 0)),
        device=answer["device"] or None,
        duration_step_ns=1.0,
        advice=[_advice(*result) for result in answer["advice"]],
    )
    builder.nvtx = builder.enter(answer["nvtx"])
    return builder


def _advice(rule: str, message: str, estimate: float | None, scope: int) -> NcuAdvice:
    text = sys.intern(" ".join(_MARKUP.sub(r"\1", _LINK.sub(r"\1 (\2)", message)).split()))
    if estimate is None or not math.isfinite(estimate) or scope not in {1, 2}:
        return NcuAdvice(rule, text)
    return NcuAdvice(rule, text, estimate, "local" if scope == 1 else "global")
