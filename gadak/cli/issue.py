from typing import Annotated

from typer import Argument, Option

from gadak.cli import options
from gadak.cli.reading import reading
from gadak.query.formats import json_line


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
