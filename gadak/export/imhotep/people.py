"""The three cells that name a person."""

from collections.abc import Mapping
from functools import cache

import orjson

from gadak.export.imhotep.cells import Cells, escape
from gadak.model.catalog import User
from gadak.model.records import UNSET, Value

_NO_AUTHOR = "No User", "nouser", ""


class People:
    def __init__(self, users: Mapping[str, User]) -> None:
        self._users = users
        self.cells = cache(self._cells)

    def look_up(self, person: Value) -> tuple[str, str, str]:
        """Today's name, login and groups. Cloud has no logins, so there the id stands in."""
        user = self._users.get(person.id or "") or User(person.id or "", None)
        name = user.name or person.name or f"Unknown User {user.id}"
        return name, user.login or user.id, "|".join(orjson.loads(user.groups or "[]"))

    def _cells(self, role: str, person: Value) -> Cells:
        nobody = _NO_AUTHOR if role == "actor" else ("", "", "")
        name, login, groups = map(escape, nobody if person == UNSET else self.look_up(person))
        return {role: name, f"{role}username": login, f"{role}groups*|": groups}
