"""The form of a rule about what leaves the mirror, and what the rules know about fields."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from gadak.metrics.selection import sql_text
from gadak.model.fields import BUILT_IN, FieldSpec, Kind, custom_field

WITHHELD = "(withheld)"
WITHHELD_SQL = sql_text(WITHHELD)

# The tables and views that have the columns of `issues`.
ISSUE_TABLES = ("issue_rows", "issues", "issues_full")


class Rules(NamedTuple):
    """SQL about a row `t`, by table. In a column's rule, `{}` stands for its value so far."""

    columns: Mapping[str, Mapping[str, str]] = {}  # what to give in place of a column
    rows: Mapping[str, str] = {}  # the condition on which a row stays


# The values of these kinds are picked or counted, so nobody can type a sentence into them.
PLAIN_KINDS = (
    *(Kind.OPTION, Kind.CASCADE, Kind.SPRINT, Kind.PROJECT, Kind.ISSUE, Kind.FLAG, Kind.RANK),
    *(Kind.NUMBER, Kind.COUNT, Kind.SECONDS, Kind.DATE, Kind.DATETIME),
)
_CUSTOM_FIELDS = """
    SELECT id, type, alias, holds_sprints, id IN (SELECT estimation_field FROM main.boards)
    FROM main.fields WHERE alias IS NOT NULL OR id GLOB 'customfield_*'
"""


class FieldKinds:
    """The kind of each field, under each of the three names that the mirror has for it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        custom = [_described(*row) for row in db.execute(_CUSTOM_FIELDS)]
        self.by_alias = {str(spec.alias): spec.kind for spec in custom}  # as in `issues.custom`
        specs = [*custom, *BUILT_IN]
        self.by_column = {spec.column: spec.kind for spec in specs}  # as in `field_history`
        self.by_id = {spec.jira_id: spec.kind for spec in specs}  # as in `changelog` and `raw`
        self.by_id |= {
            "creator": Kind.USER,
            "subtasks": Kind.ISSUE,
            "issuelinks": Kind.ISSUE,
            "worklogid": Kind.COUNT,
            "statuscategorychangedate": Kind.DATETIME,
        }


def _described(
    field_id: str, type_name: str | None, alias: str | None, holds_sprints: int, estimates: int
) -> FieldSpec:
    """Describe a custom field. Its use can tell the kind where its type does not."""
    spec = custom_field(field_id, type_name, alias)
    if spec.kind is Kind.OTHER and (holds_sprints or estimates):
        return spec._replace(kind=Kind.SPRINT if holds_sprints else Kind.NUMBER)
    return spec


def names_of(kinds: Mapping[str, Kind], *wanted: Kind) -> str:
    """List the fields of these kinds, for SQL's `IN`."""
    return sql_list(name for name, kind in kinds.items() if kind in wanted)


def sql_list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(sql_text, texts))})"


def add_functions(db: sqlite3.Connection, **functions: Callable[..., str | None]) -> None:
    """Let the rules call each function by its name, with an underscore in front."""
    for name, function in functions.items():
        db.create_function(f"_{name}", -1, function)


def make_set(db: sqlite3.Connection, name: str, query: str) -> None:
    """Store a query's one column as a temporary table, for `IN name`."""
    db.execute(f"CREATE TEMP TABLE {name} (member TEXT PRIMARY KEY) WITHOUT ROWID")
    db.execute(f"INSERT OR IGNORE INTO {name} {query}")
