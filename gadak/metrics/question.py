"""A question about metrics, as it was typed, and the checks that need no mirror."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gadak.base.errors import UsageError
from gadak.base.wording import did_you_mean
from gadak.metrics.periods import Period
from gadak.metrics.registry import DAYS, ISSUES, METRICS, Metric, MetricKind
from gadak.metrics.selection import Selection

MAX_DIMENSIONS = 3
MAX_FIGURES = 30

STATISTICS = {"median": "median({})", "mean": "avg({})", "sum": "sum({})", "count": "count({})"}
_PERCENTILE = re.compile(r"p(100|\d\d?(?:\.\d+)?)", re.ASCII)
# Words that people and agents try, which are not close in spelling to the metric that they mean.
_OTHER_WORDS = {
    **dict.fromkeys(("done", "finished", "resolved", "closed", "delivered"), "throughput"),
    **dict.fromkeys(("backlog", "unresolved", "count"), "open"),
    **dict.fromkeys(("points", "story_points"), "throughput:story_points"),
    "in_progress": "wip",
    "resolution_time": "lead_time",
    "time_spent": "logged_hours",
}


class Figure(NamedTuple):
    """One column of an answer: a metric, and what follows its colon."""

    name: str  # the column's
    metric: Metric
    statistic: str | None = None  # a key of `STATISTICS`, or a percentile such as `p85`
    summed_field: str | None = None  # as typed; it is summed in place of counting
    counts_issues: bool = False  # for a sprint metric, in place of the estimate

    def aggregate(self, value: str, whole: str) -> str:
        """Return the SQL that makes the figure from the values of its facts."""
        if self.metric.kind is MetricKind.RATIO:
            return f"100 * sum({value}) / sum({whole})"
        if self.statistic is None or self.statistic in STATISTICS:
            return STATISTICS[self.statistic or "sum"].format(value)
        return f"nearest_rank({value}, {self.statistic.removeprefix('p')})"

    @property
    def is_zero_if_empty(self) -> bool:
        return self.metric.kind is not MetricKind.RATIO and self.statistic in (None, "sum", "count")


@dataclass(frozen=True)
class Question:
    """The options of `gadak metric`. `--as-of` is not among them, since the reader applies it."""

    metrics: Sequence[str]  # each is NAME or NAME:X, or several of those between commas
    by: Sequence[str] = ()
    every: str | None = None
    since: str | None = None
    until: str | None = None
    selection: Selection = Selection()  # noqa: RUF009 (it is immutable)
    top: int | None = None
    from_status: str | None = None
    to_status: str | None = None
    queues: Sequence[str] = ()  # in-progress statuses that `flow_efficiency` counts as waiting
    work_hours: bool = False
    compare: bool = False
    issues: bool = False

    def figures(self) -> list[Figure]:
        """Read the metrics, and refuse an option that would mean nothing for them."""
        figures = list(
            {each.name: each for each in map(_read_figure, split_names(self.metrics))}.values()
        )
        if not figures:
            raise UsageError("Name a metric, such as throughput. `gadak metric` lists them.")
        if len(figures) > MAX_FIGURES:
            raise UsageError(f"One question may ask for {MAX_FIGURES} metrics at most.")
        self._check_options([figure.metric for figure in figures])
        return figures

    def dimension_names(self) -> list[str]:
        names = list({name.casefold(): name for name in split_names(self.by)}.values())
        if len(names) > MAX_DIMENSIONS:
            raise UsageError(f"--by takes up to {MAX_DIMENSIONS} names, not {len(names)}.")
        return names

    def _check_options(self, metrics: Sequence[Metric]) -> None:
        names = {metric.name for metric in metrics}
        if (self.from_status, self.to_status) != (None, None) and "cycle_time" not in names:
            raise UsageError("--from and --to apply to cycle_time only.")
        if self.queues and "flow_efficiency" not in names:
            raise UsageError("--queues applies to flow_efficiency only.")
        if self.work_hours:
            if accrued := [metric.name for metric in metrics if metric.kind is MetricKind.ACCRUED]:
                raise UsageError(
                    f"{accrued[0]} counts calendar days. For working hours, try blocked_time:sum"
                    " or time_in_status:sum."
                )
            if not any(
                metric.unit == DAYS or metric.kind is MetricKind.RATIO for metric in metrics
            ):
                raise UsageError("--work-hours applies to durations, such as cycle_time.")
        if self.top is not None and self.top < 1:
            raise UsageError(f"--top takes a number from 1 up, not {self.top}.")
        if self.top is not None and not self.dimension_names():
            raise UsageError("--top needs --by, as in --by assignee --top 5.")
        if self.issues and self.compare:
            raise UsageError("Choose one of --issues and --compare.")


class Plan(NamedTuple):
    """A question with its periods worked out."""

    question: Question
    figures: Sequence[Figure]
    by: Sequence[str]
    whole: Period
    periods: Sequence[Period]
    earlier: Sequence[Period | None] = ()  # for `--compare`: the period before each one
    is_now: bool = False  # every period ends with the last instant that the reader shows
    top_groups: Sequence[str] | None = None  # as `Compiler.ranking` gives them

    @property
    def has_sprint_periods(self) -> bool:
        return any(period.sprint_id for period in self.periods)


def split_names(texts: Iterable[str]) -> list[str]:
    """Read names that are repeated, or stand between commas."""
    return [name for text in texts for part in text.split(",") if (name := part.strip())]


def _read_figure(typed: str) -> Figure:
    name, _, argument = (part.strip() for part in typed.partition(":"))
    metric = _find_metric(name)
    if not argument:
        return Figure(metric.name, metric, metric.statistic)
    word = argument.lower()
    column = f"{metric.name}_{word}"
    if metric.statistic:
        if word not in STATISTICS and not _PERCENTILE.fullmatch(word):
            word = {"avg": "mean", "average": "mean", "max": "p100", "min": "p0"}.get(word, word)
            advice = did_you_mean(word, [*STATISTICS, "p85", "p100", "p0"])
            raise UsageError(
                f"{metric.name} takes {', '.join(STATISTICS)} or a percentile such as p85,"
                f" not {argument}. {advice}".strip()
            )
        return Figure(column, metric, word)
    if metric.kind is MetricKind.SPRINT:
        if word != ISSUES:
            raise UsageError(
                f"{metric.name} is in the board's own estimate. To count issues, write"
                f" {metric.name}:issues."
            )
        return Figure(column, metric, counts_issues=True)
    if not metric.is_count:
        raise UsageError(f"{metric.name} takes nothing after a colon. It is in {metric.unit}.")
    if word in STATISTICS or _PERCENTILE.fullmatch(word):
        raise UsageError(
            f"{metric.name} is a count, so it has no {word}. After the colon it takes a number"
            f" field to sum, as in {metric.name}:story_points."
        )
    return Figure(f"{metric.name}_{argument}", metric, summed_field=argument)


def _find_metric(typed: str) -> Metric:
    name = re.sub(r"[-\s]+", "_", typed.lower())
    if name not in METRICS:
        advice = did_you_mean(name, METRICS, "`gadak metric` lists them.")
        if name in _OTHER_WORDS:
            advice = f"Did you mean {_OTHER_WORDS[name]}?"
        raise UsageError(f"There is no metric named {typed}. {advice}")
    return METRICS[name]
