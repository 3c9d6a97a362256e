"""The files and the pipe that `events ingest` reads, and the limit on their size."""

import io
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import Self

from gadak.base.errors import GadakError
from gadak.events.reading import Received, read_events

MAX_INPUT_BYTES = 256 * 2**20
MAX_FAULTS_NAMED = 1000


class EventInputs:
    """A context in which events are read.

    A pipe cannot be read twice, so it is copied to a temporary file. That file stays, and `notify`
    is told its name, if the block ends in an error or with Ctrl-C.
    """

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._files: list[tuple[str, Path]] = []  # each with its name in messages
        self._copies: list[Path] = []
        self._faults: list[str] = []
        self._unnamed_faults = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        _kind: type[BaseException] | None,
        error: BaseException | None,
        _traceback: TracebackType | None,
    ) -> None:
        kept = [copy for copy in self._copies if error and copy.stat().st_size]
        for copy in set(self._copies).difference(kept):
            copy.unlink()
        if kept:
            advice = f"Ingest what was piped in again from {' '.join(map(str, kept))}"
            if isinstance(error, GadakError):
                raise GadakError(f"{error}\n{advice}") from error
            self._notify(f"Stopped, and no event was stored. {advice}")

    def add(self, names: Sequence[str], stdin: Callable[[], io.BufferedIOBase]) -> None:
        """Check each file's size and read each pipe to its end, before the mirror is locked."""
        for name in names:
            path = Path(name).expanduser()
            try:
                if name == "-":
                    self._add_pipe("stdin", stdin())
                elif not path.is_file():  # such as <(command) in a shell
                    with path.open("rb") as pipe:
                        self._add_pipe(name, pipe)
                elif path.stat().st_size > MAX_INPUT_BYTES:
                    raise _too_large(name)
                else:
                    self._files.append((name, path))
            except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
                self._complain(f"Cannot read {name}: {error.strerror}.")

    def events(self) -> Iterator[Received]:
        for name, path in self._files:
            try:
                with path.open("rb") as file:
                    yield from read_events(name, file, self._complain)
            except OSError as error:
                self._complain(f"Cannot read {name}: {error.strerror}.")

    @property
    def faults(self) -> list[str]:
        if not self._unnamed_faults:
            return self._faults
        return [*self._faults, f"{self._unnamed_faults:,} more entries are not valid events."]

    def _add_pipe(self, name: str, pipe: io.BufferedIOBase) -> None:
        descriptor, copy = tempfile.mkstemp(prefix="gadak-", suffix=".json")
        self._copies.append(Path(copy))
        with os.fdopen(descriptor, "wb") as file:
            # `read1` returns what has come so far, where `read` would lose it on Ctrl-C.
            while chunk := pipe.read1():
                file.write(chunk)
                file.flush()
                if file.tell() > MAX_INPUT_BYTES:
                    raise _too_large(name)
        self._files.append((name, Path(copy)))

    def _complain(self, fault: str) -> None:
        if len(self._faults) < MAX_FAULTS_NAMED:
            self._faults.append(fault)
        else:
            self._unnamed_faults += 1


def _too_large(name: str) -> GadakError:
    return GadakError(
        f"{name} is larger than the limit of {MAX_INPUT_BYTES // 2**20} MiB, so no event was"
        " stored. Split it into parts, as `split -C 200M` does with JSON Lines."
    )
