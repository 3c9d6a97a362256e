"""Forecast when an epic, a release, a query's matches or N issues will be finished."""

from __future__ import annotations

from gadak.base.commands import Option, OptionGroup, command
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.cli.common import options
from gadak.cli.common.progress import progress
from gadak.cli.common.reading import reading
from gadak.forecast import output as wording
from gadak.forecast.backtest import backtest
from gadak.forecast.history import DEFAULT_DAYS
from gadak.forecast.predict import ForecastRequest, predict
from gadak.metrics.selection import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens


def _request(projects: list[str] | None, **others: Any) -> ForecastRequest:
    search = Search(*(others.pop(name) for name in Search._fields))
    return ForecastRequest(projects=split_keys(projects or []), search=search, **others)


_REQUEST = OptionGroup(
    "request",
    _request,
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
        help="Its open issues; with --items or --by, its pace. Repeat it, or use commas.",
        tool_help="Their open issues, or with `items` or `by` their pace.",
    ),
    *options.LENS.only("jql", "filter", "board").options,
    Option(
        "--days",
        type=int,
        default=DEFAULT_DAYS,
        min=1,
        metavar="N",
        help="Days of history to sample.",
    ),
    Option(
        "--seed", type=int, default=0, metavar="N", help="No effect: nothing is drawn at random."
    ),
)


@command(
    _REQUEST,
    options.LENS.only("as_of"),
    Option(
        "--backtest",
        name="is_backtest",
        type=bool,
        help="Show how often forecasts would have held in this mirror's past.",
    ),
    options.JSON,
    options.DB,
    options.OUTPUT.only(),  # no options, but a page takes the answer from it
)
def run(
    request: ForecastRequest,
    lens: Lens,
    is_backtest: bool,
    as_json: bool,
    db: str | None,
    output: Output,
) -> None:
    if is_backtest:
        _run_backtest(request, lens, as_json, db, output)
        return
    with reading(db, lens) as mirror:
        found = predict(mirror, request)
    text = wording.as_json(found) if as_json else wording.as_text(found)
    output.write_text("Forecast", text, mirror, found)


def _run_backtest(
    request: ForecastRequest, lens: Lens, as_json: bool, db: str | None, output: Output
) -> None:
    if request != ForecastRequest(projects=request.projects, days=request.days, seed=request.seed):
        raise UsageError(
            "--backtest asks its own questions. It takes only --project, --days and --as-of."
        )
    with reading(db, lens) as mirror, progress() as shown:
        scores = backtest(mirror, request.projects, request.days, shown)
    text = wording.scores_as_json(scores) if as_json else wording.scores_as_text(scores)
    output.write_text("How often forecasts held", text, mirror)


@run.tool
def tool(call: ToolCall, request: ForecastRequest, lens: Lens) -> str:
    """When will it be done? Gives dates at 50, 85 and 95% confidence, for most and for all of
    the open issues of an epic, an initiative, a version, a project or some JQL, or for the next
    `items`. Where old issues linger there is no date for all: say so, and give what is said."""
    with call.mirror(lens) as mirror:
        return wording.as_text(predict(mirror, request))
