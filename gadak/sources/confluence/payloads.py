"""Confluence's replies, and turning its pages and comments into the store's records."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from gadak.model.records import Comment, Item, Page, comment_order
from gadak.sources.lenient import Count, LenientModel, Stamp
from gadak.text.confluence import flatten_storage

_MIRRORED_STATUSES = ("current", "archived")

SOURCE_ID = "confluence"


def _at(*paths: str) -> Any:
    """Declare a field that takes the first of these dotted paths that the reply has, else None."""
    choices = [
        AliasPath(first, *[-1 if step == "last" else step for step in rest])
        for first, *rest in (path.split(".") for path in paths)
    ]
    return Field(None, validation_alias=AliasChoices(*choices))


class Space(LenientModel):
    id: str = ""  # Data Center goes by the key alone
    key: str
    alias: str | None = _at("currentActiveAlias")  # on Cloud, the key that people see


class WikiContent(LenientModel):
    """A page or a comment."""

    id: str = Field(pattern=r"^[\w-]{1,100}$")  # it becomes part of a path
    type: str | None = None
    status: str = "current"
    title: str | None = None
    space_id: str | None = _at("spaceId")
    space_key: str | None = _at("space.key")
    parent_id: str | None = _at("parentId", "parentCommentId", "ancestors.last.id")
    page_id: str | None = _at("pageId", "container.id")
    version: Count | None = _at("version.number")
    created_at: Stamp | None = _at("createdAt", "history.createdDate")
    updated_at: Stamp | None = _at("version.createdAt", "version.when")
    author: str | None = _at("history.createdBy.displayName", "version.by.displayName")
    author_id: str | None = _at(
        "authorId", "history.createdBy.userKey", "version.authorId", "version.by.userKey"
    )
    storage: str | None = _at("body.storage.value")
    path: str | None = _at("_links.webui")

    @property
    def is_published(self) -> bool:
        """Whether it is neither a draft nor in the trash."""
        return self.status in _MIRRORED_STATUSES


class ResultsPage(BaseModel):
    """One reply of a paged list. Its results are read one by one."""

    results: list[Any]
    next: str | None = _at("_links.next")
    base: str | None = _at("_links.base")  # the address under which a browser opens the site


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
    """Return a page's revision. Its version number alone misses comments, moves and archiving.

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
