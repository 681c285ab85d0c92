"""Where a kernel ran, and how it was built and captured."""

from typing import Annotated, Literal

from msgspec import UNSET, Struct, UnsetType

from ncuinsight.model.profile import Launch
from ncuinsight.render.json.keys import about, added, project


class CaptureJson(Struct, kw_only=True):
    tool: str
    version: str | None
    clock_control: str | None
    cache_control: str | None
    replay_mode: str | None
    host: Annotated[str | None, about("Only with --include-private.")] | UnsetType = UNSET
    command_line: Annotated[str | None, about("Only with --include-private.")] | UnsetType = UNSET


class BuildJson(Struct):
    """From a ptxas or nvlink log."""

    registers: int | None
    linked_registers: int | None
    stack_bytes: int | None
    spill_store_bytes: int | None
    spill_load_bytes: int | None


class LaunchJson(Struct):
    source: Annotated[str, about("The file, without its folders.")]
    index: Annotated[int, about("The launch's place in the file, from 0.")]
    label: Annotated[str | None, added("What the user calls its run, where one file holds several.")]
    rank: Annotated[str | None, added("The rank or GPU of the middling launch, where a job has several.")]
    mangled: str | None
    kind: Literal["kernel", "range", "graph", "command-list"]
    device: str | None
    block: tuple[int, int, int] | None
    grid: tuple[int, int, int] | None
    nvtx: list[str]
    compute_capability: str | None
    capture: CaptureJson
    build: BuildJson | None


def write_launch(launch: Launch, private: bool) -> LaunchJson:
    capture, capability = project(launch.capture, CaptureJson), launch.compute_capability
    if not private:
        capture.host = capture.command_line = UNSET
    return project(launch, LaunchJson, capture=capture, compute_capability=capability and "{}.{}".format(*capability))
