"""The ncu calls of a capture."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.capture.marker import PROFILED_STEP, STEP
from ncuinsight.errors import InputError

# One pass, so that no launch is replayed.
SURVEY = ("--section", "LaunchStats", "--metrics", "gpu__time_duration.sum", "--apply-rules", "no")
# Unlocked clocks are those of the real program, and an interrupted ncu would leave locked ones locked.
_ALWAYS = ("--config-file", "off", "--clock-control", "none", "--target-processes", "all", "--nvtx")


class Scope(Struct, frozen=True):
    """The launches that are looked at: between cudaProfilerStart and Stop, in an NVTX range, after the first few."""

    marked: bool = False
    nvtx: str | None = None
    skip: int = 0

    @property
    def options(self) -> tuple[str, ...]:
        options = [*_ALWAYS]
        if self.marked:
            options += ["--profile-from-start", "off"]
        if self.nvtx:  # as a push/pop range, which must also hold what autograd's thread launches, or a start/end one
            options += ["--nvtx-push-pop-scope", "process"]
            options += ["--nvtx-include", f"{self.nvtx.removesuffix('/')}/", "--nvtx-include", self.nvtx]
        if self.skip:
            options += ["--launch-skip-before-match", str(self.skip)]
        return tuple(options)


def full_options(*, source: bool) -> tuple[str, ...]:
    return ("--set", "full", "--import-source", "yes" if source else "no")


def describe_calls(program: Sequence[str], scope: Scope, *, source: bool) -> str:
    """Write a script for a machine that has only ncu. With no survey to choose by, it takes a launch of each shape."""
    ncu = ("ncu", *replace(scope, marked=False).options)
    each_shape = ("--filter-mode", "per-launch-config", "--kernel-id", ":::1")
    lines = (
        f"# For a marked region or step, add --profile-from-start off to both, and export {STEP}={PROFILED_STEP}.",
        shlex.join((*ncu, *SURVEY, "-o", "survey", *program)),
        "# Each kernel takes 2 s. To choose some, see `ncuinsight report survey.ncu-rep`, and write ::regex:NAMES:1.",
        shlex.join((*ncu, *full_options(source=source), *each_shape, "-o", "kernels", *program)),
        "# Then, on any machine: ncuinsight report survey.ncu-rep kernels.ncu-rep",
    )
    return "\n".join(lines) + "\n"


def find_ncu() -> str:
    """Look on the PATH, and then where the toolkit puts it."""
    toolkits = [*filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH"))), "/usr/local/cuda"]
    beside = os.pathsep.join(str(Path(toolkit, "bin")) for toolkit in toolkits)
    if found := shutil.which("ncu") or shutil.which("ncu", path=beside):
        return found
    remedy = "install Nsight Compute, which comes with the CUDA toolkit, and put its folder on the PATH"
    raise InputError("ncu", "it is not on the PATH", f"{remedy}; --dry-run prints the commands for another machine")
