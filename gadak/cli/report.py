"""Write flow charts to one HTML file that needs no network.

With PAGE, it makes a page of your own from Markdown. To start from one that comes with gadak:

\b
gadak report weekly-status --markdown > team.md
"""

import os
from pathlib import Path

from gadak.base import mirror_file
from gadak.base.commands import Argument, Option, command
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys, split_words
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.metrics.selection import Search, check_epics_have_issues, select
from gadak.model.settings import STALE_DAYS
from gadak.query.formats import escape_controls
from gadak.query.lens import Lens
from gadak.query.reader import Reader
from gadak.report.document import render, save

REPORT_FILE = "gadak-report.html"


@command(
    Argument(
        "page_name",
        metavar="PAGE",
        help="A Markdown file with `gadak` fences, or weekly-status or quarterly-review.",
    ),
    Option(
        "--out",
        metavar="FILE",
        help="The file to write, a folder ending in /, or - for stdout."
        f" Default: {REPORT_FILE}, or the page's name with .html.",
    ),
    Option("--markdown", type=bool, help="Print the page's Markdown, to start your own from."),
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
    page_name: str | None,
    out: str | None,
    markdown: bool,
    projects: list[str] | None,
    epics: list[str] | None,
    lens: Lens,
    since: str | None,
    until: str | None,
    db: str | None,
    config_file: str | None,
) -> None:
    own_page = None
    if page_name is not None:
        # Markdown and the fences' commands are slow to import, and the usual report needs neither.
        from gadak.cli.common.fences import fill_page
        from gadak.report.own_page import find_page

        own_page = find_page(page_name)
    if markdown:
        if own_page is None or out:
            raise UsageError("Write it like this: gadak report weekly-status --markdown > team.md")
        print(escape_controls(own_page.markdown), end="")
        return
    path = _path_to_write(out, page_name, db)
    with reading(db) as mirror:
        selection = select(
            mirror,
            projects=split_keys(projects or []),
            epics=split_words(epics or []),
            searches=[Search(lens.jql, lens.filter, lens.board)],
        )
        check_epics_have_issues(mirror, selection)
        if own_page is None:
            stale_days = _stale_days(mirror, config_file)
            page = render(mirror, selection, since=since, until=until, stale_days=stale_days)
        else:
            page = fill_page(own_page, mirror, selection, db=db, since=since, until=until)
    if out == "-":
        print(page)
    else:
        save(path, page)
        print(path)


def _stale_days(mirror: Reader, config_file: str | None) -> float:
    if config_file is None:
        return float(mirror.setting("stale_days") or STALE_DAYS)
    from gadak.config.file import load_config  # slow to import

    return load_config(config_file).stale_days


def _path_to_write(out: str | None, page_name: str | None, db: str | None) -> Path:
    name = REPORT_FILE if page_name is None else f"{Path(page_name).stem}.html"
    path = Path(name if out is None else out).expanduser()
    if out and out.endswith(("/", os.sep)):
        path /= name
    for what, read in (("mirror", mirror_file.locate(db)), ("page", page_name)):
        if read and path.resolve() == Path(read).expanduser().resolve():
            raise UsageError(f"{path} is the {what}. Give --out a name such as report.html.")
    return path
