"""What every part of the compiler shares: the mirror's catalogs, the clock and the bound values."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from gadak.base.wording import close_matches
from gadak.jql.errors import JqlError, advice_on_typography
from gadak.jql.tree import JqlValue

FALSE, TRUE = "0", "1"
# Without `main.`, this goes by each sprint's state at the instant.
SPRINTS_IN_STATE = "SELECT id FROM sprints WHERE state = ?"
_MAX_LISTED = 8  # names that an error offers
_MAX_PARAMETERS_IN_LIST = 50  # a longer list is bound as one JSON array
_LINE_LENGTH = 90  # longer conditions are broken into lines, for readers of `--explain`
_MAX_CHAIN = 100  # SQLite nests a chain of ANDs or ORs, and limits the depth


class Relation(Enum):
    """What another issue is to the issue at hand."""

    PARENT = auto()
    CHILD = auto()
    LINK = auto()


class RelationStep(NamedTuple):
    """A way in which a condition looks from an issue to others."""

    relation: Relation
    repeats: bool = False  # it goes on from those, as to a parent's parent


ANCESTORS, DESCENDANTS = RelationStep(Relation.PARENT, True), RelationStep(Relation.CHILD, True)


class Context:
    """One compilation. Names are looked up in today's catalogs, whatever the instant."""

    def __init__(
        self,
        db: sqlite3.Connection,
        *,
        as_of: datetime | None,
        who_am_i: Callable[[], str],
        warn: Callable[[str], None],
    ) -> None:
        self.is_past = as_of is not None
        self._now = as_of or datetime.now(UTC)
        self.who_am_i = who_am_i
        self.warn = warn
        self.params: dict[str, object] = {}
        self.subqueries: list[str] = []  # each is `NAME AS (...)`, and may read earlier ones
        # What the SQL depends on beside the issue at hand. `gadak diff` has to watch all of it.
        self.steps: list[RelationStep] = []  # an outer function's come before an inner one's
        self.reads_clock = self.reads_time_of_day = self.reads_sprint_states = False
        self._db = db
        self._names_by_value: dict[tuple[type, object], str] = {}
        self._rows: dict[tuple[object, ...], list[Any]] = {}

    @property
    def now(self) -> datetime:
        """The instant from which relative dates count."""
        self.reads_clock = self.reads_time_of_day = True
        return self._now

    @property
    def today(self) -> str:
        """The date of that instant. SQL that rests on no more than this holds for a whole day."""
        self.reads_clock = True
        return self.day_of(self._now)

    def day_of(self, instant: datetime) -> str:
        return instant.astimezone(self.zone).date().isoformat()

    def at(self, instant: datetime) -> "Context":
        """Begin compiling the same query for another instant, without repeating the look-ups."""
        other = object.__new__(Context)
        vars(other).update(vars(self), _now=instant, _names_by_value={})
        other.params, other.subqueries, other.steps = {}, [], []
        other._rows = {key: rows for key, rows in self._rows.items() if key[0] != SPRINTS_IN_STATE}
        return other

    def rows(self, query: str, *params: object) -> list[Any]:
        """Look something up in the mirror. Asking again costs nothing."""
        key = (query, *params)
        if key not in self._rows:
            self._rows[key] = self._db.execute(query, params).fetchall()
        return self._rows[key]

    def column(self, query: str, *params: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *params)]

    def bind(self, value: str | float) -> str:
        """Return the name of a parameter with this value. No text gets into the SQL otherwise."""
        name = self._names_by_value.setdefault((type(value), value), f"p{len(self.params) + 1}")
        self.params[name] = value
        return f":{name}"

    def is_among(self, expression: str, values: Collection[str] | Collection[float]) -> str:
        """Return the SQL condition that an expression has one of these values."""
        distinct: list[Any] = sorted(set(values))
        if not distinct:
            return FALSE
        if len(distinct) == 1:
            return f"{expression} = {self.bind(distinct[0])}"
        if len(distinct) <= _MAX_PARAMETERS_IN_LIST:
            return f"{expression} IN ({', '.join(map(self.bind, distinct))})"
        return f"{expression} IN (SELECT value FROM json_each({self.bind(json_array(distinct))}))"

    def add_subquery(self, query: str) -> str:
        """Put a query into the statement's WITH clause, and return its name there."""
        name = f"subquery{len(self.subqueries) + 1}"
        self.subqueries.append(f"{name} AS ({query})")
        return name

    def statement(self, query: str, tables: Sequence[str] = ()) -> str:
        """Put the subqueries, and then any further `NAME AS (...)`, in a WITH before a query."""
        entries = [*self.subqueries, *tables]
        return "WITH " + ",\n".join(entries) + f"\n{query}" if entries else query

    @cached_property
    def zone(self) -> tzinfo:
        """The time zone of the account that syncs, in which Jira reads dates."""
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        query = """SELECT (SELECT account_zone FROM main.sync_state WHERE source_id = 'jira'),
            (SELECT value ->> 'timezone' FROM main.settings WHERE name = 'calendar')"""
        [(account_zone, calendar_zone)] = self.rows(query)
        try:
            zone: tzinfo = ZoneInfo(account_zone or calendar_zone or "UTC")
        except (ZoneInfoNotFoundError, ValueError, OSError):
            account_zone, zone = None, UTC
        if not account_zone:
            self.warn(f"The mirror lacks the account's time zone, so JQL's dates are in {zone}.")
        return zone

    @cached_property
    def working_time(self) -> tuple[float, float]:
        """The hours in the site's working day, and the days in its working week."""
        query = """SELECT hours_per_day, days_per_week FROM main.sync_state
            WHERE source_id = 'jira' AND hours_per_day IS NOT NULL"""
        for hours, days in self.rows(query):
            return hours, days
        self.warn(
            "The mirror lacks the site's working day, so in durations a day is Jira's default of"
            " 8 hours, and a week 5 days."
        )
        return 8, 5

    @cached_property
    def is_data_center(self) -> bool:
        """Whether the site is Data Center: it has logins, and gives ordinary types no level."""
        query = """SELECT NOT EXISTS (SELECT 1 FROM main.issue_types WHERE site_level >= 0)
            AND EXISTS (SELECT 1 FROM main.users WHERE login IS NOT NULL)"""
        return bool(self.column(query)[0])


class SubqueryCompiler(Protocol):
    """What a clause needs from the compiler: a function's argument can be a whole query."""

    context: Context
    as_jira_lists: bool

    def issues_of(self, jql: JqlValue, function: str) -> str:
        """Compile the query that a function is given. Return the name of a table of its issues."""


def any_of(conditions: Iterable[str]) -> str:
    return _joined("OR", [each for each in conditions if each != FALSE] or [FALSE])


def all_of(conditions: Iterable[str]) -> str:
    needed = [each for each in conditions if each != TRUE]
    return FALSE if FALSE in needed else _joined("AND", needed or [TRUE])


def complement(condition: str) -> str:
    """Negate a condition. Unlike SQL's NOT, this is true where the condition is NULL."""
    return f"({condition}) IS NOT TRUE"


def _joined(joiner: str, conditions: Sequence[str]) -> str:
    if len(conditions) == 1:
        return conditions[0]
    if len(conditions) > _MAX_CHAIN:
        starts = range(0, len(conditions), _MAX_CHAIN)
        conditions = [_joined(joiner, conditions[start : start + _MAX_CHAIN]) for start in starts]
    if sum(map(len, conditions)) <= _LINE_LENGTH:
        return "(" + f" {joiner} ".join(conditions) + ")"
    return "(" + f"\n{joiner} ".join(conditions).replace("\n", "\n  ") + ")"


def json_array(values: Iterable[object]) -> str:
    import json  # here, because most queries do without it

    return json.dumps(list(values), ensure_ascii=False)


def unknown_name(
    noun: str, value: JqlValue, known: Iterable[str | None], otherwise: str = ""
) -> JqlError:
    """Make the error for a name that the mirror does not know, with those that it may mean."""
    advice = advice_on_typography(value.text) or suggestion(value.text, known, otherwise)
    return JqlError(f'The mirror knows no {noun} "{value.text[:80]}". {advice}', value.position)


def suggestion(typed: str, known: Iterable[str | None], otherwise: str = "") -> str:
    """Offer the names that are close to what was typed, or else `otherwise`, or some of all."""
    names = {name.casefold(): name for name in known if name}
    typed = typed[:80].casefold()
    close = close_matches(typed, names) or [name for name in names if typed in name]
    if close and typed:
        return "Did you mean " + " or ".join(f'"{names[name]}"' for name in close[:3]) + "?"
    if otherwise or not names:
        return otherwise or "It has none."
    more = ", and more" if len(names) > _MAX_LISTED else ""
    return f"It has {', '.join(list(names.values())[:_MAX_LISTED])}{more}."
