"""`gadak export parquet`: a folder with one file for each public table and view."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from gadak.base import times
from gadak.base.errors import GadakError, UsageError
from gadak.base.progress import Progress
from gadak.base.temporary import atomic_write
from gadak.base.wording import did_you_mean
from gadak.export.column_types import Batch, ColumnType, expected_type, fitting_types
from gadak.export.parquet_file import UnfitValueError, write_batches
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
    types: Sequence[ColumnType]
    batches: Callable[[], Iterator[Batch]]  # each call reads the table from its start


def _plain_table(outgoing: Outgoing, table: str) -> TableToExport:
    names = outgoing.columns(table)
    types = [expected_type(name, table) or ColumnType.TEXT for name in names]
    return TableToExport(names, types, lambda: outgoing.batches(table, names))


def _issues_wide(outgoing: Outgoing) -> TableToExport:
    """Give each issue with its summary, its flow figures and a column for each custom field."""
    of_issue = [name for name in outgoing.columns("issues_full") if name not in _NOT_IN_WIDE]
    of_flow = [name for name in outgoing.columns("issue_flow") if name not in of_issue]
    of_issue.sort(key=lambda name: name not in ("item_id", "key", "summary"))
    names = [*of_issue, *of_flow]
    types = [expected_type(name, "issues_full") or ColumnType.TEXT for name in of_issue]
    types += [expected_type(name, "issue_flow") or ColumnType.TEXT for name in of_flow]
    columns = [*(f'i."{name}"' for name in of_issue), *(f'f."{name}"' for name in of_flow)]
    query = f"""SELECT {", ".join(columns)}, i.custom
        FROM ({outgoing.query("issues_full", [*of_issue, "custom"])}) i
        LEFT JOIN issue_flow f ON f.item_id = i.item_id"""
    fields = _custom_fields(outgoing)

    def spread(customs: Sequence[str | None]) -> Batch:
        objects = [orjson.loads(custom or "{}") for custom in customs]
        return [[_cell(field, each.get(field.alias)) for each in objects] for field in fields]

    def batches() -> Iterator[Batch]:
        for *built_in, customs in outgoing.masked(query, [*types, ColumnType.TEXT]):
            yield [*built_in, *spread(customs)]

    # The schema does not know a site's own fields, so their values are looked at first.
    custom_types = fitting_types(
        [
            ColumnType.LIST if f.many else _TYPES_BY_KIND.get(f.kind, ColumnType.TEXT)
            for f in fields
        ],
        (spread(customs) for [customs] in outgoing.batches("issues", ["custom"])),
    )
    custom_names = [field.jira_id if field.alias in names else str(field.alias) for field in fields]
    return TableToExport([*names, *custom_names], [*types, *custom_types], batches)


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
                result.rows[name] = _write(draft, table)
                progress.advance(1)
        for name in result.left_out:  # An earlier export's file would pass for a part of this one.
            (folder / f"{name}.parquet").unlink(missing_ok=True)
    except OSError as error:
        raise GadakError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return result


def _write(path: Path, table: TableToExport) -> int:
    try:
        return write_batches(path, table.names, table.types, table.batches())
    except UnfitValueError:  # This is rare, so only then is the table read twice more.
        types = fitting_types(table.types, table.batches())
        return write_batches(path, table.names, types, table.batches())
