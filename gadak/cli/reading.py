"""Opening the mirror for a command that only reads."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from gadak.base import mirror_file
from gadak.cli.messages import warn
from gadak.query.freshness import warning
from gadak.query.snapshot import snapshot


@contextmanager
def reading(db: str | None, *, quiet: bool = False) -> Iterator[sqlite3.Connection]:
    with snapshot(mirror_file.locate(db)) as mirror:
        if not quiet and (line := warning(mirror)):
            warn(line)
        yield mirror
