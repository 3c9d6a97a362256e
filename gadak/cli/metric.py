"""Give figures such as throughput, cycle time and WIP, by any field and over any period.

With no metric, it lists them. For example:

\b
gadak metric throughput,cycle_time:p85 --by component --every quarter --since 2026-Q1
"""

from __future__ import annotations

from gadak.base.commands import Option, command
from gadak.base.errors import UsageError
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.reading import reading
from gadak.metrics import answer
from gadak.metrics.options import ISSUES_WANTED, QUESTION, with_issues
from gadak.metrics.question import Question
from gadak.metrics.registry import ESTIMATE, LIST_COLUMNS, METRICS, SECONDS, list_metrics
from gadak.query.formats import escape_controls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.cli.common.output import Output
    from gadak.mcp.call import ToolCall
    from gadak.query.lens import Lens


@command(
    QUESTION,
    ISSUES_WANTED,
    options.LENS.only("as_of"),
    Option("--explain", type=bool, help="Print the SQL, and do not run it."),
    options.DB,
    options.OUTPUT,
)
def run(
    question: Question,
    issues_wanted: dict[str, Any],
    lens: Lens,
    explain: bool,
    db: str | None,
    output: Output,
) -> None:
    if _asks_for_the_list(question, issues_wanted, lens) and not explain:
        output.write(LIST_COLUMNS, list_metrics())
        return
    if explain and output.file:
        raise UsageError("--out writes rows. To save the SQL, redirect it: --explain > NAME.sql")
    question.figures()  # so that a wrong name is reported even without a mirror
    with reading(db, lens) as mirror:
        question = with_issues(mirror, question, **issues_wanted)
        if explain:
            print(escape_controls(answer.explain(mirror, question)))
            return
        figures = answer.ask(mirror, question)
        output.write(figures.names, figures.rows, mirror, figures=figures)
    for note in (*figures.notes, *_unit_notes(figures)):
        say(note)


@run.tool
def tool(
    call: ToolCall, question: Question, issues_wanted: dict[str, Any], lens: Lens, explain: bool
) -> str:
    """Ask here first for any figure: how many, how long, how much, a trend, a comparison or a
    breakdown. It applies the team's definitions, which hand-written SQL gets wrong: dropped work
    is not delivered, and epics and sub-tasks do not count twice. Durations are in days, and are
    medians unless you add :p85, :mean or :sum. Add :story_points to a count to sum points. `until`
    is left out, so March is since 2026-03, until 2026-04. Without `since`, the period is the last
    26 weeks and not all time. `issues` lists the issues behind a figure. Returns TSV; an empty
    cell is unknown, not 0."""
    if _asks_for_the_list(question, issues_wanted, lens):
        return call.table(LIST_COLUMNS, list_metrics())
    with call.mirror(lens) as mirror:
        question = with_issues(mirror, question, **issues_wanted)
        if explain:
            return answer.explain(mirror, question)
        figures = answer.ask(mirror, question)
    units = ", ".join(f"{name} in {unit}" for name, unit in figures.units.items())
    call.notes += [*figures.notes, f"Units: {units}."]
    return call.table(figures.names, figures.rows)


def more_tool_help() -> str:
    return f"The metrics: {', '.join(METRICS)}."


def _unit_notes(figures: answer.Figures) -> list[str]:
    """Name the units that the question does not show: the board's, and that of Jira's times."""
    units = {
        figures.units[figure.name]
        for figure in figures.plan.figures
        if figure.metric.unit == ESTIMATE and not figure.counts_issues
    }
    return [
        *(f"The sprints' work is in {unit}." for unit in units - {ESTIMATE}),
        *(f"{name} is in seconds." for name, unit in figures.units.items() if unit == SECONDS),
    ]


def _asks_for_the_list(question: Question, issues_wanted: dict[str, Any], lens: Lens) -> bool:
    return question == Question(()) and not any(issues_wanted.values()) and not lens.rewinds
