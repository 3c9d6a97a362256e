"""Putting into a new object the events that led to it, such as its commits and their issues."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gadak.events.merge import Locator, deep_merge, make_place
from gadak.events.reading import Json

# Links lead back to the first build ever made. Without limits, each object would hold them all.
MAX_DEPTH = 30
MAX_VERSIONS_BACK = 5
_LINKS_TO_OLDER_VERSIONS = ("PREVIOUS_VERSION", "BASE")


class Upstream(NamedTuple):
    """An earlier event, as the history rules see it."""

    links: Sequence[Json]
    content: Json
    locator: Locator | None  # None if the event adds nothing to a history


def add_history(body: Json, start: Json, find: Callable[[str], Upstream | None]) -> None:
    """Follow the start event's links, and nest each event's content under that of the one after."""
    visited = {start["meta"]["id"]}

    def walk(links: Sequence[Json], place: Json, depth: int, versions_back: int) -> None:
        if depth >= MAX_DEPTH:
            return
        for link in links:
            target = link["target"]
            back = versions_back + 1 if link["type"] in _LINKS_TO_OLDER_VERSIONS else versions_back
            if target in visited or back > MAX_VERSIONS_BACK or not (found := find(target)):
                continue
            visited.add(target)
            below = place
            if found.locator:
                below, _ = make_place(place, found.locator)
                deep_merge(below, found.content)
            walk(found.links, below, depth + 1, back)

    walk(start.get("links") or [], body, 0, 0)
