"""Writing one Parquet file. Importing this needs pyarrow, which is the extra `parquet`."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import orjson
import pyarrow
import pyarrow.parquet

from gadak.export.column_types import Batch, ColumnType, TypedRows
from gadak.export.sharing.masking import Masks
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


# What SQLite's values are read as. Text is the rest. A whole number is read as a real one, since
# pyarrow would silently cut off a fraction, while the cast that follows refuses to.
_READ_AS = dict.fromkeys((ColumnType.INTEGER, ColumnType.REAL), pyarrow.float64())


class UnfitValueError(Exception):
    """A value does not have the type of its column."""


def write_parquet(path: Path, rows: TypedRows) -> None:
    batches = (arrays_of_columns(batch, rows.types) for batch in rows.batches())
    write_arrays(path, rows.names, rows.types, batches)


def write_arrays(
    path: Path, names: Sequence[str], types: Sequence[ColumnType], batches: Iterable[list[Any]]
) -> int:
    """Write each batch of arrays as one row group, and return the number of rows."""
    schema = pyarrow.schema(zip(distinct(names), map(_ARROW_TYPES.get, types), strict=True))
    count = 0
    with (
        path.open("wb") as file,
        pyarrow.parquet.ParquetWriter(file, schema) as writer,
        ThreadPoolExecutor(1) as background,  # It compresses one batch while the next is read.
    ):
        writing = background.submit(lambda: None)
        for arrays in batches:
            writing.result()
            batch = pyarrow.record_batch(arrays, schema=schema)
            writing = background.submit(writer.write_batch, batch)
            count += len(batch)
        writing.result()
    return count


def arrays_of_rows(
    rows: Sequence[Sequence[Any]], types: Sequence[ColumnType], masks: Masks
) -> list[Any]:
    """Convert and mask rows. This is quick, since Python does not look at most values."""
    read_as = [(str(n), _READ_AS.get(each, pyarrow.string())) for n, each in enumerate(types)]
    arrays = []
    try:
        columns = pyarrow.array(rows, pyarrow.struct(read_as)).flatten()
        for column, column_type in zip(columns, types, strict=True):
            is_text = column_type is ColumnType.TEXT
            if column_type is ColumnType.LIST or (is_text and masks.may_change(_utf8(column))):
                arrays.append(_array(masks.column(column.to_pylist()), column_type))
            else:
                arrays.append(column.cast(_ARROW_TYPES[column_type]))
    except (ValueError, TypeError) as error:
        raise UnfitValueError from error
    return arrays


def _utf8(texts: Any) -> bytes:
    """Return all the texts of an array as one."""
    _validity, _offsets, data = texts.buffers()
    return bytes(data or b"")


def arrays_of_columns(batch: Batch, types: Sequence[ColumnType]) -> list[Any]:
    """Convert columns whose values are known to fit these types."""
    return [_array(*column) for column in zip(batch, types, strict=True)]


def _array(values: Sequence[Any], column_type: ColumnType) -> Any:
    arrow_type = _ARROW_TYPES[column_type]
    match column_type:
        case ColumnType.INSTANT | ColumnType.CLOCK_TIME | ColumnType.DAY:
            return pyarrow.array(values, pyarrow.string()).cast(arrow_type)
        case ColumnType.LIST:
            values = [None if text is None else orjson.loads(text) for text in values]
        case ColumnType.TEXT if not set(map(type, values)) <= {str, type(None)}:
            values = [None if value is None else cell_text(value) for value in values]
    return pyarrow.array(values, arrow_type)
