"""The SQL that finds the periods in which a fact lies, however many periods there are.

Periods can overlap, as sprints and the periods of `--compare` do. So time is cut at every period's
start and end into steps, which do not overlap, and each period is a run of steps. SQLite indexes a
temporary result only for equality, so a time finds its step through its day.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from gadak.base import times
from gadak.jql.context import json_array
from gadak.metrics.periods import Period


class PeriodSteps:
    """The steps of some periods. A period's number is its place in the list."""

    def __init__(
        self, whole: Period, periods: Sequence[Period | None], bind: Callable[[str], str]
    ) -> None:
        ends = {
            number: (times.stamp(period.since), times.stamp(period.until))
            for number, period in enumerate(periods)
            if period
        }
        pairs = list(ends.values()) or [(times.stamp(whole.since), times.stamp(whole.until))]
        cuts = sorted({cut for pair in pairs for cut in pair})
        self.period_ends = sorted({until for _, until in pairs})
        self.first, self.last = bind(cuts[0]), bind(cuts[-1])
        self.first_end = bind(self.period_ends[0])
        self._count = len(cuts) - 1

        places = {cut: place for place, cut in enumerate(cuts)}
        periods_of: dict[int, list[tuple[int | None, bool]]] = {}
        for number, (since, until) in ends.items():
            for step in range(places[since], places[until]):
                periods_of.setdefault(step, []).append((number, cuts[step + 1] == until))
        rows = [
            (step, since, until, number, ends_period)
            for step, (since, until) in enumerate(pairwise(cuts))
            for number, ends_period in periods_of.get(step, [(None, False)])
        ]
        self._are_periods = all(row[0] == row[3] for row in rows)
        self._rows = bind(json_array(rows))

    def tables(self) -> list[str]:
        """Return the entries of a WITH clause that the other methods' SQL reads."""
        steps = f"""steps (step, since, until, period, ends_period) AS MATERIALIZED (
    SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4
    FROM json_each({self._rows})
)"""
        days = """step_days (day, step, since, until) AS MATERIALIZED (
    SELECT DISTINCT date(since), step, since, until FROM steps
    UNION ALL
    SELECT date(day, '+1 day'), step, since, until FROM step_days WHERE day < date(until)
)"""
        return [steps, days] if self._count > 1 else [steps]

    def with_periods(self, facts: str) -> str:
        """Return a FROM clause with each fact `f` once for every `period` that it lies in."""
        step = self._look_up("f.at", "d.since <= f.at AND f.at < d.until")
        if self._are_periods:
            return f"{_with_columns(facts, f'{step} AS period')} f"
        return f"{_with_columns(facts, f'{step} AS step')} f CROSS JOIN steps USING (step)"

    def with_steps(self, spans: str, *, only_whose_end: bool) -> str:
        """Return a subquery that adds `first_step` and `last_step` to each span.

        They are the steps that it touches, or with `only_whose_end` those whose end it includes.
        """
        first, last = map(self._first_to_end_from, ("f.at", "f.until"))
        last = f"{last} - 1" if only_whose_end else f"min({last}, {self._count - 1})"
        return _with_columns(spans, f"{first} AS first_step,\n        {last} AS last_step")

    def includes_an_end(self, at: str, until: str) -> str:
        """Return the condition that a span which overlaps the steps includes the end of one."""
        if self._count == 1:
            return f"{until} > {self.last}"
        end = self._look_up(at, f"d.since < {at} AND {at} <= d.until", "until")
        return f"({at} <= {self.first_end} OR {until} > {end})"

    def _first_to_end_from(self, time: str) -> str:
        """Return the first step that ends at or after a time, or else the number of steps."""
        within = self._look_up(time, f"d.since < {time} AND {time} <= d.until")
        return f"iif({time} > {self.last}, {self._count}, iif({time} > {self.first}, {within}, 0))"

    def _look_up(self, time: str, condition: str, column: str = "step") -> str:
        if self._count == 1:
            return "0"
        is_on_day = f"d.day = substr({time}, 1, 10)"
        return f"(SELECT d.{column} FROM step_days d WHERE {is_on_day} AND {condition})"


def _with_columns(table: str, columns: str) -> str:
    # The LIMIT keeps SQLite from merging this into the outer query, and computing it many times.
    return f"(SELECT *, {columns}\n        FROM {table} f LIMIT -1)"


# Repeats a row `f` for each step `p` from its `first_step` to its `last_step`. The array has one 0
# for each of them.
EACH_STEP = """
    CROSS JOIN json_each(
        '[' || replace(hex(zeroblob(last_step - first_step)), '00', '0,') || '0]') n
    CROSS JOIN steps p ON p.step = first_step + n.key AND first_step <= last_step"""
