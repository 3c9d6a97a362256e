"""The report as one HTML file that needs nothing else, and the templates in `page/`."""

import json
from collections.abc import Callable
from datetime import datetime, tzinfo
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.mirror_file import IMPORTED_SITE
from gadak.base.temporary import atomic_write
from gadak.charts.html import templates
from gadak.charts.model import day_text
from gadak.metrics.periods import Period, choose_period, minute
from gadak.metrics.selection import Selection
from gadak.model.scope import describe_scope
from gadak.query.base_reader import REMEDY
from gadak.query.freshness import is_demo, synced_up_to
from gadak.query.reader import Reader
from gadak.query.status import scope_text
from gadak.report import flow_cards, issue_cards, sprint_cards
from gadak.report.card import Card
from gadak.report.forecast_card import forecast
from gadak.report.headlines import Totals, amount
from gadak.report.second_reader import SecondReader
from gadak.report.sources import CitedRows, Sources

# Longer SQL has lists of the issues that matched some JQL on past days. The page has the command
# that prints it instead.
MAX_SQL_LENGTH = 30_000
MAX_NAMED_STATUSES = 5
CACHE_KIB = 128_000
MAPPED_BYTES = 256 * 2**20

_HAS_LINKS = "SELECT EXISTS (SELECT 1 FROM issues_full WHERE url IS NOT NULL)"


class _Apart(NamedTuple):
    """What a second thread reads: it needs none of the totals, and is nearly all SQLite's work."""

    trend: CitedRows
    levels: CitedRows
    time_in_status: CitedRows
    commitment: Card
    burndown: Card


def _read_apart(sources: Sources) -> _Apart:
    return _Apart(
        flow_cards.read_trend(sources),
        flow_cards.read_levels(sources),
        flow_cards.read_time_in_status(sources),
        sprint_cards.commitment(sources),
        sprint_cards.burndown(sources),
    )


def _cards(sources: Sources, totals: Totals, wait: Callable[[], _Apart]) -> list[Card]:
    durations, ageing = issue_cards.durations(sources, totals), issue_cards.ageing(sources, totals)
    blocked, reopens = flow_cards.blocked_time(sources, totals), flow_cards.reopens(sources, totals)
    outlook = forecast(sources)
    apart = wait()
    return [
        flow_cards.cumulative_flow(sources, apart.levels, apart.trend),
        flow_cards.created_and_delivered(sources, apart.trend),
        durations,
        ageing,
        flow_cards.time_in_status(apart.time_in_status, totals),
        blocked,
        apart.commitment,
        apart.burndown,
        reopens,
        outlook,
    ]


def render(
    db: Reader, selection: Selection, *, since: str | None, until: str | None, stale_days: float
) -> str:
    """Make the page. `since` and `until` are as they were typed."""
    with SecondReader[_Apart](db) as second:
        for reader in (db, second.db):
            # Each card reads the same pages again, and the default cache holds few of them. The
            # start of the file, which is all of most mirrors, needs no copy in either cache.
            reader.execute(f"PRAGMA mmap_size = {MAPPED_BYTES}")
            reader.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        names = selection.with_board_names(db).names()
        [(first_created,)] = selection.query(db, "min(i.created_at)")
        if names and first_created is None:
            db.warn(f"No standard issue matches {' with '.join(names)}, so the report is empty.")
        period = choose_period(db, selection, since, until)
        first_issue = times.parse(first_created).astimezone(db.zone()) if first_created else None
        is_compared = first_issue is not None and first_issue < period.since
        second.start(lambda: _read_apart(Sources(second.db, selection, period, is_compared)))
        sources = Sources(db, selection, period, is_compared)
        totals = Totals(sources, stale_days)
        headlines, cards = totals.headlines(), _cards(sources, totals, second.result)
    [(has_links,)] = db.execute(_HAS_LINKS)
    [(site,)] = db.execute("SELECT (SELECT site FROM main.sync_state WHERE source_id = 'jira')")
    scope, synced_at = scope_text(db), synced_up_to(db)
    return fill(
        "report.html",
        subject=" · ".join(names) or ("All projects" if scope == describe_scope("{}") else scope),
        period=period,
        zone=db.zone(),
        scope=scope,
        site=site,
        synced_at=synced_at and times.parse(synced_at).astimezone(db.zone()),
        is_imported=site == IMPORTED_SITE,
        is_demo=is_demo(db),
        lacks_links=first_issue and not has_links,
        caveats=_caveats(db, selection),
        has_remedy=any(line.endswith(REMEDY) for line in db.warnings),
        totals=totals,
        headlines=headlines,
        first_issue=first_issue,
        is_compared=is_compared,
        cards=cards,
        max_sql_length=MAX_SQL_LENGTH,
    )


def _caveats(db: Reader, selection: Selection) -> list[str]:
    """Return the warnings so far, and what a status with no category does to this report."""
    lines = [line.removesuffix(REMEDY) for line in db.warnings]
    query = "SELECT effect FROM caveat_summary WHERE code = 'status_without_category'"
    if not (found := db.execute(query).fetchone()) or found[0] not in lines:
        return lines
    columns = """DISTINCT (SELECT json_group_array(DISTINCT coalesce(status, status_id))
        FROM status_spans s
        WHERE s.item_id = i.item_id AND s.status_category = 'unknown' AND status_id IS NOT NULL)"""
    names = sorted({name for (each,) in selection.query(db, columns) for name in json.loads(each)})
    if names:
        more = " and others" if len(names) > MAX_NAMED_STATUSES else ""
        lines[lines.index(found[0])] += (
            f" Here that is {', '.join(names[:MAX_NAMED_STATUSES])}{more}. Such work is drawn as"
            " Status unknown in the cumulative flow, and may be missing from Delivered, Cycle time,"
            " Ageing, the sprints and Reopens."
        )
    return lines


def fill(template: str, **values: object) -> str:
    """Render a template. Every value is escaped, unless the template marks it as safe."""
    environment = templates("gadak.report")
    environment.filters.update(day=_day, moment=_moment, span=_span, counted=_counted)
    return environment.get_template(template).render(asset=_asset, **values)


def _asset(name: str) -> str:
    return files("gadak.report").joinpath(name).read_text("utf-8")


def _day(stamp: str, zone: tzinfo) -> str:
    return day_text(times.parse(stamp).astimezone(zone))


def _moment(at: datetime) -> str:
    """Write a day, with the time unless that is midnight."""
    return day_text(at) + f", {at:%H:%M}".removesuffix(", 00:00")


def _span(period: Period) -> str:
    """Name a period's ends. One that ends at midnight is named by the last day that it includes."""
    ends_at_midnight = ":" not in minute(period.until)
    end = day_text(period.last_day) if ends_at_midnight else _moment(period.until)
    return f"{_moment(period.since)} to {end}"


def _counted(value: float, noun: str) -> str:
    return amount(value, f"{noun}s")


def save(path: Path, page: str) -> None:
    try:
        if path.exists() and not path.is_file():
            raise GadakError(f"{path} is not a file. Give --out a name such as report.html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_bytes(page.encode())
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}. Try another --out.") from error
