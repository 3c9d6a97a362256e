"""Opening the mirror for a command that only reads."""

from __future__ import annotations

import sqlite3

from gadak.base import mirror_file
from gadak.cli.common.messages import say
from gadak.maintain.opening import open_reader
from gadak.query.connection import is_outdated
from gadak.query.lens import WHOLE_MIRROR, Lens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.query.reader import Reader


def current_mirror(db: str | None) -> str:
    """Return the path to read for `--db`, after upgrading an older mirror."""
    path = mirror_file.locate(db)
    if not is_outdated(path):
        return path
    # An upgrade is rare, and its code is slow to import.
    from gadak.cli.common.progress import progress
    from gadak.sync.upgrade import readable_mirror

    with progress() as shown:
        return readable_mirror(path, shown)


class reading:
    """A `with` block that reads one state of the mirror, through a lens.

    It is a class because `contextlib` is slow to import, and `gadak sql` needs this.
    """

    def __init__(
        self,
        db: str | None,
        lens: Lens = WHOLE_MIRROR,
        *,
        quiet: bool = False,
        only_for: str | None = None,
    ) -> None:
        path = mirror_file.locate(db)
        self._mirror = open_reader(
            path, lens, say, upgrade=current_mirror, quiet=quiet, only_for=only_for
        )
        # Ctrl-C is handled only while Python code runs, so SQLite calls some during a long query.
        self._mirror.set_progress_handler(lambda: None, 100_000)

    def __enter__(self) -> Reader:
        return self._mirror

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if isinstance(error, sqlite3.Error):
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                    raise KeyboardInterrupt from None
                raise self._mirror.failure(error) from error
        finally:
            self._mirror.close()
