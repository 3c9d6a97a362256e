"""The statuses, types, fields and other catalogs that a new site starts with."""

from gadak.demo.catalog import Catalog, Field, IssueType, LinkType, Named, Status

SPRINT = "customfield_10020"
STORY_POINTS = "customfield_10028"
EPIC_LINK = "customfield_10014"
EPIC_NAME = "customfield_10011"

_STANDARD = "com.atlassian.jira.plugin.system.customfieldtypes:"
_AGILE = "com.pyxis.greenhopper.jira:"

# A custom field's kind, and the `schema` that /field gives for it.
CUSTOM_KINDS = {
    "text": {"type": "string", "custom": _STANDARD + "textfield"},
    "textarea": {"type": "string", "custom": _STANDARD + "textarea"},
    "number": {"type": "number", "custom": _STANDARD + "float"},
    "date": {"type": "date", "custom": _STANDARD + "datepicker"},
    "user": {"type": "user", "custom": _STANDARD + "userpicker"},
    "select": {"type": "option", "custom": _STANDARD + "select"},
    "checkboxes": {"type": "array", "items": "option", "custom": _STANDARD + "multicheckboxes"},
    "sla": {"type": "sd-servicelevelagreement", "custom": "com.atlassian.servicedesk:sd-sla-field"},
    "parent-link": {"type": "any", "custom": "com.atlassian.jpo:jpo-custom-field-parent"},
    "sprint": {"type": "array", "items": "json", "custom": _AGILE + "gh-sprint"},
    "rank": {"type": "any", "custom": _AGILE + "gh-lexo-rank"},
    "epic-link": {"type": "any", "custom": _AGILE + "gh-epic-link"},
    "epic-name": {"type": "string", "custom": _AGILE + "gh-epic-label"},
}


def statuses() -> Catalog[Status]:
    return Catalog(
        [
            Status("10000", "To Do", "new"),
            Status("10003", "Backlog", "new"),
            Status("3", "In Progress", "indeterminate"),
            Status("10002", "In Review", "indeterminate"),
            Status("4", "Reopened", "new"),
            Status("10001", "Done", "done"),
            Status("6", "Closed", "done"),
        ]
    )


def priorities() -> Catalog[Named]:
    # Most urgent first. The ids are out of order because on real sites they say nothing.
    return Catalog(
        [
            Named("10000", "Highest"),
            Named("2", "High"),
            Named("3", "Medium"),
            Named("4", "Low"),
            Named("1", "Lowest"),
        ]
    )


def types() -> Catalog[IssueType]:
    return Catalog(
        [
            IssueType("10002", "Task"),
            IssueType("10001", "Story"),
            IssueType("10004", "Bug"),
            IssueType("10000", "Epic", level=1),
            IssueType("10003", "Sub-task", level=-1),
        ]
    )


def resolutions() -> Catalog[Named]:
    return Catalog(
        [
            Named("10000", "Done"),
            Named("10001", "Won't Do"),
            Named("10002", "Duplicate"),
            Named("10003", "Cannot Reproduce"),
        ]
    )


def link_types() -> Catalog[LinkType]:
    return Catalog(
        [
            LinkType("10000", "Blocks", "blocks", "is blocked by"),
            LinkType("10001", "Cloners", "clones", "is cloned by"),
            LinkType("10002", "Duplicate", "duplicates", "is duplicated by"),
            LinkType("10003", "Relates", "relates to", "relates to"),
        ]
    )


def fields() -> Catalog[Field]:
    rows = [  # id, name, name in the changelog where that differs, kind
        ("summary", "Summary", "summary", "string"),
        ("description", "Description", "description", "string"),
        ("status", "Status", "status", "status"),
        ("resolution", "Resolution", "resolution", "resolution"),
        ("priority", "Priority", "priority", "priority"),
        ("issuetype", "Issue Type", "issuetype", "issuetype"),
        ("security", "Security Level", "security", "securitylevel"),
        ("assignee", "Assignee", "assignee", "user"),
        ("reporter", "Reporter", "reporter", "user"),
        ("creator", "Creator", "", "user"),
        ("project", "Project", "project", "project"),
        ("issuekey", "Key", "", "string"),
        ("parent", "Parent", "", "issuelink"),
        ("labels", "Labels", "labels", "array"),
        ("components", "Components", "Component", "array"),
        ("fixVersions", "Fix versions", "Fix Version", "array"),
        ("versions", "Affects versions", "Version", "array"),
        ("duedate", "Due date", "duedate", "date"),
        ("issuelinks", "Linked Issues", "Link", "array"),
        ("attachment", "Attachment", "", "array"),
        ("subtasks", "Sub-tasks", "", "array"),
        ("comment", "Comment", "", "comments-page"),
        ("worklog", "Log Work", "WorklogId", "array"),
        ("timespent", "Time Spent", "timespent", "number"),
        ("timeestimate", "Remaining Estimate", "timeestimate", "number"),
        ("timeoriginalestimate", "Original estimate", "timeoriginalestimate", "number"),
        ("created", "Created", "", "datetime"),
        ("updated", "Updated", "", "datetime"),
        ("resolutiondate", "Resolved", "", "datetime"),
        (EPIC_NAME, "Epic Name", "", "epic-name"),
        (EPIC_LINK, "Epic Link", "", "epic-link"),
        (SPRINT, "Sprint", "", "sprint"),
        (STORY_POINTS, "Story Points", "", "number"),
        ("customfield_10200", "Severity", "", "select"),
        ("customfield_10201", "Steps to reproduce", "", "textarea"),
    ]
    return Catalog(Field(id, name, kind, logged_as) for id, name, logged_as, kind in rows)
