"""Storing the settings that the mirror is derived with.

A setting goes back to its default only when the config file that set it no longer has it. So a
command that runs with another config, or with none, takes nothing away from the mirror.
"""

import json
import sqlite3

from gadak.model.settings import ConfiguredSettings, Settings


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
