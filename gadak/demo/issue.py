"""One issue of the fake site, and what people do to it.

Every action takes `at` and `by`, moves `updated` and returns the issue. Assigning to an
attribute instead is a silent change, of the kind that only a full sync can see.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Self

from gadak.demo.adf import Text
from gadak.demo.catalog import IssueType, LinkType, Named, Project, Sprint, Status, User, Version
from gadak.demo.history import Change, Entry, Side, change, changes

if TYPE_CHECKING:
    from gadak.demo.site import Site

When = datetime | date | str | None
Who = User | str | None


@dataclass(slots=True)
class Comment:
    id: str
    author: User | None
    body: Text
    created: datetime
    updated: datetime
    role: str | None = None  # restricted to this project role
    internal: bool = False


@dataclass(slots=True)
class Worklog:
    id: str
    author: User
    started: datetime
    seconds: int
    role: str | None = None  # restricted to this project role


@dataclass(slots=True)
class Attachment:
    id: str
    author: User
    created: datetime
    name: str
    size: int


@dataclass(slots=True, eq=False)
class Link:
    """Reads as `source <type.outward> target`."""

    id: str
    type: LinkType
    source: Issue
    target: Issue


@dataclass(slots=True, eq=False, repr=False)
class Issue:
    site: Site
    id: str
    project: Project
    number: int
    summary: str
    type: IssueType
    status: Status
    creator: User
    reporter: User | None
    priority: Named | None
    created: datetime
    updated: datetime
    description: Text | None = None
    assignee: User | None = None
    resolution: Named | None = None
    resolved: datetime | None = None
    security: Named | None = None
    parent: Issue | None = None
    duedate: date | None = None
    story_points: float | None = None
    original_estimate: int | None = None  # seconds, as are the next two
    remaining_estimate: int | None = None
    time_spent: int | None = None
    hidden: bool = False  # from the account that syncs
    archived: datetime | None = None  # from then on search leaves it out, but it opens by id
    labels: list[str] = field(default_factory=list)
    components: list[Named] = field(default_factory=list)
    fix_versions: list[Version] = field(default_factory=list)
    affects_versions: list[Version] = field(default_factory=list)
    sprints: list[Sprint] = field(default_factory=list)
    custom: dict[str, Any] = field(default_factory=dict)  # by field id
    children: list[Issue] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    worklogs: list[Worklog] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    history: list[Entry] = field(default_factory=list)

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
                    epic._record(at, by, [Change("epic-child", "Epic Child", old, new)])
        return self

    def transition(
        self, status: Status | str, *, resolution: str = "Done", at: When = None, by: Who = None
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
        self.comments.append(Comment(id, author, text, at, at, role, internal))
        return self._record(at, by, [])

    def log_work(
        self, seconds: int, *, role: str | None = None, at: When = None, by: Who = None
    ) -> Self:
        at = self.site.stamp(at)
        worklog = Worklog(self.site.next_id("worklog"), self.site.user(by), at, seconds, role)
        self.worklogs.append(worklog)
        remaining = max((self.remaining_estimate or 0) - seconds, 0)
        spent = (self.time_spent or 0) + seconds
        made = self.assign({"remaining_estimate": remaining, "time_spent": spent})
        made.append(change(self.site.fields["worklog"], Side(), Side(worklog.id, worklog.id)))
        return self._record(at, by, made)

    def attach(self, name: str, size: int = 2048, *, at: When = None, by: Who = None) -> Self:
        at, id = self.site.stamp(at), self.site.next_id("attachment")
        self.attachments.append(Attachment(id, self.site.user(by), at, name, size))
        made = change(self.site.fields["attachment"], Side(), Side(id, name))
        return self._record(at, by, [made])

    def link(self, type: str, other: Issue | str, *, at: When = None, by: Who = None) -> Self:
        """Add a link with this issue as its outward end: in `a.link("Blocks", b)`, a blocks b."""
        target = self.site.issue(other)
        link = Link(self.site.next_id("link"), self.site.link_types[type], self, target)
        self.links.append(link)
        target.links.append(link)
        return self._record_link(link, self.site.stamp(at), by, added=True)

    def move(self, project: Project | str, *, at: When = None, by: Who = None) -> Self:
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

    def assign(self, fields: dict[str, Any]) -> list[Change]:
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

    def enter(self, status: Status, resolution: str, at: datetime) -> list[Change]:
        """Set the status as `assign` would, and set or clear the resolution with it."""
        fields: dict[str, Any] = {"status": status}
        if status.category != "done":
            fields["resolution"], self.resolved = None, None
        elif self.resolution is None:
            fields["resolution"], self.resolved = resolution, at
        return self.assign(fields)

    def _set_parent(self, parent: Issue | None) -> list[Change]:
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

    def _record_link(self, link: Link, at: datetime, by: Who, *, added: bool) -> Self:
        for near, phrase, far in (
            (link.source, link.type.outward, link.target),
            (link.target, link.type.inward, link.source),
        ):
            side = Side(far.key, f"This issue {phrase} {far.key}")
            old, new = (Side(), side) if added else (side, Side())
            near._record(at, by, [change(self.site.fields["issuelinks"], old, new)])
        return self

    def _record(self, at: datetime, by: Who, made: list[Change]) -> Self:
        if made:
            self.history.append(Entry(self.site.next_id("entry"), at, self.site.user(by), made))
        self.updated = max(self.updated, at)
        return self
