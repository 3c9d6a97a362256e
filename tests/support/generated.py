"""The committed files that are made from the code. `make examples` runs this."""

import re
from pathlib import Path

from typer.main import get_command

from gadak.cli.startup.typer_app import make_app
from gadak.metrics.registry import list_metrics
from gadak.model.schema import documented_tables
from gadak.recipes.library import shipped_recipes
from tests.support.mirror import gadak

ROOT = Path(__file__).parents[2]
DEMO_DB = ROOT / "examples" / "demo.db"
DEMO_DAY = "2026-12-01"
DATA_MODEL = ROOT / "specs" / "data-model.md"
CLI = ROOT / "docs" / "CLI.md"
RECIPES = ROOT / "docs" / "RECIPES.md"
METRICS = ROOT / "docs" / "METRICS.md"
MARK = "<!-- Below this line: made from the code by `make examples`. -->\n\n"


def make_demo(path):
    result = gadak("demo", "--today", DEMO_DAY, "--db", path)
    assert result.code == 0, result.err
    return result


def with_ending(page, ending):
    return page.read_text("utf-8").partition(MARK)[0] + MARK + ending


def data_model():
    return with_ending(DATA_MODEL, "\n".join(map(_table, documented_tables())))


def _table(table):
    rows = "".join(f"| `{c.name}` | {c.type} | {c.meaning} |\n" for c in table.columns)
    return (
        f"### `{table.name}`{' (view)' * table.is_view}\n\n{table.meaning}\n\n"
        f"| Column | Type | Meaning |\n|---|---|---|\n{rows}"
    )


# How many rows a recipe gives on the demo at least, where that is not one.
_MIN_ROWS = {"blocker-cycles": 0, "unknown-statuses": 0, "missing-projects": 0, "velocity": 10}


def recipes_page():
    sections = []
    for title, recipes in shipped_recipes().items():
        sections += [f"## {title}", *map(_recipe_section, recipes)]
    return with_ending(RECIPES, "\n\n".join(sections) + "\n")


def _recipe_section(recipe):
    question, *about = recipe.description
    sql = "\n".join(recipe.sql.splitlines()[len(recipe.description) :])
    option = f" min={_MIN_ROWS[recipe.name]}" if recipe.name in _MIN_ROWS else ""
    text = "\n".join([f"`gadak recipe {recipe.name}`", "", *about]).strip()
    return f"### {question}\n\n{text}\n\n```sql{option}\n{sql}\n```"


def metrics_page():
    rows = "".join(f"| `{name}` | {' | '.join(rest)} |\n" for name, *rest in list_metrics())
    return with_ending(METRICS, f"| Metric | Kind | Unit | Definition |\n|---|---|---|---|\n{rows}")


def commands(command=None, name="gadak"):
    """Every command that is not hidden, with its full name."""
    command = command or get_command(make_app())
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from commands(child, f"{name} {word}")


def cli_page():
    return with_ending(CLI, "\n".join(_section(*each) for each in commands()))


def _section(name, command):
    """Worded as `--help` words it."""
    context, rows = command.context_class(command), ""
    for param in command.params:
        if not (record := param.get_help_record(context)):
            continue
        spelling, meaning = (" ".join(cell.split()).replace("|", r"\|") for cell in record)
        if param.param_type_name == "argument":
            spelling = param.name.upper()
            name += f" {spelling}" if param.required else f" [{spelling}]"
        rows += f"| `{spelling}` | {meaning} |\n"
    table = f"\n| Takes | Meaning |\n|---|---|\n{rows}" if rows else ""
    # In help, a backspace marks a paragraph that is not to be wrapped: an example.
    text = re.sub(r"\x08\n(.+(?:\n.+)*)", r"```sh\n\1\n```", command.help)
    return f"## `{name}`\n\n{text}\n{table}"


if __name__ == "__main__":
    make_demo(DEMO_DB)
    DATA_MODEL.write_text(data_model(), "utf-8")
    METRICS.write_text(metrics_page(), "utf-8")
    CLI.write_text(cli_page(), "utf-8")
    RECIPES.write_text(recipes_page(), "utf-8")
