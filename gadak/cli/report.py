"""The commands that summarise issues: the report, a list of keys and the forecast."""

import os
import sys
from typing import Annotated

from typer import Option, Typer

from gadak.base import mirror_file, times
from gadak.base.errors import GadakError, UsageError
from gadak.base.key_lists import split_keys, split_words
from gadak.cli import options
from gadak.cli.messages import warn
from gadak.cli.reading import reading

REPORT_FILE = "gadak-report.html"


def report(
    out: Annotated[
        str,
        Option(metavar="FILE", help="The file to write, a folder ending in /, or - for stdout."),
    ] = REPORT_FILE,
    projects: options.Projects = None,
    epics: Annotated[
        list[str] | None,
        Option("--epic", metavar="KEY", help="Only this epic's issues. Repeat it for several."),
    ] = None,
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
    from gadak.query.selection import check_epics_have_issues, select
    from gadak.report.document import make_report, save

    now, path = times.now(), Path(out).expanduser()
    if out.endswith(("/", os.sep)):
        path /= REPORT_FILE
    start, end = (None if t is None else times.read_instant(t, now) for t in (since, until))
    stale_days = load_config(config).stale_days
    if path.resolve() == Path(mirror_file.locate(db)).resolve():
        raise UsageError(f"{path} is the mirror. Give --out a name such as report.html.")
    with reading(db) as mirror:
        selection = select(
            mirror, projects=split_keys(projects or []), epics=split_words(epics or [])
        )
        check_epics_have_issues(mirror, selection)
        page, caveats = make_report(
            mirror, selection, since=start, until=end, stale_days=stale_days
        )
    for line in caveats:
        warn(line)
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

    from gadak.query.freshness import warning
    from gadak.query.key_list import list_issues, read_keys
    from gadak.report.key_list import render, save

    asked = read_keys(" ".join(sys.stdin.read() if each == "-" else each for each in keys))
    if not asked:
        raise GadakError("No keys were given. Pipe some to `--keys -`, or use `--keys A-1,A-2`.")
    with reading(db) as mirror:
        listing = list_issues(mirror, asked)
        for line in listing.warnings:
            warn(line)
        if not listing.issues:
            raise GadakError("None of the keys names an issue in the mirror.")
        stale = warning(mirror)
    path = save(render(listing.issues, [stale, *listing.warnings] if stale else listing.warnings))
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
    from gadak.forecast import output
    from gadak.forecast.predict import predict
    from gadak.query.selection import select

    if (epic is None) == (items is None):
        raise UsageError("Give exactly one of --epic KEY and --items N.")
    with reading(db) as mirror:
        epics = [] if epic is None else [epic]
        selection = select(mirror, projects=split_keys(projects or []), epics=epics)
        found = predict(mirror, selection, items=items, days=days, seed=seed)
    print(output.as_json(found) if as_json else output.as_text(found))
