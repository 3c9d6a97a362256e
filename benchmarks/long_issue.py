"""Search in one issue that a bot has commented on thousands of times."""

import sqlite3
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.bench import Bench, Line
from benchmarks.installation import Installation
from benchmarks.process import Cost

_COMMENT = """
    INSERT OR IGNORE INTO comments (item_id, id, created_at, updated_at, body_text, link_urls)
    SELECT id, 'bot-' || :number, updated_at, updated_at,
        'Nightly ' || :number || ' crashed on the agent. The log of the crashed nightly is kept.',
        '[]'
    FROM items WHERE key = 'NMB-1'"""


def search(bench: Bench, args: Namespace) -> Iterator[Line]:
    def path(version: Installation) -> Path:
        return version.folder / "long-issue.db"

    def run(version: Installation) -> Cost:
        return version.run("search", "nightly crashed agent", "--db", str(path(version)))

    for version in bench.versions:
        path(version).unlink(missing_ok=True)
        version.run("demo", "--db", str(path(version)))
    for comments in (500, 5_000):
        for version in bench.versions:
            with closing(sqlite3.connect(path(version))) as db, db:
                db.executemany(_COMMENT, ({"number": number} for number in range(comments)))
                db.execute("INSERT INTO items_fts (items_fts) VALUES ('rebuild')")
        yield bench.in_turns(f"`gadak search` in an issue with {comments:,} comments", run)
