"""`gadak jql` less its option parsing, so that the short cut past typer can call it too."""

from __future__ import annotations

import sys

from gadak.base.errors import UsageError
from gadak.cli.answer import answer
from gadak.cli.messages import say
from gadak.cli.reading import reading
from gadak.query.matches import JqlListing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.cli.answer import Output
    from gadak.query.lens import Lens


def answer_jql(
    query: str | None = None,
    *,
    lens: Lens,
    output: Output,
    db: str | None = None,
    filter: str | None = None,
    board: str | None = None,
    columns: str | None = None,
    count: bool = False,
    explain: bool = False,
    check: bool = False,
) -> None:
    """Print the matches, their number or their SQL, or only check the query's syntax."""
    if query == "-":
        query = sys.stdin.read()
        if not query.strip():
            raise UsageError("There is no JQL on stdin.")
    if check:
        if query is None or filter or board or explain:
            raise UsageError("--check takes a query alone. It does not open the mirror.")
        _check_syntax(query)
        return
    listing = JqlListing(query, filter=filter, board=board, columns=columns, count=count)
    if not explain:
        answer(listing, db=db, lens=lens, params={}, output=output)
    elif lens.every:
        raise UsageError("Each step of --every has its own SQL. Explain one, with --as-of.")
    else:
        with reading(db, lens) as mirror:
            print(listing.explain(mirror))


def _check_syntax(query: str) -> None:
    from gadak.jql.links import read_link
    from gadak.jql.parser import parse

    query = query.removeprefix("\ufeff")
    link = read_link(query)
    parse((link.jql or "") if link else query)
    say("The syntax is valid.")
