"""A query's rows, parked on disk until the type of every column is known."""

import marshal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from gadak.export.tabular.column_types import ColumnType, TypeFinder

if TYPE_CHECKING:
    from gadak.query.formats import Rows

CELLS_IN_A_BATCH = 200_000

Batch = list[Sequence[Any]]  # the values of some rows, column by column


@dataclass
class TypedRows:
    names: Sequence[str]
    types: list[ColumnType]
    count: int
    _file: IO[bytes]
    _batch_sizes: list[int]  # in bytes

    def batches(self) -> Iterator[Batch]:
        self._file.seek(0)
        for size in self._batch_sizes:
            yield marshal.loads(self._file.read(size))


@contextmanager
def typed_rows(
    names: Sequence[str], expected: Sequence[ColumnType | None], rows: "Rows", folder: Path
) -> Iterator[TypedRows]:
    """Read all rows into a temporary file in `folder`. The last row can still change a type."""
    finders = [TypeFinder(each) for each in expected]
    rest, rows_in_a_batch = iter(rows), CELLS_IN_A_BATCH // max(len(names), 1)
    count, sizes = 0, []
    with tempfile.TemporaryFile(dir=folder) as file:
        while some_rows := list(islice(rest, rows_in_a_batch)):
            columns = list(zip(*some_rows, strict=True))
            for finder, values in zip(finders, columns, strict=True):
                finder.see(values)
            sizes.append(file.write(marshal.dumps(columns)))
            count += len(some_rows)
        yield TypedRows(names, [finder.result() for finder in finders], count, file, sizes)
