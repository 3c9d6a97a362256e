"""The queries behind the report's charts. The page shows each one exactly as it was run."""

import json
import re
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from typing import NamedTuple

from gadak.base import times
from gadak.query.charts.bands import Bands
from gadak.query.charts.period import Period, midnight
from gadak.query.rows import records
from gadak.query.selection import Selection, sql_text

# Each has a `.sql` file of its name.
CHARTS = (
    "flow",
    "throughput",
    "cycle",
    "ageing",
    "statuses",
    "blocked",
    "sprints",
    "burndown",
    "reopens",
)
# The most rows that a chart draws, so that a large mirror still gives a small page.
MAX_ROWS = {
    "cycle": 1500,
    "ageing": 300,
    "statuses": 12,
    "blocked": 8,
    "sprints": 20,
    "burndown": 120,
    "reopens": 12,
}
SLOWEST_DOTS = 500  # of the cycle times; these are never sampled away


class Chart(NamedTuple):
    sql: str
    rows: list[dict[str, str | float | None]]  # by the column names in its `.sql` file


def read_charts(
    db: sqlite3.Connection, selection: Selection, period: Period, bands: Bands, stale_days: float
) -> dict[str, Chart]:
    placeholders = {
        "selection": selection.condition(),
        "since": sql_text(times.stamp(period.since)),
        "until": sql_text(times.stamp(period.until)),
        "first_midnight": sql_text(times.stamp(midnight(period.since))),
        "last_day": sql_text(period.last_day.isoformat()),
        "flow_days": str(period.flow_days),
        "flow_edges": _json_array(period.edges(period.flow_days)),
        "bar_days": str(period.bar_days),
        "bar_edges": _json_array(period.edges(period.bar_days)),
        "band": bands.band_sql,
        "band_counts": bands.counts_sql(),
        "stale_days": repr(stale_days),
        "slowest_dots": str(SLOWEST_DOTS),
    }
    charts = {}
    for name in CHARTS:
        sql = _write_query(name, placeholders | {"max_rows": str(MAX_ROWS.get(name))})
        charts[name] = Chart(sql, records(db, sql))
    return charts


def _json_array(instants: Sequence[datetime]) -> str:
    return sql_text(json.dumps([times.stamp(instant) for instant in instants]))


def _write_query(name: str, placeholders: dict[str, str]) -> str:
    """Put `scope.sql` before a chart's own SQL, and write values in place of each `:name`."""
    folder = files("gadak.query.charts")
    text = "".join((folder / f"{part}.sql").read_text("utf-8") for part in ("scope", name))
    # One pass, so that a value is never taken for a placeholder.
    return re.sub(r":([a-z_]+)", lambda found: placeholders[found[1]], text).strip()
