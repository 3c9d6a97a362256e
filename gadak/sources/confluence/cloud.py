"""Confluence Cloud: REST v2."""

from collections.abc import Sequence
from functools import partial

from gadak.sources.confluence.dialect import Dialect, Threads
from gadak.sources.confluence.payloads import CONTENTS, SPACES, Content, Space
from gadak.sources.errors import unless_refused

API = "/api/v2"
_KINDS = ("footer-comments", "inline-comments")


class Cloud(Dialect):
    workers = 8
    batch_size = 50

    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        wanted = {"keys": ",".join(keys)} if keys else {}
        return self._list(f"{API}/spaces", SPACES, None, **wanted)

    def pages_in(self, space: Space) -> list[Content]:
        return self._contents(f"/spaces/{space.id}/pages", bodies=False)

    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[Content]:
        return self._list(f"{API}/pages", CONTENTS, attempts, id=",".join(ids), **_format(bodies))

    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        # These lists cannot be narrowed to a space.
        comments: dict[str, Content] = {}
        for kind in _KINDS:
            listed = unless_refused(partial(self._contents, f"/{kind}", bodies=bodies))
            if listed is None and kind == _KINDS[0]:
                return None
            comments |= {c.id: c.model_copy(update={"type": kind}) for c in listed or ()}
        threads: Threads = {}
        for comment in comments.values():
            if page_id := _page_of(comment, comments):
                threads.setdefault(page_id, []).append(comment)
        return threads

    def comments_on(
        self, page_id: str, listed: Sequence[Content] | None, *, bodies: bool
    ) -> list[Content] | None:
        found: dict[str, Content] = {}
        answered = {comment.parent_id for comment in listed or ()}
        for kind in _KINDS if listed is None else sorted({str(c.type) for c in listed}):
            waiting = [f"/pages/{page_id}/{kind}"]
            while waiting:
                level = unless_refused(partial(self._contents, waiting.pop(), bodies=bodies))
                if level is None and listed is not None:
                    return None
                for comment in level or ():
                    if comment.id not in found and (listed is None or comment.id in answered):
                        waiting.append(f"/{kind}/{comment.id}/children")
                    found[comment.id] = comment
        return list(found.values())

    def _contents(self, path: str, *, bodies: bool) -> list[Content]:
        return self._list(API + path, CONTENTS, None, **_format(bodies))


def _format(bodies: bool) -> dict[str, str]:
    return {"body-format": "storage"} if bodies else {}


def _page_of(comment: Content, comments: dict[str, Content]) -> str | None:
    """A reply may name only the comment that it answers."""
    for _ in comments:
        if comment.page_id or comment.parent_id not in comments:
            break
        comment = comments[comment.parent_id]
    return comment.page_id
