"""A new source needs only its own tables and one entry in the registry of item kinds."""

import sqlite3
from contextlib import closing

import pytest

from gadak.model.item_kinds import ITEM_KINDS, ItemKind
from gadak.model.records import Item
from gadak.model.schema import documented_tables
from gadak.query.lens.tables import UNCHANGED, can_narrow
from gadak.query.schema import unused_tables
from gadak.store.items import write_items
from gadak.store.salvage import restore_items
from gadak.sync import registry

COMMIT = ItemKind("commit", "git", ("commits",), details="branch")
TIME = "2026-09-01T00:00:00.000Z"


@pytest.fixture
def db(demo):
    """The demo, with one commit from a source that only these tests have."""
    values = dict.fromkeys(Item._fields, "") | {"id": "git:abc123", "source_id": "git"}
    values |= {"kind": "commit", "external_id": "abc123", "key": "abc123", "link_urls": "[]"}
    values |= {"title": "Feed the quokka", "created_at": TIME, "updated_at": TIME}
    ITEM_KINDS.append(COMMIT)
    with closing(sqlite3.connect(demo.path, isolation_level=None)) as db:
        db.execute("create table commits (item_id text primary key, branch text)")
        db.execute("insert into commits values ('git:abc123', 'trunk')")
        db.execute("insert into sync_state (source_id, site) values ('git', 'somewhere')")
        write_items(db, [(Item(**values), [])], TIME)
        yield db
    ITEM_KINDS.remove(COMMIT)


def test_search_and_issue_know_the_kind(demo, db):
    assert "abc123" in demo.run("search", "quokka", "--kind", "commit").out
    assert "aggregate or commit" in demo.run("search", "quokka", "--kind", "tag").err
    assert "branch: trunk" in demo.run("issue", "abc123").out


@pytest.mark.parametrize("lens", [("--jql", "project = NMB"), ("--as-of", "2026-10-01")])
def test_a_lens_refuses_its_table(demo, db, lens):
    result = demo.run("sql", *lens, "select count(*) from commits")
    assert result.code == 1 and "commits" in result.err and not result.out


def test_forgetting_it_empties_its_table_and_the_schema_then_hides_that(demo, db, monkeypatch):
    monkeypatch.setattr(registry, "SOURCES", (registry.SourceKind("git", lambda _: False, None),))
    assert "commits" not in unused_tables(db)
    assert demo.run("sync", "--forget", "git").code == 0
    assert "commits" in unused_tables(db)
    assert not demo.rows("select 1 from items where kind = 'commit'")


def test_a_repair_restores_its_lost_item(db):
    db.execute("delete from items where kind = 'commit'")
    assert restore_items(db) == ["git:abc123"]
    assert db.execute("select key from items where kind = 'commit'").fetchall() == [("abc123",)]


def test_each_public_table_is_known_to_the_lenses():
    known = {*UNCHANGED, "sprints", "items_fts", *(t for kind in ITEM_KINDS for t in kind.tables)}
    public = {table.name for table in documented_tables() if not table.is_internal}
    assert {name for name in public - known if not can_narrow(name)} == set()
