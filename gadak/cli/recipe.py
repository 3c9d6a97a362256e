"""List or run named queries, such as mine, standup, blocked and sprint-review.

Your own go in $GADAK_HOME/recipes/NAME.sql.
"""

from __future__ import annotations

from gadak.base.commands import Argument, Option, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.output import FOUND_ROWS, answer, read_params
from gadak.query.formats import escape_controls
from gadak.query.lens import Lens
from gadak.recipes.library import LIST_COLUMNS, find_recipe, list_recipes, recipe_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.recipes.library import Recipe

_SINCE = options.SINCE.but(
    help="The first time for --every, or else the parameter since.",
    tool_help="Such as 13w (ago): where `every` or the recipe's period begins.",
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
    options.LENS.replacing(_SINCE).as_dict("lens_options"),
    options.OUTPUT,
    options.FAIL_IF_ANY,
)
def run(
    name: str | None,
    params: list[str] | None,
    show_sql: bool,
    db: str | None,
    lens_options: dict[str, Any],
    output: Output,
    fail_if_any: bool,
) -> int:
    if name is None:
        if show_sql or fail_if_any or params or any(lens_options.values()):
            raise UsageError("Name a recipe to use these options. `gadak recipe` lists them.")
        output.write(LIST_COLUMNS, list_recipes())
        return 0
    recipe = find_recipe(name)
    if show_sql:
        if output.file:
            raise UsageError("--out writes rows. To save the SQL, redirect it: --sql > NAME.sql")
        if fail_if_any:
            raise UsageError("--sql does not run the recipe, so leave out --fail-if-any.")
        print(escape_controls(recipe.sql), end="")
        return 0
    lens, values = _lens_and_values(recipe, read_params(params), lens_options)
    found = answer(recipe.sql, db=db, lens=lens, params=values, output=output)
    return FOUND_ROWS if found and fail_if_any else 0


@run.tool
def tool(
    call: ToolCall, name: str | None, params: dict[str, object] | None, lens_options: dict[str, Any]
) -> str:
    """Answer a common question with a ready-made query, as TSV. `mine` is the user's open work,
    and `standup` what happened since the last working day. Narrow any of them with `jql`."""
    if name is None:
        return call.table(LIST_COLUMNS, list_recipes())
    recipe = find_recipe(name)
    return call.rows(recipe.sql, *_lens_and_values(recipe, params or {}, lens_options))


def more_tool_help() -> str:
    return f"The names: {', '.join(recipe_names())}."


def _lens_and_values(
    recipe: Recipe, params: dict[str, object], lens_options: dict[str, Any]
) -> tuple[Lens, dict[str, object]]:
    """Return the lens and the parameters' values. `--since` may belong to either."""
    period = {name: lens_options[name] for name in ("since", "until", "every")}
    values, since = recipe.arguments(params, **period)
    return Lens(**{**lens_options, "since": since}), values
