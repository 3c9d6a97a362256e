"""Reading the working calendar that a mirror was synced with."""

import json
import sqlite3

from gadak.model.settings import CalendarSettings
from gadak.model.work_calendar import WorkCalendar, ZoneOffset


def load_calendar(db: sqlite3.Connection) -> WorkCalendar:
    stored = db.execute("SELECT value FROM main.settings WHERE name = 'calendar'").fetchone()
    offsets = db.execute("SELECT since, first_day, seconds FROM main.zone_offsets ORDER BY since")
    return WorkCalendar(
        CalendarSettings(**json.loads(stored[0])) if stored else CalendarSettings(),
        [ZoneOffset(*row) for row in offsets],
        [day for (day,) in db.execute("SELECT day FROM main.calendar_holidays")],
    )
