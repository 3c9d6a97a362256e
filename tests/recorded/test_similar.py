"""The figures of docs/SEARCH.md, on the links that Apache Storm's contributors made."""

import sqlite3
from contextlib import closing

from gadak.query.search.similar import find_similar

PAIRS = """
    SELECT DISTINCT newer.key, newer.summary, older.key
    FROM links JOIN issues_full newer USING (item_id) JOIN issues older ON older.key = target_key
    WHERE newer.created_at > older.created_at AND type IN (SELECT value FROM json_each(?))"""


def found(db, link_types):
    """How many pairs there are, and how many are found by the key and by the title."""
    pairs = db.execute(PAIRS, [link_types]).fetchall()
    by_key = by_title = 0
    for newer, title, older in pairs:
        by_key += older in [hit["key"] for hit in find_similar(db, newer)]
        others = [hit["key"] for hit in find_similar(db, title, limit=11) if hit["key"] != newer]
        by_title += older in others[:10]
    return len(pairs), by_key, by_title


def test_known_duplicates_are_in_the_first_ten(real_mirror):
    mirror = real_mirror("server-apache")
    with closing(sqlite3.connect(mirror.path)) as db:
        pairs, by_key, by_title = found(db, '["Duplicate"]')
        assert pairs == 49 and by_key >= 35 and by_title >= 34
        pairs, by_key, by_title = found(db, '["Reference", "Supercedes"]')
        assert pairs == 49 and by_key >= 31 and by_title >= 29
