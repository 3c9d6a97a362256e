"""One sync of one source: list, fetch and write, remove what is stale, decorate, expire.

specs/sync.md states what this guarantees.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Generic, Protocol, TypeVar

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.sources.base import Batch, IncompleteListingError, Source
from gadak.sources.batches import chunks, in_parallel
from gadak.store import state
from gadak.store.database import transaction, update_statistics
from gadak.store.items import count_items
from gadak.store.queue import Queue
from gadak.sync.outcome import Outcome, Planned
from gadak.sync.removal import Expired, Removal

R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)

THOROUGH_EVERY = timedelta(days=1)
MAX_EMPTY_BATCHES = 3
MAX_ROUNDS = 4


class Writer(Protocol[R_contra]):
    """Puts one source's records into the store. `thorough` is true about once a day."""

    def prepare(self, *, thorough: bool) -> None: ...

    def write(
        self, records: Sequence[R_contra], now: str, *, full: bool
    ) -> Mapping[str, str | None]:
        """For each record's external id: None, or why it was not written."""

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        """`reasons` is by item id."""

    def decorate(self, *, thorough: bool) -> None:
        """Add whatever is not part of one record."""


@dataclass(frozen=True)
class Options:
    full: bool = False
    allow_removal: bool = False
    dry_run: bool = False  # the caller takes back what is written
    thorough: bool = False  # compare everything, as on the first run of a day
    clock: Callable[[], datetime] = times.now


class Sync(Generic[R]):
    def __init__(
        self,
        db: sqlite3.Connection,
        source: Source[R],
        writer: Writer[R],
        options: Options,
        progress: Progress,
        expired: Callable[[], Iterable[Expired]] = tuple,
    ) -> None:
        self._db, self._source, self._writer = db, source, writer
        self._options, self._progress, self._expired = options, progress, expired
        self._queue = Queue(db, source.id)
        self._outcome = Outcome(source.id, source.noun)
        self._removal = Removal(
            db,
            source,
            self._queue,
            self._outcome,
            remove=lambda reasons: writer.remove(reasons, self._now()),
            allowed=options.allow_removal,
            dry_run=options.dry_run,
        )
        self._incomplete = False  # a part of the listing failed, so nothing is removed

    def run(self) -> Outcome:
        db, source, outcome = self._db, self._source, self._outcome
        started = time.monotonic()
        state.check_site(db, source.id, source.site)
        with transaction(db):
            run_id = state.start_run(db, source.id, source.site, self._now())
        try:
            with closing(source):
                self._run()
        except BaseException as error:
            with suppress(sqlite3.Error):  # the disk may be what failed
                self._end(run_id, str(error) or "The sync was interrupted.")
            raise
        self._end(run_id, " ".join(outcome.problems) or None)
        outcome.total, outcome.requests = count_items(db, source.id), source.requests
        outcome.seconds = time.monotonic() - started
        return outcome

    def _run(self) -> None:
        began = self._source.connect(self._progress.note)
        before = state.load_state(self._db, self._source.id) or state.State(self._source.site)
        since = self._since(before, began)
        thorough = since is None
        self._writer.prepare(thorough=thorough)
        self._list(since)
        if self._options.dry_run:
            self._remove_stale(began)
            self._expire()
            self._outcome.planned += [
                Planned("fetch", key, "changed" if is_mirrored else "missing")
                for key, _, is_mirrored in self._queue.entries()
            ]
            return
        # Each round can show more to be out of date, such as the neighbours of what moved or went.
        for round_number in range(MAX_ROUNDS):
            self._fetch(retry=round_number == 0)
            self._remove_stale(began)
            if not self._queue.size("error IS NULL"):
                break
        # What an unfinished run meant to add was lost with it.
        self._writer.decorate(thorough=thorough or before.unfinished)
        self._expire()
        self._note_failures()
        if not self._incomplete:  # else the watermark would pass what was not listed
            self._finish(before, began, thorough=thorough)

    def _since(self, before: state.State, began: datetime) -> datetime | None:
        """From when to list changes; None to list and compare everything."""
        if self._options.full or self._options.thorough or before.scope != self._source.scope:
            return None
        if not (before.watermark and before.last_full_sync_at):
            return None
        watermark = times.parse(before.watermark)
        # A watermark in the future means that the site's clock was wrong.
        if watermark > began or began - times.parse(before.last_full_sync_at) >= THOROUGH_EVERY:
            return None
        return watermark - self._source.lookback

    def _list(self, since: datetime | None) -> None:
        source, queue = self._source, self._queue
        if since is not None:
            # Counted first: an item created after the count cannot then hide a deletion.
            count = source.count()
            self._queue_listed(since, compare=True)
            expected = count_items(self._db, source.id) + queue.new_items()
            if count == expected and not self._options.allow_removal:
                return
        self._queue_listed(None, compare=since is None)
        if self._incomplete:
            return
        with transaction(self._db):
            queue.drop_unlisted()
        self._removal.missing.update(queue.unlisted())

    def _queue_listed(self, since: datetime | None, *, compare: bool) -> None:
        source, queue = self._source, self._queue
        # An interrupted --full has its place in the queue already.
        force = self._options.full and not queue.has_forced()
        queue.start_listing()
        try:
            for page in source.listing(since):
                queue.note_listed(page)
        except IncompleteListingError as fault:
            if not self._incomplete:
                self._outcome.problems.append(f"{fault} Nothing was removed.")
            self._incomplete = True
        if compare and not force:
            for page in source.revisions(queue.listed_without_revision()):
                queue.note_listed(page)
        with transaction(self._db):
            queue.add_listed(compare=compare, force=force)
            state.update_state(self._db, source.id, scope=source.scope, unfinished=True)
            if since is None and compare:
                # Until this run ends, nothing says that the new scope has been compared.
                state.update_state(self._db, source.id, last_full_sync_at=None)

    def _fetch(self, *, retry: bool) -> None:
        source, queue = self._source, self._queue
        if not (total := queue.size() if retry else queue.size("error IS NULL")):
            return
        self._progress.start(f"Fetching {source.noun}", total)
        batches = chunks(queue.waiting(retry=retry), source.batch_size)
        # An interrupted --full stays one, whichever run resumes it.
        full = self._options.full or queue.has_forced()
        barren = 0
        for ids, batch in in_parallel(
            lambda ids: (ids, source.fetch(ids)), batches, source.workers
        ):
            self._write(ids, batch, full=full)
            self._progress.advance(len(ids))
            gave_up = len(batch.records) + len(batch.absent) + len(batch.failed) < len(ids)
            barren = barren + 1 if gave_up and not batch.records else 0
            if barren and (barren >= MAX_EMPTY_BATCHES or not self._outcome.fetched):
                if not queue.size("error IS NULL"):
                    return  # only the retry list is left, and it must not hold up every sync
                cause = next(iter(batch.failed.values()))
                raise GadakError(f"Gave up: {cause} Run `gadak sync` again to resume.")

    def _write(self, ids: Sequence[str], batch: Batch[R], *, full: bool) -> None:
        now, queue, outcome = self._now(), self._queue, self._outcome
        with transaction(self._db):
            known = queue.mirrored(ids)
            results = self._writer.write(batch.records, now, full=full)
            written = [each for each, cause in results.items() if cause is None]
            queue.done(written + batch.absent)
            queue.fail(
                batch.failed | {each: cause for each, cause in results.items() if cause}, now
            )
        updated = len(known.keys() & written)
        outcome.added += len(written) - updated
        outcome.updated += updated
        self._removal.missing.update(known.keys() & batch.absent)

    def _remove_stale(self, began: datetime) -> None:
        if not self._incomplete:
            self._removal.remove_stale(began)

    def _expire(self) -> None:
        if not self._incomplete:
            self._removal.expire(self._expired())

    def _note_failures(self) -> None:
        outcome = self._outcome
        outcome.failed = {key: cause or "not tried yet" for key, cause, _ in self._queue.entries()}
        if outcome.failed:
            outcome.problems.append(
                f"{len(outcome.failed):,} of the {outcome.noun} could not be read."
                " The next sync tries them again."
            )

    def _finish(self, before: state.State, began: datetime, *, thorough: bool) -> None:
        db, source_id, now = self._db, self._source.id, self._now()
        with transaction(db):
            state.update_state(
                db,
                source_id,
                watermark=times.stamp(began),
                last_full_sync_at=times.stamp(began) if thorough else before.last_full_sync_at,
                first_sync_at=before.first_sync_at or now,
                last_sync_at=now,
                sync_count=before.sync_count + 1,
                unfinished=False,
            )
            if (self._outcome.added + self._outcome.removed) * 10 > count_items(db, source_id):
                update_statistics(db)

    def _end(self, run_id: int, error: str | None) -> None:
        fetched, removed = self._outcome.fetched, self._outcome.removed
        with transaction(self._db):
            state.end_run(
                self._db, run_id, self._now(), fetched=fetched, removed=removed, error=error
            )

    def _now(self) -> str:
        return times.stamp(self._options.clock())
