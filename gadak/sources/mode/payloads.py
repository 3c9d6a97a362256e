"""Mode's replies. Nearly anything in them can be null."""

from typing import Annotated, Any

from pydantic import AfterValidator, AliasPath, BaseModel, Field, TypeAdapter

from gadak.base import times

Stamp = Annotated[str, AfterValidator(lambda text: times.stamp(times.parse(text)))]


def _href(name: str) -> Any:
    return Field(None, validation_alias=AliasPath("_links", name, "href"))


class Entry(BaseModel):
    token: str = Field(pattern=r"^[\w-]+$")  # it becomes part of a path
    name: str | None = None
    description: str | None = None


class Space(Entry):
    viewable: bool | None = Field(None, validation_alias="viewable?")


class Report(Entry):
    space_token: str | None = None
    archived: bool | None = None
    created_at: Stamp | None = None
    edited_at: Stamp | None = None
    last_saved_at: Stamp | None = None
    last_run_at: Stamp | None = None
    last_successfully_run_at: Stamp | None = None
    query_count: int | None = None
    chart_count: int | None = None
    view_count: int | None = None
    creator_link: str | None = _href("creator")
    run_link: str | None = _href("last_run")


class Query(Entry):
    raw_query: str | None = None


class Chart(Entry):
    view: dict[str, Any] | None = None
    view_vegas: dict[str, Any] | None = None

    @property
    def title(self) -> str | None:
        return self._setting("title", "chartTitle")

    @property
    def type(self) -> str | None:
        return self._setting("chartType", "selectedChart")

    def _setting(self, *names: str) -> str | None:
        values = map((self.view or self.view_vegas or {}).get, names)
        return next((value for value in values if value and isinstance(value, str)), None)


class User(BaseModel):
    username: str | None = None
    name: str | None = None
    email: str | None = None


class Run(BaseModel):
    state: str | None = None


def _embedded(name: str) -> Any:
    return Field([], validation_alias=AliasPath("_embedded", name))


class Lists(BaseModel):
    """Any reply that is a list. A page past the end may lack even the list's name."""

    spaces: list[Space] = _embedded("spaces")
    reports: list[Report] = _embedded("reports")
    queries: list[Query] = _embedded("queries")
    charts: list[Chart] = _embedded("charts")


LISTS = TypeAdapter(Lists)
REPORT = TypeAdapter(Report)
USER = TypeAdapter(User)
RUN = TypeAdapter(Run)
