from typing import Annotated

from typer import Argument, Option

from gadak.cli import options
from gadak.cli.answer import answer


def sql(
    query: Annotated[str, Argument(help="One SQLite statement, or - to read it from stdin.")],
    db: options.Db = None,
    as_of: Annotated[
        str | None,
        Option(metavar="TIME", help="Answer as at this time: 2026-03-01 (00:00 UTC), or 30d ago."),
    ] = None,
    params: Annotated[
        list[str] | None,
        Option("--param", metavar="NAME=VALUE", help="The value of :NAME in the query."),
    ] = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    no_header: options.NoHeader = False,
    allow_formulas: Annotated[
        bool,
        Option("--allow-formulas", help="In CSV, put no ' before text that starts with = + - @."),
    ] = False,
) -> None:
    """Run a read-only query: a table on a terminal, TSV in a pipe."""
    answer(
        query,
        db=db,
        as_of=as_of,
        params=params or (),
        as_json=as_json,
        as_csv=as_csv,
        no_header=no_header,
        allow_formulas=allow_formulas,
    )
