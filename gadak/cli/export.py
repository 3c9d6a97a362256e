"""`gadak export`: writing the mirror out for other tools."""

import sys
from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

from gadak.base import mirror_file, times
from gadak.base.errors import UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.cli import options
from gadak.cli.messages import say, warn
from gadak.cli.reading import reading
from gadak.query.formats import escape_controls

app = typer.Typer(no_args_is_help=True, help="Write the mirror out for other tools.")


class ExportTable(StrEnum):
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
    only: Annotated[
        ExportTable | None, Option(case_sensitive=False, help="Just this table.")
    ] = None,
    projects: options.Projects = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Where days begin. Default: UTC-6, as in Imhotep.")
    ] = None,
    gzipped: Annotated[bool, Option("--gzip", help="Compress the files.")] = False,
    upload: Annotated[bool, Option("--upload", help="Send the files to iupload.")] = False,
    catch_up: Annotated[
        bool,
        Option("--catch-up", help="With --upload: also each day since the last successful upload."),
    ] = False,
    props: options.Props = None,
    _batch_size: options.BuilderBatchSize = None,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Write Imhotep's files: each day's actions, and the issues at the window's end."""
    from gadak.base.times import read_zone
    from gadak.export.imhotep.files import read_target
    from gadak.export.imhotep.job import load_for_export, plan_job
    from gadak.export.imhotep.run import Exporter
    from gadak.export.imhotep.upload import UploadLog
    from gadak.export.imhotep.window import read_window

    if catch_up and not upload:
        raise UsageError("--catch-up goes by the last upload, so it needs --upload.")
    reduce_garbage_collection()
    config = load_for_export(config_file, props, warn)
    target = read_target(out, gzipped=gzipped)
    window = read_window(start, end, read_zone(timezone or config.export.timezone), times.now())
    job = plan_job(config, window, projects=projects or (), only=only or target.default_table)
    uploader = None
    if upload:
        from gadak.export.imhotep.upload import Uploader  # its HTTP client is slow to import

        uploader = Uploader(config, job, target, warn)
    with reading(db) as mirror:
        exporter = Exporter(mirror, say=say, warn=warn)
        if target.kind == "stdout":
            lines = exporter.lines(job)
            sys.stdout.writelines(map(escape_controls, lines) if sys.stdout.isatty() else lines)
        elif uploader:
            send = exporter.catch_up if catch_up else exporter.upload
            send(job, target, uploader, UploadLog(mirror_file.locate(db)))
        else:
            exporter.write(job, target)
            if job.settings.upload.url:
                say("Nothing was uploaded; --upload does that.")


@app.command()
def parquet(
    out: Annotated[str, Option(metavar="DIR", help="The folder for the files.")],
    as_of: options.AsOf = None,
    jql: options.Jql = None,
    filter: options.Filter = None,
    board: options.Board = None,
    db: options.Db = None,
) -> None:
    """Write each table and view as Parquet, and issues_wide with one row per issue."""
    from pathlib import Path

    from gadak.base.wording import counted
    from gadak.cli.progress import progress
    from gadak.export.result_file import require_pyarrow
    from gadak.query.lens import Lens

    require_pyarrow()
    from gadak.export.parquet_folder import WIDE, export_folder

    reduce_garbage_collection()
    lens = Lens(as_of=as_of, jql=jql, filter=filter, board=board)
    with reading(db, lens) as mirror, progress() as shown:
        written = export_folder(mirror, Path(out).expanduser(), shown)
    if written.left_out:
        say(f"Left out, as they cannot be rewound or narrowed: {', '.join(written.left_out)}.")
    issues = counted(written.rows[WIDE], "issues")
    say(f"Wrote {counted(len(written.rows), 'files')} with {issues} to {out}.")
