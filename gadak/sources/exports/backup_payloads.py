"""Putting the rows of a backup that belong to one issue together as a REST payload."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.model.records import Value, id_order
from gadak.sources.exports.backup_catalogs import SUBTASK_STYLE, BackupCatalogs
from gadak.sources.exports.backup_tables import BackupTables, TableRow
from gadak.sources.exports.custom_values import shape_custom_value
from gadak.sources.exports.records import Payload

_EPIC_STYLE = "jira_gh_epic_story"
# The kinds of `NodeAssociation` that start at an issue, with their field and the table at the end.
_ASSOCIATIONS = {
    "IssueComponent": ("components", "Component"),
    "IssueFixVersion": ("fixVersions", "Version"),
    "IssueVersion": ("versions", "Version"),
}
_CUSTOM_CATALOGS = {"versions": "Version", "projects": "Project"}
_VALUE_COLUMNS = ("stringvalue", "textvalue", "numbervalue", "datevalue")
_CHANGE_COLUMNS = {
    "field": "field",
    "fieldtype": "fieldtype",
    "oldvalue": "from",
    "oldstring": "fromString",
    "newvalue": "to",
    "newstring": "toString",
}

Rows = Mapping[str, Sequence[TableRow]]  # those of one issue, by table


class PayloadBuilder:
    """A value that cannot be read is passed on as it is, for the converter to report."""

    def __init__(self, tables: BackupTables, catalogs: BackupCatalogs, zone: tzinfo) -> None:
        self._tables = tables
        self._catalogs = catalogs
        self._zone = zone
        self._specs = {
            number: custom_field(f"customfield_{number}", row.get("customfieldtypekey"), None)
            for number, row in tables.small["CustomField"].items()
        }
        self._epic_link_ids = [
            self._specs[number].jira_id
            for number, row in tables.small["CustomField"].items()
            if row.get("customfieldtypekey", "").endswith(":gh-epic-link")
        ]

    def key(self, issue: TableRow) -> str | None:
        """Return today's key. The `key` column is missing in recent backups."""
        project = self._tables.small["Project"].get(issue.get("project", ""), {})
        project_key = project.get("key") or issue.get("projectKey")
        if project_key and "number" in issue:
            key = f"{project_key}-{issue['number']}"
        else:
            key = issue.get("key", "")
        return key if is_issue_key(key) else None

    def payload(self, key: str, rows: Rows) -> Payload:
        issue = rows["Issue"][0]
        project_key, _ = split_issue_key(key)
        fields = self._plain_fields(issue)
        fields["project"] = {**(fields["project"] or {}), "key": project_key}
        fields["labels"] = [
            row["label"] for row in rows["Label"] if "label" in row and "fieldid" not in row
        ]
        fields["comment"] = {
            "comments": [
                self._comment(row) for row in rows["Action"] if row.get("type") == "comment"
            ]
        }
        fields["worklog"] = {"worklogs": [self._worklog(row) for row in rows["Worklog"]]}
        fields["attachment"] = [self._attachment(row) for row in rows["FileAttachment"]]
        for association, (field, table) in _ASSOCIATIONS.items():
            fields[field] = [
                self._catalogs.entry(table, row.get("sinkNodeId"))
                for row in rows["NodeAssociation"]
                if row.get("associationType") == association
            ]
        fields |= self._custom_fields(rows, project_key)
        fields |= self._relations(issue["id"], rows["IssueLink"])
        histories = [self._history_entry(group) for group in rows["ChangeGroup"]]
        return {
            "id": issue["id"],
            "key": key,
            "fields": fields,
            "changelog": {"histories": histories},
        }

    def _plain_fields(self, issue: TableRow) -> Payload:
        entry, user = self._catalogs.entry, self._catalogs.user
        fields: Payload = {
            "project": entry("Project", issue.get("project")),
            "issuetype": entry("IssueType", issue.get("type")),
            "status": entry("Status", issue.get("status")),
            "priority": entry("Priority", issue.get("priority")),
            "resolution": entry("Resolution", issue.get("resolution")),
            "security": entry("SchemeIssueSecurityLevels", issue.get("security")),
            "duedate": issue.get("duedate", "")[:10] or None,
            "votes": {"votes": _integer(issue.get("votes", "0"))},
            "watches": {"watchCount": _integer(issue["watches"])} if "watches" in issue else None,
        }
        for column in ("summary", "description", "environment"):
            fields[column] = issue.get(column)
        for column in ("assignee", "reporter", "creator"):
            fields[column] = user(issue.get(column))
        for column in ("created", "updated", "resolutiondate", "archiveddate"):
            fields[column] = self._time(issue.get(column))
        for column in ("timeoriginalestimate", "timeestimate", "timespent"):
            fields[column] = _integer(issue.get(column))
        return fields

    def _time(self, local: str | None) -> str | None:
        try:
            moment = datetime.fromisoformat(local or "")
        except ValueError:
            return local
        return moment.replace(tzinfo=moment.tzinfo or self._zone).isoformat()

    def _comment(self, row: TableRow) -> Payload:
        return {
            "id": row.get("id"),
            "author": self._catalogs.user(row.get("author")),
            "body": row.get("body"),
            "created": self._time(row.get("created")),
            "updated": self._time(row.get("updated")),
            **self._visibility(row.get("rolelevel"), row.get("level")),
        }

    def _worklog(self, row: TableRow) -> Payload:
        return {
            "id": row.get("id"),
            "author": self._catalogs.user(row.get("author")),
            "started": self._time(row.get("startdate")),
            "timeSpentSeconds": _integer(row.get("timeworked")),
            **self._visibility(row.get("rolelevel"), row.get("grouplevel")),
        }

    def _visibility(self, role_id: str | None, group: str | None) -> Payload:
        """Return the `visibility` key of a comment or worklog, if it is restricted."""
        if role := self._catalogs.entry("ProjectRole", role_id):
            return {"visibility": {"type": "role", "value": role.get("name") or role["id"]}}
        return {"visibility": {"type": "group", "value": group}} if group else {}

    def _attachment(self, row: TableRow) -> Payload:
        return {
            "id": row.get("id"),
            "author": self._catalogs.user(row.get("author")),
            "created": self._time(row.get("created")),
            "filename": row.get("filename"),
            "mimeType": row.get("mimetype"),
            "size": _integer(row.get("filesize")),
        }

    def _history_entry(self, group: TableRow) -> Payload:
        items = sorted(self._tables.change_items(group.get("id", "")), key=_by_id)
        return {
            "id": group.get("id"),
            "author": self._catalogs.user(group.get("author")),
            "created": self._time(group.get("created")),
            "items": [
                {name: item[column] for column, name in _CHANGE_COLUMNS.items() if column in item}
                for item in items
            ],
        }

    def _relations(self, issue_id: str, links: Sequence[TableRow]) -> Payload:
        """Sort an issue's rows of `IssueLink` into links, parent, sub-tasks and epic."""
        fields: Payload = {"issuelinks": [], "subtasks": [], "parent": None}
        for link in links:
            is_source = link.get("source") == issue_id
            other = self._tables.issue_stub(link.get("destination" if is_source else "source", ""))
            link_type = self._tables.small["IssueLinkType"].get(link.get("linktype", ""))
            if not (other and link_type and (key := self.key(other))):
                continue  # Jira too shows nothing for a link whose other end is gone
            stub = {"id": other["id"], "key": key}
            style = link_type.get("style")
            if not style:
                entry = self._catalogs.entry("IssueLinkType", link_type["id"])
                end = "outwardIssue" if is_source else "inwardIssue"
                fields["issuelinks"].append({"id": link.get("id"), "type": entry, end: stub})
            elif style == SUBTASK_STYLE and is_source:
                fields["subtasks"].append(stub)
            elif style == SUBTASK_STYLE:
                issue_type = self._catalogs.entry("IssueType", other.get("type"))
                fields["parent"] = {**stub, "fields": {"issuetype": issue_type}}
            elif style == _EPIC_STYLE and not is_source:
                if self._epic_link_ids:
                    fields[self._epic_link_ids[0]] = key
                elif not fields["parent"]:
                    fields["parent"] = stub
        return fields

    def _custom_fields(self, rows: Rows, project_key: str) -> Payload:
        texts: defaultdict[str, list[str]] = defaultdict(list)
        # The child of a cascading select is the row that has a `parentkey`.
        for row in sorted(
            rows["CustomFieldValue"], key=lambda row: ("parentkey" in row, _by_id(row))
        ):
            stored = [row[column] for column in _VALUE_COLUMNS if row.get(column)]
            texts[row.get("customfield", "")] += stored[:1]
        for row in rows["Label"]:
            if "fieldid" in row and "label" in row:
                texts[row["fieldid"]].append(row["label"])
        return {
            spec.jira_id: self._custom_value(spec, stored, project_key)
            for number, stored in texts.items()
            if stored and (spec := self._specs.get(number))
        }

    def _custom_value(self, spec: FieldSpec, stored: list[str], project_key: str) -> Any:
        """Look up what the stored ids stand for. Some are stored as numbers, such as `10001.0`."""
        ids = [text.removesuffix(".0") for text in stored]
        found: list[Any]
        match spec.kind:
            case Kind.SPRINT:
                found = [self._catalogs.sprint(sprint_id) for sprint_id in ids]
            case Kind.USER:
                found = [self._catalogs.user(key) for key in stored]
            case Kind.OPTION if spec.catalog:
                found = [self._catalogs.entry(_CUSTOM_CATALOGS[spec.catalog], each) for each in ids]
            case Kind.ISSUE:
                stubs = [self._tables.issue_stub(issue_id) for issue_id in ids]
                found = [self.key(stub) if stub else None for stub in stubs]
            case _:
                values = [self._value(spec, text) for text in stored]
                return shape_custom_value(spec, values, project_key)
        return found if spec.many else found[0]

    def _value(self, spec: FieldSpec, text: str) -> Value:
        if spec.kind is Kind.DATETIME:
            return Value(None, self._time(text))
        option = self._tables.small["CustomFieldOption"].get(text)
        if option and f"customfield_{option.get('customfield')}" == spec.jira_id:
            return Value(text, option.get("value"))
        return Value(None, text)


def _by_id(row: TableRow) -> tuple[int, str]:
    return id_order(row.get("id", ""))


def _integer(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() and len(text) < 19 else text
