"""Compiling a question to one SQL statement, in which every value is bound.

The statement has three stages. For each metric, a table `NAME_facts` has the rows that count, with
their dimensions as `d1` to `d3`. `cells` adds those up for each period, group and figure. The last
SELECT turns the cells into columns, and fills in the periods in which nothing happened.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gadak.base.errors import UsageError
from gadak.jql.context import TRUE, Context, complement, json_array
from gadak.metrics.dimensions import LIMITS, Dimension, Dimensions, label_of
from gadak.metrics.past import SAMPLED, PastValues, sampled_table
from gadak.metrics.periods import Period
from gadak.metrics.question import Figure, Question
from gadak.metrics.registry import ID_SEPARATOR, NEVER, Facts, Kind, Metric
from gadak.metrics.steps import EACH_STEP, Steps
from gadak.metrics.terms import terms_of
from gadak.query.lens.tables import quoted
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

OTHER = "(other)"
_OTHER = f"'{OTHER}' || {ID_SEPARATOR}"  # the separator keeps it apart from a real value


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


class Compiler:
    def __init__(self, db: Reader, plan: Plan) -> None:
        self._db, self._plan, self._question = db, plan, plan.question
        self.context = jql_context(db)
        self._board_id = plan.question.selection.board_id(db)
        self._terms = terms_of(db, self.context, plan.question, self._board_id)
        self._steps = Steps(plan.whole, [*plan.periods, *plan.earlier], self.context.bind)
        self._by, self._summed = self._dimensions(self.context)
        self._filter = plan.question.selection.filter(self.context)
        self._keys = [f"d{n}" for n in range(1, len(self._by) + 1)]
        self._groups = [*self._keys, "item_id"] if plan.question.issues else self._keys
        self._tables = [self._periods_table(), *self._steps.tables()]
        self._names: dict[object, str] = {}  # of the tables of facts, which figures can share
        self.reasons: dict[str, str] = {}  # why a figure may be NULL, by its name
        self._check_own_dimensions()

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
        """Return the statement for the groups that are largest by the first figure."""
        first = next(iter(self._values().values()))
        keys = [f"{key} COLLATE NOCASE NULLS LAST" for key in self._keys]
        columns = [f"json_array({', '.join(self._keys)})"]
        order = [f"{first} DESC NULLS LAST", *keys]
        return f"{self._select(columns, order)} LIMIT {self.context.bind(min(count, 10**9))}"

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
        return f"""periods (number, name, sprint_id, sprint_before, has_before) AS MATERIALIZED (
    SELECT key, value ->> 0, value ->> 1, value ->> 2, value ->> 3
    FROM json_each({self.context.bind(json_array(rows))})
)"""

    # The dimensions.

    def _dimensions(self, context: Context) -> tuple[list[Dimension], dict[str, Dimension]]:
        """Return the dimensions to group by, and the number fields to sum, by their names."""
        figures = self._plan.figures
        known = Dimensions(context, self._db.setting("groups") or {}, self._board_id)
        has_author = any(_own_dimension(figure.metric) == "author" for figure in figures)
        by = [
            Dimension("NULL", has_id=True, meaning="author")
            if has_author and name.casefold() == "author"
            else known.to_group_by(name)
            for name in self._plan.by
        ]
        fields = [figure.summed_field for figure in figures if figure.summed_field]
        return by, {name: known.to_sum(name) for name in fields}

    def _check_own_dimensions(self) -> None:
        """Refuse a dimension that would mean one thing in one column, and another in the next."""
        metrics = [figure.metric for figure in self._plan.figures]
        for meaning in {dimension.meaning for dimension in self._by} & {"author", "status"}:
            owners = [metric for metric in metrics if _own_dimension(metric) == meaning]
            for other in metrics if owners else ():
                if other not in owners and (meaning == "author" or other.kind is not Kind.LEVEL):
                    raise UsageError(
                        f"--by {meaning} does not mean the same for {owners[0].name} and"
                        f" {other.name}. Ask for them one at a time."
                    )

    def _sampled(self, context: Context) -> tuple[str, list[str]]:
        """Return what a level must look up at each period's end: the filter, and some values."""
        by, summed = self._dimensions(context)
        values = [each.value for each in (*by, *summed.values()) if each.timeline is None]
        return self._question.selection.filter(context), values

    def _as_it_was(self, past: PastValues, dimension: Dimension) -> str:
        if dimension.timeline:
            return past.value(dimension.timeline, dimension.value)
        if self._plan.is_now:
            return dimension.value
        values = [each for each in (*self._by, *self._summed.values()) if each.timeline is None]
        return f"{self._sampled_row(past)}.v{values.index(dimension)}"

    def _sampled_row(self, past: PastValues) -> str:
        if SAMPLED not in self._names:
            ends = self._steps.period_ends
            self._tables.append(sampled_table(self._db, self.context, ends, self._sampled))
            self._names[SAMPLED] = SAMPLED
        return past.row(SAMPLED)

    # The facts.

    def _add_table(self, name: str, query: str) -> str:
        taken = {table.partition(" ")[0] for table in self._tables}
        name = next(each for n in range(1, 999) if (each := _numbered(name, n)) not in taken)
        self._tables.append(f"{name} AS MATERIALIZED (\n    {query}\n)")
        return name

    def _facts_table(self, figure: Figure) -> str:
        metric = figure.metric
        identity = metric.name, figure.summed_field, figure.counts_issues
        if identity not in self._names:
            facts = metric.facts(self._terms)
            if figure.counts_issues:
                facts = facts._replace(value=f"iif({facts.value} IS NULL, NULL, 1)")
            summed = self._summed.get(figure.summed_field or "")
            name = self._add_table(f"{metric.name}_facts", self._facts(metric, facts, summed))
            if metric.parts and (key := self._own_key(metric)):
                name = self._divided(metric, name, key)
            self._names[identity] = self._with_others_joined(name, metric)
        return self._names[identity]

    def _facts(self, metric: Metric, facts: Facts, summed: Dimension | None = None) -> str:
        """Select the facts that lie within the periods and belong to the selected issues."""
        steps, selection = self._steps, self._question.selection
        is_level = metric.kind is Kind.LEVEL
        first = steps.first_end if is_level else steps.first  # a level is read only at the ends
        past = PastValues(first, steps.last)

        def read(dimension: Dimension) -> str:
            return self._as_it_was(past, dimension) if is_level else dimension.value

        columns, lists = [], []
        for key, dimension in zip(self._keys, self._by, strict=True):
            is_own = metric.own_dimension and key == self._own_key(metric)
            value = metric.own_dimension[1] if metric.own_dimension and is_own else read(dimension)
            if dimension.is_list:
                lists.append(f"LEFT JOIN json_each({value}) {key}_member")
                value = f"{key}_member.value"
            columns.append(f"{value} AS {key}")

        limits = selection.field_limits(self.context, metric.level, lambda name: read(LIMITS[name]))
        conditions = [facts.where, *limits]
        if facts.ends_with_the_work:
            # Most of an old site's issues were finished long ago, which this tells at once.
            is_over = f"i.resolved_at < {first} AND i.resolved_at = i.status_changed_at"
            conditions.insert(0, complement(is_over))
        if self._filter != TRUE and is_level and not self._plan.is_now:
            self._sampled_row(past)
        else:
            conditions.append(self._filter)
        value = f"coalesce({read(summed)}, 0)" if summed else facts.value

        at, until = facts.at, "NULL"
        if facts.until:
            end = f"coalesce({facts.until}, {NEVER})"
            within = f"{at} <= {steps.last} AND {end} > {first}"
            at, until = (past.since(at), past.until(end)) if is_level else (at, end)
            conditions.append(f"{at} < {until}")
        else:  # A sprint that is itself a period closes at that period's end.
            before = "<=" if self._is_by_sprint(metric) else "<"
            within = f"{at} >= {steps.first} AND {at} {before} {steps.last}"
        columns = [
            f"i.item_id, {at} AS at, {until} AS until, {facts.identity or 'NULL'} AS identity",
            f"{value} AS value, {facts.whole or 'NULL'} AS whole",
            *columns,
        ]
        # Two members of a list can have one name, as after a move to another project.
        lines = [
            f"SELECT {'DISTINCT ' if lists else ''}" + ",\n        ".join(columns),
            "FROM issues_full i",
            *past.joins,
            *filter(None, [facts.join]),
            *lists,
            "WHERE "
            + "\n        AND ".join([within, *(each for each in conditions if each != TRUE)]),
        ]
        return "\n    ".join(lines)

    def _own_key(self, metric: Metric) -> str | None:
        """Return the column of the dimension that the metric takes from its facts, if any."""
        pairs = zip(self._keys, self._by, strict=True)
        return next((key for key, each in pairs if each.meaning == _own_dimension(metric)), None)

    def _is_by_sprint(self, metric: Metric) -> bool:
        return metric.kind is Kind.SPRINT and any(each.sprint_id for each in self._plan.periods)

    def _divided(self, metric: Metric, facts: str, key: str) -> str:
        """Replace each issue's duration by one row for every part that any of the issues has."""
        assert metric.parts
        issues = f"(SELECT DISTINCT item_id FROM {facts} WHERE value IS NOT NULL)"
        parts = f"{facts}_parts"
        query = metric.parts(self._terms, issues)
        self._tables.append(f"{parts} (item_id, part, value) AS MATERIALIZED (\n    {query}\n)")
        keys = (f"every.part AS {key}" if each == key else each for each in self._keys)
        query = f"""SELECT f.item_id, at, until, every.part AS identity,
        coalesce(own.value, 0.0) AS value, whole, {", ".join(keys)}
    FROM {facts} f CROSS JOIN (SELECT DISTINCT part FROM {parts}) every
    LEFT JOIN {parts} own ON own.item_id = f.item_id AND own.part IS every.part
    WHERE f.value IS NOT NULL"""
        return self._add_table(f"{facts}_divided", query)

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
        return self._add_table(f"{facts}_top", query)

    # The cells.

    def _cells(self, number: int, figure: Figure, facts: str) -> str:
        """Return the query that adds facts up to rows of (figure, period, value, groups)."""
        metric = figure.metric
        if metric.kind is Kind.ACCRUED:
            value, source = self._accrued(facts)
        elif metric.kind is Kind.LEVEL:
            value, source = self._level(facts, is_age=metric.statistic is not None)
        elif self._is_by_sprint(metric):
            value, source = "f.value", f"""{facts} f CROSS JOIN (
        SELECT number AS period, sprint_id FROM periods
        UNION ALL SELECT number + {len(self._plan.periods)}, sprint_before FROM periods
    ) ON sprint_id = f.identity"""  # fmt: skip
        else:
            value, source = "f.value", self._steps.with_periods(facts)
        if self._question.issues and figure.statistic:
            figure = figure._replace(statistic="sum")  # of the issue's one value
        total = figure.aggregate(value, "f.whole")
        # An issue has a row for each of its sprints, whether or not it counts in this figure.
        counts = " AND count(f.value)" if metric.kind is Kind.SPRINT else ""
        return f"""SELECT {", ".join([str(number), "period", total, *self._groups])}
    FROM {source}
    GROUP BY {", ".join(["period", *self._groups])} HAVING period IS NOT NULL{counts}"""

    def _level(self, facts: str, *, is_age: bool) -> tuple[str, str]:
        """Return a span's value at the end of a step `p`, and the rows that have that."""
        spans = self._steps.with_steps(facts, only_whose_end=True)
        if is_age:
            value = self._terms.length("f.value", "p.until")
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
        keys = ", ".join([*self._groups, "first_step", "last_step"])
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
        own = metric.own_dimension and (metric.own_dimension[0], "NULL")
        kind = Kind.LEVEL if metric.kind is Kind.LEVEL else Kind.ACCRUED
        spans = metric._replace(kind=kind, statistic=None, own_dimension=own, parts=None)
        facts = self._add_table(
            f"{metric.name}_gap_facts", self._facts(spans, gap.facts(self._terms))
        )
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
        keys = ", ".join(self._keys)
        groups = f" LEFT JOIN (SELECT DISTINCT {keys} FROM cells)" if keys else ""
        blanks = ", ".join(["NULL", "number", "NULL", *self._keys])
        if not self._question.issues:
            self._tables.append(f"""grid AS (
    SELECT * FROM cells UNION ALL SELECT {blanks} FROM periods{groups}
)""")
        return values

    def _value(self, number: int, figure: Figure, in_period: str) -> str:
        value = f"max(value) FILTER (WHERE figure = {number} AND {in_period})"
        if not figure.is_zero_if_empty or self._question.issues:
            return value
        if figure.name not in self.reasons:
            return f"coalesce({value}, 0)"
        gaps = f"count(value) FILTER (WHERE figure = -{number} AND {in_period})"
        return f"coalesce({value},\n        iif({gaps}, NULL, 0))"

    def _why_unknowable(self, figure: Figure) -> str | None:
        """Say why the mirror has nothing at all from which to tell this figure."""
        context = self.context
        if summed := self._summed.get(figure.summed_field or ""):
            query = f"SELECT 1 FROM main.issues_full i WHERE {summed.value} IS NOT NULL LIMIT 1"
            if not self._db.execute(query, context.params).fetchone():
                return f"no issue has a value for {figure.summed_field}"
        if figure.metric.kind is Kind.SPRINT and not context.rows("SELECT 1 FROM main.sprints"):
            return "the mirror has no sprints"
        return None


def _own_dimension(metric: Metric) -> str | None:
    return metric.own_dimension[0] if metric.own_dimension else None


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}_{number}"
