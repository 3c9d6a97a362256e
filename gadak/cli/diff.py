"""List what came, left, was finished or changed in a release, an epic, a board or any JQL.

The totals follow on stderr. For example:

\b
gadak diff --version 2.13 --since 2026-11-05
"""

from __future__ import annotations

from gadak.base.commands import Option, OptionGroup, command
from gadak.base.key_lists import split_keys
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.output import FOUND_ROWS
from gadak.cli.common.reading import reading
from gadak.diff.answer import compare
from gadak.metrics.selection import Search, select

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.metrics.selection import Selection
    from gadak.query.lens import Lens
    from gadak.query.reader import Reader

_ISSUES = OptionGroup(
    "issues_wanted",
    dict,
    Option("--version", metavar="VERSION", help="Only a fix version's issues, by name or id."),
    Option("--under", metavar="KEY", help="Only the issues under this epic or initiative."),
    options.PROJECTS,
    options.JQL,
    options.FILTER,
    options.BOARD,
    Option("--level", metavar="LEVEL", help="Only standard, epic or subtask issues. Default: all."),
)


@command(
    # Not marked as required, since on a page the report's period stands in for it.
    Option(
        "--since",
        metavar="TIME",
        help="The start, such as 2026-03-01, 2026-Q1 or 2w. It must be given.",
        tool_help="The start, such as 2026-03-01, 2026-Q1 or 2w (ago).",
        in_tool={"required": True},
    ),
    Option("--until", metavar="TIME", help="The end. Default: the last sync."),
    _ISSUES,
    Option(
        "--fields",
        type=list,
        metavar="A,B",
        help="The fields to compare, such as duedate or assignee. Default: the estimates.",
    ),
    options.LENS.only("as_of"),
    options.DB,
    options.OUTPUT,
    options.FAIL_IF_ANY,
)
def run(
    since: str | None,
    until: str | None,
    issues_wanted: dict[str, Any],
    fields: list[str] | None,
    lens: Lens,
    db: str | None,
    output: Output,
    fail_if_any: bool,
) -> int:
    with reading(db, lens) as mirror:
        selection = selection_of(mirror, **issues_wanted)
        diff = compare(mirror, selection, since, until, fields or ())
        output.write(
            diff.names,
            diff.rows,
            mirror,
            title="What changed",
            selection=selection,
            period=diff.period,
            notes=[str(diff.totals)],
            counted_by="change",
        )
    for note in diff.notes:
        say(note)
    return FOUND_ROWS if diff.rows and fail_if_any else 0


@run.tool
def tool(
    call: ToolCall,
    since: str,
    until: str | None,
    issues_wanted: dict[str, Any],
    fields: list[str] | None,
) -> str:
    """What changed in a release, an epic, a board or any JQL between two times, and by whom. Use
    it in place of WAS queries. `change` is added, removed, came_and_went, finished, discarded,
    reopened or changed. Returns TSV, and totals that cover any rows that were cut."""
    with call.mirror() as mirror:
        diff = compare(mirror, selection_of(mirror, **issues_wanted), since, until, fields or ())
    table = call.table(diff.names, diff.rows)
    call.notes += diff.notes
    return table


def selection_of(
    mirror: Reader,
    *,
    version: str | None,
    under: str | None,
    projects: list[str] | None,
    level: str | None,
    **search: str | None,
) -> Selection:
    """Return the issues that these options choose."""
    return select(
        mirror,
        projects=split_keys(projects or []),
        under=under,
        version=version,
        searches=[Search(**search)],
        level=level,
    )
