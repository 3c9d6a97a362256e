"""Write each table and view as Parquet, and issues_wide with one row per issue."""

from contextlib import nullcontext
from pathlib import Path

from gadak.base.commands import Option, command
from gadak.base.memory import reduce_garbage_collection
from gadak.base.progress import Progress
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say, warn
from gadak.cli.common.progress import progress
from gadak.cli.common.reading import reading
from gadak.cli.export import INCLUDE_RESTRICTED, QUIET
from gadak.export.result_file import require_pyarrow
from gadak.export.sharing.outgoing import Outgoing
from gadak.query.lens import Lens


@command(
    Option("--out", required=True, metavar="DIR", help="The folder for the files."),
    Option(
        "--tables",
        type=list,
        metavar="NAME",
        help="Only this table, such as issues_wide. Repeat it, or use commas.",
    ),
    options.LENS.only("as_of", "jql", "filter", "board"),
    INCLUDE_RESTRICTED,
    QUIET,
    options.DB,
)
def run(
    out: str,
    tables: list[str] | None,
    lens: Lens,
    include_restricted: bool,
    quiet: bool,
    db: str | None,
) -> None:
    require_pyarrow()
    from gadak.export.parquet_folder import WIDE, chosen_tables, export_folder  # needs the extra

    typed = [name.strip() for each in tables or () for name in each.split(",")]
    wanted = chosen_tables(list(filter(None, typed)))
    reduce_garbage_collection()
    with reading(db, lens) as mirror, nullcontext(Progress()) if quiet else progress() as shown:
        outgoing = Outgoing(mirror, include_restricted=include_restricted)
        written = export_folder(outgoing, wanted, Path(out).expanduser(), shown)
    if written.others:
        warn(f"{out} also has {counted(len(written.others), 'files')} from an earlier export.")
    if quiet:
        return
    if written.left_out:
        say(f"Left out, as they cannot be rewound or narrowed: {', '.join(written.left_out)}.")
    say(outgoing.summary())
    issues = f" with {counted(written.rows[WIDE], 'issues')}" if WIDE in written.rows else ""
    say(f"Wrote {counted(len(written.rows), 'files')}{issues} to {out}.")
