"""The caveats about settings that have no effect, and about fields that were not found."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence

from gadak.base.wording import did_you_mean
from gadak.derive.blocking import flow_rules
from gadak.model.catalog import Catalog
from gadak.model.settings import FlowSettings, Settings
from gadak.store.caveats import clear_source_caveat, set_source_caveat

_MISSING_ROLE_CODES = {"sprint": "no_sprint_field", "story_points": "no_points_field"}
_STATUS_IS_USED = """
    SELECT 1 FROM issue_rows WHERE status_id = ?1
    UNION ALL
    SELECT 1 FROM changelog WHERE field = 'status' AND ?1 IN (from_id, to_id)
"""


def record_setting_caveats(
    db: sqlite3.Connection,
    source_id: str,
    catalog: Catalog,
    settings: Settings,
    *,
    roles: Mapping[str, Sequence[str]],
    body_field_ids: Sequence[str],
) -> None:
    """Replace the source's caveats of these kinds. `roles` has the field ids in each role."""
    for code in ("unused_setting", *_MISSING_ROLE_CODES.values()):
        clear_source_caveat(db, source_id, code)
    if not db.execute("SELECT 1 FROM issue_rows").fetchone():
        return
    for role, code in _MISSING_ROLE_CODES.items():
        if not roles[role]:
            set_source_caveat(db, source_id, code)
    unused = [
        *_unused_statuses(db, catalog, settings),
        *_unused_fields(db, catalog, settings, body_field_ids),
        *_unused_link_types(catalog, settings),
        *_unused_flow_names(catalog, settings),
    ]
    for setting, reason in unused:
        set_source_caveat(db, source_id, "unused_setting", subject=setting, detail=reason)


def _unused_statuses(
    db: sqlite3.Connection, catalog: Catalog, settings: Settings
) -> Iterator[tuple[str, str]]:
    for given in settings.statuses:
        if not (catalog.statuses[given].name or db.execute(_STATUS_IS_USED, [given]).fetchone()):
            yield f'[statuses] "{given}"', "no status has this id"


def _unused_fields(
    db: sqlite3.Connection, catalog: Catalog, settings: Settings, body_field_ids: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Name each configured field id that the site does not list and no issue has."""
    given = dict.fromkeys(body_field_ids, "body_fields")
    given |= {
        field.id: f"[fields] {field.alias}"
        for field in catalog.fields.values()
        if field.alias in settings.fields
    }
    for field_id, setting in given.items():
        is_listed = field_id in catalog.fields and catalog.fields[field_id].name
        is_used = db.execute("SELECT 1 FROM history_fields WHERE jira_id = ?", [field_id])
        if not is_listed and not is_used.fetchone():
            yield f"{setting} ({field_id})", "the site lists no such field, and no issue has it"


def _unused_link_types(catalog: Catalog, settings: Settings) -> Iterator[tuple[str, str]]:
    names = [link_type.name for link_type in catalog.link_types.values() if link_type.name]
    known = {*catalog.link_types, *(name.casefold() for name in names)}
    for given in settings.clone_link_types:
        if given.casefold() not in known:
            advice = did_you_mean(given, names, "")
            yield f'clone_link_types "{given}"', f"the site has no such link type. {advice}"


def _unused_flow_names(catalog: Catalog, settings: Settings) -> Iterator[tuple[str, str]]:
    for setting, name in flow_rules(FlowSettings(**settings.flow), catalog).unknown:
        yield f'[flow] {setting} "{name}"', "the site has none with this name or id"
