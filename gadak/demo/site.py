"""An in-memory Jira site with its own clock, its issues, and the changelog that they write.

Every action takes `at` and `by`, moves `updated` and returns the issue. Assigning to an
attribute instead is a silent change, of the kind that only a full sync can see.

site = Site()
    bug = site.create("NMB", "Refund is sent twice", type="Bug", assignee="Ana")
    bug.transition("Done", at="2026-03-02").transition("Reopened").comment("Still there")
    site.statuses["Done"].name = "Shipped"

Projects, users, components, versions, sprints and options come into being when first named.
"""

from __future__ import annotations

import dataclasses
import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple, Self

from gadak.demo import catalog
from gadak.demo.adf import Text, plain_text
from gadak.demo.catalog import (
    FakeBoard,
    FakeCatalog,
    FakeField,
    FakeFilter,
    FakeIssueType,
    FakeLinkType,
    FakeNamed,
    FakeProject,
    FakeSprint,
    FakeStatus,
    FakeUser,
    FakeVersion,
)

_LOGGED_BY_MEMBER = {"components", "fixVersions", "versions"}
_SECONDS = {"timespent", "timeestimate", "timeoriginalestimate"}


class Side(NamedTuple):
    """A value before or after a change. It holds a whole user, whose id differs by dialect."""

    id: str | FakeUser | None = None
    text: str | None = None


@dataclass(slots=True)
class FakeChange:
    field_id: str
    field_name: str  # as it was called at the time
    old: Side
    new: Side


@dataclass(slots=True)
class FakeChangelogEntry:
    id: str
    at: datetime
    author: FakeUser | None
    changes: list[FakeChange]


def change(field: FakeField, old: Side, new: Side) -> FakeChange:
    return FakeChange(field.id, field.logged_as or field.name, old, new)


def changes(field: FakeField, old: Any, new: Any) -> list[FakeChange]:
    """Return the changelog items for a field that goes from `old` to `new`."""
    if old == new:
        return []
    if field.id in _LOGGED_BY_MEMBER:
        removed = [change(field, _side(field, v), Side()) for v in old if v not in new]
        return removed + [change(field, Side(), _side(field, v)) for v in new if v not in old]
    return [change(field, _side(field, old), _side(field, new))]


def _side(field: FakeField, value: Any) -> Side:
    if field.kind == "sprint":
        return Side(", ".join(s.id for s in value), ", ".join(s.name for s in value))
    if field.id == "labels":
        return Side(None, " ".join(value))
    if value is None or value == []:
        return Side()
    if isinstance(value, list):
        return Side(f"[{', '.join(v.id for v in value)}]", ",".join(v.name for v in value))
    if isinstance(value, FakeNamed):
        return Side(value if isinstance(value, FakeUser) else value.id, value.name)
    if isinstance(value, date):
        text = f"{value.day}/{value:%b/%y}" if field.custom else f"{value} 00:00:00.0"
        return Side(value.isoformat(), text)
    if field.id in _SECONDS:
        return Side(str(value), str(value))
    if field.kind == "number":
        return Side(None, str(value).removesuffix(".0"))
    return Side(None, plain_text(value))


When = datetime | date | str | None
Who = FakeUser | str | None


@dataclass(slots=True)
class FakeComment:
    id: str
    author: FakeUser | None
    body: Text
    created: datetime
    updated: datetime
    role: str | None = None  # restricted to this project role
    internal: bool = False


@dataclass(slots=True)
class FakeWorklog:
    id: str
    author: FakeUser
    started: datetime
    seconds: int
    role: str | None = None  # restricted to this project role


@dataclass(slots=True)
class FakeAttachment:
    id: str
    author: FakeUser
    created: datetime
    name: str
    size: int


@dataclass(slots=True, eq=False)
class FakeLink:
    """A link, which reads as `source <type.outward> target`."""

    id: str
    type: FakeLinkType
    source: FakeIssue
    target: FakeIssue


@dataclass(slots=True, eq=False, repr=False)
class FakeIssue:
    site: Site
    id: str
    project: FakeProject
    number: int
    summary: str
    type: FakeIssueType
    status: FakeStatus
    creator: FakeUser
    reporter: FakeUser | None
    priority: FakeNamed | None
    created: datetime
    updated: datetime
    description: Text | None = None
    assignee: FakeUser | None = None
    resolution: FakeNamed | None = None
    resolved: datetime | None = None
    security: FakeNamed | None = None
    parent: FakeIssue | None = None
    duedate: date | None = None
    story_points: float | None = None
    original_estimate: int | None = None  # seconds, as are the next two
    remaining_estimate: int | None = None
    time_spent: int | None = None
    hidden: bool = False  # from the account that syncs
    archived: datetime | None = None  # from then on search leaves it out, but it opens by id
    labels: list[str] = dataclasses.field(default_factory=list)
    components: list[FakeNamed] = dataclasses.field(default_factory=list)
    fix_versions: list[FakeVersion] = dataclasses.field(default_factory=list)
    affects_versions: list[FakeVersion] = dataclasses.field(default_factory=list)
    sprints: list[FakeSprint] = dataclasses.field(default_factory=list)
    custom: dict[str, Any] = dataclasses.field(default_factory=dict)  # by field id
    children: list[FakeIssue] = dataclasses.field(default_factory=list)
    links: list[FakeLink] = dataclasses.field(default_factory=list)
    comments: list[FakeComment] = dataclasses.field(default_factory=list)
    worklogs: list[FakeWorklog] = dataclasses.field(default_factory=list)
    attachments: list[FakeAttachment] = dataclasses.field(default_factory=list)
    history: list[FakeChangelogEntry] = dataclasses.field(default_factory=list)

    @property
    def key(self) -> str:
        return f"{self.project.key}-{self.number}"

    @property
    def visible(self) -> bool:
        return self.project.listed and not self.hidden

    def edit(self, *, at: When = None, by: Who = None, **fields: Any) -> Self:
        """Set attributes by name, and custom fields by id or name (`steps_to_reproduce=`)."""
        at = self.site.stamp(at)
        former = self.parent
        self._record(at, by, self.assign(fields))
        if former is not self.parent:
            me = Side(self.id, self.key)
            for epic, old, new in ((former, me, Side()), (self.parent, Side(), me)):
                if epic and epic.type.level == 1:
                    epic._record(at, by, [FakeChange("epic-child", "Epic Child", old, new)])
        return self

    def transition(
        self, status: FakeStatus | str, *, resolution: str = "Done", at: When = None, by: Who = None
    ) -> Self:
        at = self.site.stamp(at)
        self._record(at, by, self.enter(self.site.statuses[status], resolution, at))
        return self

    def comment(
        self,
        text: Text,
        *,
        role: str | None = None,
        internal: bool = False,
        at: When = None,
        by: Who = None,
    ) -> Self:
        at = self.site.stamp(at)
        id, author = self.site.next_id("comment"), self.site.user(by)
        self.comments.append(FakeComment(id, author, text, at, at, role, internal))
        return self._record(at, by, [])

    def log_work(
        self, seconds: int, *, role: str | None = None, at: When = None, by: Who = None
    ) -> Self:
        at = self.site.stamp(at)
        worklog = FakeWorklog(self.site.next_id("worklog"), self.site.user(by), at, seconds, role)
        self.worklogs.append(worklog)
        remaining = max((self.remaining_estimate or 0) - seconds, 0)
        spent = (self.time_spent or 0) + seconds
        made = self.assign({"remaining_estimate": remaining, "time_spent": spent})
        made.append(change(self.site.fields["worklog"], Side(), Side(worklog.id, worklog.id)))
        return self._record(at, by, made)

    def attach(self, name: str, size: int = 2048, *, at: When = None, by: Who = None) -> Self:
        at, id = self.site.stamp(at), self.site.next_id("attachment")
        self.attachments.append(FakeAttachment(id, self.site.user(by), at, name, size))
        made = change(self.site.fields["attachment"], Side(), Side(id, name))
        return self._record(at, by, [made])

    def link(self, type: str, other: FakeIssue | str, *, at: When = None, by: Who = None) -> Self:
        """Add a link with this issue as its outward end: in `a.link("Blocks", b)`, a blocks b."""
        target = self.site.issue(other)
        link = FakeLink(self.site.next_id("link"), self.site.link_types[type], self, target)
        self.links.append(link)
        target.links.append(link)
        return self._record_link(link, self.site.stamp(at), by, added=True)

    def move(self, project: FakeProject | str, *, at: When = None, by: Who = None) -> Self:
        """Move the issue and its sub-tasks. It loses the old project's components and versions."""
        at, old_key = self.site.stamp(at), self.key
        made = self.assign({"components": [], "fix_versions": [], "affects_versions": []})
        made += self.assign({"project": project})
        self.site.give_key(self)
        made.append(change(self.site.fields["issuekey"], Side(None, old_key), Side(None, self.key)))
        for child in self.children:
            if child.type.level < 0:
                child.move(project, at=at, by=by)
        return self._record(at, by, made)

    def assign(self, fields: dict[str, Any]) -> list[FakeChange]:
        """Set values, and return the changelog items for them without recording any."""
        made = []
        for name, given in fields.items():
            field, value = self.site.read_value(self.project, name, given)
            if name == "parent":
                made += self._set_parent(value)
            elif hasattr(self, name):
                made += changes(field, getattr(self, name), value)
                setattr(self, name, value)
            else:
                made += changes(field, self.custom.get(field.id), value)
                self.custom[field.id] = value
        return made

    def enter(self, status: FakeStatus, resolution: str, at: datetime) -> list[FakeChange]:
        """Set the status as `assign` would, and set or clear the resolution with it."""
        fields: dict[str, Any] = {"status": status}
        if status.category != "done":
            fields["resolution"], self.resolved = None, None
        elif self.resolution is None:
            fields["resolution"], self.resolved = resolution, at
        return self.assign(fields)

    def _set_parent(self, parent: FakeIssue | None) -> list[FakeChange]:
        former, self.parent = self.parent, parent
        if former is parent:
            return []
        if former:
            former.children.remove(self)
        if parent:
            parent.children.append(self)
        # Data Center logs each level's parent under a field of its own.
        names = {-1: "parent", 0: "Epic Link"}
        field = self.site.fields.get(names.get(self.type.level, "Parent Link"))
        field = field or self.site.fields["parent"]
        old, new = (Side(p.id, p.key) if p else Side() for p in (former, parent))
        return [change(field, old, new)]

    def _record_link(self, link: FakeLink, at: datetime, by: Who, *, added: bool) -> Self:
        for near, phrase, far in (
            (link.source, link.type.outward, link.target),
            (link.target, link.type.inward, link.source),
        ):
            side = Side(far.key, f"This issue {phrase} {far.key}")
            old, new = (Side(), side) if added else (side, Side())
            near._record(at, by, [change(self.site.fields["issuelinks"], old, new)])
        return self

    def _record(self, at: datetime, by: Who, made: list[FakeChange]) -> Self:
        if made:
            self.history.append(
                FakeChangelogEntry(self.site.next_id("entry"), at, self.site.user(by), made)
            )
        self.updated = max(self.updated, at)
        return self


URL = "https://nimbus.example"
TICK = timedelta(seconds=3)
SPRINT_LENGTH = timedelta(days=14)

# Attributes of an issue whose field has another id.
_FIELD_IDS = {
    "type": "issuetype",
    "fix_versions": "fixVersions",
    "affects_versions": "versions",
    "original_estimate": "timeoriginalestimate",
    "remaining_estimate": "timeestimate",
    "time_spent": "timespent",
    "story_points": catalog.STORY_POINTS,
    "sprints": catalog.SPRINT,
}


def instant(when: datetime | date | str) -> datetime:
    """Read a time, as UTC unless it has an offset, and cut it to milliseconds as Jira does."""
    if not isinstance(when, datetime):
        when = datetime.fromisoformat(str(when))
    when = when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    spare = when.microsecond % 1000
    return when - timedelta(microseconds=spare) if spare else when


class Site:
    issue_class = FakeIssue

    def __init__(self, now: datetime | str = "2026-01-01") -> None:
        self.now = instant(now)
        self.revision = 0  # counts actions, so that a server knows when to search again
        self.issues: dict[str, FakeIssue] = {}  # by id
        self.statuses = catalog.statuses()
        self.priorities = catalog.priorities()
        self.types = catalog.types()
        self.resolutions = catalog.resolutions()
        self.link_types = catalog.link_types()
        self.fields = catalog.fields()
        self.categories: FakeCatalog[FakeNamed] = FakeCatalog()
        self.security_levels: FakeCatalog[FakeNamed] = FakeCatalog()
        self.projects: FakeCatalog[FakeProject] = FakeCatalog()
        self.users: FakeCatalog[FakeUser] = FakeCatalog()
        self.filters: FakeCatalog[FakeFilter] = FakeCatalog()
        self.boards: FakeCatalog[FakeBoard] = FakeCatalog()
        self.sprints: FakeCatalog[FakeSprint] = FakeCatalog()
        self._ids_by_key: dict[str, str] = {}
        self._last_ids: Counter[str] = Counter()
        self.me = self.user("Site Admin", login="admin")

    def stamp(self, at: When) -> datetime:
        """Return the time of an action, and move the clock past it unless it already is."""
        self.revision += 1
        at = self.now if at is None else instant(at)
        if at >= self.now:
            self.now = at + TICK
        return at

    def next_id(self, kind: str, first: int = 10001) -> str:
        self._last_ids[kind] += 1
        return str(first - 1 + self._last_ids[kind])

    def create(
        self,
        project: FakeProject | str,
        summary: str,
        *,
        status: FakeStatus | str = "To Do",
        at: When = None,
        by: Who = None,
        **fields: Any,
    ) -> FakeIssue:
        """Create an issue with the fields that `Issue.edit` takes. They leave no history."""
        at, creator = self.stamp(at), self.user(by)
        issue = self.issue_class(
            self,
            self.next_id("issue"),
            self.project(project),
            number=0,
            summary=summary,
            type=self.types["Task"],
            status=self.statuses[status],
            creator=creator,
            reporter=creator,
            priority=self.priorities["Medium"],
            created=at,
            updated=at,
        )
        if issue.status.category == "done":
            issue.enter(issue.status, "Done", at)
        issue.assign({"remaining_estimate": fields.get("original_estimate"), **fields})
        self.give_key(issue)
        self.issues[issue.id] = issue
        return issue

    def give_key(self, issue: FakeIssue) -> None:
        issue.project.last_number += 1
        issue.number = issue.project.last_number
        self._ids_by_key[issue.key] = issue.id

    def find(self, id_or_key: str) -> FakeIssue | None:
        """Find an issue by its id, or by any key that it has had."""
        return self.issues.get(self._ids_by_key.get(id_or_key.upper(), id_or_key))

    def issue(self, wanted: FakeIssue | str) -> FakeIssue:
        found = self.find(wanted) if isinstance(wanted, str) else wanted
        if found is None:
            raise KeyError(wanted)
        return found

    def project(self, key: FakeProject | str, name: str = "", *, category: str = "") -> FakeProject:
        project = self.projects.get(key) or self.projects.add(
            FakeProject(self.next_id("project"), name or f"Project {key}", str(key), alias=str(key))
        )
        if category:
            project.category = self._named(self.categories, "category", category)
        return project

    def user(self, name: Who, *, login: str = "", groups: list[str] | None = None) -> FakeUser:
        """Find or add a user. None stands for the account that syncs."""
        user = self.me if name is None else self.users.get(name)
        if user is None:
            number = self.next_id("user")
            account_id = hashlib.sha256(number.encode()).hexdigest()[:24]
            login = login or str(name).lower().replace(" ", ".")
            user = self.users.add(FakeUser(account_id, str(name), login, f"JIRAUSER{number}"))
        if groups is not None:
            user.groups = groups
        return user

    def component(self, project: FakeProject | str, name: FakeNamed | str) -> FakeNamed:
        return self._named(self.project(project).components, "component", name)

    def version(self, project: FakeProject | str, name: FakeVersion | str) -> FakeVersion:
        versions = self.project(project).versions
        return versions.get(name) or versions.add(FakeVersion(self.next_id("version"), str(name)))

    def release(
        self, project: FakeProject | str, name: FakeVersion | str, *, at: When = None
    ) -> FakeVersion:
        version = self.version(project, name)
        version.released, version.release_date = True, self.stamp(at).date()
        return version

    def board(self, project: FakeProject | str, type: str = "scrum") -> FakeBoard:
        project = self.project(project)
        for board in self.boards:
            if board.project is project and board.type == type:
                return board
        name = f"{project.key} {type} board"
        saved = self.add_filter(f"Filter for {name}", f'project = "{project.key}" ORDER BY key ASC')
        columns = {
            "To Do": ["10000", "10003", "4"],
            "In Progress": ["3"],
            "In Review": ["10002"],
            "Done": ["10001", "6"],
        }
        return self.boards.add(
            FakeBoard(self.next_id("board", 1), name, project, saved, columns, type)
        )

    def add_filter(self, name: str, jql: str, *, favourite: bool = False) -> FakeFilter:
        return self.filters.add(FakeFilter(self.next_id("filter"), name, jql, self.me, favourite))

    def sprint(self, project: FakeProject | str, name: FakeSprint | str) -> FakeSprint:
        return self.sprints.get(name) or self.add_sprint(self.board(project), str(name))

    def add_sprint(self, board: FakeBoard, name: str, goal: str = "") -> FakeSprint:
        return self.sprints.add(FakeSprint(self.next_id("sprint", 101), name, board, goal))

    def start_sprint(
        self, name: FakeSprint | str, *, at: When = None, end: When = None
    ) -> FakeSprint:
        sprint, start = self.sprints[name], self.stamp(at)
        sprint.state, sprint.start = "active", start
        sprint.end = instant(end) if end else start + SPRINT_LENGTH
        return sprint

    def complete_sprint(self, name: FakeSprint | str, *, at: When = None) -> FakeSprint:
        """Close a sprint. To carry an unfinished issue over, edit its `sprints`."""
        sprint = self.sprints[name]
        sprint.state, sprint.completed = "closed", self.stamp(at)
        return sprint

    def add_field(self, name: str, kind: str = "text") -> FakeField:
        """Add a custom field of one of `catalog.CUSTOM_KINDS`."""
        return self.fields.add(FakeField(f"customfield_{self.next_id('field', 10300)}", name, kind))

    def read_value(self, project: FakeProject, name: str, given: Any) -> tuple[FakeField, Any]:
        """Return the field that a keyword of `create` or `edit` means, and the value to keep."""
        field = self._field(name)
        if given is None:
            return field, [] if field.kind in ("array", "sprint") else None
        return field, self._value(project, field, given)

    def _field(self, name: str) -> FakeField:
        if hasattr(FakeIssue, name):
            return self.fields[_FIELD_IDS.get(name, name)]
        spelt = name.replace("_", " ").casefold()
        for field in self.fields:
            names = (field.name.casefold(), field.alias.casefold())
            if field.custom and (name == field.id or spelt in names):
                return field
        raise KeyError(f"no field {name!r}: add it with Site.add_field")

    def _value(self, project: FakeProject, field: FakeField, given: Any) -> Any:
        match field.kind if field.kind != "array" else field.id:
            case "status":
                return self.statuses[given]
            case "resolution":
                return self.resolutions[given]
            case "priority":
                return self.priorities[given]
            case "securitylevel":
                return self._named(self.security_levels, "securitylevel", given)
            case "issuetype":
                return self.types[given]
            case "project":
                return self.project(given)
            case "issuelink":
                return self.issue(given)
            case "user":
                return self.user(given)
            case "date":
                return instant(given).date()
            case "labels":
                return sorted(_several(given))
            case "components":
                return [self.component(project, name) for name in _several(given)]
            case "fixVersions" | "versions":
                return [self.version(project, name) for name in _several(given)]
            case "sprint":
                return [self.sprint(project, name) for name in _several(given)]
            case "select":
                return self._named(field.options, "option", given)
            case "checkboxes":
                return [self._named(field.options, "option", name) for name in _several(given)]
        return given

    def _named(
        self, catalog: FakeCatalog[FakeNamed], kind: str, name: FakeNamed | str
    ) -> FakeNamed:
        return catalog.get(name) or catalog.add(FakeNamed(self.next_id(kind), str(name)))


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | FakeNamed) else list(given)
