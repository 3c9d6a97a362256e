"""A command's answer, with all that a chart or a table of it needs from the mirror."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.charts.model import day_text
from gadak.metrics.answer import Figures
from gadak.metrics.compiler import MetricCompiler
from gadak.metrics.periods import Period, known_until
from gadak.metrics.registry import MetricKind
from gadak.metrics.selection import Search, Selection
from gadak.query.freshness import is_demo
from gadak.query.keys import issue_url, keys_in_cell
from gadak.query.reader import Reader

MAX_ROWS = 100_000
DEMO_NOTE = "This is gadak's demo, and all of its data is invented."

_CATEGORIES = ["new", "inprogress", "done", "unknown"]
# The values of these columns have an order of their own. A site's list of statuses is in no
# particular order, so they go by category, by their place on the boards, and then by how early
# recent issues came to them.
_STATUSES = """WITH stays AS (
    SELECT status_id, row_number() OVER (PARTITION BY item_id ORDER BY entered_at) AS step
    FROM main.status_spans
    WHERE item_id IN (SELECT item_id FROM main.issues ORDER BY created_at DESC LIMIT 1000)
), steps AS (SELECT status_id, avg(step) AS step FROM stays GROUP BY 1)
SELECT name FROM main.statuses s LEFT JOIN steps ON steps.status_id = s.id ORDER BY
    CASE category WHEN 'new' THEN 0 WHEN 'inprogress' THEN 1 ELSE 2 END,
    (SELECT avg(position) FROM main.board_columns WHERE status_id = s.id) NULLS LAST,
    step NULLS LAST, position"""
# Imported files do not give the order of priorities, so the usual names stand in for it.
_PRIORITIES = """SELECT name FROM (
    SELECT name, position, nullif(instr(
        ' blocker highest urgent critical high major medium normal minor low lowest trivial'
        || ' p0 p1 p2 p3 p4 p5 ', ' ' || lower(name) || ' '), 0) AS usual
    FROM main.priorities
) WHERE coalesce(position, usual) IS NOT NULL ORDER BY position NULLS LAST, usual"""
_ORDERS = {
    "status": _STATUSES,
    "priority": _PRIORITIES,
    "column": "SELECT name FROM main.board_columns GROUP BY name ORDER BY avg(position)",
}


class About(NamedTuple):
    """What a command knows about its rows, and the rows do not say."""

    title: str = ""
    selection: Selection | None = None  # by default, that of the figures or of the lens
    search: tuple[str | None, str | None, str | None] | None = None  # JQL, filter and board
    period: Period | None = None  # by default, that of the figures or of the lens
    scope: Sequence[str] = ()  # anything else that narrows the rows, such as parameters
    params: Mapping[str, object] = {}  # of the query
    has_period: bool = False  # the parameters `since` and `until` are its ends
    notes: Sequence[str] = ()
    figures: Figures | None = None  # if the rows are those of `gadak metric`
    counted_by: str | None = None  # a chart counts the issues by this column


class Result(NamedTuple):
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]
    about: About
    scope: Sequence[str]  # names the issues
    when: str
    notes: Sequence[str]
    known_until: datetime  # in the calendar's zone
    steps: Sequence[datetime]  # those of `--every`, if the lens has it
    orders: dict[str, list[str]]  # the values in order, for a column such as `status`
    urls: dict[str, str]  # by issue key
    overlapping: Sequence[str]  # the columns under several of whose values an issue can count

    @property
    def subtitle(self) -> str:
        return " · ".join(filter(None, [self.when, *self.scope]))


def gather(
    names: Sequence[str], rows: Iterable[Sequence[Any]], db: Reader | None, about: About
) -> Result:
    """Read the rows, and what goes with them. The result outlives the reader."""
    if db is None or not names:
        raise UsageError("There is nothing to show. Name a metric or a recipe, or give a SELECT.")
    kept = list(islice(rows, MAX_ROWS + 1))
    if len(kept) > MAX_ROWS:
        raise UsageError(
            f"A chart or a page takes up to {MAX_ROWS:,} rows. Group them, or write .csv or .xlsx."
        )
    orders = {}
    for name in names:
        if query := _ORDERS.get(name.lower()):
            orders[name] = [value for (value,) in db.execute(query)]
        elif name.lower().replace("_", "") == "statuscategory":
            orders[name] = _CATEGORIES
    keys = {key for row in kept for value in row for key in keys_in_cell(value)}
    urls = {key: url for key in keys if (url := issue_url(db, key))}
    notes = [*about.notes, *_caveats(db)]
    overlapping = MetricCompiler(db, about.figures.plan).overlapping() if about.figures else []
    steps = [times.parse(at).astimezone(db.zone()) for at in db.instants if db.lens.every]
    scope, when = _scope(db, about), _when(db, about, names, kept)
    return Result(
        names, kept, about, scope, when, notes, known_until(db), steps, orders, urls, overlapping
    )


def _caveats(db: Reader) -> list[str]:
    """Return what a reader of the answer must be told, who does not see stderr."""
    hints = [hint for hint in db.hints if "--as-of" not in hint]  # the subtitle says as of when
    return [*db.warnings, *hints, *([DEMO_NOTE] if is_demo(db) else [])]


def moment_text(at: datetime) -> str:
    """Write a day, with the time unless that is midnight."""
    return day_text(at) + f", {at:%H:%M}".removesuffix(", 00:00")


def period_text(period: Period) -> str:
    return " to ".join(dict.fromkeys(map(day_text, (period.since, period.last_day))))


def _scope(db: Reader, about: About) -> list[str]:
    search = Search(*about.search or (db.lens.jql, db.lens.filter, db.lens.board))
    own = Selection(db.lens.projects, searches=[search])
    selection = about.figures.plan.question.selection if about.figures else about.selection or own
    level = [f"Level: {selection.level}"] if selection.level else []
    return [*selection.with_board_names(db).names(), *level, *about.scope]


def _when(db: Reader, about: About, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    if about.figures:
        plan = about.figures.plan
        are_levels = all(figure.metric.kind is MetricKind.LEVEL for figure in plan.figures)
        if are_levels and not plan.question.every:
            return f"As of {moment_text(plan.whole.until)}"
        return period_text(plan.whole)
    if about.period:
        return period_text(about.period)
    if about.has_period and (since := about.params.get("since")):
        until = rows[-1][0] if rows and names[0] == "as_of" else about.params.get("until")
        start, end = (times.parse(str(at or since)).astimezone(db.zone()) for at in (since, until))
        end = min(end, known_until(db)) if until else known_until(db)
        if start < end:
            return period_text(Period(start, end))
    if db.lens.every:
        first, last = (times.parse(db.instants[n]).astimezone(db.zone()) for n in (0, -1))
        return f"{day_text(first)} to {day_text(last)}"
    return f"{'As' if db.instant else 'Data as'} of {moment_text(known_until(db))}"
