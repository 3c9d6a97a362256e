"""A progress bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gadak.base.progress import Progress
from gadak.cli.common.messages import say

SECONDS_BETWEEN_LINES = 5
SECONDS_BEFORE_LATE_PROGRESS = 2


@contextmanager
def progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from gadak.cli.common.progress_bar import Bar  # rich is slow to import

    with Bar() as bar:
        yield bar


class LateProgress(Progress, ExitStack):
    """Progress that appears only once the work has turned out to be long."""

    _shown: Progress | None = None

    def start(self, label: str, total: int) -> None:
        self._label, self._total, self._done, self._started = label, total, 0, time.monotonic()

    def advance(self, count: int) -> None:
        self._done += count
        if self._shown:
            self._shown.advance(count)
        elif time.monotonic() - self._started >= SECONDS_BEFORE_LATE_PROGRESS:
            self._shown = self.enter_context(progress())
            self._shown.start(self._label, self._total)
            self._shown.advance(self._done)


class _Lines(Progress):
    _label, _done, _total, _last_line = "", 0, 0, 0.0

    def start(self, label: str, total: int) -> None:
        self._label, self._done, self._total, self._last_line = label, 0, total, time.monotonic()
        say(f"{label}: {total:,}")

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{self._label}: {self._done:,} of {self._total:,}")

    def note(self, text: str) -> None:
        say(text)
