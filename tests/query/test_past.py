import sqlite3
from contextlib import closing

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import gadak
from gadak.base import times
from gadak.query.lens_views import UNCHANGED
from gadak.query.past_views import REWOUND
from tests.support.mirror import Mirror
from tests.support.site import Site

LOST = ["updated_at", "description_text", "custom", "raw", "epic_name", "parent_type_id"]
AGES = {"seconds", "age_days"}  # in a stored view they count to the real clock


def tables(path, as_of):
    """Every rewound table at that time, and the same columns of the stored ones."""
    with closing(gadak.connect(path, as_of=as_of)) as db:
        found = {}
        for table in REWOUND:
            names = [column[0] for column in db.execute(f"select * from {table}").description]
            query = f"select {', '.join(n for n in names if n not in AGES)} from {table}"
            found[query] = sorted(db.execute(query), key=repr)
        return found


def stored(mirror, queries):
    return {query: sorted(mirror.rows(query), key=repr) for query in queries}


def ask(mirror, as_of, query):
    result = mirror.run("sql", "--no-header", "--as-of", as_of, query)
    assert result.code == 0, result.err
    return [line.split("\t") for line in result.lines]


def test_as_of_now_equals_the_present_tables(demo):
    past = tables(demo.path, demo.value("select max(last_sync_at) from sync_state"))
    assert all(past.values())
    assert past == stored(demo, past)


def test_a_star_yields_every_column_that_can_be_rewound(demo):
    [header] = demo.run("sql", "--as-of", "1999-01-01", "select * from issues_full").lines
    columns = demo.column("select name from pragma_table_info('issues_full')")
    lost = (*LOST, "votes", "watchers")
    assert header.split("\t") == [name for name in columns if name not in lost]


def of_level(site, level, pick):
    found = [issue for issue in site.issues.values() if issue.type.level == level]
    return found[pick % len(found)]


def next_sprint(site):
    for sprint in site.sprints:
        if sprint.state != "closed":
            return (site.start_sprint if sprint.state == "future" else site.complete_sprint)(sprint)
    return None


def clone(site, issue, pick):
    site.create("NMB", "copy").link("Cloners", issue)


def join_sprint(site, issue, pick):
    open_ones = [sprint for sprint in site.sprints if sprint.state != "closed"]
    issue.edit(sprints=[s for s in issue.sprints if s.state == "closed"] + open_ones[: pick % 2])


STEPS = [
    lambda site, issue, n: site.create("NMB", f"new {n}", parent=of_level(site, 1, n)),
    lambda site, issue, n: site.create(issue.project, "part", type="Sub-task", parent=issue),
    lambda site, issue, n: issue.transition(["To Do", "In Progress", "Done"][n % 3]),
    lambda site, issue, n: issue.transition("Done").transition("To Do").comment(f"back {n}"),
    lambda site, issue, n: issue.comment(f"note {n}"),
    lambda site, issue, n: issue.edit(assignee=[None, "Ana", "Bo"][n % 3], summary=f"title {n}"),
    lambda site, issue, n: issue.edit(priority=str(n % 4 + 1), type=["Bug", "Task"][n % 2]),
    lambda site, issue, n: issue.edit(labels=["a", "b"][: n % 3], story_points=n or None),
    lambda site, issue, n: issue.edit(fix_versions=f"{n % 2}.0", components=f"c{n % 2}"),
    lambda site, issue, n: issue.edit(duedate=f"2027-01-{n + 1:02}" if n else None),
    lambda site, issue, n: issue.edit(parent=of_level(site, 1, n) if n else None),
    lambda site, issue, n: issue.move("OPS" if issue.project.key == "NMB" else "NMB"),
    lambda site, issue, n: (e := of_level(site, 1, n)).move("OPS" if e.key[0] == "N" else "NMB"),
    lambda site, issue, n: next_sprint(site),
    clone,
    join_sprint,
]
stories = st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 5)), min_size=12, max_size=25)


def test_any_instant_equals_a_mirror_synced_then(server, router, tmp_path_factory):
    @settings(max_examples=6, phases=[Phase.generate])
    @given(st.lists(stories, min_size=3, max_size=3))
    def check(chapters):
        folder = tmp_path_factory.mktemp("past")
        site = Site()
        router.route().mock(side_effect=type(server)(site, token=server.token))
        for name in ("one", "two"):
            site.sprint("NMB", name)
            site.create("NMB", name, parent=site.create("NMB", name, type="Epic"))
        then = {}
        for chapter in chapters:
            for step, pick in chapter:
                site.advance(minutes=90)
                step(site, of_level(site, 0, pick), pick)
            then[times.stamp(site.now)] = mirror = Mirror(folder / f"{len(then)}.db", server.url)
            mirror.sync()
        for instant, earlier in then.items():
            past = tables(mirror.path, instant)
            for query, rows in stored(earlier, past).items():
                assert set(past[query]) ^ set(rows) == set(), query

    check()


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
        if table in REWOUND and "main." not in shape:
            assert result == (0, "", "")
        elif table in UNCHANGED:
            assert result.out == demo.run("sql", "--no-header", shape.format(table)).out
        else:
            assert (result.code, result.out) == (1, ""), table
            assert f"{table} cannot be rewound" in result.err or f"main.{table} is" in result.err


@pytest.mark.parametrize(
    "query",
    [
        "with issues as (select * from main.issues) select key from issues",
        "select count(*) from links",
        "select key from issues where item_id in (select item_id from LINKS)",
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


def test_a_join_on_keys_uses_an_index(demo):
    query = "select count(*) from issues i left join issues e on e.key = i.epic_key"
    plan = [row[-1] for row in ask(demo, "2026-06-01", f"explain query plan {query}")]
    assert [step for step in plan if step.startswith("SCAN")] == [
        "SCAN k USING COVERING INDEX field_values_by_key"
    ]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("select count(*) from issues join links using (item_id)", "links cannot"),
        ("select count(*) from issues natural join sprint_issues", "sprint_issues cannot"),
        ('select 1 from issues join "main".issues m using (key)', "main.issues is today's"),
        ("select * from items_fts('retry')", "items_fts cannot"),
        ("select key from issues order by rowid", "no rowid"),
        ("select max(c.oid) from comments c", "no rowid"),
        ('select "custom" from issues join comments using (item_id)', "custom cannot"),
        ("-- it's\nselect \"RAW\" from (select * from issues) where key > ''", "raw cannot"),
        ("select updated_at from issues join comments using (item_id)", "updated_at cannot"),
        ("select (select max(updated_at) from issues) from comments", "updated_at cannot"),
        ("select created_at updated_at from issues where updated_at > :as_of", "updated_at cannot"),
    ],
)
def test_a_name_that_sqlite_would_misread_is_refused(demo, query, cause):
    result = demo.run("sql", "--as-of", "2026-06-01", "-", stdin=query)
    assert (result.code, result.out) == (1, "")
    assert cause in result.err


def test_a_query_may_use_refused_names_for_things_of_its_own(story):
    for query in (
        'select count(*) "updated_at" from issues order by "updated_at"',
        'select count(*) from (select i.*, c."updated_at" from issues i, comments c)',
        "with sprints as (select distinct sprint_id from issues) select count(*) from sprints",
        'select count(*) from issues /* "raw" */ where key != \'"custom"\'',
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
