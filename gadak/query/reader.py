"""The one connection through which commands, MCP and `gadak.connect()` read the mirror."""

from __future__ import annotations

import sqlite3

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.query import freshness
from gadak.query.connection import ReadOnlyConnection, authorize
from gadak.query.functions import add_functions
from gadak.query.lens import WHOLE_MIRROR, Lens

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable
    from datetime import tzinfo
    from typing import Any

    from gadak.model.work_calendar import WorkCalendar
    from gadak.query.lens.views import LensViews


def caveat_lines(db: sqlite3.Connection, asked: str, schema: str = "main") -> list[str]:
    """Return one line for each caveat that bears on a table or column that `asked` names.

    `asked` is a query, or just the names that a command reads. Add `as_of` for the past.
    """
    query = f'SELECT effect, bears_on FROM "{schema}".caveat_summary ORDER BY code'
    if not (caveats := db.execute(query).fetchall()):
        return []
    # Without `re`, which takes longer to import than most queries take to run.
    words = "".join(c if c.isalnum() or c == "_" else " " for c in asked.lower()).split()
    names = {"*", *words}
    return [
        f"{effect} `gadak status` has the remedy."
        for effect, bears_on in caveats
        if not names.isdisjoint(bears_on.split())
    ]


class Reader(ReadOnlyConnection):
    """A mirror in today's format, seen through a lens. `open_reader` makes one.

    A table's plain name gives it as the lens shows it, and `main.TABLE` gives all of it as it is
    today. Warnings and hints go to `notify`, each line once.
    """

    def __init__(self, path: str, notify: Callable[[str], None]) -> None:
        super().__init__(path)
        self.lens = WHOLE_MIRROR
        self.views: LensViews | None = None  # None without a lens
        self.instants: list[str] = []  # one for `--as-of`, and one per step for `--every`
        self.instant: str | None = None  # the one that the tables show; None for today
        self.attached: list[str] = []  # the names of other mirrors
        self.function_error: str | None = None  # why one of gadak's SQL functions last failed
        self.warnings: list[str] = []  # so far, for a page that repeats them
        self.edited_settings: dict[str, Any] = {}  # from the config, in place of stored ones
        self._notify = notify
        self._notes: set[str] = set()
        self._is_sealed = False
        self._calendar: WorkCalendar | None = None
        self._zone: tzinfo | None = None
        add_functions(self)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
        self._note(f"warning: {text}")

    def hint(self, text: str) -> None:
        self._note(f"hint: {text}")

    def _note(self, line: str) -> None:
        if line not in self._notes:
            self._notes.add(line)
            self._notify(line)

    def warn_if_stale(self) -> None:
        if line := freshness.warning(self):
            self.warn(line)

    def show_caveats(self, names: str) -> None:
        """Warn of each caveat that bears on these tables and columns, or on the lens."""
        for line in caveat_lines(self, f"{names} as_of" if self.lens.rewinds else names):
            self.warn(line)
        for schema in self.attached:
            if schema.lower() in names.split():
                for line in caveat_lines(self, names, schema):
                    self.warn(f"In {schema}: {line}")

    def calendar(self) -> WorkCalendar:
        """Return the mirror's working calendar, which is read when it is first needed."""
        if self._calendar is None:
            from gadak.model.work_calendar import load_calendar

            self._calendar = load_calendar(self)
        return self._calendar

    def zone(self) -> tzinfo:
        """Return the zone of `[calendar]`, in which a day begins."""
        if self._zone is None:
            from gadak.base.times import read_zone

            self._zone = read_zone((self.setting("calendar") or {}).get("timezone", "UTC"))
        return self._zone

    def setting(self, name: str) -> Any:
        """Return one of `model.settings.Settings`, or None if it has its default."""
        import json

        if name in self.edited_settings:
            return self.edited_settings[name]
        stored = self.execute("SELECT value FROM main.settings WHERE name = ?", [name]).fetchone()
        return json.loads(stored[0]) if stored else None

    def attach(self, other: ReadOnlyConnection, name: str) -> None:
        """Also read the mirror that `other` opened, in the same way, as `name.TABLE`."""
        self.execute("ATTACH ? AS ?", [other.uri, name])
        self.attached.append(name)
        self.unlocked_files += other.unlocked_files

    def look_through(self, lens: Lens, only_for: str | None = None) -> None:
        """Make the tables show what the lens shows. With `--every`, that is its first step.

        It replaces any lens before it. If `only_for` is the one query that will run, views are
        made only for the tables it names.
        """
        self.lens, self.instants, self.instant = lens, [], None
        if not (self.views or lens.rewinds or lens.narrows):
            return
        self._unseal()
        self._drop_views()
        if lens.rewinds or lens.narrows:
            self._create_views(only_for)
        if self._is_sealed:
            self.seal()

    def _drop_views(self) -> None:
        if self.views:
            query = "SELECT type, name FROM temp.sqlite_master WHERE type IN ('view', 'table')"
            for kind, name in self.execute(query).fetchall():
                self.execute(f'DROP {kind} temp."{name.replace(chr(34), chr(34) * 2)}"')
        self.views = None

    def _create_views(self, only_for: str | None) -> None:
        lens = self.lens
        from gadak.query.lens.views import LensViews

        if lens.rewinds:
            from gadak.query.lens.instants import instants_of, reach_warning

            self.instants = instants_of(lens)
            self.instant = self.instants[0]
            if line := reach_warning(self, self.instants[-1]):
                self.warn(line)
        self.views = LensViews(self, only_for)

    def move_to(self, instant: str) -> None:
        """Make the tables of a rewound mirror show another instant."""
        if instant == self.instant:
            return
        self.instant = instant
        if self.views and self.lens.narrows:
            self._unseal()
            self.views.narrow()
            if self._is_sealed:
                self.seal()

    def shows(self, table: str) -> bool:
        """Tell whether the lens shows this table or view. If not, reading it is an error."""
        return self.views is None or table not in self.views.refused

    def seal(self) -> None:
        """Refuse everything but reading. Call this before running a user's SQL."""
        self.execute("PRAGMA query_only = ON")
        self.set_authorizer(self.views.authorize if self.views else authorize)
        self._is_sealed = True

    def _unseal(self) -> None:
        """Allow temporary objects to be changed, until the next call of `seal`."""
        self.set_authorizer(None)
        self.execute("PRAGMA query_only = OFF")

    def cause_of(self, error: Exception) -> str | None:
        """Say why a statement failed, if the lens or one of gadak's SQL functions is the cause."""
        cause, self.function_error = self.function_error, None
        return cause or (self.views.cause_of(error) if self.views else None)

    def failure(self, error: sqlite3.Error) -> GadakError:
        """Put the failure of one of gadak's own statements into words."""
        unknown = f"Cannot read {self.path}: {error}. `gadak verify` checks the file."
        return mirror_file.explain(error, self.path) or GadakError(self.cause_of(error) or unknown)
