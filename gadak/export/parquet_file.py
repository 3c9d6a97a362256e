"""Writing one Parquet file. Importing this needs pyarrow, which is the extra `parquet`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson
import pyarrow
import pyarrow.parquet

from gadak.export.column_types import ColumnType, TypedRows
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


def write_parquet(path: Path, rows: TypedRows) -> None:
    """Write each batch as one row group."""
    arrow_types = [_ARROW_TYPES[each] for each in rows.types]
    schema = pyarrow.schema(zip(distinct(rows.names), arrow_types, strict=True))
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in rows.batches():
            arrays = [_array(*column) for column in zip(batch, rows.types, strict=True)]
            writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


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
