"""The shape of what `gadak issue --json` prints. It has the same keys for every kind of item."""

from typing import Any, NotRequired, TypedDict

# A field as the changelog shows it. `from` is a keyword, so this cannot be written as a class.
FieldChange = TypedDict("FieldChange", {"field": str, "from": str | None, "to": str | None})


class TimelineEvent(TypedDict):
    """Either the changes that were saved together, or one comment."""

    at: str
    author: str | None
    changes: list[FieldChange]
    comment: str | None
    urls: list[str]  # link targets that the comment's text does not show
    restricted: str | None  # who may see the comment; None if everyone may


class RelatedItem(TypedDict):
    relation: NotRequired[str]  # only in `links`: `parent`, `epic`, or a phrase such as `blocks`
    key: str
    kind: str
    status: str | None
    title: str | None  # None if the item is not in the mirror


class Build(TypedDict):
    artifact_id: str
    identity: str | None
    built_at: str
    confidence_levels: dict[str, str]
    claim: str


class AttachedFile(TypedDict):
    filename: str | None
    size: int | None


class Description(TypedDict):
    key: str
    kind: str
    title: str
    url: str | None
    moved_from: str | None  # the key that was asked for, if it is an old one
    old_keys: list[str]
    fields: dict[str, Any]  # by column name; an empty field is left out
    custom: dict[str, Any]  # by alias
    description: str
    urls: list[str]  # link targets that the description does not show
    links: list[RelatedItem]
    children: list[RelatedItem]
    builds: list[Build]
    mentioned_by: list[RelatedItem]
    mentions: list[RelatedItem]
    attachments: list[AttachedFile]
    timeline: list[TimelineEvent]
    omitted: dict[str, int]  # how many entries of each kind only `--full` shows
