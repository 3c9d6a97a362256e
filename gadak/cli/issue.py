"""Show one issue or page, with its links and timeline.

Prints its fields, text, links, children, what mentions it and what it mentions, then its
changes and comments in time order. Long texts and lists are cut, and each cut is marked.
An unknown key exits with 1 and the cause.
"""

from __future__ import annotations

from gadak.base.commands import Argument, Option, command
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.query.formats import json_line
from gadak.query.issue import describe
from gadak.query.issue_text import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.call import ToolCall


@command(
    Argument(
        "key",
        required=True,
        metavar="KEY",
        help="An issue's key in any case, an old key, a pasted link, or any other key that"
        " `gadak search` shows, such as a page's id.",
        tool_help="Such as NMB-12, an old key, or any from `search`.",
    ),
    Option(
        "--full",
        type=bool,
        help="Cut no text or list, and keep bookkeeping such as Rank.",
        tool_help="Shorten nothing.",
    ),
    options.JSON.but(help="Print one JSON object."),
    options.DB,
)
def run(key: str, full: bool, as_json: bool, db: str | None) -> None:
    with reading(db) as mirror:
        found = describe(mirror, key, full=full)
    print(json_line(found) if as_json else as_text(found))


@run.tool
def tool(call: ToolCall, key: str, full: bool) -> str:
    """Read one issue or page: its fields, text, links, children and builds, what mentions it,
    and one timeline of changes and comments. For many issues, use `sql`."""
    with call.mirror() as mirror:
        return as_text(describe(mirror, key, full=full))
