"""The commands that look things up in the mirror, and `gadak mcp`, which lets an agent do so."""

import os
import sys
from typing import Annotated

from typer import Argument, Option

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.messages import say, warn
from gadak.cli.reading import current_mirror, reading
from gadak.query.formats import escape_controls, json_line
from gadak.query.lens import Lens
from gadak.query.status import custom_fields

_OpenOnly = Annotated[bool, Option("--open", help="Leave out issues that are done.")]
_Limit = Annotated[int, Option(metavar="N", help="The most results to show.")]


def search(
    text: Annotated[list[str], Argument(help='Words that must all occur, a "phrase", or a key.')],
    db: options.Db = None,
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="Only issue, page, dashboard or aggregate."),
    ] = None,
    projects: options.Projects = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    open_only: _OpenOnly = False,
    limit: _Limit = 20,
    as_json: options.Json = False,
    no_header: options.NoHeader = False,
) -> None:
    """Search titles, bodies and comments: a list on a terminal, TSV in a pipe."""
    from gadak.cli.hits import show_hits

    show_hits(
        text,
        db=db,
        lens=Lens(jql=jql, filter=filter, board=board),
        kind=kind,
        projects=projects or (),
        open_only=open_only,
        limit=limit,
        as_json=as_json,
        no_header=no_header,
    )


def similar(
    words: Annotated[
        list[str],
        Argument(metavar="KEY|TEXT", help="An issue's key, some text, or - to read from stdin."),
    ],
    db: options.Db = None,
    projects: options.Projects = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    open_only: _OpenOnly = False,
    limit: _Limit = 10,
    as_json: options.Json = False,
    no_header: options.NoHeader = False,
) -> None:
    """List likely duplicates of an issue or a text, the likeliest first."""
    from gadak.cli.hits import is_for_screen, print_hits
    from gadak.query.search.similar import find_similar

    text = sys.stdin.read() if words == ["-"] else " ".join(words)
    with reading(db, Lens(jql=jql, filter=filter, board=board)) as mirror:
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
        say("No issue has any of these words.")


def issue(
    key: Annotated[
        str,
        Argument(
            metavar="KEY",
            help="An issue's key in any case, an old key, a pasted link, or any other key that"
            " `gadak search` shows, such as a page's id.",
        ),
    ],
    full: Annotated[
        bool, Option("--full", help="Cut no text or list, and keep bookkeeping such as Rank.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    db: options.Db = None,
) -> None:
    """Show one issue or page, with its links and timeline.

    Prints its fields, text, links, children, what mentions it and what it mentions, then its
    changes and comments in time order. Long texts and lists are cut, and each cut is marked.
    An unknown key exits with 1 and the cause.
    """
    from gadak.query.issue import describe
    from gadak.query.issue_text import as_text

    with reading(db) as mirror:
        found = describe(mirror, key, full=full)
    print(json_line(found) if as_json else as_text(found))


def schema(
    table: Annotated[str | None, Argument(help="Explain each column of this table.")] = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Explain the tables, and list this mirror's fields, statuses, projects, sprints and so on."""
    from gadak.query import schema as guide

    if table:
        described = guide.one_table(table)
        print(json_line(described) if as_json else escape_controls(guide.table_text(described)))
        return
    if os.path.exists(path := mirror_file.locate(db)):
        with reading(db) as mirror:
            overview = guide.overview(mirror)
    else:
        warn(str(mirror_file.no_mirror(path)))
        overview = guide.overview(None)
    print(json_line(overview) if as_json else escape_controls(guide.overview_text(overview)))


def fields(db: options.Db = None, as_json: options.Json = False) -> None:
    """List the custom fields: their aliases in `issues.custom`, and how often each is filled."""
    with reading(db) as mirror:
        rows = [list(field.values()) for field in custom_fields(mirror)]
    print_rows(["alias", "id", "name", "filled", "percent"], rows, "json" if as_json else None)


def mcp(db: options.Db = None) -> None:
    """Serve the mirror to an agent over MCP, on stdin and stdout. It cannot write."""
    try:
        import mcp.server.mcpserver  # noqa: F401
    except ImportError as error:
        raise GadakError(
            f"`gadak mcp` needs the extra `mcp` ({error}). In a clone of gadak, run"
            " `pipx install --force '.[mcp]'` or `uv tool install --force '.[mcp]'`."
            " With no clone, write 'gadak[mcp] @ git+URL' for '.[mcp]'."
        ) from error
    from gadak.mcp.server import make_server

    current_mirror(db)  # An upgrade can take longer than a call may.
    make_server(mirror_file.locate(db)).run("stdio")
