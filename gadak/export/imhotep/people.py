"""The three cells that name a person: name, login and groups."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import orjson

from gadak.export.imhotep.cells import Cells, escape
from gadak.model.catalog import User
from gadak.model.records import UNSET, Value


class PersonCells(NamedTuple):
    name: str
    login: str
    groups: str


_NOBODY = PersonCells("", "", "")
_NO_AUTHOR = PersonCells("No User", "nouser", "")  # the builder's words for an anonymous action


class PersonLookup:
    def __init__(self, users: Mapping[str, User]) -> None:
        self._users = users
        self.cells = cache(self._cells)

    def look_up(self, person: Value) -> PersonCells:
        """Return today's name, login and groups. Cloud has no logins, so the id stands in."""
        user = self._users.get(person.id or "") or User(person.id or "", None)
        name = user.name or person.name or f"Unknown User {user.id}"
        groups = "|".join(orjson.loads(user.groups or "[]"))
        return PersonCells(name, user.login or user.id, groups)

    def _cells(self, role: str, person: Value) -> Cells:
        if person != UNSET:
            found = self.look_up(person)
        else:
            found = _NO_AUTHOR if role == "actor" else _NOBODY
        return {
            role: escape(found.name),
            f"{role}username": escape(found.login),
            f"{role}groups*|": escape(found.groups),
        }
