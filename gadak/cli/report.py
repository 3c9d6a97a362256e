"""The commands that summarise issues: the report, a list of keys and the forecast."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option, Typer

from gadak.base import mirror_file, times
from gadak.base.errors import GadakError, UsageError
from gadak.base.key_lists import split_keys
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.messages import warn
from gadak.cli.reading import reading
from gadak.query.formats import escape_controls, json_line


def report(
    out: Annotated[
        str, Option(metavar="FILE", help="The file to write, or - for stdout.")
    ] = "gadak-report.html",
    projects: options.Projects = None,
    epic: Annotated[str | None, Option(metavar="KEY", help="Only this epic's issues.")] = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="As in 2026-03-01 or 12w. Default: 26 weeks before the end."),
    ] = None,
    until: Annotated[
        str | None,
        Option(metavar="TIME", help="The end; a date is 00:00 UTC. Default: the last sync."),
    ] = None,
    db: options.Db = None,
    config: options.ConfigFile = None,
) -> None:
    """Write flow charts to one HTML file that needs no network."""
    from pathlib import Path

    from gadak.config.file import load_config
    from gadak.report.document import render, save
    from gadak.report.scope import choose_scope

    now, path = times.now(), Path(out).expanduser()
    start, end = (None if t is None else times.read_instant(t, now) for t in (since, until))
    stale_days = load_config(config).stale_days
    if path.resolve() == Path(mirror_file.locate(db)).resolve():
        raise UsageError(f"{path} is the mirror. Give --out a name such as report.html.")
    with reading(db) as mirror:
        keys = split_keys(projects or [])
        scope = choose_scope(mirror, projects=keys, epic=epic, since=start, until=end, now=now)
        page = render(mirror, scope, stale_days)
    if out == "-":
        print(page)
    else:
        save(path, page)
        print(path)


views = Typer(no_args_is_help=True, rich_markup_mode=None, help="Look at issues in a browser.")


@views.command("open")
def open_view(
    keys: Annotated[
        list[str],
        Option(
            "--keys",
            metavar="KEYS",
            help="Issue keys between commas or white space, or - to read them from stdin.",
        ),
    ],
    no_open: Annotated[bool, Option("--no-open", help="Only print the page's path.")] = False,
    db: options.Db = None,
) -> None:
    """Open a local page that lists issues, with links to Jira.

    Keys keep their order; repeats and old keys are folded. Unknown keys are reported, and the
    exit code is 1 if none is known. The page is a temporary file that only you can read, and
    its path is printed. To see what a query finds:

    \b
    gadak sql "select key from issues where reopen_count > 1" | gadak views open --keys -
    """
    import webbrowser

    from gadak.report.key_list import list_issues, split
    from gadak.report.key_list_page import render, save

    asked = split(" ".join(sys.stdin.read() if each == "-" else each for each in keys))
    if not asked:
        raise GadakError("No keys were given. Pipe some to `--keys -`, or use `--keys A-1,A-2`.")
    with reading(db) as mirror:
        listing = list_issues(mirror, asked)
        for line in listing.complaints:
            warn(line)
        if not listing.issues:
            raise GadakError("None of the keys names an issue in the mirror.")
        path = save(render(mirror, listing))
    print(path, flush=True)
    if not no_open:
        webbrowser.open(path.as_uri())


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
    print(json_line(found) if as_json else escape_controls("\n".join(_forecast_lines(found))))


def _forecast_lines(found: dict[str, Any]) -> Iterator[str]:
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
