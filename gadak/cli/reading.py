"""Opening the mirror for a command that only reads."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gadak import mirror_file
from gadak.cli.messages import warn
from gadak.query.connection import open_read_only
from gadak.query.freshness import warning


@contextmanager
def reading(db: str | None, *, quiet: bool = False) -> Iterator[sqlite3.Connection]:
    """One snapshot of the mirror, whatever a sync commits meanwhile."""
    path = mirror_file.locate(db)
    with closing(open_read_only(path)) as connection:
        try:
            connection.execute("BEGIN")
            if not quiet and (line := warning(connection)):
                warn(line)
            yield connection
        except sqlite3.Error as error:
            raise mirror_file.explain(error, path) or error from error
