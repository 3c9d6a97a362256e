"""Reading in a second thread, so that the report's queries use two cores.

SQLite lets go of the GIL while it runs a statement, but a connection runs one at a time.
"""

import threading
from collections.abc import Callable
from typing import Generic, Self, TypeVar

from gadak.maintain.opening import open_reader
from gadak.query.lens import WHOLE_MIRROR
from gadak.query.reader import Reader

T = TypeVar("T")

_INTERRUPT_SECONDS = 0.02


class _ThreadReader(Reader):
    stays_in_its_thread = False


class SecondReader(Generic[T]):
    """A `with` block in which one job can read the same state of the mirror as the first reader.

    The first reader may move on to a newer state here, so make this before reading any figure.
    """

    def __init__(self, first: Reader) -> None:
        self._first = first
        self.db = open_reader(
            first.path, WHOLE_MIRROR, lambda _: None, reader_class=_ThreadReader, quiet=True
        )
        # If nothing was written between two transactions of the first reader, then the second
        # reader, whose own began between them, sees the same state.
        while _begin_anew(first):
            _begin_anew(self.db)
        self._thread = threading.Thread()
        self._outcome: T | Exception

    def start(self, job: Callable[[], T]) -> None:
        """Run a job, which from now on is the only user of `db`."""

        def run() -> None:
            try:
                self._outcome = job()
            except Exception as error:
                self._outcome = error

        self._thread = threading.Thread(target=run)
        self._thread.start()

    def result(self) -> T:
        """Wait for the job, and pass its warnings and any error on to the first reader's thread."""
        self._thread.join()
        for warning in self.db.warnings:
            self._first.warn(warning)
        for hint in self.db.hints:
            self._first.hint(hint)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._thread.is_alive():  # after an error or Ctrl-C
            self.db.interrupt()  # It has no effect between two statements.
            self._thread.join(_INTERRUPT_SECONDS)
        self.db.close()


def _begin_anew(db: Reader) -> bool:
    """Begin another transaction, and tell whether the mirror has changed since the last began."""
    [before] = db.execute("PRAGMA data_version")
    db.execute("COMMIT")
    db.execute("BEGIN")
    [after] = db.execute("PRAGMA data_version")
    return bool(after != before)
