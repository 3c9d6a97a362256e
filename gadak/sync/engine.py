"""The steps of one sync of one source: list, fetch and write, remove what is stale, finish.

specs/sync.md states what they guarantee.
"""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from gadak.base import times
from gadak.base.errors import TransientError
from gadak.base.progress import Progress
from gadak.model.scope import describe_scope
from gadak.sources.base import Batch, IncompleteListingError, Source, chunks, in_parallel, split
from gadak.store import scrubbing, sync_state
from gadak.store.caveats import refresh_caveats
from gadak.store.database import transaction, update_statistics
from gadak.store.items import count_items
from gadak.store.sync_state import Queue, UnlistedItems
from gadak.sync import removal
from gadak.sync.base import BAD_VALUE, Options, Outcome, Planned, Writer, cannot_be_stored
from gadak.sync.removal import Removal

R = TypeVar("R")
C = TypeVar("C")

THOROUGH_EVERY = timedelta(days=1)
MAX_ROUNDS = 4
MAX_EMPTY_BATCHES = 3
# The errors that a record's own values can cause while it is written. A disk fault is not one.
_BAD_RECORD = (*BAD_VALUE, sqlite3.DataError, sqlite3.IntegrityError, sqlite3.ProgrammingError)


class Sync(Generic[R, C]):
    """One run of one source."""

    def __init__(
        self,
        db: sqlite3.Connection,
        source: Source[R, C],
        writer: Writer[R, C],
        options: Options,
        progress: Progress,
    ) -> None:
        self._db, self._source, self._writer = db, source, writer
        self._options, self._progress = options, progress
        self._queue = Queue(db, source.id)
        self._unlisted = UnlistedItems(db, source.id)
        self._outcome = Outcome(source.id, source.noun)
        self._fetching = Fetching(db, source, writer, options, progress, self._outcome)
        self._removal = Removal(db, source, writer, options, progress, self._outcome)
        self._listing_is_complete = True  # if a part of it fails, nothing is removed

    def run(self) -> Outcome:
        db, source, outcome = self._db, self._source, self._outcome
        started = time.monotonic()
        sync_state.check_site(db, source.id, source.site)
        with transaction(db):
            run_id = sync_state.start_run(db, source.id, source.site, self._options.timestamp())
        try:
            with closing(source):
                self._run()
        except BaseException as error:
            with suppress(sqlite3.Error):  # The disk may be what failed.
                self._end_run(run_id, str(error) or "The sync was interrupted.")
            raise
        self._end_run(run_id, " ".join(outcome.problems) or None)
        outcome.total, outcome.requests = count_items(db, source.id), source.requests
        outcome.seconds = time.monotonic() - started
        return outcome

    def _run(self) -> None:
        began = self._source.connect(self._progress.note)
        before = sync_state.load_state(self._db, self._source.id) or sync_state.State(
            self._source.site
        )
        if before.scope and before.scope != self._source.scope:
            self._note_scope_change(before.scope)
        since = self._since(before, began)
        thorough = since is None
        context = self._writer.prepare(thorough=thorough)
        self._list(since, context)
        self._removal.review_archived_and_held(thorough=thorough)
        if self._options.dry_run:
            self._plan(began)
            return
        # A moved or deleted issue queues its linked issues, so fetch again.
        for round_number in range(MAX_ROUNDS):
            self._fetching.run(context, retry=round_number == 0)
            self._settle_missing(began)
            if not self._queue.untried():
                break
        # An interrupted run has forgotten which lists its items need, so the next reads them all.
        self._writer.finish(thorough=thorough or before.unfinished)
        self._expire_and_report()
        self._note_failures()
        if self._listing_is_complete:  # Otherwise the watermark would pass what was not listed.
            self._move_watermark(before, began, thorough=thorough)
        self._scrub(thorough=thorough)

    def _scrub(self, *, thorough: bool) -> None:
        """Erase what was removed. That rewrites the file, so an ordinary run puts it off."""
        if thorough or self._options.allow_removal or scrubbing.is_overdue(self._db):
            try:
                scrubbing.scrub(self._db, self._progress)
            except scrubbing.ScrubError as error:
                self._outcome.problems.append(str(error))

    def _note_scope_change(self, old_scope: str) -> None:
        self._removal.note_scope_change()
        old, new = describe_scope(old_scope), describe_scope(self._source.scope)
        self._progress.note(f"The scope of {self._source.id} changes from [{old}] to [{new}].")

    def _since(self, before: sync_state.State, began: datetime) -> datetime | None:
        """Return the time from which to list changes, or None to list and compare everything."""
        if self._options.full or self._options.thorough or before.scope != self._source.scope:
            return None
        if not (before.watermark and before.last_full_sync_at):
            return None
        watermark = times.parse(before.watermark)
        # A watermark in the future means that the site's clock was wrong.
        if watermark > began or began - times.parse(before.last_full_sync_at) >= THOROUGH_EVERY:
            return None
        return watermark - self._source.lookback

    def _list(self, since: datetime | None, context: C) -> None:
        """Queue what is new or changed, and note what is missing from the site."""
        source, queue = self._source, self._queue
        if since is not None:
            # The count comes first, so that an item created after it cannot hide a deletion.
            count = source.count()
            self._queue_listed(since, context, compare=True)
            expected = count_items(self._db, source.id) - self._unlisted.count() + queue.new_items()
            nothing_is_missing = count == expected or source.compares_only_daily
            if nothing_is_missing and not self._options.allow_removal:
                return
        self._queue_listed(None, context, compare=since is None)
        if self._listing_is_complete:
            with transaction(self._db):
                queue.drop_unlisted()
            self._removal.note_unlisted()

    def _queue_listed(self, since: datetime | None, context: C, *, compare: bool) -> None:
        """List, and queue what differs. With `compare`, ask for revisions that the list omits."""
        source, queue = self._source, self._queue
        # An interrupted --full has queued every item already, so do not start it over.
        force = self._options.full and not queue.has_forced()
        is_thorough = since is None and compare
        is_first, listed = not count_items(self._db, source.id), 0
        queue.start_listing()
        try:
            for page in source.listing(since, context):
                queue.note_listed(page)
                listed += len(page)
                if is_first and not self._options.dry_run:  # so all of them will be fetched
                    self._writer.expect(listed)
        except IncompleteListingError as error:
            if self._listing_is_complete:
                self._outcome.problems.append(f"{error} Nothing was removed.")
            self._listing_is_complete = False
        # An archived or held item that is listed again may have changed before the watermark.
        returned = self._unlisted.listed_again()
        compare = compare or bool(returned)
        if compare and not force:
            for page in source.revisions(queue.listed_without_revision()):
                queue.note_listed(page)
        with transaction(self._db):
            if returned:
                self._unlisted.release(returned)
                queue.add(self._writer.stale_after_return(returned))
            queue.add_listed(compare=compare, force=force)
            sync_state.update_state(self._db, source.id, scope=source.scope, unfinished=True)
            if is_thorough:
                # If this run is interrupted, the next one must be thorough too.
                sync_state.update_state(self._db, source.id, last_full_sync_at=None)

    def _plan(self, began: datetime) -> None:
        self._settle_missing(began)
        self._expire_and_report()
        self._outcome.planned += [
            Planned("fetch", entry.key, "changed" if entry.is_mirrored else "missing")
            for entry in self._queue.entries()
        ]

    def _settle_missing(self, began: datetime) -> None:
        self._removal.note_missing(self._fetching.take_vanished())
        if self._listing_is_complete:
            self._removal.settle(began)

    def _expire_and_report(self) -> None:
        if self._listing_is_complete:
            self._removal.expire()
        self._removal.report()

    def _note_failures(self) -> None:
        outcome, never_sent = self._outcome, self._fetching.never_sent
        outcome.failed = {each.key: each.error or "not tried yet" for each in self._queue.entries()}
        if outcome.failed:
            outcome.problems.append(
                f"{len(outcome.failed):,} of the {outcome.noun} could not be read."
                " The next sync tries them again."
            )
        if never_sent and removal.too_many(never_sent, count_items(self._db, self._source.id)):
            outcome.problems.append(removal.not_delivered(never_sent, outcome.noun))

    def _move_watermark(self, before: sync_state.State, began: datetime, *, thorough: bool) -> None:
        db, source_id, now = self._db, self._source.id, self._options.timestamp()
        changed = self._outcome.added + self._outcome.removed
        with transaction(db):
            sync_state.update_state(
                db,
                source_id,
                watermark=times.stamp(began),
                last_full_sync_at=times.stamp(began) if thorough else before.last_full_sync_at,
                first_sync_at=before.first_sync_at or now,
                last_sync_at=now,
                sync_count=before.sync_count + 1,
                unfinished=False,
            )
            if changed and changed * 10 > count_items(db, source_id):
                update_statistics(db)

    def _end_run(self, run_id: int, error: str | None) -> None:
        if self._options.dry_run:
            return
        db, outcome = self._db, self._outcome
        with transaction(db):
            sync_state.end_run(
                db,
                run_id,
                self._options.timestamp(),
                fetched=outcome.fetched,
                removed=outcome.removed,
                error=error,
            )
            new_caveats = refresh_caveats(db)
        for caveat in new_caveats:
            self._progress.note(f"warning: {caveat.effect} {caveat.remedy}")


class Fetching(Generic[R, C]):
    """Fetches and writes the queued items of one run, and counts them in `outcome`."""

    def __init__(
        self,
        db: sqlite3.Connection,
        source: Source[R, C],
        writer: Writer[R, C],
        options: Options,
        progress: Progress,
        outcome: Outcome,
    ) -> None:
        self._db, self._source, self._writer = db, source, writer
        self._options, self._progress, self._outcome = options, progress, outcome
        self._queue = Queue(db, source.id)
        self._full = options.full
        self._vanished: set[str] = set()
        self.never_sent = 0  # new items that the site listed and then did not send

    def take_vanished(self) -> set[str]:
        """Return the mirrored items that the site has failed to send since the last call."""
        vanished, self._vanished = self._vanished, set()
        return vanished

    def run(self, context: C, *, retry: bool) -> None:
        """Fetch what is queued. With `retry`, that includes what failed before."""
        source, queue = self._source, self._queue
        if not (total := queue.size() if retry else queue.untried()):
            return
        self._writer.expect(total)
        self._progress.start(f"Fetching {source.noun}", total)
        # A run that resumes an interrupted --full acts as a --full itself.
        self._full = self._full or queue.has_forced()
        batches = chunks(queue.waiting(retry=retry), source.batch_size)
        empty_batches = 0
        for ids, batch in in_parallel(
            lambda ids: (ids, source.fetch(ids, context)), batches, source.workers
        ):
            self._store(ids, batch, context)
            self._progress.advance(len(ids))
            answered = len(batch.records) + len(batch.absent) + len(batch.failed)
            if batch.records or answered == len(ids):
                empty_batches = 0
                continue
            empty_batches += 1
            if empty_batches >= MAX_EMPTY_BATCHES or not self._outcome.fetched:
                if not queue.untried():
                    return  # Only the retry list is left, and it must not hold up every sync.
                cause = next(iter(batch.failed.values()))
                raise TransientError(f"Gave up: {cause} Run `gadak sync` again to resume.")

    def _store(self, ids: Sequence[str], batch: Batch[R], context: C) -> None:
        """Write a batch. If that fails, take it in parts, until only the bad item is left out."""
        try:
            self._write(ids, batch)
        except _BAD_RECORD as error:
            if len(ids) == 1:
                self._write(ids, Batch(failed={ids[0]: cannot_be_stored(error)}))
                return
            # The parts are fetched again, because the records of a batch share catalog entries.
            for part in split(ids):
                self._store(part, self._source.fetch(part, context), context)

    def _write(self, ids: Sequence[str], batch: Batch[R]) -> None:
        now, queue = self._options.timestamp(), self._queue
        with transaction(self._db):
            mirrored = queue.mirrored(ids).keys()
            causes = self._writer.write(batch.records, now, full=self._full)
            written = [each for each, cause in causes.items() if cause is None]
            queue.done(written + batch.absent)
            queue.fail(batch.failed | {each: cause for each, cause in causes.items() if cause}, now)
        updated = len(mirrored & written)
        self._outcome.added += len(written) - updated
        self._outcome.updated += updated
        self._vanished.update(mirrored & batch.absent)
        self.never_sent += len(set(batch.absent) - mirrored)
