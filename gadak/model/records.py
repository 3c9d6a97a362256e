"""What sources hand to the store. A tuple's fields are its table's columns, less `item_id`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Value(NamedTuple):
    """A field's value: its id, if it has one, and its name as recorded."""

    id: str | None
    name: str | None


UNSET = Value(None, None)
Members = tuple[Value, ...]


class Comment(NamedTuple):
    id: str
    author: str | None
    author_id: str | None
    created_at: str
    updated_at: str
    body_text: str
    link_urls: str = "[]"
    visibility_type: str | None = None
    visibility_value: str | None = None
    jsd_public: bool | None = None


class Item(NamedTuple):
    """A row of the spine."""

    id: str
    source_id: str
    kind: str
    external_id: str
    key: str
    title: str
    author: str | None
    author_id: str | None
    url: str | None
    created_at: str
    updated_at: str
    revision: str
    body_text: str
    link_urls: str = "[]"


class Page(NamedTuple):
    item: Item
    comments: Sequence[Comment]
    space_key: str
    parent_id: str | None
    version: int
    status: str


class Change(NamedTuple):
    id: str
    entry_id: str
    position: int
    at: str
    author: str | None
    author_id: str | None
    field: str
    field_id: str | None
    field_name: str
    field_type: str | None
    from_id: str | None
    from_value: str | None
    to_id: str | None
    to_value: str | None


class Link(NamedTuple):
    id: str
    type: str | None
    type_id: str
    direction: str
    target_key: str


class Worklog(NamedTuple):
    id: str
    author: str | None
    author_id: str | None
    started_at: str
    seconds: int


class Attachment(NamedTuple):
    id: str
    author: str | None
    author_id: str | None
    created_at: str | None
    filename: str | None
    mime_type: str | None
    size: int | None
    url: str | None


class Lists(NamedTuple):
    """The parts of an issue that have tables of their own. Changes and comments: oldest first."""

    changes: Sequence[Change] = ()
    comments: Sequence[Comment] = ()
    links: Sequence[Link] = ()
    worklogs: Sequence[Worklog] = ()
    attachments: Sequence[Attachment] = ()


class StoredIssue(NamedTuple):
    """What the mirror keeps of an issue as it came, from which an `Issue` can be read again."""

    item: Item
    raw: str
    parent_type_id: str | None
    lists: Lists


@dataclass(slots=True)
class Issue:
    item: Item
    # Present values, under the names that `Change.field` uses.
    values: dict[str, Value]
    members: dict[str, Members]
    parent_type_id: str | None
    epic_name: str | None
    custom: dict[str, Any]
    raw: str
    lists: Lists


def id_order(text: str) -> tuple[int, str]:
    """Sorts numeric ids as numbers, without failing on others."""
    return len(text), text


def change_order(change: Change) -> tuple[str, int, str, int]:
    return change.at, len(change.entry_id), change.entry_id, change.position


def comment_order(comment: Comment) -> tuple[str, int, str]:
    return comment.created_at, len(comment.id), comment.id


def number_text(text: object) -> str | None:
    """One spelling for a number, so that the changelog's `5` equals the field's `5.0`."""
    try:
        return repr(float(str(text).replace(",", ".")))
    except ValueError:
        return None
