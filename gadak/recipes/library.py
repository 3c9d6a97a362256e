"""Named queries: those that ship in `sql/`, and the user's own in `$GADAK_HOME/recipes`.

A recipe is a file of SQL. Its opening comments say what it answers, and declare its parameters and
any tables of figures. The folders of `sql/` are the topics, and their numbers give the order.
"""

import re
from collections.abc import Iterable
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

PLACEHOLDER = re.compile(r"\{(\w+)\}")  # a parameter within a metric question

# A question goes on in the comment lines below it that are indented by three spaces or more.
_FIGURE_TABLE = re.compile(
    r"^[ \t]*--[ \t]*(?P<name>\w+)(?:[ \t]*\((?P<columns>.*?)\))? = gadak metric\b"
    r"(?P<question>.*(?:\n[ \t]*--[ ]{3}.*)*)",
    re.MULTILINE,
)


class FigureTable(NamedTuple):
    """A table that holds the answer to a question of `gadak metric`."""

    name: str
    columns: list[str]  # empty for the metric's own names
    question: str  # the arguments of `gadak metric`
    has_last_day: bool  # whether the query reads this further column of a trend


class Recipe(NamedTuple):
    name: str
    sql: str  # the whole file

    @property
    def description(self) -> list[str]:
        """The lines of the opening comment, less the declarations. The first is the question."""
        stripped = map(str.strip, _FIGURE_TABLE.sub("--", self.sql).splitlines())
        lines = takewhile(lambda line: line.startswith("--"), stripped)
        texts = (line.lstrip("-").strip() for line in lines if not DECLARATION.match(line))
        return [text for text in texts if text]

    @property
    def parameters(self) -> list[Parameter]:
        return declared_parameters(self.sql)

    @property
    def figure_tables(self) -> list[FigureTable]:
        if "= gadak metric" not in self.sql:
            return []
        return [
            FigureTable(
                name=found["name"],
                columns=re.findall(r"\w+", found["columns"] or ""),
                question=re.sub(r"\n[ \t]*--", " ", found["question"]),
                has_last_day=any(token.name == "last_day" for token in tokenize(self.sql)),
            )
            for found in _FIGURE_TABLE.finditer(self.sql)
        ]

    @property
    def statement(self) -> str:
        """The SQL to run. A metric question with no SELECT below it is shown as it is."""
        if self._is_only_a_question:
            return f'{self.sql}\nSELECT * FROM "{self.figure_tables[-1].name}"'
        return self.sql

    @property
    def _is_only_a_question(self) -> bool:
        return bool(self.figure_tables) and not tokenize(self.sql)

    @property
    def used_names(self) -> set[str]:
        """The parameters that have an effect."""
        used = {token.value for token in tokenize(self.sql) if token.kind == PARAMETER}
        for table in self.figure_tables:
            used.update(PLACEHOLDER.findall(table.question))
            if self._is_only_a_question or any(each.name == "since" for each in self.parameters):
                used |= {"since", "until"}
        return used

    @property
    def has_period(self) -> bool:
        return "since" in self.used_names

    @property
    def takes_until(self) -> bool:
        return "until" in self.used_names

    def check_parameters(self, names: Iterable[str]) -> None:
        """Refuse a name that SQLite would ignore, though it may have been meant as a filter."""
        used = self.used_names
        for name in names:
            if name not in used and name != "as_of":
                takes = ", ".join(sorted(used - {"as_of"})) or "none"
                raise UsageError(
                    f"The recipe {self.name} has no parameter {name}; it takes {takes}."
                    " To ask about some issues only, use --project or --jql."
                )


def shipped_recipes() -> dict[str, list[Recipe]]:
    """Return the recipes that ship, by the title of their topic."""
    topics: dict[str, list[Recipe]] = {}
    for file in _shipped_files():
        title = file.parent.name.partition("-")[2].replace("-", " ").capitalize()
        topics.setdefault(title, []).append(_read(file.stem, file))
    return topics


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


def _shipped_files() -> list[Path]:
    return sorted(_SHIPPED.glob("*/*.sql"), key=lambda file: (file.parent.name, file.stem))


def _files() -> dict[str, Path]:
    files = {file.stem: file for file in _shipped_files()}
    for file in sorted(Path(mirror_file.home(), "recipes").glob("*")):
        if file.suffix.lower() == ".sql" and not file.name.startswith("."):
            files[_plain_name(file.name)] = file
    return files


def _plain_name(name: str) -> str:
    return name.strip().lower().removesuffix(".sql").replace("_", "-").replace(" ", "-")


def _read(name: str, file: Path) -> Recipe:
    return Recipe(name, read_text(file).strip() + "\n")
