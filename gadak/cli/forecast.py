from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.reading import reading
from gadak.query.formats import harmless, json_line


def forecast(
    epic: Annotated[str | None, Option(metavar="KEY", help="This epic's open issues.")] = None,
    items: Annotated[int | None, Option(metavar="N", min=1, help="The next N issues.")] = None,
    projects: options.Projects = None,
    days: Annotated[int, Option(metavar="N", min=1, help="Days of history to sample.")] = 90,
    seed: Annotated[int, Option(metavar="N", help="Seed of the random draws.")] = 0,
    as_json: options.Json = False,
    db: options.Db = None,
) -> None:
    """Forecast when an epic, or a number of issues, will be finished."""
    from gadak.forecast.predict import predict

    work = items if epic is None else epic
    if work is None or (epic is not None and items is not None):
        raise UsageError("Give exactly one of --epic KEY and --items N.")
    with reading(db) as mirror:
        found = predict(mirror, work, split_keys(projects or []), days, seed)
    print(json_line(found) if as_json else harmless("\n".join(_lines(found))))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    from gadak.forecast.simulate import HORIZON_YEARS

    epic, sample = found["epic"], found["sample"]
    if epic:
        yield f"{epic['key']}: {epic['summary'] or '(not in the mirror)'}"
    if not sample:
        yield f"Nothing to forecast: {epic['issues']:,} of {epic['issues']:,} issues are finished."
        return
    work = f"{found['items']:,}" + (f" of {epic['issues']:,}" if epic else "")
    yield f"Issues to finish: {work}, counting from the last sync on {found['synced_on']}"
    yield ""
    for row in found["forecast"]:
        if row["date"]:
            yield f"  {row['percent']}%  by {row['date']}  ({counted(row['days'], 'days')})"
        else:
            yield f"  {row['percent']}%  more than {HORIZON_YEARS} years away"
    yield ""
    scope = ", ".join(sample["projects"]) or "all projects"
    yield f"Sampled: {sample['first_day']} to {sample['last_day']} in {scope}."
    yield (
        f"         {sample['finished']:,} issues finished in {sample['days']:,} days;"
        f" days with none: {sample['idle_days']:,}."
    )
    if epic:
        own = sample["finished_in_epic"]
        yield f"         {own:,} of them ({own / sample['finished']:.0%}) were in this epic."
        yield "Assumed: the pace holds, the epic keeps its share of it, and it gains no issues."
    else:
        yield "Assumed: the pace holds, and all of it goes to these issues."
