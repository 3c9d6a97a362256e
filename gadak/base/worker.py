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
_JOBS_SENT_AHEAD = 2
# A result comes through a pipe in small pieces, and its reader needs the GIL for each of them.
_SWITCH_SECONDS = 0.0005
# Its arguments are the first process's `sys.path`, so that both run the same code.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Worker:
    """Runs picklable jobs that change nothing, one at a time, in a second process once it has one.

    Until that process is ready, and whenever it gives no result, they run in a thread of this one.
    It is always the same thread, since each thread that has parsed a reply keeps that much memory.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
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
        if self._process and self._started.done() and self._process.is_alive():
            return self._process.submit(job)
        return None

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
            start_new_session=True,  # Ctrl-C is for the first process, which then ends this one.
        )
        self._jobs = cast(IO[bytes], self._popen.stdin)
        self._results = cast(IO[bytes], self._popen.stdout)
        self._sender, self._reader = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._in_order = threading.Lock()  # both threads must take the jobs in one order

    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def submit(self, job: Callable[[], T]) -> Future[T]:
        with self._in_order:
            sent = self._sender.submit(lambda: _write(self._jobs, pickle.dumps(job)))
            return self._reader.submit(self._read_result, sent)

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
