import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlite_utils import Database

import gadak
from gadak.base import mirror_file
from gadak.store import connection
from gadak.store.upgrade import migrations
from gadak.sync import issues
from tests.support import generated
from tests.support.mirror import BOOKKEEPING, Mirror
from tests.support.releases import FORMAT_1, FORMAT_2, released_mirror, serve_released_site

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])

each_format = pytest.mark.parametrize("release", [FORMAT_1, FORMAT_2], ids=["1", "2"])
format_2 = pytest.mark.parametrize("release", [FORMAT_2], ids=["2"])

CONFIG = ("--config", FORMAT_1 / "config.toml")
SCHEMA = """
    select type, name, sql from sqlite_master where name not like '%sqlite_%' order by name
"""
# Each column shows the effect of one setting of the fixture's config.
CONFIGURED = """
    select story_points, custom ->> 'impact', cloned_from, reopen_count, description_text
    from issues_full where key = 'NMB-2'
"""
AS_CONFIGURED = [(8, "High", "NMB-1", 1, "It charges twice\n\nUse a saucepan\n\nUnplug the kettle")]


@pytest.fixture
def release():
    return FORMAT_1


@pytest.fixture
def old(tmp_path, dialect, release):
    (tmp_path / "old").mkdir()
    return released_mirror(release, tmp_path / "old" / "mirror.db")


def version(mirror):
    return mirror.value("pragma user_version")


@format_2
def test_what_a_caveat_kept_in_its_subject_gets_columns(old):
    subjects = {
        "statuses": "unread_catalogs",
        "versions of project NMB": "unread_versions",
        "filters": "unread_boards",
        "sprint 7": "bad_sprint_value",
        "1200": "import_missing_parts",
    }
    for subject, code in subjects.items():
        old.rows("insert into source_caveats values ('jira', ?, ?, '', null)", code, subject)
    assert old.run("status").code == 0
    lists = "select list_kind, list_owner from source_caveats where list_kind != '' order by 1"
    assert old.rows(lists) == [
        ("filters", ""),
        ("sprint", "7"),
        ("statuses", ""),
        ("versions of project", "NMB"),
    ]
    assert old.column("select search_total from sync_state where search_total") == [1200]


@each_format
def test_an_upgraded_mirror_equals_a_fresh_one(old, mirror, server, release):
    config = ("--config", release / "config.toml")
    serve_released_site(release, server)
    mirror.sync(*config)
    assert old.run("status").code == 0
    assert old.rows(SCHEMA) == mirror.rows(SCHEMA)

    def tables_about_issues(each):
        """Catalogs and worklogs are left out, as parts of them come only with the next sync."""
        jira_items = "select id from items where source_id = 'jira'"
        return {
            table: sorted(
                each.rows(f"select * from {table} where item_id in ({jira_items})"), key=repr
            )
            for table in each.dump().keys() - {"worklogs"}
            if "item_id" in each.column("select name from pragma_table_info(?)", table)
        }

    assert tables_about_issues(old) == tables_about_issues(mirror)

    assert old.sync(*config, "--full")["total"] == 5
    events = {t for t in old.dump() if t.startswith(("event", "aggregate"))} | {"items"}
    assert old.dump(BOOKKEEPING | events) == mirror.dump(BOOKKEEPING | events)


@each_format
def test_every_payload_is_kept_byte_for_byte(old):
    payloads = "select key, raw from issues order by key"
    before = old.rows(payloads)
    assert old.run("status").code == 0
    assert old.rows(payloads) == before


@format_2
def test_the_security_level_comes_from_the_stored_payloads(old):
    query = "select key, security_level from issues where security_level is not null"
    assert old.run("sql", "--no-header", query).lines == ["OPS-1\tStaff only"]
    assert old.run("sql", "--no-header", "--as-of", "2026-01-05T12:00Z", query).lines == []


@format_2
def test_worklogs_are_of_unknown_visibility_until_the_next_sync(old, server):
    config = ("--config", FORMAT_2 / "config.toml")
    query = "select seconds, visibility_type, visibility_value from worklogs order by seconds"
    assert old.run("rederive").code == 0
    assert old.rows(query) == [(seconds, "unknown", None) for seconds in (900, 1800, 3600)]
    serve_released_site(FORMAT_2, server)
    assert old.run("verify", *config).code == 0
    old.sync(*config)
    assert old.rows(query) == [(900, None, None), (1800, "group", "finance"), (3600, None, None)]
    assert old.sync(*config)["fetched"] == 0


def test_nothing_is_lost_without_the_config(old):
    assert old.rows(CONFIGURED) == AS_CONFIGURED
    assert old.run("rederive").code == 0
    assert old.rows(CONFIGURED) == AS_CONFIGURED
    assert old.search("saucepan") == ["NMB-2"]
    assert old.column("select identity from artifacts") == ["pkg:maven/com.example/shop@1.0.0"]


def test_points_stay_with_a_field_that_was_chosen_under_its_own_name(old):
    """With story_points = "Story Points", the alias alone does not show that it was chosen."""
    old.rows("update fields set name = 'Story point estimate' where name = 'Size'")
    old.rows("update fields set alias = 'story_point_estimate' where alias = 'story_points'")
    old.rows("update fields set alias = 'story_points' where name = 'Story Points'")
    field_id = old.value("select id from fields where name = 'Story Points'")
    old.rows(
        "update issues set story_points = null, raw = json_remove(raw, '$.fields.' || ?)",
        field_id,
    )
    assert old.run("status").code == 0
    assert old.value("select count(story_points) from issues") == 0


@each_format
def test_every_column_of_the_release_is_still_there_in_its_place(old):
    listed = "select name from pragma_table_list where schema = 'main' and type != 'shadow'"
    names = "select name from pragma_table_info(?)"
    released = {t: old.column(names, t) for t in old.column(listed) if "sqlite_" not in t}
    for internal in ("issue_payloads", "payload_parts"):
        released.pop(internal, None)
    old.run("status")
    for table, columns in released.items():
        assert old.column(names, table)[: len(columns)] == columns
        assert old.run("sql", f"select {', '.join(columns)} from {table}").code == 0


@each_format
def test_every_flag_of_the_release_is_still_taken(dialect, release):
    today = dict(generated.commands())
    for line in (release / "commands.txt").read_text().splitlines():
        name, flags = line.split(":")
        assert set(flags.split()) <= {flag for param in today[name].params for flag in param.opts}


@pytest.mark.parametrize(
    "command",
    [
        ("sql", "--as-of", "2026-01-04", "select key from issues"),
        ("search", "kettle"),
        ("issue", "NMB-2"),
        ("events", "rebuild"),
        ("export", "tsv", *CONFIG),
    ],
)
def test_any_command_upgrades_first_and_says_so_once(old, command):
    first, second = old.run(*command), old.run(*command)
    assert (first.code, first.out) == (0, second.out), first.err
    assert first.err.count("Upgrading") == 1
    assert "Upgrading" not in second.err
    assert version(old) == mirror_file.VERSION


@each_format
def test_the_python_api_upgrades_too(old):
    with closing(gadak.connect(old.path)) as db:
        assert db.execute("select count(*) from caveats where code = ''").fetchall() == [(0,)]
    assert version(old) == mirror_file.VERSION


@pytest.mark.parametrize("command", [("verify",), ("sync", "--dry-run")])
def test_a_command_that_must_not_write_uses_a_copy(old, server, command):
    serve_released_site(FORMAT_1, server)
    before = old.path.read_bytes()
    result = old.run(*command, *CONFIG)
    assert result.code == 0, result.err
    assert "temporary copy" in result.err
    assert old.path.read_bytes() == before


def test_a_read_only_file_is_read_through_a_copy(old):
    old.path.chmod(0o444)
    before = old.path.read_bytes()
    result = old.run("sql", "--no-header", "select count(*) from settings")
    assert result.lines == ["4"]
    assert "temporary copy" in result.err
    assert old.path.read_bytes() == before


def test_a_reader_uses_a_copy_while_another_process_writes(old):
    with connection.open_mirror(old.path):
        assert old.run("sql", "--no-header", "select count(*) from settings").lines == ["4"]
    assert version(old) == 1


def test_a_reader_uses_a_copy_while_another_program_has_unsaved_changes(old):
    with closing(sqlite3.connect(old.path, isolation_level=None)) as editor:
        editor.executescript("begin; create table notes (text)")
        assert old.run("sql", "--no-header", "select count(*) from settings").lines == ["4"]
    assert version(old) == 1


def test_a_writer_never_writes_to_a_copy(old):
    with connection.open_mirror(old.path):
        result = old.run("events", "rebuild")
    assert result.code == 1
    assert "temporary copy" not in result.err


@each_format
def test_a_full_disk_leaves_the_old_file_whole(old, monkeypatch):
    before, real = (version(old), old.dump(skip=())), issues.rederive

    def on_a_full_disk(db, *args):
        db.execute("pragma max_page_count = 1")  # SQLite takes this as the present size
        db.execute("insert into settings values ('filler', zeroblob(9000000), null)")
        real(db, *args)

    monkeypatch.setattr(issues, "rederive", on_a_full_disk)
    result = old.run("status")
    assert result.code == 1
    assert "Free some disk space" in result.err
    assert (version(old), old.dump(skip=())) == before


def test_a_kill_leaves_the_old_file_whole(old):
    before = old.dump(skip=())
    script = """
import os, sys
from gadak import cli
from gadak.store.upgrade import migrations
from gadak.sync import issues

def rederive_and_die(db, *args, real=issues.rederive):
    db.execute("pragma cache_size = 1")  # so that the changes spill to disk
    real(db, *args)
    os._exit(9)

issues.rederive = rederive_and_die
cli.run(["status", "--db", sys.argv[1]])
"""
    assert subprocess.run([sys.executable, "-c", script, old.path], check=False).returncode == 9
    assert (version(old), old.dump(skip=())) == (1, before)
    assert old.run("status").code == 0
    assert old.rows(CONFIGURED) == AS_CONFIGURED


def test_what_a_user_added_to_the_file_stays(old):
    with closing(sqlite3.connect(old.path)) as db:
        db.executescript("""
            create table teams as select 'NMB' as project_key, 'Checkout' as team;
            create view by_team as select key, team from issues_full join teams using (project_key);
            create index my_history on changelog (at);
        """)
    assert old.run("sql", "--no-header", "select count(*) from by_team").lines == ["4"]
    assert old.value("select count(*) from sqlite_master where name = 'my_history'") == 1


def test_no_step_runs_on_a_new_file(tmp_path, dialect):
    with connection.open_mirror(tmp_path / "new.db") as db:
        assert migrations.pending(Database(db)) == []
    assert Mirror(tmp_path / "new.db").rows("select * from settings") == []
