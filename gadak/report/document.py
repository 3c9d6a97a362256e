"""The report as one HTML file that needs nothing else, and the templates in `page/`."""

import base64
import hashlib
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from importlib.resources import files
from math import ceil
from pathlib import Path

import jinja2

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.temporary import atomic_write
from gadak.base.times import read_zone
from gadak.metrics.selection import Selection
from gadak.model.scope import describe_scope
from gadak.query.freshness import is_demo
from gadak.query.matches import find_board
from gadak.query.reader import Reader
from gadak.report.period import ReportPeriod, choose_period, read_extent, read_origin
from gadak.report.queries import CATEGORY_BANDS, Bands, Chart, board_bands, read_charts


def fill(template: str, **values: object) -> str:
    """Render a template. Every value is escaped, unless the template marks it as safe."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gadak.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        digest=_digest,
        day=_day,
        date=_date,
        moment=_moment,
        last_moment=_last_moment,
        number=_number,
        counted=_counted,
    )
    environment.tests.update(web_address=_is_web_address)
    return environment.get_template(template).render(asset=_asset, **values)


def _asset(name: str) -> str:
    return files("gadak.report").joinpath(name).read_text("utf-8")


def _is_web_address(url: str | None) -> bool:
    # A mirror may come from someone else, so a `javascript:` address must not become a link.
    return (url or "").lower().startswith(("https://", "http://"))


def _digest(text: str) -> str:
    """The hash by which the page's security policy allows one script or style sheet."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _day(stamp: str, zone: tzinfo) -> str:
    return _date(times.parse(stamp).astimezone(zone))


def _date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _moment(at: datetime) -> str:
    """A day, with the time unless that is midnight."""
    return _date(at) + f", {at:%H:%M}".removesuffix(", 00:00")


def _last_moment(end: datetime) -> str:
    """The end of a period. One that ends at midnight is named by the last day that it includes."""
    if end.time() == time.min:
        return _moment(end - timedelta(days=1))
    return _moment(end)


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _counted(value: float, noun: str) -> str:
    number = _number(value)
    return f"1 {noun}" if number == "1" else f"{number} {noun}s"


AXIS_DATES = 6


def render(
    db: Reader,
    selection: Selection,
    *,
    since: str | None,
    until: str | None,
    stale_days: float,
    forecast: Callable[[Reader, Selection], object],
) -> str:
    """Make the page. `since` and `until` are as they were typed.

    `forecast` is handed in, since one feature does not import another. `forecast.html` shows what
    it returns, or the GadakError that it raises.
    """
    zone = read_zone(db.calendar().timezone)
    now = times.now()
    origin, extent = read_origin(db), read_extent(db, selection)
    period = choose_period(
        db,
        selection,
        extent,
        since=None if since is None else times.read_instant(since, now, zone),
        until=None if until is None else times.read_instant(until, now, zone),
        known_until=(origin.synced_at or now).astimezone(zone),
    )
    names = [*selection.names(), *db.lens.names()]
    if names and not extent:
        db.warn(f"No standard issue matches {' with '.join(names)}, so the report is empty.")
    board = None if db.lens.board is None else find_board(db, db.lens.board)
    bands = board_bands(db, board.id) if board else CATEGORY_BANDS
    charts = read_charts(db, selection, period, bands, stale_days)
    db.show_caveats(" ".join(chart.sql for chart in charts.values()))
    try:
        outlook, no_forecast = forecast(db, selection), None
    except GadakError as error:
        outlook, no_forecast = None, str(error)
    return fill(
        "report.html",
        subject=" · ".join(names) or _whole_mirror(origin.scope),
        origin=origin,
        demo=is_demo(db),
        warnings=db.warnings,
        period=period,
        zone=zone,
        stale_days=stale_days,
        charts=charts,
        on_board=bands is not CATEGORY_BANDS,
        forecast=outlook,
        no_forecast=no_forecast,
        extent=extent,
        narrowed=db.lens.narrows,
        script_data=_script_data(db, period, bands, charts),
    )


def _whole_mirror(scope: str) -> str:
    """The heading of a report that has no filter of its own."""
    return "All projects" if scope == describe_scope("{}") else scope


def _script_data(
    db: Reader, period: ReportPeriod, bands: Bands, charts: dict[str, Chart]
) -> dict[str, object]:
    """What `report.js` draws from."""
    ticks = period.edges(ceil(period.days / AXIS_DATES))[:-1]
    edges = [*ticks, *period.edges(period.flow_days), *period.edges(period.bar_days)]
    sprint_end = next((row["end_at"] for row in charts["burndown"].rows), None)
    return {
        "rows": {name: chart.rows for name, chart in charts.items()},
        "since": period.since.isoformat(),
        "until": period.until.isoformat(),
        "ticks": [times.stamp(tick) for tick in ticks],
        "days": {times.stamp(edge): edge.date().isoformat() for edge in edges},
        "sprint_end": db.calendar().day_of(sprint_end),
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
