"""What every table and column means, read from the comments in the schema itself."""

import re
from typing import NamedTuple

from gadak.model.schema import schema_script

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
    return sorted(tables, key=lambda table: table.is_internal)
