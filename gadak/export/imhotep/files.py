"""Writing shards to files, each of which appears whole or not at all."""

import gzip
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError, UsageError
from gadak.base.wording import counted
from gadak.export.imhotep.tables import Shard


class Written(NamedTuple):
    path: Path
    dataset: str
    rows: int


class Target(NamedTuple):
    """Where the rows go."""

    kind: Literal["folder", "file", "stdout"]
    path: Path
    gzipped: bool
    is_named: bool  # by --out

    def __str__(self) -> str:
        return str(self.path.absolute())

    @property
    def table(self) -> str | None:
        """A single stream has room for one table."""
        return None if self.kind == "folder" else "actions"

    def prepare(self) -> None:
        """Fails before the work does."""
        if self.kind == "stdout":
            return
        folder = self.path if self.kind == "folder" else self.path.parent
        with _explaining(folder):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()

    def write(self, shards: Sequence[Shard]) -> list[Written]:
        if self.kind == "file":
            return [write_file(self.path, shards)]
        return [write_file(self.path / (s.name + ".gz" * self.gzipped), [s]) for s in shards]


def read_target(out: str | None, *, gzipped: bool) -> Target:
    if out == "-":
        if gzipped:
            raise UsageError("--gzip is for files. Pipe stdout through gzip instead.")
        return Target("stdout", Path(out), gzipped, is_named=True)
    name = os.path.expanduser(out or ".")
    if os.path.isdir(name) or not name.lower().endswith((".tsv", ".tsv.gz")):
        return Target("folder", Path(name), gzipped, is_named=bool(out))
    if gzipped and not name.lower().endswith(".gz"):
        name += ".gz"
    return Target("file", Path(name), gzipped, is_named=True)


def one_table(shards: Sequence[Shard]) -> Iterator[str]:
    return chain([shards[0].header], *(shard.rows for shard in shards))


def write_file(path: Path, shards: Sequence[Shard]) -> Written:
    with _explaining(path), atomic_write(path) as draft:
        lines = _write(draft, one_table(shards), gzipped=path.suffix.lower() == ".gz")
    return Written(path, shards[0].dataset, lines - 1)


def summary(written: Sequence[Written]) -> str:
    rows: Counter[str] = Counter()
    for file in written:
        rows[file.dataset] += file.rows
    return " and ".join(f"{counted(count, 'rows')} of {dataset}" for dataset, count in rows.items())


def _write(path: Path, lines: Iterable[str], *, gzipped: bool) -> int:
    count = 0
    # With neither a name nor a time in it, the same rows give the same bytes.
    with path.open("wb") as raw, gzip.GzipFile("", "wb", 6, raw, 0) if gzipped else raw as file:
        for line in lines:
            file.write(line.encode())
            count += 1
    return count


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise GadakError(f"{path} is a file. Give --out a folder, or a name with .tsv.") from error
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}.") from error
