"""Each kind of row, with its cause and its author, and what a diff cannot know."""

import json

import pytest

from gadak.jql.context import Context

MARCH = ("--since", "2026-03", "--until", "2026-04")
BEFORE, AFTER = "2026-02-01", "2026-04-10"


@pytest.fixture
def diff(site, mirror):
    """Syncs, and gives the rows for March as (key, change, field, before, after, day, author)."""

    def diff(*args):
        site.create("OPS", "So that the mirror reaches past March", at="2026-05-01")
        site.now = site.stamp("2026-05-02")
        mirror.sync()
        result = mirror.run("diff", *MARCH, "--json", *args)
        assert result.code == 0, result.err
        diff.err = result.err
        rows = [json.loads(line) for line in result.lines]
        return [tuple((row | {"at": row["at"][5:10]}).values())[:-1] for row in rows]

    return diff


def test_a_release(site, diff):
    def planned(**fields):
        return site.create("NMB", "Work", at=BEFORE, fix_versions=["1.0"], **fields)

    moved, parked, done, dropped, back = (planned(story_points=3) for _ in range(5))
    late, brief = (site.create("NMB", "Work", at=BEFORE) for _ in range(2))
    back.transition("Done", at="2026-02-20")
    late.edit(fix_versions=["1.0"], at="2026-03-02", by="Ana")
    moved.edit(fix_versions=["2.0"], at="2026-03-03", by="Bo")
    moved.edit(story_points=8, at="2026-03-04").transition("Done", at="2026-03-04")  # too late
    parked.edit(fix_versions=[], at="2026-03-05", by="Bo")
    parked.edit(fix_versions=["2.0"], at="2026-03-06")
    brief.edit(fix_versions=["1.0"], at="2026-03-07T10:00:00Z")
    brief.edit(fix_versions=[], at="2026-03-07T10:00:01Z", by="Cy")
    done.edit(story_points=5, at="2026-03-08").edit(story_points=8, at="2026-03-09", by="Cy")
    done.transition("Done", at="2026-03-10", by="Ana").transition("To Do", at=AFTER)
    dropped.edit(story_points=1, at="2026-03-11").edit(story_points=3, at="2026-03-12")
    dropped.transition("Closed", resolution="Duplicate", at="2026-03-13", by="Bo")
    back.edit(fix_versions=[], at="2026-03-14").edit(fix_versions=["1.0"], at="2026-03-15")
    back.transition("To Do", at="2026-03-16", by="Cy")
    assert diff("--version", "1.0") == [
        (late.key, "added", "fix_versions", "[]", '["1.0"]', "03-02", "Ana"),
        (moved.key, "removed", "fix_versions", '["1.0"]', '["2.0"]', "03-03", "Bo"),
        (parked.key, "removed", "fix_versions", '["1.0"]', '["2.0"]', "03-05", "Bo"),
        (brief.key, "came_and_went", "fix_versions", '["1.0"]', "[]", "03-07", "Cy"),
        (done.key, "finished", "status", "To Do", "Done", "03-10", "Ana"),
        (dropped.key, "discarded", "status", "To Do", "Closed", "03-13", "Bo"),
        (back.key, "reopened", "status", "Done", "To Do", "03-16", "Cy"),
        (done.key, "changed", "story_points", "3.0", "8.0", "03-09", "Cy"),
    ]
    assert diff.err.splitlines()[-1] == (
        "5 at the start + 1 added - 2 removed = 4 at the end; 1 came and went, 1 finished,"
        " 1 discarded, 1 reopened, 1 changed."
    )


def test_work_leaves_the_unreleased_versions_on_the_day_of_its_release(site, diff, monkeypatch):
    early, late, brief = (site.create("NMB", "Work", at=BEFORE) for _ in range(3))
    early.edit(fix_versions=["1.0"], at="2026-02-02")
    brief.edit(fix_versions=["1.0"], at="2026-03-09T12:00:00Z", by="Ana")
    for minute in range(10, 60):
        late.edit(fix_versions=["2.0"] if minute % 2 else [], at=f"2026-03-20T12:{minute}:00Z")
    late.edit(fix_versions=["1.0"], at="2026-03-21T12:00:00Z")
    site.release("NMB", "1.0", at="2026-03-11T12:00:00Z")
    compiled, begin = [], Context.at
    monkeypatch.setattr(Context, "at", lambda *args: compiled.append(args) or begin(*args))
    found = diff("--jql", "fixVersion in unreleasedVersions()")
    assert [(row[0], row[1], row[5]) for row in found] == [
        (early.key, "removed", "03-11"),
        (brief.key, "came_and_went", "03-11"),
        (late.key, "came_and_went", "03-21"),
    ]
    assert len(compiled) < 50  # about once a day, not at each edit


def test_a_move_through_an_ancestor_names_the_ancestor(site, diff):
    epic = site.create("NMB", "Epic", type="Epic", at=BEFORE)
    story = site.create("NMB", "Story", at=BEFORE)
    part = site.create("NMB", "Part", type="Sub-task", parent=story, at=BEFORE)
    story.edit(parent=epic, at="2026-03-02").edit(parent=None, at="2026-03-03", by="Bo")
    assert diff("--under", epic.key) == [
        (story.key, "came_and_went", "parent_key", epic.key, None, "03-03", "Bo"),
        (part.key, "came_and_went", f"parent_key of {story.key}", epic.key, None, "03-03", "Bo"),
    ]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_fields_go_by_any_name_and_lists_by_their_members(site, diff):
    site.add_field("Risk Level", "select")
    issue = site.create("NMB", "Work", at=BEFORE, labels=["a", "b"], story_points=1)
    issue.edit(labels=["c"], story_points=2, at="2026-03-02")
    issue.edit(labels=["b", "a"], risk_level="High", duedate="2026-06-01", at="2026-03-03", by="Bo")
    assert diff("--project", "nmb", "--fields", "Risk Level, DUE,labels") == [
        (issue.key, "changed", "duedate", None, "2026-06-01", "03-03", "Bo"),
        (issue.key, "changed", "risk_level", None, "High", "03-03", "Bo"),
    ]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_without_history_a_finish_has_no_author_and_a_warning_names_the_gap(site, diff):
    issue = site.create("NMB", "Came from another tool", at=BEFORE)
    issue.transition("Done", at="2026-03-02").history.clear()
    assert diff("--project", "NMB") == [
        (issue.key, "finished", "status", None, "Done", "03-02", None)
    ]
    assert "history of 1 issue that may have changed" in diff.err


def test_finishes_are_those_of_the_metrics(demo):
    period = ("--since", "2026-Q3", "--as-of", "2026-Q4", "--level", "all")
    changes = [line.split("\t")[1] for line in demo.run("diff", *period).lines]
    figures = demo.run("metric", "throughput,discarded", *period, "--json").json
    assert changes.count("finished") == figures["throughput"] > 0
    assert changes.count("discarded") == figures["discarded"] > 0


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        ([], 2, "such as --since 2w"),
        (["--since", "2026-05", "--until", "2026-04"], 2, "--since must be before --until"),
        ([*MARCH, "--fields", "asignee"], 2, "Did you mean assignee?"),
        ([*MARCH, "--fields", "votes"], 2, "no history of votes"),
        ([*MARCH, "--fields", "rank"], 2, "no history of rank"),
        ([*MARCH, "--jql", "text ~ refund"], 1, "only its present value"),
        ([*MARCH, "--version", "2.7", "--fail-if-any"], 3, "at the start"),
        ([*MARCH, "--version", "2.13", "--fail-if-any"], 0, "No issue matched Version 2.13"),
    ],
)
def test_messages_and_exit_codes(demo, args, code, message):
    result = demo.run("diff", *args)
    assert result.code == code and message in result.err
