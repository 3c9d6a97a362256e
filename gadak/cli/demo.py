"""Sync a built-in, invented site, and show what can be asked. Needs no account or network."""

import os
import shutil
import sys
from datetime import datetime

from gadak.base import mirror_file, times
from gadak.base.commands import Option, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.messages import quoted, say
from gadak.cli.common.progress import progress
from gadak.cli.common.reading import reading
from gadak.cli.common.sync_output import print_outcome
from gadak.demo.build import SAMPLE_QUERIES, build_demo
from gadak.query.connection import column_names
from gadak.query.table import write_table

DEFAULT_DB = "gadak-demo.db"

_COMMANDS_TO_TRY = [
    "metric {db} throughput,cycle_time:p85 --by team --every quarter --since 1y",
    "sql {db} \"select custom ->> 'severity' severity, count(*) open from issues"
    " where status_category != 'done' and severity not null group by 1\"",
    'sql {db} --as-of 90d "select status, count(*) from issues group by status_id"',
    "search {db} retrying",
    "issue {db} NMB-254",
    "forecast {db} --items 20 --project NMB",
    "report {db}",
    "schema {db}",
]


@command(
    options.DB.but(help="The file to write. Default: gadak-demo.db, or --profile's."),
    Option("--today", type=datetime, metavar="DATE", help="The day on which its history ends."),
)
def run(db: str | None, today: datetime | None) -> None:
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
            if note := write_table(sys.stdout, column_names(rows), rows, mirror=mirror):
                say(note)
    sys.stdout.flush()
    say("\nTry next:")
    for line in _COMMANDS_TO_TRY:
        say(f"  {_program()} {line.format(db=f'--db {quoted(path)}')}")
    say(f"\nFor your own Jira: {_program()} init")


def _program() -> str:
    """Return the command that runs this gadak. Under `make demo` it is not on the PATH."""
    called, found = sys.argv[0], shutil.which("gadak")
    if not os.path.basename(called).startswith("gadak"):
        return f"{quoted(sys.executable)} -m gadak"
    return (
        "gadak" if found and os.path.realpath(found) == os.path.realpath(called) else quoted(called)
    )
