"""Today's schema, as SQL, and what its tables and columns mean, as its comments say."""

import re
from importlib import resources
from string import Template
from typing import NamedTuple

from gadak.model.catalog import LEVELS
from gadak.model.fields import STORY_POINT_NAMES, WITH_HISTORY
from gadak.model.restrictions import COMMENT_RESTRICTION, WORKLOG_RESTRICTION

# Released queries may count on the place of `raw` in `issues`, so newer columns come after it.
COLUMN_BEFORE_RAW = "custom"

# Whether the resolution or the status of the issue `i` says that it was dropped.
_IS_DROPPED = """(EXISTS (SELECT 1 FROM discarded_resolutions WHERE id = i.resolution_id)
        OR EXISTS (SELECT 1 FROM discarded_statuses WHERE id = i.status_id))"""

# One file per subject, in the order in which the data model lists them.
SUBJECTS = (
    "items",
    "issues",
    "history",
    "flow",
    "sprints",
    "catalogs",
    "calendar",
    "pages",
    "dashboards",
    "events",
    "sync",
    "imports",
    "mirror",
)


def schema_script() -> str:
    """Return the statements that create an empty mirror."""
    folder = resources.files(__package__)
    script = "\n".join(folder.joinpath(f"{name}.sql").read_text("utf-8") for name in SUBJECTS)
    return Template(script).safe_substitute(
        _issue_columns(script) | _history_columns() | _sprint_values(),
        comment_restriction=COMMENT_RESTRICTION,
        worklog_restriction=WORKLOG_RESTRICTION,
        is_dropped=_IS_DROPPED,
        standard_level=LEVELS["standard"],
    )


def _issue_columns(script: str) -> dict[str, str]:
    """List the columns of `issue_rows` for the views on it, so that each is written only once."""
    table = script.partition("CREATE TABLE issue_rows (")[2].partition("\n);")[0]
    names = re.findall(r"^    (\w+) (?!.*-- Internal:)", table, re.MULTILINE)
    place = names.index(COLUMN_BEFORE_RAW) + 1
    return {
        "columns_before_raw": ", ".join(names[:place]),
        "columns_after_raw": ", ".join(names[place:]),
    }


def _history_columns() -> dict[str, str]:
    """Tell `field_history` where to find the value of a field that never changed."""
    values = {field.column: f"i.{field.column}" for field in WITH_HISTORY}
    values["summary"] = "(SELECT title FROM items WHERE id = i.item_id)"
    # A list of ids that has no column is kept in `field_values`, unless it is empty.
    ids = {field.column: "'[]'" for field in WITH_HISTORY if field.many and field.catalog}
    ids |= {field.column: f"i.{field.id_column}" for field in WITH_HISTORY if field.id_column}
    return {
        "history_columns": ", ".join(f"`{column}`" for column in values),
        "present_values": _cases(values),
        "present_ids": _cases(ids),
    }


def estimate_at(time: str) -> str:
    """Write the estimate that the issue `w.item_id` had at a time, in the field `w.field`."""
    divisor = "CASE WHEN w.field IN ('original_estimate', 'remaining_estimate') THEN 3600"
    return f"""CASE WHEN w.field IS NULL THEN 1 ELSE coalesce((
        SELECT CAST(v.value AS REAL) FROM field_history v
        WHERE v.item_id = w.item_id AND v.field = w.field
            AND v.valid_from <= {time} AND (v.valid_to IS NULL OR v.valid_to > {time})
    ), 0) / {divisor} ELSE 1 END END"""


def _sprint_values() -> dict[str, str]:
    """Write the look-ups by which the sprint views find what the issue `w` had at some time."""

    def id_at_instant(field: str) -> str:
        # Where the history cannot tell the value of that time, the next known one stands for it.
        return f"""(SELECT v.value_id FROM field_history v
            WHERE v.item_id = w.item_id AND v.field = '{field}' AND v.known = 1
                AND (v.valid_to IS NULL OR v.valid_to > instant) ORDER BY v.valid_from LIMIT 1)"""

    return {
        "estimate_at_entry": estimate_at("entered_at"),
        "estimate_at_removal": estimate_at("removed_at"),
        "estimate_at_instant": estimate_at("instant"),
        "status_at_instant": id_at_instant("status"),
        "resolution_at_instant": id_at_instant("resolution"),
        "story_point_names": ", ".join(f"'{name}'" for name in STORY_POINT_NAMES),
    }


def _cases(expressions: dict[str, str]) -> str:
    cases = (f"WHEN '{field}' THEN CAST({sql} AS TEXT)" for field, sql in expressions.items())
    return "\n        ".join(cases)


_OBJECT = re.compile(
    r"((?:^--.*\n)+)CREATE (?:VIRTUAL )?(TABLE|VIEW) (\w+)((?:.*\n)*?.*;$)", re.MULTILINE
)
_TABLE_COLUMN = re.compile(r"^    (\w+) *(TEXT|INTEGER|REAL|)[^\n]*? -- (.*)", re.MULTILINE)
_VIEW_COLUMN = re.compile(r" AS (\w+)(),? +-- (.*)")


class Column(NamedTuple):
    name: str
    type: str
    meaning: str


class TableSchema(NamedTuple):
    name: str
    is_view: bool
    meaning: str
    columns: list[Column]

    @property
    def is_internal(self) -> bool:
        return self.meaning.startswith("Internal:")


def documented_tables() -> list[TableSchema]:
    tables = [
        TableSchema(
            name,
            kind == "VIEW",
            " ".join(comment.replace("--", " ", 1).replace("\n--", " ").split()),
            [Column(*c) for c in (_VIEW_COLUMN if kind == "VIEW" else _TABLE_COLUMN).findall(body)],
        )
        for comment, kind, name, body in _OBJECT.findall(schema_script())
    ]
    _complete_issues({table.name: table for table in tables})
    return sorted(tables, key=lambda table: table.is_internal)


def _complete_issues(tables: dict[str, TableSchema]) -> None:
    """Give the view `issues` its columns, which the schema describes in `issue_rows`."""
    [raw] = tables["issues"].columns
    columns = [c for c in tables["issue_rows"].columns if not c.meaning.startswith("Internal:")]
    place = [column.name for column in columns].index(COLUMN_BEFORE_RAW) + 1
    tables["issues"].columns[:] = [*columns[:place], raw._replace(type="TEXT"), *columns[place:]]
