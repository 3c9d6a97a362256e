"""Write each table and view as Parquet, and issues_wide with one row per issue."""

from pathlib import Path

from gadak.base.commands import Option, command
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.progress import progress
from gadak.cli.common.reading import reading
from gadak.export.result_file import require_pyarrow
from gadak.query.lens import Lens


@command(
    Option("--out", required=True, metavar="DIR", help="The folder for the files."),
    options.LENS.only("as_of", "jql", "filter", "board"),
    options.DB,
)
def run(out: str, lens: Lens, db: str | None) -> None:
    require_pyarrow()
    from gadak.export.parquet_folder import WIDE, export_folder  # It needs the extra.

    reduce_garbage_collection()
    with reading(db, lens) as mirror, progress() as shown:
        written = export_folder(mirror, Path(out).expanduser(), shown)
    if written.left_out:
        say(f"Left out, as they cannot be rewound or narrowed: {', '.join(written.left_out)}.")
    issues = counted(written.rows[WIDE], "issues")
    say(f"Wrote {counted(len(written.rows), 'files')} with {issues} to {out}.")
