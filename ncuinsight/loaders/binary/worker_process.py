"""One running worker.py: asks it for launches, and says why it failed. A crash or a hang there costs one file."""

import errno
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ncuinsight.errors import COPY_AGAIN, MORE_MEMORY, InputError, MachineFault
from ncuinsight.loaders import limits
from ncuinsight.loaders.binary import worker

_AMPLE_BYTES = 4 * 2**30
_KILLED = -9
# NVIDIA's closed parser reads strangers' files, so its process gets no token or other secret.
_NEEDED_VARIABLES = re.compile(
    r"PATH|HOME|LANG|LC_\w+|TMPDIR|TE?MP|(?:DY)?LD_\w+|PYTHON\w+|GLIBC_TUNABLES|SYSTEMROOT|USERPROFILE|(?:LOCAL)?APPDATA"
)
_USE_CSV = "export it with `ncu --import REPORT --csv --page raw` and give that"


@contextmanager
def starting_a_thread(source: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = "no thread could be started to read it, for want of memory or under a limit on processes"
        raise MachineFault(source, cause, MORE_MEMORY) from error


class WorkerProcess:
    def __init__(self) -> None:
        # -P keeps the worker's own folder off its path.
        command = [sys.executable, "-P", "-S", worker.__file__, *(str(entry) for entry in sys.path if entry)]
        # Huge pages save a third of the library's time, which goes on page faults.
        environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
        environment |= {name: value for name, value in os.environ.items() if _NEEDED_VARIABLES.fullmatch(name)}
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        self._timed_out = False
        self.closed = False

    def ask(self, source: str, request: dict[str, Any]) -> list[Any]:
        """Give the answers for the first of the request's launches: as many as the memory budget allows."""
        reply = self._exchange(source, json.dumps(request).encode() + b"\n")
        if reply != worker.READY:
            self.close()
        if reply not in (worker.READY, worker.SPENT):
            raise self._failure(source)
        answers: list[Any] = json.loads(Path(request["answer"]).read_bytes())
        return answers

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._process.communicate()

    def _exchange(self, source: str, line: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(limits.WORKER_SECONDS, self._time_out)
        timer.daemon = True
        with starting_a_thread(source):
            timer.start()
        try:
            with suppress(OSError):  # it has ended, and its status will say why
                self._process.stdin.write(line)
                self._process.stdin.flush()
            return self._process.stdout.read(1)
        finally:
            timer.cancel()

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def _failure(self, source: str) -> Exception:
        status = self._process.returncode
        if self._timed_out:
            cause = f"NVIDIA's reader gave no answer within the limit of {limits.WORKER_SECONDS} s"
            return MachineFault(source, cause, _USE_CSV)
        if status == worker.CANNOT_WRITE:
            return OSError(errno.ENOSPC, "the reader's answer could not be written")
        if status == _KILLED:
            return MachineFault(source, "NVIDIA's reader was killed, most likely for want of memory", MORE_MEMORY)
        if limit := _memory_limit_bytes():
            cause = f"NVIDIA's reader failed under a memory limit of {limit / 2**20:,.0f} MiB, likely too little"
            return MachineFault(source, cause, f"{MORE_MEMORY}, or {_USE_CSV}")
        if status == worker.NO_LIBRARY:
            cause = "reading a binary report needs NVIDIA's ncu-report package, which is missing or does not load here"
            return MachineFault(source, cause, f"run `pip install ncu-report`, or {_USE_CSV}")
        cause = f"NVIDIA's reader crashed on this report (status {status}), which may be damaged"
        return InputError(source, cause, f"{COPY_AGAIN}, or {_USE_CSV}")


def _memory_limit_bytes() -> int | None:
    """A limit low enough to stop a worker. The library then aborts, or fails to load, with no word of why."""
    if sys.platform == "win32":
        return None
    import resource

    found = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in found if 0 <= limit < _AMPLE_BYTES), default=None)
