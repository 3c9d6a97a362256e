"""What every table and column means, read from the comments in the schema itself."""

import re
from typing import NamedTuple

from gadak.model.schema import COLUMN_BEFORE_RAW, schema_script

_OBJECT = re.compile(
    r"((?:^--.*\n)+)CREATE (?:VIRTUAL )?(TABLE|VIEW) (\w+)((?:.*\n)*?.*;$)", re.MULTILINE
)
_TABLE_COLUMN = re.compile(r"^    (\w+) *(TEXT|INTEGER|REAL|)[^\n]*? -- (.*)", re.MULTILINE)
_VIEW_COLUMN = re.compile(r" AS (\w+)(),? +-- (.*)")


class Column(NamedTuple):
    name: str
    type: str
    meaning: str


class Table(NamedTuple):
    name: str
    is_view: bool
    meaning: str
    columns: list[Column]

    @property
    def is_internal(self) -> bool:
        return self.meaning.startswith("Internal:")


def documented_tables() -> list[Table]:
    tables = [
        Table(
            name,
            kind == "VIEW",
            " ".join(comment.replace("--", " ", 1).replace("\n--", " ").split()),
            [Column(*c) for c in (_VIEW_COLUMN if kind == "VIEW" else _TABLE_COLUMN).findall(body)],
        )
        for comment, kind, name, body in _OBJECT.findall(schema_script())
    ]
    _complete_issues({table.name: table for table in tables})
    return sorted(tables, key=lambda table: table.is_internal)


def _complete_issues(tables: dict[str, Table]) -> None:
    """Give the view `issues` its columns, which the schema describes in `issue_rows`."""
    [raw] = tables["issues"].columns
    columns = [c for c in tables["issue_rows"].columns if not c.meaning.startswith("Internal:")]
    place = [column.name for column in columns].index(COLUMN_BEFORE_RAW) + 1
    tables["issues"].columns[:] = [*columns[:place], raw._replace(type="TEXT"), *columns[place:]]
