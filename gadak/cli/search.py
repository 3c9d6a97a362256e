"""Search titles, bodies and comments: a list on a terminal, TSV in a pipe."""

from __future__ import annotations

from gadak.base.commands import Argument, Option, Words, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.hits import LIMIT, MAX_TOOL_HITS, OPEN_ONLY, is_for_screen, print_hits
from gadak.cli.common.messages import quoted, say
from gadak.cli.common.reading import reading
from gadak.model.item_kinds import kind_names
from gadak.query.formats import json_line
from gadak.query.search.ranking import search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens


@command(
    Argument(
        "text",
        type=Words,
        required=True,
        help='Words that must all occur, a "phrase", or a key.',
        tool_help="Plain words, or an issue key.",
    ),
    options.DB,
    Option(
        "--kind",
        metavar="KIND",
        help=f"Only {kind_names()}.",
        tool_help=f"Only {kind_names()}. An aggregate is a build.",
    ),
    options.PROJECTS,
    options.NARROWING_LENS,
    OPEN_ONLY,
    LIMIT.but(default=20),
    options.JSON,
    options.NO_HEADER,
)
def run(
    text: str,
    db: str | None,
    kind: str | None,
    projects: list[str] | None,
    lens: Lens,
    open_only: bool,
    limit: int,
    as_json: bool,
    no_header: bool,
) -> None:
    if not (text := text.strip()):
        raise UsageError("Give some words to search for.")
    with reading(db, lens) as mirror:
        hits = search(
            mirror,
            text,
            kind=kind,
            projects=projects or (),
            open_only=open_only,
            limit=limit,
            marks=is_for_screen(as_json),
        )
    print_hits(hits, as_json=as_json, no_header=no_header)
    if hits:
        return
    filtered = " with these filters" if kind or projects or open_only or lens.narrows else ""
    advice = "Punctuation alone is not indexed."
    if any(map(str.isalnum, text)):
        advice = f"`gadak similar {quoted(text)}` finds issues that have only some of the words."
    say(f"No results for {text}{filtered}. {advice}")


@run.tool
def tool(
    call: ToolCall,
    text: str,
    kind: str | None,
    projects: list[str] | None,
    open_only: bool,
    limit: int,
    lens: Lens,
) -> str:
    """Find issues, wiki pages and dashboards about a topic, in titles, bodies and comments.
    Case, accents and word endings do not matter. Returns one JSON object a line, the best
    first, with a key to give to `issue` and a snippet of the match. If `restricted` is set,
    the snippet is from a comment that only those readers may see."""
    limit = min(limit, MAX_TOOL_HITS)
    with call.mirror(lens) as mirror:
        hits = search(
            mirror, text, kind=kind, projects=projects or (), open_only=open_only, limit=limit + 1
        )
    if len(hits) > limit:
        call.notes.append(
            f"cut: Only the best {limit} matches are shown. Add a word or a filter for others."
        )
    nothing = "No matches. The tool `similar` finds issues that have only some of the words."
    return "\n".join(map(json_line, hits[:limit])) or nothing
