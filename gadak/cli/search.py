from typing import Annotated

from typer import Argument, Option

from gadak.cli import options


def search(
    text: Annotated[list[str], Argument(help='Words that must all occur, a "phrase", or a key.')],
    db: options.Db = None,
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="Only issue, page, dashboard or aggregate."),
    ] = None,
    projects: options.Projects = None,
    open_only: Annotated[bool, Option("--open", help="Leave out issues that are done.")] = False,
    limit: Annotated[int, Option(metavar="N", help="The most results to show.")] = 20,
    as_json: options.Json = False,
    no_header: options.NoHeader = False,
) -> None:
    """Search titles, bodies and comments: a list on a terminal, TSV in a pipe."""
    from gadak.cli.hits import show_hits

    show_hits(
        text,
        db=db,
        kind=kind,
        projects=projects or (),
        open_only=open_only,
        limit=limit,
        as_json=as_json,
        no_header=no_header,
    )
