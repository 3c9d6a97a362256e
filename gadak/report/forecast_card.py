"""The card that says when the open issues will be finished, with a burn-up chart."""

from collections.abc import Sequence
from math import ceil

from gadak.base.errors import GadakError
from gadak.charts.model import Axis, Chart, Mark, Panel, Series, day_text
from gadak.forecast.burn_up import BurnUp, burn_up
from gadak.forecast.predict import FinishDate, Forecast, most_of, predict_open_work
from gadak.report.card import Card, CardColumn, CardTable, Cell, day_ticks
from gadak.report.headlines import amount
from gadak.report.sources import CitedRows, Sources

TITLE = "Forecast"
MAX_PAST_POINTS = 60


def forecast(sources: Sources) -> Card:
    try:
        outlook = predict_open_work(sources.db, sources.selection)
    except GadakError as error:
        return Card("forecast", TITLE, str(error))
    if not (sample := outlook.sample) or not outlook.items:
        return Card("forecast", TITLE, "Nothing to forecast: all of these issues are finished.")
    points = burn_up(outlook)
    caption = (
        f"When the {amount(outlook.items, 'open issues')} will be finished, counting from"
        f" {day_text(outlook.start)}, whatever the report's period. It goes by how work fared from"
        f" {day_text(sample.first_day)} to {day_text(sample.last_day)}, and assumes that no issue"
        " is added. A discarded issue counts as finished."
    )
    source = CitedRows([], "", command=points.command)
    return Card("forecast", TITLE, caption, [source], burn_up_chart(points), _table(outlook))


def burn_up_chart(points: BurnUp) -> Chart:
    """Draw the running total of finished issues, and the range in which it is likely to go on."""
    step = ceil(len(points.past) / MAX_PAST_POINTS)
    past, future = points.past[::-step][::-1], points.future[1:]
    days = [point.day for point in past] + [point.day for point in future]
    positions = [(day - days[0]).days for day in days]
    # On an old site, all that was finished before would press the lines together.
    base = past[0].finished

    def drawn(totals: Sequence[int | None]) -> list[int | None]:
        return [None if total is None else total - base for total in totals]

    ahead = [None] * len(future)
    finished = drawn([*(point.finished for point in past), *ahead])
    series = [Series("Finished", Mark.LINE, "green", finished, positions)]
    if past[-1].scope is not None:
        scope = drawn([*(point.scope for point in past), *(points.target for _ in future)])
        series.append(Series("Finished or open", Mark.LINE, "grey", scope, positions))
    if future:
        # The range opens at the last point of the past.
        behind = [*(None for _ in past[1:]), past[-1].finished]
        low, middle, high = (
            drawn([*behind, *(getattr(point, name) for point in future)])
            for name in ("low", "middle", "high")
        )
        series += [
            Series("Expected", Mark.LINE, "blue", middle, positions, is_dashed=True),
            Series("70% range", Mark.BAND, "blue", high, positions, low),
        ]
    length = max(1, positions[-1])
    axis = Axis([day_text(day) for day in days], day_ticks(days[0], length), span=(0, length))
    return Chart(TITLE, axis, [Panel(f"Issues, from {day_text(days[0])}", series)])


def _table(outlook: Forecast) -> CardTable:
    """Give each confidence a column, and begin with what can be said most surely."""
    assert outlook.items
    rows = []
    if (soon := outlook.soon) and not outlook.most[1].day:
        counts = (Cell(f"at least {count:,}") for count in soon.at_least.values())
        rows.append([Cell(f"By {day_text(soon.day)}"), *counts])
    if (most := most_of(outlook.items)) < outlook.items and outlook.most[0].day:
        rows.append([Cell(f"Most of them ({most:,}) by"), *map(_date_cell, outlook.most)])
    rows.append([Cell("All of them by"), *map(_date_cell, outlook.dates)])
    confidences = (CardColumn(f"{row.percent}% sure", "date") for row in outlook.dates)
    return CardTable([CardColumn("Finished", ""), *confidences], rows)


def _date_cell(row: FinishDate) -> Cell:
    return Cell(day_text(row.day) if row.day else "too far to say")
