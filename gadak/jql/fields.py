"""Finding where the mirror keeps the values of each field that JQL can name.

Built-in fields come from the registry and custom fields from the site's list. A few special fields
are described here. The SQL calls the issue `i`, a row of `issues_full`.
"""

from collections.abc import Callable
from typing import NamedTuple

from gadak.jql.context import FALSE, TRUE, Context, all_of, complement, unknown_name
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.names import LINK_END, link_ends
from gadak.jql.tree import FieldName, JqlValue
from gadak.model.fields import BUILT_IN, BY_COLUMN, FieldSpec, Kind, Log, custom_field

EQUALITY = frozenset({"=", "!=", "in", "not in"})
EMPTINESS = frozenset({"is", "is not"})
ORDER = frozenset({"<", "<=", ">", ">="})
SEARCH = frozenset({"~", "!~"})
HISTORY = frozenset({"was", "was not", "was in", "was not in", "changed"})

_ORDERED_KINDS = (Kind.NUMBER, Kind.COUNT, Kind.SECONDS, Kind.DATE, Kind.DATETIME)
_ORDERED_CATALOGS = ("priorities", "resolutions", "versions")
_BY_JQL_NAME = {name: spec for spec in BUILT_IN for name in spec.jql_names}


class Values(NamedTuple):
    """SQL for an issue's values of one field, of which there may be none, one or many."""

    value: str
    rows: str = ""  # for many values: a query for their rows, which ends in WHERE or AND
    is_correlated: bool = True  # if not, `rows` selects the `item_id` of every issue's values
    only_if: str = TRUE  # a condition without which the issue has no value

    def some(self, test: Callable[[str], str]) -> str:
        """Return the condition that some value passes a test, which is given the value's SQL."""
        condition = test(self.value)
        if not self.rows or condition == FALSE:
            return all_of([self.only_if, condition])
        if self.is_correlated:
            return f"EXISTS ({self.rows} {condition})"
        return f"i.item_id IN ({self.rows} {condition})"


class JqlField(NamedTuple):
    """A field that a clause can name. It has `ids` or `values`, or both."""

    name: str
    kind: Kind
    operators: frozenset[str]
    values: Values | None = None  # text, numbers, times, keys, or the names of options
    ids: Values | None = None  # where there are `values` too, these are slower to read
    catalog: str | None = None
    shown: str | None = None  # the SQL of its value as a column of the result
    history: FieldSpec | None = None  # the field in `field_history`
    has_past: bool = True  # whether it can be read under `--as-of`

    def has_any_value(self) -> str:
        values = self.values or self.ids
        assert values
        return values.some(lambda value: f"{value} IS NOT NULL")

    def has_no_value(self) -> str:
        values = self.values or self.ids
        if values and not values.rows and values.only_if == TRUE:
            return f"{values.value} IS NULL"  # which, unlike a complement, can use an index
        return complement(self.has_any_value())


def find_fields(context: Context, field: FieldName) -> list[JqlField]:
    """Return the field of this name, or all of them if several custom fields share it."""
    name = field.name.casefold()
    spec = _BY_JQL_NAME.get(name)
    if spec and not field.selector and spec.column not in ("sprint_name", "parent_key"):
        found = [registered(context, spec, field.name)]
    else:
        found = _find_other_fields(context, field)
    if context.is_past and not all(each.has_past for each in found):
        raise UnsupportedError(
            f"{field.name} cannot be used on a past day, as the mirror has only its present value.",
            field.position,
        )
    return found


def _find_other_fields(context: Context, field: FieldName) -> list[JqlField]:
    if special := _find_special_field(context, field):
        return [special]
    if not field.selector and (custom := _find_custom_fields(context, field)):
        return custom
    if stand_in := _find_stand_in(context, field):
        return [stand_in]
    _refuse_if_not_mirrored(field)
    otherwise = "`gadak fields` lists the custom fields."
    known = [*_BY_JQL_NAME, *_SPECIAL_NAMES, *custom_field_names(context)]
    raise unknown_name("field", JqlValue(field.name, field.position), known, otherwise)


def registered(context: Context, spec: FieldSpec, name: str) -> JqlField:
    """Describe a field of the registry, built in or custom."""
    if spec.alias:
        path = context.bind(f'$."{spec.alias}"')
        shown = f"(i.custom ->> {path})"
        values = members(f"i.custom, {path}") if spec.many else Values(shown)
    else:
        shown = f"i.{spec.column}"
        values = members(shown) if spec.many else Values(shown)
    field = JqlField(
        name,
        spec.kind,
        operators_of(spec),
        values=values,
        catalog=spec.catalog,
        shown=shown,
        history=spec if spec.has_history else None,
        has_past=spec.has_history or spec.column in ("created_at", "updated_at"),
    )
    if spec.kind is Kind.PROJECT:
        return field
    if spec.id_column:
        ids = members(f"i.{spec.id_column}") if spec.many else Values(f"i.{spec.id_column}")
        return field._replace(ids=ids, values=None)
    if spec.catalog or spec.kind in (Kind.OPTION, Kind.CASCADE):
        return field._replace(ids=_present_ids(context, spec))
    return field


def operators_of(spec: FieldSpec) -> frozenset[str]:
    operators = EQUALITY | EMPTINESS
    if spec.kind is Kind.RICH_TEXT or spec.column == "summary":
        operators = SEARCH | EMPTINESS
    elif spec.kind is Kind.TEXT:
        operators |= SEARCH  # Jira takes = for some, such as a URL, and ~ for others
    elif spec.catalog == "versions" or spec.column == "key":
        operators |= ORDER | SEARCH
    elif spec.kind in _ORDERED_KINDS or spec.catalog in _ORDERED_CATALOGS:
        operators |= ORDER
    return operators | HISTORY if spec.has_history else operators


def members(json_array: str) -> Values:
    """Describe the members of a JSON array."""
    return Values("member.value", f"SELECT 1 FROM json_each({json_array}) member WHERE")


def in_utc(time: str) -> str:
    """Return the SQL that spells a time from Jira's payload as the mirror spells its own."""
    # SQLite reads the offset +09:00, but not Jira's +0900.
    with_colon = f"substr({time}, 1, 26) || ':' || substr({time}, 27)"
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', iif(length({time}) = 28, {with_colon}, {time}))"


def _present_ids(context: Context, spec: FieldSpec) -> Values:
    """Read ids from `field_history`, for a field that `issues` shows by name only."""
    each_member = ", json_each(h.value_id) member" if spec.many else ""
    return Values(
        "member.value" if spec.many else "h.value_id",
        f"SELECT 1 FROM field_history h{each_member} WHERE h.item_id = i.item_id"
        f" AND h.field = {context.bind(spec.column)} AND h.valid_to IS NULL AND",
    )


def check_operator(field: JqlField, operator: str, position: int) -> None:
    """Refuse an operator that the field lacks, and say which it has."""
    if operator in field.operators:
        return
    if operator in HISTORY:
        raise UnsupportedError(
            f"The mirror has no history of {field.name}, so it takes neither WAS nor CHANGED.",
            position,
        )
    usual_order = ("=", "!=", "in", "not in", "<", "<=", ">", ">=", "~", "!~", "is", "is not")
    taken = ", ".join(each.upper() for each in usual_order if each in field.operators)
    advice = f"It takes {taken}." if taken else "It can only be sorted on."
    raise JqlError(f"{field.name} does not take {operator.upper()}. {advice}", position)


# Custom fields, as the site lists them.

# What Cloud writes between the brackets of `"Name[Type]"`, by the last part of the field's type.
_TYPE_LABELS = {
    "select": "dropdown",
    "multiselect": "select list (multiple choices)",
    "cascadingselect": "select list (cascading)",
    "multicheckboxes": "checkboxes",
    "radiobuttons": "radio buttons",
    "float": "number",
    "jsw-story-points": "number",
    "textfield": "short text",
    "textarea": "paragraph",
    "datepicker": "date",
    "datetime": "time stamp",
    "labels": "labels",
    "people": "people",
    "userpicker": "user picker (single user)",
    "multiuserpicker": "user picker (multiple users)",
    "atlassian-team": "team",
    "url": "url field",
}
_SITE_FIELDS = """
    SELECT f.id, f.name, f.type, f.alias, h.logged,
        (SELECT group_concat(value, char(10)) FROM json_each(f.jql_names))
    FROM main.fields f LEFT JOIN main.history_fields h ON h.alias = f.alias
    WHERE f.id GLOB 'customfield_*' OR f.custom ORDER BY length(f.id), f.id
"""


class _SiteField(NamedTuple):
    id: str
    name: str | None
    type: str | None
    alias: str | None
    is_logged: bool | None  # None if no issue has used the field
    jql_names: str | None  # one a line

    def spec(self) -> FieldSpec:
        spec = custom_field(self.id, self.type, self.alias)
        return spec._replace(log=Log.WHOLE) if spec.log is Log.UNSURE and self.is_logged else spec

    def names(self) -> list[str]:
        label = _TYPE_LABELS.get((self.type or "").rpartition(":")[2])
        names = [self.name, f"cf[{self.id.removeprefix('customfield_')}]"]
        names += [label and f"{self.name}[{label}]", *(self.jql_names or "").splitlines()]
        return [name.strip().casefold() for name in names if name]


def _find_custom_fields(context: Context, field: FieldName) -> list[JqlField]:
    """Return the custom fields of this name, the oldest first."""
    name, site_fields = field.name.casefold(), _site_fields(context)
    found = [each for each in site_fields if name in each.names()]
    found = found or [each for each in site_fields if name in (each.alias, each.id)]
    return [_describe_custom_field(context, each.spec(), field) for each in found]


def custom_field_names(context: Context) -> list[str | None]:
    return [each.name for each in _site_fields(context)]


def specs_of_kind(context: Context, *kinds: Kind) -> list[FieldSpec]:
    """Return the custom fields of these kinds that some issue has used."""
    used = (each.spec() for each in _site_fields(context) if each.is_logged is not None)
    return [spec for spec in used if spec.kind in kinds]


def _site_fields(context: Context) -> list[_SiteField]:
    return [_SiteField(*row) for row in context.rows(_SITE_FIELDS)]


def _describe_custom_field(context: Context, spec: FieldSpec, name: FieldName) -> JqlField:
    if spec.kind is Kind.SLA:
        raise UnsupportedError(
            f"{name.name} is an SLA, which gadak's JQL cannot test. `gadak sql` has the view slas.",
            name.position,
        )
    field = registered(context, spec, name.name)
    if spec.kind is Kind.RANK:
        return field._replace(operators=EMPTINESS)
    return _describe_app_field(context, spec, field, name) if spec.kind is Kind.OTHER else field


def _describe_app_field(
    context: Context, spec: FieldSpec, field: JqlField, name: FieldName
) -> JqlField:
    """Tell from one of its values what an app's field holds, since its type does not say."""
    path = f'$."{spec.alias}"'
    query = """SELECT json_type(custom, ?1), member.type, member.value
        FROM main.issues, json_each(custom, ?1) member LIMIT 1"""
    [(shape, member_shape, value)] = context.rows(query, path) or [(None, None, None)]
    if "object" in (shape, member_shape) or str(value).startswith("{"):
        raise UnsupportedError(
            f"{name.name} holds an app's own data, which only that app can search."
            f" In `gadak sql` it is custom ->> '{spec.alias}'.",
            name.position,
        )
    operators = EQUALITY | EMPTINESS | (field.operators & HISTORY)
    values = members(f"i.custom, {context.bind(path)}")
    field = field._replace(
        values=values, history=field.history and spec._replace(many=shape == "array")
    )
    digits_masked = "".join("0" if character.isdigit() else character for character in str(value))
    if member_shape in ("integer", "real"):
        return field._replace(kind=Kind.NUMBER, operators=operators | ORDER)
    if shape == "text" and _is_always_a_number(context, path):
        values = values._replace(value=f"CAST({values.value} AS REAL)")
        return field._replace(kind=Kind.NUMBER, operators=operators | ORDER, values=values)
    if digits_masked == "0000-00-00":
        return field._replace(kind=Kind.DATE, operators=operators | ORDER)
    if digits_masked.startswith("0000-00-00T00:00:00.000"):
        values = values._replace(value=in_utc(values.value))
        return field._replace(kind=Kind.DATETIME, operators=operators | ORDER, values=values)
    return field._replace(operators=operators | SEARCH | (ORDER if shape is None else frozenset()))


def _is_always_a_number(context: Context, path: str) -> bool:
    """Tell whether every value of a field is a number, since some apps send numbers as text."""
    query = """SELECT 1 FROM (SELECT custom ->> ? AS value FROM main.issues)
        WHERE ltrim(value, '-') GLOB '*[^0-9.]*' OR value GLOB '*.*.*' LIMIT 1"""
    return not context.rows(query, path)


# Special fields: those of Jira's own that are not one column of an issue.

_BASIC = EQUALITY | EMPTINESS
WORKLOGS = "SELECT 1 FROM worklogs w WHERE w.item_id = i.item_id AND"
_LINKS = "SELECT 1 FROM links l WHERE l.item_id = i.item_id AND"
_COMMENTS = "SELECT 1 FROM comments c WHERE c.item_id = i.item_id AND"
_ATTACHMENTS = "SELECT 1 FROM attachments a WHERE a.item_id = i.item_id AND"
_SPRINTS = "SELECT item_id FROM sprint_issues s WHERE s.left_at IS NULL AND"
_PROJECT_CATEGORY = "(SELECT category FROM projects p WHERE p.key = i.project_key)"
_LEFT_OTHER_CATEGORY = """(SELECT max(left_at) FROM status_spans s
    WHERE s.item_id = i.item_id AND s.status_category != i.status_category)"""

# Why the mirror cannot answer for each of these, by the start of the field's name.
_NOT_MIRRORED = {
    "voter": "The mirror has the number of votes, but not the voters.",
    "watcher": "The mirror has the number of watchers, but not who they are.",
    "lastviewed": "The mirror does not know what you have viewed.",
    "worklogcomment": "The mirror keeps no comments of work logs.",
    "parentproject": "The mirror does not know which projects belong to others.",
    "approvals": "The mirror keeps no approvals.",
    "request-": "The mirror does not keep this property of Service Management.",
    "journey": "The mirror keeps no journeys.",
    "progress": "Sort on timeSpent or remainingEstimate.",
    "subtasks": "Use issueFunction IN hasSubtasks(), or parent.",
}


def _simple(name: str, kind: Kind, operators: frozenset[str], sql: str) -> JqlField:
    return JqlField(name, kind, operators, Values(sql), shown=sql)


def _parent(name: str, column: str, only_if: str) -> JqlField:
    return JqlField(
        name,
        Kind.ISSUE,
        _BASIC | HISTORY,
        Values(column, only_if=only_if),
        shown=f"iif({only_if}, {column}, NULL)",
        history=BY_COLUMN["parent_key"],
    )


_SPECIAL_FIELDS = (
    _simple("statusCategory", Kind.OPTION, _BASIC, "i.status_category"),
    _simple("hierarchyLevel", Kind.NUMBER, EQUALITY | ORDER, "i.hierarchy_level"),
    _simple(
        "workRatio",
        Kind.NUMBER,
        _BASIC | ORDER,
        "(100 * coalesce(i.time_spent, 0) / i.original_estimate)",
    ),
    _simple("category", Kind.OPTION, _BASIC, _PROJECT_CATEGORY),
    _parent("Epic Link", "i.epic_key", only_if="i.hierarchy_level = 0"),
    _parent("Parent Link", "i.parent_key", only_if="i.hierarchy_level > 0"),
    JqlField("parentEpic", Kind.ISSUE, EQUALITY, members("json_array(i.key, i.epic_key)")),
    JqlField(
        "linkedIssue", Kind.ISSUE, EQUALITY, members("json_array(i.key, i.parent_key, i.epic_key)")
    ),
    JqlField("issueFunction", Kind.ISSUE, frozenset({"in", "not in"}), Values("i.key")),
    JqlField("issueLink", Kind.ISSUE, _BASIC, Values("l.target_key", _LINKS)),
    JqlField("issueLinkType", Kind.OPTION, _BASIC, ids=Values(LINK_END, _LINKS)),
    JqlField(
        "creator",
        Kind.USER,
        _BASIC,
        ids=Values("(SELECT author_id FROM items WHERE id = i.item_id)"),
        shown="(SELECT author FROM items WHERE id = i.item_id)",
    ),
    JqlField("worklogAuthor", Kind.USER, _BASIC, ids=Values("w.author_id", WORKLOGS)),
    JqlField("worklogDate", Kind.DATETIME, _BASIC | ORDER, Values("w.started_at", WORKLOGS)),
    JqlField("attachments", Kind.TEXT, EMPTINESS, Values("a.id", _ATTACHMENTS)),
    JqlField("comment", Kind.RICH_TEXT, SEARCH, Values("c.body_text", _COMMENTS)),
    JqlField("text", Kind.RICH_TEXT, frozenset("~"), Values("i.summary"), has_past=False),
    JqlField("textfields", Kind.RICH_TEXT, frozenset("~"), Values("i.summary"), has_past=False),
)
_SPECIAL_BY_NAME = {field.name.casefold(): field for field in _SPECIAL_FIELDS}


def _description(context: Context) -> JqlField:
    sql = "nullif(i.description_text, '')"
    if has_body_fields(context):  # their text follows the description in that column
        sql = "plain_text(i.raw -> '$.fields.description')"
    return _simple("description", Kind.RICH_TEXT, SEARCH | EMPTINESS, sql)._replace(has_past=False)


def has_body_fields(context: Context) -> bool:
    query = "SELECT 1 FROM main.settings WHERE name = 'body_fields' AND json_array_length(value)"
    return bool(context.rows(query))


def _category_changed(context: Context) -> JqlField:
    """Describe when the status category last changed. A CSV export has only Cloud's own date."""
    present = in_utc("(i.raw ->> '$.fields.statuscategorychangedate')")
    from_jira = "NULL" if context.is_past else present
    sql = f"coalesce({_LEFT_OTHER_CATEGORY}, {from_jira}, i.created_at)"
    return _simple("statusCategoryChangedDate", Kind.DATETIME, _BASIC | ORDER, sql)


def _sprint(context: Context) -> JqlField:
    """Describe `sprint`. It includes the closed sprints, unlike `issues.sprint_id`."""
    whole_lists = specs_of_kind(context, Kind.SPRINT)
    field = registered(context, BY_COLUMN["sprint_name"], "sprint")
    ids = Values("s.sprint_id", _SPRINTS, is_correlated=False)
    return field._replace(ids=ids, history=whole_lists[0] if whole_lists else field.history)


def _any_parent(context: Context) -> JqlField:
    """Describe `parent`. On Data Center only sub-tasks have one, unlike in the mirror."""
    only_if = "i.hierarchy_level < 0" if context.is_data_center else TRUE
    return _parent("parent", "i.parent_key", only_if)


def _project_type(context: Context) -> JqlField:
    path = "project.projectTypeKey"
    if context.column(f"SELECT raw ->> '$.fields.{path}' FROM main.issues LIMIT 1") == [None]:
        raise UnsupportedError("projectType is not supported here, as the site did not send it.")
    field = _simple("projectType", Kind.OPTION, _BASIC, f"(i.raw ->> '$.fields.{path}')")
    return field._replace(has_past=False)


_SPECIAL_BUILDERS: dict[str, Callable[[Context], JqlField]] = {
    "description": _description,
    "statuscategorychangeddate": _category_changed,
    "sprint": _sprint,
    "parent": _any_parent,
    "projecttype": _project_type,
}
_SPECIAL_NAMES = (*(field.name for field in _SPECIAL_FIELDS), *_SPECIAL_BUILDERS, "filter")


def _find_special_field(context: Context, field: FieldName) -> JqlField | None:
    """Return one of Jira's own fields that the registry does not describe."""
    name = _old_name(field.name)
    if field.selector:
        if name == "issuelink" and len(field.selector) == 1:
            return _linked_by(context, JqlValue(field.selector[0], field.position))
        return None
    return (
        _SPECIAL_BUILDERS[name](context)
        if name in _SPECIAL_BUILDERS
        else _SPECIAL_BY_NAME.get(name)
    )


def _find_stand_in(context: Context, field: FieldName) -> JqlField | None:
    """Return what a name means if no custom field has it, as on a mirror made from files."""
    name = _old_name(field.name)
    if field.selector:
        return None
    if name == "flagged":
        return _simple("Flagged", Kind.LABEL, _BASIC, "iif(i.flagged, 'Impediment', NULL)")
    if (column := name.replace(" ", "_")) in ("story_points", "epic_name"):
        return registered(context, BY_COLUMN[column], field.name)
    # Cloud has a field for each phrase of a link, such as `issueIsBlockedBy`.
    for phrases in context.rows("SELECT outward, inward FROM main.link_types"):
        for phrase in filter(None, phrases):
            if name == "issue" + phrase.casefold().replace(" ", ""):
                return _linked_by(context, JqlValue(phrase, field.position))
    return None


def _refuse_if_not_mirrored(field: FieldName) -> None:
    """Refuse a field of Jira that the mirror does not hold."""
    reasons = [
        why for start, why in _NOT_MIRRORED.items() if field.name.casefold().startswith(start)
    ]
    if field.selector:
        reasons = ["The mirror keeps no properties and no development data."]
    if reasons:
        raise UnsupportedError(f"{field.name} is not supported. {reasons[0]}", field.position)


def _old_name(name: str) -> str:
    """Undo Cloud's renaming of issues to work items and of projects to spaces."""
    return name.casefold().replace("workitem", "issue").replace("spacetype", "projecttype")


def _linked_by(context: Context, phrase: JqlValue) -> JqlField:
    is_such = context.is_among(LINK_END, link_ends(context, phrase))
    return JqlField(
        "issueLink", Kind.ISSUE, _BASIC, Values("l.target_key", f"{_LINKS} {is_such} AND")
    )
