"""Writing one Parquet file. Importing this needs pyarrow, which is the extra `parquet`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson
import pyarrow
import pyarrow.parquet

from gadak.export.column_types import Batch, ColumnType, TypedRows
from gadak.query.formats import cell_text, distinct

_ARROW_TYPES = {
    ColumnType.TEXT: pyarrow.string(),
    ColumnType.INTEGER: pyarrow.int64(),
    ColumnType.REAL: pyarrow.float64(),
    ColumnType.INSTANT: pyarrow.timestamp("ms", "UTC"),
    ColumnType.CLOCK_TIME: pyarrow.timestamp("ms"),
    ColumnType.DAY: pyarrow.date32(),
    ColumnType.LIST: pyarrow.list_(pyarrow.string()),
    ColumnType.BYTES: pyarrow.binary(),
}


class UnfitValueError(Exception):
    """A value does not have the type of its column."""


def write_parquet(path: Path, rows: TypedRows) -> None:
    write_batches(path, rows.names, rows.types, rows.batches())


def write_batches(
    path: Path, names: Sequence[str], types: Sequence[ColumnType], batches: Iterable[Batch]
) -> int:
    """Write each batch as one row group, and return the number of rows."""
    schema = pyarrow.schema(zip(distinct(names), map(_ARROW_TYPES.get, types), strict=True))
    count = 0
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in batches:
            try:
                arrays = [_array(*column) for column in zip(batch, types, strict=True)]
            except (ValueError, TypeError, OverflowError) as error:
                raise UnfitValueError from error
            writer.write_batch(pyarrow.record_batch(arrays, schema=schema))
            count += len(batch[0])
    return count


def _array(values: Sequence[Any], column_type: ColumnType) -> Any:
    arrow_type = _ARROW_TYPES[column_type]
    match column_type:
        case ColumnType.INSTANT | ColumnType.CLOCK_TIME | ColumnType.DAY:
            return pyarrow.array(values, pyarrow.string()).cast(arrow_type)
        case ColumnType.INTEGER if isinstance(sum(filter(None, values)), float):
            raise ValueError("pyarrow would silently cut off a fraction")
        case ColumnType.LIST:
            values = [None if text is None else orjson.loads(text) for text in values]
        case ColumnType.TEXT if not set(map(type, values)) <= {str, type(None)}:
            values = [None if value is None else cell_text(value) for value in values]
    return pyarrow.array(values, arrow_type)
