"""The state that the parts of a reader share: its lens, its settings and its warnings."""

from __future__ import annotations

import sqlite3

from gadak.query import freshness
from gadak.query.connection import ReadOnlyConnection
from gadak.query.lens import WHOLE_MIRROR, stored_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from datetime import tzinfo
    from typing import Any

    from gadak.model.work_calendar import WorkCalendar

REMEDY = " `gadak status` has the remedy."  # ends the warning about a caveat


def caveat_lines(
    db: sqlite3.Connection, asked: str, schema: str = "main", settled: Sequence[str] = ()
) -> list[str]:
    """Return one line for each caveat that bears on a table or column that `asked` names.

    `asked` is a query, or just the names that a command reads. Add `as_of` for the past.
    """
    query = f'SELECT code, effect, bears_on FROM "{schema}".caveat_summary ORDER BY code'
    if not (caveats := db.execute(query).fetchall()):
        return []
    # Without `re`, which takes longer to import than most queries take to run.
    words = "".join(c if c.isalnum() or c == "_" else " " for c in asked.lower()).split()
    names = {"*", *words, *map(stored_name, words)}
    return [
        effect + REMEDY
        for code, effect, bears_on in caveats
        if code not in settled and not names.isdisjoint(bears_on.split())
    ]


class BaseReader(ReadOnlyConnection):
    """All of a `Reader` but its views, which are built on this, as are JQL and the SQL functions.

    Warnings and hints go to `notify`, each line once.
    """

    def __init__(self, path: str, notify: Callable[[str], None]) -> None:
        super().__init__(path)
        self.lens = WHOLE_MIRROR
        self.instants: list[str] = []  # one for `--as-of`, and one per step for `--every`
        self.instant: str | None = None  # the one that the tables show; None for today
        self.attached: list[str] = []  # the names of other mirrors
        self.spreadsheets: dict[str, list[str]] = {}  # the columns of each attached CSV file
        self.function_error: str | None = None  # why one of gadak's SQL functions last failed
        self.warnings: list[str] = []  # so far, for a page that repeats them
        self.hints: list[str] = []  # the same
        self.edited_settings: dict[str, Any] = {}  # from the config, in place of stored ones
        self.edited_sources: dict[str, str] = {}  # what stands in for a table that they change
        self.settled_caveats: list[str] = []  # the codes of those that they may have settled
        self._notify = notify
        self._notes: set[str] = set()
        self._calendar: WorkCalendar | None = None
        self._zone: tzinfo | None = None

    def whole_table(self, name: str) -> str:
        """Return what to read for all of a table or view as it is today, whatever the lens."""
        return self.edited_sources.get(name) or 'main."' + name.replace('"', '""') + '"'

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
        self._note(f"warning: {text}")

    def hint(self, text: str) -> None:
        if text not in self.hints:
            self.hints.append(text)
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
        asked = f"{names} as_of" if self.lens.rewinds else names
        for line in caveat_lines(self, asked, settled=self.settled_caveats):
            self.warn(line)
        for schema in self.attached:
            if schema.lower() in names.split():
                for line in caveat_lines(self, names, schema):
                    self.warn(f"In {schema}: {line}")

    def calendar(self) -> WorkCalendar:
        """Return the mirror's working calendar, which is read when it is first needed."""
        if self._calendar is None:
            from gadak.model.settings import CalendarSettings
            from gadak.model.work_calendar import load_calendar

            settings = CalendarSettings(**self.setting("calendar") or {})
            self._calendar = load_calendar(self, settings)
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
