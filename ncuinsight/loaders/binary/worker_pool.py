"""Spreads the reading of binary reports over the cores, with one reader process for each thread."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, Any, Self

from ncuinsight.errors import InputError
from ncuinsight.loaders.binary.worker_process import WorkerProcess, starting_a_thread

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

_MOST_WORKERS = 3
_BUDGET_OF_ALL_BYTES = 280 * 2**20


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """The processes end with the `with` block, so that the memory of one step is free for the next."""

    def __init__(self, *, for_code: bool = False) -> None:
        # NVIDIA's disassembler costs each process half a second and 70 MB, so one reads all the machine code.
        self.count = 1 if for_code else min(_cores(), _MOST_WORKERS)
        self._threads: ThreadPoolExecutor | None = None
        self._by_thread: dict[int, WorkerProcess] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, source: str, indices: list[int], request: dict[str, Any]) -> Future[list[Any]]:
        """Start reading these launches. The result has an answer for each."""
        from concurrent.futures import ThreadPoolExecutor  # a text file need not wait for this import

        self._threads = self._threads or ThreadPoolExecutor(self.count)
        request = request | {"budget_bytes": _BUDGET_OF_ALL_BYTES // self.count}
        with starting_a_thread(source):
            return self._threads.submit(self._read_all, source, indices, request)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for process in self._by_thread.values():
            process.kill()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        for process in self._by_thread.values():
            process.close()

    def _read_all(self, source: str, indices: list[int], request: dict[str, Any]) -> list[Any]:
        answers: list[Any] = []
        while len(answers) < len(indices):
            answers += self._own_process(source).ask(source, request | {"indices": indices[len(answers) :]})
        return answers

    def _own_process(self, source: str) -> WorkerProcess:
        """Give this thread's process, or a new one if that has used its budget or failed."""
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise InputError(source, "reading was interrupted", "try again")
            if thread not in self._by_thread or self._by_thread[thread].closed:
                self._by_thread[thread] = WorkerProcess()
            return self._by_thread[thread]
