"""Making the export's shards and writing them to files. A shard is one file's rows."""

import gzip
import os
import sqlite3
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, tzinfo
from itertools import chain
from pathlib import Path
from typing import IO, Literal, NamedTuple

from gadak.base.errors import GadakError, UsageError
from gadak.base.temporary import atomic_write
from gadak.base.wording import counted
from gadak.export.imhotep.actions import ActionTable
from gadak.export.imhotep.cells import NO_DAY, milliseconds, time_cells
from gadak.export.imhotep.issues import replay_active_issues
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.snapshot import SnapshotTable
from gadak.model.catalog import Catalog
from gadak.model.records import Issue
from gadak.store.database import LineSpool, SpooledLine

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


class WrittenFile(NamedTuple):
    path: Path
    dataset: str
    rows: int


class Target(NamedTuple):
    """Where the rows go."""

    kind: Literal["folder", "file", "stdout"]
    path: Path
    gzipped: bool
    is_explicit: bool  # whether --out named it

    def __str__(self) -> str:
        return str(self.path.absolute())

    @property
    def default_table(self) -> str | None:
        """The table to write without --only. A folder takes both; one stream has room for one."""
        return None if self.kind == "folder" else "actions"

    def prepare(self) -> None:
        """Make the folder and try writing to it, so that a bad path fails before the work."""
        if self.kind == "stdout":
            return
        folder = self.path if self.kind == "folder" else self.path.parent
        with _explain_write_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()

    def write(self, shards: Sequence[Shard]) -> list[WrittenFile]:
        if self.kind == "file":
            return [_write_file(self.path, shards)]
        suffix = ".gz" if self.gzipped else ""
        return [_write_file(self.path / (shard.name + suffix), [shard]) for shard in shards]


def read_target(out: str | None, *, gzipped: bool) -> Target:
    """Work out from --out whether the rows go to a folder, to one file or to stdout."""
    if out == "-":
        if gzipped:
            raise UsageError("--gzip is for files. Pipe stdout through gzip instead.")
        return Target("stdout", Path(out), gzipped, is_explicit=True)
    name = os.path.expanduser(out or ".")
    if os.path.isdir(name) or not name.lower().endswith((".tsv", ".tsv.gz")):
        return Target("folder", Path(name), gzipped, is_explicit=bool(out))
    if gzipped and not name.lower().endswith(".gz"):
        name += ".gz"
    return Target("file", Path(name), gzipped, is_explicit=True)


def joined_lines(shards: Sequence[Shard]) -> Iterator[str]:
    """Yield the rows of several shards of one table, under one header."""
    return chain([shards[0].header], *(shard.rows for shard in shards))


def describe_rows(written: Sequence[WrittenFile]) -> str:
    """Say how many rows each dataset got."""
    rows: Counter[str] = Counter()
    for file in written:
        rows[file.dataset] += file.rows
    return " and ".join(f"{counted(count, 'rows')} of {dataset}" for dataset, count in rows.items())


def gzip_writer(file: IO[bytes]) -> gzip.GzipFile:
    """Compress into `file` without a name or a time, so that the same rows give the same bytes."""
    return gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0)


def _write_file(path: Path, shards: Sequence[Shard]) -> WrittenFile:
    with _explain_write_errors(path), atomic_write(path) as draft:
        lines = _write_lines(draft, joined_lines(shards), gzipped=path.suffix.lower() == ".gz")
    return WrittenFile(path, shards[0].dataset, rows=lines - 1)


def _write_lines(path: Path, lines: Iterable[str], *, gzipped: bool) -> int:
    count = 0
    # The draft is empty. Had it been truncated, ext4 would flush it to the disk on closing.
    with path.open("ab") as raw, gzip_writer(raw) if gzipped else raw as file:
        for line in lines:
            file.write(line.encode())
            count += 1
    return count


@contextmanager
def _explain_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise GadakError(f"{path} is a file. Give --out a folder, or a name with .tsv.") from error
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}.") from error
