"""An in-memory Jira site with its own clock, the same whichever dialect serves it.

    site = Site()
    bug = site.create("NMB", "Refund is sent twice", type="Bug", assignee="Ana")
    bug.transition("Done", at="2026-03-02").transition("Reopened").comment("Still there")
    site.statuses["Done"].name = "Shipped"

Projects, users, components, versions, sprints and options come into being when first named.
"""

import hashlib
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import Any

from gadak.demo import defaults
from gadak.demo.catalog import (
    Board,
    Catalog,
    Field,
    Filter,
    Named,
    Project,
    Sprint,
    Status,
    User,
    Version,
)
from gadak.demo.issue import Issue, When, Who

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
    "story_points": defaults.STORY_POINTS,
    "sprints": defaults.SPRINT,
}


def instant(when: datetime | date | str) -> datetime:
    """Read a time, as UTC unless it has an offset, and cut it to milliseconds as Jira does."""
    if not isinstance(when, datetime):
        when = datetime.fromisoformat(str(when))
    when = when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    spare = when.microsecond % 1000
    return when - timedelta(microseconds=spare) if spare else when


class Site:
    issue_class = Issue

    def __init__(self, now: datetime | str = "2026-01-01") -> None:
        self.now = instant(now)
        self.revision = 0  # counts actions, so that a server knows when to search again
        self.issues: dict[str, Issue] = {}  # by id
        self.statuses = defaults.statuses()
        self.priorities = defaults.priorities()
        self.types = defaults.types()
        self.resolutions = defaults.resolutions()
        self.link_types = defaults.link_types()
        self.fields = defaults.fields()
        self.categories: Catalog[Named] = Catalog()
        self.security_levels: Catalog[Named] = Catalog()
        self.projects: Catalog[Project] = Catalog()
        self.users: Catalog[User] = Catalog()
        self.filters: Catalog[Filter] = Catalog()
        self.boards: Catalog[Board] = Catalog()
        self.sprints: Catalog[Sprint] = Catalog()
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
        project: Project | str,
        summary: str,
        *,
        status: Status | str = "To Do",
        at: When = None,
        by: Who = None,
        **fields: Any,
    ) -> Issue:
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

    def give_key(self, issue: Issue) -> None:
        issue.project.last_number += 1
        issue.number = issue.project.last_number
        self._ids_by_key[issue.key] = issue.id

    def find(self, id_or_key: str) -> Issue | None:
        """Find an issue by its id, or by any key that it has had."""
        return self.issues.get(self._ids_by_key.get(id_or_key.upper(), id_or_key))

    def issue(self, wanted: Issue | str) -> Issue:
        found = self.find(wanted) if isinstance(wanted, str) else wanted
        if found is None:
            raise KeyError(wanted)
        return found

    def project(self, key: Project | str, name: str = "", *, category: str = "") -> Project:
        project = self.projects.get(key) or self.projects.add(
            Project(self.next_id("project"), name or f"Project {key}", str(key), alias=str(key))
        )
        if category:
            project.category = self._named(self.categories, "category", category)
        return project

    def user(self, name: Who, *, login: str = "", groups: list[str] | None = None) -> User:
        """Find or add a user. None stands for the account that syncs."""
        user = self.me if name is None else self.users.get(name)
        if user is None:
            number = self.next_id("user")
            account_id = hashlib.sha256(number.encode()).hexdigest()[:24]
            login = login or str(name).lower().replace(" ", ".")
            user = self.users.add(User(account_id, str(name), login, f"JIRAUSER{number}"))
        if groups is not None:
            user.groups = groups
        return user

    def component(self, project: Project | str, name: Named | str) -> Named:
        return self._named(self.project(project).components, "component", name)

    def version(self, project: Project | str, name: Version | str) -> Version:
        versions = self.project(project).versions
        return versions.get(name) or versions.add(Version(self.next_id("version"), str(name)))

    def release(self, project: Project | str, name: Version | str, *, at: When = None) -> Version:
        version = self.version(project, name)
        version.released, version.release_date = True, self.stamp(at).date()
        return version

    def board(self, project: Project | str, type: str = "scrum") -> Board:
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
        return self.boards.add(Board(self.next_id("board", 1), name, project, saved, columns, type))

    def add_filter(self, name: str, jql: str, *, favourite: bool = False) -> Filter:
        return self.filters.add(Filter(self.next_id("filter"), name, jql, self.me, favourite))

    def sprint(self, project: Project | str, name: Sprint | str) -> Sprint:
        return self.sprints.get(name) or self.add_sprint(self.board(project), str(name))

    def add_sprint(self, board: Board, name: str, goal: str = "") -> Sprint:
        return self.sprints.add(Sprint(self.next_id("sprint", 101), name, board, goal))

    def start_sprint(self, name: Sprint | str, *, at: When = None, end: When = None) -> Sprint:
        sprint, start = self.sprints[name], self.stamp(at)
        sprint.state, sprint.start = "active", start
        sprint.end = instant(end) if end else start + SPRINT_LENGTH
        return sprint

    def complete_sprint(self, name: Sprint | str, *, at: When = None) -> Sprint:
        """Close a sprint. To carry an unfinished issue over, edit its `sprints`."""
        sprint = self.sprints[name]
        sprint.state, sprint.completed = "closed", self.stamp(at)
        return sprint

    def add_field(self, name: str, kind: str = "text") -> Field:
        """Add a custom field of one of `defaults.CUSTOM_KINDS`."""
        return self.fields.add(Field(f"customfield_{self.next_id('field', 10300)}", name, kind))

    def read_value(self, project: Project, name: str, given: Any) -> tuple[Field, Any]:
        """Return the field that a keyword of `create` or `edit` means, and the value to keep."""
        field = self._field(name)
        if given is None:
            return field, [] if field.kind in ("array", "sprint") else None
        return field, self._value(project, field, given)

    def _field(self, name: str) -> Field:
        if hasattr(Issue, name):
            return self.fields[_FIELD_IDS.get(name, name)]
        spelt = name.replace("_", " ").casefold()
        for field in self.fields:
            names = (field.name.casefold(), field.alias.casefold())
            if field.custom and (name == field.id or spelt in names):
                return field
        raise KeyError(f"no field {name!r}: add it with Site.add_field")

    def _value(self, project: Project, field: Field, given: Any) -> Any:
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

    def _named(self, catalog: Catalog[Named], kind: str, name: Named | str) -> Named:
        return catalog.get(name) or catalog.add(Named(self.next_id(kind), str(name)))


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | Named) else list(given)
