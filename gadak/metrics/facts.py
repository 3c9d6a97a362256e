"""The first stage of a question's SQL: for each metric, a table of the rows that count.

Such a table has the columns `item_id`, `at`, `until`, `identity`, `value` and `whole`, which
`registry.Facts` describes, and the values of the `--by` dimensions as `d1` to `d3`.
"""

from collections.abc import Sequence
from itertools import count

from gadak.base.errors import UsageError
from gadak.jql.context import TRUE, Context, all_of, complement
from gadak.metrics.dimensions import AUTHOR, LIMITS, Dimension, Dimensions
from gadak.metrics.exported import matches_export
from gadak.metrics.past import SAMPLED, PastValues, sampled_table
from gadak.metrics.question import Figure, Plan
from gadak.metrics.registry import NEVER, Facts, Metric, MetricKind
from gadak.metrics.steps import PeriodSteps
from gadak.metrics.terms import terms_of
from gadak.model.fields import Kind
from gadak.query.reader import Reader


class FactTables:
    """Writes the tables of facts, and collects them as the entries of a WITH clause."""

    def __init__(self, db: Reader, context: Context, plan: Plan, steps: PeriodSteps) -> None:
        self._db, self._context, self._plan, self._steps = db, context, plan, steps
        self._selection = plan.question.selection
        self._board_id = self._selection.board_id(db)
        self.terms = terms_of(db, context, plan.question, self._board_id)
        self.by, self.summed = self._dimensions(context)
        self._filter = self._filter_at(context)
        self._is_sampled = False
        self.tables: list[str] = []
        self._check_own_dimensions()

    def add(self, name: str, query: str) -> str:
        """Add a table and return its name, which gets a number if it is taken."""
        taken = {table.partition(" ")[0] for table in self.tables}
        if name in taken:
            name = next(each for n in count(2) if (each := f"{name}_{n}") not in taken)
        self.tables.append(f"{name} AS MATERIALIZED (\n    {query}\n)")
        return name

    def of_figure(self, figure: Figure) -> str:
        """Add the table of a figure's facts, and return its name."""
        metric = figure.metric
        facts = metric.facts(self.terms)
        if figure.counts_issues:
            facts = facts._replace(value=f"iif({facts.value} IS NULL, NULL, 1)")
        own = self._own_values(metric)
        summed = self.summed.get(figure.summed_field or "")
        # A duration's facts are whole cycles, which have no status until they are divided.
        query = self._select(
            metric, facts, dict.fromkeys(own, "NULL") if metric.parts else own, summed
        )
        name = self.add(f"{metric.name}_facts", query)
        return self._divided(metric, name, own) if metric.parts and own else name

    def of_gap(self, metric: Metric, spans: Facts) -> str:
        """Add the table of the spans in which a metric cannot be told, and return its name."""
        unknown = dict.fromkeys(self._own_values(metric), "NULL")
        return self.add(f"{metric.name}_gap_facts", self._select(metric, spans, unknown))

    def zero(self, figure: Figure) -> str:
        """Return the SQL of a figure's empty sum, in the type that its other values have."""
        if figure.summed_field:
            return _zero(self.summed[figure.summed_field])
        is_count = figure.metric.is_count or figure.counts_issues or figure.statistic == "count"
        return "0" if is_count else "0.0"

    def _filter_at(self, context: Context) -> str:
        return all_of([self._selection.filter(context), matches_export(context)])

    def _dimensions(self, context: Context) -> tuple[dict[str, Dimension], dict[str, Dimension]]:
        """Return the dimensions by their columns, and the number fields to sum by their names."""
        figures = self._plan.figures
        known = Dimensions(context, self._db.setting("groups") or {}, self._board_id)
        has_author = any(figure.metric.own_dimension == "author" for figure in figures)
        by = {
            f"d{n}": AUTHOR
            if has_author and name.casefold() == "author"
            else known.to_group_by(name)
            for n, name in enumerate(self._plan.by, 1)
        }
        fields = [figure.summed_field for figure in figures if figure.summed_field]
        return by, {name: known.to_sum(name) for name in fields}

    def _own_values(self, metric: Metric) -> dict[str, str]:
        """Return the SQL of the dimensions that describe the metric's facts and not the issue."""
        return {
            key: each.of_fact.value
            for key, each in self.by.items()
            if each.of_fact and each.subject == metric.own_dimension
        }

    def _check_own_dimensions(self) -> None:
        """Refuse a dimension that would mean one thing in one column, and another in the next."""
        metrics = [figure.metric for figure in self._plan.figures]
        for name, dimension in zip(self._plan.by, self.by.values(), strict=True):
            if dimension.subject not in ("author", "status"):
                continue
            owners = [each for each in metrics if each.own_dimension == dimension.subject]
            others = [each for each in metrics if each not in owners]
            if dimension.subject == "status":  # A level's status is that of a stay too.
                others = [each for each in others if each.kind is not MetricKind.LEVEL]
            if owners and others:
                raise UsageError(
                    f"--by {name} does not mean the same for {owners[0].name} and"
                    f" {others[0].name}. Ask for them one at a time."
                )

    def _select(
        self, metric: Metric, facts: Facts, own: dict[str, str], summed: Dimension | None = None
    ) -> str:
        """Select the facts that lie within the periods and belong to the selected issues."""
        is_level = metric.kind is MetricKind.LEVEL
        first = self._steps.first_end if is_level else self._steps.first
        at, until = facts.at, f"coalesce({facts.until}, {NEVER})" if facts.until else "NULL"
        # A level is read only at the periods' ends, and needs the past only within each span.
        past = PastValues(f"max({first}, {at})", f"min({self._steps.last}, {until})")

        def read(dimension: Dimension) -> str:
            return self._as_it_was(past, dimension) if is_level else dimension.value

        groups, lists = [], []
        for key, dimension in self.by.items():
            group = own.get(key) or read(dimension)
            if dimension.is_list:
                lists.append(f"LEFT JOIN json_each({group}) {key}_member")
                group = f"{key}_member.value"
            groups.append(f"{group} AS {key}")
        value = f"coalesce({read(summed)}, {_zero(summed)})" if summed else facts.value

        limits = self._selection.field_limits(
            self._context, metric.level, lambda name: read(LIMITS[name])
        )
        counts = facts.where
        if is_level:
            # Most spans begin and end within one period. Dropping them here spares their joins.
            counts = f"iif({counts}, {self._steps.includes_an_end(at, until)}, false)"
        conditions = [counts, *limits]
        if facts.ends_with_the_work:
            # Most of an old site's issues were finished long ago, which this tells at once.
            is_over = f"i.resolved_at < {first} AND i.resolved_at = i.status_changed_at"
            conditions.insert(0, complement(is_over))
        is_past_level = is_level and not self._plan.is_now
        if is_past_level:
            self._db.show_caveats("past_levels")
        if self._filter != TRUE and is_past_level:
            self._sampled_row(past)  # only the issues that matched then have one
        else:
            conditions.append(self._filter)

        # This comes last, since each value that was read above can cut a level's spans.
        if is_level:
            at, until = past.since(at), past.until(until)
        if facts.until:
            conditions.append(f"{at} < {until}")
        columns = [
            f"i.item_id, {at} AS at, {until} AS until, {facts.identity or 'NULL'} AS identity",
            f"{value} AS value, {facts.whole or 'NULL'} AS whole",
            *groups,
        ]
        within = self._is_within(metric, facts, first)
        conditions = [within, *(each for each in conditions if each != TRUE)]
        lines = [
            # Two members of a list can have one name, as after a move to another project.
            f"SELECT {'DISTINCT ' if lists else ''}" + ",\n        ".join(columns),
            "FROM issues_full i",
            *filter(None, [facts.join]),
            *past.joins,
            *lists,
            "WHERE " + "\n        AND ".join(conditions),
        ]
        return "\n    ".join(lines)

    def _is_within(self, metric: Metric, facts: Facts, first: str) -> str:
        """Return the condition that a fact lies between `first` and the last period's end."""
        last = self._steps.last
        if facts.until:
            return f"{facts.at} <= {last} AND coalesce({facts.until}, {NEVER}) > {first}"
        # A sprint that is itself a period closes at that period's end.
        before = "<=" if metric.kind is MetricKind.SPRINT and self._plan.has_sprint_periods else "<"
        return f"{facts.at} >= {first} AND {facts.at} {before} {last}"

    def _divided(self, metric: Metric, facts: str, own: dict[str, str]) -> str:
        """Replace each issue's duration by one row for every part that any of the issues has."""
        assert metric.parts
        issues = f"(SELECT DISTINCT item_id FROM {facts} WHERE value IS NOT NULL)"
        part = f"json_array({', '.join(own.values())})"
        parts = self.add(f"{facts}_parts", metric.parts(self.terms, issues, part))
        groups = {key: key for key in self.by}
        groups |= {key: f"every.part ->> {place} AS {key}" for place, key in enumerate(own)}
        query = f"""SELECT f.item_id, at, until, every.part AS identity,
        coalesce(own.value, 0.0) AS value, whole, {", ".join(groups.values())}
    FROM {facts} f CROSS JOIN (SELECT DISTINCT part FROM {parts}) every
    LEFT JOIN {parts} own ON own.item_id = f.item_id AND own.part = every.part
    WHERE f.value IS NOT NULL"""
        return self.add(f"{facts}_divided", query)

    # A level reads each issue as it was at the period's end.

    def _as_it_was(self, past: PastValues, dimension: Dimension) -> str:
        if dimension.past:
            return dimension.past(past)
        if self._plan.is_now:
            return dimension.value
        place = _without_past(self.by, self.summed).index(dimension.value)
        return f"{self._sampled_row(past)}.v{place}"

    def _sampled_row(self, past: PastValues) -> str:
        """Join what has no stored history, and so was looked up at each period's end."""

        def describe(then: Context) -> tuple[str, Sequence[str]]:
            values = _without_past(*self._dimensions(then))
            return self._filter_at(then), values

        if not self._is_sampled:
            ends = self._steps.period_ends
            self.tables.append(sampled_table(self._db, self._context, ends, describe))
            self._is_sampled = True
        return past.row(SAMPLED)


def _zero(summed: Dimension) -> str:
    return "0.0" if summed.kind is Kind.NUMBER else "0"


def _without_past(by: dict[str, Dimension], summed: dict[str, Dimension]) -> list[str]:
    return [each.value for each in (*by.values(), *summed.values()) if each.past is None]
