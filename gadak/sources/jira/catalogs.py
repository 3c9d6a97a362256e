"""Fetching the site's lists."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import orjson

from gadak.model.catalog import LinkType, Project, Sprint, User, Version
from gadak.sources.batches import in_parallel
from gadak.sources.errors import LoginError, RefusedError, ServerError, unless_refused
from gadak.sources.jira import entries
from gadak.sources.jira.dialect import Dialect
from gadak.sources.jira.payloads import LINK_TYPES, NAMED_LIST, Named

_AGILE = "/rest/agile/1.0"
_EVERY_RUN: dict[str, tuple[str, Callable[[Named], Any]]] = {
    "statuses": ("status", entries.status),
    "priorities": ("priority", entries.choice),
    "resolutions": ("resolution", entries.choice),
    "issue_types": ("issuetype", entries.issue_type),
    "fields": ("field", entries.field),
}


class Catalogs:
    def __init__(self, dialect: Dialect, workers: int) -> None:
        self._dialect, self._workers = dialect, workers
        self._get, self._api = dialect.client.get, dialect.api

    def site_lists(self, *, thorough: bool) -> dict[str, list[Any]]:
        """Rows by table. Projects and link types come only if `thorough`, to spare requests."""
        asks = {table: partial(self._list, *how) for table, how in _EVERY_RUN.items()}
        if thorough:
            asks |= {"projects": partial(self.projects), "link_types": partial(self._link_types)}
        answers = in_parallel(lambda ask: ask(), asks.values(), self._workers)
        return dict(zip(asks, answers, strict=True))

    def slow_lists(self) -> dict[str, list[Any]]:
        """Those that `site_lists` leaves out unless it is thorough."""
        return {"projects": self.projects(), "link_types": self._link_types()}

    def projects(self) -> list[Project]:
        return [entries.project(entry) for entry in self._dialect.projects()]

    def versions(self, project_keys: list[str]) -> dict[str, list[Version]]:
        def of_project(key: str) -> list[Version]:
            ask = partial(self._get, f"{self._api}/project/{key}/versions", NAMED_LIST)
            return [entries.version(entry, key) for entry in unless_refused(ask, 403, 404) or ()]

        answers = in_parallel(of_project, project_keys, self._workers)
        return dict(zip(project_keys, answers, strict=True))

    def sprints(self, project_keys: Iterable[str], board_ids: Iterable[str]) -> list[Sprint]:
        def boards_of(key: str) -> list[Named]:
            return self._agile("/board", projectKeyOrId=key, type="scrum")

        def sprints_of(board_id: str) -> list[Named]:
            return self._agile(f"/board/{board_id}/sprint")

        boards = set(board_ids)
        for found in in_parallel(boards_of, project_keys, self._workers):
            boards.update(board["id"] for board in found)
        pages = in_parallel(sprints_of, sorted(boards), self._workers)
        return [entries.sprint(entry) for page in pages for entry in page]

    def users(self, ids: Iterable[str]) -> Iterator[User]:
        """With their groups. One whom the site no longer knows has none."""

        def user(user_id: str) -> User:
            found = unless_refused(partial(self._dialect.user, user_id), 400, 404) or {}
            groups = sorted(group["name"] for group in (found.get("groups") or {}).get("items", ()))
            return User(
                user_id, found.get("displayName"), found.get("name"), orjson.dumps(groups).decode()
            )

        return in_parallel(user, ids, self._workers)

    def _list(self, name: str, row: Callable[[Named], Any]) -> list[Any]:
        path = f"{self._api}/{name}"
        try:
            found = self._get(path, NAMED_LIST)
        except RefusedError as refusal:
            # Cloud has deprecated the plain lists of these two.
            if refusal.status not in (404, 410) or name not in ("priority", "resolution"):
                raise
            found = self._dialect.pages(f"{path}/search")
        return [row(entry) for entry in found]

    def _link_types(self) -> list[LinkType]:
        ask = partial(self._get, f"{self._api}/issueLinkType", LINK_TYPES)
        reply = unless_refused(ask, 403, 404)  # linking can be switched off
        found = reply.get("issueLinkTypes", []) if reply else []
        return [entries.link_type(entry) for entry in found]

    def _agile(self, path: str, **params: str) -> list[Named]:
        """Boards can be private, broken or beyond a token's scope. Issues still name sprints."""
        try:
            return self._dialect.pages(_AGILE + path, **params)
        except (RefusedError, LoginError):
            return []
        except ServerError as fault:
            self._dialect.client.notify(f"warning: Sprints may be out of date: {fault}")
            return []
