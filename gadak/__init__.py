"""Mirror Jira into one SQLite file.

The Python API is `connect` and `GadakError`. Everything else in the package may change.
"""

import os
import sqlite3
from datetime import date

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.base.version import __version__ as __version__

__all__ = ["GadakError", "connect"]


def connect(
    path: str | os.PathLike[str] | None = None,
    *,
    as_of: str | date | None = None,
    jql: str | None = None,
    filter: str | None = None,
    board: str | None = None,
) -> sqlite3.Connection:
    """Open the mirror read-only: by default $GADAK_DB, else $GADAK_HOME/mirror.db.

    The keywords do what the options of `gadak sql` with the same names do. `as_of` may also be a
    `date` or a `datetime`. Warnings and hints about a query go to the logger `gadak.query`.
    """
    import logging

    from gadak.maintain.opening import open_reader
    from gadak.query.lens import Lens
    from gadak.query.python_api import CheckedConnection

    lens = Lens(as_of=as_of, jql=jql, filter=filter, board=board)
    notify = logging.getLogger("gadak.query").warning
    db = open_reader(mirror_file.locate(path), lens, notify, reader_class=CheckedConnection)
    db.commit()  # The connection may live long, and each query is to see the latest sync.
    db.seal()
    return db
