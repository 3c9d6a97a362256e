"""Creating a mirror's tables, and bringing those of an older mirror up to today's format.

A new file is made from today's schema, and no step runs on it. On an older file, each step does
what only it can know, such as moving data. `match_schema` then does the rest.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from gadak.base import mirror_file
from gadak.model.records import UNKNOWN_VISIBILITY
from gadak.store.reshape import match_schema

migrations = Migrations("gadak")


@migrations()
def format_2(db: Database) -> None:
    from gadak.store import format_1  # a new file does without it

    if _format_at_start(db) > 1:
        return
    format_1.save_recovered_settings(db.conn)
    format_1.drop_what_is_remade(db.conn)
    format_1.split_issues(db.conn)


@migrations()
def format_3(db: Database) -> None:
    from gadak.store import imports  # a new file does without it

    if _format_at_start(db) > 2:
        return
    # No earlier format kept the visibility of worklogs. The next sync fetches it.
    db.execute(f"ALTER TABLE worklogs ADD visibility_type TEXT DEFAULT '{UNKNOWN_VISIBILITY}'")
    if _format_at_start(db) == 2:
        _join_payloads(db.conn)
        imports.mark_worklogs_unknown(db.conn)


def _format_at_start(db: Database) -> int:
    """Return the file's format, which stays the old one until the last step is done.

    Each step checks it, because damage can cost a file its record of the steps that it has had.
    """
    return int(db.execute("PRAGMA user_version").fetchone()[0])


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
