"""How a file gets to the present format. Each step ends by setting the version that it reaches."""

import sqlite3
from importlib import resources

from sqlite_utils import Database, Migrations

from gadak.base.mirror_file import APPLICATION_ID

migrations = Migrations("gadak")


@migrations()
def first_schema(db: Database) -> None:
    _run_script(db, "schema.sql")
    db.execute("PRAGMA user_version = 1")


def migrate(connection: sqlite3.Connection) -> None:
    db = Database(connection, execute_plugins=False, recursive_triggers=False)
    # One transaction, so that a file is never left half ours.
    with db.atomic():
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        migrations.apply(db)


def _run_script(db: Database, name: str) -> None:
    # `executescript` would commit the transaction.
    statement = ""
    for line in resources.files(__package__).joinpath(name).read_text("utf-8").splitlines(True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
