"""The site's statuses, people, boards and the like. A tuple's fields are its table's columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CategoryOf = Callable[[str | None], str | None]  # such as `Catalog.category`

# The values of `hierarchy_level` that have a name. A site may have more levels above epics.
LEVELS = {"subtask": -1, "standard": 0, "epic": 1}
# The `site_category` of a status that no imported file gives one, and whose issues are resolved.
DONE_BY_RESOLUTIONS = "resolved"


class Status(NamedTuple):
    id: str
    name: str | None
    position: int | None = None
    site_category: str | None = None
    category: str | None = None


class Choice(NamedTuple):
    """A priority or a resolution."""

    id: str
    name: str | None
    position: int | None = None


class IssueType(NamedTuple):
    id: str
    name: str | None
    position: int | None = None
    site_level: int | None = None
    hierarchy_level: int | None = None


class LinkType(NamedTuple):
    id: str
    name: str | None
    position: int | None = None
    inward: str | None = None
    outward: str | None = None


class Field(NamedTuple):
    id: str
    name: str | None
    position: int | None = None
    custom: bool = False
    type: str | None = None
    alias: str | None = None
    jql_names: str | None = None  # a JSON array
    untranslated_name: str | None = None
    holds_sprints: bool | None = None


class Project(NamedTuple):
    id: str
    name: str | None
    position: int | None = None
    key: str | None = None
    category: str | None = None
    estimation_field: str | None = None


class User(NamedTuple):
    id: str
    name: str | None
    login: str | None = None
    groups: str | None = None
    is_app: bool | None = None


class Component(NamedTuple):
    id: str
    name: str | None


class Version(NamedTuple):
    id: str
    name: str | None
    position: int | None = None
    project_key: str | None = None
    released: bool | None = None
    archived: bool | None = None
    start_date: str | None = None
    release_date: str | None = None


class Sprint(NamedTuple):
    id: str
    name: str | None
    state: str | None = None
    board_id: str | None = None
    goal: str | None = None
    start_at: str | None = None
    end_at: str | None = None
    completed_at: str | None = None
    activated_at: str | None = None


ROW_TYPES: dict[str, Any] = {
    "statuses": Status,
    "priorities": Choice,
    "resolutions": Choice,
    "issue_types": IssueType,
    "link_types": LinkType,
    "fields": Field,
    "projects": Project,
    "users": User,
    "components": Component,
    "versions": Version,
    "sprints": Sprint,
}


@dataclass
class Catalog:
    """The rows of each catalog table, by id."""

    statuses: dict[str, Status] = field(default_factory=dict)
    priorities: dict[str, Choice] = field(default_factory=dict)
    resolutions: dict[str, Choice] = field(default_factory=dict)
    issue_types: dict[str, IssueType] = field(default_factory=dict)
    link_types: dict[str, LinkType] = field(default_factory=dict)
    fields: dict[str, Field] = field(default_factory=dict)
    projects: dict[str, Project] = field(default_factory=dict)
    users: dict[str, User] = field(default_factory=dict)
    components: dict[str, Component] = field(default_factory=dict)
    versions: dict[str, Version] = field(default_factory=dict)
    sprints: dict[str, Sprint] = field(default_factory=dict)

    def copy(self) -> "Catalog":
        return Catalog(**{name: dict(self.table(name)) for name in ROW_TYPES})

    def table(self, name: str) -> dict[str, Any]:
        """Return the rows of one table, whose type is `ROW_TYPES[name]`."""
        rows: dict[str, Any] = getattr(self, name)
        return rows

    def category(self, status_id: str | None) -> str | None:
        """Return `new`, `inprogress` or `done`, or None if the status has no known category."""
        status = self.statuses.get(status_id or "")
        return status.category if status else None

    def level(self, type_id: str | None) -> int:
        """Return the type's place in the hierarchy: -1 for a sub-task, 0 standard, 1 an epic."""
        issue_type = self.issue_types.get(type_id or "")
        return (issue_type.hierarchy_level or 0) if issue_type else 0

    def rank(self, priority_id: str | None) -> int:
        """Return the priority's place in the site's list, from 1, or 0 if it is not listed."""
        priority = self.priorities.get(priority_id or "")
        return (priority.position or 0) if priority else 0


class ListName(NamedTuple):
    """Names one of Jira's side lists, such as `statuses` or `versions of project NMB`."""

    kind: str  # `statuses`, or `versions of project`
    owner: str = ""  # a project's key, or the id of a board, sprint or filter

    def __str__(self) -> str:
        return f"{self.kind} {self.owner}".strip()


class Filter(NamedTuple):
    id: str
    name: str | None
    jql: str | None
    owner: str | None
    favourite: bool


class Board(NamedTuple):
    id: str
    name: str | None
    type: str | None


class BoardColumn(NamedTuple):
    position: int
    name: str | None
    status_id: str | None


class BoardConfiguration(NamedTuple):
    """The other columns of a row of `boards`, and the board's rows of `board_columns`."""

    filter_id: str | None = None
    sub_query: str | None = None
    estimation_field: str | None = None
    columns: Sequence[BoardColumn] = ()
