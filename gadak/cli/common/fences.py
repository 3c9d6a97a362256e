"""Running the commands in a page's fences.

A fence is parsed and run as a command line is. Only its `Output` differs, so the two cannot
disagree.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import replace
from datetime import UTC
from typing import Any

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.wording import jql_string
from gadak.charts.choose import for_page
from gadak.charts.model import Shown, Table, TextAnswer
from gadak.charts.result import About, gather
from gadak.cli.common.messages import say
from gadak.cli.common.output import Output
from gadak.cli.startup import quick
from gadak.forecast.burn_up import burn_up
from gadak.forecast.history import NoForecast
from gadak.forecast.predict import Forecast
from gadak.jql.links import read_link
from gadak.jql.parser import parse
from gadak.metrics.periods import Period, known_until
from gadak.metrics.selection import Search, Selection
from gadak.query.reader import Reader
from gadak.recipes.library import find_recipe
from gadak.report.forecast_card import burn_up_chart
from gadak.report.own_page import Fence, OwnPage

COMMANDS = ("metric", "sql", "jql", "recipe", "diff", "forecast")
# These print something other than the answer. Options that touch files are all `cli_only`.
_OTHER_OUTPUTS = (
    "as_json",
    "as_csv",
    "no_header",
    "allow_formulas",
    "explain",
    "check",
    "show_sql",
)
_FOR_CHARTS = ("chart", "title")
_LIMITS = ("epic", "under", "version", "jql", "filter", "board")


class _KeptOutput(Output):
    """Keeps a command's answer for the page, and writes nothing."""

    def __init__(self, chart: str | None, title: str | None) -> None:
        super().__init__()
        self._chart, self._title = chart, title
        self.shown: Shown | None = None

    def write(
        self,
        names: Sequence[str],
        rows: Iterable[Sequence[Any]],
        mirror: Reader | None = None,
        **about: Any,
    ) -> None:
        result = gather(names, rows, mirror, About(**about))
        self.shown = for_page(result, self._chart, self._title)

    def write_text(
        self, title: str, text: str, mirror: Reader, forecast: Forecast | None = None
    ) -> None:
        chart = burn_up_chart(burn_up(forecast)) if forecast and forecast.outlook else None
        self.shown = TextAnswer(title, text, notes=list(mirror.warnings), chart=chart)


def fill_page(
    page: OwnPage,
    mirror: Reader,
    selection: Selection,
    *,
    db: str | None,
    since: str | None,
    until: str | None,
) -> str:
    """Return a page as HTML. The other arguments are the options of `gadak report`."""
    period = page.period(mirror, selection, since, until)
    ends_early = period.until < known_until(mirror)
    commands = []
    for warning in page.warnings():
        mirror.warn(warning)
    for fence in page.fences():  # all are checked before any runs
        with _naming_the_line(page, fence):
            command = _parse(fence)
            _narrow(command, selection)
            _give_period(command, period, ends_early)
            commands.append((fence, command))
    answers, said = [], {f"warning: {line}" for line in mirror.warnings}
    for fence, command in commands:
        with _naming_the_line(page, fence), redirect_stderr(io.StringIO()) as messages:
            shown = _run(command, db)
        lines = messages.getvalue().splitlines()
        for line in lines:
            if line.startswith(("warning: ", "hint: ")) and line not in said:
                said.add(line)
                say(line)
        if isinstance(shown, Table) and not shown.rows:
            # Without its hint, an answer that is empty through a typing mistake would look true.
            hints = [line.removeprefix("hint: ") for line in lines if line.startswith("hint: ")]
            shown = replace(shown, notes=list(dict.fromkeys([*shown.notes, *hints])))
        answers.append(shown)
    warnings = {line.removeprefix("warning: ") for line in said}
    return page.render(answers, period, selection.with_board_names(mirror).names(), warnings)


@contextmanager
def _naming_the_line(page: OwnPage, fence: Fence) -> Iterator[None]:
    try:
        yield
    except GadakError as error:
        raise GadakError(f"{page.name}, line {fence.line}: {error}") from error


def _parse(fence: Fence) -> quick.CommandLine:
    words = fence.words()
    if not words or words[0] not in COMMANDS:
        found = f", not {words[0]}" if words else ""
        raise GadakError(f"A fence holds one of {', '.join(COMMANDS)}{found}.")
    command = quick.parse(words)
    for option in command.command.options:
        is_refused = option.name in _OTHER_OUTPUTS or option.cli_only
        if option.name in command.given and is_refused and option.name not in _FOR_CHARTS:
            raise GadakError(f"A page only shows answers, so it cannot use {option.flags[0]}.")
    if command.given.get("query") == "-":
        raise GadakError("A page cannot read stdin. Write the query in the fence, in quotes.")
    return command


def _run(command: quick.CommandLine, db: str | None) -> Shown:
    given = {**command.given, "db": db}
    output = _KeptOutput(*(given.pop(name, None) for name in _FOR_CHARTS))
    try:
        command.command.function(**command.command.arguments(given) | {"output": output})
    except NoForecast as reason:  # The fence is sound, and may have an answer next week.
        return TextAnswer("Forecast", str(reason))
    assert output.shown, "Each of COMMANDS writes its answer or raises."
    return output.shown


def _narrow(command: quick.CommandLine, selection: Selection) -> None:
    """Add the page's limits to a command: as its own options if they are free, or else as JQL."""
    given, takes = command.given, {option.name for option in command.command.options}
    search = selection.searches[0] if selection.searches else Search()
    is_limited = selection.epics or selection.searches or not given.keys().isdisjoint(_LIMITS)
    if command.name == "forecast" and is_limited and selection.projects:
        # Beside another limit, its --project narrows nothing, and only chooses among versions.
        given.setdefault("projects", list(selection.projects))
    conditions = []
    for name, field, keys in (
        ("projects", "project", selection.projects),
        ("epics", "parentEpic", [epic.key for epic in selection.epics]),
    ):
        if keys and name in takes and name not in given:
            given[name] = list(keys)
        elif keys:
            conditions.append(f"{field} in ({', '.join(map(jql_string, keys))})")
    if search.board is not None and given.setdefault("board", search.board) != search.board:
        conditions.append(_on_board(search.board))
    if search.filter is not None and given.setdefault("filter", search.filter) != search.filter:
        is_link = read_link(search.filter)
        conditions.append(search.filter if is_link else f"filter = {jql_string(search.filter)}")
    slot = "query" if command.name == "jql" else "jql"
    if queries := [each for each in (*conditions, search.jql, given.get(slot)) if each is not None]:
        given[slot] = queries[0] if len(queries) == 1 else _all_of(queries)


def _on_board(board: str) -> str:
    return f"issue in onBoard({jql_string(board)})"


def _all_of(queries: Sequence[str]) -> str:
    """Return JQL for the issues that match every query, in the order that the last one asks for."""
    conditions, order = [], ""
    for text in queries:
        if link := read_link(text):
            if link.board:
                conditions.append(_on_board(link.board))
            if link.filter:
                conditions.append(f"filter = {jql_string(link.filter)}")
            text = link.jql or ""
        start = parse(text).order_start
        conditions.append(text[:start].strip())
        order = text[start:]
    return f"{' AND '.join(f'({each})' for each in conditions if each)} {order}".strip()


def _give_period(command: quick.CommandLine, period: Period, ends_early: bool) -> None:
    """Make the page's period the default of a command that covers one."""
    given = command.given
    if command.name == "recipe" and "name" in given:
        covers_period = "every" in given or find_recipe(given["name"]).has_period
    else:
        covers_period = command.name in ("metric", "diff")
    if not covers_period:
        return
    own = {*given, *(text.partition("=")[0].lstrip(":@$") for text in given.get("params", ()))}
    now, zone = times.now(), period.since.tzinfo or UTC
    ends = [given[name] for name in ("until", "as_of") if name in given]
    is_earlier = any(times.read_instant(end, now, zone) <= period.since for end in ends)
    if "since" not in own and not is_earlier:
        given["since"] = times.stamp(period.since)
    if ends_early and own.isdisjoint(("until", "as_of")):
        given["until"] = times.stamp(period.until)
