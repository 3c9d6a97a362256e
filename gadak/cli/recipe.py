"""`gadak recipe`: listing and running named queries."""

from typing import Annotated

from typer import Argument, Option

from gadak.base.errors import UsageError
from gadak.cli import options
from gadak.cli.answer import Output, answer, read_params
from gadak.query.formats import escape_controls
from gadak.query.lens import Lens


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
    from gadak.query.recipe import LIST_COLUMNS, find_recipe, list_recipes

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
