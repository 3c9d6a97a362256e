"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gadak.base.permissions import PRIVATE, copy_permissions
from gadak.base.temporary import removed_afterwards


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
