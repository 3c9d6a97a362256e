"""`gadak export parquet`: a folder with one file for each public table and view."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.base.temporary import atomic_write
from gadak.export.column_types import ColumnType, expected_type, typed_rows
from gadak.export.parquet_file import write_parquet
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.schema import documented_tables
from gadak.query.connection import column_names
from gadak.query.reader import Reader

_REPEATS_OF_OTHER_TABLES = ("items_fts", "standard_issues")
_NOT_IN_WIDE = ("custom", "raw", "source_project")
# The second list has the fields that were filled once, and are empty today.
_CUSTOM_FIELDS = """
    SELECT id, type, alias FROM fields
    WHERE alias IN (SELECT field.key FROM issues, json_each(custom) AS field)
       OR alias IN (SELECT alias FROM history_fields)
    ORDER BY alias
"""

_TYPES_BY_KIND = {
    Kind.NUMBER: ColumnType.REAL,
    Kind.DATE: ColumnType.DAY,
    Kind.DATETIME: ColumnType.INSTANT,
    Kind.OTHER: None,  # An app's field is whatever its values are.
}

WIDE = "issues_wide"


def public_tables() -> list[str]:
    tables = [table.name for table in documented_tables() if not table.is_internal]
    return [name for name in tables if name not in _REPEATS_OF_OTHER_TABLES]


def whole_table(db: Reader, table: str) -> sqlite3.Cursor:
    return db.execute(f"SELECT * FROM {table}")


def custom_fields_in_use(db: Reader) -> list[FieldSpec]:
    return [custom_field(*row) for row in db.execute(_CUSTOM_FIELDS)]


def issues_with_flow(db: Reader) -> sqlite3.Cursor:
    """Select each issue with its summary and its flow figures, and `custom` as the last column."""
    of_issue = [name for name in _columns(db, "issues_full") if name not in _NOT_IN_WIDE]
    of_flow = [name for name in _columns(db, "issue_flow") if name not in of_issue]
    of_issue.sort(key=lambda name: name not in ("item_id", "key", "summary"))
    columns = [*(f'i."{name}"' for name in of_issue), *(f'f."{name}"' for name in of_flow)]
    return db.execute(
        f"SELECT {', '.join(columns)}, i.custom"
        " FROM issues_full i LEFT JOIN issue_flow f ON f.item_id = i.item_id"
    )


def _columns(db: Reader, table: str) -> list[str]:
    return column_names(db.execute(f"SELECT * FROM {table} LIMIT 0"))


class TableToExport(NamedTuple):
    names: Sequence[str]
    expected_types: Sequence[ColumnType | None]
    rows: Iterator[Sequence[Any]]


def issues_wide(mirror: Reader) -> TableToExport:
    fields = custom_fields_in_use(mirror)
    cursor = issues_with_flow(mirror)
    names = column_names(cursor)[:-1]  # the last is `custom`
    types = [expected_type(name, "issues") for name in names]
    taken = set(names)
    for field in fields:
        names.append(field.jira_id if field.alias in taken else str(field.alias))
        scalar_type = _TYPES_BY_KIND.get(field.kind, ColumnType.TEXT)
        types.append(ColumnType.LIST if field.many else scalar_type)

    def rows() -> Iterator[Sequence[Any]]:
        for *built_in, custom_json in cursor:
            custom = orjson.loads(custom_json or "{}")
            yield [*built_in, *(_cell(field, custom.get(field.alias)) for field in fields)]

    return TableToExport(names, types, rows())


def _cell(field: FieldSpec, value: object) -> object:
    """Give a custom field's value as a column of the mirror would hold it."""
    if isinstance(value, str) and field.kind is Kind.DATETIME:
        with suppress(ValueError, OverflowError):
            return times.stamp(times.parse(value))
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, int) and abs(value) < 2**63:
        return int(value)
    return orjson.dumps(value).decode()


class ExportedFolder(NamedTuple):
    rows: dict[str, int]  # by table
    left_out: list[str]  # the tables that the lens does not show


def export_folder(mirror: Reader, folder: Path, progress: Progress) -> ExportedFolder:
    """Write the files. None replaces an earlier one until all are written, so that they agree."""
    tables = [name for name in public_tables() if mirror.shows(name)]
    result = ExportedFolder({}, [name for name in public_tables() if name not in tables])
    mirror.show_caveats(" ".join([*tables, "custom status_category"]))
    progress.start("Writing tables", len(tables) + 1)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:
            for name in [WIDE, *tables]:
                draft = drafts.enter_context(atomic_write(folder / f"{name}.parquet"))
                table = issues_wide(mirror) if name == WIDE else _read(mirror, name)
                with typed_rows(table.names, table.expected_types, table.rows, folder) as rows:
                    write_parquet(draft, rows)
                result.rows[name] = rows.count
                progress.advance(1)
        for name in result.left_out:  # An earlier export's file would pass for a part of this one.
            (folder / f"{name}.parquet").unlink(missing_ok=True)
    except OSError as error:
        raise GadakError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return result


def _read(mirror: Reader, table: str) -> TableToExport:
    cursor = whole_table(mirror, table)
    names = column_names(cursor)
    return TableToExport(names, [expected_type(name, table) for name in names], cursor)
