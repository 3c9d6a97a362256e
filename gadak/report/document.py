"""The report as one HTML file that needs nothing else."""

import sqlite3
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from typing import NamedTuple

from gadak.base import times
from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError
from gadak.query import freshness
from gadak.query.caveats import caveat_lines
from gadak.query.charts import Chart, read_charts
from gadak.query.charts.bands import CATEGORY_BANDS, Bands
from gadak.query.charts.extent import read_extent, read_origin
from gadak.query.charts.period import Period
from gadak.query.selection import Selection
from gadak.report.period import choose_period
from gadak.report.templates import fill

AXIS_DATES = 6

NO_HISTORY = "These issues came without status history, so this cannot be measured."
NO_SPRINT_FIELD = "No Sprint field was found on this site, so no issue is known to be in a sprint."


class Report(NamedTuple):
    html: str
    caveats: list[str]  # those that bear on its charts; the page shows them too


def make_report(
    db: sqlite3.Connection,
    selection: Selection,
    *,
    since: datetime | None,
    until: datetime | None,
    stale_days: float,
) -> Report:
    zone = UTC
    origin, extent = read_origin(db), read_extent(db, selection)
    known_until = (origin.synced_at or times.now()).astimezone(zone)
    period = choose_period(db, selection, extent, since=since, until=until, known_until=known_until)
    bands = CATEGORY_BANDS
    charts = read_charts(db, selection, period, bands, stale_days)
    caveats = caveat_lines(db, " ".join(chart.sql for chart in charts.values()))
    stale = freshness.warning(db)
    html = fill(
        "report.html",
        subject=" · ".join(selection.names()) or "All projects",
        mirror_scope="",
        origin=origin,
        demo=freshness.is_demo(db),
        warnings=[stale, *caveats] if stale else caveats,
        period=period,
        zone=zone,
        stale_days=stale_days,
        charts=charts,
        on_board=bands is not CATEGORY_BANDS,
        no_history=NO_HISTORY if extent and extent.without_history == extent.issues else None,
        no_sprints=NO_SPRINT_FIELD if "no_sprint_field" in origin.caveat_codes else None,
        sql_command="gadak sql -",
        script_data=_script_data(period, bands, charts),
    )
    return Report(html, caveats)


def _script_data(period: Period, bands: Bands, charts: dict[str, Chart]) -> dict[str, object]:
    """What `report.js` draws from."""
    ticks = period.edges(ceil(period.days / AXIS_DATES))[:-1]
    edges = [*ticks, *period.edges(period.flow_days), *period.edges(period.bar_days)]
    return {
        "rows": {name: chart.rows for name, chart in charts.items()},
        "since": period.since.isoformat(),
        "until": period.until.isoformat(),
        "ticks": [times.stamp(tick) for tick in ticks],
        "days": {times.stamp(edge): edge.date().isoformat() for edge in edges},
        "bands": [band._asdict() for band in bands.members],
    }


def save(path: Path, page: str) -> None:
    try:
        if path.exists() and not path.is_file():
            raise GadakError(f"{path} is not a file. Give --out a name such as report.html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_bytes(page.encode())
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}. Try another --out.") from error
