"""Confluence Cloud, REST v2."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from gadak.base import times
from gadak.sources.confluence.dialect import RecentChanges, Threads, WikiDialect
from gadak.sources.confluence.payloads import Space, WikiContent
from gadak.sources.errors import ServerError, unless_refused
from gadak.sources.lenient import Records, read_each

API = "/api/v2"
_COMMENT_KINDS = ("footer-comments", "inline-comments")


class CloudWiki(WikiDialect):
    name = "Cloud"
    workers = 8
    batch_size = 50
    lookback = timedelta(hours=1)

    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        wanted = {"keys": ",".join(keys)} if keys else {}
        return self._spaces(f"{API}/spaces", **wanted)

    def pages_in(self, space: Space) -> Records[WikiContent]:
        return self._contents(f"{API}/spaces/{space.id}/pages")

    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[WikiContent]:
        pages, faults = self._contents(f"{API}/pages", attempts, id=",".join(ids), **_body(bodies))
        if faults:  # Without its id, the page would be taken for a deleted one.
            raise ServerError(f"{self._client.base} sent a broken page ({faults[0]}).")
        return pages

    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        # These lists cannot be narrowed to a space.
        comments: dict[str, WikiContent] = {}
        for kind in _COMMENT_KINDS:
            listed = unless_refused(partial(self._comments, f"{API}/{kind}", **_body(bodies)))
            if listed is None and kind == _COMMENT_KINDS[0]:
                return None
            for comment in listed or ():
                comment.type = kind
                comments[comment.id] = comment
        threads: Threads = {}
        for comment in comments.values():
            if page_id := _page_of(comment, comments):
                threads.setdefault(page_id, []).append(comment)
        return threads

    def comments_on(
        self, page_id: str, listed: Sequence[WikiContent] | None, *, bodies: bool
    ) -> list[WikiContent] | None:
        found: dict[str, WikiContent] = {}
        with_replies = {comment.parent_id for comment in listed or ()}
        kinds = _COMMENT_KINDS if listed is None else sorted({str(each.type) for each in listed})
        has_answered = False
        for kind in kinds:
            paths = [f"/pages/{page_id}/{kind}"]
            while paths:
                path = paths.pop()
                level = unless_refused(partial(self._comments, API + path, **_body(bodies)))
                # A site may lack one kind of comment, but not the replies to those that it has.
                if level is None and (listed is not None or path.endswith("/children")):
                    return None
                has_answered |= level is not None
                for comment in level or ():
                    if comment.id not in found and (listed is None or comment.id in with_replies):
                        paths.append(f"/{kind}/{comment.id}/children")
                    found[comment.id] = comment
        return list(found.values()) if has_answered else None

    def recent_changes(self, spaces: Sequence[Space], since: datetime) -> RecentChanges:
        changes = RecentChanges([], [])
        for space in spaces:
            changes.pages.extend(self._newest(f"{API}/spaces/{space.id}/pages", since))
        for kind in _COMMENT_KINDS:
            changes.comments.extend(self._newest(f"{API}/{kind}", since))
        return changes

    def try_reading(self, space: Space) -> None:
        self._results_page(f"{API}/spaces/{space.id}/pages", {"limit": 1})
        unless_refused(lambda: self._results_page(f"{API}/{_COMMENT_KINDS[0]}", {"limit": 1}))

    def _newest(self, path: str, since: datetime) -> list[WikiContent]:
        """Read a list from its newest entry back to `since`, as there is no filter by date."""
        found: list[WikiContent] = []
        previous = None
        is_sorted = True  # A site that ignores `sort` is read to the end.
        for results in self._walk(path, sort="-modified-date"):
            contents, faults = read_each(WikiContent, results)
            if faults:
                raise ServerError(f"{self._client.base} sent a broken entry of {path}.")
            found += contents
            for edited in filter(None, (content.updated_at for content in contents)):
                is_sorted &= previous is None or edited <= previous
                previous = edited
            if is_sorted and previous and previous < times.stamp(since):
                break
        return found


def _body(wanted: bool) -> dict[str, str]:
    return {"body-format": "storage"} if wanted else {}


def _page_of(comment: WikiContent, comments: dict[str, WikiContent]) -> str | None:
    """Follow a reply up its thread, since it may name only the comment that it answers."""
    visited = set()
    while not comment.page_id and comment.parent_id in comments and comment.id not in visited:
        visited.add(comment.id)
        comment = comments[comment.parent_id]
    return comment.page_id
