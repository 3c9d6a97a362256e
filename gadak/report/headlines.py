"""The figures at the top of the report, each with its change against the period before."""

from typing import NamedTuple

from gadak.charts.model import number_text
from gadak.metrics.periods import Period, period_before
from gadak.report.sources import CitedRows, Row, Sources

_METRICS = "created,throughput,discarded,cycle_time,cycle_time:p85,wip,reopened"
_LEAD_TIMES = "lead_time,lead_time:p85"


class HeadlineFigure(NamedTuple):
    label: str
    value: float | None  # None if it is unknown, and then `note` says why
    before: float | None
    note: str
    is_days: bool = False

    @property
    def text(self) -> str:
        if self.value is None:
            return number_text(None)
        return amount(self.value, "days") if self.is_days else number_text(self.value)

    @property
    def change(self) -> str:
        if self.value is None:
            return ""
        if self.before is None:
            return "no earlier figure"
        # From the figures as they are shown, so that the three numbers add up.
        change = round(round(self.value, 1) - round(self.before, 1), 1)
        if not change:
            return "no change"
        arrow = "▲" if change > 0 else "▼"
        return f"{arrow} {number_text(abs(change))}, from {number_text(self.before)}"


class Totals:
    """The figures of the whole period, which the headlines show and the cards refer to."""

    def __init__(self, sources: Sources, stale_days: float) -> None:
        self._sources, self.stale_days = sources, stale_days
        self.sources = [sources.ask(_METRICS, compare=sources.is_compared)]
        self.figures: Row = self.sources[0].rows[0]
        self.has_history = self.figures["reopened"] is not None or sources.has_history
        # Lead time needs no history, so it stands in where no cycle time is known.
        self.duration = "cycle_time"
        if self.figures["cycle_time"] is None and self.figures["throughput"] != 0:
            self.duration = "lead_time"
            self.sources.append(sources.ask(_LEAD_TIMES, compare=sources.is_compared))
            self.figures = self.figures | self.sources[-1].rows[0]
        self.place = "column" if sources.board_id else "status"
        self.ages = sources.ask("age,status_age", by=[self.place], issues=True)

    def why_unknown(self, name: str) -> str | None:
        """Say why a figure is NULL, unless that is only because there is nothing to measure."""
        is_empty = name.startswith(self.duration) and self.figures["throughput"] == 0
        if self.figures[name] is not None or (is_empty and self.has_history):
            return None
        return next(filter(None, (each.why_unknown(name) for each in self.sources)), None)

    def is_stale(self, row: Row) -> bool:
        return row["status_age"] is not None and row["status_age"] > self.stale_days

    def headlines(self) -> list[HeadlineFigure]:
        figures, duration = self.figures, self.duration
        discarded, slow = figures["discarded"], figures[f"{duration}_p85"]
        return [
            self._headline("Created", "created", "issues in the period"),
            self._headline(
                "Delivered",
                "throughput",
                f"and {discarded:,} discarded" if discarded else "issues in the period",
            ),
            self._headline(
                f"Median {duration.replace('_', ' ')}",
                duration,
                "nothing to measure" if slow is None else f"85% within {amount(slow, 'days')}",
            )._replace(is_days=True),
            self._headline("In progress", "wip", "at the period's end"),
            self._stale(),
            self._headline("Reopens", "reopened", "moves out of done"),
        ]

    def _headline(self, label: str, name: str, note: str) -> HeadlineFigure:
        if reason := self.why_unknown(name):
            note = f"unknown: {reason}"
        return HeadlineFigure(label, self.figures[name], self.figures.get(f"{name}_before"), note)

    def _stale(self) -> HeadlineFigure:
        now = self._count_stale(self.figures["wip"], self.ages)
        if now is None:
            reason = self.ages.why_unknown("status_age")
            return HeadlineFigure("Stale in progress", None, None, f"unknown: {reason}")
        before = self.figures.get("wip_before")
        if before:
            ages = self._sources.ask("status_age", self.period_before, issues=True)
            before = self._count_stale(before, ages)
        note = f"idle over {amount(self.stale_days, 'days')}"
        return HeadlineFigure("Stale in progress", now, before, note)

    def _count_stale(self, wip: int | None, ages: CitedRows) -> int | None:
        is_known = wip == 0 or any(row["status_age"] is not None for row in ages.rows)
        return sum(map(self.is_stale, ages.rows)) if is_known else None

    @property
    def period_before(self) -> Period:
        return period_before(self._sources.period)


def amount(value: float, nouns: str) -> str:
    """Write a figure with its noun, as in `1 day` or `6.2 days`."""
    number = number_text(value)
    return f"{number} {nouns.removesuffix('s') if number == '1' else nouns}"
