"""Backing off with all workers together."""

import threading
import time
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
