"""Confluence Data Center: REST v1."""

from collections.abc import Iterator, Sequence
from functools import partial

from gadak.sources.confluence.dialect import Dialect, Threads
from gadak.sources.confluence.payloads import CONTENTS, SPACES, Content, Space
from gadak.sources.errors import unless_refused

API = "/rest/api"
_PLACE = "version,space,ancestors"
_NO_SUCH_CALL = (400, 404)  # an old release takes `scan` for an id


class DataCenter(Dialect):
    workers = 4
    batch_size = 10

    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        wanted = {"spaceKey": list(keys)} if keys else {}
        return self._list(f"{API}/space", SPACES, None, **wanted)

    def pages_in(self, space: Space) -> list[Content]:
        ask = partial(self._contents, spaceKey=space.key, expand=_PLACE)
        listed = unless_refused(partial(ask, "/scan"), *_NO_SUCH_CALL)
        if listed is None:
            listed = ask("", type="page")
        pages = [each for each in listed if each.type in ("page", None)]
        return [page.model_copy(update={"space_key": space.key}) for page in pages]

    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[Content]:
        params = {"expand": _expand(_PLACE, bodies)}
        asks = (partial(self._get, f"{API}/content/{i}", Content, params, attempts) for i in ids)
        return [page for ask in asks if (page := unless_refused(ask, 403, 404))]

    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        threads: Threads = {}
        for space in spaces:
            comments = next(self._comment_lists(space, bodies), None)
            if comments is None:
                return None
            for comment in comments:
                threads.setdefault(str(comment.page_id), []).append(comment)
        return threads

    def _comment_lists(self, space: Space, bodies: bool) -> Iterator[list[Content]]:
        """The scan comes first, since search can lag."""
        ask = partial(self._contents, expand=_expand("version,container", bodies))
        key = space.key.replace("\\", "\\\\").replace('"', '\\"')
        for way in (
            partial(ask, "/scan", spaceKey=space.key, type="comment"),
            partial(ask, "/search", cql=f'space="{key}" AND type=comment'),
        ):
            listed = unless_refused(way, *_NO_SUCH_CALL)
            # A scan that does not know `type` answers with pages.
            if listed is not None and all(c.type == "comment" and c.page_id for c in listed):
                yield listed

    def comments_on(
        self, page_id: str, listed: Sequence[Content] | None, *, bodies: bool
    ) -> list[Content] | None:
        path, expand = f"/{page_id}/child/comment", _expand("version", bodies)
        return unless_refused(lambda: self._contents(path, depth="all", expand=expand))

    def _contents(self, path: str, **params: str) -> list[Content]:
        return self._list(f"{API}/content{path}", CONTENTS, None, **params)


def _expand(parts: str, bodies: bool) -> str:
    return f"{parts},history,body.storage" if bodies else parts
