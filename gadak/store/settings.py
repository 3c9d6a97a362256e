"""Storing the settings that the mirror is derived with, and its calendar.

A setting goes back to its default only when the config file that set it no longer has it. So a
command that runs with another config, or with none, takes nothing away from the mirror.
"""

import json
import sqlite3

from gadak.derive.calendar import holiday_names, zone_offsets
from gadak.model.settings import CalendarSettings, ConfiguredSettings, Settings
from gadak.model.work_calendar import ZoneOffset
from gadak.store.database import insert


def settings_in_force(db: sqlite3.Connection, configured: ConfiguredSettings) -> Settings:
    """Return the stored settings, as they will be once `configured` is saved."""
    query = "SELECT name, value FROM settings WHERE config_file = ? IS NOT TRUE"
    kept = {name: json.loads(value) for name, value in db.execute(query, [configured.config_file])}
    return Settings(**{**kept, **configured.values})


def save_settings(db: sqlite3.Connection, configured: ConfiguredSettings) -> None:
    """Store what a config states, in place of what the same file stated before."""
    db.execute("DELETE FROM settings WHERE config_file = ?", [configured.config_file])
    db.executemany(
        "REPLACE INTO settings (name, value, config_file) VALUES (?, ?, ?)",
        [
            (name, json.dumps(value, ensure_ascii=False), configured.config_file)
            for name, value in configured.values.items()
        ],
    )


def save_calendar(db: sqlite3.Connection, settings: CalendarSettings) -> None:
    """Compute the calendar again, since `tzdata` or `holidays` may have been updated."""
    db.execute("DELETE FROM zone_offsets")
    insert(db, "zone_offsets", ZoneOffset._fields, zone_offsets(settings))
    db.execute("DELETE FROM calendar_holidays")
    insert(db, "calendar_holidays", ("day", "name"), sorted(holiday_names(settings).items()))
