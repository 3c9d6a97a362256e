"""One box of the report, as data, and the pieces that several boxes are made of."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from gadak.charts.model import Axis, Chart, Tick, day_text, spaced_ticks
from gadak.metrics.periods import Period
from gadak.report.sources import CitedRows

MAX_TICKS = 7


class CardColumn(NamedTuple):
    title: str
    style: str = "number"  # its classes in the style sheet; `optional` hides it on a phone


class Cell(NamedTuple):
    text: str
    url: str | None = None
    badge: str = ""  # a word of warning under the text


class CardTable(NamedTuple):
    columns: Sequence[CardColumn]
    rows: Sequence[Sequence[Cell]]


class Card(NamedTuple):
    """With neither a chart nor a table, the caption says why there is nothing to show."""

    id: str
    title: str
    caption: str
    sources: Sequence[CitedRows] = ()
    chart: Chart | None = None
    table: CardTable | None = None
    cut: str = ""  # says that only some of the rows are shown

    @property
    def is_empty(self) -> bool:
        return self.chart is None and self.table is None


def unknown(reason: str) -> str:
    return f"Unknown, because {reason}."


def cut_note(text: str, shown: Sequence[object], rows: Sequence[object]) -> str:
    """Fill in how many rows are shown, and of how many, unless all are."""
    return text.format(f"{len(shown):,}", f"{len(rows):,}") if len(shown) < len(rows) else ""


def days_text(period: Period) -> str:
    first, last = day_text(period.since.date()), day_text(period.last_day)
    return first if first == last else f"{first} to {last}"


def day_axis(days: Sequence[date]) -> Axis:
    """Make an axis with a position for each of these days."""
    texts = [_tick_text(day, (days[-1] - days[0]).days) for day in days]
    return Axis([day_text(day) for day in days], spaced_ticks(texts, MAX_TICKS))


def day_ticks(first: date, length: float) -> list[Tick]:
    """Return the ticks of an axis whose positions are the days since `first`."""
    offsets = range(0, ceil(length), ceil(length / (MAX_TICKS - 1)))
    return [Tick(offset, _tick_text(first + timedelta(offset), length)) for offset in offsets]


def _tick_text(day: date, days_on_axis: float) -> str:
    return f"{day:%b %Y}" if days_on_axis > 365 else f"{day.day} {day:%b}"
