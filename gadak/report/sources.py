"""Reading the rows behind the report's cards, together with the command and SQL that give them."""

import shlex
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from gadak.base import times
from gadak.jql.context import Context, json_array
from gadak.jql.selection import with_values
from gadak.metrics import answer
from gadak.metrics.periods import Period
from gadak.metrics.question import Question
from gadak.metrics.selection import Selection
from gadak.query.connection import records
from gadak.query.reader import Reader

Row = dict[str, Any]


class CitedRows(NamedTuple):
    """Some rows, and what a reader can run to get the same ones."""

    rows: list[Row]
    sql: str  # for `gadak sql`, with no options
    figures: answer.Figures | None = None  # None, like `command`, if they are not a metric's
    command: str | None = None

    def why_unknown(self, name: str) -> str | None:
        return self.figures.unknown.get(name) if self.figures else None


class Sources:
    """Answers questions about the report's issues and period."""

    def __init__(self, db: Reader, selection: Selection, period: Period, is_compared: bool) -> None:
        self.db, self.selection, self.period = db, selection, period
        self.is_compared = is_compared  # false if there was no issue yet in the period before
        self.ends = times.stamp(period.since), times.stamp(period.until)
        query = "SELECT (SELECT board_id FROM board_columns WHERE board_id = ?)"
        # None also for a board whose columns the account may not read.
        self.board_id: str | None = db.execute(query, [selection.board_id(db)]).fetchone()[0]

    @property
    def has_history(self) -> bool:
        # A count that needs history is NULL only if it would be 0 and some issue has no history.
        return any(self.ask(name).rows[0][name] is not None for name in ("reopened", "started"))

    def ask(self, metrics: str, period: Period | None = None, **options: Any) -> CitedRows:
        """Ask as `gadak metric` does. `options` are those of a `Question`."""
        period = period or self.period
        question = Question(
            [metrics],
            since=_as_typed(period.since),
            until=_as_typed(period.until),
            selection=self.selection,
            **options,
        )
        figures = answer.ask(self.db, question, quiet=True)
        return CitedRows(figures.records(), figures.sql_to_paste(), figures, _command(question))

    def query(self, name: str, context: Context, **pieces: str) -> CitedRows:
        """Run a file of `sql/`, with a piece of SQL in place of each `$name`."""
        text = (files("gadak.report") / "sql" / f"{name}.sql").read_text("utf-8")
        pieces["since"], pieces["until"] = map(context.bind, self.ends)
        sql = context.statement(Template(text).substitute(pieces).strip())
        self.db.show_caveats(sql)
        return CitedRows(records(self.db, sql, context.params), with_values(sql, context.params))

    def issues(self, keys: Sequence[str]) -> dict[str, Row]:
        """Look up what the page says about some issues beside their figures."""
        query = """SELECT i.key, i.item_id, i.project_key, i.summary, i.url, f.delivered_at
            FROM issues_full i JOIN issue_flow f USING (item_id)
            WHERE i.key IN (SELECT value FROM json_each(?))"""
        return {row["key"]: row for row in records(self.db, query, [json_array(keys)])}


def _as_typed(moment: datetime) -> str:
    return str(moment.date()) if moment == times.midnight(moment) else times.stamp(moment)


def _command(question: Question) -> str:
    words = ["gadak", "metric", *question.metrics]
    valued = {
        "--by": ",".join(question.by),
        "--every": question.every,
        "--since": question.since,
        "--until": question.until,
    }
    words += [word for pair in valued.items() if pair[1] for word in pair if word]
    words += ["--compare"] * question.compare + ["--issues"] * question.issues
    return shlex.join([*words, *selection_options(question.selection)])


def selection_options(selection: Selection) -> list[str]:
    """Write the options that choose these issues."""
    given = [
        ("--project", ",".join(selection.projects) or None),
        ("--epic", ",".join(epic.key for epic in selection.epics) or None),
    ]
    for search in selection.searches:
        given += [(f"--{name}", value) for name, value in search._asdict().items()]
    return [word for name, value in given if value is not None for word in (name, value)]
