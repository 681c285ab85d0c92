"""The ncu calls that a report prints: the shortest that the advice needs, and the quickest that settles the causes."""

import re
from collections.abc import Sequence
from functools import cache

from ncuinsight.gpu.architectures import architecture_of
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.catalogue import launch as launch_metrics
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.spelling import has_numba_tag
from ncuinsight.model.profile import UNNAMED_KERNEL, Launch
from ncuinsight.model.results import Checks
from ncuinsight.rules import RULES
from ncuinsight.rules.engine import Diagnosis

_BASE_SECTIONS = ("SpeedOfLight", "LaunchStats", "Occupancy")
_IN_BASE_SECTIONS = {
    *(metric.key for metric in launch_metrics.METRICS),
    *(f"{unit}_throughput_pct" for unit in ("compute", "memory", "dram", "l1", "l2")),
    "elapsed_cycles",
    "sm_active_cycles",
}
# The pipes and stall reasons differ from chip to chip; ncu's sections know which each has.
_SECTION_BY_PREFIX = {
    "stall_": "WarpStateStats",
    "cycles_per_instruction": "WarpStateStats",
    "threads_per_instruction": "WarpStateStats",
    "pipe_": "ComputeWorkloadAnalysis",
    "issue_active_pct": "ComputeWorkloadAnalysis",
    "shared_excess_wavefronts": "SourceCounters",
}
_NEEDED_BY_RULES = {key for rule in RULES for key in rule.needs}
_FULL = ("--set", "full", "--import-source", "yes")
_LAUNCHES = "3"  # enough to see the noise
# One counter from each of the sections that only a full capture has.
_OF_A_FULL_CAPTURE = ("compute_throughput_pct", "stall_selected", "global_load_sectors", "pipe_fp32_pct")
_BY_KERNEL = {"graph": ("--graph-profiling", "node"), "range": ("--replay-mode", "kernel"), "command-list": ()}


def advice_command(launches: Sequence[Launch]) -> tuple[str, ...]:
    """The call that captures all that the opportunities read; empty where these launches have that already."""
    if (kind := launches[-1].kind) in _BY_KERNEL:
        return ("ncu", *_BY_KERNEL[kind], *_FULL, *_output_and_program("profile-kernels", launches))
    if _is_full(launches):
        return ()
    return ("ncu", *_FULL, *_kernel_filter(launches), *_output_and_program("profile-full", launches))


def checks_of(diagnosis: Diagnosis, launches: Sequence[Launch]) -> Checks:
    found = {finding.rule for finding in diagnosis.findings}  # their doubts say what they lack
    undecided = tuple(entry for entry in diagnosis.undecided if entry.rule not in found)
    if not diagnosis.undecided or _is_full(launches):
        return Checks(diagnosis.ruled_out, undecided)
    return Checks(diagnosis.ruled_out, undecided, _command(diagnosis, launches), advice_command(launches))


def _command(diagnosis: Diagnosis, launches: Sequence[Launch]) -> tuple[str, ...]:
    # The new capture replaces the old one, so it must also hold what settled the other rules.
    keys = _NEEDED_BY_RULES.intersection(*(launch.metrics for launch in launches))
    keys.update(key for undecided in diagnosis.undecided for key in undecided.missing)
    sections, metrics = list(_BASE_SECTIONS), []
    for key in sorted(keys - _IN_BASE_SECTIONS):
        if section := _find_section(key):
            sections.append(section)
        elif _exists_on(key, launches[-1]):
            metrics.append(CATALOGUE[key].ncu_names[0])
    return (
        "ncu",
        *(argument for section in dict.fromkeys(sections) for argument in ("--section", section)),
        *(("--metrics", ",".join(metrics)) if metrics else ()),
        *_kernel_filter(launches),
        *_output_and_program("profile-more", launches),
    )


@cache
def _find_section(key: str) -> str | None:
    return next((name for prefix, name in _SECTION_BY_PREFIX.items() if key.startswith(prefix)), None)


def _is_full(launches: Sequence[Launch]) -> bool:
    """What such a capture lacks, its GPU or its ncu does not have."""
    return all(launch.has(*_OF_A_FULL_CAPTURE) for launch in launches)


def _output_and_program(report: str, launches: Sequence[Launch]) -> tuple[str, ...]:
    """The report has a new name, which keeps the first capture, and -f lets the call be repeated."""
    if any(launch.trial for launch in launches):  # nsight-python's decorator attaches an ncu of its own
        return ("-f", "-o", report, "python", "undecorated_call.py")
    python = any(launch.capture.python or language_of(launch) not in ("cuda", "library") for launch in launches)
    return ("-f", "-o", report, *(("python", "your_program.py") if python else ("./your-program",)))


def _exists_on(key: str, launch: Launch) -> bool:
    architecture = architecture_of(launch)
    return not key.startswith("dram_") or architecture is None or architecture.has_dram_counters


def _kernel_filter(launches: Sequence[Launch]) -> tuple[str, ...]:
    names = list(dict.fromkeys(function_name(launch.kernel) for launch in launches))
    plain = all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in names)
    if not plain or any(launch.kind != "kernel" or launch.kernel == UNNAMED_KERNEL for launch in launches):
        return ()
    pattern = f"^({'|'.join(names)})" + (r"\b" if any(has_numba_tag(launch.kernel) for launch in launches) else "$")
    by_name = names[0] if pattern == f"^({names[0]})$" else f"regex:{pattern}"  # ncu counts Numba's tag as in the name
    if any("<" in launch.kernel for launch in launches):
        return ("-k", by_name)  # template instances share a name, and a count could stop before the one that is meant
    if len(names) > 1:
        return ("--kernel-id", f"::{by_name}:^[1-{_LAUNCHES}]$")  # of each, where -c would count over all
    return ("-k", by_name, "-c", _LAUNCHES)
