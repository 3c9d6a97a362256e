"""Storing the settings of a mirror, and the small tables that follow from them.

A setting goes back to its default only when the config file that set it no longer has it. So a
command that runs with another config, or with none, takes nothing away from the mirror.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence

from gadak.derive.calendar import holiday_names, zone_offsets
from gadak.derive.flow_rules import FlowRules
from gadak.model.settings import CalendarSettings, ConfiguredSettings, Settings

TableRows = Mapping[str, Sequence[Sequence[object]]]  # by the table's name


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


def calendar_tables(settings: CalendarSettings) -> TableRows:
    """Compute the calendar's clock changes and holidays, as `tzdata` and `holidays` know them."""
    return {
        "zone_offsets": zone_offsets(settings),
        "calendar_holidays": sorted(holiday_names(settings).items()),
    }


def flow_tables(rules: FlowRules) -> TableRows:
    """List the ids by which `issue_flow` tells dropped work and the comments of bots."""
    ids = {
        "discarded_resolutions": rules.discarded_resolution_ids,
        "discarded_statuses": rules.discarded_status_ids,
        "bot_users": rules.bot_ids,
    }
    return {table: [(each,) for each in sorted(members)] for table, members in ids.items()}


def save_tables(db: sqlite3.Connection, tables: TableRows) -> None:
    """Replace the rows of tables that follow from the settings."""
    for table, rows in tables.items():
        db.execute(f"DELETE FROM {table}")
        if rows:
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
