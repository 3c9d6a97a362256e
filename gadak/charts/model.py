"""A chart as data. Everything is decided here or before, so that the renderers only draw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from math import ceil
from typing import NamedTuple

# Each colour on a light and on a dark page. The first six are from Okabe and Ito's palette, and the
# next two from Paul Tol's. Both were made for readers with any common kind of colour blindness.
COLORS = {
    "blue": ("#0072b2", "#3d9be0"),
    "orange": ("#e69f00", "#e69f00"),
    "green": ("#009e73", "#1fb589"),
    "red": ("#d55e00", "#ef7524"),
    "sky": ("#56b4e9", "#a3d8f7"),
    "pink": ("#cc79a7", "#d98cb7"),
    "indigo": ("#332288", "#7061d6"),
    "sand": ("#ddcc77", "#eee3a8"),
    "grey": ("#a6b1c2", "#66748a"),
    "ink": ("#444d5c", "#c3cad6"),
}
SERIES_COLORS = tuple(COLORS)[:8]
MAX_TICKS = 13


class Mark(StrEnum):
    LINE = "line"
    BAR = "bar"
    AREA = "area"  # the areas of a panel stack, the first at the bottom
    BAND = "band"  # the range from `lows` to `values`
    DOTS = "dots"


class Tick(NamedTuple):
    position: float
    text: str


@dataclass(frozen=True)
class Axis:
    """The axis of periods or categories. Its positions are 0, 1, 2 and so on, one for each label.

    For a continuous axis, give `span` and `ticks`, and give each series its own `positions`.
    """

    labels: Sequence[str] = ()
    ticks: Sequence[Tick] | None = None  # by default, one for each label
    span: tuple[float, float] | None = None
    title: str = ""
    cut_short: Collection[float] = ()  # the positions of partial periods, which are drawn paler

    def shown_ticks(self) -> Sequence[Tick]:
        if self.ticks is None:
            return [Tick(*each) for each in enumerate(self.labels)]
        return self.ticks


@dataclass(frozen=True)
class Series:
    name: str
    mark: Mark
    color: str  # a key of `COLORS`
    values: Sequence[float | None]  # None is a gap
    positions: Sequence[float] | None = None  # by default 0, 1, 2 and so on
    lows: Sequence[float | None] = ()  # for a band
    stack: str | None = None  # bars with the same one stand on each other, and others side by side
    is_dashed: bool = False
    marker: str | None = None  # on a line or for dots: circle, square, triangle or diamond
    details: Sequence[str] = ()  # for each value, what its tooltip adds; a dot's has only this
    urls: Sequence[str | None] = ()  # for each dot, where it leads

    def shown_positions(self) -> Sequence[float]:
        return range(len(self.values)) if self.positions is None else self.positions


@dataclass(frozen=True)
class ReferenceLine:
    """A reference line at a value. The legend names it, unless its name is empty."""

    name: str
    value: float
    color: str = "ink"
    is_dashed: bool = True
    is_on_axis: bool = False  # `value` is a position on the chart's axis, such as today
    span: tuple[float, float] | None = None  # the positions between which it runs; by default all


@dataclass(frozen=True)
class Panel:
    """Series that have one unit, and so share a scale."""

    unit: str  # the title of the scale
    series: Sequence[Series]
    rules: Sequence[ReferenceLine] = ()
    title: str = ""  # tells the panels of a chart apart
    log_floor: float | None = None  # makes the scale logarithmic; lower values are drawn at it
    shows_values: bool = False  # each bar, or each stack of bars, has its value written at its end

    @property
    def has_legend(self) -> bool:
        """A series needs no name where the title and the unit say what it is."""
        return any(series.name for series in self.series) or any(rule.name for rule in self.rules)

    def end_labels(self) -> list[tuple[int, int, str]]:
        """Return what `shows_values` writes: the series and index of the bar, and the text."""
        stacks: dict[object, list[int]] = {}
        for number, series in enumerate(self.series):
            if self.shows_values and series.mark is Mark.BAR:
                stacks.setdefault(series.stack or number, []).append(number)
        labels = []
        for members in stacks.values():
            parts = zip(*(self.series[number].values for number in members), strict=True)
            for index, values in enumerate(parts):
                known = {n: v for n, v in zip(members, values, strict=True) if v is not None}
                total = sum(known.values()) if known else None
                labels.append((max(known, default=members[0]), index, number_text(total)))
        return labels


@dataclass(frozen=True)
class Chart:
    title: str
    axis: Axis
    panels: Sequence[Panel]
    subtitle: str = ""  # which issues, and when
    notes: Sequence[str] = ()  # caveats, and whatever was left out
    is_horizontal: bool = False  # the axis runs down the left side, which suits long names

    def span(self) -> tuple[float, float]:
        """Return the ends of the axis. Lines and areas reach the edges, and bars need room."""
        if self.axis.span:
            return self.axis.span
        last = len(self.axis.labels) - 1
        marks = {series.mark for panel in self.panels for series in panel.series}
        needs_room = last < 1 or marks & {Mark.BAR, Mark.DOTS}
        return (-0.5, last + 0.5) if needs_room else (0, last)


Cell = Sequence[tuple[str, str | None]]  # one text or several keys, each with where it leads


@dataclass(frozen=True)
class Table:
    title: str
    names: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    numeric: Collection[int]  # the columns that are aligned to the right
    subtitle: str = ""
    notes: Sequence[str] = ()


class Headline(NamedTuple):
    label: str
    value: str
    unit: str
    change: str  # against the period before; empty if that is not known


@dataclass(frozen=True)
class Headlines:
    """A few figures that have no breakdown, and so need no chart."""

    title: str
    headlines: Sequence[Headline]
    subtitle: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class TextAnswer:
    """An answer in lines of text, as a forecast is."""

    title: str
    text: str
    subtitle: str = ""
    notes: Sequence[str] = ()
    chart: Chart | None = None  # drawn above the text


Shown = Chart | Table | Headlines | TextAnswer


def number_text(value: float | None) -> str:
    """Write a figure to one decimal, or to two digits if that would make it look like 0."""
    if value is None:
        return "\N{EN DASH}"
    return f"{value:.2g}" if 0 < abs(value) < 0.1 else f"{value:,.1f}".removesuffix(".0")


def day_text(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def spaced_ticks(texts: Sequence[str], most: int = MAX_TICKS) -> list[Tick]:
    """Return evenly spaced ticks for periods. The last period always has one."""
    step = max(1, ceil(len(texts) / most))
    return [Tick(n, texts[n]) for n in range((len(texts) - 1) % step, len(texts), step)]
