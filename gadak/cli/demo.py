"""`gadak demo`: building the demo, and showing a few things to ask of it."""

import os
import shutil
import sys
from datetime import datetime
from typing import Annotated

from typer import Option

from gadak.base import mirror_file, times
from gadak.base.errors import UsageError
from gadak.cli.messages import quoted, say
from gadak.cli.progress import progress
from gadak.cli.reading import reading
from gadak.cli.sync_output import print_outcome
from gadak.query.connection import column_names

DEFAULT_DB = "gadak-demo.db"

_COMMANDS_TO_TRY = [
    "sql {db} \"select custom ->> 'severity' severity, count(*) open from issues"
    " where status_category != 'done' and severity not null group by 1\"",
    'sql {db} --as-of 90d "select status, count(*) from issues group by status_id"',
    "search {db} retrying",
    "issue {db} NMB-254",
    "forecast {db} --items 20 --project NMB",
    "report {db}",
    "schema {db}",
]


def demo(
    db: Annotated[
        str | None,
        Option(metavar="PATH", help="The file to write. Default: gadak-demo.db, or --profile's."),
    ] = None,
    today: Annotated[
        datetime | None,
        Option(formats=["%Y-%m-%d"], metavar="DATE", help="The day on which its history ends."),
    ] = None,
) -> None:
    """Sync a built-in, invented site, and show what can be asked. Needs no account or network."""
    from gadak.demo.build import SAMPLE_QUERIES, build_demo
    from gadak.query.table import write_table

    path = os.path.expanduser(db or (mirror_file.locate() if mirror_file.profile() else DEFAULT_DB))
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder. Give --db the name of a file.")
    say("Syncing Nimbus, an invented payments company. None of its people or issues is real.")
    with progress() as shown:
        outcomes = build_demo(path, (today or times.now()).date(), shown)
    for outcome in outcomes:
        print_outcome(outcome)
    with reading(path) as mirror:
        for question, query in SAMPLE_QUERIES.items():
            rows = mirror.execute(query)
            print(f"\n{question}\n")
            write_table(sys.stdout, column_names(rows), rows)
    sys.stdout.flush()
    say("\nTry next:")
    for command in _COMMANDS_TO_TRY:
        say(f"  {_program()} {command.format(db=f'--db {quoted(path)}')}")
    say(f"\nFor your own Jira: {_program()} init")


def _program() -> str:
    """Return the command that runs this gadak. Under `make demo` it is not on the PATH."""
    called, found = sys.argv[0], shutil.which("gadak")
    if not os.path.basename(called).startswith("gadak"):
        return f"{quoted(sys.executable)} -m gadak"
    return (
        "gadak" if found and os.path.realpath(found) == os.path.realpath(called) else quoted(called)
    )
