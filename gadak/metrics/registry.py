"""The metrics. To add one, add an entry to `METRICS`; the command's list and the docs follow.

An entry says which rows count (its `Facts`), in SQL about an issue `i`, a row of `issues_full`.
Its `MetricKind` says how those rows add up. The compiler does the rest.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from gadak.jql.context import TRUE


class MetricKind(StrEnum):
    """How a metric's facts become the figure for a period."""

    EVENT = "event"  # the sum of the values at instants in the period
    DURATION = "duration"  # a statistic of the values at instants in the period
    RATIO = "ratio"  # the sum of those values over the sum of their `whole`, in percent
    ACCRUED = "accrued"  # the days of the spans that lie within the period
    LEVEL = "level"  # the spans that include the period's end
    SPRINT = "sprint"  # the sum of the values in the sprints that closed in the period


class Terms(NamedTuple):
    """The pieces of SQL that depend on the question."""

    length: Callable[[str, str], str]  # from one time to another, in days or in working hours
    start: str  # when the cycle of the issue with the `issue_flow` row `f` began
    finish: str  # when it ended
    is_queue: str  # whether the stay `s` is in a status that counts as waiting
    has_history: str  # false for the issues of a project that came without status history
    synced_at: str  # the last instant that the mirror knows


class Facts(NamedTuple):
    """The rows behind a metric. Each is at an instant, or is a span from `at` to `until`."""

    join: str  # the tables that they come from, after `FROM issues_full i`
    at: str
    until: str | None = None  # NULL while the span lasts
    where: str = TRUE
    value: str = "1"  # for an age, the time from which it counts
    whole: str | None = None  # for a ratio, what `value` is a part of
    identity: str | None = None  # what tells one issue's facts apart, if `at` does not
    ends_with_the_work: bool = True  # no such fact lies after the issue's last finish


class Gap(NamedTuple):
    """Spans of time in which the mirror cannot tell whether an issue counts.

    A figure that would be 0 is NULL if it meets such a span.
    """

    caveats: Sequence[str]  # only a mirror with one of these caveats has such spans
    facts: Callable[[Terms], Facts]
    reason: str


class Metric(NamedTuple):
    name: str
    kind: MetricKind
    unit: str
    definition: str  # one line
    facts: Callable[[Terms], Facts]
    statistic: str | None = None  # the default one, if the metric takes `:median` and the like
    gap: Gap | None = None
    level: str = "standard"  # the issues that count without `--level`
    # `status`, `sprint` or `author`, if `--by` takes that from the fact and not from the issue.
    own_dimension: str | None = None
    # For a duration that the own dimension divides: a query for `item_id`, `part` and `value`. It
    # is given the issues' table and the SQL of a part. A part that an issue lacks counts as 0.
    parts: Callable[[Terms, str, str], str] | None = None

    @property
    def is_count(self) -> bool:
        return self.unit in (ISSUES, MOVES)


ISSUES, MOVES, DAYS, ISSUE_DAYS = "issues", "moves", "days", "issue-days"
SECONDS, ESTIMATE = "seconds", "the board's estimate"
NEVER = "'9999'"  # sorts after every time
# A value such as a person is its name, this character and its id, so that namesakes stay apart.
ID_SEPARATOR = "char(31)"

_FLOW = "JOIN issue_flow f ON f.item_id = i.item_id"
_STAYS = "CROSS JOIN status_spans s ON s.item_id = i.item_id"
_IS_DELIVERED = "f.delivered_at IS NOT NULL"


def named_id(name: str, id_: str) -> str:
    """Return the SQL of a value that groups by its id and shows its name."""
    return f"coalesce({name}, {id_}) || {ID_SEPARATOR} || coalesce({id_}, '')"


def _created(join: str = "", value: str = "1") -> Facts:
    return Facts(join, "i.created_at", value=value, ends_with_the_work=False)


def _delivered(value: str = "1", whole: str | None = None) -> Facts:
    return Facts(_FLOW, "f.finished_at", where=_IS_DELIVERED, value=value, whole=whole)


def _stays(where: str) -> Facts:
    return Facts(_STAYS, "s.entered_at", "s.left_at", where)


def _only_where_known(terms: Terms, spans: Facts) -> Facts:
    """Without history, a state is known to hold at the last sync, but not since when."""
    if terms.has_history == TRUE:
        return spans
    at = f"iif({terms.has_history}, {spans.at}, max({spans.at}, {terms.synced_at}))"
    return spans._replace(at=at)


def _in_progress(terms: Terms) -> Facts:
    return _only_where_known(terms, _stays("s.status_category = 'inprogress'"))


def _blocked(terms: Terms) -> Facts:
    # From `counts_from` on, no other span of the issue covers the same time.
    join = "JOIN blocked_history b ON b.item_id = i.item_id"
    spans = Facts(join, "b.counts_from", "b.valid_to", "b.counts_from IS NOT NULL")
    return _only_where_known(terms, spans)


def _overlap(terms: Terms, starts: Sequence[str], ends: Sequence[str]) -> str:
    """Return the length of the time that some spans share. An end is NULL while a span lasts."""
    start = f"max({', '.join(starts)})"
    end = f"min({', '.join(f'coalesce({each}, {NEVER})' for each in ends)})"
    return f"iif({start} < {end}, {terms.length(start, end)}, 0)"


def _cycle_time(terms: Terms) -> Facts:
    start, finish = terms.start, terms.finish
    is_known = f"{terms.has_history} AND {start} <= {finish}"
    return _delivered(f"iif({is_known}, {terms.length(start, finish)}, NULL)")


def _if_started(terms: Terms, value: str) -> str:
    return f"iif({terms.has_history} AND f.started_at IS NOT NULL, {value}, NULL)"


def _blocked_time(terms: Terms) -> Facts:
    length = _overlap(terms, ["b.counts_from", "f.started_at"], ["b.valid_to", "f.finished_at"])
    total = f"(SELECT total({length}) FROM blocked_history b WHERE b.item_id = i.item_id)"
    return _delivered(_if_started(terms, total))


def _whole_cycle(terms: Terms) -> str:
    return _if_started(terms, terms.length("f.started_at", "f.finished_at"))


def _cycle_by_status(terms: Terms, issues: str, part: str) -> str:
    length = _overlap(terms, ["s.entered_at", "f.started_at"], ["s.left_at", "f.finished_at"])
    return f"""SELECT i.item_id, {part} AS part, total({length}) AS value
    FROM {issues} i CROSS {_FLOW} {_STAYS}
    WHERE s.left_at > f.started_at AND s.entered_at < f.finished_at
    GROUP BY 1, 2"""


def _flow_efficiency(terms: Terms) -> Facts:
    starts, ends = ["s.entered_at", "f.started_at"], ["s.left_at", "f.finished_at"]
    blocked = _overlap(terms, [*starts, "b.counts_from"], [*ends, "b.valid_to"])
    active = f"""(
        SELECT total({_overlap(terms, starts, ends)}
            - (SELECT total({blocked}) FROM blocked_history b WHERE b.item_id = i.item_id))
        FROM status_spans s
        WHERE s.item_id = i.item_id AND s.status_category = 'inprogress'
            AND NOT {terms.is_queue})"""
    return _delivered(_if_started(terms, active), whole=_whole_cycle(terms))


def _age(terms: Terms) -> Facts:
    # Without history, a start at the issue's creation is only an assumption.
    started_at = f"""(
        SELECT iif({terms.has_history} OR d.started_at > i.created_at, d.started_at, NULL)
        FROM derived_history d
        WHERE d.item_id = i.item_id AND d.valid_from < coalesce(s.left_at, {NEVER})
        ORDER BY d.valid_from DESC LIMIT 1)"""
    return _in_progress(terms)._replace(value=started_at)


def _status_age(terms: Terms) -> Facts:
    return _in_progress(terms)._replace(value=f"iif({terms.has_history}, s.entered_at, NULL)")


def _sprint_metric(name: str, definition: str) -> Metric:
    """Define a metric whose value for an issue is the column of that name in `sprint_work`."""
    facts = Facts(
        "JOIN sprint_work w USING (item_id)",
        "w.closed_at",
        value=f"w.{name}",
        identity="w.sprint_id",
        ends_with_the_work=False,
    )
    return Metric(
        name,
        MetricKind.SPRINT,
        ESTIMATE,
        definition,
        lambda _: facts,
        gap=_UNDATED_SPRINTS,
        own_dimension="sprint",
    )


def _gap_of_caveat(code: str, reason: str) -> Gap:
    """Define a gap that lasts for the whole life of each issue that has this caveat."""
    has_caveat = f"i.item_id IN (SELECT item_id FROM issue_caveats WHERE code = '{code}')"
    return Gap([code], lambda _: _created()._replace(until="NULL", where=has_caveat), reason)


def _unknown_statuses(terms: Terms) -> Facts:
    where = f"s.status_category != 'done' AND (s.status_id IS NULL OR NOT {terms.has_history})"
    return _stays(where)._replace(until=f"coalesce(s.left_at, {terms.synced_at})")


NO_HISTORY = Gap(
    ["no_history", "import_no_history"], _unknown_statuses, "the issues have no status history"
)
_NO_FINISH_DATE = Gap(
    NO_HISTORY.caveats,
    lambda _: Facts(
        _FLOW,
        "i.created_at",
        "i.updated_at",
        "i.status_category = 'done' AND f.finished_at IS NULL",
    ),
    "issues are done, but nothing tells since when",
)
_NO_WORKLOGS = _gap_of_caveat("import_no_worklogs", "the imported files have no worklogs")
_UNDATED_SPRINTS = _gap_of_caveat("import_undated_sprints", "the sprints have no dates")

_METRICS = (
    Metric(
        "created",
        MetricKind.EVENT,
        ISSUES,
        "Issues that were created.",
        lambda _: _created(),
    ),
    Metric(
        "started",
        MetricKind.EVENT,
        ISSUES,
        "Issues that first entered an in-progress status.",
        lambda terms: Facts(_FLOW, "f.started_at", where=terms.has_history),
        gap=NO_HISTORY,
    ),
    Metric(
        "throughput",
        MetricKind.EVENT,
        ISSUES,
        "Issues that were delivered: finished and not discarded.",
        lambda _: _delivered(),
        gap=_NO_FINISH_DATE,
    ),
    Metric(
        "discarded",
        MetricKind.EVENT,
        ISSUES,
        "Issues that were closed without being delivered, such as duplicates.",
        lambda _: Facts(_FLOW, "f.finished_at", where="f.discarded"),
        gap=_NO_FINISH_DATE,
    ),
    Metric(
        "reopened",
        MetricKind.EVENT,
        MOVES,
        "Moves from a done status to one that is not done.",
        lambda _: Facts(
            "JOIN (SELECT DISTINCT item_id, reopened_at FROM derived_history"
            " WHERE reopen_count > 0) r USING (item_id)",
            "r.reopened_at",
        ),
        gap=NO_HISTORY,
    ),
    Metric(
        "logged_hours",
        MetricKind.EVENT,
        "hours",
        "Hours of logged work, on sub-tasks and epics too, by when the work began.",
        lambda _: Facts(
            "JOIN worklogs w USING (item_id)",
            "w.started_at",
            value="w.seconds / 3600.0",
            identity="w.id",
            ends_with_the_work=False,
        ),
        gap=_NO_WORKLOGS,
        level="all",
        own_dimension="author",
    ),
    Metric(
        "cycle_time",
        MetricKind.DURATION,
        DAYS,
        "From start to finish, for delivered issues that were ever in progress.",
        _cycle_time,
        statistic="median",
        gap=NO_HISTORY,
    ),
    Metric(
        "lead_time",
        MetricKind.DURATION,
        DAYS,
        "From creation to finish, for delivered issues.",
        lambda terms: _delivered(terms.length("i.created_at", "f.finished_at")),
        statistic="median",
        gap=_NO_FINISH_DATE,
    ),
    Metric(
        "blocked_time",
        MetricKind.DURATION,
        DAYS,
        "The part of a delivered issue's cycle time in which it was blocked.",
        _blocked_time,
        statistic="median",
        gap=NO_HISTORY,
    ),
    Metric(
        "time_in_status",
        MetricKind.DURATION,
        DAYS,
        "A delivered issue's cycle time, which --by status divides among the statuses.",
        lambda terms: _delivered(_whole_cycle(terms)),
        statistic="mean",
        gap=NO_HISTORY,
        own_dimension="status",
        parts=_cycle_by_status,
    ),
    Metric(
        "response_time",
        MetricKind.DURATION,
        DAYS,
        "From creation to the first public comment by another person, for issues created.",
        lambda terms: _created(_FLOW, terms.length("i.created_at", "f.responded_at")),
        statistic="median",
        gap=_gap_of_caveat("import_no_comments", "the imported files have no comments"),
    ),
    Metric(
        "flow_efficiency",
        MetricKind.RATIO,
        "percent",
        "Unblocked time in progress as a share of cycle time, over delivered issues.",
        _flow_efficiency,
        gap=NO_HISTORY,
    ),
    Metric(
        "days_blocked",
        MetricKind.ACCRUED,
        ISSUE_DAYS,
        "Days that issues spent blocked within the period, open ones too.",
        _blocked,
        gap=NO_HISTORY,
    ),
    Metric(
        "days_in_status",
        MetricKind.ACCRUED,
        ISSUE_DAYS,
        "Days that issues spent in statuses that are not done, within the period.",
        lambda terms: _stays(
            f"s.status_category != 'done' AND s.status_id IS NOT NULL AND {terms.has_history}"
        ),
        gap=NO_HISTORY,
        own_dimension="status",
    ),
    Metric(
        "open",
        MetricKind.LEVEL,
        ISSUES,
        "Issues that were not done at the period's end.",
        lambda _: _stays("s.status_category != 'done'"),
    ),
    Metric(
        "wip",
        MetricKind.LEVEL,
        ISSUES,
        "Issues that were in progress at the period's end.",
        _in_progress,
        gap=NO_HISTORY,
    ),
    Metric(
        "blocked",
        MetricKind.LEVEL,
        ISSUES,
        "Issues that were blocked at the period's end.",
        _blocked,
        gap=NO_HISTORY,
    ),
    Metric(
        "age",
        MetricKind.LEVEL,
        DAYS,
        "The time since their start, of the issues in progress at the period's end.",
        _age,
        statistic="median",
        gap=NO_HISTORY,
    ),
    Metric(
        "status_age",
        MetricKind.LEVEL,
        DAYS,
        "The time since their last change of status, of the issues in progress at the end.",
        _status_age,
        statistic="median",
        gap=NO_HISTORY,
    ),
    _sprint_metric("committed", "Work in a sprint at its start, as estimated then."),
    _sprint_metric("added", "Work that came into a running sprint, as estimated then."),
    _sprint_metric("removed", "Work that was taken out of a running sprint, as estimated then."),
    _sprint_metric("velocity", "Work that a sprint delivered, as estimated at its close."),
    _sprint_metric("carried_over", "Work left unfinished at a sprint's close, as estimated then."),
)
METRICS = {metric.name: metric for metric in _METRICS}

LIST_COLUMNS = ("name", "kind", "unit", "definition")


def list_metrics() -> list[tuple[str, str, str, str]]:
    """Return a row of `LIST_COLUMNS` for each metric."""
    return [(each.name, each.kind.value, each.unit, each.definition) for each in _METRICS]
