"""The fields of JQL that are not one column of an issue, and those that the mirror lacks."""

from collections.abc import Callable

from gadak.jql import fields
from gadak.jql.context import TRUE, Context
from gadak.jql.errors import UnsupportedError
from gadak.jql.fields import (
    EMPTINESS,
    EQUALITY,
    HISTORY,
    ORDER,
    SEARCH,
    JqlField,
    Values,
    in_utc,
    members,
    registered,
)
from gadak.jql.names import LINK_END, link_ends
from gadak.jql.tree import FieldName, JqlValue
from gadak.model.fields import BY_COLUMN, Kind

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
_NOT_HELD = {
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


_FIELDS = (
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
_BY_NAME = {field.name.casefold(): field for field in _FIELDS}


def _description(context: Context) -> JqlField:
    sql = "nullif(i.description_text, '')"
    if has_body_fields(context):  # their text follows the description in that column
        sql = "plain_text(i.raw -> '$.fields.description')"
    return _simple("description", Kind.RICH_TEXT, SEARCH | EMPTINESS, sql)._replace(has_past=False)


def has_body_fields(context: Context) -> bool:
    query = "SELECT 1 FROM main.settings WHERE name = 'body_fields' AND json_array_length(value)"
    return bool(context.rows(query))


def _category_changed(context: Context) -> JqlField:
    """Where the history shows no change, Cloud's own field may: a CSV export has only that."""
    present = in_utc("(i.raw ->> '$.fields.statuscategorychangedate')")
    from_jira = "NULL" if context.is_past else present
    sql = f"coalesce({_LEFT_OTHER_CATEGORY}, {from_jira}, i.created_at)"
    return _simple("statusCategoryChangedDate", Kind.DATETIME, _BASIC | ORDER, sql)


def _sprint(context: Context) -> JqlField:
    """An issue keeps its closed sprints, so this is more than `issues.sprint_id`."""
    whole_lists = fields.specs_of_kind(context, Kind.SPRINT)
    field = registered(context, BY_COLUMN["sprint_name"], "sprint")
    ids = Values("s.sprint_id", _SPRINTS, is_correlated=False)
    return field._replace(ids=ids, history=whole_lists[0] if whole_lists else field.history)


def _any_parent(context: Context) -> JqlField:
    """On Data Center only a sub-task has a `parent`, but the mirror gives stories one too."""
    only_if = "i.hierarchy_level < 0" if context.is_data_center else TRUE
    return _parent("parent", "i.parent_key", only_if)


def _project_type(context: Context) -> JqlField:
    path = "project.projectTypeKey"
    if context.column(f"SELECT raw ->> '$.fields.{path}' FROM main.issues LIMIT 1") == [None]:
        raise UnsupportedError("projectType is not supported here, as the site did not send it.")
    field = _simple("projectType", Kind.OPTION, _BASIC, f"(i.raw ->> '$.fields.{path}')")
    return field._replace(has_past=False)


_BUILDERS: dict[str, Callable[[Context], JqlField]] = {
    "description": _description,
    "statuscategorychangeddate": _category_changed,
    "sprint": _sprint,
    "parent": _any_parent,
    "projecttype": _project_type,
}
NAMES = (*(field.name for field in _FIELDS), *_BUILDERS, "filter")


def find(context: Context, field: FieldName) -> JqlField | None:
    """Return one of Jira's own fields that the registry does not describe."""
    name = _old_name(field.name)
    if field.selector:
        if name == "issuelink" and len(field.selector) == 1:
            return _linked_by(context, JqlValue(field.selector[0], field.position))
        return None
    return _BUILDERS[name](context) if name in _BUILDERS else _BY_NAME.get(name)


def find_stand_in(context: Context, field: FieldName) -> JqlField | None:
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


def refuse_if_known(field: FieldName) -> None:
    """Refuse a field of Jira that the mirror does not hold."""
    reasons = [why for start, why in _NOT_HELD.items() if field.name.casefold().startswith(start)]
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
