"""A site backup: issues and history in `entities.xml`, sprints and ranks in `activeobjects.xml`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.times import read_zone
from gadak.model.catalog import Catalog, Field
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.model.records import Value, id_order
from gadak.sources.files.backup_tables import BackupTables, TableRow
from gadak.sources.files.records import (
    FileFacts,
    Format,
    IssueCopy,
    Payload,
    ReadOptions,
    shape_custom_value,
)
from gadak.sources.files.streams import Opener
from gadak.sources.files.xml_records import Root, read_root
from gadak.sources.jira import entries, payloads

# Both are in the comment that opens the file. `jira.default.timezone` is only for display.
_ZONE_SETTINGS = (
    re.compile(r"jvm\.system\.timezone\s*[:=]\s*([\w/+:-]+)"),
    re.compile(r"user\.timezone\s*[:=]\s*([\w/+:-]+)"),
)
_EXPORT_TIME = re.compile(
    r"Exported on[\s_]*on\s*:[^\n]*?(?P<hour>\d\d?):(?P<minute>\d\d):\d\d"
    r"(?:\s(?P<half>[AP]M))?(?:\s(?P<zone>[A-Z]+)\b(?![+-]))?"
)
# Abbreviations that Java uses for one set of clock rules only.
_ABBREVIATIONS = {
    "UTC": "UTC",
    "CET": "Europe/Berlin",
    "CEST": "Europe/Berlin",
    "JST": "Asia/Tokyo",
    "KST": "Asia/Seoul",
    "PST": "America/Los_Angeles",
    "PDT": "America/Los_Angeles",
}
_QUARTER_HOUR = timedelta(minutes=15)

SUBTASK_STYLE = "jira_subtask"
_CATEGORY_KEYS = {"2": "new", "4": "indeterminate", "3": "done"}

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


class BackupZone(NamedTuple):
    zone: tzinfo
    is_assumed: bool


def export_time(root: Root) -> datetime | None:
    """Return when the backup was made, which Jira records from version 6 on."""
    date = root.attributes.get("date", "")
    if not re.fullmatch(r"\d{12,13}", date):
        return None
    return datetime.fromtimestamp(int(date) / 1000, UTC)


def find_zone(root: Root) -> BackupZone:
    """Take the zone that the backup names, else its offset at the time of export, else UTC."""
    for setting in _ZONE_SETTINGS:
        if named := setting.search(root.comments):
            with suppress(UsageError):
                return BackupZone(read_zone(named[1]), is_assumed=False)
    local, exported = _EXPORT_TIME.search(root.comments), export_time(root)
    if local and local["zone"] in _ABBREVIATIONS:
        return BackupZone(read_zone(_ABBREVIATIONS[local["zone"]]), is_assumed=False)
    if local and exported:
        # An offset does not tell whether the server's clock changes in summer.
        return BackupZone(_offset(local, exported), is_assumed=True)
    return BackupZone(UTC, is_assumed=True)


def _offset(local: re.Match[str], exported: datetime) -> tzinfo:
    """Find the offset from UTC by the time of day, as the date is in the site's language."""
    hour = int(local["hour"])
    if local["half"]:
        hour = hour % 12 + (12 if local["half"] == "PM" else 0)
    ahead = timedelta(hours=hour - exported.hour, minutes=int(local["minute"]) - exported.minute)
    ahead = round(ahead / _QUARTER_HOUR) * _QUARTER_HOUR % timedelta(days=1)
    return timezone(ahead - timedelta(days=1) if ahead > timedelta(hours=13) else ahead)


class BackupCatalogs:
    """Looks up a backup's catalog entries by id. An unknown entry is returned with only its id."""

    def __init__(self, tables: BackupTables) -> None:
        self._tables = tables
        self._sprints = {row["ID"]: _sprint(row) for row in tables.sprints if row.get("ID")}
        self.user = cache(self._user)

    def entry(self, table: str, entry_id: str | None) -> Payload | None:
        if not entry_id:
            return None
        row = self._tables.small[table].get(entry_id)
        if row is None:
            return {"id": entry_id}
        return {"id": entry_id, "name": row.get("name"), **self._details(table, row)}

    def sprint(self, sprint_id: str) -> Payload:
        return self._sprints.get(sprint_id) or {"id": sprint_id}

    def fill(self, catalog: Catalog) -> None:
        """Add the lists that a sync would fetch, in the site's order."""
        for table, rows, make_row in (
            ("Status", catalog.statuses, entries.status),
            ("Priority", catalog.priorities, entries.choice),
            ("Resolution", catalog.resolutions, entries.choice),
            ("IssueType", catalog.issue_types, entries.issue_type),
            ("IssueLinkType", catalog.link_types, entries.link_type),
            ("Project", catalog.projects, entries.project),
            ("Version", catalog.versions, self._version),
        ):
            self._fill_list(table, rows, make_row)
        for row in self._tables.small["CustomField"].values():
            field_id, field_type = f"customfield_{row['id']}", row.get("customfieldtypekey")
            catalog.fields[field_id] = Field(
                field_id, row.get("name"), custom=True, type=field_type
            )
        for sprint in self._sprints.values():
            catalog.sprints[sprint["id"]] = entries.sprint_in_field(sprint)

    def _fill_list(self, table: str, catalog_rows: dict[str, Any], make_row: Any) -> None:
        rows = self._tables.small[table].values()
        # A link type with a style ties sub-tasks or epics, and makes no link.
        listed = [row for row in rows if not (table == "IssueLinkType" and row.get("style"))]
        for position, row in enumerate(sorted(listed, key=_sequence), 1):
            entry = payloads.NAMED.validate_python(self.entry(table, row["id"]))
            catalog_rows[row["id"]] = make_row(entry)._replace(position=position)

    def _version(self, entry: payloads.Named) -> Any:
        project_id = self._tables.small["Version"][entry["id"]].get("project", "")
        return entries.version(entry, self._tables.small["Project"].get(project_id, {}).get("key"))

    def _details(self, table: str, row: TableRow) -> Payload:
        match table:
            case "Status" if row.get("statuscategory") in _CATEGORY_KEYS:
                return {"statusCategory": {"key": _CATEGORY_KEYS[row["statuscategory"]]}}
            case "IssueType":
                level = row.get("hierarchy_level") or row.get("hierarchyLevel") or ""  # on Cloud
                if re.fullmatch(r"-?\d\d?", level):
                    return {"subtask": int(level) < 0, "hierarchyLevel": int(level)}
                return {"subtask": row.get("style") == SUBTASK_STYLE}
            case "IssueLinkType":
                phrases = {direction: row.get(direction) for direction in ("inward", "outward")}
                return {"name": row.get("linkname"), **phrases}
            case "Project":
                category_id = self._tables.category_by_project.get(row["id"])
                return {
                    "key": row.get("key"),
                    "projectTypeKey": row.get("projecttype"),
                    "projectCategory": self.entry("ProjectCategory", category_id),
                }
            case "Version":
                return {
                    "released": row.get("released") == "true",
                    "archived": row.get("archived") == "true",
                    "startDate": row.get("startdate", "")[:10] or None,
                    "releaseDate": row.get("releasedate", "")[:10] or None,
                }
        return {}

    def _user(self, key: str | None) -> Payload | None:
        """Look up a person by key. Before Jira 6, the key was the login."""
        if not key:
            return None
        login = self._tables.login_by_key.get(key, key)
        return {
            "key": key,
            "name": login,
            "displayName": self._tables.name_by_login.get(login.lower()),
        }


def _sequence(row: TableRow) -> tuple[int, int, str]:
    sequence = row.get("sequence", "")
    return int(sequence) if sequence.isdecimal() else 0, len(row["id"]), row["id"]


def _sprint(row: TableRow) -> Payload:
    def is_true(column: str) -> bool:
        return row.get(column) in ("true", "1")  # it depends on the database

    started = "active" if is_true("STARTED") else "future"
    # The dates are epoch milliseconds, which the converter reads as they are.
    return {
        "id": row["ID"],
        "name": row.get("NAME"),
        "state": "closed" if is_true("CLOSED") else started,
        "boardId": row.get("RAPID_VIEW_ID"),
        "goal": row.get("GOAL"),
        "startDate": row.get("START_DATE"),
        "activatedDate": row.get("ACTIVATED_DATE"),
        "endDate": row.get("END_DATE"),
        "completeDate": row.get("COMPLETE_DATE"),
    }


class PayloadBuilder:
    """Builds an issue's payload. An unreadable value is passed on for the converter to report."""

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
        for row in rows["IssueParentAssociation"]:  # on Cloud
            fields["parent"] = self._parent(row.get("parentId")) or fields["parent"]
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
                fields["parent"] = self._parent(other["id"])
            elif style == _EPIC_STYLE and not is_source:
                if self._epic_link_ids:
                    fields[self._epic_link_ids[0]] = key
                elif not fields["parent"]:
                    fields["parent"] = stub
        return fields

    def _parent(self, parent_id: str | None) -> Payload | None:
        """Look up a parent. One that the backup lacks has only its id, and becomes a caveat."""
        if not parent_id:
            return None
        parent = self._tables.issue_stub(parent_id)
        if not (parent and (key := self.key(parent))):
            return {"id": parent_id}
        issue_type = self._catalogs.entry("IssueType", parent.get("type"))
        return {"id": parent_id, "key": key, "fields": {"issuetype": issue_type}}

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


def read_backup(
    open_entities: Opener,
    open_active_objects: Opener | None,
    options: ReadOptions,
    facts: FileFacts,
) -> Iterator[IssueCopy]:
    root = read_root(open_entities, options.encoding)
    zone = BackupZone(options.zone, is_assumed=False) if options.zone else find_zone(root)
    if exported := export_time(root):
        facts.exported_at = times.stamp(exported)
    with closing(options.make_spool()) as spool:
        tables = BackupTables(spool)
        tables.load(open_entities, open_active_objects, options.encoding)
        facts.site_url = tables.site_url
        catalogs = BackupCatalogs(tables)
        catalogs.fill(facts.catalog)
        builder = PayloadBuilder(tables, catalogs, zone.zone)
        options.progress.start("Reading issues", tables.issue_count)
        for issue_id in tables.issue_ids():
            options.progress.advance(1)
            rows = tables.rows_of(issue_id)
            issue = rows["Issue"][0]
            if not (key := builder.key(issue)):
                facts.warnings.append(
                    f"the issue with the id {issue_id} has no key, and is left out"
                )
                continue
            yield IssueCopy(
                Format.BACKUP,
                builder.payload(key, rows),
                updated_as_written=issue.get("updated"),
                zone_is_assumed=zone.is_assumed,
                has_all_fields=True,
                absent_lists_are_empty=True,
                history_is_current=True,
            )
