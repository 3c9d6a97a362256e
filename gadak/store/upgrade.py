"""Creating a mirror's tables, and bringing those of an older mirror up to today's schema.

A new file is made from today's schema, and no step runs on it. On an older file, each step does
what only it can know, such as moving data. `match_schema` then does the rest.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson
from sqlite_utils import Database, Migrations

from gadak.base import mirror_file
from gadak.model.catalog import Field
from gadak.model.records import UNKNOWN_VISIBILITY
from gadak.model.schema import schema_script
from gadak.model.settings import ConfiguredSettings
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.values import is_adf, plain
from gadak.store import imports
from gadak.store.database import column
from gadak.store.own_objects import REBUILT_TABLE, SchemaObject, objects_in
from gadak.store.settings import save_settings
from gadak.text.markup import flatten

_DERIVED_OBJECTS = {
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

migrations = Migrations("gadak")


def create_tables(connection: sqlite3.Connection) -> None:
    """Make an empty file a mirror. One transaction, so that it is never left half made."""
    db = _wrap(connection)
    with db.atomic():
        db.execute(f"PRAGMA application_id = {mirror_file.APPLICATION_ID}")
        _finish(db)
        # A later release must not run today's steps on this file.
        migrations.ensure_migrations_table(db)
        db.table(migrations.migrations_table).insert_all(
            {"migration_set": migrations.name, "name": step.name} for step in migrations.pending(db)
        )


def migrate_tables(connection: sqlite3.Connection) -> None:
    """Run the pending steps. The caller derives every issue again, in the same transaction."""
    db = _wrap(connection)
    migrations.apply(db)
    _finish(db)


def _finish(db: Database) -> None:
    match_schema(db.conn)
    db.execute(f"PRAGMA user_version = {mirror_file.VERSION}")


def _wrap(connection: sqlite3.Connection) -> Database:
    return Database(connection, execute_plugins=False, recursive_triggers=False)


def match_schema(db: sqlite3.Connection) -> None:
    """Create what the file lacks and rebuild what differs. Use it within `set_aside`."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema_script())
        # SQLite makes the search index's shadow tables by itself.
        shadows = column(blank, "SELECT name FROM pragma_table_list WHERE type = 'shadow'")
        wanted = [each for each in objects_in(blank) if each.name not in shadows]
    before = {each.name: each for each in objects_in(db)}
    # Without this, renaming a table would also rename it in every view and foreign key.
    db.execute("PRAGMA legacy_alter_table = ON")
    for new in wanted:
        old = before.get(new.name)
        if old and old.type == new.type == "table" and not new.is_virtual:
            if old.sql != new.sql:
                _rebuild_table(db, new)
        elif old != new or new.type != "table":
            if old:
                db.execute(f"DROP {old.type} IF EXISTS {old.name}")
            db.execute(new.sql)
    db.execute("PRAGMA legacy_alter_table = OFF")


def _rebuild_table(db: sqlite3.Connection, table: SchemaObject) -> None:
    db.execute(f"ALTER TABLE {table.name} RENAME TO {REBUILT_TABLE}")
    db.execute(table.sql)
    query = 'SELECT name, "notnull" AND dflt_value IS NULL FROM pragma_table_info(?)'
    old_columns = dict(db.execute(query, [REBUILT_TABLE]))
    # A new column that must have a value is a derived one, so deriving replaces the zero.
    values = {
        name: f'"{name}"' if name in old_columns else "0"
        for name, is_required in db.execute(query, [table.name])
        if name in old_columns or is_required
    }
    columns = ", ".join(f'"{name}"' for name in values)
    db.execute(
        f"INSERT INTO {table.name} ({columns})"
        f" SELECT {', '.join(values.values())} FROM {REBUILT_TABLE}"
    )
    db.execute(f"DROP TABLE {REBUILT_TABLE}")


@migrations()
def format_2(db: Database) -> None:
    if _format_at_start(db) > 1:
        return
    _save_recovered_settings(db.conn)
    _drop_derived_tables(db.conn)
    _split_issues(db.conn)


@migrations()
def format_3(db: Database) -> None:
    if _format_at_start(db) > 2:
        return
    # No earlier format kept the visibility of worklogs. The next sync fetches it.
    db.execute(f"ALTER TABLE worklogs ADD visibility_type TEXT DEFAULT '{UNKNOWN_VISIBILITY}'")
    if _format_at_start(db) == 2:
        _join_payloads(db.conn)
        _split_caveat_subjects(db.conn)
        imports.mark_visibility_unknown(db.conn)


def _format_at_start(db: Database) -> int:
    """Return the file's format, which stays the old one until the last step is done.

    Each step checks it, because damage can cost a file its record of the steps that it has had.
    """
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _split_caveat_subjects(db: sqlite3.Connection) -> None:
    """Give columns of their own to the facts that format 2 kept only in a caveat's subject."""
    db.execute("ALTER TABLE source_caveats ADD list_kind TEXT")
    db.execute("ALTER TABLE source_caveats ADD list_owner TEXT")
    query = """
        SELECT code, subject FROM source_caveats
        WHERE source_id = 'jira' AND (code GLOB 'unread_*' OR code = 'bad_sprint_value')
    """
    for code, subject in db.execute(query).fetchall():
        kind, owner = subject.rsplit(" ", 1) if " " in subject else (subject, "")
        db.execute(
            "UPDATE source_caveats SET list_kind = ?, list_owner = ?"
            " WHERE code = ? AND subject = ?",
            [kind, owner, code, subject],
        )
    db.execute("ALTER TABLE sync_state ADD search_total INTEGER")
    db.execute("""
        UPDATE sync_state SET search_total = CAST(subject AS INTEGER) FROM source_caveats caveat
        WHERE caveat.source_id = sync_state.source_id AND code = 'import_missing_parts'
    """)


def _join_payloads(db: sqlite3.Connection) -> None:
    """Store `raw` whole. Format 2 alone kept it as a `printf` template with up to eight parts."""
    parts = ", ".join(f"(SELECT json FROM payload_parts WHERE id = part_{n})" for n in range(1, 9))
    db.execute("ALTER TABLE issue_payloads ADD COLUMN raw TEXT")
    db.execute(f"UPDATE issue_payloads SET raw = printf(template, {parts}), template = ''")
    # The parts outlived their issues, so they may name people whom the site has deleted.
    [(usual,)] = db.execute("PRAGMA secure_delete")
    db.execute("PRAGMA secure_delete = ON")
    db.execute("DROP TABLE payload_parts")
    db.execute(f"PRAGMA secure_delete = {usual}")


def _save_recovered_settings(db: sqlite3.Connection) -> None:
    """Work out the settings that the mirror was derived with, and store them.

    Format 1 kept only a digest of its settings. Reading them from their effects on its rows means
    that the upgrade needs no config and loses nothing.
    """
    recovered = {
        "fields": _configured_aliases(db),
        "statuses": dict(db.execute(_CONFIGURED_STATUSES)),
        "body_fields": _body_fields(db),
        "clone_link_types": column(db, _CONFIGURED_CLONE_TYPES),
    }
    db.execute("CREATE TABLE settings (name, value, config_file)")
    save_settings(db, ConfiguredSettings({name: v for name, v in recovered.items() if v}))


def _drop_derived_tables(db: sqlite3.Connection) -> None:
    """Drop the derived tables, which are quicker to fill again than to copy."""
    for kind, names in _DERIVED_OBJECTS.items():
        for name in names.split():
            db.execute(f"DROP {kind} IF EXISTS {name}")


def _split_issues(db: sqlite3.Connection) -> None:
    """Move `raw` out of `issues`, which becomes a view of the two tables."""
    db.execute("CREATE TABLE issue_payloads AS SELECT item_id, raw FROM issues")
    # A user's foreign keys follow the table. Their views do not, since they are set aside.
    db.execute("PRAGMA writable_schema = ON")  # or a view of a dropped table would stop this
    db.execute("ALTER TABLE issues RENAME TO issue_rows")
    db.execute("PRAGMA writable_schema = OFF")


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
