"""The past of each table equals the table of a mirror that was synced then."""

import json
import sqlite3
from contextlib import closing
from itertools import zip_longest

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import gadak
from gadak.base import times
from tests.support import custom_fields
from tests.support.mirror import Mirror
from tests.support.site import Issue, Site

REWOUND = [
    *("issues", "issues_full", "comments", "changelog", "field_history", "derived_history"),
    *("status_spans", "issue_flow", "links", "link_history", "worklogs", "attachments"),
    *("issue_keys", "items", "sprints", "epic_history", "archived_items"),
    *("sprint_history", "sprint_issues", "sprint_days", "blocked_history", "blocked_spans"),
    *("sla_cycles", "slas", "activity", "ancestors", "sprint_work"),
]
LOST = ["description_text", "raw", "parent_type_id", "votes", "watchers"]
NOT_COMPARED = {
    *("issue_flow.age_days", "issue_flow.blocked_days"),  # today, these count to the real clock
    *("status_spans.seconds", "blocked_spans.seconds"),
    # These depend on when and how an issue was fetched.
    *("items.rowid", "items.synced_at", "changelog.field_id", "changelog.field_name"),
    *("links.id", "link_history.link_id"),  # Jira forgets the id of a link that is removed
}
# Other sources have no past, and nothing says when a future sprint was planned.
COMPARED_ROWS = {"items": "kind = 'issue'", "sprints": "state != 'future'"}
# Today, a running sprint has days up to the real clock.
COMPARED_ROWS["sprint_days"] = "sprint_id in (select id from sprints where state = 'closed')"
_compared = {}  # each table's compared columns, kept because a view of the past is slow to compile


def comparable(rows):
    """The rows in a fixed order, and with the keys of `custom` in one too."""

    def cell(value):
        is_object = isinstance(value, str) and value.startswith('{"')
        return json.dumps(json.loads(value), sort_keys=True) if is_object else value

    return sorted((tuple(map(cell, row)) for row in rows), key=repr)


def tables(path, as_of):
    """Every rewound table at that time, by a query that the stored tables can answer too."""
    with closing(gadak.connect(path, as_of=as_of)) as db:
        found = {}
        for table in REWOUND:
            if table not in _compared:
                names = [column[0] for column in db.execute(f"select * from {table}").description]
                kept = (name for name in names if f"{table}.{name}" not in NOT_COMPARED)
                _compared[table] = ", ".join(kept)
            rows = COMPARED_ROWS.get(table, "true")
            query = f"select {_compared[table]} from {table} where {rows}"
            found[query] = comparable(db.execute(query))
        return found


def assert_equal(past, mirror):
    with closing(sqlite3.connect(mirror.path)) as db:
        expected = {query: comparable(db.execute(query)) for query in past}
    for query, rows in past.items():
        for row, other in zip_longest(rows, expected[query], fillvalue=()):
            cells = [pair for pair in zip_longest(row, other) if pair[0] != pair[1]]
            assert not cells, f"{query.partition(' from ')[2]}, {row[:3]}: {cells}"


def test_as_of_now_equals_the_present_tables(demo):
    past = tables(demo.path, demo.value("select max(last_sync_at) from sync_state"))
    assert all(rows for query, rows in past.items() if "archived_items" not in query)
    assert_equal(past, demo)


def test_a_star_yields_every_column_that_can_be_rewound(demo):
    [header] = demo.run("sql", "--as-of", "1999-01-01", "select * from issues_full").lines
    columns = demo.column("select name from pragma_table_info('issues_full')")
    assert sorted(header.split("\t")) == sorted(name for name in columns if name not in LOST)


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


def toggle_link(site, issue, pick):
    other, kind = of_level(site, 0, pick + 1), ["Blocks", "Duplicate"][pick % 2]
    if other is issue:
        return
    if any(link.type.name == kind and other in (link.source, link.target) for link in issue.links):
        issue.unlink(kind, other)
    else:
        issue.link(kind, other)


# A value for each kind of custom field that the invented site has, from a number above 0.
VALUES = {
    "text": lambda n: ["7", "true", "[1]", 'a "b"', "한글"][n - 1],
    "textarea": lambda n: f"line one\nline {n}",
    "number": lambda n: n * 1.5,
    "date": lambda n: f"2027-02-{n:02}",
    "user": lambda n: ["Ana", "Bo"][n % 2],
    "select": lambda n: f"Option, {n}",
    "checkboxes": lambda n: ["a, b", "c", "d"][: n % 3 + 1],
}
KINDS = [*VALUES, *custom_fields.KINDS]


def set_custom_fields(server, issue, pick):
    """Change every kind of field. One in six is emptied."""
    for offset, kind in enumerate(KINDS):
        number = (pick + offset) % 6
        if kind in VALUES:
            issue.edit(**{f"my_{kind}": VALUES[kind](number) if number else None})
        else:
            custom_fields.set_field(server, issue, kind, number)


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
    lambda site, issue, n: issue.edit(original_estimate=n * 3600 or None).log_work(60 * n + 60),
    lambda site, issue, n: issue.attach(f"log{n}.txt"),
    toggle_link,
    toggle_link,
    clone,
    join_sprint,
]
stories = st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 5)), min_size=12, max_size=25)


def test_any_instant_equals_a_mirror_synced_then(server, router, tmp_path_factory, monkeypatch):
    custom_fields.teach_the_site(monkeypatch)
    record = Issue._record

    def record_only_changes(issue, at, by, made):
        # As in Jira, an edit that changes nothing leaves `updated` alone.
        commented = issue.comments and issue.comments[-1].created == at
        return record(issue, at, by, made) if made or commented else issue

    monkeypatch.setattr(Issue, "_record", record_only_changes)

    @settings(max_examples=3, phases=[Phase.generate])
    @given(st.lists(stories, min_size=3, max_size=3))
    def check(chapters):
        folder = tmp_path_factory.mktemp("past")
        site = Site()
        jira = type(server)(site, token=server.token)
        router.route().mock(side_effect=jira)
        for kind in KINDS:
            site.add_field(f"My {kind}", kind)
        for name in ("one", "two"):
            site.sprint("NMB", name)
            story = site.create("NMB", name, parent=site.create("NMB", name, type="Epic"))
            story.edit(my_checkboxes="a, b")  # alone once, or no one can tell where this name ends
        then = {}
        for chapter in chapters:
            for step, pick in chapter:
                site.advance(minutes=90)
                step(site, of_level(site, 0, pick), pick)
            for _, pick in chapter[:2]:
                set_custom_fields(jira, of_level(site, 0, pick % 2), pick)
            then[times.stamp(site.now)] = mirror = Mirror(folder / f"{len(then)}.db", server.url)
            mirror.sync()
        for instant, earlier in then.items():
            assert_equal(tables(mirror.path, instant), earlier)

    check()


@pytest.mark.parametrize("lens", [(), ("--jql", "project = NMB")])
@pytest.mark.parametrize("table", ["issues", "issues_full"])
def test_a_star_gives_the_columns_in_todays_order(demo, lens, table):
    [header] = demo.run("sql", *lens, "--as-of", "1999-01-01", f"select * from {table}").lines
    today = demo.column("select name from pragma_table_info(?)", table)
    lost = {"description_text", "raw", "parent_type_id", "votes", "watchers"}
    assert header.split() == [name for name in today if name not in lost]
