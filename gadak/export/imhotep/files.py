"""Writing shards to files, each of which appears whole or not at all."""

import gzip
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal, NamedTuple

from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError, UsageError
from gadak.base.wording import counted
from gadak.export.imhotep.shards import Shard


class WrittenFile(NamedTuple):
    path: Path
    dataset: str
    rows: int


class Target(NamedTuple):
    """Where the rows go."""

    kind: Literal["folder", "file", "stdout"]
    path: Path
    gzipped: bool
    is_explicit: bool  # whether --out named it

    def __str__(self) -> str:
        return str(self.path.absolute())

    @property
    def default_table(self) -> str | None:
        """The table to write without --only. A folder takes both; one stream has room for one."""
        return None if self.kind == "folder" else "actions"

    def prepare(self) -> None:
        """Make the folder and try writing to it, so that a bad path fails before the work."""
        if self.kind == "stdout":
            return
        folder = self.path if self.kind == "folder" else self.path.parent
        with _explain_write_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()

    def write(self, shards: Sequence[Shard]) -> list[WrittenFile]:
        if self.kind == "file":
            return [_write_file(self.path, shards)]
        suffix = ".gz" if self.gzipped else ""
        return [_write_file(self.path / (shard.name + suffix), [shard]) for shard in shards]


def read_target(out: str | None, *, gzipped: bool) -> Target:
    """Work out from --out whether the rows go to a folder, to one file or to stdout."""
    if out == "-":
        if gzipped:
            raise UsageError("--gzip is for files. Pipe stdout through gzip instead.")
        return Target("stdout", Path(out), gzipped, is_explicit=True)
    name = os.path.expanduser(out or ".")
    if os.path.isdir(name) or not name.lower().endswith((".tsv", ".tsv.gz")):
        return Target("folder", Path(name), gzipped, is_explicit=bool(out))
    if gzipped and not name.lower().endswith(".gz"):
        name += ".gz"
    return Target("file", Path(name), gzipped, is_explicit=True)


def joined_lines(shards: Sequence[Shard]) -> Iterator[str]:
    """Yield the rows of several shards of one table, under one header."""
    return chain([shards[0].header], *(shard.rows for shard in shards))


def describe_rows(written: Sequence[WrittenFile]) -> str:
    """Say how many rows each dataset got."""
    rows: Counter[str] = Counter()
    for file in written:
        rows[file.dataset] += file.rows
    return " and ".join(f"{counted(count, 'rows')} of {dataset}" for dataset, count in rows.items())


def gzip_writer(file: IO[bytes]) -> gzip.GzipFile:
    """Compress into `file` without a name or a time, so that the same rows give the same bytes."""
    return gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0)


def _write_file(path: Path, shards: Sequence[Shard]) -> WrittenFile:
    with _explain_write_errors(path), atomic_write(path) as draft:
        lines = _write_lines(draft, joined_lines(shards), gzipped=path.suffix.lower() == ".gz")
    return WrittenFile(path, shards[0].dataset, rows=lines - 1)


def _write_lines(path: Path, lines: Iterable[str], *, gzipped: bool) -> int:
    count = 0
    with path.open("wb") as raw, gzip_writer(raw) if gzipped else raw as file:
        for line in lines:
            file.write(line.encode())
            count += 1
    return count


@contextmanager
def _explain_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise GadakError(f"{path} is a file. Give --out a folder, or a name with .tsv.") from error
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}.") from error
