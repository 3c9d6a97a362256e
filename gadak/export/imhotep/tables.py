"""Making the export's files, as rows that wait on disk until they are written out."""

import sqlite3
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.export.imhotep.actions import Actions
from gadak.export.imhotep.custom import is_epic_link
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.reading import active_issues
from gadak.export.imhotep.snapshot import Snapshot
from gadak.model.catalog import Catalog
from gadak.query.freshness import synced_up_to
from gadak.store.database import column
from gadak.store.loading import load_catalog

_SNAPSHOT = 0  # its number in the spool; the days follow


class Shard(NamedTuple):
    """One file's worth of rows."""

    dataset: str
    day: date
    header: str
    rows: Iterator[str]

    @property
    def name(self) -> str:
        return f"{self.dataset}_{self.day:%Y%m%d}.tsv"


@contextmanager
def make_shards(
    db: sqlite3.Connection, job: Job, warn: Callable[[str], None]
) -> Iterator[list[Shard]]:
    settings, window, catalog = job.settings, job.window, load_catalog(db)
    _check_mirror(db, catalog, job, warn)
    actions = Actions(catalog, job.definitions, window, settings.max_length)
    snapshot = Snapshot(catalog, settings, window, actions.last_headers, warn)
    # Rows come by issue and go by day. A temporary database sorts them in constant memory.
    with closing(sqlite3.connect("")) as spool:

        def shard(number: int, dataset: str, day: date, headers: list[str]) -> Shard:
            return Shard(dataset, day, "\t".join(headers) + "\n", _spooled(spool, number))

        _fill(spool, _rows(db, catalog, job, actions, snapshot))
        shards = []
        if "actions" in job.datasets:
            for number, day in enumerate(window.days(), 1):
                shards.append(shard(number, settings.actions_dataset, day, actions.headers))
        if "issues" in job.datasets:
            shards.append(shard(_SNAPSHOT, settings.issues_dataset, window.end, snapshot.headers))
        yield shards


def _rows(
    db: sqlite3.Connection, catalog: Catalog, job: Job, actions: Actions, snapshot: Snapshot
) -> Iterator[tuple[int, str, str]]:
    window, with_snapshot = job.window, "issues" in job.datasets
    midnights, end = [window.stamp(day) for day in window.days()], window.stamp(window.end)
    since = window.cutoff(job.settings.lookback_months) if with_snapshot else midnights[0]
    for subject in active_issues(db, catalog, job.settings, since, end):
        item, walk = subject.issue.item, actions.walk(subject)
        for at, row in walk.rows if "actions" in job.datasets else ():
            yield bisect_right(midnights, at), item.updated_at, row
        if with_snapshot and item.created_at < end:
            yield _SNAPSHOT, item.updated_at, snapshot.row(walk, subject.history)


def _fill(spool: sqlite3.Connection, rows: Iterator[tuple[int, str, str]]) -> None:
    spool.executescript("PRAGMA journal_mode = OFF; CREATE TABLE rows (shard, updated, line)")
    try:
        spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows)
        spool.execute("CREATE INDEX in_order ON rows (shard, updated DESC)")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            raise
        advice = "Free some space, or set TMPDIR to a larger disk."
        raise GadakError(f"The temporary folder has no room for the rows. {advice}") from error


def _spooled(spool: sqlite3.Connection, number: int) -> Iterator[str]:
    query = "SELECT line FROM rows WHERE shard = ? ORDER BY updated DESC, rowid"
    for (line,) in spool.execute(query, [number]):
        yield line


def _check_mirror(
    db: sqlite3.Connection, catalog: Catalog, job: Job, warn: Callable[[str], None]
) -> None:
    """A mirror that lacks what is asked for would give files that look like a quiet day."""
    keys = [project.key for project in catalog.projects.values() if project.key]
    for key in job.settings.projects:
        if key not in keys:
            advice = did_you_mean(key, keys, "`gadak status` shows what is mirrored.")
            raise GadakError(f"The mirror knows no project {key}. {advice}")
        if not column(db, "SELECT 1 FROM issues WHERE project_key = ? LIMIT 1", key):
            warn(f"The mirror has no issue of {key}. Is that project in the scope of the sync?")
    for key in job.settings.exclude_projects:
        if key not in keys:
            warn(f"The mirror knows no project {key} to exclude.")
    if job.settings.groups and not column(db, "SELECT 1 FROM users WHERE groups NOT NULL LIMIT 1"):
        warn(
            "The mirror has no groups, so their columns are empty. Sync with --props, or with"
            " groups = true under [export]."
        )
    for definition in job.definitions:
        is_listed = not catalog.fields.keys().isdisjoint(definition.field_ids)
        if not (is_listed or is_epic_link(definition, catalog)):
            ids = " or ".join(definition.field_ids)
            warn(f'The site lists no field {ids} ("{definition.name}").')
    synced = synced_up_to(db)
    if not synced:
        warn("No sync of Jira has finished, so the files lack rows. Run `gadak sync`.")
    elif synced < job.window.stamp(job.window.end):
        warn(f"The window ends after the last sync ({synced}), so later actions are missing.")
