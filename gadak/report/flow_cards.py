"""The cards about how much work came, went and waited."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, cycle

from gadak.charts.model import Axis, Chart, Mark, Panel, Series, number_text
from gadak.jql.context import json_array
from gadak.metrics.periods import Period
from gadak.report.card import (
    Card,
    CardColumn,
    CardTable,
    Cell,
    cut_note,
    day_axis,
    days_text,
    unknown,
)
from gadak.report.headlines import Totals, amount
from gadak.report.sources import CitedRows, Sources

# The most rows that a card shows, so that a large mirror still gives a small page.
MAX_BARS = 12
MAX_BLOCKED = 8
MAX_CAUSES = 4
LEAST_DAYS = 0.01  # a shorter mean is drawn as 0, and not with a long row of digits

# The unit of a trend, by the most days for which it is taken.
_UNITS = {45: "day", 420: "week", 1830: "month", 5480: "quarter"}
_CATEGORY_BANDS = [
    ("inprogress", "In progress", "blue"),
    ("unknown", "Status unknown", "pink"),
    ("new", "To do", "grey"),
]
_CAUSES = {"flag": "a flag in Jira", "status": "its status"}


def _unit_for(period: Period) -> str:
    length = period.until - period.since
    return next((unit for days, unit in _UNITS.items() if length <= timedelta(days)), "year")


def read_trend(sources: Sources) -> CitedRows:
    return sources.ask("created,throughput,discarded", every=_unit_for(sources.period))


def read_levels(sources: Sources) -> CitedRows:
    # Without history, an issue would seem to have had its present status since its creation.
    by = ["column" if _column_bands(sources) else "status_category"] if sources.has_history else []
    return sources.ask("open", by=by, every=_unit_for(sources.period))


def cumulative_flow(sources: Sources, levels: CitedRows, trend: CitedRows) -> Card:
    assert levels.figures
    periods, by = levels.figures.plan.periods, levels.figures.plan.by
    unit, columns = _unit_for(sources.period), _column_bands(sources) if by else []
    card = Card("flow", "Cumulative flow", "No issue was open in this period.", [levels, trend])
    counts = {(row["period"], row[by[0]] if by else None): row["open"] for row in levels.rows}
    delivered = list(accumulate(row["throughput"] or 0 for row in trend.rows))
    bands = [("Delivered in the period", "green", delivered)]
    for value, name, color in (columns or _CATEGORY_BANDS) if by else [(None, "Open", "grey")]:
        bands.append((name, color, [counts.get((period.name, value), 0) for period in periods]))
    bands = [band for band in bands if any(band[2])]
    if not bands:
        return card

    mark = Mark.AREA if len(periods) > 1 else Mark.BAR
    series = [Series(name, mark, color, values, stack="all") for name, color, values in bands]
    how = " by the board's columns" if columns else " by status category" if by else ""
    caption = (
        f"Open issues{how} at the end of each {unit}, on top of those delivered so far. A band that"
        " widens is a queue that grows."
    )
    if not by:
        caption += " With no status history, waiting work cannot be told from work in progress."
    if any(name == "Status unknown" for name, _, _ in bands):
        caption += (
            " A status is unknown where it has no category, or where no history tells what it was."
        )
    axis = day_axis([period.last_day for period in periods])
    return card._replace(caption=caption, chart=Chart(card.title, axis, [Panel("Issues", series)]))


def _column_bands(sources: Sources) -> list[tuple[str | None, str, str]]:
    """Return the value, name and colour of each column of the board, from the last to the first."""
    query = """SELECT c.name, max(s.category = 'inprogress')
        FROM board_columns c LEFT JOIN statuses s ON s.id = c.status_id
        WHERE c.board_id = ? AND s.category IS NOT 'done'
        GROUP BY c.name ORDER BY min(c.position) DESC"""
    working, waiting = cycle(["blue", "sky", "indigo", "orange"]), cycle(["grey", "sand", "ink"])
    bands: list[tuple[str | None, str, str]] = [
        (name, name, next(working if is_in_progress else waiting))
        for name, is_in_progress in sources.db.execute(query, [sources.board_id])
    ]
    return bands and [*bands, (None, "In no column", "pink")]


def created_and_delivered(sources: Sources, trend: CitedRows) -> Card:
    assert trend.figures
    nothing = "No issue was created or finished in this period."
    card = Card("throughput", "Created against delivered", nothing, [trend])
    created, delivered, discarded = (
        [row[name] for row in trend.rows] for name in ("created", "throughput", "discarded")
    )
    reason = trend.why_unknown("throughput")
    if not any([*created, *delivered, *discarded]):
        return card._replace(caption=unknown(reason)) if reason else card

    periods, unit = trend.figures.plan.periods, _unit_for(sources.period)
    series = [
        Series("Created", Mark.BAR, "grey", created, stack="in"),
        Series("Delivered", Mark.BAR, "green", delivered, stack="out"),
    ]
    caption = f"Issues a {unit}. An issue is delivered once, at its last finish."
    if any(discarded):
        series.append(Series("Discarded", Mark.BAR, "pink", discarded, stack="out"))
        caption += " Discarded work was closed as a duplicate or the like."
    if cut_short := [number for number, period in enumerate(periods) if period.is_cut_short]:
        caption += f" Paler bars cover only part of a {unit}."
    if reason:
        caption += f" A bar is missing where {reason}."
    axis = replace(
        day_axis([period.since.date() for period in periods]),
        labels=[days_text(period) for period in periods],
        cut_short=cut_short,
    )
    return card._replace(caption=caption, chart=Chart(card.title, axis, [Panel("Issues", series)]))


def read_time_in_status(sources: Sources) -> CitedRows:
    return sources.ask("time_in_status", by=["status"], compare=sources.is_compared)


def time_in_status(source: CitedRows, totals: Totals) -> Card:
    nothing = "No issue that had been in progress was delivered in this period."
    card = Card("statuses", "Time in status", nothing, [source])
    if not (rows := [row for row in source.rows if row["time_in_status"]]):
        reason = totals.why_unknown("cycle_time")
        return card._replace(caption=unknown(reason)) if reason else card
    shown = rows[:MAX_BARS]
    now, before = (
        [row.get(name) and (row[name] if row[name] >= LEAST_DAYS else 0) for row in shown]
        for name in ("time_in_status", "time_in_status_before")
    )
    series = [Series("This period" if any(before) else "", Mark.BAR, "blue", now)]
    if any(before):
        series.append(Series("The period before", Mark.BAR, "grey", before))
    mean = amount(sum(row["time_in_status"] for row in rows), "days")
    axis = Axis([row["status"] or "Status unknown" for row in shown])
    panel = Panel("Mean days per issue", series, shows_values=True)
    return card._replace(
        caption="Where delivered issues spent their time from start to finish, with any stay in"
        f" done before a reopen. The statuses add up to the mean cycle time of {mean}.",
        chart=Chart(card.title, axis, [panel], is_horizontal=True),
        cut=cut_note("Showing the {} of {} statuses that held the most time.", shown, rows),
    )


def blocked_time(sources: Sources, totals: Totals) -> Card:
    source = sources.ask("days_blocked,blocked", issues=True)
    nothing = "No issue was flagged, in a blocked status or blocked by a link in this period."
    card = Card("blocked", "Blocked time", nothing, [source])
    reason = source.why_unknown("days_blocked") if not totals.has_history else None
    if not (rows := source.rows):
        return card._replace(caption=unknown(reason)) if reason else card

    shown, still = rows[:MAX_BLOCKED], sum(bool(row["blocked"]) for row in rows)
    issues = sources.issues([row["key"] for row in shown])
    causes = _causes(sources, [issue["item_id"] for issue in issues.values()])
    days = amount(sum(row["days_blocked"] or 0 for row in rows), "days")
    caption = (
        f"{amount(len(rows), 'issues')} spent {days} blocked within the period, started or not."
        f" Causes that overlap count once. Still blocked at the period's end: {still:,}."
    )
    if reason:
        caption = (
            f"Blocked at the period's end: {amount(still, 'issues')}. For how long is unknown,"
            f" because {reason}."
        )
    columns = [
        CardColumn("Issue", "key"),
        CardColumn("Summary", "text"),
        CardColumn("Blocked by", "causes optional"),
        CardColumn("Days blocked"),
    ]
    cells = [
        [
            Cell(row["key"], issues[row["key"]]["url"]),
            Cell(row["summary"] or ""),
            Cell(causes.get(row["key"], "")),
            Cell(number_text(row["days_blocked"]), badge="still blocked" * bool(row["blocked"])),
        ]
        for row in shown
    ]
    cut = "Showing {} of {} issues." if reason else "Showing the longest {} of {} issues."
    return card._replace(
        caption=caption, table=CardTable(columns, cells), cut=cut_note(cut, shown, rows)
    )


def _causes(sources: Sources, item_ids: list[str]) -> dict[str, str]:
    """Name what blocked each issue within the period, by its key."""
    query = """SELECT key, coalesce(blocker_key, cause) FROM blocked_spans
        WHERE item_id IN (SELECT value FROM json_each(?))
            AND (left_at IS NULL OR left_at > ?) AND entered_at < ?
        GROUP BY 1, 2 ORDER BY min(entered_at), 2"""
    causes: dict[str, list[str]] = {}
    for key, cause in sources.db.execute(query, [json_array(item_ids), *sources.ends]):
        causes.setdefault(key, []).append(_CAUSES.get(cause, cause))
    return {key: _listed(names) for key, names in causes.items()}


def _listed(names: list[str]) -> str:
    more = len(names) - MAX_CAUSES
    return ", ".join(names[:MAX_CAUSES]) + (f" and {more:,} more" if more > 0 else "")


def reopens(sources: Sources, totals: Totals) -> Card:
    card = Card("reopens", "Reopens by epic", "No issue was reopened in this period.")
    if reason := totals.why_unknown("reopened"):
        return card._replace(caption=unknown(reason), sources=totals.sources[:1])
    source = sources.ask("reopened", by=["epic"], issues=True)
    moves: Counter[str | None] = Counter()
    keys: dict[str | None, list[str]] = {}
    for row in source.rows:
        moves[row["epic"]] += row["reopened"]
        keys.setdefault(row["epic"], []).append(row["key"])
    if not (shown := [epic for epic, _ in moves.most_common(MAX_BARS)]):
        return card._replace(sources=[source])
    epics = sources.issues([epic for epic in shown if epic])
    labels = [
        f"{epic} {epics[epic]['summary'] or ''}" if epic in epics else epic or "No epic"
        for epic in shown
    ]
    values, details = [moves[epic] for epic in shown], [_listed(keys[epic]) for epic in shown]
    series = Series("", Mark.BAR, "red", values, details=details)
    panel = Panel("Reopens", [series], shows_values=True)
    return card._replace(
        caption="Moves out of done during the period, under the epic that each issue has today.",
        sources=[source],
        chart=Chart(card.title, Axis(labels), [panel], is_horizontal=True),
        cut=cut_note("Showing the top {} of {} epics.", shown, list(moves)),
    )
