"""The commands that run a query and print its rows: `gadak sql`, `jql` and `recipe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gadak.base.errors import UsageError
from gadak.base.files import read_text
from gadak.cli import options
from gadak.cli.answer import Output, answer, answer_jql, read_params, read_query
from gadak.query.formats import escape_controls
from gadak.query.lens import Lens


def sql(
    query: Annotated[
        str | None, Argument(help="One SQLite statement, or - to read it from stdin.")
    ] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Read the statement from a file.")
    ] = None,
    db: options.Db = None,
    attach: options.Attach = None,
    as_of: options.AsOf = None,
    every: options.Every = None,
    since: options.Since = None,
    until: options.Until = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    params: options.Params = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    no_header: options.NoHeader = False,
    allow_formulas: options.AllowFormulas = False,
    out: options.Out = None,
) -> None:
    """Run a read-only query: a table on a terminal, TSV in a pipe."""
    lens = Lens(
        as_of=as_of,
        every=every,
        since=since,
        until=until,
        jql=jql,
        filter=filter,
        board=board,
        attach=attach,
    )
    output = Output(
        as_json=as_json, as_csv=as_csv, no_header=no_header, allow_formulas=allow_formulas, out=out
    )
    answer(_query_from(query, file), db=db, lens=lens, params=read_params(params), output=output)


def _query_from(argument: str | None, file: str | None) -> str:
    if file is None and argument is not None:
        return read_query(argument)
    if file is None or argument is not None:
        raise UsageError("Give either a query or -f FILE.")
    if file == "-":
        return read_query(file)
    return read_query(read_text(Path(file).expanduser()))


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


def recipe(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="The recipe to run. Leave it out for the list.")
    ] = None,
    params: options.Params = None,
    show_sql: Annotated[
        bool, Option("--sql", help="Print the recipe's SQL, to start one of your own from.")
    ] = False,
    db: options.Db = None,
    attach: options.Attach = None,
    as_of: options.AsOf = None,
    every: options.Every = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="The first time for --every, or else the parameter since."),
    ] = None,
    until: options.Until = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    no_header: options.NoHeader = False,
    allow_formulas: options.AllowFormulas = False,
    out: options.Out = None,
) -> None:
    """List or run named queries, such as mine, standup, blocked and sprint-review.

    Your own go in $GADAK_HOME/recipes/NAME.sql.
    """
    from gadak.recipes.library import LIST_COLUMNS, find_recipe, list_recipes

    output = Output(
        as_json=as_json, as_csv=as_csv, no_header=no_header, allow_formulas=allow_formulas, out=out
    )
    if name is None:
        if show_sql or params or as_of or every or since or until or jql or filter or board:
            raise UsageError("Name a recipe to use these options. `gadak recipe` lists them.")
        output.write(LIST_COLUMNS, list_recipes())
        return
    found = find_recipe(name)
    if show_sql:
        if out:
            raise UsageError("--out writes rows. To save the SQL, redirect it: --sql > NAME.sql")
        print(escape_controls(found.sql), end="")
        return
    values, since = found.arguments(read_params(params), since=since, until=until, every=every)
    lens = Lens(
        as_of=as_of,
        every=every,
        since=since,
        until=until,
        jql=jql,
        filter=filter,
        board=board,
        attach=attach,
    )
    answer(found.sql, db=db, lens=lens, params=values, output=output)
