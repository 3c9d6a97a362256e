"""The cards with a dot for each issue: how long finished work took, and how old the rest is."""

from collections.abc import Sequence
from datetime import timedelta
from math import ceil

from gadak.base import times
from gadak.charts.model import (
    Axis,
    Chart,
    Mark,
    Panel,
    ReferenceLine,
    Series,
    day_text,
    number_text,
)
from gadak.query.matches import jql_context
from gadak.report.card import Card, CardColumn, CardTable, Cell, cut_note, day_ticks, unknown
from gadak.report.headlines import Totals, amount
from gadak.report.sources import CitedRows, Row, Sources

# The most dots that a card draws, so that a large mirror still gives a small page.
SLOWEST_DOTS, OTHER_DOTS, OLDEST_DOTS = 300, 500, 300
TABLE_ROWS = 5
MIN_YARDSTICK = 5  # fewer finished issues than this say little about what is usual

_DAY = timedelta(days=1)
_LOG_FLOOR = 0.1


def durations(sources: Sources, totals: Totals) -> Card:
    """Show the cycle time of each delivered issue, or its lead time where that is not known."""
    name, figures = totals.duration, totals.figures
    source = sources.ask(name, issues=True)
    title = name.replace("_", " ").capitalize()
    card = Card("cycle", title, "No issue was delivered in this period.", [source])
    if not (rows := source.rows):
        reason = totals.why_unknown(name)
        return card._replace(caption=unknown(reason)) if reason else card

    others = rows[SLOWEST_DOTS:]
    shown = rows[:SLOWEST_DOTS] + others[:: max(1, ceil(len(others) / OTHER_DOTS))]
    issues, period = sources.issues([row["key"] for row in shown]), sources.period
    urls = [issues[row["key"]]["url"] for row in shown]
    ends = [times.parse(issues[row["key"]]["delivered_at"]) for row in shown]
    days = [day_text(end.astimezone(period.since.tzinfo)) for end in ends]
    dots = Series(
        "Issue",
        Mark.DOTS,
        "green",
        [round(row[name], 2) for row in shown],
        positions=[round((end - period.since) / _DAY, 2) for end in ends],
        details=[
            f"{row['key']}: {amount(row[name], 'days')}, delivered {day}. {row['summary'] or ''}"
            for row, day in zip(shown, days, strict=True)
        ],
        urls=urls,
    )
    median, slow = figures[name], figures[f"{name}_p85"]
    rules = [
        ReferenceLine(f"Median: {amount(median, 'days')}", median, is_dashed=False),
        ReferenceLine(f"85th percentile: {amount(slow, 'days')}", slow),
    ]
    length = (period.until - period.since) / _DAY
    ticks = day_ticks(period.since.date(), length)
    panel = _days_panel("Days", [dots], rules, rows[0][name], slow)

    start = "start" if name == "cycle_time" else "creation"
    caption = f"Days from {start} to finish for {amount(len(rows), 'delivered issues')}."
    if name == "lead_time":
        reason = totals.why_unknown("cycle_time") or "none of them was ever in progress"
        caption += f" Cycle time is unknown, because {reason}."
    elif (left_out := figures["throughput"] - len(rows)) > 0:
        caption += f" Left out: {left_out:,} with no recorded start."
    columns = [
        CardColumn("Slowest", "key"),
        CardColumn("Summary", "text"),
        CardColumn("Delivered", "number optional"),
        CardColumn("Days"),
    ]
    cells = [
        [Cell(row["key"], url), Cell(row["summary"] or ""), Cell(day), Cell(number_text(row[name]))]
        for row, url, day in zip(shown[:TABLE_ROWS], urls, days, strict=False)
    ]
    cut = (
        "Showing {} of {} issues: the slowest, and an even sample of the others. The percentiles"
        " count them all."
    )
    return card._replace(
        caption=caption,
        chart=Chart(title, Axis(ticks=ticks, span=(0, length)), [panel]),
        table=CardTable(columns, cells),
        cut=cut_note(cut, shown, rows),
    )


def _days_panel(
    unit: str,
    series: Sequence[Series],
    rules: Sequence[ReferenceLine],
    largest: float,
    usual: float,
) -> Panel:
    """Take a logarithmic scale if a few very old issues would press the others onto the axis."""
    if largest > 10 * max(1, usual):
        return Panel(f"{unit} (log scale)", series, rules, log_floor=_LOG_FLOOR)
    return Panel(unit, series, rules)


def ageing(sources: Sources, totals: Totals) -> Card:
    """Show the age of each issue in progress, beside that of finished work at the same place."""
    nothing = "Nothing was in progress at the end of this period."
    card = Card("ageing", "Ageing work in progress", nothing, [totals.ages])
    rows = [row for row in totals.ages.rows if row["age"] is not None]
    if not rows:
        reason = totals.ages.why_unknown("age") if totals.figures["wip"] != 0 else None
        return card._replace(caption=unknown(reason)) if reason else card

    kind = totals.place
    shown = sorted(rows, key=lambda row: -row["age"])[:OLDEST_DOTS]
    issues = sources.issues([row["key"] for row in shown])
    yardsticks = _usual_ages(sources, {issue["project_key"] for issue in issues.values()})
    usual = {row["place"]: row for row in yardsticks.rows if row["issues"] >= MIN_YARDSTICK}
    # Work leaves the early places of a workflow younger than it leaves the late ones.
    occupied = dict.fromkeys(row[kind] for row in shown)
    places = [place for place in usual | occupied if place in occupied]
    labels = {place: place or f"In no {kind}" for place in places}

    series = []
    for is_stale in (False, True):
        if not (members := [row for row in shown if totals.is_stale(row) == is_stale]):
            continue
        # Spread over the place's row, so that issues of one age do not hide each other.
        offsets = [((number + 2) % 5 - 2) * 0.15 for number in range(len(members))]
        series.append(
            Series(
                "Stale" if is_stale else "Moving" if totals.has_history else "Issue",
                Mark.DOTS,
                "red" if is_stale else "blue",
                [round(row["age"], 2) for row in members],
                [places.index(row[kind]) + by for row, by in zip(members, offsets, strict=True)],
                marker="triangle" if is_stale else None,
                details=[_age_detail(row, labels[row[kind]]) for row in members],
                urls=[issues[row["key"]]["url"] for row in members],
            )
        )
    rules: list[ReferenceLine] = []
    for number, place in enumerate(places):
        if place in usual:
            span, is_named = (number - 0.45, number + 0.45), not rules
            rules += [
                ReferenceLine(
                    "Half had left" * is_named, usual[place]["median"], "ink", False, span=span
                ),
                ReferenceLine("85% had left" * is_named, usual[place]["p85"], span=span),
            ]
    typical = max((rule.value for rule in rules), default=shown[len(shown) // 2]["age"])
    panel = _days_panel("Days since work started", series, rules, shown[0]["age"], typical)
    chart = Chart(card.title, Axis(list(labels.values())), [panel], is_horizontal=True)

    columns = [
        CardColumn("Oldest", "key"),
        CardColumn("Summary", "text"),
        CardColumn(kind.capitalize(), "key optional"),
        CardColumn("Days idle", "number optional"),
        CardColumn("Days old"),
    ]
    cells = [
        [
            Cell(row["key"], issues[row["key"]]["url"]),
            Cell(row["summary"] or ""),
            Cell(labels[row[kind]]),
            Cell(number_text(row["status_age"])),
            Cell(number_text(row["age"]), badge="stale" * totals.is_stale(row)),
        ]
        for row in shown[:TABLE_ROWS]
    ]
    return card._replace(
        caption=_ageing_caption(totals, len(rows), usual, shown),
        sources=[totals.ages, yardsticks],
        chart=chart,
        table=CardTable(columns, cells),
        cut=cut_note("Showing the oldest {} of {} issues.", shown, rows),
    )


def _usual_ages(sources: Sources, projects: set[str]) -> CitedRows:
    """Read the yardsticks. They come from whole projects, which no filter narrows."""
    context = jql_context(sources.db)
    place = "coalesce(s.status, s.status_id)"
    if sources.board_id:
        place = (
            "(SELECT name FROM board_columns"
            f" WHERE board_id = {context.bind(sources.board_id)} AND status_id = s.status_id)"
        )
    in_projects = context.is_among("i.project_key", sorted(projects))
    return sources.query("usual_ages", context, place=place, in_projects=in_projects)


def _age_detail(row: Row, place: str) -> str:
    idle = row["status_age"]
    moved = "" if idle is None else f", last moved {amount(idle, 'days')} before"
    return f"{row['key']}: {amount(row['age'], 'days')} old, {place}{moved}. {row['summary'] or ''}"


def _ageing_caption(totals: Totals, count: int, usual: dict[str, Row], shown: list[Row]) -> str:
    kind = totals.place
    if not totals.has_history:
        caption = (
            "Days from Jira's last change of an issue's status category to the period's end. With"
            " no status history, it is unknown what is stale and what is usual."
        )
    else:
        caption = "Days from the start of work to the period's end."
        if compared := [row for row in shown if row[kind] in usual]:
            late = sum(row["age"] > usual[row[kind]]["p85"] for row in compared)
            caption += (
                " The lines show how old the work that these projects delivered in the period was"
                f" when it left the same {kind}. Older than 85% of that: {late:,} of"
                f" {amount(len(compared), 'issues')}."
            )
        if len(compared) < len(shown):
            caption += (
                f" A {kind} has no lines to compare with if fewer than {MIN_YARDSTICK} delivered"
                " issues went through it."
            )
        idle = amount(totals.stale_days, "days")
        caption += f" Stale work has not changed status for over {idle}."
    if (left_out := totals.figures["wip"] - count) > 0:
        caption += f" Left out: {left_out:,} whose start is unknown."
    return caption
