"""Matching the ways in which Jira names one person: by account id, by key and by login."""

from collections.abc import Mapping

from gadak.model.catalog import User


class People:
    def __init__(self, users: Mapping[str, User]) -> None:
        self._users = users
        self._by_login: dict[str, User | None] | None = None

    def find(self, user_id: str | None) -> User | None:
        """Return the person whose id or login this is, preferring a record with a name."""
        if not user_id:
            return None
        user = self._users.get(user_id)
        if user and user.name:
            return user
        return self._with_login(user_id) or user

    def id_of(self, user_id: str | None, text: str | None) -> str | None:
        """Return the id for one side of a change. An old Server logs just a login, as the text."""
        user = self.find(user_id) if user_id else self._with_login(text or "")
        return user.id if user else user_id

    def _with_login(self, login: str) -> User | None:
        if self._by_login is None:
            self._by_login = {}
            for user in self._users.values():
                if user.login and user.name:
                    # Logins ignore case. One that two people have had identifies neither.
                    folded = user.login.casefold()
                    self._by_login[folded] = None if folded in self._by_login else user
        return self._by_login.get(login.casefold())
