"""The statuses, people, sprints and other objects that the site's issues refer to.

As in Jira, changing one of them does not move any issue's `updated`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Generic, TypeVar


@dataclass(eq=False)
class Named:
    id: str
    name: str
    listed: bool = field(default=True, kw_only=True)  # False: the site's own list leaves it out
    alias: str = field(default="", kw_only=True)  # its first name, by which it is always found

    def __post_init__(self) -> None:
        self.alias = self.alias or self.name


T = TypeVar("T", bound=Named)


class Catalog(Generic[T]):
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
class Status(Named):
    category: str = "new"  # Jira's key: new, indeterminate, done or undefined


@dataclass(eq=False)
class IssueType(Named):
    level: int = 0  # -1 for a sub-task, 1 for an epic


@dataclass(eq=False)
class LinkType(Named):
    outward: str = "relates to"
    inward: str = "relates to"


@dataclass(eq=False)
class Field(Named):
    kind: str = "text"  # of a custom field: a key of `defaults.CUSTOM_KINDS`
    logged_as: str = ""  # its name in changelog items, where that differs
    options: Catalog[Named] = field(default_factory=Catalog)

    @property
    def custom(self) -> bool:
        return self.id.startswith("customfield_")


@dataclass(eq=False)
class User(Named):
    """`id` is the Cloud account id; `login` and `key` are what Data Center shows."""

    login: str = ""
    key: str = ""
    groups: list[str] = field(default_factory=list)
    active: bool = True

    @property
    def email(self) -> str:
        return f"{self.login}@nimbus.example"


@dataclass(eq=False)
class Version(Named):
    released: bool = False
    release_date: date | None = None
    start_date: date | None = None
    archived: bool = False


@dataclass(eq=False)
class Project(Named):
    """A project that is not `listed` is one the account may not browse: its issues vanish too."""

    key: str = ""
    category: Named | None = None
    components: Catalog[Named] = field(default_factory=Catalog)
    versions: Catalog[Version] = field(default_factory=Catalog)
    last_number: int = 0


@dataclass(eq=False)
class Filter(Named):
    jql: str
    owner: User
    favourite: bool = False


@dataclass(eq=False)
class Board(Named):
    project: Project
    filter: Filter
    columns: dict[str, list[str]]  # the statuses in each, from left to right
    type: str = "scrum"  # or kanban, or simple in a team-managed project
    sub_query: str | None = None
    estimation_field: str | None = None


@dataclass(eq=False)
class Sprint(Named):
    board: Board
    goal: str = ""
    state: str = "future"  # then active, then closed
    start: datetime | None = None
    end: datetime | None = None
    completed: datetime | None = None
