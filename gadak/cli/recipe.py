"""List or run named queries, such as mine, standup, blocked and sprint-review.

Your own go in $GADAK_HOME/recipes/NAME.sql.
"""

from __future__ import annotations

import sys

from gadak.base.commands import Argument, Option, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.output import FOUND_ROWS, answer, read_params
from gadak.query.formats import escape_controls
from gadak.recipes.library import LIST_COLUMNS, find_recipe, list_recipes, recipe_names
from gadak.recipes.running import RecipeRequest, run_recipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.query.run import Answer

_SINCE = options.SINCE.but(
    help="The start of the recipe's period, or the first time for --every.",
    tool_help="Such as 13w (ago): where `every` or the recipe's period begins.",
)
_UNTIL = Option(
    "--until",
    metavar="TIME",
    help="The first time left out of the recipe's period, or the last time for --every.",
    tool_help="The first time left out of the recipe's period: 2026-04 ends with March.",
)
_EVERY = Option(
    "--every",
    metavar="STEP",
    help="Run it for each day, week, month, quarter or year from --since.",
    tool_help="For a trend: day, week, month, quarter or year, from `since` on.",
)


@command(
    Argument(
        "name",
        metavar="NAME",
        help="The recipe to run. Leave it out for the list.",
        tool_help="Leave it out for each recipe's question and parameters.",
    ),
    options.PARAMS,
    Option(
        "--sql",
        name="show_sql",
        type=bool,
        help="Print the recipe's SQL, to start one of your own from.",
    ),
    options.DB,
    options.PROJECTS,
    options.LENS.replacing(_SINCE).replacing(_UNTIL).replacing(_EVERY).as_dict("lens_options"),
    options.OUTPUT,
    options.FAIL_IF_ANY,
)
def run(
    name: str | None,
    params: list[str] | None,
    show_sql: bool,
    db: str | None,
    projects: list[str] | None,
    lens_options: dict[str, Any],
    output: Output,
    fail_if_any: bool,
) -> int:
    if name is None:
        if show_sql or fail_if_any or params or projects or any(lens_options.values()):
            raise UsageError("Name a recipe to use these options. `gadak recipe` lists them.")
        output.write(LIST_COLUMNS, list_recipes())
        if sys.stdout.isatty():
            say("The everyday ones come first. `gadak metric` gives any figure by any field.")
        return 0
    recipe = find_recipe(name)
    if show_sql:
        if output.file:
            raise UsageError("--out writes rows. To save the SQL, redirect it: --sql > NAME.sql")
        if fail_if_any:
            raise UsageError("--sql does not run the recipe, so leave out --fail-if-any.")
        print(escape_controls(recipe.sql), end="")
        return 0
    request = RecipeRequest(recipe, read_params(params), projects=projects, **lens_options)
    found = answer(
        recipe.sql,
        db=db,
        lens=request.lens,
        params=request.params,
        output=output,
        run=_runner(request),
        title=next(iter(recipe.description), ""),
        scope=params or (),
        has_period=recipe.has_period,
    )
    return FOUND_ROWS if found and fail_if_any else 0


@run.tool
def tool(
    call: ToolCall,
    name: str | None,
    params: dict[str, object] | None,
    projects: list[str] | None,
    lens_options: dict[str, Any],
) -> str:
    """Answer a common question with a ready-made query, as TSV. `mine` is the user's open work,
    and `standup` what happened since the last working day. Narrow any of them with `jql`.
    For a figure by another field, call `metric`."""
    if name is None:
        return call.table(LIST_COLUMNS, list_recipes())
    request = RecipeRequest(find_recipe(name), params, projects=projects, **lens_options)
    return call.rows(request.recipe.sql, request.lens, request.params, _runner(request))


def more_tool_help() -> str:
    return f"The names: {', '.join(recipe_names())}."


def _runner(request: RecipeRequest) -> Callable[..., Answer] | None:
    """Return what runs the request, unless `Answer` does, for which a lens makes fewer views."""
    if request.is_plain_sql:
        return None
    return lambda db, _sql, _params, progress=None: run_recipe(db, request, progress)
