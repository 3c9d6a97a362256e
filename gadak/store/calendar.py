"""Storing clock changes and holidays, so that queries need neither zone data nor `holidays`."""

import sqlite3

from gadak.derive.calendar import holiday_names, zone_offsets
from gadak.model.settings import CalendarSettings
from gadak.model.work_calendar import ZoneOffset
from gadak.store.database import insert


def save_calendar(db: sqlite3.Connection, settings: CalendarSettings) -> None:
    """Work the calendar out afresh, since a newer `tzdata` or `holidays` may know better."""
    db.execute("DELETE FROM zone_offsets")
    insert(db, "zone_offsets", ZoneOffset._fields, zone_offsets(settings))
    db.execute("DELETE FROM calendar_holidays")
    insert(db, "calendar_holidays", ("day", "name"), sorted(holiday_names(settings).items()))
