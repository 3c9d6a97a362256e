"""A damaged file, the advice that `verify` gives for it, and what following that keeps."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gadak.store import salvage
from tests.support.faults import populate
from tests.support.mirror import Mirror
from tests.support.releases import format_1_mirror, format_2_mirror, upgraded_mirror


def wipe_page(mirror, page):
    size = mirror.value("pragma page_size")
    with open(mirror.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def wipe_root(mirror, name):
    wipe_page(mirror, mirror.value("select rootpage from sqlite_schema where name = ?", name))


def follow_advice(mirror):
    found = mirror.run("verify")
    assert found.code == 1 and "`gadak repair`" in found.err
    repaired = mirror.run("repair")
    assert repaired.code == 0, repaired.err
    return repaired.err


@pytest.mark.parametrize(
    "table", ["comments", "issue_payloads", "issue_rows", "items", "sync_state"]
)
@pytest.mark.parametrize("dialect", ["cloud"])
def test_after_the_advice_the_mirror_equals_a_fresh_one(mirror, site, table):
    for issue in populate(site, 3):
        issue.comment("Kept in the end").transition("Done")
    site.advance(days=1)
    mirror.sync()
    fresh = mirror.dump()
    wipe_root(mirror, table)
    assert "Next, run `gadak sync`" in follow_advice(mirror)
    mirror.sync()
    assert mirror.dump() == fresh
    assert mirror.run("verify", "--url", mirror.url).code == 0
    assert mirror.path.with_name("mirror.db.damaged").exists()


def test_events_and_snapshots_are_kept(demo):
    irreplaceable = "select * from events", "select * from dashboard_snapshots"
    before = [demo.rows(query) for query in irreplaceable]
    builds = "select key from items where key in (select id from aggregates) order by 1"
    built = demo.rows(builds)
    wipe_root(demo, "items")
    assert "`gadak events rebuild`" in follow_advice(demo)
    assert demo.run("events", "rebuild").code == 0
    assert all(before) and [demo.rows(query) for query in irreplaceable] == before
    assert demo.rows(builds) == built
    assert demo.run("verify").code == 0


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_an_archived_issue_is_kept_and_fetched_again(mirror, site):
    archived, _ = (issue.comment("Kept in the end") for issue in populate(site, 2))
    mirror.sync()
    archived.archived = site.now
    mirror.sync()
    kept = "select * from comments order by id", "select * from archived_items"
    before = [mirror.rows(query) for query in kept]
    wipe_root(mirror, "comments")
    follow_advice(mirror)
    mirror.sync()
    assert all(before) and [mirror.rows(query) for query in kept] == before


def test_a_damaged_mirror_of_the_first_format_is_repaired_and_then_upgraded(tmp_path):
    old = format_1_mirror(tmp_path / "old.db")
    keys = old.keys()
    wipe_root(old, "comments")
    assert "comments" in follow_advice(old)
    assert set(old.run("sql", "--no-header", "select key from issues").lines) == keys


def test_a_damaged_page_costs_only_its_own_events(demo):
    total, size = demo.value("select count(*) from events"), demo.value("pragma page_size")
    middle = demo.value("select raw from events order by seq limit 1 offset ?", total // 2)
    content = Path(demo.path).read_bytes()
    page = content.index(middle.encode()[:300]) // size
    on_that_page = int.from_bytes(content[page * size + 3 : page * size + 5])
    wipe_page(demo, page + 1)
    assert "events" in follow_advice(demo)
    assert demo.value("select count(*) from events") == total - on_that_page


@pytest.mark.parametrize("damage", ["drop view issue_flow", None])
def test_a_missing_view_or_a_damaged_index_loses_nothing(demo, damage):
    before = demo.dump(skip=["sqlite_stat1", "_sqlite_migrations"])
    demo.rows(damage) if damage else wipe_root(demo, "links_by_target")
    assert "Every row was kept" in follow_advice(demo)
    assert demo.dump(skip=["sqlite_stat1", "_sqlite_migrations"]) == before
    assert demo.run("verify").code == 0


def test_a_file_that_was_cut_short_keeps_its_first_part(demo, tmp_path):
    cut = Mirror(shutil.copy(demo.path, tmp_path / "cut.db"))
    with open(cut.path, "r+b") as file:
        file.truncate(file.seek(0, 2) - 20_000)
    assert "delete" not in follow_advice(cut)
    assert cut.run("verify").code == 0
    assert cut.keys() == demo.keys()


@pytest.mark.parametrize("dialect", ["cloud"])
def test_junk_in_the_lock_file_is_named(mirror, site):
    site.create("NMB", "One")
    lock = mirror.path.with_name("mirror.db-lock")
    lock.write_text("junk " * 200)
    result = mirror.try_sync()
    assert result.code == 1 and f"{lock.name} should be empty" in result.err
    lock.unlink()
    mirror.sync()


def pages_of(mirror, table, kind):
    """Return the number and the count of cells of each page of one kind, in the table's order."""
    query = "select pageno, ncell from dbstat where name = ? and pagetype = ? order by path"
    try:
        return mirror.rows(query, table, kind)
    except sqlite3.OperationalError:
        pytest.skip("This build of SQLite cannot list a table's pages.")


def test_a_zeroed_page_of_any_table_costs_only_the_rows_on_it(tmp_path):
    whole = upgraded_mirror(tmp_path / "whole.db")
    with closing(sqlite3.connect(whole.path, isolation_level=None)) as db:
        db.executescript("pragma journal_mode = delete; pragma page_size = 512; vacuum")
    before = whole.dump(skip=["sqlite_stat1", "sqlite_stat4"])
    filled = [table for table, rows in before.items() if rows]
    assert len(filled) > 25
    for table in filled:
        leaves = pages_of(whole, table, "leaf")
        page, rows_on_it = leaves[len(leaves) // 2]
        damaged = Mirror(shutil.copy(whole.path, tmp_path / "damaged.db"))
        wipe_page(damaged, page)
        with (
            closing(sqlite3.connect(damaged.path)) as old,
            closing(sqlite3.connect(":memory:", isolation_level=None)) as new,
        ):
            assert [each.name for each in salvage.copy_file(old, new)] == [table]
            counts = {name: salvage.count_rows(new, name) for name in filled}
        expected = {name: len(before[name]) for name in filled}
        assert counts == expected | {table: expected[table] - rows_on_it}


@pytest.mark.parametrize("table", ["items", "issue_rows", "issue_payloads"])
def test_an_issue_outlives_a_page_of_any_one_of_its_tables(tmp_path, table):
    mirror = upgraded_mirror(tmp_path / "mirror.db")
    queries = [
        "select key, summary, description_text, status, labels from issues_full order by 1",
        *(f"select * from {name} order by 1, 2" for name in ("comments", "changelog", "links")),
    ]
    before = [mirror.rows(query) for query in queries]
    wipe_root(mirror, table)
    assert table in follow_advice(mirror)
    assert mirror.run("rederive").code == 0
    assert all(before) and [mirror.rows(query) for query in queries] == before


@pytest.mark.parametrize("table", ["field_values", "issue_keys", "epic_history"])
def test_lost_derived_rows_come_back_without_a_site(tmp_path, table):
    mirror = upgraded_mirror(tmp_path / "mirror.db")
    before = mirror.dump()[table]
    wipe_root(mirror, table)
    assert table in mirror.run("repair").err
    assert before and mirror.dump()[table] == before


def test_lost_links_do_not_spoil_their_history(demo):
    before = demo.rows("select * from link_history")
    wipe_root(demo, "links")
    assert "links" in demo.run("repair").err
    assert before and demo.rows("select * from link_history") == before


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize(("table", "name"), [("issue_payloads", "raw"), ("comments", "body_text")])
def test_a_zeroed_page_of_a_long_value_costs_only_that_value(tmp_path, table, name, place):
    mirror = upgraded_mirror(tmp_path / "mirror.db")
    long = f"update {table} set {name} = json_array(hex(zeroblob(40000))) where rowid = 1"
    mirror.rows(long)
    queries = [
        "select key, status from issues order by 1",
        "select item_id, id, author, created_at from comments order by 1, 2",
        f"select * from {table} where rowid != 1",
    ]
    before = [mirror.rows(query) for query in queries]
    wipe_page(mirror, pages_of(mirror, table, "overflow")[place][0])
    assert table in mirror.run("repair").err
    assert [mirror.rows(query) for query in queries] == before
    assert not any(mirror.column(f"select {name} from {table} where rowid = 1"))


@pytest.mark.parametrize("table", ["events", "changelog"])
def test_the_rows_between_two_damaged_pages_are_kept(demo, table):
    total, leaves = demo.value(f"select count(*) from {table}"), pages_of(demo, table, "leaf")
    wiped = leaves[2], leaves[-3]
    for page, _ in wiped:
        wipe_page(demo, page)
    assert demo.run("repair").code == 0
    lost = total - demo.value(f"select count(*) from {table}")
    assert lost == sum(rows for _, rows in wiped)


@pytest.mark.parametrize(
    "table", ["payload_parts", "issue_payloads", "fields", "_sqlite_migrations"]
)
def test_a_damaged_mirror_of_the_second_format_keeps_its_issues(tmp_path, table):
    old = format_2_mirror(tmp_path / "old.db")
    query = "select key, summary, status from issues_full order by 1"
    before = old.rows(query)
    wipe_root(old, table)
    assert table in old.run("repair").err
    assert old.run("status").code == 0
    assert old.rows(query) == before
    assert old.value("select count(*) from issues where not json_valid(raw) and raw not null") == 0


def test_an_empty_file_has_nothing_to_repair(tmp_path):
    empty = Mirror(tmp_path / "empty.db")
    empty.path.touch()
    result = empty.run("repair")
    assert result.code == 1 and "nothing to repair" in result.err
