"""Write flow charts to one HTML file that needs no network."""

import os
from pathlib import Path

from gadak.base import mirror_file
from gadak.base.commands import Option, command
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys, split_words
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.config.file import load_config
from gadak.metrics.selection import Search, check_epics_have_issues, select
from gadak.query.lens import Lens
from gadak.report.document import render, save

REPORT_FILE = "gadak-report.html"


@command(
    Option(
        "--out",
        default=REPORT_FILE,
        metavar="FILE",
        help="The file to write, a folder ending in /, or - for stdout.",
    ),
    options.PROJECTS,
    Option(
        "--epic",
        name="epics",
        type=list,
        metavar="KEY",
        help="Only this epic's issues. Repeat it, or use commas.",
    ),
    options.NARROWING_LENS,
    Option(
        "--since", metavar="TIME", help="As in 2026-03-01 or 12w. Default: 26 weeks before the end."
    ),
    Option(
        "--until",
        metavar="TIME",
        help="The first time left out: 2026-04-01 ends with March. Default: the last sync.",
    ),
    options.DB,
    options.CONFIG_FILE,
)
def run(
    out: str,
    projects: list[str] | None,
    epics: list[str] | None,
    lens: Lens,
    since: str | None,
    until: str | None,
    db: str | None,
    config_file: str | None,
) -> None:
    path = Path(out).expanduser()
    if out.endswith(("/", os.sep)):
        path /= REPORT_FILE
    stale_days = load_config(config_file).stale_days
    if path.resolve() == Path(mirror_file.locate(db)).resolve():
        raise UsageError(f"{path} is the mirror. Give --out a name such as report.html.")
    with reading(db) as mirror:
        selection = select(
            mirror,
            projects=split_keys(projects or []),
            epics=split_words(epics or []),
            searches=[Search(lens.jql, lens.filter, lens.board)],
        )
        check_epics_have_issues(mirror, selection)
        page = render(mirror, selection, since=since, until=until, stale_days=stale_days)
    if out == "-":
        print(page)
    else:
        save(path, page)
        print(path)
