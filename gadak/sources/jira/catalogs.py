"""Fetching the site's catalogs: statuses, fields, projects, versions, users and the like."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import orjson
from pydantic import AliasPath, BaseModel, ConfigDict, Field

from gadak.model.catalog import Project, User, Version
from gadak.sources.batches import in_parallel
from gadak.sources.errors import LoginError, RefusedError, ServerError, unless_refused
from gadak.sources.jira import entries
from gadak.sources.jira.dialect import ENTRIES, Dialect
from gadak.sources.jira.payloads import NAMED, OBJECT, Named
from gadak.sources.jira.side_lists import ListName, SideLists

VERSIONS = "versions of project"
EVERY_RUN = ("statuses", "priorities", "resolutions", "issue_types", "fields")
DAILY = ("projects", "link_types")

_ROW_READERS: dict[str, Callable[[Named], Any]] = {
    "statuses": entries.status,
    "priorities": entries.choice,
    "resolutions": entries.choice,
    "issue_types": entries.issue_type,
    "fields": entries.field,
    "projects": entries.project,
    "link_types": entries.link_type,
}
_PLAIN_LISTS = {"statuses": "status", "issue_types": "issuetype", "fields": "field"}
_DEPRECATED_LISTS = {"priorities": "priority", "resolutions": "resolution"}


class WorkingTime(BaseModel):
    """The length of a day and a week in the site's time tracking."""

    model_config = ConfigDict(defer_build=True)

    hours_per_day: float = Field(
        gt=0, le=24, validation_alias=AliasPath("timeTrackingConfiguration", "workingHoursPerDay")
    )
    days_per_week: float = Field(
        gt=0, le=7, validation_alias=AliasPath("timeTrackingConfiguration", "workingDaysPerWeek")
    )


class Catalogs:
    def __init__(self, dialect: Dialect, side_lists: SideLists, workers: int) -> None:
        self._dialect, self._side_lists, self._workers = dialect, side_lists, workers
        self._get, self._api = dialect.client.get, dialect.api

    def site_lists(self, tables: Iterable[str]) -> dict[str, list[Any]]:
        """Return the rows of these catalogs, by table. One that cannot be read is left out."""
        asks = {ListName(table): partial(self._rows, table) for table in tables}
        return {name.kind: rows for name, rows in self._side_lists.fetch(asks).items()}

    def projects(self) -> list[Project]:
        """Return the projects that the account sees. Unlike `site_lists`, this can raise."""
        return self._rows("projects")

    def present_key(self, project_key: str) -> str | None:
        """Return the key that a project has now. Jira goes on answering to a former one."""
        ask = partial(self._get, f"{self._api}/project/{project_key}", OBJECT)
        return (unless_refused(ask, 400, 403, 404) or {}).get("key")

    def working_time(self) -> WorkingTime | None:
        """Return None if the site does not say, as without a login or with time tracking off."""
        client = self._dialect.client
        if client.login.token:
            # Only durations in JQL need it, and they warn if it is unknown. So no sync fails here.
            with suppress(LoginError, RefusedError, ServerError):
                path = f"{self._api}/configuration"
                return client.request(path, WorkingTime.model_validate_json, attempts=1)
        return None

    def versions(self, project_keys: Iterable[str]) -> dict[str, list[Version]]:
        def of_project(key: str) -> list[Version]:
            ask = partial(self._get, f"{self._api}/project/{key}/versions", ENTRIES)
            return self._side_lists.rows(
                ListName(VERSIONS, key),
                unless_refused(ask, 403, 404) or (),  # the project is hidden or archived
                lambda entry: entries.version(NAMED.validate_python(entry), key),
            )

        return self._side_lists.fetch_each(VERSIONS, project_keys, of_project)

    def users(self, ids: Iterable[str]) -> Iterator[User]:
        """Yield these users with their groups. One whom the site no longer knows has none."""

        def user(user_id: str) -> User:
            found = unless_refused(partial(self._dialect.user, user_id), 400, 404) or {}
            groups = sorted(group["name"] for group in (found.get("groups") or {}).get("items", ()))
            return User(
                user_id, found.get("displayName"), found.get("name"), orjson.dumps(groups).decode()
            )

        return in_parallel(user, ids, self._workers)

    def _rows(self, table: str) -> list[Any]:
        read = _ROW_READERS[table]
        return self._side_lists.rows(
            ListName(table), self._entries(table), lambda entry: read(NAMED.validate_python(entry))
        )

    def _entries(self, table: str) -> list[Any]:
        if table == "projects":
            return self._dialect.projects()
        if table == "link_types":
            ask = partial(self._get, f"{self._api}/issueLinkType", OBJECT)
            found = (unless_refused(ask, 403, 404) or {}).get("issueLinkTypes")  # can be off
            return found if isinstance(found, list) else []
        if table in _PLAIN_LISTS:
            return self._get(f"{self._api}/{_PLAIN_LISTS[table]}", ENTRIES)
        path = f"{self._api}/{_DEPRECATED_LISTS[table]}"
        try:
            return self._get(path, ENTRIES)
        except RefusedError as refusal:
            if refusal.status not in (404, 410):
                raise
            return self._dialect.pages(f"{path}/search")
