"""A lens: which issues the tables show, and as of when.

This module only holds the options, since every query imports it. `views` puts a lens into effect,
`past` writes the SQL of the past, and `checks` refuses what a lens cannot answer.
"""

from __future__ import annotations

from gadak.base.commands import Option
from gadak.base.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import date

ALL = "all_"  # In front of a table's name, this gives the table rewound but not narrowed.
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")  # known only in order to give advice

# The options that choose issues, which a metric question in a recipe takes too.
PROJECTS = Option(
    "--project",
    name="projects",
    type=list,
    metavar="KEY",
    help="Only this project. Repeat it, or use commas.",
    tool_help="Only these project keys.",
)
JQL = Option(
    "--jql",
    metavar="JQL",
    help="Only the issues that match this JQL or pasted link.",
    tool_help="Only the issues that match this JQL.",
)
FILTER = Option(
    "--filter",
    metavar="FILTER",
    help="Only a saved filter's issues, by name, id or link.",
    tool_help="Only a saved filter's issues, by name or id.",
)
BOARD = Option(
    "--board",
    metavar="BOARD",
    help="Only a board's issues, by name, id or link.",
    tool_help="Only a board's issues, by name or id.",
)


def is_spreadsheet(path: str) -> bool:
    """Tell by its extension whether a file to attach is a spreadsheet, and not a mirror."""
    return path.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt", *WORKBOOKS))


def stored_name(name: str) -> str:
    """Return the table that a name reads: `issues` for both `issues` and `all_issues`."""
    return name.removeprefix(ALL)


class Lens:
    """The lens options, as they were typed. With none, the tables show the whole mirror today."""

    def __init__(
        self,
        *,
        as_of: str | date | None = None,
        every: str | None = None,
        since: str | None = None,
        until: str | None = None,
        jql: str | None = None,
        filter: str | None = None,
        board: str | None = None,
        attach: Sequence[str] | None = None,
        encoding: str | None = None,
        projects: Sequence[str] = (),
    ) -> None:
        if every is None and (since is not None or until is not None):
            raise UsageError("--since and --until need --every, as in --every week.")
        if every is not None and since is None:
            raise UsageError("--every needs a start, such as --since 13w or --since 2026-01-01.")
        if as_of is not None and until is not None:
            raise UsageError("With --every, --as-of and --until both give the end. Choose one.")
        self.as_of, self.every, self.since, self.until = as_of, every, since, until
        self.jql, self.filter, self.board = jql, filter, board
        self.projects = projects  # their keys
        self.attach = attach or ()  # other mirrors and CSV files, each as NAME=PATH
        self.encoding = encoding  # of those CSV files
        mirrors = [each for each in self.attach if not is_spreadsheet(each)]
        if encoding and len(mirrors) == len(self.attach):
            raise UsageError("--encoding is that of the CSV files of --attach, and none is given.")
        if mirrors and (self.rewinds or self.narrows):
            name = mirrors[0].partition("=")[0]
            raise UsageError(
                f"The tables of {name} would not be rewound or narrowed, so --attach cannot go with"
                " --as-of, --every, --jql, --filter or --board. Query each mirror in turn."
            )

    @property
    def rewinds(self) -> bool:
        """Whether the tables show the past."""
        return self.as_of is not None or self.every is not None

    @property
    def narrows(self) -> bool:
        """Whether the tables show only the issues of some projects, or that match JQL."""
        return bool(self.projects) or (self.jql, self.filter, self.board) != (None, None, None)

    def at(self, instant: str) -> Lens:
        """Return the lens that shows the same issues at one instant."""
        return Lens(
            as_of=instant,
            jql=self.jql,
            filter=self.filter,
            board=self.board,
            attach=self.attach,
            encoding=self.encoding,
            projects=self.projects,
        )

    def names(self) -> list[str]:
        """Name what narrows the tables, for a heading."""
        given = {"Board": self.board, "Filter": self.filter, "JQL": self.jql}
        given["Projects"] = ", ".join(self.projects) or None
        return [f"{kind}: {text}" for kind, text in given.items() if text is not None]


WHOLE_MIRROR = Lens()
