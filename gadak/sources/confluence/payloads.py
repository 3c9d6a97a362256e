"""Confluence's replies. The two dialects say the same things in different places."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field

_MIRRORED = ("current", "archived")


def _at(*paths: str) -> Any:
    """The value at the first of these dotted paths that the reply has, else None."""
    choices = [
        AliasPath(first, *[-1 if step == "last" else step for step in rest])
        for first, *rest in (path.split(".") for path in paths)
    ]
    return Field(None, validation_alias=AliasChoices(*choices))


class Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str

    @property
    def identity(self) -> str:
        return self.id


class Space(Entry):
    id: str = ""  # Data Center goes by the key alone
    key: str

    @property
    def identity(self) -> str:
        return self.key


class Content(Entry):
    """A page or a comment."""

    type: str | None = None
    status: str = "current"
    title: str | None = None
    space_id: str | None = _at("spaceId")
    space_key: str | None = _at("space.key")
    parent_id: str | None = _at("parentId", "parentCommentId", "ancestors.last.id")
    page_id: str | None = _at("pageId", "container.id")
    version: int | None = _at("version.number")
    created_at: datetime | None = _at("createdAt", "history.createdDate")
    updated_at: datetime | None = _at("version.createdAt", "version.when")
    author: str | None = _at("history.createdBy.displayName", "version.by.displayName")
    author_id: str | None = _at(
        "authorId", "history.createdBy.userKey", "version.authorId", "version.by.userKey"
    )
    storage: str | None = _at("body.storage.value")
    path: str | None = _at("_links.webui")

    @property
    def is_published(self) -> bool:
        """Neither a draft nor in the trash."""
        return self.status in _MIRRORED


E = TypeVar("E", bound=Entry)


class Results(BaseModel, Generic[E]):
    results: list[E]
    next: str | None = _at("_links.next")


SPACES = Results[Space]
CONTENTS = Results[Content]
