"""Confluence Data Center, REST v1."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from gadak.sources.confluence.dialect import RecentChanges, Threads, WikiDialect
from gadak.sources.confluence.payloads import Space, WikiContent
from gadak.sources.errors import ServerError, unless_refused
from gadak.sources.http import loads
from gadak.sources.lenient import Records

API = "/rest/api"
_PAGE_PARTS = "version,space,ancestors"
_COMMENT_PARTS = "version,container"
_NO_SUCH_CALL = (400, 404)  # an old release takes `scan` for an id


class DataCenterWiki(WikiDialect):
    name = "Data Center"
    workers = 4
    batch_size = 10
    lookback = timedelta(days=1)  # A date in CQL is read in a time zone that we do not know.

    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        wanted = {"spaceKey": list(keys)} if keys else {}
        return self._spaces(f"{API}/space", **wanted)

    def pages_in(self, space: Space) -> Records[WikiContent]:
        ask = partial(self._contents, spaceKey=space.key, expand=_PAGE_PARTS)
        listed = unless_refused(partial(ask, f"{API}/content/scan"), *_NO_SUCH_CALL)
        if listed is None:
            listed = ask(f"{API}/content", type="page")
        pages = [each for each in listed.readable if each.type in ("page", None)]
        return Records(pages, listed.faults)

    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[WikiContent]:
        ask = partial(
            self._client.request,
            read=lambda body: WikiContent.read(loads(body)),
            params={"expand": _expand(_PAGE_PARTS, bodies)},
            attempts=attempts,
        )
        answers = (unless_refused(partial(ask, f"{API}/content/{each}"), 403, 404) for each in ids)
        return [page for page in answers if page]

    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        threads: Threads = {}
        for space in spaces:
            if (comments := self._comments_in(space, bodies)) is None:
                return None
            for comment in comments:
                threads.setdefault(str(comment.page_id), []).append(comment)
        return threads

    def _comments_in(self, space: Space, bodies: bool) -> list[WikiContent] | None:
        """Try the scan before the search, which can lag."""
        ask = partial(self._comments, expand=_expand(_COMMENT_PARTS, bodies))
        for way in (
            partial(ask, f"{API}/content/scan", spaceKey=space.key, type="comment"),
            partial(ask, f"{API}/content/search", cql=_cql(space, "comment")),
        ):
            listed = unless_refused(way, *_NO_SUCH_CALL)
            # A scan that does not know `type` answers with pages.
            if listed is not None and all(c.type == "comment" and c.page_id for c in listed):
                return listed
        return None

    def comments_on(
        self, page_id: str, listed: Sequence[WikiContent] | None, *, bodies: bool
    ) -> list[WikiContent] | None:
        path, expand = f"{API}/content/{page_id}/child/comment", _expand("version", bodies)
        return unless_refused(lambda: self._comments(path, depth="all", expand=expand))

    def recent_changes(self, spaces: Sequence[Space], since: datetime) -> RecentChanges:
        changes = RecentChanges([], [])
        for space in spaces:
            changes.pages.extend(self._edited(space, "page", _PAGE_PARTS, since))
            changes.comments.extend(self._edited(space, "comment", _COMMENT_PARTS, since))
        return changes

    def try_reading(self, space: Space) -> None:
        self._results_page(f"{API}/content", {"spaceKey": space.key, "type": "page", "limit": 1})

    def _edited(self, space: Space, kind: str, parts: str, since: datetime) -> list[WikiContent]:
        cql = f'{_cql(space, kind)} AND lastmodified >= "{since.astimezone(UTC):%Y-%m-%d %H:%M}"'
        contents, faults = self._contents(f"{API}/content/search", cql=cql, expand=parts)
        if faults:
            raise ServerError(f"{self._client.base} sent a broken search result ({faults[0]}).")
        return contents


def _cql(space: Space, kind: str) -> str:
    key = space.key.replace("\\", "\\\\").replace('"', '\\"')
    return f'space="{key}" AND type={kind}'


def _expand(parts: str, bodies: bool) -> str:
    return f"{parts},history,body.storage" if bodies else parts
