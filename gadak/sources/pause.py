"""Backing off, and keeping to a rate limit, with all workers together."""

import threading
import time
from collections import deque
from concurrent.futures import CancelledError


class Pause:
    """One worker that is told to slow down holds up all of them."""

    def __init__(self) -> None:
        self._until = 0.0
        self._lock = threading.Lock()
        self._cancelled = threading.Event()

    def extend(self, seconds: float) -> bool:
        """Hold requests for at least that long. True if this starts a pause."""
        with self._lock:
            now = time.monotonic()
            starts = self._until <= now
            self._until = max(self._until, now + seconds)
        return starts

    def wait(self) -> None:
        waited_for = None
        while waited_for != self._until:
            waited_for = self._until
            if (seconds := waited_for - time.monotonic()) > 0:
                self.sleep(seconds)
        if self._cancelled.is_set():
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)

    def cancel(self) -> None:
        self._cancelled.set()


class Pace:
    """At most so many requests in any span of so many seconds. Until then, none waits."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._sent: deque[float] = deque(maxlen=requests)
        self._seconds = seconds
        self._lock = threading.Lock()

    def wait(self, pause: Pause) -> None:
        """Waits out the pause too, so that the time noted is when the request really leaves."""
        with self._lock:
            is_full = len(self._sent) == self._sent.maxlen
            if is_full and (seconds := self._sent[0] + self._seconds - time.monotonic()) > 0:
                pause.sleep(seconds)
            pause.wait()
            self._sent.append(time.monotonic())
