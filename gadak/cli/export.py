import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gadak import times
from gadak.cli import options
from gadak.cli.messages import say, warn
from gadak.cli.reading import reading
from gadak.errors import UsageError
from gadak.query.formats import harmless

app = typer.Typer(no_args_is_help=True, help="Write the mirror out for other tools.")


class Table(StrEnum):
    actions = "actions"
    issues = "issues"


@app.command()
def tsv(
    start: Annotated[
        str | None,
        Option(
            "--start", "-s", metavar="DAY", help="The first day. Default: the day before --end."
        ),
    ] = None,
    end: Annotated[
        str | None,
        Option("--end", "-e", metavar="DAY", help="The day after the last. Default: today."),
    ] = None,
    out: Annotated[
        str | None,
        Option(
            metavar="PATH", help="A folder (default: this one), one .tsv file, or - for stdout."
        ),
    ] = None,
    only: Annotated[Table | None, Option(case_sensitive=False, help="Just this table.")] = None,
    projects: options.Projects = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Where days begin. Default: UTC-6, as in Imhotep.")
    ] = None,
    gzipped: Annotated[bool, Option("--gzip", help="Compress the files.")] = False,
    upload: Annotated[bool, Option("--upload", help="Send the files to iupload.")] = False,
    props: options.Props = None,
    _batch_size: options.BuilderBatchSize = None,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Write Imhotep's files: each day's actions, and the issues at the window's end."""
    from gadak.config import load_config
    from gadak.export import files
    from gadak.export.job import plan
    from gadak.export.tables import make_shards

    config = load_config(config_file)
    if props:
        from gadak.export.props import Props

        config = Props(props, warn).for_export(config)
    target = os.path.expanduser(out or ".")
    single = target == "-" or files.is_one_file(target)
    if single and upload:
        raise UsageError("--upload sends one file a day, so give --out a folder.")
    if target == "-" and gzipped:
        raise UsageError("--gzip is for files. Pipe stdout through gzip instead.")
    table = only or (Table.actions if single else None)
    job = plan(config, start, end, timezone, projects or (), table, times.now())
    if upload:
        from gadak.export.upload import Uploader

        uploader = Uploader(config, job, warn)
    with reading(db) as mirror:
        path = Path(target + ".gz" * (single and gzipped and not target.lower().endswith(".gz")))
        if target != "-":
            files.prepare_folder(path.parent if single else path)
        with make_shards(mirror, job, warn) as shards:
            if target == "-":
                lines = files.one_table(shards)
                sys.stdout.writelines(map(harmless, lines) if sys.stdout.isatty() else lines)
                return
            if single:
                written = [files.write_file(path, shards)]
            else:
                written = files.write_folder(path, shards, gzipped=gzipped)
    say(f"{job.window}: {files.summary(written)} in {path}.")
    if upload:
        say(f"Uploaded {uploader.send(written, say):,} files. Imhotep indexes them later.")
        if not (out or job.settings.keep_files):
            files.remove(written)
    elif job.settings.upload.url:
        say("Nothing was uploaded; --upload does that.")
