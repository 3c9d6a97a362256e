"""How a file gets to the present format. Each step ends by setting the version that it reaches."""

import sqlite3

from sqlite_utils import Database, Migrations

from gadak.base.mirror_file import APPLICATION_ID
from gadak.model.schema import schema_script

migrations = Migrations("gadak")


@migrations()
def first_schema(db: Database) -> None:
    _run_script(db, schema_script())
    db.execute("PRAGMA user_version = 1")


def migrate(connection: sqlite3.Connection) -> None:
    db = Database(connection, execute_plugins=False, recursive_triggers=False)
    # One transaction, so that a file is never left half ours.
    with db.atomic():
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        migrations.apply(db)


def _run_script(db: Database, script: str) -> None:
    # `executescript` would commit the transaction.
    statement = ""
    for line in script.splitlines(True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
