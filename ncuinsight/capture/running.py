"""Runs a program, with or without ncu, until it ends, its time is up or the user interrupts it."""

import os
import signal
import stat
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_POLL_S = 0.1
GRACE_S = 2.0  # for ncu to finish its report


class Ending(Struct, frozen=True):
    """`status` is None where we stopped the program."""

    status: int | None
    interrupted: bool = False


def run(command: Sequence[str], variables: Mapping[str, str], output: Path, go_on: Callable[[], bool]) -> Ending:
    """Run the command while `go_on` says so. It has a process group of its own, so that its children stop with it."""
    with output.open("wb") as printed:
        process = subprocess.Popen(
            command,
            stdin=_rewound_input(),
            stdout=printed,
            stderr=printed,
            env={**os.environ, **variables},
            start_new_session=True,
        )
    try:
        while go_on():
            with suppress(subprocess.TimeoutExpired):
                return Ending(process.wait(_POLL_S))
        return Ending(None)
    except (KeyboardInterrupt, SystemExit):  # the command line turns SIGTERM into the second
        return Ending(None, interrupted=True)
    finally:
        _stop(process)


def _rewound_input() -> int:
    """Give every run the same standard input. Only a file can be read twice."""
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(0).st_mode):
            os.lseek(0, 0, os.SEEK_SET)
            return 0
    return subprocess.DEVNULL


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    if os.name == "nt":
        subprocess.run(["taskkill", "/t", "/f", "/pid", str(process.pid)], capture_output=True, check=False)
        return
    try:
        os.killpg(process.pid, signal.SIGINT)
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.wait(GRACE_S)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
