"""Run a read-only query: a table on a terminal, TSV in a pipe."""

from __future__ import annotations

import sys

from gadak.base.commands import Argument, Option, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.output import FOUND_ROWS, answer, read_params

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens
    from gadak.query.run import Answer


@command(
    Argument(
        "query",
        help="One SQLite statement, or - to read it from stdin.",
        tool_help="One SQLite SELECT.",
        in_tool={"required": True},
    ),
    Option("--file", "-f", metavar="FILE", help="Read the statement from a file.", cli_only=True),
    options.DB,
    options.LENS,
    options.PARAMS,
    options.OUTPUT,
    options.FAIL_IF_ANY,
)
def run(
    query: str | None,
    file: str | None,
    db: str | None,
    lens: Lens,
    params: list[str] | None,
    output: Output,
    fail_if_any: bool,
) -> int:
    statement = _statement(query, file)
    values, runner = read_params(params), _runner(statement)
    found = answer(statement, db=db, lens=lens, params=values, output=output, run=runner)
    return FOUND_ROWS if found and fail_if_any else 0


@run.tool
def tool(call: ToolCall, query: str, lens: Lens) -> str:
    """Run read-only SQL on the mirror, for joins, history and what `metric` cannot give. For
    throughput, cycle time, WIP, velocity and the like, call `metric` instead. Start from
    issues_full(item_id, key, summary, project_key, issue_type, status, status_category,
    priority_rank, assignee, assignee_id, sprint_state, epic_key, story_points, labels,
    created_at, ...) and issue_flow(delivered_at, cycle_days, lead_days), joined USING
    (item_id, key); `schema` has the rest.
    status_category is 'new', 'inprogress' or 'done'. The user is assignee_id = :me.
    median(x) and percentile(x, 85) exist. Returns TSV with a header; NULL is empty. Long
    results are cut and say so: aggregate, and name only the columns you need."""
    return call.rows(query, lens, {}, _runner(query), limit_values=True)


def _runner(statement: str) -> Callable[..., Answer] | None:
    """Return what runs a statement that declares tables of figures, as a recipe may."""
    if "= gadak metric" not in statement:
        return None
    from gadak.recipes.running import run_query  # It is slow to import.

    return run_query


def _statement(query: str | None, file: str | None) -> str:
    """Return the SQL from the argument, a file or stdin."""
    if (query is None) == (file is None):
        raise UsageError("Give either a query or -f FILE.")
    if "-" in (query, file):
        query = sys.stdin.read()
    elif file is not None:
        # These are slow to import, and most calls name no file.
        from pathlib import Path

        from gadak.base.files import read_text

        query = read_text(Path(file).expanduser())
    statement = (query or "").removeprefix("\ufeff")
    if not statement.strip():
        raise UsageError("The query is empty.")
    return statement
