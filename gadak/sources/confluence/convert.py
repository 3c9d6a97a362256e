"""Pages and their comments as the store's records."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

import orjson

from gadak.base import times
from gadak.model.records import Comment, Item, Page, comment_order
from gadak.sources.confluence.payloads import Content
from gadak.text.confluence import flatten_storage

SOURCE_ID = "confluence"


def revision(page: Content, comments: Sequence[Content]) -> str:
    """The version alone misses comments, moves and archiving."""
    said = sorted((comment.id, comment.version or 0) for comment in comments)
    rest = orjson.dumps([page.status, page.space_key, page.parent_id, page.title, said])
    return f"{page.version}:{hashlib.sha256(rest).hexdigest()[:16]}"


def convert(page: Content, comments: Sequence[Content], site: str) -> Page:
    """Raises ValueError if the site left out something that a page must have."""
    space = page.space_key or ""
    created_at, updated_at, body, urls = _parts(page, space)
    item = Item(
        id=f"{SOURCE_ID}:{page.id}",
        source_id=SOURCE_ID,
        kind="page",
        external_id=page.id,
        key=page.id,
        title=page.title or "",
        author=page.author,
        author_id=page.author_id,
        url=site + (page.path or f"/pages/viewpage.action?pageId={page.id}"),
        created_at=created_at,
        updated_at=updated_at,
        revision=revision(page, comments),
        body_text=body,
        link_urls=urls,
    )
    said = [Comment(c.id, c.author, c.author_id, *_parts(c, space)) for c in comments]
    said.sort(key=comment_order)
    return Page(item, said, space, page.parent_id, page.version or 1, page.status)


def _parts(content: Content, space: str) -> tuple[str, str, str, str]:
    updated = content.updated_at or content.created_at
    if content.storage is None or updated is None:
        raise ValueError(f"Confluence sent {content.id} without its body or its date.")
    text = flatten_storage(content.storage, space)
    urls = orjson.dumps(text.urls).decode()
    return stamp(content.created_at or updated), stamp(updated), text.plain, urls


def stamp(moment: datetime) -> str:
    return times.stamp(times.parse(moment.isoformat()))
