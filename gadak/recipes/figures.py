"""Tables of figures, which a query declares in a comment and then selects from.

    -- weeks = gadak metric throughput --every week
    -- types (type, high) = gadak metric cycle_time:p{percent}
    --     --by type

The question is asked of the issues that the lens chooses, from `:since` to `:until`.
"""

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NoReturn

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys, split_words
from gadak.base.wording import jql_string
from gadak.metrics import periods
from gadak.metrics.answer import Figures, ask
from gadak.metrics.question import Question
from gadak.metrics.selection import Search, Selection, select
from gadak.query.lens import Lens
from gadak.query.reader import Reader
from gadak.recipes.library import PLACEHOLDER, FigureTable

Table = tuple[list[str], Sequence[Sequence[Any]]]  # the names of its columns, and its rows

_BEGINNING = f"{periods.EARLIEST_YEAR}-01-02T00:00:00.000Z"


class _Parser(ArgumentParser):
    """Reads the options of `gadak metric` that make up a question."""

    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("metrics", nargs="*")
        for name in ("by", "queues", "project", "epic"):
            self.add_argument(f"--{name}", action="append", default=[])
        for name in ("every", "since", "until", "level", *Search._fields):
            self.add_argument(f"--{name}")
        for name in ("from", "to"):
            self.add_argument(f"--{name}", dest=f"{name}_status")
        for name in ("work-hours", "compare", "issues"):
            self.add_argument(f"--{name}", action="store_true")
        self.add_argument("--top", type=int)

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def figure_table(
    db: Reader, table: FigureTable, lens: Lens, values: Mapping[str, object], *, whole_periods: bool
) -> Table:
    """Answer a table's question on a reader that is rewound as `lens` is, but is not narrowed.

    With `whole_periods`, a trend goes back to the start of the week or month that `:since` is in.
    """
    options = _read_options(table, values)
    options.selection = _selection(db, options, lens)
    names_given = [each.name for each in fields(Question) if hasattr(options, each.name)]
    question = Question(**{name: getattr(options, name) for name in names_given})
    question = _with_period(db, question, values, whole_periods)
    is_empty = bool(values.get("since")) and _starts_too_late(db, question)
    figures = ask(db, replace(question, since=None) if is_empty else question)
    names, rows = figures.names, [] if is_empty else figures.rows
    if not is_empty:
        _explain_period(db, figures, values)
    if question.every and table.has_last_day:
        last_days = {period.name: str(period.last_day) for period in figures.plan.periods}
        column = names.index("period")
        names, rows = [*names, "last_day"], [(*row, last_days[row[column]]) for row in rows]
    if table.columns and len(table.columns) != len(names):
        raise UsageError(
            f"{table.name} is given {len(table.columns)} column names, but its question has"
            f" {len(names)} different columns: {', '.join(names)}."
        )
    return table.columns or names, rows


def _read_options(table: FigureTable, values: Mapping[str, object]) -> Namespace:
    """Read a question. Values go in after it is split, so that none can become an option."""

    def filled(text: str, *, is_jql: bool) -> str:
        def value_of(placeholder: re.Match[str]) -> str:
            if placeholder[1] not in values:
                raise ValueError(f"nothing gives a value for {placeholder[0]}")
            value = values[placeholder[1]]
            written = "" if value is None else str(value)
            return jql_string(written) if is_jql else written

        return PLACEHOLDER.sub(value_of, text)

    try:
        options = _Parser().parse_intermixed_args(shlex.split(table.question))
        for name, given in vars(options).items():
            if isinstance(given, str):
                setattr(options, name, filled(given, is_jql=name == "jql") or None)
            elif isinstance(given, list):
                setattr(options, name, [filled(each, is_jql=False) for each in given])
    except ValueError as error:
        raise UsageError(f"Cannot read the question of {table.name}: {error}.") from None
    return options


def _selection(db: Reader, options: Namespace, lens: Lens) -> Selection:
    """Select the issues that both the question and the lens ask for."""
    searches = [
        Search(options.jql, options.filter, options.board),
        Search(lens.jql, lens.filter, lens.board),
    ]
    projects = split_keys(options.project)
    if projects and lens.projects:
        searches.append(Search(f"project IN ({', '.join(map(jql_string, projects))})"))
    return select(
        db,
        projects=lens.projects or projects,
        epics=split_words(options.epic),
        searches=searches,
        level=options.level,
    )


def _with_period(
    db: Reader, question: Question, values: Mapping[str, object], whole_periods: bool
) -> Question:
    """Put `:since` and `:until` in place of the question's own. A NULL `:since` is all time."""
    since = str(values.get("since") or "") or question.since
    until = str(values.get("until") or "") or question.until
    if since is None and "since" in values:
        since, whole_periods = _BEGINNING, True
        if question.every:
            [(first,)] = question.selection.query(db, "min(i.created_at)")
            since = max(first, _BEGINNING) if first and first < (until or "9999") else None
    unit = question.every and periods.read_unit(question.every)
    if since and since != question.since and whole_periods and unit and unit != "sprint":
        since = times.stamp(times.start_of(unit, times.parse(since).astimezone(db.zone())))
    return replace(question, since=since, until=until)


def _starts_too_late(db: Reader, question: Question) -> bool:
    """Tell whether the mirror ends before the period begins, as old imported files do."""
    start = times.read_instant(question.since or "now", times.now(), db.zone())
    known = periods.known_until(db)
    if start >= known:
        db.hint(f"The period begins after the mirror's end, which is {periods.minute(known)}.")
    return start >= known


def _explain_period(db: Reader, figures: Figures, values: Mapping[str, object]) -> None:
    """Name a period that the recipe did not choose, and a first one that `--since` cuts short."""
    plan = figures.plan
    if "since" not in values and not plan.question.issues:
        for note in figures.notes:
            db.hint(note)
    elif plan.periods[1:] and (first := plan.periods[0]).is_cut_short:
        db.hint(f"The period {first.name} is cut short: it covers {first}.")
