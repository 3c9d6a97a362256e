"""Explain the tables, and list this mirror's fields, statuses, projects, sprints and so on."""

from __future__ import annotations

import os

from gadak.base import mirror_file
from gadak.base.commands import Argument, command
from gadak.cli.common import options
from gadak.cli.common.messages import warn
from gadak.cli.common.reading import reading
from gadak.query import schema
from gadak.query.formats import escape_controls, json_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.call import ToolCall


@command(
    Argument(
        "table",
        help="Explain each column of this table.",
        tool_help="Explain each column of this table instead.",
    ),
    options.DB,
    options.JSON,
)
def run(table: str | None, db: str | None, as_json: bool) -> None:
    if table:
        described = schema.one_table(table)
        print(json_line(described) if as_json else escape_controls(schema.table_text(described)))
        return
    if os.path.exists(path := mirror_file.locate(db)):
        with reading(db) as mirror:
            overview = schema.overview(mirror)
    else:
        warn(str(mirror_file.no_mirror(path)))
        overview = schema.overview(None)
    print(json_line(overview) if as_json else escape_controls(schema.overview_text(overview)))


@run.tool
def tool(call: ToolCall, table: str | None) -> str:
    """Read this once before writing SQL: the rules, the tables and their columns, and this
    mirror's custom fields, statuses, projects, types, priorities, sprints and versions."""
    if missing := not os.path.exists(call.path):
        call.notes.append(f"warning: {mirror_file.no_mirror(call.path)}")
    if table:
        return schema.table_text(schema.one_table(table))
    if missing:
        return schema.overview_text(schema.overview(None))
    with call.mirror() as mirror:
        return escape_controls(schema.overview_text(schema.overview(mirror)))
