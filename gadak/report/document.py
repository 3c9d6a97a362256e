"""The report as one HTML file that needs nothing else."""

import sqlite3
from datetime import datetime
from pathlib import Path

from gadak.base import times
from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError
from gadak.base.mirror_file import DEMO_SITE
from gadak.query.charts import read_charts
from gadak.query.charts.extent import read_origin
from gadak.query.freshness import warning
from gadak.query.selection import Selection
from gadak.report.period import choose_period
from gadak.report.templates import fill


def render(
    db: sqlite3.Connection,
    selection: Selection,
    *,
    since: datetime | None,
    until: datetime | None,
    stale_days: float,
) -> str:
    origin = read_origin(db)
    known_until = origin.synced_at or times.now()
    period = choose_period(db, selection, since=since, until=until, known_until=known_until)
    charts = read_charts(db, selection, period, stale_days)
    return fill(
        "report.html",
        selection=selection,
        period=period,
        origin=origin,
        demo=origin.site == DEMO_SITE,
        warning=warning(db),
        stale_days=stale_days,
        charts=charts,
        rows={name: chart.rows for name, chart in charts.items()},
    )


def save(path: Path, page: str) -> None:
    try:
        if path.exists() and not path.is_file():
            raise GadakError(f"{path} is not a file. Give --out a name such as report.html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_bytes(page.encode())
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}. Try another --out.") from error
