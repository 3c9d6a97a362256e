"""A forecast as text and as JSON."""

from collections.abc import Iterator

from gadak.base.wording import counted
from gadak.forecast.predict import Deadline, Forecast
from gadak.forecast.sample import Sample
from gadak.forecast.simulate import HORIZON_YEARS, TRIALS
from gadak.metrics.selection import Parent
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
            "forecast": [
                {"percent": row.percent, "days": row.days, "date": row.day and row.day.isoformat()}
                for row in forecast.dates
            ],
            "sample": sample and _sample_members(forecast, sample),
            "under": parent_members(selection.under),
            "version": selection.version and selection.version._asdict(),
            "issues": forecast.selected,
            "by": deadline and _deadline_members(deadline),
        }
    )


def _sample_members(forecast: Forecast, sample: Sample) -> dict[str, object]:
    return {
        "projects": sample.projects,
        "first_day": sample.first_day.isoformat(),
        "last_day": sample.last_day.isoformat(),
        "days": len(sample.daily),
        "idle_days": sample.daily.count(0),
        "finished": sum(sample.daily),
        "finished_in_epic": sample.own if forecast.selection.epics else None,
        "trials": TRIALS,
        "seed": forecast.seed,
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
        yield ""
    for row in forecast.dates:
        if row.days is None:
            yield f"  {row.percent}%  more than {HORIZON_YEARS} years away"
        else:
            yield f"  {row.percent}%  by {row.day}  ({counted(row.days, 'days')})"
    yield ""
    if forecast.deadline:
        yield from _deadline_lines(forecast.deadline, forecast.items)
        yield ""
    yield from _basis(forecast, forecast.sample)


def _subject(forecast: Forecast) -> Iterator[str]:
    selection = forecast.selection
    for parent in filter(None, [*selection.epics, selection.under]):
        yield f"{parent.key}: {parent.summary or '(not in the mirror)'}"
    if version := selection.version:
        planned = f", release date {version.release_date}" if version.release_date else ""
        yield f"Version {version.name}{planned}"
    yield from forecast.lens_names


def _deadline_lines(deadline: Deadline, items: int | None) -> Iterator[str]:
    yield f"Finished by the end of {deadline.day} ({counted(deadline.days, 'days')}):"
    yield ""
    for percent, count in deadline.at_least.items():
        yield f"  {percent}%  {'all' if count == items else 'at least'} {count:,}"
    if deadline.chance is not None:
        # A simulation cannot show that something is certain or impossible.
        chance = f"{deadline.chance:.0%}"
        chance = {"0%": "under 1%", "100%": "over 99%"}.get(chance, chance)
        yield ""
        yield f"The chance that all are finished by then is {chance}."


def _basis(forecast: Forecast, sample: Sample) -> Iterator[str]:
    projects = ", ".join(sample.projects) or "all projects"
    if forecast.lens_names and sample.own is None:
        projects += ", matching issues only"
    finished = sum(sample.daily)
    yield f"Sampled: {sample.first_day} to {sample.last_day} in {projects}."
    yield (
        f"         {finished:,} issues finished in {len(sample.daily):,} days;"
        f" days with none: {sample.daily.count(0):,}."
    )
    if sample.own is None:
        yield "Assumed: the pace holds, and all of it goes to these issues."
        return
    noun = "epic" if forecast.selection.epics else "selection"
    yield f"         {sample.own:,} of them ({sample.own / finished:.0%}) were in this {noun}."
    yield f"Assumed: the pace holds, the {noun} keeps its share of it, and it gains no issues."
