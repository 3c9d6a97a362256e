"""Whole exports of made-up issues. The clock starts at 18:00 on 31 December in UTC-6."""

import random
from datetime import timedelta

import pytest

from gadak.demo.site import Side
from tests.support.imhotep import export, parse, write_definitions

WINDOW = "2025-12-31", "2026-01-03"
one_dialect = pytest.mark.parametrize("dialect", ["datacenter"])


def at(second):
    return f"2026-01-01T12:00:{second:06.3f}"


def synced(mirror):
    mirror.sync()
    return export(mirror, *WINDOW)


def test_durations_and_the_order_of_actions(site, mirror):
    """Each comment has a row and is counted, and a fraction of a second is dropped only once."""
    issue = site.create("A", "One", at=at(0)).comment("a", at=at(1.6))
    issue.transition("In Progress", at=at(3.2)).comment("b", at=at(3.2)).comment("c", at=at(4.8))
    issue.comment("d", at=at(6.4)).transition("Done", at=at(8))
    site.create("A", "Imported", at=at(10)).comment("old", at=at(4.5))
    actions, issues = synced(mirror)
    columns = "action", "prevstatus", "issueage", "timeinstate", "timesinceaction"
    assert actions.of("A-1").cells(*columns) == [
        ("create", "", "0", "0", "0"),
        ("comment", "", "1", "1", "1"),
        ("update", "To Do", "3", "3", "3"),
        ("comment", "To Do", "3", "0", "0"),
        ("comment", "To Do", "4", "1", "1"),
        ("comment", "To Do", "6", "3", "1"),
        ("update", "In Progress", "8", "4", "4"),
    ]
    assert actions.of("A-2").cells("action", "issueage") == [("create", "0"), ("comment", "-5")]
    columns = "comments", "totaltime_in_progress", "timetofirst_done", "totaltime_done"
    assert issues.of("A-1").cells(*columns) == [("4", "4", "8", str(42 * 3600 - 8))]


def test_fields_over_time(site, mirror):
    """A cleared estimate, a due date, a renamed version, a move, an unlogged change, a deletion."""
    site.create("A", "One", original_estimate=60).edit(original_estimate=None).log_work(30)
    site.create("A", "Two", duedate="2026-03-01").edit(duedate="2026-03-02")
    site.create("A", "Three", components=["x"]).edit(components=["y"], fix_versions=["1"])
    site.version("A", "1").name = "one"
    site.create("A", 'a\tb\r\n"c"\\').move("B")
    site.create("A", "Five").edit(priority="High").priority = site.priorities["Low"]
    site.create("A", "Six").delete()
    actions, issues = synced(mirror)
    tracked = actions.of("A-1").cells("originalestimate", "remainingestimate", "timespent")
    assert tracked == [("60", "60", "0"), ("0", "60", "0"), ("0", "30", "30")]
    due = actions.of("A-2").cells("duedate", "int duedate_time")
    assert due == [("2026-03-01", "1772431200"), ("2026-03-02", "1772517600")]
    assert actions.of("A-3").cells("components*|", "fixversion*|") == [("x", ""), ("y", "1")]
    assert actions.of("A-4").column("allissuekeys*") == ["A-4", "A-4 B-1"]
    assert issues.of("A-4").column("summary") == ['a\\tb\\r\\n"c"\\']
    assert actions.of("A-5").column("priority") == ["Medium", "High"]
    assert issues.of("A-5").column("priority") == ["High"]
    assert sorted(issues.column("issuekey")) == ["A-1", "A-2", "A-3", "A-5", "B-1"]


def test_people(site, mirror, dialect, configure):
    configure("[export]\ngroups = true")
    ana = site.user("Ana", groups=["qa", "dev"])
    site.create("A", "One", by=ana).edit(assignee=ana).comment("a").comments[0].author = None
    ana.name = "Ana Lee"
    actions, _ = synced(mirror)
    cells = "Ana Lee", ana.id if dialect == "cloud" else "ana", "dev|qa"
    actors = actions.cells("actor", "actorusername", "actorgroups*|")
    assert (actors[0], actors[2]) == (cells, ("No User", "nouser", ""))
    assignees = actions.cells("assignee", "assigneeusername", "assigneegroups*|")
    assert assignees == [("", "", ""), cells, cells]


def test_a_history_longer_than_a_page(site, mirror):
    issue = site.create("A", "0")
    for number in range(1, 106):
        issue.edit(summary=str(number)).comment("a")
    actions, issues = synced(mirror)
    assert actions.column("summary") == ["0", *(str(n // 2) for n in range(2, 212))]
    assert issues.column("comments") == ["105"]


@pytest.mark.parametrize("site", ["ko"], indirect=True)
def test_a_korean_site(site, mirror):
    """Headers are legal, and the closed status and the links are found without English names."""
    site.create("A", "하나", status="Closed").link("Blocks", site.create("A_B", "둘"))
    _, issues = synced(mirror)
    [row] = issues.of("A-1").rows
    assert (row["closedate"], row["status"]) == ("20251231", "닫힘")
    assert [v for h, v in row.items() if h.startswith("link") and v] == ["A_B-1", "A_B-1"]
    assert sum(header.startswith("totaltime_") for header in row) == 7


@one_dialect
def test_status_time_follows_the_id_or_else_the_name(site, mirror):
    for _ in range(2):
        issue = site.create("A", "One", at=at(0)).transition("In Progress", at=at(5))
        issue.transition("Done", at=at(7))
    issue.history[0].changes[0].old = Side(None, "To Do")
    site.statuses["In Progress"].name = "Doing"
    _, issues = synced(mirror)
    assert issues.cells("totaltime_to_do", "totaltime_doing") == [("5", "2")] * 2


@one_dialect
def test_a_renamed_status_shows_under_its_new_name_without_a_refetch(site, mirror):
    site.create("A", "One", at="2025-12-31T12:00")
    mirror.sync()
    mirror.rows("update statuses set name = 'Ready' where name = 'To Do'")
    assert export(mirror, *WINDOW)[1].column("status") == ["Ready"]


@one_dialect
def test_first_and_last_entry_into_a_status(site, mirror):
    issue = site.create("A", "One", at=at(0)).transition("In Progress", at=at(5))
    issue.transition("To Do", at=at(7)).transition("In Progress", at=at(20))
    issue.transition("Done", at=at(23))
    _, issues = synced(mirror)
    times = "timetofirst_{}", "timetolast_{}", "totaltime_{}"
    assert issues.cells(*(time.format("in_progress") for time in times)) == [("5", "20", "5")]
    assert issues.cells(*(time.format("to_do") for time in times)) == [("0", "7", "18")]


@one_dialect
def test_lead_time_needs_a_listed_type_and_a_listed_resolution(site, mirror, configure):
    configure(
        '[export]\nlead_time_types = "Bug"\nlead_time_resolutions = "done"\n'
        'lead_time_statuses = "In Progress"'
    )
    for issue_type, resolution in [("Bug", "Done"), ("Bug", "Duplicate"), ("Task", "Done")]:
        issue = site.create("A", "One", type=issue_type, at=at(0))
        issue.transition("In Progress", at=at(5))
        issue.transition("Done", resolution=resolution, at=at(12))
    site.create("A", "Open", type="Bug", at=at(0)).transition("In Progress", at=at(5))
    _, issues = synced(mirror)
    lead_times = dict(issues.cells("issuekey", "deliveryleadtime"))
    assert lead_times == {"A-1": "7", "A-2": "0", "A-3": "0", "A-4": "0"}


@one_dialect
@pytest.mark.parametrize(
    ("settings", "flags", "keys"),
    [
        ('exclude_projects = "B"', (), ["A-1", "C-1"]),
        ('projects = "A, B"\nexclude_projects = "A"', (), ["B-1"]),
        ('exclude_projects = "B"', ("--project", "B"), ["B-1"]),
    ],
)
def test_choice_of_projects(site, mirror, configure, settings, flags, keys):
    for project in "ABC":
        site.create(project, "One")
    mirror.sync()
    configure(f"[export]\n{settings}")
    for table in export(mirror, *WINDOW, *flags):
        assert sorted(table.column("issuekey")) == keys


@one_dialect
def test_a_time_in_the_year_1_costs_only_its_day(site, mirror):
    site.create("A", "Old", status="Closed")
    site.create("A", "Ordinary")
    mirror.sync()
    first_instant = "0001-01-01T00:00:00.000Z"
    mirror.rows("update items set created_at = ? where key = 'A-1'", first_instant)
    result = mirror.run("export", "tsv", "-e", WINDOW[1], "--only", "issues", "--out", "-")
    assert f"A-1 has the time {first_instant}, which is out of range" in result.err
    issues = parse(result.out.encode())
    columns = "createdate", "createdatetime", "createtimestamp", "closedate", "lastupdated"
    assert issues.of("A-1").cells(*columns) == [("0", "", "-62135596800000", "0", "0")]
    assert issues.of("A-2").column("createdate") == ["20251231"]


@one_dialect
def test_links(site, mirror):
    """A renamed link type, a moved or deleted target, and links that the changelog lacks."""
    far = site.create("F", "Far")
    renamed, moved, unlogged, late, orphan = (site.create("A", "Near") for _ in range(5))
    renamed.link("Cloners", far)
    site.link_types["Cloners"].outward = "copies"
    mover = site.create("M", "Moves")
    moved.link("Blocks", mover)
    moved.unlink("Blocks", mover.move("N"))
    unlogged.link("Blocks", mover).history.clear()
    unlogged.link("Blocks", far).unlink("Blocks", mover)
    doomed = site.create("F", "Doomed")
    orphan.link("Relates", far).history.clear()
    orphan.link("Blocks", doomed)
    doomed.delete()
    late.link("Blocks", far, at="2026-02-01").updated = late.created
    actions, issues = synced(mirror)
    assert actions.of("A-1").column("link_copies*") == ["", "F-1"]
    assert actions.of("A-2").column("link_blocks*") == ["", "M-1", ""]
    assert actions.of("A-3").column("link_blocks*") == ["N-1", "N-1 F-1", "F-1"]
    assert issues.of("A-4").column("links*") == [""]
    assert actions.of("A-5").column("links*") == ["F-1", "F-1 F-2"]
    assert issues.of("A-5").column("links*") == ["F-1"]


def test_custom_columns_and_truncation(site, mirror, home, configure):
    fields = [
        ("Epic Link", "10014", "epic", {}),
        ("Story Points", "10028", "int points", {}),
        ("Sprint", "10020", "sprints*|", {"separator": "|"}),
        ("Team", [site.add_field("Squad").id, site.add_field("Team").id], "team", {}),
    ]
    fields[-1][-1]["alternatenames"] = "Squad"
    definitions = [
        {"name": name, "customfieldid": ids, "imhotepfieldname": header, **options}
        for name, ids, header, options in fields
    ]
    configure(f"[export]\nmax_length = 20\n{write_definitions(home, *definitions)}")
    epic = site.create("A", "Epic", type="Epic")
    story = site.create("A", "S" * 30, parent=epic, story_points=5, sprints=["a, b"], team="x\ty")
    site.create("A", "Changed", squad="red").edit(
        parent=epic, story_points=3, sprints=["c", "d"], squad=None, team="blue"
    )
    site.create("A", "Part", type="Sub-task").edit(parent=story)
    story.transition("In Progress").transition("Done")
    actions, issues = synced(mirror)
    columns = [header for _, _, header, _ in fields]
    assert issues.of("A-2").cells(*columns) == [("A-1", "5", "a, b", "x<tab>y")]
    assert actions.of("A-3").cells(*columns) == [("", "", "", "red"), ("A-1", "3", "c|d", "blue")]
    assert actions.of("A-4").column("epic") == ["", ""]
    assert issues.of("A-2").cells("statushistory*|", "summary") == [("To Do|<TRUNCATED>", "S" * 30)]


@one_dialect
def test_a_window_in_parts_has_the_rows_of_the_whole(site, mirror):
    """Random actions, some before creation, on a midnight, or unknown to `updated`."""
    dice, first = random.Random(1), site.now + timedelta(hours=6)

    def when():
        return first + timedelta(hours=6 * dice.randrange(16))

    issues = [site.create("A", "One", at=when()) for _ in range(20)]
    for issue in issues:
        issue.comment("a", at=when()).edit(labels=["x"], at=when())
        issue.transition(dice.choice(["Done", "Closed"]), at=when())
        issue.link("Blocks", dice.choice([i for i in issues if i is not issue]), at=when())
    for issue in issues[::2]:
        issue.updated = issue.created
    mirror.sync()
    whole, snapshot = export(mirror, "2026-01-01", "2026-01-05")
    assert len(whole.rows) == 20 * 6
    for cut in ("2026-01-02", "2026-01-03", "2026-01-04"):
        before, _ = export(mirror, "2026-01-01", cut)
        after, last = export(mirror, cut, "2026-01-05")
        assert (before.rows + after.rows, last) == (whole.rows, snapshot)
