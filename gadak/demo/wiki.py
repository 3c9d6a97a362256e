"""An in-memory Confluence, which shares a `Site`'s clock and people."""

from dataclasses import dataclass
from datetime import datetime

from gadak.demo.catalog import User
from gadak.demo.issue import When, Who
from gadak.demo.site import Site


@dataclass(eq=False)
class Content:
    """A page, or a comment on `page`."""

    id: str
    space: str
    title: str
    body: str
    author: User
    created: datetime
    updated: datetime
    parent: "Content | None" = None
    page: "Content | None" = None
    inline: bool = False
    version: int = 1
    status: str = "current"


class Wiki:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.spaces: list[str] = []
        self.contents: dict[str, Content] = {}

    def page(
        self,
        space: str,
        title: str,
        body: str = "",
        *,
        parent: Content | None = None,
        at: When = None,
        by: Who = None,
    ) -> Content:
        if space not in self.spaces:
            self.spaces.append(space)
        id, at = self.site.next_id("content", 393217), self.site.stamp(at)
        self.contents[id] = Content(id, space, title, body, self.site.user(by), at, at, parent)
        return self.contents[id]

    def comment(
        self, on: Content, body: str, *, inline: bool = False, at: When = None, by: Who = None
    ) -> Content:
        """Add a comment to a page, or a reply to a comment."""
        comment = self.page(on.space, f"Re: {on.title}", body, at=at, by=by)
        comment.page, comment.parent = (on.page, on) if on.page else (on, None)
        comment.inline = inline or on.inline
        return comment
