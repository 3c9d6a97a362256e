"""A forecast as text and as JSON."""

from collections.abc import Iterator
from datetime import date, timedelta

from gadak.base.wording import counted
from gadak.forecast.predict import Forecast, Sample
from gadak.forecast.simulate import HORIZON_YEARS, TRIALS
from gadak.query.formats import escape_controls, json_line


def as_text(forecast: Forecast) -> str:
    return escape_controls("\n".join(_lines(forecast)))


def as_json(forecast: Forecast) -> str:
    epic = next(iter(forecast.selection.epics), None)
    sample = forecast.sample
    return json_line(
        {
            "epic": epic
            and {"key": epic.key, "summary": epic.summary, "issues": forecast.selected},
            "items": forecast.items,
            "synced_on": forecast.synced_on.isoformat(),
            "forecast": [
                {"percent": row.percent, "days": row.days, "date": row.day and row.day.isoformat()}
                for row in forecast.dates
            ],
            "sample": sample and _sample_members(sample, forecast.seed),
        }
    )


def _sample_members(sample: Sample, seed: int) -> dict[str, object]:
    return {
        "projects": sample.projects,
        "first_day": sample.first_day.isoformat(),
        "last_day": _last_day(sample).isoformat(),
        "days": len(sample.daily),
        "idle_days": sample.daily.count(0),
        "finished": sum(sample.daily),
        "finished_in_epic": sample.own,
        "trials": TRIALS,
        "seed": seed,
    }


def _lines(forecast: Forecast) -> Iterator[str]:
    for epic in forecast.selection.epics:
        yield f"{epic.key}: {epic.summary or '(not in the mirror)'}"
    if not (sample := forecast.sample):
        total = f"{forecast.selected:,}"
        yield f"Nothing to forecast: {total} of {total} issues are finished."
        return
    work = f"{forecast.items:,}"
    if forecast.selected is not None:
        work += f" of {forecast.selected:,}"
    yield f"Issues to finish: {work}, counting from the last sync on {forecast.synced_on}"
    yield ""
    for row in forecast.dates:
        if row.days is None:
            yield f"  {row.percent}%  more than {HORIZON_YEARS} years away"
        else:
            yield f"  {row.percent}%  by {row.day}  ({counted(row.days, 'days')})"
    yield ""
    yield from _basis(sample)


def _basis(sample: Sample) -> Iterator[str]:
    projects = ", ".join(sample.projects) or "all projects"
    finished = sum(sample.daily)
    yield f"Sampled: {sample.first_day} to {_last_day(sample)} in {projects}."
    yield (
        f"         {finished:,} issues finished in {len(sample.daily):,} days;"
        f" days with none: {sample.daily.count(0):,}."
    )
    if sample.own is None:
        yield "Assumed: the pace holds, and all of it goes to these issues."
    else:
        yield f"         {sample.own:,} of them ({sample.own / finished:.0%}) were in this epic."
        yield "Assumed: the pace holds, the epic keeps its share of it, and it gains no issues."


def _last_day(sample: Sample) -> date:
    return sample.first_day + timedelta(days=len(sample.daily) - 1)
