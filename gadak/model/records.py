"""What sources hand to the store. A tuple's fields are its table's columns, less `item_id`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from gadak.model.fields import BY_JIRA_ID, FieldSpec

Json: TypeAlias = "dict[str, Json] | list[Json] | str | int | float | bool | None"


class Value(NamedTuple):
    """A field's value: its id, if it has one, and its name as recorded."""

    id: str | None
    name: str | None


UNSET = Value(None, None)
Members = tuple[Value, ...]

# The `visibility_type` of a record that may be restricted. NULL would say that it is not.
UNKNOWN_VISIBILITY = "unknown"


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
    """A row of `items`: anything that can be searched."""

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
    fetched_key: str | None = None


class Worklog(NamedTuple):
    id: str
    author: str | None
    author_id: str | None
    started_at: str
    seconds: int
    visibility_type: str | None = None
    visibility_value: str | None = None


class Attachment(NamedTuple):
    id: str
    author: str | None
    author_id: str | None
    created_at: str | None
    filename: str | None
    mime_type: str | None
    size: int | None
    url: str | None


class IssueCaveat(NamedTuple):
    """Something doubtful about one issue. `model/caveats.py` has the words for each code."""

    code: str
    detail: str = ""


# These are found only as an issue's lists arrive, so deriving it again must keep them.
LIST_CAVEAT_CODES = ("short_list", "bad_record")


class Lists(NamedTuple):
    """The parts of an issue that have tables of their own. Changes and comments: oldest first."""

    changes: Sequence[Change] = ()
    comments: Sequence[Comment] = ()
    links: Sequence[Link] = ()
    worklogs: Sequence[Worklog] = ()
    attachments: Sequence[Attachment] = ()
    caveats: Sequence[IssueCaveat] = ()  # what was wrong with these lists as they came


class StoredIssue(NamedTuple):
    """What the mirror keeps of an issue as it came, from which an `Issue` can be read again."""

    item: Item
    raw: str
    parent_type_id: str | None
    lists: Lists


@dataclass(slots=True)
class Issue:
    """An issue as a source read it. Its fields go by their `jira_id` in the registry."""

    item: Item
    values: dict[str, Value]  # the present value of each field that holds one value
    members: dict[str, Members]  # the present members of each field that holds a list
    changes: dict[str, list[Change]]  # each field's part of the changelog, oldest first
    raw: str
    lists: Lists
    parent_type_id: str | None = None
    has_parent_link: bool = False  # whether the parent comes from Data Center's Parent Link
    category_changed_at: str | None = None  # Cloud's `statuscategorychangedate`
    custom: dict[str, Json] = field(default_factory=dict)  # `issues.custom`, by alias
    # The custom fields that have a value or a change. Those with a history are also in `values`
    # or `members`.
    custom_fields: dict[str, FieldSpec] = field(default_factory=dict)
    # For a field that shares its name with another: the last change that may be either's.
    unknown_until: dict[str, str] = field(default_factory=dict)
    caveats: set[IssueCaveat] = field(default_factory=set)

    def spec(self, jira_id: str) -> FieldSpec:
        """Return the registry's entry for one of the fields in `values` or `members`."""
        return self.custom_fields.get(jira_id) or BY_JIRA_ID[jira_id]


def id_order(text: str) -> tuple[int, str]:
    """Return a key that sorts numeric ids as numbers, and does not fail on others."""
    return len(text), text


def change_order(change: Change) -> tuple[str, int, str, int]:
    return change.at, len(change.entry_id), change.entry_id, change.position


def comment_order(comment: Comment) -> tuple[str, int, str]:
    return comment.created_at, len(comment.id), comment.id


def changes_by_field(changes: Iterable[Change]) -> dict[str, list[Change]]:
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.field, []).append(change)
    return grouped


def number_text(text: object) -> str | None:
    """Spell a number one way, so that the changelog's `5` equals the field's `5.0`."""
    try:
        number = float(str(text).replace(",", "."))
    except ValueError:
        return None
    return repr(number) if math.isfinite(number) else None
