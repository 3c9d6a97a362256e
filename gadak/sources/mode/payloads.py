"""Mode's replies. Nearly anything in them can be null."""

from typing import Any

from pydantic import AliasPath, Field

from gadak.sources.lenient import Count, LenientModel, Stamp


def _link(name: str) -> Any:
    return Field(None, validation_alias=AliasPath("_links", name, "href"))


class Resource(LenientModel):
    """Anything that Mode names by a token."""

    token: str = Field(pattern=r"^[\w-]{1,100}$")  # it becomes part of a path
    name: str | None = None
    description: str | None = None


class SpacePayload(Resource):
    viewable: bool | None = Field(None, validation_alias="viewable?")


class ReportPayload(Resource):
    space_token: str | None = None
    archived: bool | None = None
    created_at: Stamp | None = None
    edited_at: Stamp | None = None
    last_saved_at: Stamp | None = None
    last_run_at: Stamp | None = None
    last_successfully_run_at: Stamp | None = None
    query_count: Count | None = None
    chart_count: Count | None = None
    view_count: Count | None = None
    creator_link: str | None = _link("creator")
    run_link: str | None = _link("last_run")


class QueryPayload(Resource):
    raw_query: str | None = None


class ChartPayload(Resource):
    view: dict[str, Any] | None = None
    view_vegas: dict[str, Any] | None = None

    @property
    def title(self) -> str | None:
        return self._setting("title", "chartTitle")

    @property
    def type(self) -> str | None:
        return self._setting("chartType", "selectedChart")

    def _setting(self, *names: str) -> str | None:
        """Return the first of these settings that holds a text."""
        values = map((self.view or self.view_vegas or {}).get, names)
        return next((value for value in values if value and isinstance(value, str)), None)


class UserPayload(LenientModel):
    username: str | None = None
    name: str | None = None
    email: str | None = None


class RunPayload(LenientModel):
    state: str | None = None


def embedded_list(reply: object, name: str, is_later_page: bool) -> list[object]:
    """Return the entries of a reply that is a list.

    A reply without `_embedded` is not a list at all. Only a page past the end may lack it.
    """
    if not isinstance(reply, dict):
        raise ValueError("the reply is not an object")
    if reply.get("_embedded") is None and not is_later_page:
        raise ValueError("the reply has no _embedded list")
    embedded = reply.get("_embedded") or {}
    entries = (embedded.get(name) or []) if isinstance(embedded, dict) else None
    if not isinstance(entries, list):
        raise ValueError(f"_embedded.{name} is not a list")
    return entries
