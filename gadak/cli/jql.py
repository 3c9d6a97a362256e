"""List the issues that match JQL, a saved filter or a board, today or on a past day."""

from __future__ import annotations

import sys

from gadak.base.commands import Argument, Commas, Option, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.output import FOUND_ROWS, answer
from gadak.cli.common.reading import reading
from gadak.jql.links import read_link
from gadak.jql.parser import parse
from gadak.query.matches import JqlListing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens


@command(
    Argument(
        "query",
        help="JQL, a pasted Jira link, or - to read it from stdin.",
        tool_help="JQL, or a pasted Jira link.",
    ),
    options.DB,
    options.FILTER,
    options.BOARD,
    Option(
        "--columns",
        type=Commas,
        metavar="A,B",
        help="What to show after the key: columns of issues, or fields.",
        tool_help="What to show after the key: fields, or columns of issues_full.",
    ),
    Option(
        "--count",
        type=bool,
        help="Print only the number of matches.",
        tool_help="Only the number of matches.",
    ),
    Option("--explain", type=bool, help="Print the SQL, and do not run it."),
    Option("--check", type=bool, help="Only test the syntax. This needs no mirror."),
    options.LENS.only("as_of", "every", "since", "until"),
    options.OUTPUT,
    options.FAIL_IF_ANY.but(help="Exit with 3 if an issue matches, for an alert or a gate."),
)
def run(
    query: str | None,
    db: str | None,
    filter: str | None,
    board: str | None,
    columns: str | None,
    count: bool,
    explain: bool,
    check: bool,
    lens: Lens,
    output: Output,
    fail_if_any: bool,
) -> int:
    if fail_if_any and (check or explain):
        raise UsageError("--check and --explain do not run the query, so leave out --fail-if-any.")
    if query == "-":
        query = sys.stdin.read()
        if not query.strip():
            raise UsageError("There is no JQL on stdin.")
    if check:
        if query is None or filter or board or explain:
            raise UsageError("--check takes a query alone. It does not open the mirror.")
        _check_syntax(query)
        return 0
    listing = JqlListing(query, filter=filter, board=board, columns=columns, count=count)
    if not explain:
        found = answer(
            listing,
            db=db,
            lens=lens,
            params={},
            output=output,
            is_count=count,
            search=(query, filter, board),
        )
        return FOUND_ROWS if found and fail_if_any else 0
    if lens.every:
        raise UsageError("Each step of --every has its own SQL. Explain one, with --as-of.")
    with reading(db, lens) as mirror:
        print(listing.explain(mirror))
    return 0


@run.tool
def tool(
    call: ToolCall,
    query: str | None,
    filter: str | None,
    board: str | None,
    columns: str | None,
    count: bool,
    lens: Lens,
) -> str:
    """List or count the issues that match JQL, a saved filter or a board, today or on a past
    day. It follows Jira: `!=` leaves out issues with no value. currentUser() is the user, and
    WAS and CHANGED work on any field with a history. Returns TSV with a header."""
    listing = JqlListing(query, filter=filter, board=board, columns=columns, count=count)
    return call.rows(listing, lens, {})


def _check_syntax(query: str) -> None:

    query = query.removeprefix("\ufeff")
    link = read_link(query)
    parse((link.jql or "") if link else query)
    say("The syntax is valid.")
