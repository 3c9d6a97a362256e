"""A second process for commands that go through many issues."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any, TypeVar

L = TypeVar("L")
T = TypeVar("T")

# A process takes as long to start as about this many issues take to convert.
MIN_ITEMS_FOR_A_PROCESS = 1000
_JOBS_SENT_AHEAD = 2
# A result comes through a pipe in small pieces, and its reader needs the GIL for each of them.
_SWITCH_SECONDS = 0.0005


class Worker:
    """Runs picklable jobs that change nothing, one at a time, in a second process once it has one.

    Until that process is ready, and if it dies, they run in a thread of this one. It is always the
    same thread, since each thread that has parsed a reply keeps that much memory.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._process: Executor | None = None
        self._started: Future[Any] = Future()

    def expect(self, count: int, warm_up: Callable[[], object]) -> None:
        """Start the process if so many items are worth it. `warm_up` loads what they will need."""
        if self._process or count < MIN_ITEMS_FOR_A_PROCESS or _cores() < 2:
            return
        # These are slow to import, and most runs are small.
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        try:
            self._process = ProcessPoolExecutor(1, get_context("spawn"), _begin)
            with _without_ctrl_c(), _without_main_script():
                self._started = self._process.submit(warm_up)
            sys.setswitchinterval(_SWITCH_SECONDS)
        except (OSError, NotImplementedError):
            self._process = None  # Some sandboxes allow no further process, or no semaphore.

    def run(self, job: Callable[[], T]) -> T:
        """Return the job's result. Several threads may call this at once."""
        return self._result(job, self._send(job))

    def share(self, jobs: Iterable[tuple[L, Callable[[], T]]]) -> Iterator[tuple[L, T]]:
        """Yield each job's label and result, in order. This thread runs those that would wait."""
        results: deque[tuple[L, Callable[[], T], Future[T]]] = deque()

        def oldest() -> tuple[L, T]:
            label, job, future = results.popleft()
            return label, self._result(job, future)

        for label, job in jobs:
            is_busy = sum(not future.done() for *_, future in results) >= _JOBS_SENT_AHEAD
            if not (future := None if is_busy else self._send(job)):
                future = Future()
                future.set_result(job())
            results.append((label, job, future))
            while results and (results[0][2].done() or len(results) > 2 * _JOBS_SENT_AHEAD):
                yield oldest()
        while results:
            yield oldest()

    def _send(self, job: Callable[[], T]) -> Future[T] | None:
        with suppress(BrokenExecutor):
            if self._process and self._started.done():
                return self._process.submit(job)
        return None

    def _result(self, job: Callable[[], T], future: Future[T] | None) -> T:
        with suppress(BrokenExecutor, RecursionError):  # the second: too deep a value to send
            if future:
                return future.result()
        return self._thread.submit(job).result()

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """Have a new process inherit a blocked Ctrl-C, so that it cannot die while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Keep a new process from running the script that called gadak, which no job needs."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _begin() -> None:
    """Leave Ctrl-C to the first process, and end when that does, however it ends."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
