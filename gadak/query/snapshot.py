"""Reading for the commands whose answers take several queries."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.query.connection import open_read_only


@contextmanager
def snapshot(path: str) -> Iterator[sqlite3.Connection]:
    """The mirror as it is at the first query, whatever a sync commits meanwhile."""
    with closing(open_read_only(path)) as db:
        try:
            db.execute("BEGIN")
            yield db
        except sqlite3.Error as error:
            unknown = GadakError(f"Cannot read {path}: {error}. `gadak verify` checks the file.")
            raise mirror_file.explain(error, path) or unknown from error
