"""`gadak export parquet`: a folder with one file for each public table and view."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from gadak.base import times
from gadak.base.errors import GadakError, UsageError
from gadak.base.progress import Progress
from gadak.base.temporary import atomic_write
from gadak.base.wording import did_you_mean
from gadak.export.column_types import Batch, ColumnType, expected_type, fitting_types, row_batches
from gadak.export.parquet_file import (
    UnfitValueError,
    arrays_of_columns,
    arrays_of_rows,
    write_arrays,
)
from gadak.export.sharing.outgoing import Outgoing
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.schema import documented_tables

_REPEATS_OF_OTHER_TABLES = ("items_fts", "standard_issues")
_NOT_IN_WIDE = ("custom", "raw", "source_project")
# Jira keeps these in custom fields, whose values `issues` has in columns of the same names.
_ROLES_WITH_COLUMNS = ("story_points", "epic_name", "flagged")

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


def chosen_tables(typed: Sequence[str]) -> list[str]:
    """Return the tables that `--tables` names, or all of them if it names none."""
    known = [WIDE, *public_tables()]
    names = [name.lower().removesuffix(".parquet") for name in typed]
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known, f"The tables are {', '.join(known)}.")
            raise UsageError(f"There is no table {name} to export. {advice}")
    return list(dict.fromkeys(names)) or known


class TableToExport(NamedTuple):
    names: Sequence[str]
    types: Sequence[ColumnType]  # as the schema has them
    query: str
    # In `issues_wide`, the last column is `custom`, which is spread out into these.
    fields: Sequence[FieldSpec] | None = None


def _plain_table(outgoing: Outgoing, table: str) -> TableToExport:
    names = outgoing.columns(table)
    return TableToExport(names, _types(table, names), outgoing.query(table, names))


def _types(table: str, names: Sequence[str]) -> list[ColumnType]:
    return [expected_type(name, table) or ColumnType.TEXT for name in names]


def _issues_wide(outgoing: Outgoing) -> TableToExport:
    """Select each issue with its summary, its flow figures and its custom fields."""
    of_issue = [name for name in outgoing.columns("issues_full") if name not in _NOT_IN_WIDE]
    of_flow = [name for name in outgoing.columns("issue_flow") if name not in of_issue]
    of_issue.sort(key=lambda name: name not in ("item_id", "key", "summary"))
    types = [*_types("issues_full", of_issue), *_types("issue_flow", of_flow), ColumnType.TEXT]
    columns = [*(f'i."{name}"' for name in of_issue), *(f'f."{name}"' for name in of_flow)]
    query = f"""SELECT {", ".join(columns)}, i.custom
        FROM ({outgoing.query("issues_full", [*of_issue, "custom"])}) i
        LEFT JOIN issue_flow f ON f.item_id = i.item_id"""
    return TableToExport([*of_issue, *of_flow, "custom"], types, query, _custom_fields(outgoing))


def _spread(fields: Sequence[FieldSpec], customs: Sequence[str | None]) -> Batch:
    """Turn values of `custom` into a column for each field."""
    objects = [orjson.loads(custom or "{}") for custom in customs]
    return [[_cell(field, each.get(field.alias)) for each in objects] for field in fields]


def _custom_fields(outgoing: Outgoing) -> list[FieldSpec]:
    """Return the custom fields that are in use, or were once, and have no built-in column."""
    query = f"""
        SELECT id, type, alias FROM ({outgoing.query("fields", ["id", "type", "alias"])})
        WHERE alias IN (SELECT field.key FROM issues, json_each(custom) AS field)
           OR alias IN (SELECT alias FROM history_fields)
        ORDER BY alias
    """
    fields = [custom_field(*row) for row in outgoing.db.execute(query)]
    return [field for field in fields if field.alias not in _ROLES_WITH_COLUMNS]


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
    others: list[str]  # the tables that were not asked for, but have a file from earlier


def export_folder(
    outgoing: Outgoing, wanted: Sequence[str], folder: Path, progress: Progress
) -> ExportedFolder:
    """Write the files. None replaces an earlier one until all are written, so that they agree."""
    tables = [name for name in wanted if outgoing.db.shows(name)]
    if not tables:
        raise UsageError(f"{', '.join(wanted)} cannot be rewound or narrowed.")
    others = [name for name in chosen_tables(()) if name not in wanted]
    result = ExportedFolder(
        rows={},
        left_out=[name for name in wanted if name not in tables],
        others=[name for name in others if (folder / f"{name}.parquet").exists()],
    )
    outgoing.db.show_caveats(" ".join([*tables, "custom status_category security_level"]))
    progress.start("Writing tables", len(tables))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:
            for name in tables:
                draft = drafts.enter_context(atomic_write(folder / f"{name}.parquet"))
                table = _issues_wide(outgoing) if name == WIDE else _plain_table(outgoing, name)
                result.rows[name] = _write(draft, outgoing, table)
                progress.advance(1)
        for name in result.left_out:  # An earlier export's file would pass for a part of this one.
            (folder / f"{name}.parquet").unlink(missing_ok=True)
    except OSError as error:
        raise GadakError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return result


def _write(path: Path, outgoing: Outgoing, table: TableToExport) -> int:
    """Write a table with the schema's types or, if a value does not fit, with wider ones."""
    query, types = table.query, table.types
    rows = row_batches(outgoing.db.execute(query), len(types))
    try:
        arrays = (arrays_of_rows(some, types, outgoing.masks) for some in rows)
        return _write_arrays(path, outgoing, table, arrays)
    except UnfitValueError:  # This is rare, so only then is the table read twice more.
        wider = fitting_types(types, outgoing.masked(query, types))
        arrays = (arrays_of_columns(batch, wider) for batch in outgoing.masked(query, types))
        return _write_arrays(path, outgoing, table._replace(types=wider), arrays)


def _write_arrays(
    path: Path, outgoing: Outgoing, table: TableToExport, batches: Iterator[list[Any]]
) -> int:
    if (fields := table.fields) is None:
        return write_arrays(path, table.names, table.types, batches)
    # The schema does not know a site's own fields, so their values are looked at first.
    types = fitting_types(
        [_expected_type(field) for field in fields],
        (_spread(fields, customs) for [customs] in outgoing.batches("issues", ["custom"])),
    )
    names = [field.jira_id if field.alias in table.names else str(field.alias) for field in fields]
    spread = (
        [*built_in, *arrays_of_columns(_spread(fields, customs.to_pylist()), types)]
        for *built_in, customs in batches
    )
    return write_arrays(path, [*table.names[:-1], *names], [*table.types[:-1], *types], spread)


def _expected_type(field: FieldSpec) -> ColumnType | None:
    return ColumnType.LIST if field.many else _TYPES_BY_KIND.get(field.kind, ColumnType.TEXT)
