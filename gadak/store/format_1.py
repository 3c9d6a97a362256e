"""What the upgrade has to know about a mirror of format 1.

Such a mirror kept only a digest of its settings. They are worked out again here from their effects
on its rows, so that the upgrade needs no config and loses nothing.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson

from gadak.model.catalog import Field
from gadak.model.settings import ConfiguredSettings
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.plain import is_adf, plain
from gadak.store.database import column
from gadak.store.settings import save_settings
from gadak.text.markup import flatten

_REMADE = {
    "VIEW": "issues_full status_spans issue_flow",
    "INDEX": "issues_by_key issues_by_parent issues_by_epic issues_with_epic_name",
    "TABLE": "field_history derived_history epic_history sprint_issues catalog_gaps",
}
_PARAGRAPH_BREAK = "\n\n"

_CONFIGURED_STATUSES = """
    SELECT id, category FROM statuses
    WHERE category IS NOT NULL AND category IS NOT site_category
"""
# With no setting, points came from any of these fields. An issue that has a value in one of them
# and yet has no points shows that the config named another.
_POINTS_WERE_PASSED_OVER = """
    SELECT 1 FROM fields CROSS JOIN issues
    WHERE (lower(name) IN ('story points', 'story point estimate', 'story point')
           OR type LIKE '%:jsw-story-points')
      AND story_points IS NULL AND json_type(raw, '$.fields.' || id) IN ('integer', 'real')
"""
# A type that is not named for clones, but is the only thing that explains some `cloned_from`.
_CONFIGURED_CLONE_TYPES = """
    WITH made (item_id, target_key, type_id) AS (
        SELECT item_id, target_key, type_id FROM links WHERE direction = 'outward'
        UNION
        SELECT item_id, coalesce(to_id, from_id), t.id FROM changelog CROSS JOIN link_types t
        WHERE field = 'issuelinks' AND instr(coalesce(to_value, from_value), ' ' || outward || ' '))
    SELECT made.type_id
    FROM derived_history h
    JOIN made ON made.item_id = h.item_id AND made.target_key = h.cloned_from
    JOIN link_types t ON t.id = made.type_id
    GROUP BY h.item_id, h.cloned_from, made.type_id
    HAVING NOT EXISTS (
        SELECT 1 FROM made other JOIN link_types named ON named.id = other.type_id
        WHERE (other.item_id, other.target_key) = (h.item_id, h.cloned_from)
          AND named.name LIKE '%clone%')
    EXCEPT
    SELECT type_id FROM links JOIN issues USING (item_id)
    WHERE direction = 'outward' AND cloned_from = ''
"""


def save_recovered_settings(db: sqlite3.Connection) -> None:
    """Work out the settings that the mirror was derived with, and store them."""
    recovered = {
        "fields": _configured_aliases(db),
        "statuses": dict(db.execute(_CONFIGURED_STATUSES)),
        "body_fields": _body_fields(db),
        "clone_link_types": column(db, _CONFIGURED_CLONE_TYPES),
    }
    db.execute("CREATE TABLE settings (name, value, config_file)")
    save_settings(db, ConfiguredSettings({name: v for name, v in recovered.items() if v}))


def drop_what_is_remade(db: sqlite3.Connection) -> None:
    """Drop the derived tables, which are quicker to fill again than to copy."""
    for kind, names in _REMADE.items():
        for name in names.split():
            db.execute(f"DROP {kind} IF EXISTS {name}")


def split_issues(db: sqlite3.Connection) -> None:
    """Move `raw` out of `issues`, which becomes a view of the two tables."""
    db.execute("CREATE TABLE issue_payloads AS SELECT item_id, raw FROM issues")
    # Without this, SQLite would point a user's own views at the renamed table.
    db.execute("PRAGMA legacy_alter_table = ON")
    db.execute("ALTER TABLE issues RENAME TO issue_rows")
    db.execute("PRAGMA legacy_alter_table = OFF")


def _configured_aliases(db: sqlite3.Connection) -> dict[str, str]:
    """Return `[fields]`: each alias that a field would not have got from its name."""
    rows = db.execute("SELECT id, name, custom, type, alias FROM fields").fetchall()
    fields = [Field(i, name, custom=custom, type=kind) for i, name, custom, kind, _ in rows]
    default = FieldMap(fields).aliases
    if db.execute(_POINTS_WERE_PASSED_OVER).fetchone():
        default = {i: alias for i, alias in default.items() if alias != "story_points"}
    return {alias: i for i, *_, alias in rows if alias and alias != default.get(i)}


def _body_fields(db: sqlite3.Connection) -> list[str]:
    """Return the fields whose text follows the description in `items.body_text`, in that order."""
    filled: Counter[str] = Counter()
    appended: Counter[str] = Counter()
    precedes: set[tuple[str, str]] = set()
    query = "SELECT raw, body_text FROM issues JOIN items ON items.id = item_id WHERE raw != 'null'"
    for raw, body_text in db.execute(query):
        fields = orjson.loads(raw)["fields"]
        description = flatten(fields.pop("description", None)).plain
        filled.update(name for name, value in fields.items() if value or value == 0)
        if rest := body_text.removeprefix(description).strip():
            places = dict(_places_in(rest, fields))
            appended.update(places.keys())
            precedes.update((a, b) for a in places for b in places if places[a] < places[b])
    # Another field may have the same text now and then, but not in most of the issues.
    found = [name for name in appended if appended[name] * 2 > filled[name]]
    return sorted(found, key=lambda name: sum((other, name) in precedes for other in found))


def _places_in(text: str, fields: dict[str, Any]) -> Iterator[tuple[str, int]]:
    """Yield each field whose value makes up whole paragraphs of `text`, and where it starts."""
    padded = _PARAGRAPH_BREAK + text + _PARAGRAPH_BREAK
    for name, value in fields.items():
        if not is_adf(value):
            shown = plain(value)
            value = ", ".join(map(str, shown)) if isinstance(shown, list) else str(shown)
        own_text = flatten(value).plain
        if own_text and (place := padded.find(own_text.join([_PARAGRAPH_BREAK] * 2))) >= 0:
            yield name, place
