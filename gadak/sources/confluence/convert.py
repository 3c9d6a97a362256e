"""Turning pages and their comments into the store's records."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from gadak.model.records import Comment, Item, Page, comment_order
from gadak.sources.confluence.payloads import WikiContent
from gadak.text.confluence import flatten_storage

SOURCE_ID = "confluence"


class FetchedPage(NamedTuple):
    page: Page
    left_out: list[str]  # the values and comments that could not be read
    has_comments: bool  # False if its list of comments failed, so that the stored ones stay


class _DatedText(NamedTuple):
    """What a page and a comment have in common."""

    created_at: str
    updated_at: str
    body_text: str
    link_urls: str


def revision(page: WikiContent, comments: Sequence[WikiContent] | None) -> str:
    """Sum up all that can change, since the version misses comments, moves and archiving.

    `comments` is None if they could not be read.
    """
    versions = None if comments is None else sorted((c.id, c.version or 0) for c in comments)
    rest = orjson.dumps([page.status, page.space_key, page.parent_id, page.title, versions])
    return f"{page.version}:{hashlib.sha256(rest).hexdigest()[:16]}"


def convert(page: WikiContent, comments: Sequence[WikiContent] | None, site: str) -> FetchedPage:
    """Raise ValueError if the site left out something that a page must have."""
    space = page.space_key or ""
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
        revision=revision(page, comments),
        **_text(page, space)._asdict(),
    )
    left_out = list(page.dropped)
    records = []
    for comment in comments or ():
        try:
            text = _text(comment, space)
        except ValueError:
            left_out.append(f"comment {comment.id}")
            continue
        left_out += [f"{name} of comment {comment.id}" for name in comment.dropped]
        records.append(Comment(comment.id, comment.author, comment.author_id, **text._asdict()))
    records.sort(key=comment_order)
    record = Page(item, records, space, page.parent_id, page.version or 1, page.status)
    return FetchedPage(record, left_out, has_comments=comments is not None)


def _text(content: WikiContent, space: str) -> _DatedText:
    updated_at = content.updated_at or content.created_at
    if content.storage is None or updated_at is None:
        raise ValueError(f"Confluence sent {content.id} without a readable body or date.")
    text = flatten_storage(content.storage, space)
    urls = orjson.dumps(text.urls).decode()
    return _DatedText(content.created_at or updated_at, updated_at, text.plain, urls)
