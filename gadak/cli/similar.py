"""List likely duplicates of an issue or a text, the likeliest first."""

from __future__ import annotations

import sys

from gadak.base.commands import Argument, Words, command
from gadak.cli.common import options
from gadak.cli.common.hits import LIMIT, MAX_TOOL_HITS, OPEN_ONLY, is_for_screen, print_hits
from gadak.cli.common.messages import say
from gadak.cli.common.reading import reading
from gadak.query.formats import json_line
from gadak.query.search.similar import find_similar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens

_NO_HITS = "No issue has any of these words."


@command(
    Argument(
        "text",
        type=Words,
        required=True,
        metavar="KEY|TEXT",
        help="An issue's key, some text, or - to read from stdin.",
        tool_help="An issue's key, or a title with any description below it.",
    ),
    options.DB,
    options.PROJECTS,
    options.NARROWING_LENS,
    OPEN_ONLY,
    LIMIT,
    options.JSON,
    options.NO_HEADER,
)
def run(
    text: str,
    db: str | None,
    projects: list[str] | None,
    lens: Lens,
    open_only: bool,
    limit: int,
    as_json: bool,
    no_header: bool,
) -> None:
    text = sys.stdin.read() if text == "-" else text
    with reading(db, lens) as mirror:
        hits = find_similar(
            mirror,
            text,
            projects=projects or (),
            open_only=open_only,
            limit=limit,
            marks=is_for_screen(as_json),
        )
    print_hits(hits, as_json=as_json, no_header=no_header)
    if not hits:
        say(_NO_HITS)


@run.tool
def tool(
    call: ToolCall, text: str, projects: list[str] | None, open_only: bool, limit: int, lens: Lens
) -> str:
    """Find likely duplicates of an issue, or of a problem not yet reported. Unlike in `search`,
    any of the words may match, so judge each result. Returns JSON lines, the best first."""
    limit = min(limit, MAX_TOOL_HITS)
    with call.mirror(lens) as mirror:
        hits = find_similar(mirror, text, projects=projects or (), open_only=open_only, limit=limit)
    return "\n".join(map(json_line, hits)) or _NO_HITS
