"""The statuses, people, sprints and other objects of the fake site, and those that it starts with.

As in Jira, changing one of them does not move any issue's `updated`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Generic, TypeVar


@dataclass(eq=False)
class FakeNamed:
    id: str
    name: str
    listed: bool = field(default=True, kw_only=True)  # False: the site's own list leaves it out
    alias: str = field(default="", kw_only=True)  # its first name, by which it is always found

    def __post_init__(self) -> None:
        self.alias = self.alias or self.name


T = TypeVar("T", bound=FakeNamed)


class FakeCatalog(Generic[T]):
    """An ordered list whose entries are found by id, by name, or by the name they began with."""

    def __init__(self, entries: Iterable[T] = ()) -> None:
        self.entries = list(entries)
        self._by_id = {entry.id: entry for entry in self.entries}

    def __iter__(self) -> Iterator[T]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, wanted: str | T) -> T:
        found = self.get(wanted)
        if found is None:
            raise KeyError(f"{wanted!r} is not among {[entry.name for entry in self]}")
        return found

    def get(self, wanted: str | T) -> T | None:
        if not isinstance(wanted, str):
            return wanted
        if wanted in self._by_id:
            return self._by_id[wanted]
        for entry in self.entries:
            if entry.name == wanted:
                return entry
        return next((entry for entry in self.entries if entry.alias == wanted), None)

    def add(self, entry: T) -> T:
        self.entries.append(entry)
        self._by_id[entry.id] = entry
        return entry

    def listed(self) -> list[T]:
        return [entry for entry in self.entries if entry.listed]


@dataclass(eq=False)
class FakeStatus(FakeNamed):
    category: str = "new"  # Jira's key: new, indeterminate, done or undefined


@dataclass(eq=False)
class FakeIssueType(FakeNamed):
    level: int = 0  # -1 for a sub-task, 1 for an epic


@dataclass(eq=False)
class FakeLinkType(FakeNamed):
    outward: str = "relates to"
    inward: str = "relates to"


@dataclass(eq=False)
class FakeField(FakeNamed):
    kind: str = "text"  # of a custom field: a key of `defaults.CUSTOM_KINDS`
    logged_as: str = ""  # its name in changelog items, where that differs
    options: FakeCatalog[FakeNamed] = field(default_factory=FakeCatalog)

    @property
    def custom(self) -> bool:
        return self.id.startswith("customfield_")


@dataclass(eq=False)
class FakeUser(FakeNamed):
    """A person. `id` is the Cloud account id; `login` and `key` are what Data Center shows."""

    login: str = ""
    key: str = ""
    groups: list[str] = field(default_factory=list)
    active: bool = True

    @property
    def email(self) -> str:
        return f"{self.login}@nimbus.example"


@dataclass(eq=False)
class FakeVersion(FakeNamed):
    released: bool = False
    release_date: date | None = None
    start_date: date | None = None
    archived: bool = False


@dataclass(eq=False)
class FakeProject(FakeNamed):
    """A project. Unless it is `listed`, the account sees neither it nor its issues."""

    key: str = ""
    category: FakeNamed | None = None
    components: FakeCatalog[FakeNamed] = field(default_factory=FakeCatalog)
    versions: FakeCatalog[FakeVersion] = field(default_factory=FakeCatalog)
    last_number: int = 0


@dataclass(eq=False)
class FakeFilter(FakeNamed):
    jql: str
    owner: FakeUser
    favourite: bool = False


@dataclass(eq=False)
class FakeBoard(FakeNamed):
    project: FakeProject
    filter: FakeFilter
    columns: dict[str, list[str]]  # the statuses in each, from left to right
    type: str = "scrum"  # or kanban, or simple in a team-managed project
    sub_query: str | None = None
    estimation_field: str | None = None


@dataclass(eq=False)
class FakeSprint(FakeNamed):
    board: FakeBoard
    goal: str = ""
    state: str = "future"  # then active, then closed
    start: datetime | None = None
    end: datetime | None = None
    completed: datetime | None = None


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


def statuses() -> FakeCatalog[FakeStatus]:
    return FakeCatalog(
        [
            FakeStatus("10000", "To Do", "new"),
            FakeStatus("10003", "Backlog", "new"),
            FakeStatus("3", "In Progress", "indeterminate"),
            FakeStatus("10002", "In Review", "indeterminate"),
            FakeStatus("4", "Reopened", "new"),
            FakeStatus("10001", "Done", "done"),
            FakeStatus("6", "Closed", "done"),
        ]
    )


def priorities() -> FakeCatalog[FakeNamed]:
    # Most urgent first. The ids are out of order because on real sites they say nothing.
    return FakeCatalog(
        [
            FakeNamed("10000", "Highest"),
            FakeNamed("2", "High"),
            FakeNamed("3", "Medium"),
            FakeNamed("4", "Low"),
            FakeNamed("1", "Lowest"),
        ]
    )


def types() -> FakeCatalog[FakeIssueType]:
    return FakeCatalog(
        [
            FakeIssueType("10002", "Task"),
            FakeIssueType("10001", "Story"),
            FakeIssueType("10004", "Bug"),
            FakeIssueType("10000", "Epic", level=1),
            FakeIssueType("10003", "Sub-task", level=-1),
        ]
    )


def resolutions() -> FakeCatalog[FakeNamed]:
    return FakeCatalog(
        [
            FakeNamed("10000", "Done"),
            FakeNamed("10001", "Won't Do"),
            FakeNamed("10002", "Duplicate"),
            FakeNamed("10003", "Cannot Reproduce"),
        ]
    )


def link_types() -> FakeCatalog[FakeLinkType]:
    return FakeCatalog(
        [
            FakeLinkType("10000", "Blocks", "blocks", "is blocked by"),
            FakeLinkType("10001", "Cloners", "clones", "is cloned by"),
            FakeLinkType("10002", "Duplicate", "duplicates", "is duplicated by"),
            FakeLinkType("10003", "Relates", "relates to", "relates to"),
        ]
    )


def fields() -> FakeCatalog[FakeField]:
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
    return FakeCatalog(FakeField(id, name, kind, logged_as) for id, name, logged_as, kind in rows)
