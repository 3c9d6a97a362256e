"""Opening the mirror for a command."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from gadak.base import mirror_file
from gadak.cli.messages import warn
from gadak.query.connection import is_outdated
from gadak.query.freshness import warning
from gadak.query.snapshot import snapshot


def current_mirror(db: str | None) -> str:
    """Return the path to read for `--db`, after upgrading an older mirror."""
    path = mirror_file.locate(db)
    if not is_outdated(path):
        return path
    from gadak.cli.progress import progress
    from gadak.sync.upgrade import readable_mirror

    with progress() as shown:
        return readable_mirror(path, shown)


@contextmanager
def reading(db: str | None, *, quiet: bool = False) -> Iterator[sqlite3.Connection]:
    with snapshot(current_mirror(db)) as mirror:
        if not quiet and (line := warning(mirror)):
            warn(line)
        yield mirror


@contextmanager
def writing(path: str) -> Iterator[sqlite3.Connection]:
    """Open the mirror for a command that writes and has no progress of its own to show."""
    from gadak.base.progress import Progress
    from gadak.sync.upgrade import writable_mirror

    with writable_mirror(current_mirror(path), Progress()) as mirror:
        yield mirror
