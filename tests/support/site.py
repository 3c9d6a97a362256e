"""The demo's in-memory Jira site, with the actions that only tests take on it."""

from datetime import timedelta
from typing import Self

from gadak.demo import site
from gadak.demo.adf import Text
from gadak.demo.catalog import FakeStatus
from gadak.demo.site import FakeComment, When, Who
from tests.support import korean


class Issue(site.FakeIssue):
    __slots__ = ()

    def __repr__(self) -> str:
        return f"<Issue {self.key}>"

    def edit_comment(
        self, which: int | str, text: Text, *, at: When = None, by: Who = None
    ) -> Self:
        comment = self._comment(which)
        comment.body, comment.updated = text, self.site.stamp(at)
        return self._record(comment.updated, by, [])

    def delete_comment(self, which: int | str = -1, *, at: When = None, by: Who = None) -> Self:
        """`which` is a place in the list, an id or the comment's text."""
        self.comments.remove(self._comment(which))
        return self._record(self.site.stamp(at), by, [])

    def unlink(self, type: str, other, *, at: When = None, by: Who = None) -> Self:
        kind, far = self.site.link_types[type], self.site.issue(other)
        [link] = [k for k in self.links if k.type is kind and far in (k.source, k.target)]
        self.links.remove(link)
        far.links.remove(link)
        return self._record_link(link, self.site.stamp(at), by, added=False)

    def delete(self, *, at: When = None, by: Who = None) -> Self:
        """Leaves no trace: its links go and its children lose their parent, with no history."""
        self.site.stamp(at)
        for link in self.links:
            (link.target if link.source is self else link.source).links.remove(link)
        for child in self.children:
            child.parent = None
        self._set_parent(None)
        del self.site.issues[self.id]
        return self

    def _comment(self, which: int | str) -> FakeComment:
        if isinstance(which, int):
            return self.comments[which]
        [comment] = [c for c in self.comments if which in (c.id, c.body)]
        return comment


class Site(site.Site):
    issue_class = Issue

    def __init__(self, now="2026-01-01", *, language="en"):
        super().__init__(now)
        if language == "ko":
            korean.translate(self)

    def advance(self, **delta: float) -> None:
        self.now += timedelta(**delta)

    def add_status(self, name: str, category: str) -> FakeStatus:
        return self.statuses.add(FakeStatus(self.next_id("status", 10100), name, category))


def reorder(catalog, *first):
    """Puts these entries of a catalog first, in this order."""
    front = [catalog[wanted] for wanted in first]
    catalog.entries = front + [entry for entry in catalog if entry not in front]
