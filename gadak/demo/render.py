"""The site's objects as JSON, as far as Cloud and Data Center agree."""

import mimetypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import partial
from typing import Any

from gadak.demo import catalog
from gadak.demo.adf import Json, Text
from gadak.demo.catalog import (
    FakeField,
    FakeIssueType,
    FakeLinkType,
    FakeNamed,
    FakeProject,
    FakeSprint,
    FakeStatus,
    FakeUser,
    FakeVersion,
)
from gadak.demo.site import (
    FakeAttachment,
    FakeChange,
    FakeChangelogEntry,
    FakeComment,
    FakeIssue,
    FakeLink,
    FakeWorklog,
    Side,
    Site,
)

# Not UTC, so that a client which drops the offset is wrong by hours.
ZONE_NAME = "Asia/Seoul"
ZONE = timezone(timedelta(hours=9))

INLINE_WORKLOGS = 20

_CATEGORIES = {
    "undefined": {"id": 1, "name": "No Category", "colorName": "medium-gray"},
    "new": {"id": 2, "name": "To Do", "colorName": "blue-gray"},
    "done": {"id": 3, "name": "Done", "colorName": "green"},
    "indeterminate": {"id": 4, "name": "In Progress", "colorName": "yellow"},
}
_NOT_NAVIGABLE = ("comment", "worklog", "attachment")
_MEDIA_TYPES = mimetypes.MimeTypes()  # Python's own table, the same on every machine


def timestamp(at: datetime | None) -> str | None:
    return at.astimezone(ZONE).isoformat(timespec="milliseconds")[:-6] + "+0900" if at else None


def page(name: str, values: Sequence[Json], total: int, start: int = 0) -> Json:
    return {"startAt": start, "maxResults": len(values), "total": total, name: values}


def without_nulls(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}


class Renderer(ABC):
    """Renders the site's objects when they are asked for, and so under their present names."""

    def __init__(self, site: Site, api: str) -> None:
        self.site = site
        self.api = api

    @abstractmethod
    def user_id(self, user: FakeUser) -> str: ...

    @abstractmethod
    def identity(self, user: FakeUser) -> Json: ...

    @abstractmethod
    def text(self, text: Text | None) -> Any: ...

    @abstractmethod
    def sprint_value(self, sprint: FakeSprint) -> Any: ...

    def getters(self) -> dict[str, Callable[[FakeIssue], Any]]:
        """Return a function that renders each field of an issue, by field id."""
        custom = {f.id: partial(self._custom, f) for f in self.site.fields if f.custom}
        return {
            **custom,
            "summary": lambda i: i.summary,
            "description": lambda i: self.text(i.description),
            "project": lambda i: self.project(i.project),
            "issuetype": lambda i: self.issue_type(i.type),
            "status": lambda i: self.status(i.status),
            "priority": lambda i: i.priority and self.named("priority", i.priority),
            "resolution": lambda i: i.resolution and self.named("resolution", i.resolution),
            "security": lambda i: i.security and self.named("securitylevel", i.security),
            "assignee": lambda i: self.user(i.assignee),
            "reporter": lambda i: self.user(i.reporter),
            "creator": lambda i: self.user(i.creator),
            "created": lambda i: timestamp(i.created),
            "updated": lambda i: timestamp(i.updated),
            "resolutiondate": lambda i: timestamp(i.resolved),
            "duedate": lambda i: i.duedate,
            "labels": lambda i: i.labels,
            "components": lambda i: [self.named("component", c) for c in i.components],
            "fixVersions": lambda i: [self.version(v) for v in i.fix_versions],
            "versions": lambda i: [self.version(v) for v in i.affects_versions],
            "timespent": lambda i: i.time_spent,
            "timeestimate": lambda i: i.remaining_estimate,
            "timeoriginalestimate": lambda i: i.original_estimate,
            "parent": self.parent,
            "subtasks": lambda i: [self.stub(c) for c in i.children if c.type.level < 0],
            "issuelinks": self._links,
            "attachment": lambda i: [self._attachment(a) for a in i.attachments],
            "worklog": self._inline_worklogs,
            catalog.SPRINT: lambda i: [self.sprint_value(s) for s in i.sprints] or None,
            catalog.STORY_POINTS: lambda i: None if (n := i.story_points) is None else float(n),
        }

    def issues(
        self, issues: Iterable[FakeIssue], fields: Sequence[str], comments: int | None = None
    ) -> list[Json]:
        """Render the `fields` that a request names, with at most that many `comments` inline."""
        getters = self.getters()
        getters["comment"] = partial(self._inline_comments, comments)
        chosen = [
            (name, get)
            for name, get in getters.items()
            if f"-{name}" not in fields
            and (
                name in fields
                or "*all" in fields
                or ("*navigable" in fields and name not in _NOT_NAVIGABLE)
            )
        ]
        rendered = []
        for issue in issues:
            values = {name: get(issue) for name, get in chosen}
            if not values.get("parent"):
                values.pop("parent", None)
            head = {"id": issue.id, "self": f"{self.api}/issue/{issue.id}", "key": issue.key}
            rendered.append({**head, "fields": values} if chosen else head)
        return rendered

    def named(self, kind: str, entry: FakeNamed) -> Json:
        return {"self": f"{self.api}/{kind}/{entry.id}", "id": entry.id, "name": entry.name}

    def user(self, user: FakeUser | None) -> Json | None:
        if user is None:
            return None
        shown = {"displayName": user.name, "emailAddress": user.email, "active": user.active}
        return {**self.identity(user), **shown, "timeZone": "America/Los_Angeles"}

    def status(self, status: FakeStatus) -> Json:
        category = {"key": status.category, **_CATEGORIES.get(status.category, {})}
        return {**self.named("status", status), "statusCategory": category}

    def issue_type(self, type: FakeIssueType) -> Json:
        return {**self.named("issuetype", type), "subtask": type.level < 0}

    def project(self, project: FakeProject) -> Json:
        rendered = {**self.named("project", project), "key": project.key}
        if project.category:
            rendered["projectCategory"] = self.named("projectCategory", project.category)
        return rendered

    def version(self, version: FakeVersion) -> Json:
        state = {"archived": version.archived, "released": version.released}
        dates = {"startDate": version.start_date, "releaseDate": version.release_date}
        return {**self.named("version", version), **state, **without_nulls(dates)}

    def field(self, field: FakeField) -> Json:
        schema: Json = {"type": field.kind, "system": field.id}
        clause_names = [field.id]
        if field.custom:
            number = int(field.id.removeprefix("customfield_"))
            schema = {**catalog.CUSTOM_KINDS[field.kind], "customId": number}
            clause_names = [f"cf[{number}]", field.name]
        head = {"id": field.id, "name": field.name, "custom": field.custom}
        return {**head, "clauseNames": clause_names, "schema": schema}

    def link_type(self, type: FakeLinkType) -> Json:
        return {**self.named("issueLinkType", type), "inward": type.inward, "outward": type.outward}

    def sprint(self, sprint: FakeSprint, board_key: str) -> Json:
        times = {"startDate": sprint.start, "endDate": sprint.end, "completeDate": sprint.completed}
        head = {"id": int(sprint.id), "name": sprint.name, "state": sprint.state}
        dates = {name: _utc_timestamp(at) for name, at in times.items() if at}
        return {**head, board_key: int(sprint.board.id), "goal": sprint.goal, **dates}

    def parent(self, issue: FakeIssue) -> Json | None:
        return self.stub(issue.parent) if issue.parent and issue.parent.visible else None

    def stub(self, issue: FakeIssue) -> Json:
        fields = {
            "summary": issue.summary,
            "status": self.status(issue.status),
            "priority": issue.priority and self.named("priority", issue.priority),
            "issuetype": self.issue_type(issue.type),
        }
        return {"id": issue.id, "key": issue.key, "fields": without_nulls(fields)}

    def comment(self, comment: FakeComment) -> Json:
        return without_nulls(
            {
                "id": comment.id,
                "author": self.user(comment.author),
                "body": self.text(comment.body),
                "created": timestamp(comment.created),
                "updated": timestamp(comment.updated),
                "visibility": _visibility(comment.role),
            }
        )

    def worklog(self, issue: FakeIssue, worklog: FakeWorklog) -> Json:
        times = dict.fromkeys(("started", "created", "updated"), timestamp(worklog.started))
        head = {"id": worklog.id, "issueId": issue.id, "author": self.user(worklog.author)}
        restriction = without_nulls({"visibility": _visibility(worklog.role)})
        return {**head, **times, "timeSpentSeconds": worklog.seconds, **restriction}

    def entry(self, entry: FakeChangelogEntry) -> Json:
        head = {"id": entry.id, "author": self.user(entry.author), "created": timestamp(entry.at)}
        return {**without_nulls(head), "items": [self.change(c) for c in entry.changes]}

    def change(self, change: FakeChange) -> Json:
        custom = change.field_id.startswith("customfield_") or change.field_id == "epic-child"
        return {
            "field": change.field_name,
            "fieldtype": "custom" if custom else "jira",
            "from": self._side_id(change.old),
            "fromString": change.old.text,
            "to": self._side_id(change.new),
            "toString": change.new.text,
        }

    def _side_id(self, side: Side) -> str | None:
        return self.user_id(side.id) if isinstance(side.id, FakeUser) else side.id

    def _custom(self, field: FakeField, issue: FakeIssue) -> Any:
        value = issue.custom.get(field.id)
        match field.kind if value is not None else None:
            case "textarea":
                return self.text(value)
            case "user":
                return self.user(value)
            case "select":
                return self._option(value)
            case "checkboxes":
                return [self._option(option) for option in value or ()] or None
        return value

    def _option(self, option: Any) -> Json:
        url = f"{self.api}/customFieldOption/{option.id}"
        return {"self": url, "id": option.id, "value": option.name}

    def _links(self, issue: FakeIssue) -> list[Json]:
        shown = [link for link in issue.links if link.source.visible and link.target.visible]
        return [self._link(issue, link) for link in shown]

    def _link(self, issue: FakeIssue, link: FakeLink) -> Json:
        outward = link.source is issue
        end, far = ("outwardIssue", link.target) if outward else ("inwardIssue", link.source)
        return {"id": link.id, "type": self.link_type(link.type), end: self.stub(far)}

    def _attachment(self, attachment: FakeAttachment) -> Json:
        return {
            "id": attachment.id,
            "filename": attachment.name,
            "author": self.user(attachment.author),
            "created": timestamp(attachment.created),
            "size": attachment.size,
            "mimeType": _MEDIA_TYPES.guess_type(attachment.name)[0] or "application/octet-stream",
            "content": f"{self.api}/attachment/content/{attachment.id}",
        }

    def _inline_comments(self, limit: int | None, issue: FakeIssue) -> Json:
        shown, total = comments_of(issue)[-(limit or 0) :], len(issue.comments)
        return page("comments", [self.comment(c) for c in shown], total, total - len(shown))

    def _inline_worklogs(self, issue: FakeIssue) -> Json:
        shown = [self.worklog(issue, w) for w in worklogs_of(issue)[:INLINE_WORKLOGS]]
        return {**page("worklogs", shown, len(issue.worklogs)), "maxResults": INLINE_WORKLOGS}


def comments_of(issue: FakeIssue) -> list[FakeComment]:
    return sorted(issue.comments, key=lambda comment: comment.created)


def _visibility(role: str | None) -> Json | None:
    return {"type": "role", "value": role} if role else None


def worklogs_of(issue: FakeIssue) -> list[FakeWorklog]:
    return sorted(issue.worklogs, key=lambda worklog: worklog.started)


def history_of(issue: FakeIssue) -> list[FakeChangelogEntry]:
    return sorted(issue.history, key=lambda entry: entry.at)


def _utc_timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
