"""Where the mirror lives, and how it is told from other files.

`gadak sql` imports this at start-up, so it uses `os.path` and not `pathlib`.
"""

import os
import sqlite3
import zlib

from gadak.base.errors import GadakError, TransientError, UsageError

APPLICATION_ID = 0x6764616B  # "gdak"
VERSION = 3
MIN_SQLITE = (3, 40)
AWAITED_SITE = "not reached yet"  # the `sync_state.site` of a source before its first run
AWAITED_IMPORT_SITE = "an unfinished import"  # that of Jira until a first import ends
DEMO_SITE = "the demo"  # its `sync_state.site`
IMPORTED_SITE = "imported files"  # the `sync_state.site` of a mirror that `gadak import` made
EXPORTED_SITE = "an export"  # that of one that `gadak export mirror` made
_PERMISSIONS = "the permissions of the file, its folder and any -shm or -wal file beside it"


def home() -> str:
    return os.path.expanduser(os.environ.get("GADAK_HOME") or "~/.gadak")


def profile() -> str | None:
    """Return the name of the profile in use. Letter case makes no difference, on any system."""
    name = os.environ.get("GADAK_PROFILE", "").strip().lower()
    if name and not (name[0].isalnum() and all(c.isalnum() or c in "-_." for c in name)):
        raise UsageError(f"{name} cannot name a profile. Use letters, digits, -, _ and dots.")
    return name or None


def folder() -> str:
    """Return the folder of the default config and mirror."""
    name = profile()
    return os.path.join(home(), "profiles", name) if name else home()


def default_config() -> str:
    return os.path.join(folder(), "config.toml")


def config_checksum(path: str | os.PathLike[str]) -> int | None:
    """Return a number that changes when the config is edited, or None if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return zlib.crc32(file.read())
    except OSError:
        return None


def locate(path: str | os.PathLike[str] | None = None) -> str:
    """Return the mirror's path: the given one, else the one that the environment says."""
    chosen = path or os.environ.get("GADAK_DB") or os.path.join(folder(), "mirror.db")
    return os.path.expanduser(chosen)


def require(path: str) -> None:
    if not os.path.exists(path):
        raise no_mirror(path)


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < MIN_SQLITE:
        needed = ".".join(map(str, MIN_SQLITE))
        raise GadakError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and gadak needs {needed} or newer."
            " Install gadak with a Python that brings its own: one from python.org or conda-forge,"
            " or `uv tool install --managed-python .` in gadak's folder."
        )


def no_mirror(path: str) -> GadakError:
    if (name := profile()) and os.path.dirname(path) == folder():
        parent = os.path.dirname(folder())
        others = sorted(set(os.listdir(parent)) - {name}) if os.path.isdir(parent) else []
        listed = f" The other profiles are: {', '.join(others)}." if others else ""
        return GadakError(
            f"The profile {name} has no mirror. Make one with `gadak init --profile {name}` and"
            f" `gadak sync --profile {name}`.{listed}"
        )
    if os.path.exists("gadak-demo.db"):
        other = "pass `--db gadak-demo.db` to use the demo"
    else:
        other = "try `gadak demo`"
    return GadakError(
        f"There is no mirror at {path}. Make one with `gadak init` and `gadak sync`, or {other}."
    )


def explain(error: sqlite3.Error, path: str) -> GadakError | None:
    """Put a fault of the file or the disk into words. Return None for any other error."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    advice = {
        sqlite3.SQLITE_FULL: "Free some disk space and run it again; nothing is lost.",
        sqlite3.SQLITE_IOERR: "Check the disk and its free space, then run it again.",
        sqlite3.SQLITE_BUSY: "Another program is writing to it. Close that, or try again.",
        sqlite3.SQLITE_READONLY: f"Check {_PERMISSIONS}.",
        sqlite3.SQLITE_CANTOPEN: f"Check the path, and {_PERMISSIONS}.",
        sqlite3.SQLITE_CORRUPT: "Run `gadak repair`, which keeps all that can still be read.",
    }.get(code)
    if advice is None:
        return None
    may_pass = code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)
    kind = TransientError if may_pass else GadakError
    return kind(f"Cannot use {path}: {error}. {advice}")


def read_version(db: sqlite3.Connection, path: str) -> int:
    """Return the file's format version, or 0 if it is empty. Raises if gadak cannot use it."""
    require_recent_sqlite()
    foreign = GadakError(f"{path} is not a gadak mirror. Name another file with --db.")
    try:
        [(application_id,)] = db.execute("PRAGMA application_id")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise foreign from error
        raise
    if application_id == 0 and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return 0
    if application_id != APPLICATION_ID:
        raise foreign
    [(version,)] = db.execute("PRAGMA user_version")
    if version > VERSION:
        raise GadakError(f"{path} was written by a newer gadak (format {version}). Upgrade gadak.")
    return int(version)
