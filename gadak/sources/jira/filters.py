"""Fetching saved filters. Cloud can list them all, and Data Center only the favourites."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from gadak.model.boards import Filter
from gadak.sources.errors import unless_refused
from gadak.sources.jira.dialect import Dialect
from gadak.sources.jira.payloads import OBJECT
from gadak.sources.jira.side_lists import ListName, SideLists

FILTERS = ListName("filters")
FILTER = "filter"


class _FilterReply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    id: str
    name: str | None = None
    jql: str | None = None
    owner: str | None = Field(None, validation_alias=AliasPath("owner", "displayName"))
    favourite: bool | None = None


class Filters:
    def __init__(self, dialect: Dialect, side_lists: SideLists) -> None:
        self._dialect, self._side_lists = dialect, side_lists

    def listed(self) -> list[Filter] | None:
        """Return the filters that the site lists, or None if it fails to."""
        return self._side_lists.fetch({FILTERS: self.search}).get(FILTERS)

    def search(self, name: str | None = None) -> list[Filter]:
        """Return the listed filters. The site may narrow them to those that contain `name`."""
        found = unless_refused(partial(self._dialect.filters, name)) or ()
        return self._side_lists.rows(FILTERS, found, _filter)

    def by_id(self, filter_ids: Iterable[str]) -> dict[str, Filter | None]:
        """Ask for single filters. One that is hidden is None, and one that fails is left out."""
        return self._side_lists.fetch_each(FILTER, filter_ids, self.one)

    def one(self, filter_id: str) -> Filter | None:
        path = f"{self._dialect.api}/filter/{filter_id}"
        # A filter that is deleted or private gives 400.
        found = unless_refused(partial(self._dialect.client.get, path, OBJECT), 400, 403, 404)
        rows = self._side_lists.rows(ListName(FILTER, filter_id), [found] if found else [], _filter)
        return rows[0] if rows else None


def _filter(entry: Any) -> Filter:
    reply = _FilterReply.model_validate(entry)
    return Filter(reply.id, reply.name, reply.jql, reply.owner, bool(reply.favourite))
