"""Tables of figures, which a query declares in a comment and then selects from.

    -- weeks = gadak metric throughput --every week
    -- types (type, high) = gadak metric cycle_time:p{percent}
    --     --by type

The question is asked of the issues that the lens chooses, from `:since` to `:until`.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gadak.base import times
from gadak.base.arguments import read_arguments
from gadak.base.commands import Command
from gadak.base.errors import UsageError
from gadak.base.wording import jql_string
from gadak.metrics import periods
from gadak.metrics.answer import Figures, ask
from gadak.metrics.options import ISSUES_WANTED, QUESTION, with_issues
from gadak.metrics.question import Question
from gadak.metrics.selection import Search, Selection, select
from gadak.query.lens import Lens
from gadak.query.reader import Reader
from gadak.recipes.library import PLACEHOLDER, FigureTable

Table = tuple[list[str], Sequence[Sequence[Any]]]  # the names of its columns, and its rows

_BEGINNING = f"{periods.EARLIEST_YEAR}-01-02T00:00:00.000Z"


def figure_table(
    db: Reader, table: FigureTable, lens: Lens, values: Mapping[str, object], *, whole_periods: bool
) -> Table:
    """Answer a table's question on a reader that is rewound as `lens` is, but is not narrowed.

    With `whole_periods`, a trend goes back to the start of the week or month that `:since` is in.
    """
    question = _read_question(db, table, values)
    question = replace(question, selection=_within(db, question.selection, lens))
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


def _read_question(db: Reader, table: FigureTable, values: Mapping[str, object]) -> Question:
    """Read a question. Values go in after it is split, so that none can become an option."""

    def filled(text: str, *, is_jql: bool) -> str:
        def value_of(placeholder: re.Match[str]) -> str:
            if placeholder[1] not in values:
                raise ValueError(f"nothing gives a value for {placeholder[0]}")
            value = values[placeholder[1]]
            written = "" if value is None else str(value)
            return jql_string(written) if is_jql else written

        return PLACEHOLDER.sub(value_of, text)

    command = Command(dict, [QUESTION, ISSUES_WANTED])
    try:
        given = read_arguments("metric", command.options, shlex.split(table.question))
        for name, typed in given.items():
            if isinstance(typed, str):
                given[name] = filled(typed, is_jql=name == "jql") or None
            elif isinstance(typed, list):
                given[name] = [filled(each, is_jql=False) for each in typed]
    except (ValueError, UsageError) as error:
        problem = str(error).removesuffix(".")
        raise UsageError(f"Cannot read the question of {table.name}: {problem}.") from None
    arguments = command.arguments(given)
    return with_issues(db, arguments[QUESTION.name], **arguments[ISSUES_WANTED.name])


def _within(db: Reader, asked: Selection, lens: Lens) -> Selection:
    """Select the issues that both the question and the lens ask for."""
    searches = [*asked.searches, Search(lens.jql, lens.filter, lens.board)]
    if asked.projects and lens.projects:
        searches.append(Search(f"project IN ({', '.join(map(jql_string, asked.projects))})"))
    both = select(db, projects=lens.projects or asked.projects, searches=searches)
    return asked._replace(projects=both.projects, searches=both.searches)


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
