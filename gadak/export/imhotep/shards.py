"""Making the export's shards. A shard is one file's rows: a day of actions, or the snapshot."""

import sqlite3
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, tzinfo
from typing import NamedTuple

from gadak.export.imhotep.actions import ActionTable
from gadak.export.imhotep.cells import NO_DAY, milliseconds, time_cells
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.reading import replay_active_issues
from gadak.export.imhotep.snapshot import SnapshotTable
from gadak.model.catalog import Catalog
from gadak.model.records import Issue
from gadak.store.spool import LineSpool, SpooledLine

_SNAPSHOT_GROUP = 0  # the days of actions are groups 1, 2 and so on


class Shard(NamedTuple):
    dataset: str
    day: date
    header: str
    rows: Iterator[str]

    @property
    def name(self) -> str:
        return f"{self.dataset}_{self.day:%Y%m%d}.tsv"


@contextmanager
def make_shards(
    db: sqlite3.Connection, catalog: Catalog, job: Job, warn: Callable[[str], None]
) -> Iterator[list[Shard]]:
    """Work out every row. The shards can be read until the block ends."""
    settings, window = job.settings, job.window
    actions = ActionTable(catalog, job.definitions, window, settings.max_length)
    snapshot = SnapshotTable(catalog, settings, window, actions.last_headers, warn)
    # Rows are made by issue and written by day, so they wait on disk in between.
    with closing(LineSpool()) as spool:
        spool.fill(_rows(db, catalog, job, actions, snapshot, warn))
        shards = []
        if "actions" in job.datasets:
            header = _line(actions.headers)
            for group, day in enumerate(window.days(), 1):
                shards.append(Shard(settings.actions_dataset, day, header, spool.lines(group)))
        if "issues" in job.datasets:
            rows = spool.lines(_SNAPSHOT_GROUP)
            shards.append(Shard(settings.issues_dataset, window.end, _line(snapshot.headers), rows))
        yield shards


def _rows(
    db: sqlite3.Connection,
    catalog: Catalog,
    job: Job,
    actions: ActionTable,
    snapshot: SnapshotTable,
    warn: Callable[[str], None],
) -> Iterator[SpooledLine]:
    """Yield the rows of both tables. As in the builder, the latest updated issue sorts first."""
    window = job.window
    midnights = [window.stamp(day) for day in window.days()]
    end = window.stamp(window.end)
    wants_snapshot = "issues" in job.datasets
    since = window.cutoff(job.settings.lookback_months) if wants_snapshot else midnights[0]
    for replayed in replay_active_issues(db, catalog, job.settings, since, end):
        item = replayed.issue.item
        if stamp := _unwritable_time(replayed.issue, window.zone):
            warn(
                f"{item.key} has the time {stamp}, which is out of range. Its day is written as 0."
            )
        timeline = actions.timeline(replayed)
        if "actions" in job.datasets:
            for at, line in timeline.rows:
                yield bisect_right(midnights, at), item.updated_at, line
        if wants_snapshot and item.created_at < end:
            yield _SNAPSHOT_GROUP, item.updated_at, snapshot.row(timeline, replayed.history)


def _unwritable_time(issue: Issue, zone: tzinfo) -> str | None:
    """Return a time of the issue that has no day in `zone`, such as a creation in the year 1."""
    # Changes and comments are in order, and only a time before the window's end is ever written.
    earliest, lists = issue.item.created_at, issue.lists
    if lists.changes:
        earliest = min(earliest, lists.changes[0].at)
    if lists.comments:
        earliest = min(earliest, lists.comments[0].created_at)
    if earliest.startswith("0001") and time_cells(milliseconds(earliest), zone).day == NO_DAY:
        return earliest
    return None


def _line(cells: Sequence[str]) -> str:
    return "\t".join(cells) + "\n"
