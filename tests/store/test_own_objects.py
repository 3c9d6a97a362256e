"""What a user added to a mirror outlives upgrades, repairs and syncs."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

import gadak
from gadak.store.own_objects import format_of, objects_in, quoted, reserved_names
from tests.maintain.test_repair import wipe_root
from tests.support.releases import format_1_mirror, format_2_mirror, upgraded_mirror

ODD_NAMES = [
    "notes",
    "my notes",
    'a "b"',
    "select",
    "메모",
    "my_slas",
    "items_fts_mine",
    "event_log",
]
COLUMN_NAMES = ["note", "my note", "Flagged", "votes", "security_level", "activated_at", "order"]


def run_script(mirror, script):
    with closing(sqlite3.connect(mirror.path)) as db:
        db.executescript(script)


class RandomAdditions:
    """Adds objects to a mirror, each with a view `check_N` that reads its values."""

    def __init__(self, db, seed):
        self.db, self.chance, self.checks = db, random.Random(seed), []
        taken = {each.name for each in objects_in(db)}
        clashing = sorted(reserved_names() - taken)
        self.names = self.chance.sample(clashing, min(len(clashing), 10)) + ODD_NAMES
        self.chance.shuffle(self.names)
        self.issues = "issue_rows" if "issue_rows" in taken else "issues"
        db.execute("create table fired (name)")
        while len(self.names) >= 4:
            self.add_table()
        for table in [self.issues, *self.chance.sample(["items", "comments", "statuses"], 2)]:
            self.add_column(table)

    def name(self):
        case = self.chance.choice([str.lower, str.upper, str.title])
        return quoted(case(self.names.pop()))

    def value(self):
        number = self.chance.getrandbits(60)
        return self.chance.choice([number, number / 7, f"it's {number}", number.to_bytes(9)])

    def check(self, query):
        self.checks.append(f"check_{len(self.checks)}")
        self.db.execute(f"create view {self.checks[-1]} as {query} -- a comment")

    def add_table(self):
        table, view, index, trigger = (self.name() for _ in range(4))
        shape = self.chance.choice(
            [
                "(item_id, v)",
                "(item_id integer primary key autoincrement, v not null)",
                "(item_id primary key, v, twice as (item_id * 2)) without rowid",
            ]
        )
        self.db.execute(f"create table {table} {shape}")
        rows = [(n * 3, self.value()) for n in range(self.chance.randint(1, 9))]
        self.db.executemany(f"insert into {table} (item_id, v) values (?, ?)", rows)
        self.db.execute(f"create view {view} as select * from {table}")
        on = self.chance.choice([f"{table} (v)", f"{self.issues} (duedate)", "comments (author)"])
        self.db.execute(f"create index {index} on {on}")
        on = self.chance.choice([self.issues, "comments", "changelog"])
        self.db.execute(
            f"create trigger {trigger} after delete on {on}"
            f" begin delete from {table}; insert into fired values (old.item_id); end"
        )
        self.check(f"select * from {view}")

    def add_column(self, table):
        taken = format_of(self.db)["table", table]
        name = quoted(self.chance.choice([n for n in COLUMN_NAMES if n.lower() not in taken]))
        self.db.execute(f"alter table {table} add column {name}")
        for (rowid,) in self.db.execute(f"select rowid from {table}").fetchall():
            self.db.execute(f"update {table} set {name} = ? where rowid = ?", [self.value(), rowid])
        self.db.execute(f"create index by_own_{table} on {table} ({name})")
        key = "key" if table == self.issues else "id"
        self.check(f"select t.{key}, t.{name} from {table} t where t.{name} not null")


def own_counts(mirror):
    with closing(sqlite3.connect(mirror.path)) as db:
        gadaks = format_of(db)
        own = [each.type for each in objects_in(db) if (each.type, each.name) not in gadaks]
    return own.count("index"), own.count("trigger")


@pytest.mark.parametrize("commands", [("status", "repair"), ("repair", "status")])
@pytest.mark.parametrize("make", [format_1_mirror, format_2_mirror, upgraded_mirror])
def test_random_additions_outlive_an_upgrade_and_a_repair(tmp_path, make, commands):
    mirror = make(tmp_path / "mirror.db")
    with closing(sqlite3.connect(mirror.path)) as db, db:
        checks = RandomAdditions(db, str(commands)).checks

    def values():
        with closing(sqlite3.connect(mirror.path)) as db:
            return [sorted(db.execute(f"select * from {view}"), key=repr) for view in checks]

    before, counts = values(), own_counts(mirror)
    assert all(before)
    for command in commands:
        result = mirror.run(command)
        assert result.code == 0, result.err
        assert (values(), own_counts(mirror)) == (before, counts)
        assert mirror.rows("select * from fired") == []
    assert mirror.rows("pragma integrity_check") == [("ok",)]
    assert mirror.value("select count(*) from issues where flagged not in (0, 1)") == 0


@pytest.mark.parametrize("make", [format_1_mirror, format_2_mirror, upgraded_mirror])
def test_nothing_that_gadak_made_is_taken_for_a_users(tmp_path, make):
    with closing(sqlite3.connect(make(tmp_path / "mirror.db").path)) as db:
        assert {(each.type, each.name) for each in objects_in(db)} == set(format_of(db))


def test_an_upgrade_says_what_it_renamed_moved_or_could_not_put_back(tmp_path, caplog):
    old = format_1_mirror(tmp_path / "old.db")
    run_script(
        old,
        """
        create table Boards (name); insert into Boards values ('mine');
        create view broken as select * from nowhere;
        create view slas as select name from Boards;
        create trigger add_sla instead of insert on slas
        begin insert into Boards values (new.name); end;
        alter table issues add column note; update issues set note = 'call' where key = 'NMB-1';
        create index by_value on field_history (value);
        """,
    )
    gadak.connect(old.path).close()
    assert "Your table Boards is now my_Boards" in caplog.text
    assert re.search(r"issues \(note\) is now in the table my_issues", caplog.text)
    assert "Your index by_value fits no table now" in caplog.text
    old.rows("insert into my_slas values ('new')")
    assert old.column("select * from my_slas") == ["mine", "new"]
    assert old.rows("select key, note from issues join my_issues using (item_id)") == [
        ("NMB-1", "call")
    ]
    assert old.column("select name from my_saved_sql") == ["by_value"]


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("command", ["sync", "rederive", "forget"])
def test_a_column_moves_before_any_command_replaces_its_rows(mirror, site, command):
    issue = site.create("NMB", "One")
    mirror.sync()
    run_script(
        mirror,
        """
        alter table issue_rows add column note; update issue_rows set note = 'call';
        alter table deleted_items add column why;
        """,
    )
    site.advance(days=1)
    issue.comment("Changed")
    arguments = {
        "sync": ("sync", "--url", mirror.url),
        "rederive": ("rederive",),
        "forget": ("sync", "--forget", "jira"),
    }
    result = mirror.run(*arguments[command])
    assert result.code == 0 and "my_issue_rows" in result.err
    assert mirror.column("select note from my_issue_rows") == ["call"]


def test_a_repair_keeps_virtual_tables_rowids_and_counters(tmp_path):
    mirror = upgraded_mirror(tmp_path / "mirror.db")
    run_script(
        mirror,
        """
        create virtual table found using fts5 (text, content = '');
        insert into found (rowid, text) values (7, 'kettle');
        create table notes (text); insert into notes (rowid, text) values (7, cast(x'ff' as text));
        create table tickets (id integer primary key autoincrement);
        insert into tickets values (41); delete from tickets;
        """,
    )
    assert "Every row was kept" in mirror.run("repair").err
    query = "select hex(notes.text) from found('kettle') f join notes on notes.rowid = f.rowid"
    assert mirror.column(query) == ["FF"]
    assert mirror.value("insert into tickets default values returning id") == 42


def test_a_repair_names_what_it_cannot_copy_and_says_to_keep_the_old_file(tmp_path):
    mirror = upgraded_mirror(tmp_path / "mirror.db")
    with closing(sqlite3.connect(mirror.path)) as db:
        db.create_collation("mine", lambda a, b: 0)
        db.executescript(
            """
            create table sorted (name collate mine);
            create table notes (text); insert into notes values ('call');
            alter table comments add column seen;
            """
        )
    wipe_root(mirror, "notes")
    wipe_root(mirror, "comments")
    said = mirror.run("repair").err
    assert "table sorted, table notes, column comments.seen. Keep the old file" in said
    assert "delete" not in said and "Every row" not in said


@pytest.mark.parametrize(
    ("make", "command"),
    [(format_1_mirror, "status"), (format_2_mirror, "status"), (upgraded_mirror, "repair")],
)
def test_a_redefined_view_is_kept_under_another_name(tmp_path, make, command):
    mirror = make(tmp_path / "mirror.db")
    run_script(
        mirror,
        """create table Boards_seen (n); insert into Boards_seen values (7);
        drop view issues_full;
        create view issues_full as select key, n from issues, Boards_seen order by key""",
    )
    before = mirror.rows("select * from issues_full")
    result = mirror.run(command)
    assert (result.code, result.err.count("is gadak's again")) == (0, 1)
    assert "Your version of it is now my_issues_full." in result.err
    assert mirror.rows("select * from my_issues_full") == before
    assert mirror.column("select summary from issues_full")


def test_a_foreign_key_to_the_issues_of_format_1_still_holds(tmp_path):
    mirror = format_1_mirror(tmp_path / "mirror.db")
    run_script(mirror, "create table notes (item_id references issues (item_id), note)")
    assert "The foreign keys of your table notes" in mirror.run("status").err
    enforce = "pragma foreign_keys = on; insert into notes "
    run_script(mirror, enforce + "select item_id, 'good' from issues")
    with pytest.raises(sqlite3.IntegrityError):
        run_script(mirror, enforce + "values ('jira:0', 'bad')")
