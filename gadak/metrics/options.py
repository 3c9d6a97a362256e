"""The options that make up a question, for `gadak metric`, its MCP tool and recipes."""

from dataclasses import replace
from typing import Any

from gadak.base.commands import Argument, Option, OptionGroup
from gadak.base.key_lists import split_keys, split_words
from gadak.metrics.question import Question
from gadak.metrics.selection import Search, select
from gadak.query.lens import BOARD, FILTER, JQL, PROJECTS
from gadak.query.reader import Reader


def _question(**given: Any) -> Question:
    lists: dict[str, Any] = {name: given[name] or () for name in ("metrics", "by", "queues")}
    return Question(**given | lists)


QUESTION = OptionGroup(
    "question",
    _question,
    Argument(
        "metrics",
        type=list,
        metavar="METRICS",
        help="Names between commas, each perhaps with :p85, :mean or :story_points.",
        tool_help="Such as throughput, cycle_time:p85 or wip:story_points. None gives the list.",
    ),
    Option(
        "--by",
        type=list,
        metavar="A,B",
        help="Break down by up to three fields or groups, such as type, epic or assignee.",
    ),
    Option(
        "--every",
        metavar="PERIOD",
        help="One row for each day, week, month, quarter, year or sprint.",
    ),
    Option(
        "--since",
        metavar="TIME",
        help="The start, such as 2026-03, 2026-Q1 or 13w. Default: 26 weeks before the end.",
    ),
    Option(
        "--until",
        metavar="TIME",
        help="The first time left out: 2026-04 ends with March. Default: the last sync.",
    ),
    Option(
        "--top",
        type=int,
        metavar="N",
        help="Keep the N largest groups, and make one row of the rest.",
    ),
    Option(
        "--from",
        name="from_status",
        metavar="STATUS",
        help="cycle_time starts at the first entry into this status, category or column.",
    ),
    Option(
        "--to",
        name="to_status",
        metavar="STATUS",
        help="cycle_time ends at the last entry into this status, category or column.",
    ),
    Option(
        "--queues",
        type=list,
        metavar="A,B",
        help="In-progress statuses that flow_efficiency counts as waiting.",
    ),
    Option("--work-hours", type=bool, help="Give durations in working hours."),
    Option("--compare", type=bool, help="Add each figure of the period before, and the change."),
    Option("--issues", type=bool, help="List the issues behind the figures, with their values."),
)
ISSUES_WANTED = OptionGroup(
    "issues_wanted",
    dict,
    PROJECTS,
    Option(
        "--epic",
        name="epics",
        type=list,
        metavar="KEY",
        help="Only this epic's issues. Repeat it, or use commas.",
        tool_help="Only the issues of these epics, by key.",
    ),
    JQL,
    FILTER,
    BOARD,
    Option(
        "--level",
        metavar="LEVEL",
        help="Count epic, subtask or all issues, in place of the standard ones.",
    ),
)


def with_issues(
    mirror: Reader,
    question: Question,
    *,
    projects: list[str] | None,
    epics: list[str] | None,
    level: str | None,
    **search: str | None,
) -> Question:
    """Return the question about the issues that these options choose."""
    selection = select(
        mirror,
        projects=split_keys(projects or []),
        epics=split_words(epics or []),
        searches=[Search(**search)],
        level=level,
    )
    return replace(question, selection=selection)
