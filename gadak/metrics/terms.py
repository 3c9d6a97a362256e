"""Filling in the pieces of a metric's SQL that depend on the question and on the mirror."""

from collections.abc import Collection

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.wording import did_you_mean
from gadak.jql.context import FALSE, TRUE, Context, complement
from gadak.metrics.question import Question, split_names
from gadak.metrics.registry import NO_HISTORY, Terms
from gadak.query.freshness import synced_up_to
from gadak.query.reader import Reader

_CATEGORIES = {"new": "To Do", "inprogress": "In Progress", "done": "Done"}


def terms_of(db: Reader, context: Context, question: Question, board_id: str | None) -> Terms:
    def status_ids(typed: str) -> set[str]:
        return _status_ids(db, context, typed, board_id)

    start, finish = "f.started_at", "f.finished_at"
    if question.from_status is not None:
        start = _entry("min", context, status_ids(question.from_status))
    if question.to_status is not None:
        finish = _entry("max", context, status_ids(question.to_status))
    queues = {each for name in split_names(question.queues) for each in status_ids(name)}
    blind = context.is_among("i.project_key", _projects_without_history(context))
    return Terms(
        length=_working_hours if question.work_hours else _days,
        start=start,
        finish=finish,
        is_queue=f"({context.is_among('s.status_id', queues)})",
        has_history=TRUE if blind == FALSE else complement(blind),
        synced_at=context.bind(synced_up_to(db) or times.stamp(times.now())),
    )


def _days(start: str, end: str) -> str:
    return f"(julianday({end}) - julianday({start}))"


def _working_hours(start: str, end: str) -> str:
    return f"work_hours({start}, {end})"


def _entry(which: str, context: Context, status_ids: Collection[str]) -> str:
    """Return the first or last time that the issue came into these statuses from another one."""
    return f"""(
        SELECT {which}(max(s.entered_at, i.created_at)) FROM status_spans s
        WHERE s.item_id = i.item_id AND {context.is_among("s.status_id", status_ids)}
            AND NOT EXISTS (SELECT 1 FROM status_spans was
                WHERE was.item_id = s.item_id AND was.left_at = s.entered_at
                    AND {context.is_among("was.status_id", status_ids)}))"""


def _status_ids(db: Reader, context: Context, typed: str, board_id: str | None) -> set[str]:
    """Read the name of a board's column, else of a status, else of a category."""
    statuses = context.rows("SELECT id, name, category FROM main.statuses")
    query = "SELECT name, status_id FROM main.board_columns WHERE board_id = ?"
    columns = context.rows(query, board_id)
    text = typed.strip()
    name = text.casefold()
    category = next((k for k, v in _CATEGORIES.items() if name in (k, v.casefold())), None)
    meanings = {
        "column": {id_ for each, id_ in columns if id_ and (each or "").casefold() == name},
        "status": {id_ for id_, each, _ in statuses if name in (id_, (each or "").casefold())},
        "category": {id_ for id_, _, each in statuses if category and each == category},
    }
    # A category's own key is the one way to name it where a status has the same name.
    if text in _CATEGORIES and not any(each == text for _, each, _ in statuses):
        return meanings["category"]
    for meaning, found in meanings.items():
        if found:
            if meanings["category"] - found:
                db.hint(f"{text} is read as the {meaning}. For the category, write {category}.")
            return found
    known = [*(row[0] for row in columns), *(row[1] for row in statuses), *_CATEGORIES]
    otherwise = "`gadak schema` lists the statuses. A board's column needs --board."
    advice = did_you_mean(text, filter(None, known), otherwise)
    raise UsageError(f"There is no status, category or column named {typed}. {advice}")


def _projects_without_history(context: Context) -> list[str]:
    """Find the projects in which no change of status is logged, although some must have happened.

    An open issue that never moved has no such entry either, so one issue cannot tell.
    """
    is_such = f"code IN ({', '.join(map(repr, NO_HISTORY.caveats))})"
    if not context.rows(f"SELECT 1 FROM main.caveat_summary WHERE {is_such}"):
        return []
    query = "SELECT project_key, count(status_changed_at) FROM main.issues GROUP BY 1"
    moves = dict(context.rows(query))
    unmoved = [key for key, count in moves.items() if not count]
    if len(unmoved) in (0, len(moves)):
        return unmoved
    query = f"""SELECT DISTINCT project_key FROM main.issue_caveats
        CROSS JOIN main.issues USING (item_id) WHERE {is_such}"""
    return [key for key in context.column(query) if not moves[key]]
