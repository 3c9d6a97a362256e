"""Answering a question about metrics. Every surface gets its figures from `ask`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.jql.selection import with_values
from gadak.metrics import periods
from gadak.metrics.compiler import MetricCompiler
from gadak.metrics.periods import Period
from gadak.metrics.question import Figure, Plan, Question
from gadak.metrics.registry import DAYS, ISSUES, SECONDS, MetricKind
from gadak.query.connection import column_names
from gadak.query.lens.checks import warn_if_unlogged
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

MAX_ROWS = 1_000_000
_SPRINT_NAMES = {"sprint", "sprint_name", "sprint_id"}


class Figures(NamedTuple):
    """The answer to a question: a table, and what a reader or a chart needs to know about it."""

    names: list[str]
    rows: list[tuple[Any, ...]]
    plan: Plan
    units: dict[str, str]  # by the name of each figure
    unknown: dict[str, str]  # why a figure is NULL in some row, by its name
    notes: list[str]  # about the periods, for whoever did not choose them exactly
    sql: str  # with its values bound
    params: dict[str, object]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.names, row, strict=True)) for row in self.rows]

    def sql_to_paste(self) -> str:
        """Return SQL that gives these rows in `gadak sql`, with no option but any `--as-of`."""
        return with_values(self.sql, self.params)


def ask(
    db: Reader, question: Question, cut: Sequence[Period] | None = None, *, quiet: bool = False
) -> Figures:
    """Answer a question. The reader may be rewound, but JQL belongs in the question's selection.

    `cut` gives the periods outright, in place of `since`, `until` and the unit of `every`. `quiet`
    is for a caller that says itself why a figure is unknown or 0.
    """
    plan = _plan(db, question, cut)
    compiler = MetricCompiler(db, plan)
    sql, params = compiler.answer(), compiler.context.params
    units = _units(db, plan, compiler.in_seconds())
    db.show_caveats(sql)
    cursor = db.execute(sql, params)
    rows = cursor.fetchmany(MAX_ROWS + 1)
    names = column_names(cursor)
    cursor.close()
    if len(rows) > MAX_ROWS:
        raise UsageError(
            f"The answer has more than {MAX_ROWS:,} rows. Add --top, or take longer periods."
        )
    unknown = {}
    for name, reason in compiler.reasons.items():
        column = names.index(name)
        if not rows or any(row[column] is None for row in rows):
            unknown[name] = reason
    if not quiet:
        _warn_of_unknown_figures(db, unknown)
    _warn_of_unlogged_fields(db, plan, compiler.custom_fields())
    columns = [names.index(figure.name) for figure in plan.figures]
    if not quiet and not any(row[column] for row in rows for column in columns):
        _hint_at_other_levels(db, plan)
    return Figures(names, rows, plan, units, unknown, [] if cut else _notes(plan), sql, params)


def explain(db: Reader, question: Question) -> str:
    """Return the SQL of a question with its values written in, without running it."""
    compiler = MetricCompiler(db, _plan(db, question, None))
    if db.instant:
        db.hint(f"Run this with `gadak sql --as-of {db.instant}`.")
    return with_values(compiler.answer(), compiler.context.params)


def _plan(db: Reader, question: Question, cut: Sequence[Period] | None) -> Plan:
    assert not db.lens.narrows, "A narrowed reader would hide the issues that a level needs."
    figures, by = question.figures(), question.dimension_names()
    if question.issues:  # these have columns already
        by = [name for name in by if name.casefold() not in ("key", "summary")]
    if taken := [name for name in by if name in ("period", *(each.name for each in figures))]:
        raise UsageError(
            f"The answer has a column named {taken[0]} already. Write {taken[0].upper()}."
        )
    unit = None if question.every is None else periods.read_unit(question.every)
    earlier: Sequence[Period | None] | None = None
    now = periods.known_until(db)
    if cut is not None:
        whole, parts = Period(cut[0].since, cut[-1].until), list(cut)
    else:
        whole = periods.choose_period(
            db,
            question.selection,
            question.since,
            question.until,
            only_its_end=_reads_only_the_end(question, figures),
            known=now,
        )
        if unit == "sprint":
            parts, earlier = periods.sprint_periods(db, question.selection, whole)
        else:
            parts = periods.calendar_periods(whole, unit) if unit else [whole]
    if not question.compare:
        earlier = ()
    elif earlier is None:
        earlier = [periods.period_before(period) for period in parts]

    is_now = not earlier and all(period.until == now for period in parts)
    plan = Plan(question, figures, by, whole, parts, earlier, is_now)
    if question.top is None or not by:
        return plan
    return plan._replace(top_groups=_top_groups(db, plan, question.top, now))


def _top_groups(db: Reader, plan: Plan, count: int, now: datetime) -> list[str]:
    """Find the groups that are largest by the first figure over the whole period."""
    figure = plan.figures[0]
    # A level's last value alone would miss a group that was large until shortly before the end.
    parts = (
        plan.periods if figure.metric.kind is MetricKind.LEVEL and plan.periods else [plan.whole]
    )
    question = replace(plan.question, compare=False, issues=False)
    is_now = {period.until for period in parts} == {now}
    ranking = MetricCompiler(db, Plan(question, [figure], plan.by, plan.whole, parts, (), is_now))
    return [group for (group,) in db.execute(ranking.ranking(count), ranking.context.params)]


def _warn_of_unknown_figures(db: Reader, unknown: dict[str, str]) -> None:
    """Give each reason once, with all the figures that it concerns."""
    for reason in dict.fromkeys(unknown.values()):
        *others, last = (name for name in unknown if unknown[name] == reason)
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        db.warn(f"{subject} unknown where {reason}.")


def _warn_of_unlogged_fields(db: Reader, plan: Plan, aliases: set[str]) -> None:
    has_level = any(figure.metric.kind is MetricKind.LEVEL for figure in plan.figures)
    if db.instant or (has_level and not plan.is_now):
        warn_if_unlogged(db, aliases)


def _reads_only_the_end(question: Question, figures: Sequence[Figure]) -> bool:
    are_levels = all(figure.metric.kind is MetricKind.LEVEL for figure in figures)
    return are_levels and question.every is None and not question.compare


def _units(db: Reader, plan: Plan, in_seconds: set[str]) -> dict[str, str]:
    units = {}
    estimate_unit = None
    for figure in plan.figures:
        unit = figure.summed_field or figure.metric.unit
        if figure.counts_issues or figure.statistic == "count":
            unit = ISSUES
        elif figure.summed_field in in_seconds:
            unit = SECONDS
        elif figure.metric.kind is MetricKind.SPRINT:
            unit = estimate_unit = estimate_unit or _estimate_unit(db, plan, figure)
        elif unit == DAYS and plan.question.work_hours:
            unit = "working hours"
        units[figure.name] = unit
    return units


def _estimate_unit(db: Reader, plan: Plan, figure: Figure) -> str:
    """Find what the sprints estimate in, and refuse to add up points and hours."""
    context = jql_context(db)
    starts = [period.since for period in (plan.whole, *plan.earlier) if period]
    since = context.bind(times.stamp(min(starts)))
    until = context.bind(times.stamp(plan.whole.until))
    query = f"""SELECT DISTINCT u.unit FROM sprints s JOIN sprint_units u ON u.sprint_id = s.id
        WHERE s.state = 'closed' AND coalesce(s.completed_at, s.end_at) >= {since}
            AND coalesce(s.completed_at, s.end_at) < {until}
            AND {periods.has_issues(plan.question.selection, context)}
        ORDER BY 1"""
    units = [unit for (unit,) in db.execute(context.statement(query), context.params)]
    if len(units) > 1:
        problem = f"These sprints estimate in different units: {' and '.join(units)}."
        # `--top` would add up the smaller sprints.
        has_row_each = plan.top_groups is None and not _SPRINT_NAMES.isdisjoint(
            map(str.casefold, plan.by)
        )
        if not plan.has_sprint_periods and not has_row_each:
            raise UsageError(
                f"{problem} Choose one --board, add --every sprint, or count with"
                f" {figure.metric.name}:issues."
            )
        db.warn(problem)
    return " or ".join(units) or figure.metric.unit


def _hint_at_other_levels(db: Reader, plan: Plan) -> None:
    selection = plan.question.selection
    if selection.level or all(figure.metric.level == "all" for figure in plan.figures):
        return
    everything = selection._replace(level="all")
    columns = "count(*), max(i.hierarchy_level = 0), max(i.hierarchy_level < 0)"
    [(count, has_standard, has_subtasks)] = everything.query(db, columns)
    if count and not has_standard:
        db.hint(
            "Only standard issues count, and none matches. To count the others that do, give"
            f" --level {'subtask' if has_subtasks else 'epic'} or --level all."
        )
    elif not count and (names := selection.names()):
        db.hint(f"No issue matches {' with '.join(names)}.")


def _notes(plan: Plan) -> list[str]:
    question, whole = plan.question, plan.whole
    notes = []
    if _reads_only_the_end(question, plan.figures):
        is_as_asked = question.until is not None and not plan.is_now
        return [] if is_as_asked else [f"As of {periods.minute(whole.until)}."]
    if question.since is None:
        why = ", when these issues last moved" if whole.is_dormant else ""
        notes.append(f"The period is {whole}{why}. For another, give --since.")
    elif question.every is None:
        notes.append(f"The period is {whole}.")
    if question.compare and question.every is None:
        notes.append(f"The period before is {plan.earlier[0]}.")
    for period, before in zip_longest(plan.periods, plan.earlier):
        if period.is_cut_short:
            compared = f", and is compared with {before}" if before else ""
            notes.append(f"The period {period.name} is cut short: it covers {period}{compared}.")
    if not plan.periods:
        notes.append(f"No sprint with these issues closed from {whole}.")
    are_timed = any(figure.metric.kind is not MetricKind.SPRINT for figure in plan.figures)
    if are_timed and any(b.since < a.until and a.sprint_id for a, b in pairwise(plan.periods)):
        notes.append(
            "Some sprints overlap, and what happened then counts in each. To see one team's, give"
            " --board or --project."
        )
    return notes
