"""Confluence's replies. Cloud and Data Center say the same things in different places."""

from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from gadak.sources.lenient import Count, LenientModel, Stamp

_MIRRORED_STATUSES = ("current", "archived")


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
