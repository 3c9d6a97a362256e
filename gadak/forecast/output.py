"""A forecast as text and as JSON."""

from collections.abc import Iterator

from gadak.base.wording import counted
from gadak.forecast.backtest import Scores
from gadak.forecast.chances import HORIZON_YEARS, SCENARIOS
from gadak.forecast.history import Sample
from gadak.forecast.predict import Deadline, FinishDate, Forecast, most_of
from gadak.metrics.selection import Parent, Selection
from gadak.query.formats import escape_controls, json_line


def as_text(forecast: Forecast) -> str:
    return escape_controls("\n".join(_lines(forecast)))


def as_json(forecast: Forecast) -> str:
    selection, sample, deadline = forecast.selection, forecast.sample, forecast.deadline

    def parent_members(parent: Parent | None) -> object:
        return parent and {
            "key": parent.key,
            "summary": parent.summary,
            "issues": forecast.selected,
        }

    return json_line(
        {
            "epic": parent_members(next(iter(selection.epics), None)),
            "items": forecast.items,
            "synced_on": forecast.start.isoformat(),
            "forecast": _date_members(forecast.dates),
            "sample": sample and _sample_members(forecast, sample),
            "under": parent_members(selection.under),
            "version": selection.version and selection.version._asdict(),
            "issues": forecast.selected,
            "by": deadline and _deadline_members(deadline),
            "most": _date_members(forecast.most),
            "most_items": forecast.items and most_of(forecast.items),
            "soon": forecast.soon and _deadline_members(forecast.soon),
            "least_likely": [issue._asdict() for issue in forecast.unlikely],
        }
    )


def scores_as_text(scores: Scores) -> str:
    rows = scores.rows()
    width = max(len(row.label) for row in rows)
    lines = [
        f"Asked {counted(scores.asked, 'questions')} at {counted(scores.instants, 'instants')}."
        f" For {scores.declined:,}, the history was too thin.",
        "",
        f"{'':{width}}  {'Result':>6}  {'Judged':>6}",
    ]
    for row in rows:
        value = "-" if row.value is None else format(row.value, ".0%" if row.is_share else ".3f")
        lines.append(f"{row.label:{width}}  {value:>6}  {row.judged:>6,}")
    lines += ["", "Counts, most and all are of the open issues of epics and components."]
    return "\n".join(lines)


def scores_as_json(scores: Scores) -> str:
    totals = {"instants": scores.instants, "asked": scores.asked, "declined": scores.declined}
    results = {row.name: {"value": row.value, "judged": row.judged} for row in scores.rows()}
    return json_line(totals | {"results": results})


def _date_members(dates: tuple[FinishDate, ...]) -> list[dict[str, object]]:
    return [
        {"percent": row.percent, "days": row.days, "date": row.day and row.day.isoformat()}
        for row in dates
    ]


def _sample_members(forecast: Forecast, sample: Sample) -> dict[str, object]:
    return {
        "projects": sample.projects,
        "first_day": sample.first_day.isoformat(),
        "last_day": sample.last_day.isoformat(),
        "days": len(sample.daily),
        "idle_days": sample.daily.count(0),
        "finished": sum(sample.daily),
        "finished_in_epic": sample.own if forecast.selection.epics else None,
        "trials": len(SCENARIOS),
        "seed": forecast.request.seed,
        "finished_in_selection": sample.own,
    }


def _deadline_members(deadline: Deadline) -> dict[str, object]:
    return {
        "date": deadline.day.isoformat(),
        "days": deadline.days,
        "chance": deadline.chance,
        "at_least": [{"percent": key, "items": count} for key, count in deadline.at_least.items()],
    }


def _lines(forecast: Forecast) -> Iterator[str]:
    yield from _subject(forecast)
    if not forecast.sample:
        total = f"{forecast.selected:,}"
        yield f"Nothing to forecast: {total} of {total} issues are finished."
        return
    start = str(forecast.start) if forecast.is_past else f"the last sync on {forecast.start}"
    if forecast.items is None:
        yield f"Counting from {start}"
    else:
        of_all = "" if forecast.selected is None else f" of {forecast.selected:,}"
        yield f"Issues to finish: {forecast.items:,}{of_all}, counting from {start}"
    for paragraph in _answers(forecast):
        yield ""
        yield from paragraph
    yield ""
    yield from _basis(forecast, forecast.sample)


def _answers(forecast: Forecast) -> Iterator[Iterator[str]]:
    """Yield the paragraphs of the answer, beginning with what can be said most surely."""
    items = forecast.items
    if forecast.soon and not forecast.deadline and not forecast.most[1].day:
        yield _deadline_lines(forecast.soon, items)
    if items and forecast.selected is not None and most_of(items) < items:
        yield _date_lines(f"Most of them ({most_of(items):,})", forecast.most)
    if items:
        yield _date_lines("All of them", forecast.dates)
    if forecast.deadline:
        yield _deadline_lines(forecast.deadline, items)
    if forecast.unlikely:
        yield _unlikely_lines(forecast)


def _date_lines(subject: str, dates: tuple[FinishDate, ...]) -> Iterator[str]:
    if not dates[0].day:
        yield f"{subject}: no date, since that is unlikely within {HORIZON_YEARS} years."
        return
    yield f"{subject}:"
    for row in dates:
        if row.days is None:
            yield f"  {row.percent}%  no date within {HORIZON_YEARS} years"
        else:
            yield f"  {row.percent}%  by {row.day}  ({counted(row.days, 'days')})"


def _unlikely_lines(forecast: Forecast) -> Iterator[str]:
    yield f"Least likely to finish, with the chance of that within {HORIZON_YEARS} years:"
    width = max(len(issue.key) for issue in forecast.unlikely)
    for issue in forecast.unlikely:
        age = counted(issue.age_days, "days")
        yield f"  {issue.key:{width}}  {_percent(issue.chance):>3}  {issue.summary} ({age} old)"


def _percent(chance: float) -> str:
    """Write a chance. No forecast can show that something is certain or impossible."""
    shown = f"{chance:.0%}"
    return {"0%": "under 1%", "100%": "over 99%"}.get(shown, shown)


def _subject(forecast: Forecast) -> Iterator[str]:
    selection = forecast.selection
    for parent in filter(None, [*selection.epics, selection.under]):
        yield f"{parent.key}: {parent.summary or '(not in the mirror)'}"
    if version := selection.version:
        planned = f", release date {version.release_date}" if version.release_date else ""
        yield f"Version {version.name}{planned}"
    projects = () if forecast.selected is None else selection.projects
    yield from Selection(projects, searches=selection.searches).names()


def _deadline_lines(deadline: Deadline, items: int | None) -> Iterator[str]:
    yield f"Finished by the end of {deadline.day} ({counted(deadline.days, 'days')}):"
    for percent, count in deadline.at_least.items():
        yield f"  {percent}%  {'all' if count == items else 'at least'} {count:,}"
    if deadline.chance is not None:
        yield f"The chance that all are finished by then is {_percent(deadline.chance)}."


def _basis(forecast: Forecast, sample: Sample) -> Iterator[str]:
    projects = ", ".join(sample.projects) or "all projects"
    if forecast.selection.searches and sample.own is None:
        projects += ", matching issues only"
    yield f"Sampled: {sample.first_day} to {sample.last_day} in {projects}."
    yield (
        f"         {sum(sample.daily):,} issues delivered in {len(sample.daily):,} days;"
        f" days with none: {sample.daily.count(0):,}."
    )
    if sample.own is None:
        yield "Assumed: the pace stays near that, and any delivered issue counts."
        return
    noun = "epic" if forecast.selection.epics else "selection"
    yield f"         {sample.own:,} of them were in this {noun}."
    yield "Assumed: each issue fares as those of its age, stage and group did lately, and none is"
    yield "         added. A discarded issue counts as finished."
