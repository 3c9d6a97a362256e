import sys
from typing import Annotated

from typer import Option, Typer

from gadak.base.errors import GadakError
from gadak.cli import options
from gadak.cli.messages import warn
from gadak.cli.reading import reading

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Look at issues in a browser.")


@app.command("open")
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
