"""Reading a text file that a user has saved, and giving files the right mode.

What holds mirrored data or a login is made for its owner alone, whatever the umask. What exists
already keeps the permissions that it has. Windows has no such modes: there, a file takes the access
list of its folder.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from gadak.base.errors import GadakError


def read_text(file: Path) -> str:
    """Return the file's UTF-8 text without a byte order mark, or raise an error that names it."""
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise GadakError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise GadakError(f"Cannot read {file}: {error.strerror}.") from error


PRIVATE = 0o600


def make_private_folder(folder: Path) -> None:
    """Create the folder and its missing parents, each for its owner alone."""
    # `mkdir(parents=True)` would give the mode only to the last folder.
    for each in [*reversed(folder.parents), folder]:
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)


def make_private_file(path: Path) -> bool:
    """Create an empty file for its owner alone, unless it exists. Tell whether it is new."""
    try:
        # An existing file is not even opened: closing it would drop SQLite's locks on it.
        path.touch(PRIVATE, exist_ok=False)
    except FileExistsError:
        return False
    return True


def copy_permissions(source: str | Path, target: str | Path) -> None:
    """Give `target` the mode of `source`, and its group and owner as far as that is allowed."""
    wanted = os.stat(source)
    mode = stat.S_IMODE(wanted.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, -1, wanted.st_gid)
            os.chown(target, wanted.st_uid, -1)
    if os.stat(target).st_gid != wanted.st_gid:
        # The rights were meant for another group, so this one gets only what everyone has.
        mode &= ~0o070 | (mode & 0o007) << 3
    with suppress(PermissionError):  # Some file systems, such as FAT, have no modes.
        os.chmod(target, mode)


def mode_if_shared(path: str) -> str | None:
    """Return the file's mode, such as `0644`, if it lets other accounts read the file."""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    return f"{mode:04o}" if os.name != "nt" and mode & 0o044 else None
