"""A forecast as text and as JSON."""

from collections.abc import Iterable, Iterator

from gadak.base.wording import counted
from gadak.forecast.backtest import Scores
from gadak.forecast.chances import HORIZON_YEARS, SCENARIOS
from gadak.forecast.history import Sample
from gadak.forecast.predict import Deadline, FinishDate, Forecast, most_of
from gadak.metrics.selection import Parent, Selection
from gadak.query.formats import escape_controls, json_line

MAX_NAMED_PROJECTS = 8
_IN_WORDS = {50: "as likely as not", 85: "the date to plan on", 95: "nearly certain"}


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
            "release_chance": forecast.release_chance,
            "least_likely": [issue._asdict() for issue in forecast.unlikely],
        }
    )


def scores_as_text(scores: Scores) -> str:
    rows = scores.rows()
    width = max(len(row.label) for row in rows)
    lines = [
        f"Asked {counted(scores.asked, 'questions')} on {counted(scores.instants, 'past days')}."
        f" For {scores.declined:,}, the history was too thin.",
        "",
        f"{'':{width}}  {'Result':>6}  {'Judged':>6}",
    ]
    for row in rows:
        value = "-" if row.value is None else format(row.value, ".0%" if row.is_share else ".3f")
        lines.append(f"{row.label:{width}}  {value:>6}  {row.judged:>6,}")
    lines += [
        "",
        "An 85% date or count should hold about 85 times in 100. A lower error or loss is better.",
        "Counts, most and all are of the open issues of epics and components.",
    ]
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


def _answers(forecast: Forecast) -> Iterator[Iterable[str]]:
    """Yield the paragraphs of the answer, beginning with what can be said most surely."""
    items = forecast.items
    if forecast.soon and not forecast.deadline and not forecast.most[1].day:
        yield _deadline_lines(forecast.soon, items)
    if items and forecast.selected is not None and most_of(items) < items:
        yield _date_lines(f"Most of them ({most_of(items):,})", forecast.most)
    if items:
        yield _date_lines("All of them" if items > 1 else "That issue", forecast.dates)
    if forecast.deadline:
        yield _deadline_lines(forecast.deadline, items)
    elif (chance := forecast.release_chance) is not None:
        yield [f"The chance that all are finished by the release date is {_percent(chance)}."]
    if forecast.unlikely:
        yield _unlikely_lines(forecast)


def _date_lines(subject: str, dates: tuple[FinishDate, ...]) -> Iterator[str]:
    if not dates[0].day:
        yield f"{subject}: no date, since that is unlikely within {HORIZON_YEARS} years."
        return
    yield f"{subject} will be finished, with a chance of"
    spans = [f"({counted(row.days, 'days')})" if row.days else "" for row in dates]
    for row, span in zip(dates, spans, strict=True):
        if row.days is None:
            yield f"  {row.percent}%  no date within {HORIZON_YEARS} years"
        else:
            span = span.ljust(max(map(len, spans)))
            yield f"  {row.percent}%  by {row.day}  {span}  {_IN_WORDS[row.percent]}"


def _unlikely_lines(forecast: Forecast) -> Iterator[str]:
    yield f"These are the least likely to be finished within {HORIZON_YEARS} years:"
    width = max(len(issue.key) for issue in forecast.unlikely)
    for issue in forecast.unlikely:
        facts = f"{counted(issue.age_days, 'days')} old, chance {_percent(issue.chance)}"
        yield f"  {issue.key:{width}}  {issue.summary} ({facts})"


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
    when = f"{deadline.day} ({counted(deadline.days, 'days')})"
    yield f"Finished by the end of {when}, with a chance of"
    for percent, count in deadline.at_least.items():
        amount = f"{'all' if count == items else 'at least'} {count:,}"
        yield f"  {percent}%  {amount if count else 'no promise: perhaps none'}"
    if deadline.chance is not None:
        yield f"The chance that all are finished by then is {_percent(deadline.chance)}."


def _basis(forecast: Forecast, sample: Sample) -> Iterator[str]:
    projects = ", ".join(sample.projects) or "all projects"
    if len(sample.projects) > MAX_NAMED_PROJECTS:
        projects = counted(len(sample.projects), "projects")
    noun = "matching issues" if forecast.selection.searches and sample.own is None else "issues"
    past = f"From {sample.first_day} to {sample.last_day}, {projects} delivered"
    past += f" {counted(sum(sample.daily), noun)}"
    if sample.own is None:
        yield f"{past}."
        yield "The forecast assumes that the pace stays near that. Any delivered issue counts."
        return
    yield f"{past}, {sample.own:,} of them in this {_noun(forecast.selection)}."
    yield "The forecast assumes that each open issue fares as others of its age and kind did."
    yield "It allows for no new issues, and counts one that is dropped as finished."


def _noun(selection: Selection) -> str:
    return "epic" if selection.epics else "version" if selection.version else "selection"
