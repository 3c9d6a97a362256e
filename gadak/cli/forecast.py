"""Forecast when an epic, a release, a query's matches or N issues will be finished."""

from __future__ import annotations

from gadak.base.commands import Group, Option, command
from gadak.base.key_lists import split_keys
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.forecast import output
from gadak.forecast.predict import Question, predict
from gadak.forecast.sample import DEFAULT_DAYS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens


def _question(projects: list[str] | None, **others: Any) -> Question:
    return Question(projects=split_keys(projects or []), **others)


_QUESTION = Group(
    "question",
    _question,
    Option("--epic", metavar="KEY", help="This epic's open issues.", tool_help="An epic's key."),
    Option(
        "--under",
        metavar="KEY",
        help="The open issues under this initiative or epic.",
        tool_help="An initiative's or epic's key.",
    ),
    Option(
        "--version",
        metavar="VERSION",
        help="A fix version's open issues, by name or id.",
        tool_help="A fix version's name or id.",
    ),
    Option(
        "--items",
        type=int,
        min=1,
        metavar="N",
        help="The next N issues.",
        tool_help="The next so many issues.",
    ),
    Option(
        "--by",
        metavar="DATE",
        help="How many by the end of that day, and the chance that all are.",
        tool_help="A date: how many by then, and the chance that all are.",
    ),
    options.PROJECTS.but(
        help="Sample this project's pace. Repeat it, or use commas.",
        tool_help="Whose pace to sample.",
    ),
    Option(
        "--days",
        type=int,
        default=DEFAULT_DAYS,
        min=1,
        metavar="N",
        help="Days of history to sample.",
    ),
    Option("--seed", type=int, default=0, metavar="N", help="Seed of the random draws."),
)


@command(_QUESTION, options.LENS.only("jql", "filter", "board", "as_of"), options.JSON, options.DB)
def run(question: Question, lens: Lens, as_json: bool, db: str | None) -> None:
    with reading(db, lens) as mirror:
        found = predict(mirror, question)
    print(output.as_json(found) if as_json else output.as_text(found))


@run.tool
def tool(call: ToolCall, question: Question, lens: Lens) -> str:
    """When will it be done? Gives dates at 50, 85 and 95% confidence, from recent throughput,
    for the open issues of an epic, an initiative, a version or some JQL, or for `items`."""
    with call.mirror(lens) as mirror:
        return output.as_text(predict(mirror, question))
