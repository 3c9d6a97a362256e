"""Backing off and keeping to a rate limit, with all workers together."""

import threading
import time
from collections import deque
from concurrent.futures import CancelledError


class Pause:
    """A wait that all workers share, so that one who is told to slow down holds up the others."""

    def __init__(self) -> None:
        self._until = 0.0
        self._lock = threading.Lock()
        self._cancelled = threading.Event()

    def extend(self, seconds: float) -> bool:
        """Hold requests for at least that long. Return True if this starts a new pause."""
        with self._lock:
            now = time.monotonic()
            is_new = self._until <= now
            self._until = max(self._until, now + seconds)
        return is_new

    def wait(self) -> None:
        """Wait until the pause is over, however often it is extended meanwhile."""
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
        """Wake every waiting worker, and let none send another request."""
        self._cancelled.set()


class RateLimit:
    """Allows at most `requests` in any span of `seconds`. Below that, no request waits."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._sent_at: deque[float] = deque(maxlen=requests)
        self._seconds = seconds
        self._lock = threading.Lock()

    def wait(self, pause: Pause) -> None:
        """Wait until one more request may be sent."""
        with self._lock:
            is_full = len(self._sent_at) == self._sent_at.maxlen
            if is_full and (seconds := self._sent_at[0] + self._seconds - time.monotonic()) > 0:
                pause.sleep(seconds)
            # The pause comes first, so that the time noted is when the request really leaves.
            pause.wait()
            self._sent_at.append(time.monotonic())
