"""The card that says when the open issues will be finished."""

from gadak.base.errors import GadakError
from gadak.charts.model import day_text
from gadak.forecast.predict import predict_open_work
from gadak.query.lens import Lens
from gadak.report.card import Card, Cell, Column, Table
from gadak.report.headlines import amount
from gadak.report.sources import Sources


def forecast(sources: Sources) -> Card:
    for search in sources.selection.searches:
        sources.db.look_through(Lens(jql=search.jql, filter=search.filter, board=search.board))
    try:
        outlook = predict_open_work(sources.db, sources.selection._replace(searches=()))
    except GadakError as error:
        return Card("forecast", "Forecast", str(error))
    if not (sample := outlook.sample):
        return Card(
            "forecast", "Forecast", "Nothing to forecast: all of these issues are finished."
        )
    caption = (
        f"When the {amount(outlook.items or 0, 'open issues')} will be finished, counting from"
        f" {day_text(outlook.start)}, whatever the report's period. Simulated from the"
        f" {sample.own:,} of these issues that were finished from {day_text(sample.first_day)} to"
        f" {day_text(sample.last_day)}. It assumes that this pace holds and that no issue is added."
    )
    columns = [Column("Confidence", "key"), Column("Finished by", "key"), Column("Days")]
    cells = [
        [
            Cell(f"{row.percent}%"),
            Cell(day_text(row.day) if row.day else "too far to say"),
            Cell(f"{row.days:,}" if row.days else ""),
        ]
        for row in outlook.dates
    ]
    return Card("forecast", "Forecast", caption, table=Table(columns, cells))
