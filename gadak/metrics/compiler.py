"""Compiling a question to one SQL statement, in which every value is bound.

The statement has three stages. For each metric, a table of `facts.py` has the rows that count.
`cells` adds those up for each figure, period and group. The last SELECT turns the cells into
columns, and fills in the periods in which nothing happened.
"""

from collections.abc import Iterator, Sequence

from gadak.jql.context import json_array
from gadak.metrics.dimensions import Dimension, label_of
from gadak.metrics.facts import FactTables
from gadak.metrics.question import Figure, Plan
from gadak.metrics.registry import ID_SEPARATOR, Metric, MetricKind
from gadak.metrics.steps import EACH_STEP, PeriodSteps
from gadak.model.caveats import MISSING_FIELDS
from gadak.model.fields import Kind
from gadak.query.lens.tables import quoted
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

OTHER = "(other)"
_OTHER = f"'{OTHER}' || {ID_SEPARATOR}"  # the separator keeps it apart from a real value
_LACKS_LOGGED_WORK = f"""SELECT 1 FROM main.source_caveats
    WHERE code = '{MISSING_FIELDS}' AND subject = 'timespent'
        AND NOT EXISTS (SELECT 1 FROM main.worklogs)"""


class MetricCompiler:
    def __init__(self, db: Reader, plan: Plan) -> None:
        self._db, self._plan, self._question = db, plan, plan.question
        self.context = jql_context(db)
        self._steps = PeriodSteps(plan.whole, [*plan.periods, *plan.earlier], self.context.bind)
        self._facts = FactTables(db, self.context, plan, self._steps)
        self._by, self._keys = list(self._facts.by.values()), list(self._facts.by)
        self._groups = [*self._keys, "item_id"] if plan.question.issues else self._keys
        self._tables = self._facts.tables  # the WITH clause, to which both classes add
        self._tables += [self._periods_table(), *self._steps.tables()]
        self._names: dict[object, str] = {}  # of the tables of facts, which figures can share
        self.reasons: dict[str, str] = {}  # why a figure may be NULL, by its name

    def custom_fields(self) -> set[str]:
        """Return the aliases of the custom fields that are grouped by or summed."""
        dimensions = [*self._by, *self._facts.summed.values()]
        return {alias for dimension in dimensions for alias in dimension.aliases}

    def in_seconds(self) -> set[str]:
        """Name the summed fields that Jira keeps in seconds."""
        summed = self._facts.summed
        return {name for name in summed if summed[name].kind is Kind.SECONDS}

    def overlapping(self) -> list[str]:
        """Name the dimensions of which an issue can have several values, as components."""
        return [name for name, by in zip(self._plan.by, self._by, strict=True) if by.is_list]

    def answer(self) -> str:
        """Return the statement whose rows are the answer."""
        plan, question = self._plan, self._question
        values = self._values()
        columns = ["p.name AS period"] if question.every else []
        for key, name, dimension in zip(self._keys, plan.by, self._by, strict=True):
            has_id = dimension.has_id or plan.top_groups is not None
            columns.append(f"{label_of(key) if has_id else key} AS {quoted(name)}")
        columns += [f"{value} AS {quoted(name)}" for name, value in values.items()]

        order = ["p.number"]
        if plan.top_groups is not None:
            order.append(f"d1 IS {_OTHER}")
        by_size = f"{len(columns) - len(values) + 1 + question.issues} DESC NULLS LAST"
        by_name = [f"{key} COLLATE NOCASE NULLS LAST" for key in self._keys]
        if not question.issues:
            order += by_name if question.every else [by_size, *by_name]
            return self._select(columns, order)
        of_issue = "(SELECT {} FROM issues_full WHERE item_id = cells.item_id)"
        columns = [f"{of_issue.format('key')} AS key", *columns]
        columns.append(f"{of_issue.format('summary')} AS summary")
        order += [*by_name, by_size, "length(item_id)", "item_id"]
        return self._select(columns, order, having="count(value) > 0")

    def ranking(self, count: int) -> str:
        """Return the statement for the groups that are largest by the first figure.

        Over several periods, their figures are added up, or averaged if they are statistics.
        """
        self._values()
        figure, keys = self._plan.figures[0], ", ".join(self._keys)
        size = f"{'total' if figure.is_zero_if_empty else 'avg'}(value) FILTER (WHERE figure = 1)"
        by_name = ", ".join(f"{key} COLLATE NOCASE NULLS LAST" for key in self._keys)
        query = f"""SELECT json_array({keys}) FROM cells GROUP BY {keys}
ORDER BY {size} DESC NULLS LAST, {by_name} LIMIT {self.context.bind(min(count, 10**9))}"""
        return self.context.statement(query, self._tables)

    def _select(self, columns: Sequence[str], order: Sequence[str], having: str = "") -> str:
        count = max(1, len(self._plan.periods))
        query = (
            "SELECT " + ",\n    ".join(columns)
            + f"\nFROM {'cells' if self._question.issues else 'grid'}"
            + f" CROSS JOIN periods p ON p.number = period % {count}"
            + f"\nGROUP BY {', '.join(['p.number', *self._groups])}"
            + (f" HAVING {having}" if having else "")
            + f"\nORDER BY {', '.join(order)}"
        )  # fmt: skip
        return self.context.statement(query, self._tables)

    def _periods_table(self) -> str:
        """List the periods. Those that `--compare` puts before them are numbered after them."""
        periods, earlier = self._plan.periods, self._plan.earlier
        rows = [
            (period.name, period.sprint_id, before and before.sprint_id, before is not None)
            for period, before in zip(periods, earlier or [None] * len(periods), strict=True)
        ]
        # A column named `sprint_id` would bring up the caveats about sprints for every metric.
        return f"""periods (number, name, sprint, sprint_before, has_before) AS MATERIALIZED (
    SELECT key, value ->> 0, value ->> 1, value ->> 2, value ->> 3
    FROM json_each({self.context.bind(json_array(rows))})
)"""

    def _facts_table(self, figure: Figure) -> str:
        """Return the name of a figure's facts, which the statistics of one metric share."""
        identity = figure.metric.name, figure.summed_field, figure.counts_issues
        if identity not in self._names:
            facts = self._facts.of_figure(figure)
            self._names[identity] = self._with_others_joined(facts, figure.metric)
        return self._names[identity]

    def _with_others_joined(self, facts: str, metric: Metric) -> str:
        """For `--top`, make one group of all the smaller ones, in which each fact counts once."""
        if self._plan.top_groups is None:
            return facts
        top = self.context.bind(json_array(self._plan.top_groups))
        keys = ", ".join(self._keys)
        is_top = f"json_array({keys}) IN (SELECT value FROM json_each({top}))"
        joined = ", ".join(f"iif({is_top}, {key}, {_OTHER}) AS {key}" for key in self._keys)
        distinct = "DISTINCT " if any(dimension.is_list for dimension in self._by) else ""
        query = f"""SELECT {distinct}item_id, at, until, identity, value, whole,
        {joined}
    FROM {facts}"""
        if metric.parts:
            query = f"""SELECT item_id, at, sum(value) AS value, whole, {keys}
    FROM ({query})
    GROUP BY item_id, at, {keys}"""
        return self._facts.add(f"{facts}_top", query)

    # The cells.

    def _cells(self, number: int, figure: Figure, facts: str) -> str:
        """Return the query that adds facts up to rows of (figure, period, value, groups)."""
        metric = figure.metric
        if metric.kind is MetricKind.ACCRUED:
            value, source = self._accrued(facts)
        elif metric.kind is MetricKind.LEVEL:
            value, source = self._level(facts, is_age=metric.statistic is not None)
        elif metric.kind is MetricKind.SPRINT and self._plan.has_sprint_periods:
            value, source = "f.value", f"""{facts} f CROSS JOIN (
        SELECT number AS period, sprint FROM periods
        UNION ALL SELECT number + {len(self._plan.periods)}, sprint_before FROM periods
    ) ON sprint = f.identity"""  # fmt: skip
        else:
            value, source = "f.value", self._steps.with_periods(facts)
        if not (self._question.issues and figure.statistic):
            total = figure.aggregate(value, "f.whole")
        elif figure.statistic == "count":  # An issue without a value is not behind it.
            total = f"nullif(count({value}), 0)"
        else:
            total = f"sum({value})"  # of the issue's one value
        # An issue has a row for each of its sprints, whether or not it counts in this figure.
        counts = " AND count(f.value)" if metric.kind is MetricKind.SPRINT else ""
        return f"""SELECT {", ".join([str(number), "period", total, *self._groups])}
    FROM {source}
    GROUP BY {", ".join(["period", *self._groups])} HAVING period IS NOT NULL{counts}"""

    def _level(self, facts: str, *, is_age: bool) -> tuple[str, str]:
        """Return a span's value at the end of a step `p`, and the rows that have that."""
        spans = self._steps.with_steps(facts, only_whose_end=True)
        if is_age:
            value = self._facts.terms.length("f.value", "p.until")
        else:
            value, spans = "f.value", self._added_up(spans, "sum(value) AS value")
        return value, f"{spans} f{EACH_STEP} AND p.ends_period"

    def _accrued(self, facts: str) -> tuple[str, str]:
        """Return the days that spans have in a step `p`, and the rows that have those."""
        steps = self._steps

        def day(time: str) -> str:
            return f"(julianday({time}) - julianday({steps.first}))"

        since, until = day(f"max(at, {steps.first})"), day(f"min(until, {steps.last})")
        spans = self._added_up(
            steps.with_steps(facts, only_whose_end=False),
            f"count(*) AS spans, sum({since}) AS starts, sum({until}) AS ends",
        )
        days = (
            f"iif(p.step = last_step, ends, spans * {day('p.until')})"
            f" - iif(p.step = first_step, starts, spans * {day('p.since')})"
        )
        # A span that begins at the very end of a step has no time in it.
        return f"nullif(round({days}, 9), 0)", f"{spans} f{EACH_STEP}"

    def _added_up(self, spans: str, totals: str) -> str:
        """Make one row of the spans that have the same groups and steps.

        Most open issues are open in every period, so this leaves few rows to repeat for each.
        """
        keys = ", ".join(["first_step", "last_step", *self._groups])
        return f"(SELECT {keys}, {totals}\n    FROM {spans}\n    GROUP BY {keys})"

    def _gap_cells(self, number: int, figure: Figure) -> Iterator[str]:
        """Mark, under the figure's negative number, where the mirror cannot tell what counts."""
        metric, gap = figure.metric, figure.metric.gap
        caveats = self.context.column("SELECT code FROM main.caveat_summary")
        if gap is None or set(gap.caveats).isdisjoint(caveats):
            return
        self.reasons[figure.name] = gap.reason
        if not figure.is_zero_if_empty or self._question.issues:
            return
        kind = MetricKind.LEVEL if metric.kind is MetricKind.LEVEL else MetricKind.ACCRUED
        spans = metric._replace(kind=kind, statistic=None, parts=None)
        facts = self._facts.of_gap(spans, gap.facts(self._facts.terms))
        yield self._cells(-number, Figure("", spans), self._with_others_joined(facts, spans))

    def _values(self) -> dict[str, str]:
        """Add the tables `cells` and `grid`, and return the SQL of each column of figures."""
        cells, values, count = [], {}, len(self._plan.periods)
        for number, figure in enumerate(self._plan.figures, 1):
            cells.append(self._cells(number, figure, self._facts_table(figure)))
            cells += self._gap_cells(number, figure)
            reason = self._why_unknowable(figure)
            if reason:
                self.reasons[figure.name] = reason
            now, before = (
                "NULL" if reason else self._value(number, figure, f"period {compared} {count}")
                for compared in ("<", ">=")
            )
            values[figure.name] = now
            if self._question.compare:
                before = f"iif(p.has_before, {before}, NULL)"
                values[f"{figure.name}_before"] = before
                values[f"{figure.name}_change"] = f"{now} - {before}"

        names = ", ".join(["figure", "period", "value", *self._groups])
        union = "\n    UNION ALL\n    ".join(cells)
        self._tables.append(f"cells ({names}) AS MATERIALIZED (\n    {union}\n)")
        if not self._question.issues:
            self._tables.append(self._grid())
        return values

    def _grid(self) -> str:
        """Add to the cells a blank one for each period and group, so that each has a row."""
        groups = f"SELECT DISTINCT {', '.join(self._keys)} FROM cells"
        if len(self._by) == 1 and self._by[0].member_count and self._plan.top_groups is None:
            groups += f" UNION SELECT * FROM ({self._members_with_issues(self._by[0])})"
        blanks = ", ".join(["NULL", "number", "NULL", *self._keys])
        source = f"periods LEFT JOIN ({groups})" if self._keys else "periods"
        return f"grid AS (\n    SELECT * FROM cells UNION ALL SELECT {blanks} FROM {source}\n)"

    def _members_with_issues(self, group: Dimension) -> str:
        """Return the query for a group's members that have any of the selected issues.

        One that was idle in the periods gets a 0. One that is not selected must not seem idle.
        """
        return f"""SELECT DISTINCT {group.value} AS member FROM issues_full i
        WHERE {self._question.selection.condition(self.context)} AND member IS NOT NULL
        LIMIT {self.context.bind(group.member_count)}"""

    def _value(self, number: int, figure: Figure, in_period: str) -> str:
        value = f"max(value) FILTER (WHERE figure = {number} AND {in_period})"
        if not figure.is_zero_if_empty or self._question.issues:
            return value
        zero = self._facts.zero(figure)
        if figure.name not in self.reasons:
            return f"coalesce({value}, {zero})"
        gaps = f"count(value) FILTER (WHERE figure = -{number} AND {in_period})"
        return f"coalesce({value},\n        iif({gaps}, NULL, {zero}))"

    def _why_unknowable(self, figure: Figure) -> str | None:
        """Say why the mirror has nothing at all from which to tell this figure."""
        context = self.context
        if summed := self._facts.summed.get(figure.summed_field or ""):
            query = f"SELECT 1 FROM main.issues_full i WHERE {summed.value} IS NOT NULL LIMIT 1"
            if not self._db.execute(query, context.params).fetchone():
                return f"no issue has a value for {figure.summed_field}"
        if figure.metric.kind is MetricKind.SPRINT and not context.rows(
            "SELECT 1 FROM main.sprints"
        ):
            return "the mirror has no sprints"
        if figure.metric.name == "logged_hours" and context.rows(_LACKS_LOGGED_WORK):
            return "the imported files leave out the time spent"
        return None
