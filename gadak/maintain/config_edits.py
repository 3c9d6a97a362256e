"""Following a config that was edited after the last sync, import or rederive.

Reading never changes the mirror. A setting that no stored row depends on takes effect in the
reader, and any other gets a warning.
"""

import os
import re
from collections.abc import Sequence

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.config.file import load_config
from gadak.derive.flow_rules import flow_rules
from gadak.model.schema import documented_tables
from gadak.model.settings import CalendarSettings, ConfiguredSettings, FlowSettings, Settings
from gadak.query.freshness import is_export
from gadak.query.lens.tables import view_query
from gadak.query.reader import Reader
from gadak.store.loading import load_catalog
from gadak.store.settings import calendar_tables, flow_tables, save_tables, settings_in_force

_APPLY_AT_ONCE = ("groups", "me", "calendar", "stale_days")
# The settings of `[flow]` that only views depend on, each with the caveat that advises it.
_FLOW_AT_ONCE = {"discarded_resolutions": "unplaced_resolution", "bots": "likely_bot"}


def apply_edits(db: Reader, file: str) -> None:
    """Let the reader follow the config, and warn of the settings that it cannot follow."""
    if is_export(db):  # It keeps the settings of its original, whoever reads it.
        return
    try:
        edited = settings_in_force(db, load_config(file).mirror_settings())
    except GadakError as error:
        db.warn(f"The config has a fault, so the mirror's stored settings apply. {error}")
        return
    db.edited_settings = {name: getattr(edited, name) or None for name in _APPLY_AT_ONCE}
    stored = settings_in_force(db, ConfiguredSettings())
    _replace_tables(db, stored, edited)
    old, new = _comparable(stored), _comparable(edited)
    if waiting := [name for name in new if new[name] != old[name]]:
        is_default = os.path.realpath(file) == os.path.realpath(mirror_file.default_config())
        command = "gadak rederive" if is_default else f"gadak rederive --config {file}"
        db.warn(
            f"The config has changes that are not yet in force ({', '.join(waiting)}), so answers"
            f" follow the earlier settings. `{command}` applies them, as does the next sync."
        )


def _replace_tables(db: Reader, stored: Settings, edited: Settings) -> None:
    """Put temporary tables in place of those that follow from settings which were edited."""

    tables: dict[str, Sequence[Sequence[object]]] = {}
    if stored.calendar != edited.calendar:
        tables |= calendar_tables(CalendarSettings(**edited.calendar))
    changed = [name for name in _FLOW_AT_ONCE if stored.flow.get(name) != edited.flow.get(name)]
    if changed:
        tables |= flow_tables(flow_rules(FlowSettings(**edited.flow), load_catalog(db)))
        db.settled_caveats = [_FLOW_AT_ONCE[name] for name in changed]
    for name, rows in tables.items():
        db.execute(f"CREATE TEMP TABLE _edited_{name} AS SELECT * FROM main.{name} LIMIT 0")
        save_tables(db, {f"_edited_{name}": rows})
        db.edited_sources[name] = f"_edited_{name}"
    if tables:
        _replace_views(db)


def _replace_views(db: Reader) -> None:
    """Copy the views that read an edited table, since a stored view sees only stored tables."""

    tables = documented_tables()
    for view in (table.name for table in tables if table.is_view):
        query = view_query(db, view)
        read = sorted(set(re.findall(r"\w+", query)) & {table.name for table in tables} - {view})
        if not db.edited_sources.keys().isdisjoint(read):
            sources = ", ".join(
                f"{name} AS NOT MATERIALIZED (SELECT * FROM {db.whole_table(name)})"
                for name in read
            )
            db.execute(
                f"CREATE TEMP VIEW _edited_{view} AS WITH {sources} SELECT * FROM ({query}\n)"
            )
            db.edited_sources[view] = f"_edited_{view}"
    db.show_edited_tables()


def _comparable(settings: Settings) -> dict[str, object]:
    """Return the settings that rows depend on, so that a stated default equals an omitted one."""

    values = {
        "[fields]": settings.fields,
        "[statuses]": settings.statuses,
        "body_fields": settings.body_fields,
        "clone_link_types": settings.clone_link_types,
        **FlowSettings(**settings.flow)._asdict(),
    }
    return {
        name: list(v) if isinstance(v, tuple) else v
        for name, v in values.items()
        if name not in _FLOW_AT_ONCE
    }
