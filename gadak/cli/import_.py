"""Make a mirror from Jira's export files, or add more of them to it."""

from typing import Literal

from gadak.base import mirror_file
from gadak.base.commands import Argument, Option, command
from gadak.base.memory import reduce_garbage_collection
from gadak.base.times import read_zone
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say, warn
from gadak.cli.common.progress import progress
from gadak.config.file import load_config
from gadak.query.formats import json_line
from gadak.sources.files.csv_columns import read_renames
from gadak.sources.files.date_names import read_language
from gadak.sources.files.formats import list_files
from gadak.sources.files.records import ReadOptions
from gadak.sources.files.streams import known_encoding
from gadak.store.database import LineSpool
from gadak.sync import importing
from gadak.sync.importing import ImportOutcome


@command(
    Argument(
        "files",
        type=list,
        required=True,
        metavar="FILE...",
        help="CSV or XML exports, a site backup, saved REST replies, or folders of them.",
    ),
    Option("--timezone", metavar="ZONE", help="The zone of the times in CSV files and backups."),
    Option(
        "--date-order",
        type=("dmy", "mdy"),
        help="Whether 03/11/2025 has the day or the month first.",
    ),
    Option(
        "--column",
        name="columns",
        type=list,
        metavar="HEADER=ENGLISH",
        help="The English header of a CSV column that gadak does not know. Repeat it.",
    ),
    Option(
        "--language",
        metavar="CODE",
        help="The language of the months in dates, such as pl. Default: that of the headers.",
    ),
    Option("--encoding", metavar="NAME", help="The files' encoding. Default: UTF-8."),
    options.URL.but(help="The site, for links to issues. It is never called."),
    options.JSON,
    options.DB,
    options.CONFIG_FILE,
)
def run(
    files: list[str],
    timezone: str | None,
    date_order: Literal["dmy", "mdy"] | None,
    columns: list[str] | None,
    language: str | None,
    encoding: str | None,
    url: str | None,
    as_json: bool,
    db: str | None,
    config_file: str | None,
) -> int:
    reduce_garbage_collection()
    zone = read_zone(timezone) if timezone else None
    encoding = known_encoding(encoding) if encoding else None
    config, path, paths = load_config(config_file), mirror_file.locate(db), list_files(files)
    with progress() as shown:
        read_options = ReadOptions(
            make_spool=LineSpool,
            progress=shown,
            zone=zone,
            date_order=date_order,
            encoding=encoding,
            language=read_language(language) if language else None,
            renames=read_renames(columns or ()),
        )
        outcome = importing.import_files(path, paths, read_options, url=url, config=config)
    _report(outcome, path)
    if as_json:
        counts = ("files", "read", "added", "updated", "failed", "total")
        print(json_line({name: getattr(outcome, name) for name in counts}))
    return 1 if outcome.failed else 0


def _report(outcome: ImportOutcome, path: str) -> None:
    say(
        f"Read {counted(outcome.read, 'issues')} from {counted(outcome.files, 'files')}:"
        f" {outcome.added:,} new and {outcome.updated:,} changed. {path} now has {outcome.total:,}."
    )
    for caveat in outcome.new_caveats:
        warn(f"{caveat.effect} {caveat.remedy}")
    if outcome.failed:
        say(f"Could not import {counted(outcome.failed, 'issues')}:")
        for failure in outcome.failures:
            say(f"  {failure}")
