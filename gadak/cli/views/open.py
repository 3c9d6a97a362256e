"""Open a local page that lists issues, with links to Jira.

Keys keep their order; repeats and old keys are folded. Unknown keys are reported, and the
exit code is 1 if none is known. The page is a temporary file that only you can read, and
its path is printed. To see what a query finds:

\b
gadak sql "select key from issues where reopen_count > 1" | gadak views open --keys -
"""

import sys
import webbrowser

from gadak.base.commands import Option, command
from gadak.base.errors import GadakError
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.query.key_reading import find_keys
from gadak.query.keys import list_issues
from gadak.report.key_list import render, save


@command(
    Option(
        "--keys",
        type=list,
        required=True,
        metavar="KEYS",
        help="Keys between commas or spaces, or - to find them in rows or text on stdin.",
    ),
    Option("--no-open", type=bool, help="Only print the page's path."),
    options.DB,
)
def run(keys: list[str], no_open: bool, db: str | None) -> None:
    texts = [sys.stdin.read() if given == "-" else given for given in keys]
    with reading(db) as mirror:
        asked = [key for text in texts for key in find_keys(mirror, text)]
        if not asked:
            raise GadakError(
                "No keys were found. Pipe some to `--keys -`, or use `--keys A-1,A-2`."
            )
        listing = list_issues(mirror, asked)
        for line in listing.warnings:
            mirror.warn(line)
        if not listing.issues:
            raise GadakError("None of the keys names an issue in the mirror.")
        path = save(render(listing.issues, mirror.warnings, mirror.zone()))
    print(path, flush=True)
    if not no_open:
        webbrowser.open(path.as_uri())
