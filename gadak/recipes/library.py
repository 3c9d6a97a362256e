"""Named queries: those that ship in `recipes/`, and the user's own in `$GADAK_HOME/recipes`.

A recipe is a file of SQL. Its opening comments say what it answers, and declare its parameters.
"""

import tomllib
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gadak.base import mirror_file
from gadak.base.errors import GadakError, UsageError
from gadak.base.files import read_text
from gadak.base.wording import did_you_mean
from gadak.query.parameters import DECLARATION, Parameter, declared_parameters
from gadak.query.tokens import PARAMETER, tokenize

LIST_COLUMNS = ("name", "question", "parameters")

_SHIPPED = Path(__file__).with_name("sql")


class Topic(NamedTuple):
    """A section of docs/RECIPES.md."""

    title: str
    about: str
    recipes: list[str]  # their names


class Recipe(NamedTuple):
    name: str
    sql: str  # the whole file

    @property
    def description(self) -> list[str]:
        """The lines of the opening comment, less the parameters. The first is the question."""
        lines = takewhile(lambda line: line.startswith("--"), map(str.strip, self.sql.splitlines()))
        texts = (line.lstrip("-").strip() for line in lines if not DECLARATION.match(line))
        return [text for text in texts if text]

    @property
    def parameters(self) -> list[Parameter]:
        return declared_parameters(self.sql)

    def arguments(
        self,
        given: Mapping[str, object],
        *,
        since: str | None,
        until: str | None,
        every: str | None,
    ) -> tuple[dict[str, object], str | None]:
        """Check the given values, and return them with what is left of `--since` for the lens.

        Without `--every`, `--since` can only mean the recipe's own parameter of that name.
        """
        used = {token.value for token in tokenize(self.sql) if token.kind == PARAMETER}
        for name in given:
            # SQLite would ignore it, though it may have been meant as a filter.
            if name not in used and name != "as_of":
                takes = ", ".join(sorted(used - {"as_of"})) or "none"
                raise UsageError(
                    f"The recipe {self.name} has no parameter {name}; it takes {takes}."
                    " To ask about some issues only, use --jql."
                )
        if every:
            return dict(given), since
        if until:
            raise UsageError(
                f"To end the recipe {self.name} on a past day, give --as-of in place of --until."
            )
        if since and "since" not in used:
            raise UsageError(
                f"The recipe {self.name} covers no period, so --since needs --every day, week or"
                " month. For one past day, give --as-of."
            )
        return ({**given, "since": since} if since else dict(given)), None


def topics() -> list[Topic]:
    listed = tomllib.loads((_SHIPPED / "topics.toml").read_text("utf-8"))["topics"]
    return [Topic(**topic) for topic in listed]


def shipped_recipe(name: str) -> Recipe:
    return _read(name, _SHIPPED / f"{name}.sql")


def recipe_names() -> list[str]:
    return list(_files())


def find_recipe(name: str) -> Recipe:
    """Return the recipe with this name. One of the user's own wins over one that ships."""
    files, wanted = _files(), _plain_name(name)
    if wanted not in files:
        advice = did_you_mean(wanted, list(files), "`gadak recipe` lists them.")
        raise UsageError(f"There is no recipe named {name}. {advice}")
    return _read(wanted, files[wanted])


def list_recipes() -> list[tuple[str, str, str]]:
    """Return a row of `LIST_COLUMNS` for each recipe, the user's own last."""
    rows = []
    for name, file in _files().items():
        try:
            recipe = _read(name, file)
        except GadakError as error:  # one bad file must not hide the others
            rows.append((name, str(error), ""))
        else:
            question = next(iter(recipe.description), "")
            rows.append((name, question, ", ".join(map(str, recipe.parameters))))
    return rows


def _files() -> dict[str, Path]:
    files = {name: _SHIPPED / f"{name}.sql" for topic in topics() for name in topic.recipes}
    for file in sorted(Path(mirror_file.home(), "recipes").glob("*")):
        if file.suffix.lower() == ".sql" and not file.name.startswith("."):
            files[_plain_name(file.name)] = file
    return files


def _plain_name(name: str) -> str:
    return name.strip().lower().removesuffix(".sql").replace("_", "-").replace(" ", "-")


def _read(name: str, file: Path) -> Recipe:
    return Recipe(name, read_text(file).strip() + "\n")
