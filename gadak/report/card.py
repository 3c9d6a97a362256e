"""One box of the report, as data, and the pieces that several boxes are made of."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from gadak.charts.model import Axis, Chart, day_text, spaced_ticks
from gadak.metrics.periods import Period
from gadak.report.sources import Source

MAX_TICKS = 7
YEAR = timedelta(days=365)


class Column(NamedTuple):
    title: str
    style: str = "number"  # its classes in the style sheet; `optional` hides it on a phone


class Cell(NamedTuple):
    text: str
    url: str | None = None
    badge: str = ""  # a word of warning under the text


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


class Card(NamedTuple):
    """With neither a chart nor a table, the caption says why there is nothing to show."""

    id: str
    title: str
    caption: str
    sources: Sequence[Source] = ()
    chart: Chart | None = None
    table: Table | None = None
    cut: str = ""  # says that only some of the rows are shown

    @property
    def is_empty(self) -> bool:
        return self.chart is None and self.table is None


def unknown(reason: str) -> str:
    return f"Unknown, because {reason}."


def cut_note(text: str, shown: Sequence[object], rows: Sequence[object]) -> str:
    """Fill in how many rows are shown, and of how many, unless all are."""
    return text.format(f"{len(shown):,}", f"{len(rows):,}") if len(shown) < len(rows) else ""


def tick_text(day: date, whole: Period) -> str:
    return f"{day:%b %Y}" if whole.until - whole.since > YEAR else f"{day.day} {day:%b}"


def days_text(period: Period) -> str:
    first, last = day_text(period.since.date()), day_text(period.last_day)
    return first if first == last else f"{first} to {last}"


def day_axis(days: Sequence[date], whole: Period) -> Axis:
    ticks = spaced_ticks([tick_text(day, whole) for day in days], MAX_TICKS)
    return Axis([day_text(day) for day in days], ticks)
