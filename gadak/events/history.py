"""What came before a start event, put into its new object."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gadak.events.merge import Locator, deep_merge, make_place
from gadak.events.reading import Json

# Links lead back to the first build ever made. Without limits each object would hold them all.
MAX_DEPTH = 30
MAX_VERSIONS_BACK = 5
_BACK = ("PREVIOUS_VERSION", "BASE")


class Upstream(NamedTuple):
    links: Sequence[Json]
    entry: tuple[Json, Locator] | None  # content and path, if its rule gives both


def add_history(document: Json, start: Json, find: Callable[[str], Upstream | None]) -> None:
    visited = {start["meta"]["id"]}

    def walk(links: Sequence[Json], place: Json, depth: int, back: int) -> None:
        for link in links if depth < MAX_DEPTH else ():
            target, further = link["target"], back + (link["type"] in _BACK)
            if target in visited or further > MAX_VERSIONS_BACK or not (found := find(target)):
                continue
            visited.add(target)
            below = place
            if found.entry:
                content, path = found.entry
                below = deep_merge(make_place(place, path), content)
            walk(found.links, below, depth + 1, further)

    walk(start.get("links") or [], document, 0, 0)
