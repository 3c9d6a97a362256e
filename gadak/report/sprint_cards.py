"""The cards about sprints."""

from datetime import timedelta

from gadak.base import times
from gadak.charts.model import Axis, Chart, Mark, Panel, Series
from gadak.jql.context import json_array
from gadak.metrics.periods import Period, calendar_periods, sprint_periods
from gadak.model.schema import estimate_at
from gadak.query.matches import jql_context
from gadak.report.card import Card, cut_note, day_axis, unknown
from gadak.report.sources import Sources

MAX_SPRINTS = 20
MAX_DAYS = 120

_TICK = timedelta(milliseconds=1)
_FIGURES = ("committed", "added", "velocity")
_WHY_UNKNOWN = {
    "no_sprint_field": "no Sprint field was found",
    "import_undated_sprints": "the imported files do not say when sprints ran",
}


def _why_none(sources: Sources, usual: str) -> str:
    codes = {code for (code,) in sources.db.execute("SELECT code FROM caveat_summary")}
    return next((unknown(why) for code, why in _WHY_UNKNOWN.items() if code in codes), usual)


def _mostly_estimated(sources: Sources, sprint_ids: list[str]) -> bool:
    """Tell whether estimates, in one unit, say more about these sprints than counts of issues."""
    context = jql_context(sources.db)
    query = f"""SELECT count(DISTINCT w.unit) = 1 AND avg(coalesce(w.committed, w.added) > 0) > 0.5
        FROM sprint_work w CROSS JOIN issues_full i USING (item_id)
        WHERE {context.is_among("w.sprint_id", sprint_ids)}
            AND {sources.selection.condition(context)}"""
    return bool(sources.db.execute(context.statement(query), context.params).fetchone()[0])


def commitment(sources: Sources) -> Card:
    title = "Sprint commitment against delivery"
    sprints, _ = sprint_periods(sources.db, sources.selection, sources.period)
    if not sprints:
        nothing = "No sprint with any of these issues closed in this period."
        return Card("sprints", title, _why_none(sources, nothing))
    period = sources.period
    if len(sprints) > MAX_SPRINTS:  # Only those that are shown are worked out.
        period = period._replace(since=sprints[-MAX_SPRINTS].until)
    sprint_ids = [str(sprint.sprint_id) for sprint in sprints if sprint.until >= period.since]
    is_estimated = _mostly_estimated(sources, sprint_ids)
    suffix = "" if is_estimated else ":issues"
    source = sources.ask(",".join(name + suffix for name in _FIGURES), period, every="sprint")
    assert source.figures
    shown = source.rows[-MAX_SPRINTS:]
    names = source.figures.names[1:]
    committed, added, velocity = ([row[name] for row in shown] for name in names)
    unit = source.figures.units[names[0]].capitalize()
    series = [
        Series("Committed", Mark.BAR, "blue", committed, stack="taken"),
        Series("Added later", Mark.BAR, "sky", added, stack="taken"),
        Series("Delivered", Mark.BAR, "green", velocity, stack="delivered"),
    ]
    caption = f"{unit} in the sprints that closed in the period."
    if is_estimated and unit != "Issues":
        caption += " Work counts as estimated when it came in, and as delivered at the close."
    elif not is_estimated:
        caption += " Too few have estimates in one unit to add those up."
    caption += " Work that was already done is left out, and discarded work is not delivered."
    axis, panel = Axis([row["period"] for row in shown]), Panel(unit, series, shows_values=True)
    cut = cut_note("Showing the latest {} of {} sprints.", shown, sprints)
    chart = Chart(title, axis, [panel], is_horizontal=True)
    return Card("sprints", title, caption, [source], chart, cut=cut)


def burndown(sources: Sources) -> Card:
    context, period = jql_context(sources.db), sources.period
    found = sources.query("last_sprint", context, is_chosen=sources.selection.condition(context))
    if not found.rows:
        nothing = "No sprint with any of these issues ran in this period."
        return Card("burndown", "Burndown", _why_none(sources, nothing))
    [sprint] = found.rows
    start, end = (
        times.parse(sprint[name]).astimezone(period.since.tzinfo)
        for name in ("start_at", "ran_until")
    )
    is_running = end == period.until
    last = end - _TICK if is_running else max(start, end)
    days = calendar_periods(Period(start, min(last + _TICK, start + timedelta(MAX_DAYS))), "day")
    context = jql_context(sources.db)
    source = sources.query(
        "burndown",
        context,
        days=context.bind(json_array([(day.name, times.stamp(day.until - _TICK)) for day in days])),
        sprint=context.bind(sprint["id"]),
        estimate=estimate_at("instant"),
        is_chosen=sources.selection.condition(context),
    )
    name, unit = "issues", "Issues"
    if _mostly_estimated(sources, [sprint["id"]]):
        name, unit = "estimate", sprint["unit"].capitalize()
    whole, left = ([row[column] for row in source.rows] for column in (name, f"{name}_left"))
    series = [
        Series("Left", Mark.LINE, "blue", left, marker="circle"),
        Series("In the sprint", Mark.LINE, "grey", whole),
    ]
    planned = 0
    if sprint["end_at"]:
        planned = (
            times.parse(sprint["end_at"]).astimezone(start.tzinfo).date() - start.date()
        ).days
    if 0 < planned < MAX_DAYS:
        pace = [left[0] * (1 - day / planned) for day in range(planned + 1)]
        series.append(Series("Even pace", Mark.LINE, "ink", pace, is_dashed=True))
    count = max(len(each.values) for each in series)
    axis = day_axis([start.date() + timedelta(day) for day in range(count)])
    state = "running at the period's end" if is_running else "the last to close"
    caption = (
        f"{sprint['name']}, {state}. What was in it and what was left at the end of each day,"
        " counting only this report's issues."
    )
    cut = f"Showing the first {MAX_DAYS} days." if days[-1].until < last else ""
    chart = Chart("Burndown", axis, [Panel(unit, series)])
    return Card("burndown", "Burndown", caption, [source], chart, cut=cut)
