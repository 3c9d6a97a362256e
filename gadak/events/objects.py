"""The objects that a run is changing. They stay in memory, so that each is written only once."""

import sqlite3
from collections import OrderedDict
from dataclasses import dataclass, field

from gadak.events.document import Document
from gadak.store import aggregates

MAX_OPEN_OBJECTS = 256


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
        return [self._open(object_id) for object_id in aggregates.ids_with_term(self._db, term)]

    def save_all(self) -> None:
        for each in self._objects.values():
            self._save(each)
        self._objects.clear()

    def _open(self, object_id: str) -> OpenObject:
        if object_id not in self._objects:
            document = Document(aggregates.load_body(self._db, object_id))
            self._objects[object_id] = OpenObject(object_id, document)
        self._objects.move_to_end(object_id)
        return self._objects[object_id]

    def _save(self, changed: OpenObject) -> None:
        if changed.unsaved_event_ids:
            aggregates.update(
                self._db, changed.id, changed.document.body, changed.unsaved_event_ids
            )
