"""The queries behind the report's charts. The page shows each one exactly as it ran."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from typing import NamedTuple

from gadak.base import times
from gadak.base.times import midnight
from gadak.metrics.selection import Selection, sql_text
from gadak.query.connection import records
from gadak.query.reader import Reader
from gadak.report.period import ReportPeriod


class Band(NamedTuple):
    label: str
    column: str  # its column in the chart's rows
    value: str  # SQL: what `Bands.band_sql` gives for a stay in this band
    category: str  # the status category that gives it its colour


class Bands(NamedTuple):
    band_sql: str  # SQL: the band of a stay `s` in `status_spans`, or NULL if it is in none
    members: Sequence[Band]  # in the order in which work passes through them

    def counts_sql(self) -> str:
        """Write the columns of `flow.sql` that count the issues in each band."""
        return ",\n       ".join(
            f"sum(iif(band = {band.value}, change, 0)) AS {band.column}" for band in self.members
        )


CATEGORY_BANDS = Bands(
    "s.status_category",
    [
        Band("To do", "to_do", "'new'", "new"),
        Band("Status unknown", "unknown", "'unknown'", "unknown"),
        Band("In progress", "in_progress", "'inprogress'", "inprogress"),
        Band("Done", "done", "'done'", "done"),
    ],
)


def board_bands(db: Reader, board_id: str) -> Bands:
    """One band for each of a board's columns. An issue in another status is not on the board."""
    query = """
        SELECT c.position, c.name, coalesce(max(s.category), 'unknown')
        FROM board_columns c LEFT JOIN statuses s ON s.id = c.status_id
        WHERE board_id = ? GROUP BY c.position ORDER BY c.position"""
    columns = [
        Band(name, f"column_{position}", str(position), category)
        for position, name, category in db.execute(query, [board_id])
    ]
    if not columns:
        return CATEGORY_BANDS
    band_sql = (
        "(SELECT position FROM board_columns"
        f" WHERE board_id = {sql_text(board_id)} AND status_id = s.status_id)"
    )
    return Bands(band_sql, columns)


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
    db: Reader,
    selection: Selection,
    period: ReportPeriod,
    bands: Bands,
    stale_days: float,
) -> dict[str, Chart]:
    placeholders = {
        "selection": selection.written_out(db),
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
    folder = files("gadak.report") / "sql"
    text = "".join((folder / f"{part}.sql").read_text("utf-8") for part in ("scope", name))
    # One pass, so that a value is never taken for a placeholder.
    return re.sub(r":([a-z_]+)", lambda found: placeholders[found[1]], text).strip()
