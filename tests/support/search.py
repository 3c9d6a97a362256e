"""Runs a parsed query against the site, without scanning it again for each page."""

import operator
from bisect import bisect_left
from collections.abc import Callable, Set
from datetime import UTC, datetime, timedelta
from typing import Any

from gadak.demo.site import FakeIssue, Site
from tests.support.jql import Clause, Group, JqlError, Query

Test = Callable[[FakeIssue], bool]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_COMPARE = {">=": operator.ge, ">": operator.gt, "<": operator.lt, "<=": operator.le}

# Up to this size every search starts afresh, and so sees even an attribute set by hand.
_SMALL_SITE = 1000


def milliseconds(at: datetime) -> int:
    return (at - EPOCH) // _MILLISECOND


ORDERS: dict[str, Callable[[FakeIssue], list[Any]]] = {
    "created": lambda issue: [milliseconds(issue.created), issue.project.key, issue.number],
    "key": lambda issue: [issue.project.key, issue.number],
}


class Search:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._last: tuple[object, list[FakeIssue]] = (None, [])

    def run(self, query: Query, lagging: Set[str], *, validate: Set[str]) -> list[FakeIssue]:
        """The issues in order. An unknown value of a field in `validate` is an error."""
        tests = {node: self._test(node, validate) for node in query.conditions}
        order = ORDERS[query.order]

        # A listing moves one lower bound from page to page: keep the rest, and cut by the bound.
        bounds = [tests.pop(node) for node in list(tests) if self._is_bound(node, query.order)]

        def matches(issue: FakeIssue) -> bool:
            is_indexed = not issue.archived and issue.id not in lagging
            return issue.visible and is_indexed and all(test(issue) for test in checks)

        checks = list(tests.values())
        if (named := self._named(query)) is not None:
            found = sorted(filter(matches, named), key=order)
        else:
            state = (tuple(tests), query.order, frozenset(lagging), self._site_state())
            if state != self._last[0] or len(self.site.issues) <= _SMALL_SITE:
                everything = list(self.site.issues.values())
                self._last = (state, sorted(filter(matches, everything), key=order))
            found = self._last[1]
        for bound in bounds:
            found = found[bisect_left(found, True, key=bound) :]
        return found

    def _site_state(self) -> object:
        projects = [(project.key, project.listed) for project in self.site.projects]
        return self.site.revision, projects, [status.name for status in self.site.statuses]

    @staticmethod
    def _is_bound(node: Clause | Group, order: str) -> bool:
        return (
            isinstance(node, Clause)
            and node.field == order == "created"
            and node.operator in (">=", ">")
        )

    def _named(self, query: Query) -> set[FakeIssue] | None:
        for node in query.conditions:
            if isinstance(node, Clause) and node.field == "id" and node.operator in ("=", "in"):
                return {issue for id in node.values if (issue := self.site.find(id))}
        return None

    def _test(self, node: Clause | Group, validate: Set[str]) -> Test:
        if isinstance(node, Group):
            tests = [self._test(part, validate) for part in node.parts]
            combine = all if node.joiner == "and" else any
            return lambda issue: combine(test(issue) for test in tests)
        field, values = node.field, node.values
        if not values:
            return lambda issue: True
        if field in ("created", "updated"):
            compare, limit = _COMPARE[node.operator], EPOCH + int(values[0]) * _MILLISECOND
            return lambda issue: compare(getattr(issue, field), limit)
        if field == "statuscategory":
            category = {"2": "new", "3": "done", "4": "indeterminate"}[values[0]]
            return lambda issue: issue.status.category == category
        if field == "labels":
            return lambda issue: any(label in values for label in issue.labels)
        known = {found for value in values for found in self._look_up(field, value, validate)}
        if field == "key" and node.operator in _COMPARE:
            compare = _COMPARE[node.operator]
            return lambda issue: any(
                issue.project is other.project and compare(issue.number, other.number)
                for other in known
            )
        wanted = node.operator in ("=", "in")
        if field in ("id", "key"):
            return lambda issue: (issue in known) == wanted
        return lambda issue: (getattr(issue, field) in known) == wanted

    def _look_up(self, field: str, value: str, validate: Set[str]) -> list[Any]:
        found: list[Any]
        if field == "project":
            found = [p for p in self.site.projects.listed() if value.upper() in (p.id, p.key)]
        elif field == "status":
            found = [s for s in self.site.statuses if value.lower() in (s.id, s.name.lower())]
        else:
            issue = self.site.find(value)
            found = [issue] if issue and issue.visible else []
        if not found and field in validate:
            raise JqlError(f"The value '{value}' does not exist for the field '{field}'.")
        return found
