"""The shapes of Jira's replies, as far as gadak relies on them.

They are TypedDicts because pydantic checks those several times faster than it builds models.
"""

from typing import Any, NotRequired, Required

from pydantic import ConfigDict, TypeAdapter, with_config
from typing_extensions import TypedDict

# Ids come as text from most endpoints and as numbers from some.
_lenient = with_config(ConfigDict(coerce_numbers_to_str=True))


@_lenient
class Named(TypedDict, total=False):
    """A status, priority, project, version, sprint or any other catalog entry."""

    id: Required[str]
    name: str | None
    key: str | None
    statusCategory: dict[str, Any] | None
    subtask: bool | None
    hierarchyLevel: int | None
    inward: str | None
    outward: str | None
    custom: bool | None
    clauseNames: list[str] | None
    schema: dict[str, Any] | None
    projectCategory: dict[str, Any] | None
    released: bool | None
    archived: bool | None
    startDate: str | None
    releaseDate: str | None
    state: str | None
    goal: str | None
    boardId: str | None
    originBoardId: str | None
    rapidViewId: str | None
    endDate: str | None
    completeDate: str | None


class Person(TypedDict, total=False):
    accountId: str | None
    key: str | None
    name: str | None
    displayName: str | None


# `from` is a keyword, so the class form cannot say it.
ChangeItem = TypedDict(
    "ChangeItem",
    {
        "field": Required[str],
        "fieldtype": str | None,
        "fieldId": str | None,
        "from": str | None,
        "fromString": str | None,
        "to": str | None,
        "toString": str | None,
    },
    total=False,
)


@_lenient
class HistoryEntry(TypedDict):
    id: str
    author: NotRequired[Person | None]
    created: int | str
    items: list[ChangeItem]


@_lenient
class CommentPayload(TypedDict, total=False):
    id: Required[str]
    author: Person | None
    body: Any
    created: Required[str]
    updated: str | None
    visibility: dict[str, str | None] | None
    jsdPublic: bool | None


@_lenient
class WorklogPayload(TypedDict):
    id: str
    author: NotRequired[Person | None]
    started: str
    timeSpentSeconds: NotRequired[int | None]


@_lenient
class AttachmentPayload(TypedDict, total=False):
    id: Required[str]
    author: Person | None
    created: str | None
    filename: str | None
    mimeType: str | None
    size: int | None
    content: str | None


class Linked(TypedDict):
    key: str


@_lenient
class LinkPayload(TypedDict, total=False):
    id: str
    type: Required[Named]
    inwardIssue: Linked | None
    outwardIssue: Linked | None


class ListsPayload(TypedDict):
    histories: list[HistoryEntry]
    comments: list[CommentPayload]
    worklogs: list[WorklogPayload]
    attachment: list[AttachmentPayload]
    issuelinks: list[LinkPayload]


@_lenient
class Parent(TypedDict):
    id: str
    key: str


class Fields(TypedDict, total=False):
    """Read from the raw payload, which has no nulls."""

    created: Required[str]
    updated: Required[str]
    status: Required[Named]
    project: Required[Named]
    issuetype: Named
    summary: str
    description: Any
    priority: Named
    resolution: Named
    assignee: Person
    reporter: Person
    creator: Person
    parent: Parent
    labels: list[str]
    components: list[Named]
    fixVersions: list[Named]
    versions: list[Named]
    duedate: str
    timeoriginalestimate: int
    timeestimate: int
    timespent: int


@_lenient
class IssuePayload(TypedDict):
    id: str
    key: str
    fields: Fields


class Stamps(TypedDict, total=False):
    created: Any
    updated: Any
    archiveddate: Any
    softArchived: Any


@_lenient
class Stub(TypedDict, total=False):
    """An issue in a listing."""

    id: Required[str]
    key: str
    fields: Stamps


class Listing(TypedDict, total=False):
    issues: Required[list[Stub]]
    total: int
    nextPageToken: str | None
    isLast: bool | None
    warnings: list[Any] | None
    issueErrors: list[dict[str, Any]] | None


class Page(TypedDict, total=False):
    values: Required[list[Named]]
    total: int
    isLast: bool


class LinkTypes(TypedDict, total=False):
    issueLinkTypes: list[Named]


class Count(TypedDict):
    count: int


ISSUE = TypeAdapter(IssuePayload)
LISTS = TypeAdapter(ListsPayload)
STUB = TypeAdapter(Stub)
LISTING = TypeAdapter(Listing)
NAMED = TypeAdapter(Named)
NAMED_LIST = TypeAdapter(list[Named])
PAGE = TypeAdapter(Page)
LINK_TYPES = TypeAdapter(LinkTypes)
COUNT = TypeAdapter(Count)
OBJECT = TypeAdapter(dict[str, Any])
OBJECTS = TypeAdapter(list[dict[str, Any]])
