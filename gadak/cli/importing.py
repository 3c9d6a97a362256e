"""`gadak import`: making a mirror from Jira's export files."""

import codecs
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gadak.base import mirror_file
from gadak.base.errors import UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.messages import say, warn
from gadak.cli.progress import progress
from gadak.query.formats import json_line

if TYPE_CHECKING:
    from gadak.sync.importing import ImportOutcome


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


def import_files(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="CSV or XML exports, a site backup, saved REST replies, or folders of them.",
        ),
    ],
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="The zone of the times in CSV files and backups."),
    ] = None,
    date_order: Annotated[
        DateOrder | None,
        Option(case_sensitive=False, help="Whether 03/11/2025 has the day or the month first."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The files' encoding. Default: UTF-8.")
    ] = None,
    url: Annotated[
        str | None,
        Option(metavar="URL", help="The site, for links to issues. It is never called."),
    ] = None,
    as_json: options.Json = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Make a mirror from Jira's export files, or add more of them to it."""
    from gadak.base.times import read_zone
    from gadak.config.file import load_config
    from gadak.sources.files.formats import list_files
    from gadak.sources.files.records import ReadOptions
    from gadak.store.database import LineSpool
    from gadak.sync import importing

    reduce_garbage_collection()
    zone = read_zone(timezone) if timezone else None
    encoding = _known_encoding(encoding) if encoding else None
    config, path, paths = load_config(config_file), mirror_file.locate(db), list_files(files)
    with progress() as shown:
        read_options = ReadOptions(
            make_spool=LineSpool,
            progress=shown,
            zone=zone,
            date_order=date_order.value if date_order else None,
            encoding=encoding,
        )
        outcome = importing.import_files(path, paths, read_options, url=url, config=config)
    _report(outcome, path)
    if as_json:
        counts = ("files", "read", "added", "updated", "failed", "total")
        print(json_line({name: getattr(outcome, name) for name in counts}))
    if outcome.failed:
        raise Exit(1)


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)  # unlike a look-up, this also refuses codecs that are not for text
    except LookupError:
        raise UsageError(f"{name} is not an encoding, such as cp1252, cp949 or utf-16.") from None
    known = codecs.lookup(name).name
    return "utf-8-sig" if known == "utf-8" else known


def _report(outcome: "ImportOutcome", path: str) -> None:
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
