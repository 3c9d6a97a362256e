"""Sorting more lines of text than fit in memory, in a temporary database."""

import sqlite3
from collections.abc import Iterable, Iterator

from gadak.base.errors import GadakError

# The group that a line belongs to, the text that it is sorted by, and the line.
SpooledLine = tuple[int | str, str, str]


class LineSpool:
    """Takes lines in any order, and gives them back by group. Closing it deletes its file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("PRAGMA page_size = 16384")
        self._db.execute("PRAGMA cache_size = -16000")  # in KiB
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute("CREATE TABLE lines (line_group, sort_key, line)")

    def fill(self, lines: Iterable[SpooledLine]) -> None:
        """Store all the lines. Call it once."""
        try:
            self._db.executemany("INSERT INTO lines VALUES (?, ?, ?)", lines)
            self._db.execute("CREATE INDEX in_order ON lines (line_group, sort_key DESC)")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
                raise
            advice = "Free some space, or set TMPDIR to a larger disk."
            raise GadakError(f"The temporary folder has no room for the rows. {advice}") from error

    def lines(self, group: int | str) -> Iterator[str]:
        """Yield one group's lines, the highest sort key first. Equal keys keep their order."""
        query = "SELECT line FROM lines WHERE line_group = ? ORDER BY sort_key DESC, rowid"
        for (line,) in self._db.execute(query, [group]):
            yield line

    def close(self) -> None:
        self._db.close()
