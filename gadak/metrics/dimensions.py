"""What a metric can be broken down by: a field, the hierarchy, or a group of one's own."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gadak.base.errors import UsageError
from gadak.base.wording import did_you_mean
from gadak.jql import fields as jql_fields
from gadak.jql.context import Context
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.selection import JqlSearch
from gadak.jql.tree import FieldName
from gadak.metrics.exported import INITIATIVE, is_exported
from gadak.metrics.past import HistoryTable, PastValues
from gadak.metrics.registry import ID_SEPARATOR, NEVER, named_id
from gadak.model.fields import BUILT_IN, FieldSpec, Kind

NUMBER_KINDS = (Kind.NUMBER, Kind.COUNT, Kind.SECONDS)


Past = Callable[[PastValues], str]


class OfFact(NamedTuple):
    """What a dimension is for a metric whose facts have a status, sprint or author of their own."""

    subject: str  # a metric's `own_dimension`
    value: str  # SQL about the stay `s`, or about `w`, a worklog or a row of `sprint_work`


class Dimension(NamedTuple):
    """A value of the issue `i`. Without a `past`, a level looks it up at each period's end."""

    value: str
    past: Past | None = None  # joins the stored history, and returns the SQL of the value then
    kind: Kind = Kind.TEXT
    is_list: bool = False  # the value is a JSON array, and the issue counts under each member
    has_id: bool = False  # the value is a `named_id`
    of_fact: OfFact | None = None
    member_count: int = 0  # for a group of one's own
    aliases: Sequence[str] = ()  # of the custom fields that it reads

    @property
    def subject(self) -> str | None:
        return self.of_fact.subject if self.of_fact else None


def _stored(value: str, timeline: HistoryTable) -> Dimension:
    return Dimension(value, lambda past: past.value(timeline, value))


def _of_field(column: str, value: str) -> HistoryTable:
    return HistoryTable("field_values", value, f"{{h}}.field = '{column}'")


def _by_catalog(field: str, source: str, otherwise: str) -> HistoryTable:
    """Describe a value that a catalog gives for a field's id. `source` is TABLE.COLUMN there."""
    found = f"(SELECT {source} FROM {source.partition('.')[0]} WHERE id = {{h}}.value_id)"
    return _of_field(field, f"coalesce({found}, {otherwise})")


# `epic_history` has no rows for the time outside any epic, so this adds them.
_EPICS = f"""(
        SELECT item_id, valid_from, valid_to, epic_key FROM epic_history
        UNION ALL
        SELECT item_id, lag(valid_to, 1, '') OVER (PARTITION BY item_id ORDER BY valid_from),
            valid_from, NULL
        FROM epic_history
        UNION ALL
        SELECT item_id, max(coalesce(valid_to, {NEVER})), NULL, NULL
        FROM epic_history GROUP BY 1)"""
_HIERARCHY = {
    "hierarchy_level": _by_catalog("issue_type", "issue_types.hierarchy_level", "0"),
    "parent_key": _of_field("parent_key", "{h}.value"),
    "epic_key": HistoryTable(_EPICS, "{h}.epic_key"),
}
# The parent of its epic. Work without an epic can lie directly under an initiative.
_INITIATIVE = """CASE
        WHEN i.hierarchy_level = 1 THEN i.parent_key
        WHEN i.epic_key IS NOT NULL THEN (SELECT parent_key FROM issues WHERE key = i.epic_key)
        ELSE (SELECT key FROM issues WHERE hierarchy_level = 2 AND key IN (
            i.parent_key, (SELECT parent_key FROM issues WHERE key = i.parent_key))) END"""


def _past_initiative(past: PastValues) -> str:
    """Apply the rule of `_INITIATIVE` to the history of the issue and of the two above it."""

    def read(issue: str, column: str) -> str:
        return past.value(_HIERARCHY[column], f"{issue}.{column}", issue)

    epic, parent = read("i", "epic_key"), read("i", "parent_key")
    past.related("above", f"coalesce({epic}, {parent})")
    grandparent = read("above", "parent_key")
    past.related("highest", grandparent)
    return f"""CASE
        WHEN {read("i", "hierarchy_level")} = 1 THEN {parent}
        WHEN {epic} IS NOT NULL THEN {grandparent}
        WHEN {read("above", "hierarchy_level")} = 2 THEN above.key
        WHEN {read("highest", "hierarchy_level")} = 2 THEN highest.key END"""


_WORKED_OUT_INITIATIVE = Dimension(_INITIATIVE, _past_initiative)
_EXPORTED_INITIATIVE = _stored(
    f"""(SELECT value FROM field_values
        WHERE item_id = i.item_id AND field = '{INITIATIVE}' AND valid_to IS NULL)""",
    _of_field(INITIATIVE, "{h}.value"),
)


def initiative_history(context: Context) -> str:
    """Return the query for each issue's `item_id`, `valid_from`, `valid_to` and initiative."""
    past = PastValues("''", NEVER)
    value = _initiative(context).past
    assert value
    key, since, until = value(past), past.since("''"), past.until(NEVER)
    return f"""SELECT i.item_id, {since}, nullif({until}, {NEVER}), {key}
        FROM issues i {" ".join(past.joins)} WHERE {since} < {until}"""


def _initiative(context: Context) -> Dimension:
    return _EXPORTED_INITIATIVE if is_exported(context) else _WORKED_OUT_INITIATIVE


# The columns on which a selection sets limits.
LIMITS = {
    "hierarchy_level": _stored("i.hierarchy_level", _HIERARCHY["hierarchy_level"]),
    "project_key": _stored("i.project_key", _of_field("project_key", "{h}.value")),
    "epic_key": _stored("i.epic_key", _HIERARCHY["epic_key"]),
}
_STATUS_CATEGORY = _stored(
    "i.status_category", _by_catalog("status", "statuses.category", "'unknown'")
)._replace(of_fact=OfFact("status", "s.status_category"))
_CREATOR = f"(SELECT {named_id('author', 'author_id')} FROM items WHERE id = i.item_id)"
AUTHOR = Dimension(
    "NULL", has_id=True, of_fact=OfFact("author", named_id("w.author", "w.author_id"))
)

_NOT_FIELDS = {
    **LIMITS,
    "epic": LIMITS["epic_key"],
    "initiative": _WORKED_OUT_INITIATIVE,
    "status_category": _STATUS_CATEGORY,
    "statuscategory": _STATUS_CATEGORY,
    "hierarchylevel": LIMITS["hierarchy_level"],
    "priority_rank": _stored(
        "i.priority_rank", _by_catalog("priority", "priorities.position", "0")
    ),
    "creator": Dimension(_CREATOR, lambda _: _CREATOR, has_id=True),
}
_OF_FACTS = {
    "status": OfFact("status", "coalesce(s.status, s.status_id)"),
    "status_id": OfFact("status", "s.status_id"),
    "sprint_name": OfFact(
        "sprint", named_id("(SELECT name FROM sprints WHERE id = w.sprint_id)", "w.sprint_id")
    ),
    "sprint_id": OfFact("sprint", "w.sprint_id"),
}
_BUILT_IN = {name: spec for spec in BUILT_IN for name in (*spec.jql_names, spec.column)}
_BY_ID_COLUMN = {spec.id_column: spec for spec in BUILT_IN if spec.id_column}
_UNFIT_KINDS = {
    Kind.DATETIME: "a time. For a trend, use --every",
    Kind.RICH_TEXT: "free text",
    Kind.RANK: "different for every issue",
}
_UNFIT_COLUMNS = ("raw", "custom", "description_text", "reopen_reason")


class Dimensions:
    """Finds dimensions by the names that users type."""

    def __init__(
        self, context: Context, groups: Mapping[str, Mapping[str, str]], board_id: str | None
    ) -> None:
        self._context, self._board_id = context, board_id
        self._groups = {name.casefold(): members for name, members in groups.items()}

    def to_group_by(self, typed: str) -> Dimension:
        name = typed.casefold()
        if name in self._groups:
            return self._group(typed, self._groups[name])
        dimension = self._field(typed)
        if dimension is None:
            raise self._unknown(typed)
        if reason := _UNFIT_KINDS.get(dimension.kind):
            raise UsageError(f"Issues cannot be grouped by {typed}, which is {reason}.")
        return dimension

    def to_sum(self, typed: str) -> Dimension:
        dimension = self._field(typed)
        if dimension and dimension.kind in NUMBER_KINDS and not dimension.is_list:
            return dimension
        specs = [*BUILT_IN, *jql_fields.specs_of_kind(self._context, *NUMBER_KINDS)]
        numbers = [spec.column for spec in specs if spec.kind in NUMBER_KINDS]
        advice = did_you_mean(typed, numbers, f"The number fields are {', '.join(numbers)}.")
        raise UsageError(f"{typed} is not a number field, so it cannot be summed. {advice}")

    def _field(self, typed: str) -> Dimension | None:
        name = typed.casefold()
        if name == "initiative":
            return _initiative(self._context)
        if name in _NOT_FIELDS:
            return _NOT_FIELDS[name]
        if spec := _BUILT_IN.get(name):
            return self._registered(spec)
        if spec := _BY_ID_COLUMN.get(name):
            ids = _stored(f"i.{name}", _of_field(spec.column, "{h}.value_id"))
            return ids._replace(is_list=spec.many, of_fact=_OF_FACTS.get(name))
        if name == "column" and self._board_id:
            return self._board_column(self._board_id)
        if dimension := self._jql_field(typed):
            return dimension
        return self._column(name)

    def _registered(self, spec: FieldSpec) -> Dimension:
        """Describe a field of the registry, built in or custom."""
        bind = self._context.bind
        value, past = f"i.{spec.column}", "{h}.value"
        if spec.alias:
            path = f'$."{spec.alias}"'
            value = f"(i.custom ->> {bind(path)})"
        only = f"{{h}}.field = {bind(spec.column)}"
        has_id = spec.kind is Kind.USER or spec.column == "sprint_name"
        if has_id:
            past = _members_with_ids("{h}") if spec.many else named_id(past, "{h}.value_id")
            if spec.id_column:
                value = named_id(value, f"i.{spec.id_column}")
            else:  # `custom` holds only names
                present = f"""SELECT {past} FROM field_values {{h}}
            WHERE {{h}}.item_id = i.item_id AND {only} AND {{h}}.valid_to IS NULL"""
                value = f"coalesce(({present.replace('{h}', 'today')}), {value})"
        elif spec.kind in (*NUMBER_KINDS, Kind.FLAG) and not spec.many:
            type_name = "REAL" if spec.kind is Kind.NUMBER else "INTEGER"
            value, past = f"CAST({value} AS {type_name})", f"CAST({past} AS {type_name})"
        timeline = HistoryTable("field_values", past, only)
        return (_stored(value, timeline) if spec.has_history else Dimension(value))._replace(
            kind=spec.kind,
            is_list=spec.many,
            has_id=has_id,
            of_fact=_OF_FACTS.get(spec.column),
            aliases=[spec.alias] if spec.alias else (),
        )

    def _jql_field(self, typed: str) -> Dimension | None:
        try:
            found = jql_fields.find_fields(self._context, FieldName(typed, 0))
        except UnsupportedError as error:
            raise UsageError(error.problem) from None
        except JqlError:
            return None
        if not all(field.shown for field in found):
            raise UsageError(f"{typed} is not a value of an issue, so it cannot be used here.")
        dimensions = [self._of_jql_field(field) for field in found]
        if len({(each.is_list, each.kind in NUMBER_KINDS) for each in dimensions}) > 1:
            raise UsageError(f"Several fields are named {typed}. `gadak fields` has their aliases.")
        # Each team-managed project has fields of its own, often with the same names.
        return dimensions[0] if len(dimensions) == 1 else _whichever_is_set(dimensions)

    def _of_jql_field(self, field: jql_fields.JqlField) -> Dimension:
        spec = field.history
        if spec and (spec.alias or field.shown == f"i.{spec.column}"):
            return self._registered(spec._replace(kind=field.kind))
        shown = str(field.shown)
        if field.values and field.values.rows and field.kind not in NUMBER_KINDS:
            # An app's field may hold one value or a list. `->` gives either as JSON.
            return Dimension(shown.replace("->>", "->"), kind=field.kind, is_list=True)
        return Dimension(shown, kind=field.kind)

    def _column(self, name: str) -> Dimension | None:
        query = "SELECT name, type FROM pragma_table_info('issues_full', 'main')"
        types = dict(self._context.rows(query))
        if name not in types or name in _UNFIT_COLUMNS:
            return None
        kind = Kind.COUNT if types[name] == "INTEGER" else Kind.TEXT
        value = f"nullif(i.{name}, '')"  # `cloned_from` is empty, not NULL, where it is unset
        return Dimension(value, kind=Kind.DATETIME if name.endswith("_at") else kind)

    def _board_column(self, board_id: str) -> Dimension:
        board = self._context.bind(board_id)
        name = f"(SELECT name FROM board_columns WHERE board_id = {board} AND status_id = %s)"
        column = _stored(name % "i.status_id", _of_field("status", name % "{h}.value_id"))
        return column._replace(of_fact=OfFact("status", name % "s.status_id"))

    def _group(self, name: str, members: Mapping[str, str]) -> Dimension:
        cases = []
        for member, jql in members.items():
            try:
                condition = JqlSearch(self._context, jql, None, None).condition()
            except JqlError as error:
                raise UsageError(f"In the config, {member} of [groups.{name}]: {error}") from None
            cases.append(f"WHEN {condition} THEN {self._context.bind(member)}")
        value = f"CASE {' '.join(cases)} END" if cases else "NULL"
        return Dimension(value, member_count=len(cases))

    def _unknown(self, typed: str) -> UsageError:
        if typed.casefold() == "column":
            return UsageError("--by column needs a board. Give --board.")
        if typed.casefold() == "author":
            return UsageError("Only logged_hours has an author. Try assignee or reporter.")
        aliases = self._context.column("SELECT alias FROM main.history_fields")
        known = [
            *self._groups,
            *_NOT_FIELDS,
            *_BUILT_IN,
            *aliases,
            *jql_fields.custom_field_names(self._context),
        ]
        otherwise = (
            "Try project, type, component, assignee or epic, or a field that `gadak fields` lists."
            f" To define your own, put [groups.{typed}] in the config."
        )
        advice = did_you_mean(typed.casefold(), filter(None, known), otherwise)
        return UsageError(f"There is no field or group named {typed}. {advice}")


def _whichever_is_set(fields: Sequence[Dimension]) -> Dimension:
    """Make one dimension of several fields. An issue has the value of the first that is set."""
    pasts = [each.past for each in fields if each.past]

    def first_set(values: Sequence[str]) -> str:
        if fields[0].is_list:  # A list that was emptied can be `[]`.
            values = [f"nullif({value}, '[]')" for value in values]
        return f"coalesce({', '.join(values)})"

    def past_value(past: PastValues) -> str:
        return first_set([each(past) for each in pasts])

    return fields[0]._replace(
        value=first_set([each.value for each in fields]),
        past=past_value if len(pasts) == len(fields) else None,
        has_id=any(each.has_id for each in fields),
        aliases=[alias for each in fields for alias in each.aliases],
    )


def _members_with_ids(row: str) -> str:
    member = named_id("m.value", f"{row}.value_id ->> m.key")
    return f"(SELECT json_group_array({member}) FROM json_each({row}.value) m)"


def label_of(value: str) -> str:
    """Return the SQL that shows a value, without the id that `named_id` may have put after it."""
    place = f"instr({value}, {ID_SEPARATOR})"
    return f"iif({place}, substr({value}, 1, {place} - 1), {value})"
