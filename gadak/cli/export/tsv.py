"""Write Imhotep's files: each day's actions, and the issues at the window's end."""

import sys

from gadak.base import mirror_file, times
from gadak.base.commands import Option, command
from gadak.base.errors import UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.times import read_zone
from gadak.cli.common import options
from gadak.cli.common.messages import say, warn
from gadak.cli.common.reading import reading
from gadak.export.imhotep.files import read_target
from gadak.export.imhotep.job import load_for_export, plan_job
from gadak.export.imhotep.run import Exporter
from gadak.export.imhotep.upload import Uploader, UploadLog
from gadak.export.imhotep.window import read_window
from gadak.query.formats import escape_controls


@command(
    Option("--start", "-s", metavar="DAY", help="The first day. Default: the day before --end."),
    Option("--end", "-e", metavar="DAY", help="The day after the last. Default: today."),
    Option(
        "--out",
        metavar="PATH",
        help="A folder (default: this one), one .tsv file, or - for stdout.",
    ),
    Option("--only", type=("actions", "issues"), help="Just this table."),
    options.PROJECTS,
    Option("--timezone", metavar="ZONE", help="Where days begin. Default: UTC-6, as in Imhotep."),
    Option("--gzip", name="gzipped", type=bool, help="Compress the files."),
    Option("--upload", type=bool, help="Send the files to iupload."),
    Option(
        "--catch-up",
        type=bool,
        help="With --upload: also each day since the last successful upload.",
    ),
    options.PROPS,
    options.BUILDER_BATCH_SIZE,
    options.DB,
    options.CONFIG_FILE,
)
def run(
    start: str | None,
    end: str | None,
    out: str | None,
    only: str | None,
    projects: list[str] | None,
    timezone: str | None,
    gzipped: bool,
    upload: bool,
    catch_up: bool,
    props: str | None,
    _batch_size: int | None,
    db: str | None,
    config_file: str | None,
) -> None:
    if catch_up and not upload:
        raise UsageError("--catch-up goes by the last upload, so it needs --upload.")
    reduce_garbage_collection()
    config = load_for_export(config_file, props, warn)
    target = read_target(out, gzipped=gzipped)
    window = read_window(start, end, read_zone(timezone or config.export.timezone), times.now())
    job = plan_job(config, window, projects=projects or (), only=only or target.default_table)
    uploader = Uploader(config, job, target, warn) if upload else None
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
