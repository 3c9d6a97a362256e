"""The commands that summarise issues: the report, a list of keys and the forecast."""

import os
import sys
from typing import Annotated

from typer import Option, Typer

from gadak.base import mirror_file
from gadak.base.errors import GadakError, UsageError
from gadak.base.key_lists import split_keys, split_words
from gadak.cli import options
from gadak.cli.reading import reading
from gadak.query.lens import Lens

REPORT_FILE = "gadak-report.html"


def report(
    out: Annotated[
        str,
        Option(metavar="FILE", help="The file to write, a folder ending in /, or - for stdout."),
    ] = REPORT_FILE,
    projects: options.Projects = None,
    epics: Annotated[
        list[str] | None,
        Option("--epic", metavar="KEY", help="Only this epic's issues. Repeat it, or use commas."),
    ] = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="As in 2026-03-01 or 12w. Default: 26 weeks before the end."),
    ] = None,
    until: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help="The first time left out: 2026-04-01 ends with March. Default: the last sync.",
        ),
    ] = None,
    db: options.Db = None,
    config: options.ConfigFile = None,
) -> None:
    """Write flow charts to one HTML file that needs no network."""
    from pathlib import Path

    from gadak.config.file import load_config
    from gadak.forecast.predict import predict_open_work
    from gadak.metrics.selection import check_epics_have_issues, select
    from gadak.report.document import render, save

    path = Path(out).expanduser()
    if out.endswith(("/", os.sep)):
        path /= REPORT_FILE
    stale_days = load_config(config).stale_days
    if path.resolve() == Path(mirror_file.locate(db)).resolve():
        raise UsageError(f"{path} is the mirror. Give --out a name such as report.html.")
    with reading(db, Lens(jql=jql, filter=filter, board=board)) as mirror:
        keys = split_keys(projects or [])
        selection = select(mirror, projects=keys, epics=split_words(epics or []))
        check_epics_have_issues(mirror, selection)
        page = render(
            mirror,
            selection,
            since=since,
            until=until,
            stale_days=stale_days,
            forecast=predict_open_work,
        )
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
            help="Keys between commas or spaces, or - to read keys, TSV, CSV or JSON from stdin.",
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

    from gadak.query.keys import list_issues, read_keys
    from gadak.report.key_list import render, save

    texts = [sys.stdin.read() if given == "-" else given for given in keys]
    asked = [key for text in texts for key in read_keys(text)]
    if not asked:
        raise GadakError("No keys were given. Pipe some to `--keys -`, or use `--keys A-1,A-2`.")
    with reading(db) as mirror:
        listing = list_issues(mirror, asked)
        for line in listing.warnings:
            mirror.warn(line)
        if not listing.issues:
            raise GadakError("None of the keys names an issue in the mirror.")
    path = save(render(listing.issues, mirror.warnings))
    print(path, flush=True)
    if not no_open:
        webbrowser.open(path.as_uri())


def forecast(
    epic: Annotated[str | None, Option(metavar="KEY", help="This epic's open issues.")] = None,
    under: Annotated[
        str | None, Option(metavar="KEY", help="The open issues under this initiative or epic.")
    ] = None,
    version: Annotated[
        str | None,
        Option("--version", metavar="VERSION", help="A fix version's open issues, by name or id."),
    ] = None,
    items: Annotated[int | None, Option(metavar="N", min=1, help="The next N issues.")] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="DATE", help="How many by the end of that day, and the chance that all are."
        ),
    ] = None,
    projects: Annotated[
        list[str] | None,
        Option(
            "--project", metavar="KEY", help="Sample this project's pace. Repeat it, or use commas."
        ),
    ] = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    as_of: options.AsOf = None,
    days: Annotated[int, Option(metavar="N", min=1, help="Days of history to sample.")] = 90,
    seed: Annotated[int, Option(metavar="N", help="Seed of the random draws.")] = 0,
    as_json: options.Json = False,
    db: options.Db = None,
) -> None:
    """Forecast when an epic, a release, a query's matches or N issues will be finished."""
    from gadak.forecast import output
    from gadak.forecast.predict import Question, predict

    question = Question(
        items=items,
        epic=epic,
        under=under,
        version=version,
        by=by,
        projects=split_keys(projects or []),
        days=days,
        seed=seed,
    )
    with reading(db, Lens(as_of=as_of, jql=jql, filter=filter, board=board)) as mirror:
        found = predict(mirror, question)
    print(output.as_json(found) if as_json else output.as_text(found))
