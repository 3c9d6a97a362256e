"""The steps of one sync of one source: list, fetch and write, remove what is stale, finish.

specs/sync.md states what they guarantee.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, Protocol, TypeVar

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
from gadak.sync.outcome import Outcome, Planned
from gadak.sync.removal import Expired, Removal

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


R_contra = TypeVar("R_contra", contravariant=True)

THOROUGH_EVERY = timedelta(days=1)
MAX_ROUNDS = 4


class Writer(Protocol[R_contra]):
    """Puts one source's records into the store. `thorough` is true about once a day."""

    def prepare(self, *, thorough: bool) -> None:
        """Store whatever the records need, such as catalogs."""

    def write(
        self, records: Sequence[R_contra], now: str, *, full: bool
    ) -> Mapping[str, str | None]:
        """Store records. Return None for each one's external id, or why it was not stored."""

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        """Remove items. `reasons` is by item id."""

    def finish(self, *, thorough: bool) -> None:
        """Once the records are written, add whatever is not part of any one of them."""


@dataclass(frozen=True)
class Options:
    full: bool = False
    allow_removal: bool = False
    dry_run: bool = False  # the caller rolls back what is written
    thorough: bool = False  # compare everything, as on the first run of a day
    clock: Callable[[], datetime] = times.now


class Sync(Generic[R]):
    """One run. The arguments with defaults are for the sources that need them.

    `expired` gives the rows that have grown too old. `lost_projects` gives the advice for each
    project of the scope that the site no longer shows, and `hidden_projects` gives it for those
    among some keys, if the scope names none. `on_return` takes the ids of archived or held items
    that are listed again. `compares_only_daily` is for a source that has no count to tell of
    deletions, and whose whole listing is too costly for every run.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        source: Source[R],
        writer: Writer[R],
        options: Options,
        progress: Progress,
        expired: Callable[[], Iterable[Expired]] = tuple,
        lost_projects: Callable[[], Mapping[str, str]] = dict,
        hidden_projects: Callable[[Iterable[str]], Mapping[str, str]] = lambda _keys: {},
        on_return: Callable[[Sequence[str]], None] = lambda _ids: None,
        compares_only_daily: bool = False,
    ) -> None:
        self._db, self._source, self._writer = db, source, writer
        self._options, self._progress = options, progress
        self._expired, self._on_return = expired, on_return
        self._compares_only_daily = compares_only_daily
        self._queue = Queue(db, source.id)
        self._unlisted = UnlistedItems(db, source.id)
        self._outcome = Outcome(source.id, source.noun)
        self._fetching = Fetching(
            db,
            source,
            self._queue,
            self._outcome,
            progress,
            write=lambda records, now, full: writer.write(records, now, full=full),
            now=self._now,
            full=options.full,
        )
        self._removal = Removal(
            db,
            source,
            self._queue,
            self._unlisted,
            self._outcome,
            progress,
            remove=lambda reasons: writer.remove(reasons, self._now()),
            lost_projects=lost_projects,
            hidden_projects=hidden_projects,
            allowed=options.allow_removal,
            dry_run=options.dry_run,
        )
        self._listing_is_complete = True  # if a part of it fails, nothing is removed

    def run(self) -> Outcome:
        db, source, outcome = self._db, self._source, self._outcome
        started = time.monotonic()
        sync_state.check_site(db, source.id, source.site)
        with transaction(db):
            run_id = sync_state.start_run(db, source.id, source.site, self._now())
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
        self._announce_scope(before)
        since = self._since(before, began)
        thorough = since is None
        self._writer.prepare(thorough=thorough)
        self._list(since)
        self._removal.review_set_aside(thorough=thorough, full=self._options.full)
        if self._options.dry_run:
            self._plan(began)
            return
        # Each round can show more to be out of date, such as the neighbours of what moved or went.
        for round_number in range(MAX_ROUNDS):
            self._fetching.run(retry=round_number == 0)
            self._settle_missing(began)
            if not self._queue.untried():
                break
        # An interrupted run has lost its notes of what to add, so the next one adds everything.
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

    def _announce_scope(self, before: sync_state.State) -> None:
        if before.scope not in (None, self._source.scope):
            self._removal.scope_changed = True
            old, new = describe_scope(before.scope), describe_scope(self._source.scope)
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

    def _list(self, since: datetime | None) -> None:
        """Queue what is new or changed, and note what is missing from the site."""
        source, queue = self._source, self._queue
        if since is not None:
            # The count comes first, so that an item created after it cannot hide a deletion.
            count = source.count()
            self._queue_listed(since, compare=True)
            expected = count_items(self._db, source.id) - self._unlisted.count() + queue.new_items()
            nothing_is_missing = count == expected or self._compares_only_daily
            if nothing_is_missing and not self._options.allow_removal:
                return
        self._queue_listed(None, compare=since is None)
        if self._listing_is_complete:
            with transaction(self._db):
                queue.drop_unlisted()
            self._removal.note_unlisted()

    def _queue_listed(self, since: datetime | None, *, compare: bool) -> None:
        """List, and queue what differs. With `compare`, ask for revisions that the list omits."""
        source, queue = self._source, self._queue
        # An interrupted --full has its place in the queue already.
        force = self._options.full and not queue.has_forced()
        is_thorough = since is None and compare
        queue.start_listing()
        try:
            for page in source.listing(since):
                queue.note_listed(page)
        except IncompleteListingError as error:
            if self._listing_is_complete:
                self._outcome.problems.append(f"{error} Nothing was removed.")
            self._listing_is_complete = False
        # These may have changed long ago, while they were out of sight.
        returned = self._unlisted.listed_again()
        compare = compare or bool(returned)
        if compare and not force:
            for page in source.revisions(queue.listed_without_revision()):
                queue.note_listed(page)
        with transaction(self._db):
            if returned:
                self._unlisted.release(returned)
                self._on_return(returned)
            queue.add_listed(compare=compare, force=force)
            sync_state.update_state(self._db, source.id, scope=source.scope, unfinished=True)
            if is_thorough:
                # Until this run ends, nothing says that the new scope has been compared.
                sync_state.update_state(self._db, source.id, last_full_sync_at=None)

    def _plan(self, began: datetime) -> None:
        self._settle_missing(began)
        self._expire_and_report()
        self._outcome.planned += [
            Planned("fetch", entry.key, "changed" if entry.is_mirrored else "missing")
            for entry in self._queue.entries()
        ]

    def _settle_missing(self, began: datetime) -> None:
        self._removal.missing |= self._fetching.vanished
        self._fetching.vanished.clear()
        if self._listing_is_complete:
            self._removal.settle(began)

    def _expire_and_report(self) -> None:
        if self._listing_is_complete:
            self._removal.expire(self._expired())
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
        db, source_id, now = self._db, self._source.id, self._now()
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
                self._now(),
                fetched=outcome.fetched,
                removed=outcome.removed,
                error=error,
            )
            new_caveats = refresh_caveats(db)
        for caveat in new_caveats:
            self._progress.note(f"warning: {caveat.effect} {caveat.remedy}")

    def _now(self) -> str:
        return times.stamp(self._options.clock())
