"""The aggregated objects that a run is changing. They stay in memory, with an index of their texts.

Rules find their place in an object by an id. With the index, adding an event to an object takes no
longer when it already holds ten thousand others.
"""

import sqlite3
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gadak.events.inputs import Json
from gadak.store import events

Path = tuple[str | int, ...]  # the keys and array positions that lead from the top to a value

MAX_OPEN_OBJECTS = 256


class Document:
    def __init__(self, body: Json) -> None:
        self.body = body
        # A path stays here when its value is replaced, so each one is checked as it is used.
        self._paths: defaultdict[str, set[Path]] = defaultdict(set)
        self._new_texts: list[tuple[Path, str]] = []
        self.index((), body)

    def index(self, path: Path, content: Json) -> None:
        """Note the texts of `content`, which has just been merged in at `path`."""
        for text_path, text in _texts(content, path):
            self._paths[text].add(text_path)
            self._new_texts.append((text_path, text))

    def take_new_fields(self) -> list[tuple[str, str]]:
        """Return the dotted name and the value of each text noted since the last call."""
        fields = [(".".join(names_in(path)), text) for path, text in self._new_texts]
        self._new_texts.clear()
        return fields

    def paths_to(self, text: str) -> list[Path]:
        """Return every place that holds this text, in no particular order."""
        return [path for path in self._paths.get(text, ()) if self.at(path) == text]

    def has_field(self, dotted_name: str, text: str) -> bool:
        """Tell whether a field of that name is, or is an array with, this text."""
        return any(
            names_in(path) == dotted_name.split(".") and any(type(s) is str for s in path[-2:])
            for path in self.paths_to(text)
        )

    def at(self, path: Path) -> Any:
        """Return the value at a path, or None if the path leads nowhere."""
        value: Any = self.body
        for step in path:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                return None
        return value

    def order_of(self, path: Path) -> list[int]:
        """Return a key that sorts paths in the order of the object's JSON."""
        return [
            step if isinstance(step, int) else list(self.at(path[:depth])).index(step)
            for depth, step in enumerate(path)
        ]


def names_in(path: Path) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def _texts(node: Any, path: Path) -> Iterator[tuple[Path, str]]:
    for step, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, str):
            yield (*path, step), value
        elif isinstance(value, dict | list):
            yield from _texts(value, (*path, step))


@dataclass
class OpenObject:
    id: str
    document: Document
    unsaved_event_ids: list[str] = field(default_factory=list)
    # An event waits under each of these terms, because the rest of its condition does not hold yet.
    awaited_terms: set[str] = field(default_factory=set)


class OpenObjects:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._objects: OrderedDict[str, OpenObject] = OrderedDict()  # the latest used is last

    def with_term(self, term: str) -> list[OpenObject]:
        """Return the objects that have, or once had, a term. They are good until the next call."""
        while len(self._objects) > MAX_OPEN_OBJECTS:
            self._save(self._objects.popitem(last=False)[1])
        return [self._open(object_id) for object_id in events.ids_with_term(self._db, term)]

    def save_all(self) -> None:
        for each in self._objects.values():
            self._save(each)
        self._objects.clear()

    def _open(self, object_id: str) -> OpenObject:
        if object_id not in self._objects:
            document = Document(events.load_body(self._db, object_id))
            self._objects[object_id] = OpenObject(object_id, document)
        self._objects.move_to_end(object_id)
        return self._objects[object_id]

    def _save(self, changed: OpenObject) -> None:
        if changed.unsaved_event_ids:
            events.update(self._db, changed.id, changed.document.body, changed.unsaved_event_ids)
