"""Running a recipe on a reader. The command, MCP and pages all call `run_recipe`.

The metrics are slow to import, so only the recipes that need them load them.
"""

from __future__ import annotations

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.query.lens import Lens
from gadak.query.parameters import read_time, with_declared
from gadak.query.run import Answer
from gadak.recipes.library import Recipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from gadak.base.progress import Progress
    from gadak.query.reader import Reader

    # One run of a recipe: its `as_of` column if it has one, its lens and its parameters.
    Step = tuple[str | None, Lens, dict[str, object]]


class RecipeRequest:
    """A recipe with the options of `gadak recipe`, checked as far as that needs no mirror."""

    def __init__(
        self,
        recipe: Recipe,
        params: Mapping[str, object] | None = None,
        *,
        projects: list[str] | None = None,
        every: str | None = None,
        since: str | None = None,
        until: str | None = None,
        **lens_options: Any,
    ) -> None:
        self.recipe, self.params = recipe, dict(params or {})
        recipe.check_parameters(self.params)
        self.every = self.since = self.until = None  # those that the lens does not take
        if recipe.has_period:
            if every is not None and since is None:
                raise UsageError("--every needs a start, such as --since 13w or --since 2026-01.")
            self.every, self.since, self.until = every, since, until
        elif every is None and (since or until):
            raise UsageError(
                f"The recipe {recipe.name} covers no period, so --{'since' if since else 'until'}"
                " needs --every day, week or month. For one past day, give --as-of."
            )
        else:
            lens_options |= {"every": every, "since": since, "until": until}
        self.lens = Lens(projects=split_keys(projects or []), **lens_options)

    @property
    def is_plain_sql(self) -> bool:
        """Whether running the recipe's SQL through `lens` with `params` is all that it takes."""
        has_options = self.every is not None or self.since or self.until or self.lens.projects
        return not (has_options or self.recipe.figure_tables)


def run_recipe(db: Reader, request: RecipeRequest, progress: Progress | None = None) -> Answer:
    """Return a recipe's `names` and `rows`. This replaces the reader's lens."""
    if db.lens is not request.lens:
        db.look_through(request.lens)
    if request.lens.projects:
        from gadak.metrics.selection import select

        select(db, projects=request.lens.projects)  # which refuses a mistyped key
    recipe, values = request.recipe, dict(request.params)
    for name, typed in (("since", request.since), ("until", request.until)):
        if typed:
            values[name] = read_time(db, typed, values.get("as_of"))
    if request.since and request.until and str(values["since"]) >= str(values["until"]):
        raise UsageError("--since must be before --until.")
    if request.every is not None:
        steps = _calendar_steps(db, recipe, request.every, values)
    elif request.until:
        until = str(values["until"])
        if "since" not in values:  # The default period is as long as ever, and ends there.
            defaults = with_declared(db, recipe.sql, {"since"}, {"as_of": until})
            values |= {"since": defaults["since"]} if "since" in defaults else {}
        steps = [(None, _lens_up_to(db, recipe, until), values)]
    else:
        return run_query(db, recipe.sql, values, progress)
    return _SteppedAnswer(db, recipe, steps, progress)


def run_query(
    db: Reader, sql: str, params: Mapping[str, object], progress: Progress | None = None
) -> Answer:
    """Run SQL that may declare tables of figures through the reader's lens, as `gadak sql` does."""
    recipe, values = Recipe("", sql), dict(params)
    if not recipe.figure_tables:
        return Answer(db, sql, params, progress)
    steps: list[Step] = [(None, db.lens, values)]
    if db.lens.every:
        steps = [(instant, db.lens.at(instant), values) for instant in db.instants]
    return _SteppedAnswer(db, recipe, steps, progress)


def _calendar_steps(db: Reader, recipe: Recipe, unit: str, values: dict[str, object]) -> list[Step]:
    """Return a step for each calendar period, whose `as_of` is the period's end."""
    from gadak.metrics import periods
    from gadak.metrics.selection import Selection

    if (unit := periods.read_unit(unit)) == "sprint":
        raise UsageError("A recipe follows the calendar. For --every sprint, use `gadak metric`.")
    until = str(values.get("until") or "") or None
    whole = periods.choose_period(db, Selection(), str(values["since"]), until)
    steps: list[Step] = []
    for period in periods.calendar_periods(whole, unit):
        if period.is_cut_short:
            db.hint(f"The period {period.name} is cut short: it covers {period}.")
        start, end = times.stamp(period.since), times.stamp(period.until)
        steps.append((end, _lens_up_to(db, recipe, end), values | {"since": start, "until": end}))
    return steps


def _lens_up_to(db: Reader, recipe: Recipe, end: str) -> Lens:
    """Return the lens under which a recipe's period stops at `end`.

    A recipe that takes `:until` stops by itself, and sees each issue as it is today, as a metric
    does. Any other can be stopped only by rewinding the mirror.
    """
    return db.lens if recipe.takes_until else db.lens.at(min(end, db.instant or end))


class _SteppedAnswer(Answer):
    """Runs a recipe once for each step, after filling its tables of figures."""

    def __init__(
        self, db: Reader, recipe: Recipe, steps: list[Step], progress: Progress | None
    ) -> None:
        self._recipe, self._planned = recipe, steps
        _, lens, values = steps[0]
        if lens is not db.lens:  # The query is checked against the lens that it will run under.
            db.look_through(lens)
        super().__init__(db, recipe.statement, values, progress)

    def _steps(self) -> Iterator[str | None]:
        if self._progress:
            self._progress.start("Steps", len(self._planned))
        for label, lens, values in self._planned:
            self._params = values
            self._prepare(lens)
            yield label
            if self._progress:
                self._progress.advance(1)

    def _prepare(self, lens: Lens) -> None:
        db, tables = self._db, {}
        if self._recipe.figure_tables:
            from gadak.recipes.figures import figure_table

            # A metric applies the JQL itself, since a level needs the issues that matched then.
            if lens.narrows or lens is not db.lens:
                db.look_through(Lens(as_of=lens.as_of) if lens.narrows else lens)
            values = with_declared(db, self._sql, self._recipe.used_names, self._params)
            is_default = not self._params.get("since")
            for table in self._recipe.figure_tables:
                tables[table.name] = figure_table(db, table, lens, values, whole_periods=is_default)
        if lens is not db.lens:
            db.look_through(lens)
        for name, (columns, rows) in tables.items():
            db.put_table(name, columns, rows)
