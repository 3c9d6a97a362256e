"""Temporary files and folders that do not outlive the process, however it ends.

A `finally` block does not run after SIGTERM or SIGKILL, and what it would have removed can be a
copy of the whole mirror. So SIGTERM gets a handler. No handler can catch SIGKILL, so a small second
process waits for this one to end, and removes what is left.
"""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from gadak.base.files import PRIVATE, copy_permissions

# It reads paths until its input closes, which the system does when this process ends.
_CLEANER = """
import os, shutil, signal, sys
for stop in signal.SIGINT, signal.SIGTERM:
    signal.signal(stop, signal.SIG_IGN)
for path in sys.stdin.buffer.read().split(b"\\0")[:-1]:
    try:
        shutil.rmtree(path) if os.path.isdir(path) else os.remove(path)
    except OSError:
        pass
"""

# Each path with the id of the process that made it. A forked child must leave its parent's alone.
_owners: dict[str, int] = {}


@contextmanager
def temporary_folder(parent: str | os.PathLike[str] | None = None) -> Iterator[str]:
    """Yield a new folder that only its owner can open. It is removed when the block ends."""
    folder = tempfile.mkdtemp(prefix="gadak-", dir=parent)
    with removed_afterwards(folder):
        yield folder


def lasting_folder() -> str:
    """Return a new folder that only its owner can open. It is removed when the process ends."""
    return _track(tempfile.mkdtemp(prefix="gadak-"))


@contextmanager
def removed_afterwards(path: str | os.PathLike[str]) -> Iterator[None]:
    """Remove the file or folder, if it exists, when the block or the process ends."""
    tracked = _track(path)
    try:
        yield
    finally:
        _remove(tracked)


def _track(path: str | os.PathLike[str]) -> str:
    path = os.path.abspath(path)
    _owners[path] = os.getpid()
    # A program that handles SIGTERM itself keeps its handler. Only the main thread may set one.
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)
    with suppress(OSError):  # Without the cleaner, the work can still be done.
        if pipe := _cleaner(os.getpid()).stdin:
            pipe.write(os.fsencode(path) + b"\0")
    return path


@cache
def _cleaner(owner: int) -> subprocess.Popen[bytes]:
    """Start the cleaner of the process with this id, once."""
    cleaner = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CLEANER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,  # so that a signal to the whole process group spares it
    )
    atexit.register(_exit_normally, owner, cleaner)
    return cleaner


def _exit_normally(owner: int, cleaner: subprocess.Popen[bytes]) -> None:
    if owner == os.getpid():
        _remove_all()
        with cleaner:
            cleaner.kill()


def _terminate(number: int, _frame: object) -> None:
    """Clean up, and then end as the signal would have ended the process."""
    _remove_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process ignores the signal.


def _remove_all() -> None:
    for path, owner in list(_owners.items()):
        if owner == os.getpid():
            _remove(path)


def _remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            os.remove(path)
    _owners.pop(path, None)


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write to. It replaces `path` unless the block raises.

    A replaced file keeps its permissions. A new one follows the umask, unless it is `private`.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    with removed_afterwards(draft):
        draft.unlink(missing_ok=True)
        draft.touch(PRIVATE if private or path.exists() else 0o666, exist_ok=False)
        yield draft
        if path.exists():
            copy_permissions(path, draft)
        draft.replace(path)
