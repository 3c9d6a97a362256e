"""What `--as-of` answers, refuses and warns of."""

import sqlite3
from contextlib import closing

import pytest

import gadak
from gadak.query.lens.tables import UNCHANGED
from tests.query.lens.test_past_views import LOST, REWOUND


def ask(mirror, as_of, query):
    result = mirror.run("sql", "--no-header", "--as-of", as_of, query)
    assert result.code == 0, result.err
    return [line.split("\t") for line in result.lines]


@pytest.fixture
def story(site, mirror):
    issue = site.create("NMB", "One", at="2026-03-01T00:00Z")
    issue.transition("In Progress", at="2026-03-03T00:00Z").comment("first", at="2026-03-04T00:00Z")
    issue.transition("Done", at="2026-03-09T00:00Z").edit_comment(0, "new", at="2026-03-10T00:00Z")
    mirror.sync()
    return mirror


def test_ages_count_to_the_instant_and_a_change_holds_from_its_own(story):
    assert ask(story, "2026-02-28", "select count(*) from issues") == [["0"]]
    assert ask(story, "2026-03-03", "select status_category from issues") == [["inprogress"]]
    flow = "select age_days, finished_at, julianday(:as_of) - julianday(started_at) from issue_flow"
    assert ask(story, "2026-03-05", flow) == [["2.0", "", "2.0"]]
    spans = ask(story, "2026-03-06", "select seconds / 86400 from status_spans order by entered_at")
    assert spans == [["2.0"], ["3.0"]]


def test_a_comment_edited_later_does_not_show_its_later_text(story):
    query = "select count(*), max(body_text) from comments"
    days = ["2026-03-03", "2026-03-05", "2026-03-10"]
    assert [ask(story, day, query)[0] for day in days] == [["0", ""], ["1", ""], ["1", "new"]]


@pytest.mark.parametrize("shape", ["select * from {}", "select count(*) from main.{}"])
def test_every_table_is_rewound_or_refused_by_name(demo, shape):
    demo.rows("create view mine as select key from issues")
    query = "select name from pragma_table_list where schema = 'main' and type != 'shadow'"
    for table in set(demo.column(query)) - {"sqlite_schema", "sqlite_stat1"}:
        result = demo.run("sql", "--no-header", "--as-of", "1999-01-01", shape.format(table))
        if table in (*REWOUND, "field_values", "standard_issues") and "main." not in shape:
            assert result.code == 0 and (table == "sprints" or not result.out), table
        elif table in UNCHANGED:
            assert result.out == demo.run("sql", "--no-header", shape.format(table)).out
        else:
            assert (result.code, result.out) == (1, ""), table
            assert f"{table} cannot be rewound" in result.err or f"main.{table} is" in result.err


@pytest.mark.parametrize(
    "query",
    [
        "with issues as (select * from main.issues) select key from issues",
        "select count(*) from item_refs",
        "select key from issues where item_id in (select item_id from ITEM_REFS)",
        "select 1 from items_fts where items_fts match 'retry'",
    ],
)
def test_the_present_cannot_be_reached_by_another_way(demo, query):
    with closing(gadak.connect(demo.path, as_of="30d")) as db, pytest.raises(sqlite3.Error):
        db.execute(query)


@pytest.mark.parametrize("spelling", ["{}", "i.{}", '"{}"'])
def test_a_column_without_history_says_why(demo, spelling):
    for column in LOST:
        query = f"select {spelling.format(column)} from issues_full i"
        result = demo.run("sql", "--as-of", "2026-06-01", query)
        assert (result.code, result.out) == (1, "")
        assert f"{column} cannot be rewound: " in result.err


def test_now_gets_a_warning_and_the_other_hints_still_work(demo):
    def said(query):
        return demo.run("sql", "--as-of", "2026-06-01", query).err

    assert ":as_of" in said("select julianday('NOW')")
    assert "Did you mean assignee?" in said("select asignee from issues")
    assert "status_category" in said("select key from issues where status = 'Offen'")
    assert "read-only" in said("drop view issues")
    assert said("select count(*) from issues, json_each(labels)") == ""


@pytest.mark.parametrize(
    "query",
    [
        "select count(*) from issues i left join issues e on e.key = i.epic_key",
        "select i.key, 1 from issues i left join issues e on i.epic_key = e.key limit 9",
        "select 1 from issues left join (select key as k, 1 from issues) on k = epic_key",
        "with e(k) as (select key from issues) select 1 from issues left join e on k = epic_key",
    ],
)
def test_a_join_on_keys_uses_an_index(demo, query):
    plan = [row[-1] for row in ask(demo, "2026-06-01", f"explain query plan {query}")]
    assert [step for step in plan if step.startswith("SCAN")] == [
        "SCAN k USING COVERING INDEX field_values_by_key"
    ]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("select count(*) from issues join item_refs using (item_id)", "item_refs cannot"),
        ("select count(*) from issues natural join pages", "pages cannot"),
        ('select 1 from issues join "main".issues m using (key)', "main.issues is today's"),
        ("select * from items_fts('retry')", "items_fts cannot"),
        ("select key from issues order by rowid", "no rowid"),
        ("select max(c.oid) from comments c", "no rowid"),
        ('select "raw" from issues join comments using (item_id)', "raw cannot"),
        ("-- it's\nselect \"RAW\" from (select * from issues) where key > ''", "raw cannot"),
        ("select body_text from items join comments on item_id = items.id", "body_text cannot"),
        ("select (select max(body_text) from items) from comments", "body_text cannot"),
        ("select 1 votes from issues where votes > 0 and :as_of", "votes cannot"),
        ("select median(1), 1 raw from issues join statuses on raw", "raw cannot"),
    ],
)
def test_a_name_that_sqlite_would_misread_is_refused(demo, query, cause):
    result = demo.run("sql", "--as-of", "2026-06-01", "-", stdin=query)
    assert (result.code, result.out) == (1, "")
    assert cause in result.err


def test_a_query_may_use_refused_names_for_things_of_its_own(story):
    for query in (
        'select count(*) "raw" from issues order by "raw"',
        'select count(*) from (select i.*, c."body_text" from items i, comments c)',
        "with pages as (select distinct sprint_id from issues) select count(*) from pages",
        'select count(*) from issues /* "raw" */ where key != \'"raw"\'',
    ):
        assert ask(story, "2026-03-05", query) == [["1"]]


def test_the_clock_is_found_in_code_and_not_in_text(demo):
    def warned(expression):
        return ":as_of" in demo.run("sql", "--as-of", "2026-06-01", f"select {expression}").err

    assert all(map(warned, ['date("now")', "strftime('%s')", "time()", "CURRENT_TIMESTAMP"]))
    assert not any(map(warned, ["'current_date'", "1 -- 'now'", "strftime('%Y', '2026-01-01')"]))


def test_a_time_that_the_mirror_does_not_reach_gets_a_warning(story, demo):
    def said(mirror, as_of):
        return mirror.run("sql", "--as-of", as_of, "select count(*) from issues").err

    for each in (story, demo):
        each.rows("update sync_state set watermark = '2026-03-11T00:00:00.000Z'")
    assert "reaches only to 2026-03-11T00:00:00.000Z" in said(story, "2026-03-11T01:00")
    assert said(story, "2026-03-10") == said(story, "2026-03-11T00:05") == ""
    assert said(demo, "2026-03-12") == ""


def test_an_issue_appears_once_at_the_instant_of_its_move(site, mirror):
    epic = site.create("NMB", "Epic", type="Epic", at="2026-03-01T00:00Z")
    child = site.create("NMB", "Child", parent=epic, at="2026-03-01T00:00Z")
    child.link("Blocks", epic, at="2026-03-02T00:00Z")
    epic.move("OPS", at="2026-03-05T00:00Z").transition("Done", at="2026-03-06T00:00Z")
    mirror.sync()
    query = """select i.key, parent_key, epic_key, target_key from issues i
        left join links l on l.item_id = i.item_id and direction = 'outward' order by i.item_id"""
    for day, key in (("2026-03-04T23:59:59.999Z", "NMB-1"), ("2026-03-05", "OPS-1")):
        assert ask(mirror, day, query) == [[key, "", "", ""], ["NMB-2", key, key, key]]
        assert ask(mirror, day, "select min(project_key), max(project_key) from issues") == [
            ["NMB", key[:3]]
        ]


@pytest.mark.parametrize(
    "query",
    [
        "select count(*) from field_history where field = 'story_points' and value = 5.0",
        "select count(*) from issues where status_id = 3",
        "select count(*) from issues where key > '' and status_id = 3 and story_points = '3'",
        "select count(*) from issues where priority_rank = '2' and comment_count > '0'",
        "select count(*) from status_spans where status_id = 3",
        "select count(*) from links where id > 10001",
    ],
)
def test_a_column_compares_as_it_does_today(demo, query):
    [[count]] = ask(demo, demo.value("select max(last_sync_at) from sync_state"), query)
    assert int(count) == demo.value(query) > 0


def test_a_new_column_is_refused_until_it_has_a_rule(story):
    story.rows("alter table worklogs add column approved INTEGER")
    result = story.run("sql", "--as-of", "2026-03-05", 'select "approved" from worklogs')
    assert result.code == 1 and "approved cannot be rewound" in result.err


def test_a_field_without_a_known_past_is_null_and_says_so(story):
    story.rows("insert into fields (id, alias) values ('customfield_9', 'rank')")
    story.rows("replace into history_fields values ('rank', 'customfield_9', 'rank', null, 0)")
    story.rows("update issue_rows set custom = json_object('rank', '0|a')")
    query = "select custom ->> 'rank' from issues"
    assert [ask(story, day, query) for day in ("2026-03-09", "2026-03-10")] == [[[""]], [["0|a"]]]
    assert "does not reliably log" in story.run("sql", "--as-of", "2026-03-09", query).err


def test_work_that_was_logged_for_an_earlier_day_appears_when_it_was_entered(site, mirror):
    issue = site.create("NMB", "One", at="2026-03-01T00:00Z").log_work(60, at="2026-03-09T00:00Z")
    issue.worklogs[0].started = issue.created
    mirror.sync()
    days = ["2026-03-08", "2026-03-09"]
    assert [ask(mirror, day, "select count(*) from worklogs") for day in days] == [[["0"]], [["1"]]]


def test_a_query_that_only_shows_keys_scans_the_issues_and_answers_the_same(demo):
    query = "select * from issues_full {} order by item_id"
    plan = ask(demo, "2026-09-01", "explain query plan select i.key, 1 from issues i order by key")
    assert "SCAN i" in [step[-1] for step in plan]
    rows = ask(demo, "2026-09-01", query.format(""))
    assert rows and rows == ask(demo, "2026-09-01", query.format("where key > ''"))
