"""A second process for commands that go through many issues.

The standard library's process pools wait for ever if a process dies while it sends a result, since
they hold both ends of its pipe. Here each side holds one end, and so sees when the other is gone.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

L = TypeVar("L")
T = TypeVar("T")

# A process takes as long to start as about this many issues take to convert.
MIN_ITEMS_FOR_A_PROCESS = 1000
_JOBS_SENT_AHEAD = 3
# A result comes through a pipe in small pieces, and its reader needs the GIL for each of them.
_SWITCH_SECONDS = 0.0005
# Its arguments are the first process's `sys.path`, so that both run the same code.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Worker:
    """Runs picklable jobs that change nothing, in a second process once it has one.

    While that process is not ready, is behind or gives no result, they run in a thread of this one.
    It is always the same thread, since each thread that has parsed a reply keeps that much memory.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._thread_is_free = threading.Lock()
        self._process: _Process | None = None
        self._started: Future[Any] = Future()

    def expect(self, count: int, warm_up: Callable[[], object]) -> None:
        """Start the process if so many items are worth it. `warm_up` loads what they will need."""
        if self._process or count < MIN_ITEMS_FOR_A_PROCESS or _cores() < 2:
            return
        with suppress(OSError):  # Some sandboxes allow no further process.
            self._process = _Process()
            self._started = self._process.submit(warm_up)
            sys.setswitchinterval(_SWITCH_SECONDS)

    def run(self, job: Callable[[], T]) -> T:
        """Return the job's result. Several threads may call this at once."""
        if self._is_busy() and self._thread_is_free.acquire(blocking=False):
            try:
                return self._result(job, None)
            finally:
                self._thread_is_free.release()
        return self._result(job, self._send(job))

    def share(self, jobs: Iterable[tuple[L, Callable[[], T]]]) -> Iterator[tuple[L, T]]:
        """Yield each job's label and result, in order. This thread runs jobs rather than wait."""
        results: deque[tuple[L, Callable[[], T], Future[T]]] = deque()

        def oldest() -> tuple[L, T]:
            label, job, future = results.popleft()
            return label, self._result(job, future)

        for label, job in jobs:
            # Keeping the process busy comes first, since the caller's work is this thread's alone.
            while results and self._is_busy() and results[0][2].done():
                yield oldest()
            if not (future := None if self._is_busy() else self._send(job)):
                future = Future()
                future.set_result(job())
            results.append((label, job, future))
            if len(results) > 2 * _JOBS_SENT_AHEAD:
                yield oldest()
        while results:
            yield oldest()

    def _is_busy(self) -> bool:
        """Tell whether a job would wait long for the process, or there is none."""
        return not (process := self._ready()) or process.waiting >= _JOBS_SENT_AHEAD

    def _ready(self) -> "_Process | None":
        process = self._process
        return process if process and self._started.done() and process.is_alive() else None

    def _send(self, job: Callable[[], T]) -> Future[T] | None:
        return process.submit(job) if (process := self._ready()) else None

    def _result(self, job: Callable[[], T], future: Future[T] | None) -> T:
        # The process may have died, or a value was too deep to send. If the job itself failed,
        # it fails here again, with its own error.
        if future and not future.exception():
            return future.result()
        return self._thread.submit(job).result()

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.close()


class _Process:
    """A process that runs `serve`, with a thread that sends its jobs and one that reads results."""

    def __init__(self) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pipesize=2**20,  # A whole job fits, so the process need not wait for its sender.
            start_new_session=True,  # Ctrl-C is for the first process, which then ends this one.
        )
        self._jobs = cast(IO[bytes], self._popen.stdin)
        self._results = cast(IO[bytes], self._popen.stdout)
        self._sender, self._reader = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._in_order = threading.Lock()  # both threads must take the jobs in one order
        self._results_to_come: set[Future[Any]] = set()

    @property
    def waiting(self) -> int:
        """The number of jobs that have no result yet."""
        return len(self._results_to_come)

    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def submit(self, job: Callable[[], T]) -> Future[T]:
        with self._in_order:
            sent = self._sender.submit(lambda: _write(self._jobs, pickle.dumps(job)))
            result = self._reader.submit(self._read_result, sent)
        self._results_to_come.add(result)
        result.add_done_callback(self._results_to_come.discard)
        return result

    def _read_result(self, sent: Future[None]) -> Any:
        sent.result()  # A job that could not be sent gets no reply.
        return pickle.loads(_read(self._results))

    def close(self) -> None:
        self._popen.kill()  # which also frees both threads
        self._sender.shutdown()
        self._reader.shutdown()
        with suppress(OSError):  # A part of a job may still be in the buffer.
            self._jobs.close()
        self._results.close()
        self._popen.wait()


def serve() -> None:
    """Answer each job on stdin, until the first process ends. A failed job gets an empty reply."""
    jobs, results, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    with suppress(EOFError, OSError):
        while True:
            job, reply = _read(jobs), b""
            with suppress(Exception):
                reply = pickle.dumps(pickle.loads(job)())
            _write(results, reply)


def _write(pipe: IO[bytes], message: bytes) -> None:
    pickle.dump(message, pipe)  # which puts the message's length before it
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes:
    return cast(bytes, pickle.load(pipe))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
