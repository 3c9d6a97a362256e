"""The queries behind the report's charts. The page shows each one exactly as it was run."""

import re
import sqlite3
from datetime import datetime, timedelta
from importlib.resources import files
from math import ceil
from typing import NamedTuple

from gadak.base import times
from gadak.query.rows import records
from gadak.query.selection import Selection, sql_text

# The most rows that each chart draws, so that a large mirror still gives a small page.
MAX_ROWS = {
    "flow": 200,
    "throughput": 60,
    "cycle": 1500,
    "ageing": 300,
    "statuses": 12,
    "sprints": 20,
    "reopens": 12,
}
MAX_DAILY_BARS = 31


class Period(NamedTuple):
    since: datetime
    until: datetime  # the first instant that does not count
    dormant: bool = False  # nothing has moved for long, so the period is the whole history

    @property
    def days(self) -> float:
        return (self.until - self.since) / timedelta(days=1)

    @property
    def flow_days(self) -> int:
        """The days from one point of the cumulative flow to the next."""
        return max(1, ceil(self.days / MAX_ROWS["flow"]))

    @property
    def bar_days(self) -> int:
        """The days that one bar of the throughput covers."""
        if self.days <= MAX_DAILY_BARS:
            return 1
        return 7 * ceil(self.days / 7 / MAX_ROWS["throughput"])


class Chart(NamedTuple):
    sql: str
    rows: list[dict[str, str | float | None]]  # by the column names in its `.sql` file


def read_charts(
    db: sqlite3.Connection, selection: Selection, period: Period, stale_days: float
) -> dict[str, Chart]:
    placeholders = {
        "selection": selection.condition(),
        "since": sql_text(times.stamp(period.since)),
        "until": sql_text(times.stamp(period.until)),
        "stale_days": repr(stale_days),
        "flow_days": str(period.flow_days),
        "bar_days": str(period.bar_days),
    }
    charts = {}
    for name, max_rows in MAX_ROWS.items():
        sql = _write_query(name, placeholders | {"max_rows": str(max_rows)})
        charts[name] = Chart(sql, records(db, sql))
    return charts


def _write_query(name: str, placeholders: dict[str, str]) -> str:
    """Put `scope.sql` before a chart's own SQL, and write values in place of each `:name`."""
    folder = files("gadak.query.charts")
    text = "".join((folder / f"{part}.sql").read_text("utf-8") for part in ("scope", name))
    # One pass, so that a value is never taken for a placeholder.
    return re.sub(r":([a-z_]+)", lambda found: placeholders[found[1]], text).strip()
