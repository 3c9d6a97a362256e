"""The shapes of Jira's replies and times, as far as gadak relies on them.

They are TypedDicts because pydantic checks those several times faster than it builds models.
"""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated, Any, NotRequired, Required, TypeVar

import orjson
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    OnErrorOmit,
    TypeAdapter,
    with_config,
)
from typing_extensions import TypedDict

from gadak.base import times

_USUAL_LENGTH = len("2026-01-01T09:00:00.000+0900")
_OFFSET_AT = len("2026-01-01T09:00:00.000")


def utc(value: object) -> str:
    """Read a time with an offset, or in epoch seconds or milliseconds. Raises ValueError."""
    try:
        if type(value) is str and len(value) == _USUAL_LENGTH and value[_OFFSET_AT] in "+-":
            # An issue has a dozen of these. orjson prints a time far quicker than `isoformat`.
            moment = datetime.fromisoformat(value[:_OFFSET_AT]) - _offset(value[_OFFSET_AT:])
            text = orjson.dumps(moment).decode()
            return text[1:24] + "Z" if moment.microsecond else text[1:20] + ".000Z"
        if type(value) is int or (type(value) is str and value.isdigit()):
            return _from_epoch(int(value))
        if type(value) is str:
            return times.stamp(times.parse(value))
    except (OverflowError, OSError) as error:
        raise ValueError(f"{value} is out of range for a time") from error
    raise ValueError("it is not a time")


def _from_epoch(number: int) -> str:
    milliseconds = number if number > 10**11 else number * 1000
    whole = datetime.fromtimestamp(milliseconds // 1000, UTC)
    return times.stamp(whole.replace(microsecond=milliseconds % 1000 * 1000))


@cache
def _offset(text: str) -> timedelta:
    return datetime.fromisoformat(f"2000-01-01T00:00{text}").utcoffset() or timedelta()


T = TypeVar("T")

# A time in any of Jira's spellings, which checking turns into a stamp in UTC.
Stamp = Annotated[Any, AfterValidator(utc)]
# SQLite's integers have 64 bits.
WholeNumber = Annotated[int, Field(gt=-(2**63), lt=2**63)]

# Ids come as text from most endpoints and as numbers from some.
_lenient = with_config(ConfigDict(coerce_numbers_to_str=True))


@_lenient
class Category(TypedDict, total=False):
    key: str | None
    name: str | None


@_lenient
class Named(TypedDict, total=False):
    """A status, priority, project, version, sprint or any other catalog entry."""

    id: Required[str]
    name: str | None
    key: str | None
    statusCategory: Category | None
    subtask: bool | None
    hierarchyLevel: WholeNumber | None
    inward: str | None
    outward: str | None
    custom: bool | None
    clauseNames: list[str] | None
    untranslatedName: str | None
    schema: dict[str, Any] | None
    projectCategory: Category | None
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
    activatedDate: str | None


@_lenient
class Person(TypedDict, total=False):
    accountId: str | None
    accountType: str | None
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
        "tmpFromAccountId": str | None,
        "tmpToAccountId": str | None,
    },
    total=False,
)


@_lenient
class HistoryEntry(TypedDict):
    id: str
    author: NotRequired[Person | None]
    created: Stamp
    items: list[ChangeItem]


class Property(TypedDict, total=False):
    key: str | None
    value: Any


@_lenient
class CommentPayload(TypedDict, total=False):
    id: Required[str]
    author: Person | None
    body: Any
    created: Required[Stamp]
    updated: Stamp | None
    visibility: Any
    jsdPublic: bool | None
    properties: list[Property] | None


@_lenient
class WorklogPayload(TypedDict):
    id: str
    author: NotRequired[Person | None]
    started: Stamp
    timeSpentSeconds: NotRequired[WholeNumber | None]
    visibility: NotRequired[Any]


@_lenient
class AttachmentPayload(TypedDict, total=False):
    id: Required[str]
    author: Person | None
    created: Stamp | None
    filename: str | None
    mimeType: str | None
    size: WholeNumber | None
    content: str | None


class Linked(TypedDict):
    key: str


@_lenient
class LinkPayload(TypedDict, total=False):
    id: str
    type: Required[Named]
    inwardIssue: Linked | None
    outwardIssue: Linked | None


class Essentials(TypedDict):
    """The fields without which an issue cannot be mirrored. Any other may be lost on its own."""

    created: Stamp
    updated: Stamp
    status: dict[str, Any]
    project: dict[str, Any]


@_lenient
class IssuePayload(TypedDict):
    id: str
    key: str
    fields: Essentials


class Stamps(TypedDict, total=False):
    created: Any
    updated: Any
    archiveddate: Any
    softArchived: Any


@_lenient
class Stub(TypedDict, total=False):
    """An issue in a listing."""

    id: Required[str]
    key: OnErrorOmit[str]
    fields: OnErrorOmit[Stamps]


class Listing(TypedDict, total=False):
    issues: Required[list[Stub]]
    total: int
    nextPageToken: str | None
    isLast: bool | None
    warnings: list[Any] | None
    issueErrors: list[dict[str, Any]] | None


class ListPage(TypedDict, total=False):
    values: Required[list[Named]]
    total: int
    isLast: bool


class CountReply(TypedDict):
    count: int


ISSUE = TypeAdapter(IssuePayload)
HISTORY_ENTRY = TypeAdapter(HistoryEntry)
COMMENT = TypeAdapter(CommentPayload)
WORKLOG = TypeAdapter(WorklogPayload)
ATTACHMENT = TypeAdapter(AttachmentPayload)
LINK = TypeAdapter(LinkPayload)
PERSON = TypeAdapter(Person)
WHOLE_NUMBER: TypeAdapter[int] = TypeAdapter(WholeNumber)
STUB = TypeAdapter(Stub)
LISTING = TypeAdapter(Listing)
NAMED = TypeAdapter(Named)
PAGE = TypeAdapter(ListPage)
COUNT = TypeAdapter(CountReply)
OBJECT = TypeAdapter(dict[str, Any])
OBJECTS = TypeAdapter(list[dict[str, Any]])
