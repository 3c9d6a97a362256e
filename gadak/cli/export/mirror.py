"""Write a new mirror to hand on: narrowed, without restricted text, or anonymized."""

from contextlib import closing, nullcontext
from pathlib import Path

from gadak.base import mirror_file
from gadak.base.commands import Argument, Option, command
from gadak.base.errors import UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.progress import Progress
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.progress import progress
from gadak.cli.common.reading import reading
from gadak.cli.export import INCLUDE_RESTRICTED, QUIET
from gadak.diff.membership import all_moves
from gadak.export.mirror_copy import check_target, export_mirror
from gadak.export.outside_facts import Moves
from gadak.export.sharing.outgoing import Outgoing
from gadak.maintain.opening import open_reader
from gadak.metrics.selection import ALL_LEVELS, Search, Selection
from gadak.query.lens import WHOLE_MIRROR, Lens


@command(
    Argument("out", metavar="OUT.db", required=True, help="The file to write."),
    options.NARROWING_LENS,
    INCLUDE_RESTRICTED,
    Option(
        "--anonymize",
        type=bool,
        help="Give each person a number, and leave out all free text, file names and addresses.",
    ),
    QUIET,
    options.DB,
)
def run(
    out: str, lens: Lens, include_restricted: bool, anonymize: bool, quiet: bool, db: str | None
) -> None:
    if anonymize and include_restricted:
        raise UsageError("--anonymize leaves out all text, so it cannot --include-restricted.")
    path = Path(out).expanduser()
    check_target(path, mirror_file.locate(db))
    reduce_garbage_collection()
    with reading(db, lens) as mirror, nullcontext(Progress()) if quiet else progress() as shown:
        mirror.show_caveats("security_level")
        outgoing = Outgoing(mirror, include_restricted=include_restricted, anonymize=anonymize)
        moves = _moves(mirror.path, lens) if lens.narrows else {}
        issues = export_mirror(outgoing, moves, path, shown)
    if not quiet:
        say(outgoing.summary())
        say(f"Wrote a mirror with {counted(issues, 'issues')} to {out}. Read it with --db.")


def _moves(path: str, lens: Lens) -> Moves | None:
    """Follow the lens through the past, on a reader of its own whose warnings do not matter."""
    selection = Selection(searches=[Search(lens.jql, lens.filter, lens.board)], level=ALL_LEVELS)
    with closing(open_reader(path, WHOLE_MIRROR, lambda _line: None)) as db:
        return all_moves(db, selection)
