"""Working through the queue: fetching batches side by side, and writing each as it arrives."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from gadak.base.errors import TransientError
from gadak.base.progress import Progress
from gadak.sources.base import Batch, Source
from gadak.sources.batches import chunks, in_parallel, split
from gadak.store.database import transaction
from gadak.store.queue import Queue
from gadak.sync.outcome import Outcome

R = TypeVar("R")

MAX_EMPTY_BATCHES = 3
# What a record's own values can cause on their way into the mirror, unlike a fault of the disk.
_BAD_RECORD = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    sqlite3.DataError,
    sqlite3.IntegrityError,
    sqlite3.ProgrammingError,
)


@dataclass
class Fetching(Generic[R]):
    """The fetches of one run. What they add and update is counted in `outcome`."""

    db: sqlite3.Connection
    source: Source[R]
    queue: Queue
    outcome: Outcome
    progress: Progress
    # Takes the records, the time, and whether `--full` asked for them. See `Writer.write`.
    write: Callable[[Sequence[R], str, bool], Mapping[str, str | None]]
    now: Callable[[], str]
    full: bool
    vanished: set[str] = field(default_factory=set)  # mirrored items that the site did not send
    never_sent: int = 0  # new items that the site listed and then did not send

    def run(self, *, retry: bool) -> None:
        """Fetch what is queued. With `retry`, that includes what failed before."""
        source, queue = self.source, self.queue
        if not (total := queue.size() if retry else queue.untried()):
            return
        self.progress.start(f"Fetching {source.noun}", total)
        # An interrupted --full stays one, whichever run resumes it.
        self.full = self.full or queue.has_forced()
        batches = chunks(queue.waiting(retry=retry), source.batch_size)
        empty_batches = 0
        for ids, batch in in_parallel(
            lambda ids: (ids, source.fetch(ids)), batches, source.workers
        ):
            self._store(ids, batch)
            self.progress.advance(len(ids))
            answered = len(batch.records) + len(batch.absent) + len(batch.failed)
            if batch.records or answered == len(ids):
                empty_batches = 0
                continue
            empty_batches += 1
            if empty_batches >= MAX_EMPTY_BATCHES or not self.outcome.fetched:
                if not queue.untried():
                    return  # Only the retry list is left, and it must not hold up every sync.
                cause = next(iter(batch.failed.values()))
                raise TransientError(f"Gave up: {cause} Run `gadak sync` again to resume.")

    def _store(self, ids: Sequence[str], batch: Batch[R]) -> None:
        """Write a batch. If that fails, take it in parts, until only the bad item is left out."""
        try:
            self._write(ids, batch)
        except _BAD_RECORD as error:
            if len(ids) == 1:
                cause = f"it cannot be stored ({type(error).__name__}: {error})"
                self._write(ids, Batch(failed={ids[0]: cause}))
                return
            # The parts are fetched again, because the records of a batch share catalog entries.
            for part in split(ids):
                self._store(part, self.source.fetch(part))

    def _write(self, ids: Sequence[str], batch: Batch[R]) -> None:
        now, queue = self.now(), self.queue
        with transaction(self.db):
            mirrored = queue.mirrored(ids).keys()
            causes = self.write(batch.records, now, self.full)
            written = [each for each, cause in causes.items() if cause is None]
            queue.done(written + batch.absent)
            queue.fail(batch.failed | {each: cause for each, cause in causes.items() if cause}, now)
        updated = len(mirrored & written)
        self.outcome.added += len(written) - updated
        self.outcome.updated += updated
        self.vanished.update(mirrored & batch.absent)
        self.never_sent += len(set(batch.absent) - mirrored)
