"""The field registry: what gadak knows about each Jira field, said once.

Conversion, the history replay, the store, `--as-of`, JQL and the exports all read it. The built-in
fields are listed here, and `custom_field` describes a site's own fields by their type.
"""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What one value of a field is."""

    TEXT = "text"  # one line, kept as it is
    RICH_TEXT = "rich_text"  # wiki markup or ADF, kept as plain text
    LABEL = "label"  # a word without spaces
    OPTION = "option"  # an id with a name: a status, a version, an option of a select list
    CASCADE = "cascade"  # an option and its child, as in `Europe - France`
    USER = "user"  # an id in `users`, with a display name
    SPRINT = "sprint"  # an id in `sprints`, with a name
    PROJECT = "project"  # a project's id, with its key
    ISSUE = "issue"  # an issue's key
    NUMBER = "number"
    COUNT = "count"  # a whole number
    SECONDS = "seconds"  # a duration, as a whole number
    FLAG = "flag"  # 0 or 1
    DATE = "date"  # a day, as in `2026-08-04`
    DATETIME = "datetime"  # an instant in UTC
    RANK = "rank"  # text that sorts in the order of the backlog
    SLA = "sla"  # Service Management's object with the cycles of one SLA
    OTHER = "other"  # an app's field: any JSON


class Log(StrEnum):
    """How Jira's changelog records a change of a field."""

    WHOLE = "whole"  # each entry has the whole old value and the whole new one
    MEMBER = "member"  # each entry adds one member to a list, or removes one
    UNSURE = "unsure"  # an app's field, which has a past only where entries for it are found
    NONE = "none"  # not at all, or without the values, so the past cannot be known


_RELIABLE_LOGS = (Log.WHOLE, Log.MEMBER)


class FieldSpec(NamedTuple):
    """One field of an issue."""

    column: str  # its column in `issues_full`, and its name in `field_history.field`
    jira_id: str  # its key in Jira's JSON, and in `changelog.field`
    kind: Kind
    jql_names: tuple[str, ...] = ()  # in lower case
    catalog: str | None = None  # the table that lists its ids
    id_column: str | None = None  # the column of `issues` that holds its id or ids
    many: bool = False  # whether the value is a list, stored as a JSON array
    log: Log = Log.WHOLE
    # What a changelog without field ids calls it, in lower case, if that is not `jira_id`. Data
    # Center writes the name in English, or in the language of whoever made the change.
    log_names: tuple[str, ...] = ()
    # Only custom fields have an alias, which is their key in `issues.custom`. They have no column
    # of their own, so `column` is just their name in `field_history`.
    alias: str | None = None

    @property
    def has_history(self) -> bool:
        """Whether the changelog can be relied on to show every change."""
        return self.log in _RELIABLE_LOGS


# What Jira calls a field of story points in English, the most usual name first.
STORY_POINT_NAMES = ("story points", "story point estimate", "story point")

# Jira keeps `sprint`, `story_points`, `flagged` and `epic_name` in custom fields whose ids differ
# from site to site. Their `jira_id` is the name of the role, and the source finds the fields.
BUILT_IN = (
    FieldSpec(
        "key",
        "key",
        Kind.ISSUE,
        ("key", "issuekey", "issue", "id", "workitem", "workitemkey"),
        log_names=("issuekey", "키"),
    ),
    FieldSpec(
        "project_key",
        "project",
        Kind.PROJECT,
        ("project", "space", "spacejira"),
        catalog="projects",
        id_column="project_id",
        log_names=("프로젝트",),
    ),
    FieldSpec("summary", "summary", Kind.TEXT, ("summary",), log_names=("요약",)),
    FieldSpec(
        "issue_type",
        "issuetype",
        Kind.OPTION,
        ("issuetype", "type", "worktype"),
        catalog="issue_types",
        id_column="issue_type_id",
        log_names=("issue type", "이슈 유형"),
    ),
    FieldSpec(
        "status",
        "status",
        Kind.OPTION,
        ("status",),
        catalog="statuses",
        id_column="status_id",
        log_names=("상태", "状态", "ステータス", "état", "estado", "статус"),
    ),
    FieldSpec(
        "priority",
        "priority",
        Kind.OPTION,
        ("priority",),
        catalog="priorities",
        id_column="priority_id",
        log_names=(
            "우선 순위",
            "우선순위",
            "优先级",
            "優先度",
            "priorität",
            "priorité",
            "prioridad",
        ),
    ),
    FieldSpec(
        "resolution",
        "resolution",
        Kind.OPTION,
        ("resolution",),
        catalog="resolutions",
        id_column="resolution_id",
        log_names=("해결", "해결책", "解决结果", "解決状況", "lösung", "résolution", "resolución"),
    ),
    FieldSpec(
        "assignee",
        "assignee",
        Kind.USER,
        ("assignee",),
        catalog="users",
        id_column="assignee_id",
        log_names=("담당자", "经办人", "担当者", "bearbeiter", "responsable"),
    ),
    FieldSpec(
        "reporter",
        "reporter",
        Kind.USER,
        ("reporter",),
        catalog="users",
        id_column="reporter_id",
        log_names=("보고자",),
    ),
    FieldSpec(
        "parent_key",
        "parent",
        Kind.ISSUE,
        ("parent",),
        log_names=("issueparentassociation", "parent issue", "상위 항목"),
    ),
    FieldSpec("labels", "labels", Kind.LABEL, ("labels",), many=True, log_names=("레이블",)),
    FieldSpec(
        "components",
        "components",
        Kind.OPTION,
        ("component",),
        catalog="components",
        many=True,
        log=Log.MEMBER,
        log_names=("component", "구성 요소", "컴포넌트"),
    ),
    FieldSpec(
        "fix_versions",
        "fixVersions",
        Kind.OPTION,
        ("fixversion",),
        catalog="versions",
        id_column="fix_version_ids",
        many=True,
        log=Log.MEMBER,
        log_names=("fix version", "수정 버전"),
    ),
    FieldSpec(
        "affects_versions",
        "versions",
        Kind.OPTION,
        ("affectedversion",),
        catalog="versions",
        many=True,
        log=Log.MEMBER,
        log_names=("version",),
    ),
    FieldSpec("duedate", "duedate", Kind.DATE, ("due", "duedate"), log_names=("due date", "기한")),
    FieldSpec("story_points", "story_points", Kind.NUMBER),
    # The column holds the current sprint only. The site's Sprint field has the whole list.
    FieldSpec("sprint_name", "sprint", Kind.SPRINT, ("sprint",), "sprints", "sprint_id"),
    FieldSpec("epic_name", "epic_name", Kind.TEXT),
    FieldSpec("flagged", "flagged", Kind.FLAG),
    FieldSpec(
        "original_estimate",
        "timeoriginalestimate",
        Kind.SECONDS,
        ("originalestimate", "timeoriginalestimate"),
    ),
    FieldSpec(
        "remaining_estimate", "timeestimate", Kind.SECONDS, ("remainingestimate", "timeestimate")
    ),
    FieldSpec("time_spent", "timespent", Kind.SECONDS, ("timespent",)),
    FieldSpec("environment", "environment", Kind.RICH_TEXT, ("environment",)),
    FieldSpec("security_level", "security", Kind.OPTION, ("level",)),
    FieldSpec("resolution_date", "resolutiondate", Kind.DATETIME, ("resolved", "resolutiondate")),
    FieldSpec("created_at", "created", Kind.DATETIME, ("created", "createddate"), log=Log.NONE),
    FieldSpec("updated_at", "updated", Kind.DATETIME, ("updated", "updateddate"), log=Log.NONE),
    FieldSpec("votes", "votes", Kind.COUNT, ("votes",), log=Log.NONE),
    FieldSpec("watchers", "watches", Kind.COUNT, ("watchers",), log=Log.NONE),
)
BY_COLUMN = {field.column: field for field in BUILT_IN}
BY_JIRA_ID = {field.jira_id: field for field in BUILT_IN}
WITH_HISTORY = tuple(field for field in BUILT_IN if field.has_history)


class _CustomType(NamedTuple):
    kind: Kind
    many: bool = False
    catalog: str | None = None
    log: Log = Log.WHOLE


# By the last part of the type's name, which is what follows the plug-in's name and a colon.
_CUSTOM_TYPES = {
    "textfield": _CustomType(Kind.TEXT),
    "readonlyfield": _CustomType(Kind.TEXT),
    "url": _CustomType(Kind.TEXT),
    "textarea": _CustomType(Kind.RICH_TEXT),
    "labels": _CustomType(Kind.LABEL, many=True),
    "select": _CustomType(Kind.OPTION),
    "radiobuttons": _CustomType(Kind.OPTION),
    "multiselect": _CustomType(Kind.OPTION, many=True),
    "multicheckboxes": _CustomType(Kind.OPTION, many=True),
    "cascadingselect": _CustomType(Kind.CASCADE),
    "userpicker": _CustomType(Kind.USER, catalog="users"),
    "multiuserpicker": _CustomType(Kind.USER, many=True, catalog="users"),
    "people": _CustomType(Kind.USER, many=True, catalog="users"),
    "sd-request-participants": _CustomType(Kind.USER, many=True, catalog="users"),
    "sd-customer-organizations": _CustomType(Kind.OPTION, many=True),
    "grouppicker": _CustomType(Kind.OPTION),
    "multigrouppicker": _CustomType(Kind.OPTION, many=True),
    "version": _CustomType(Kind.OPTION, catalog="versions"),
    "multiversion": _CustomType(Kind.OPTION, many=True, catalog="versions"),
    "project": _CustomType(Kind.OPTION, catalog="projects"),
    "rm-teams-custom-field-team": _CustomType(Kind.OPTION),
    "atlassian-team": _CustomType(Kind.OPTION),
    "float": _CustomType(Kind.NUMBER),
    "importid": _CustomType(Kind.NUMBER),
    "jsw-story-points": _CustomType(Kind.NUMBER),
    "datepicker": _CustomType(Kind.DATE),
    "jpo-custom-field-baseline-start": _CustomType(Kind.DATE),
    "jpo-custom-field-baseline-end": _CustomType(Kind.DATE),
    "datetime": _CustomType(Kind.DATETIME),
    "gh-sprint": _CustomType(Kind.SPRINT, many=True, catalog="sprints"),
    "gh-epic-link": _CustomType(Kind.ISSUE),
    "jpo-custom-field-parent": _CustomType(Kind.ISSUE),
    "gh-epic-label": _CustomType(Kind.TEXT),
    "gh-epic-color": _CustomType(Kind.TEXT),
    "jsw-issue-color": _CustomType(Kind.TEXT),
    "gh-epic-status": _CustomType(Kind.OPTION),
    # The changelog says only "Ranked higher" or "Ranked lower".
    "gh-lexo-rank": _CustomType(Kind.RANK, log=Log.NONE),
    "gh-global-rank": _CustomType(Kind.RANK, log=Log.NONE),
    "sd-sla-field": _CustomType(Kind.SLA, log=Log.NONE),
    # For a field that names no plug-in type, `fields.type` has the kind of value.
    "string": _CustomType(Kind.TEXT),
    "number": _CustomType(Kind.NUMBER),
    "date": _CustomType(Kind.DATE),
    "option": _CustomType(Kind.OPTION),
    "team": _CustomType(Kind.OPTION),
    "user": _CustomType(Kind.USER, catalog="users"),
}
_APP_FIELD = _CustomType(Kind.OTHER, log=Log.UNSURE)


def _custom_type(type_name: str | None) -> _CustomType:
    return _CUSTOM_TYPES.get((type_name or "").rpartition(":")[2], _APP_FIELD)


def kind_of_type(type_name: str | None) -> Kind:
    """Return the kind of value that a field holds, given the `type` of its row in `fields`."""
    return _custom_type(type_name).kind


def custom_field(field_id: str, type_name: str | None, alias: str | None) -> FieldSpec:
    """Describe a custom field, given the `id`, `type` and `alias` of its row in `fields`."""
    alias = alias or field_id
    custom_type = _custom_type(type_name)
    if not field_id.startswith("customfield_"):
        # `[fields]` can put one of Jira's own fields in `custom`. A built-in has its own history.
        custom_type = _APP_FIELD._replace(log=Log.NONE if field_id in BY_JIRA_ID else Log.UNSURE)
    return FieldSpec(
        column=field_id if alias in BY_COLUMN else alias,
        jira_id=field_id,
        kind=custom_type.kind,
        jql_names=(f"cf[{field_id.removeprefix('customfield_')}]",),
        catalog=custom_type.catalog,
        many=custom_type.many,
        log=custom_type.log,
        alias=alias,
    )
