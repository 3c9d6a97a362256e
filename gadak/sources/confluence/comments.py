"""Getting each page's comments in the fewest requests that the site allows."""

import threading
from collections.abc import Callable, Sequence

from gadak.sources.confluence.dialect import Threads, WikiDialect
from gadak.sources.confluence.payloads import Space, WikiContent
from gadak.sources.errors import MissingScopeError, RefusedError, ServerError

MAX_FAILURES_IN_A_ROW = 3
_LIST_FAILURES = (RefusedError, ServerError, MissingScopeError)


class CommentReader:
    """Reads comments for one run. When they fail, the pages are mirrored all the same."""

    def __init__(
        self, dialect: WikiDialect, spaces: Sequence[Space], notify: Callable[[str], None]
    ) -> None:
        self._dialect, self._spaces, self._notify = dialect, spaces, notify
        self.failure: str | None = None  # why some page's comments could not be read
        self._failures_in_a_row = 0
        self._listed: Threads | None = None
        self._listed_with_bodies: Threads | None = None
        self._lock = threading.Lock()

    def list_all(self) -> bool:
        """List every comment without its body. Return False if they must be read page by page."""
        try:
            self._listed = self._dialect.all_comments(self._spaces, bodies=False)
        except _LIST_FAILURES as error:
            self._notify(f"{error} Reading comments page by page instead.")
        return self._listed is not None

    def on_page(self, page_id: str, *, bodies: bool) -> list[WikiContent] | None:
        """Return a page's published comments, or None if they cannot be read."""
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            return None
        listed = None if self._listed is None else self._listed.get(page_id, [])
        if listed is not None and not (listed and bodies):
            return _published(listed)
        try:
            found = self._dialect.comments_on(page_id, listed, bodies=bodies)
            if found is None:
                found = self._from_whole_list(page_id)
        except _LIST_FAILURES as error:
            self.failure = str(error)
            self._failures_in_a_row += 1
            return None
        self._failures_in_a_row = 0
        return _published(found)

    def _from_whole_list(self, page_id: str) -> list[WikiContent]:
        """For a site that has no call for the comments of one page."""
        with self._lock:
            if self._listed_with_bodies is None:
                threads = self._dialect.all_comments(self._spaces, bodies=True)
                if threads is None:
                    raise RefusedError("The site has no call that lists comments.", 404, "")
                self._listed_with_bodies = threads
            return self._listed_with_bodies.get(page_id, [])


def _published(comments: Sequence[WikiContent]) -> list[WikiContent]:
    return [comment for comment in comments if comment.is_published]
