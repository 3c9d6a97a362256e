"""`issues_wide`: one row per issue, with its flow figures and its custom fields as columns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from gadak.base import times
from gadak.export.tabular.column_types import ColumnType, expected_type
from gadak.model.fields import FieldSpec, Kind
from gadak.query.reader import Reader
from gadak.query.rows import column_names
from gadak.query.tabular import custom_fields_in_use, issues_with_flow

_TYPES_BY_KIND = {
    Kind.NUMBER: ColumnType.REAL,
    Kind.DATE: ColumnType.DAY,
    Kind.DATETIME: ColumnType.INSTANT,
    Kind.OTHER: None,  # An app's field is whatever its values are.
}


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
