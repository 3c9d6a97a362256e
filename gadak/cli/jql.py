"""The command `gadak jql`."""

from typing import Annotated

from typer import Argument, Option

from gadak.cli import options
from gadak.cli.answer import Output
from gadak.query.lens import Lens


def jql(
    query: Annotated[
        str | None, Argument(help="JQL, a pasted Jira link, or - to read it from stdin.")
    ] = None,
    db: options.Db = None,
    filter: options.Filter = None,
    board: options.Board = None,
    columns: Annotated[
        str | None,
        Option(metavar="A,B", help="What to show after the key: columns of issues, or fields."),
    ] = None,
    count: Annotated[bool, Option("--count", help="Print only the number of matches.")] = False,
    explain: Annotated[bool, Option("--explain", help="Print the SQL, and do not run it.")] = False,
    check: Annotated[
        bool, Option("--check", help="Only test the syntax. This needs no mirror.")
    ] = False,
    as_of: options.AsOf = None,
    every: options.Every = None,
    since: options.Since = None,
    until: options.Until = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    no_header: options.NoHeader = False,
    allow_formulas: options.AllowFormulas = False,
    out: options.Out = None,
) -> None:
    """List the issues that match JQL, a saved filter or a board, today or on a past day."""
    from gadak.cli.jql_answer import answer_jql

    answer_jql(
        query,
        lens=Lens(as_of=as_of, every=every, since=since, until=until),
        output=Output(
            as_json=as_json,
            as_csv=as_csv,
            no_header=no_header,
            allow_formulas=allow_formulas,
            out=out,
        ),
        db=db,
        filter=filter,
        board=board,
        columns=columns,
        count=count,
        explain=explain,
        check=check,
    )
