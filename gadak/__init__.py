"""Mirror Jira into one SQLite file.

The Python API is `connect` and `GadakError`. Everything else in the package may change.
"""

import os
import sqlite3

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.base.version import __version__ as __version__
from gadak.query.asking import Question
from gadak.query.connection import is_outdated

__all__ = ["GadakError", "connect"]


def connect(
    path: str | os.PathLike[str] | None = None, *, as_of: str | None = None
) -> sqlite3.Connection:
    """A read-only connection to the mirror: by default $GADAK_DB, else $GADAK_HOME/mirror.db.

    `as_of` rewinds it, as `gadak sql --as-of` does.
    """
    path = mirror_file.locate(path)
    if is_outdated(path):
        from gadak.base.progress import Progress
        from gadak.sync.upgrade import readable_mirror

        path = readable_mirror(path, Progress())
    return Question(path, "", as_of).db
