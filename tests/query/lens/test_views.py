"""What the tables show under a lens, and the copies that make the past fast."""

import sqlite3
from contextlib import closing

import pytest

import gadak
from gadak.cli.common.reading import reading
from gadak.query.connection import column_names
from gadak.query.lens import Lens
from gadak.query.lens.tables import UNCHANGED

PERIOD = Lens(every="month", since="2026-08-01", until="2026-09-01")
LAST_STEP = Lens(as_of="2026-09-01")


def rows_at_last_step(demo, query):
    with reading(demo.path, PERIOD, only_for=query) as db:
        db.seal()
        db.move_to(db.instants[-1])
        return db.execute(query).fetchall()


def copied_columns(demo, lens, query):
    with reading(demo.path, lens, only_for=query) as db:
        return {row[1] for row in db.execute("pragma temp.table_info(_narrow_issues)")}


@pytest.mark.parametrize("table", ["issues", "issues_full"])
def test_a_query_that_names_no_column_gets_them_all(demo, table):
    query = f"select * from {table}"
    with reading(demo.path, LAST_STEP, only_for=query) as db:
        expected = db.execute(query).fetchall()
    assert expected and rows_at_last_step(demo, query) == expected


def test_each_column_can_be_read_from_a_copy_made_for_it_alone(demo):
    query = "select * from issues_full"
    with reading(demo.path, LAST_STEP, only_for=query) as db:
        cursor = db.execute(query)
        expected = dict(zip(column_names(cursor), zip(*cursor, strict=True), strict=True))
    for name, values in expected.items():
        rows = rows_at_last_step(demo, f"select {name} from issues_full")
        assert [value for (value,) in rows] == list(values), name


def test_only_the_columns_in_use_are_copied(demo):
    query = "select s.name, count(*) from issues join statuses s on s.id = status_id group by 1"
    expected = {"source_rowid", "item_id", "created_at", "settled_at", "status_id"}
    assert copied_columns(demo, PERIOD, query) == expected


@pytest.mark.parametrize(
    ("lens", "query"),
    [
        (LAST_STEP, "select status from issues"),
        (PERIOD, "select status from issues where key = 'PAY-1'"),
        (PERIOD, "select status from issues where item_id = 'jira:10001'"),
        (PERIOD, "select status from issues, sprint_days"),
    ],
)
def test_nothing_is_copied_for_one_scan_or_where_an_index_may_serve(demo, lens, query):
    assert copied_columns(demo, lens, query) == set()


OPEN_BUGS = "type = Bug AND statusCategory != Done"
OPEN_BUGS_IN_SQL = "issue_type = 'Bug' and status_category != 'done'"


def ask(mirror, *args):
    result = mirror.run("sql", "--no-header", *args)
    assert result.code == 0, result.err
    return result.lines


@pytest.mark.parametrize("as_of", [None, "2026-09-01"])
def test_each_table_holds_only_the_matches_or_is_refused(demo, as_of):
    stored = demo.column("select name from sqlite_master where type in ('table', 'view')")
    with (
        closing(gadak.connect(demo.path, as_of=as_of)) as whole,
        closing(gadak.connect(demo.path, as_of=as_of, jql=OPEN_BUGS)) as narrowed,
    ):
        matches = f"select item_id from issues where {OPEN_BUGS_IN_SQL}"
        seen = set()
        for table in set(stored) - {*UNCHANGED, "sprints", "sqlite_stat1"}:
            try:
                count = narrowed.execute(f"select count(*) from {table}").fetchone()
            except gadak.GadakError as refusal:
                assert table in str(refusal)
                continue
            columns = demo.column("select name from pragma_table_info(?)", table)
            if column := "id" if table == "items" else "item_id" if "item_id" in columns else None:
                expected = f"select count(*) from {table} where {column} in ({matches})"
                assert count == whole.execute(expected).fetchone(), table
                seen |= {table} if count != (0,) else set()
    assert seen >= {"issues", "issues_full", "items", "changelog", "issue_flow", "status_spans"}


def test_builds_are_those_of_the_matches(demo):
    key = demo.value("select min(issue_key) from issue_artifacts")
    query = "select distinct issue_key from issue_artifacts"
    assert ask(demo, "--jql", f"key = {key}", query) == [key] != ask(demo, query)


def test_main_is_the_whole_mirror_and_catalogs_stay_whole(demo):
    query = "select (select count(*) from main.issues), (select count(*) from users)"
    assert ask(demo, "--jql", OPEN_BUGS, query) == ask(demo, query)
    result = demo.run("sql", "--jql", OPEN_BUGS, "select * from pages")
    assert result.code == 1 and "Write all_pages" in result.err


def test_full_text_has_to_be_joined_to_the_matches(demo):
    search = "select count(*) from items_fts('the') f"
    assert "JOIN items" in demo.run("sql", "--jql", OPEN_BUGS, search).err
    joined = f"{search} join items on items.rowid = f.rowid"
    by_hand = f"{joined} join issues on item_id = items.id where {OPEN_BUGS_IN_SQL}"
    assert ask(demo, "--jql", OPEN_BUGS, joined) == ask(demo, by_hand) != ["0"]


def test_the_jql_is_run_again_at_each_step_and_sees_all_issues(demo):
    period = ("--every", "month", "--since", "2026-07-01", "--until", "2026-11-01")
    jql = 'issueFunction in subtasksOf("statusCategory != Done")'
    by_hand = """select count(*) from issues where hierarchy_level = -1
        and parent_key in (select key from issues where status_category != 'done')"""
    counts = ask(demo, *period, "--jql", jql, "select count(*) from issues")
    assert counts == ask(demo, *period, by_hand)
    assert len({line.split("\t")[1] for line in counts}) > 1
    assert "read-only" in demo.run("sql", *period, "--jql", jql, "drop view issues").err


def test_a_filter_a_board_and_jql_all_apply(demo):
    def keys(*options):
        return set(ask(demo, *options, "select key from issues"))

    parts = [("--filter", "Open bugs"), ("--board", "Payments"), ("--jql", "priority != Medium")]
    each = [keys(*part) for part in parts]
    together = keys(*(word for part in parts for word in part))
    assert together == set.intersection(*each) and together not in [set(), *each]


def test_a_step_leaves_the_connection_sealed(demo):
    lens = Lens(every="month", since="2026-07", until="2026-08", jql=OPEN_BUGS)
    with reading(demo.path, lens) as db:
        db.seal()
        db.move_to(db.instants[1])
        for statement in ("drop view issues", "pragma query_only = off"):
            with pytest.raises(sqlite3.DatabaseError, match=r"readonly|not authorized"):
                db.execute(statement)


@pytest.mark.parametrize(
    "query",
    [
        "select count(*) as items from items_fts('the')",
        "select count(*) from items_fts('the'), items",
        "select count(*) from 'items_fts' where items_fts match 'the'",
        "select count(*) from items_fts('the') f left join items on items.rowid = f.rowid",
        "select count(*) from items_fts('the') f join main.items on items.rowid = f.rowid",
        "select count(*), (select count(*) from items) from items_fts('the')",
        "select 1 from items_fts('a') f join items i on i.rowid = f.rowid"
        " union select count(*) from items_fts('the')",
    ],
)
def test_a_search_that_would_pass_the_lens_by_is_refused(demo, query):
    result = demo.run("sql", "--jql", "key = NMB-238", query)
    assert result.code == 1 and "JOIN items" in result.err


def test_each_usual_way_to_tie_a_search_to_the_matches_works(demo):
    sources = [
        "items_fts join items on items.rowid = items_fts.rowid where items_fts match 'the'",
        "items as i, items_fts('the') as f where f.rowid == i.rowid",
        "items where rowid in (select rowid from items_fts('the'))",
    ]
    [count] = {ask(demo, "--jql", OPEN_BUGS, f"select count(*) from {s}")[0] for s in sources}
    [whole] = ask(demo, "--jql", OPEN_BUGS, "select count(*) from main.items_fts('the')")
    assert 0 < int(count) < int(whole)


@pytest.mark.parametrize("past", [(), ("--as-of", "2026-09-01")])
@pytest.mark.parametrize("table", ["issues_full", "issue_flow", "ancestors", "sprint_days"])
def test_all_views_are_rewound_but_not_narrowed(demo, past, table):
    whole = ask(demo, *past, f"select count(*) from {table}")
    query = f"select count(*) from ALL_{table}"
    assert ask(demo, *past, query) == ask(demo, *past, "--jql", "key = NMB-238", query) == whole


def test_all_views_refuse_what_the_past_lacks(demo):
    for query in ("select * from all_pages", 'select "description_text" from all_issues_full'):
        assert "cannot be rewound" in demo.run("sql", "--as-of", "2026-09-01", query).err


def test_all_views_are_made_when_named_and_follow_a_new_lens(demo):
    count = "select count(*) from all_issues"
    with reading(demo.path) as db:
        db.seal()
        assert not db.execute("select name from temp.sqlite_master").fetchall()
        [today] = db.execute(count)
        db.look_through(Lens(as_of="2026-09-01", jql="key = NMB-238"))
        [then] = db.execute(count)
        db.look_through(Lens())
        assert then < today == db.execute(count).fetchone()
        with pytest.raises(sqlite3.DatabaseError):
            db.execute("drop view all_issues")


def test_a_program_can_read_an_all_view_in_a_loop_over_another_query(demo):
    with closing(gadak.connect(demo.path, jql=OPEN_BUGS)) as db:
        query = "select (select count(*) from comments c where c.item_id = i.item_id) from issues i"
        counts = [
            db.execute("select count(*) from all_issues").fetchone() for _ in db.execute(query)
        ]
    assert len(counts) > 2 and set(counts) == {(demo.value("select count(*) from issues"),)}


def test_a_users_own_table_keeps_its_name_and_is_refused_by_a_lens(demo):
    demo.rows("create table all_issues as select 'jira:1' as item_id")
    query = "select count(*) from all_issues"
    assert ask(demo, query) == ["1"]
    assert "cannot narrow" in demo.run("sql", "--jql", OPEN_BUGS, query).err


@pytest.mark.parametrize("column", ["epic_key", "parent_key"])
def test_children_are_looked_up_by_an_index_at_each_step(demo, column):
    query = f"""select key, (select count(*) from issues c where c.{column} = e.key) as children
        from issues e where children order by 1"""
    grouped = f"""select {column}, count(*) from issues
        where {column} in (select key from issues) group by 1 order by 1"""
    period = ("--every", "month", "--since", "2026-08-01", "--until", "2026-10-01")
    assert ask(demo, *period, query) == ask(demo, *period, grouped) != []
    plan = ask(demo, "--as-of", "2026-09-01", f"explain query plan {query}")
    assert f"_relatives_by_{column}" in str(plan)


def test_many_matches_give_the_same_rows_without_being_looked_up(demo, monkeypatch):
    query = "select key, count(*) from issues join changelog using (item_id) group by 1"
    expected = ask(demo, "--jql", OPEN_BUGS, query)
    monkeypatch.setattr("gadak.query.lens.tables._MAX_LOOKED_UP", 0)
    assert ask(demo, "--jql", OPEN_BUGS, query) == expected != []
    plan = ask(demo, "--jql", OPEN_BUGS, "explain query plan select * from changelog")
    assert "SCAN main.changelog" in str(plan)


@pytest.mark.parametrize(
    ("hide", "lens"),
    [
        ("update boards set sub_query = 'key NOT IN ({0}, {1})'", ("--board", "Payments")),
        (
            "insert into archived_items select item_id, NULL from issues"
            " where key in ('{0}', '{1}')",
            ("--jql", "project = NMB"),
        ),
    ],
)
def test_only_the_listing_leaves_out_finished_work_that_jira_hides(demo, hide, lens):
    query = """select min(key) from issues where project_key = 'NMB'
        group by status_category != 'done'"""
    finished, unfinished = ask(demo, *lens, query)
    demo.rows(hide.format(finished, unfinished))
    shown = set(ask(demo, *lens, "select key from issues"))
    listed = demo.run("jql", "--no-header", "--columns", "key", *(a for a in lens if a != "--jql"))
    assert unfinished not in shown and shown - set(listed.lines) == {finished}
