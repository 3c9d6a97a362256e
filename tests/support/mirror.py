"""A mirror under test, driven through the command line as a user would drive it."""

import io
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from gadak import cli

# These record how a mirror got to its state, so two equal mirrors differ in them.
BOOKKEEPING = {"sync_state", "sync_runs", "deleted_items", "_sqlite_migrations"}
BOOKKEEPING |= {"pending_scrub"}
BOOKKEEPING |= {"sqlite_stat1", "sqlite_stat4"}  # the second is only in some builds of SQLite


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return self.out.splitlines()


def gadak(*args, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", io.StringIO(stdin)):
        code = cli.run([str(arg) for arg in args])
    return Result(code, out.getvalue(), err.getvalue())


class Process(subprocess.Popen):
    def __exit__(self, error_type, *details):
        """Kill the process if the test has failed or timed out, since it may never end."""
        if error_type:
            self.kill()
        return super().__exit__(error_type, *details)


def spawn(*args, python=(), **options):
    """gadak as a process of its own, with its output piped."""
    command = [sys.executable, *python, "-m", "gadak", *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell starts background jobs with Ctrl-C ignored, and a child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return Process(command, **pipes | options, encoding="utf-8")


class Mirror:
    def __init__(self, path, url=None):
        self.path, self.url = path, url

    def run(self, *args, stdin=""):
        return gadak(*args, "--db", self.path, stdin=stdin)

    def try_sync(self, *args):
        return self.run("sync", "--url", self.url, *args)

    def sync(self, *args):
        """A sync that must succeed. Returns its JSON summary."""
        result = self.try_sync("--json", *args)
        assert result.code == 0, result.err
        return result.json

    def rows(self, query, *params):
        with closing(sqlite3.connect(self.path)) as db, db:
            return db.execute(query, params).fetchall()

    def column(self, query, *params):
        return [row[0] for row in self.rows(query, *params)]

    def value(self, query, *params):
        [(value,)] = self.rows(query, *params)
        return value

    def issue(self, key):
        """The row of `issues_full`, by column name."""
        with closing(sqlite3.connect(self.path)) as db:
            db.row_factory = sqlite3.Row
            [row] = db.execute("select * from issues_full where key = ?", [key])
        return dict(row)

    def keys(self):
        return set(self.column("select key from issues"))

    def search(self, match):
        query = "select key from items_fts(?) f join items on items.rowid = f.rowid order by key"
        return self.column(query, match)

    def dump(self, skip=BOOKKEEPING):
        """Every table's rows in a fixed order, less row numbers and times of fetching."""
        # `pragma_table_list` would compile every view. A virtual table has no root page.
        list_tables = """select name from sqlite_schema where type = 'table' and rootpage
            except select name || '_' || value
            from sqlite_schema s, json_each('["data", "idx", "docsize", "config", "content"]')
            where s.type = 'table' and not rootpage"""
        list_columns = """select group_concat('"' || name || '"') from pragma_table_info(?)
            where name not in ('rowid', 'synced_at')"""
        tables = {}
        # One connection for all, since each new one parses the whole schema.
        with closing(sqlite3.connect(self.path)) as db:
            for (table,) in db.execute(list_tables).fetchall():
                if table not in skip:
                    [(columns,)] = db.execute(list_columns, [table])
                    tables[table] = sorted(db.execute(f"select {columns} from {table}"), key=repr)
        return tables
