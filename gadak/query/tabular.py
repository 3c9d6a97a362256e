"""The queries behind workbooks and Parquet files."""

import sqlite3

from gadak.model.fields import FieldSpec, custom_field
from gadak.query.reader import Reader
from gadak.query.rows import column_names
from gadak.query.schema.tables import documented_tables

_SEARCH_INDEX = "items_fts"  # Its text is that of `items` and `comments`.
_NOT_IN_WIDE = ("custom", "raw", "source_project")
# The second list has the fields that were filled once, and are empty today.
_CUSTOM_FIELDS = """
    SELECT id, type, alias FROM fields
    WHERE alias IN (SELECT field.key FROM issues, json_each(custom) AS field)
       OR alias IN (SELECT alias FROM history_fields)
    ORDER BY alias
"""


def public_tables() -> list[str]:
    tables = [table.name for table in documented_tables() if not table.is_internal]
    return [name for name in tables if name != _SEARCH_INDEX]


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


def issue_url(db: Reader, key: str) -> str | None:
    """Return the address of the issue with this key, unless attached mirrors have several."""
    urls: set[str | None] = set()
    for schema in ("main", *db.attached):
        query = f"""
            SELECT url FROM "{schema}".issue_keys k JOIN "{schema}".items i ON i.id = k.item_id
            WHERE k.key = ?
        """
        urls.update(url for (url,) in db.execute(query, [key]))
    return urls.pop() if len(urls) == 1 else None


def _columns(db: Reader, table: str) -> list[str]:
    return column_names(db.execute(f"SELECT * FROM {table} LIMIT 0"))
