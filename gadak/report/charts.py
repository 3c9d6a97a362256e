"""Each chart's query and its rows. What is run is what the page shows, letter for letter."""

import re
import sqlite3
from importlib.resources import files
from math import ceil
from typing import Any, NamedTuple

from gadak.base import times
from gadak.query.rows import records
from gadak.report.scope import Scope, literal

# The most rows that each chart draws, so that a large mirror still gives a small page.
MOST = {
    "flow": 200,
    "throughput": 60,
    "cycle": 1500,
    "ageing": 300,
    "statuses": 12,
    "sprints": 20,
    "reopens": 12,
}


class Chart(NamedTuple):
    sql: str
    rows: list[dict[str, Any]]


def steps(scope: Scope) -> dict[str, int]:
    """Days from one point of the cumulative flow to the next, and days to a bar."""
    weeks = ceil(scope.days / 7 / MOST["throughput"])
    return {
        "flow_days": max(1, ceil(scope.days / MOST["flow"])),
        "bar_days": 1 if scope.days <= 31 else 7 * weeks,
    }


def read_charts(db: sqlite3.Connection, scope: Scope, stale_days: float) -> dict[str, Chart]:
    values: dict[str, str | float] = {
        "since": times.stamp(scope.since),
        "until": times.stamp(scope.until),
        "stale_days": stale_days,
        **steps(scope),
    }
    parts = {name: literal(db, value) for name, value in values.items()}
    parts["filters"] = scope.filters
    queries = {name: _sql(name, parts | {"most": str(n)}) for name, n in MOST.items()}
    return {name: Chart(sql, records(db, sql)) for name, sql in queries.items()}


def _sql(name: str, parts: dict[str, str]) -> str:
    folder = files("gadak.report") / "sql"
    text = "".join((folder / f"{part}.sql").read_text("utf-8") for part in ("scope", name))
    # One pass, so that a value is never taken for a placeholder.
    return re.sub(r":([a-z_]+)", lambda found: parts[found[1]], text).strip()
