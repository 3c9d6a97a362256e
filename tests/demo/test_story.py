import os
import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from statistics import median

import pytest

from gadak.demo.render import history_of
from gadak.demo.story import build_site

TODAY = date(2026, 8, 4)
DONE = {"10001", "6"}


@pytest.fixture(scope="module")
def site():
    return build_site(TODAY)


def moves(issue):
    return [
        (entry.at, change.old.id, change.new.id)
        for entry in history_of(issue)
        for change in entry.changes
        if change.field_id == "status"
    ]


def reopens(issue):
    return [at for at, old, new in moves(issue) if old in DONE and new not in DONE]


def is_open(issue):
    return issue.status.id not in DONE


def blocked_by(issue):
    links = [link for link in issue.links if link.type.name == "Blocks"]
    return [link.source for link in links if link.target is issue and is_open(link.source)]


def depth(issue):
    return max((1 + depth(blocker) for blocker in blocked_by(issue)), default=0)


def test_history_is_in_order_and_ends_before_today(site):
    assert site.now == datetime(2026, 8, 4, tzinfo=UTC)
    for issue in site.issues.values():
        times = [issue.created, *(entry.at for entry in issue.history), issue.updated, site.now]
        assert times == sorted(times)
        assert issue.created.weekday() < 5


@pytest.mark.parametrize("issues", [1, 30, 500, 777])
def test_size_is_as_asked(issues):
    assert len(build_site(TODAY, issues=issues).issues) == issues


def test_story_is_the_same_on_any_day(site):
    def outline(site):
        return [(i.key, i.summary, i.status.id, len(i.history)) for i in site.issues.values()]

    assert outline(build_site(date(2028, 2, 27))) == outline(site)


def test_story_does_not_depend_on_the_hash_seed():
    code = (
        "import datetime, gadak.demo.story as story\n"
        "for i in story.build_site(datetime.date(2026, 8, 4), issues=100).issues.values():\n"
        "    print(ascii((i.key, i.summary, i.labels, i.updated)))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second


def test_reopens_come_with_a_reason(site):
    reopened = [issue for issue in site.issues.values() if reopens(issue)]
    assert 30 <= len(reopened) <= 50
    assert {len(reopens(issue)) for issue in reopened} == {1, 2, 3}
    assert sum(map(is_open, reopened)) >= 3
    assert sum(issue.parent is not None for issue in reopened) >= 5
    for issue in reopened:
        reason = next(c for c in issue.comments if c.created >= reopens(issue)[-1])
        assert reason.author.groups == ["quality"]


def test_parents_finish_after_their_children(site):
    parents = [issue for issue in site.issues.values() if issue.children]
    for parent in parents:
        if not is_open(parent):
            assert all(child.resolved <= parent.resolved for child in parent.children)
    assert sum(is_open(parent) and parent.type.level == 1 for parent in parents) >= 3


def test_one_sprint_is_running_and_one_release_is_ahead(site):
    states = Counter(sprint.state for sprint in site.sprints)
    assert states == {"closed": 37, "active": 1, "future": 1}
    assert {s for issue in site.issues.values() for s in issue.sprints} == set(site.sprints)
    [ahead] = [version for version in site.projects["NMB"].versions if not version.released]
    assert ahead.release_date > TODAY


def test_there_is_something_to_find(site):
    issues = list(site.issues.values())
    waiting = list(filter(is_open, issues))
    assert max(map(depth, waiting)) >= 3
    assert sum(bool(issue.duedate and issue.duedate < TODAY) for issue in waiting) >= 2
    working = [issue for issue in waiting if issue.status.category == "indeterminate"]
    assert sum((site.now - moves(issue)[-1][0]).days > 14 for issue in working) >= 5
    assert {link.type for issue in issues for link in issue.links} == set(site.link_types)
    text = " ".join(f"{issue.summary} {issue.description}" for issue in issues)
    assert all(word in text for word in ("idempotency", "retries", "retrying", "간편결제가"))


def changes(issue, field):
    return [(e.at, c) for e in history_of(issue) for c in e.changes if c.field_id == field]


def test_plans_change(site):
    issues = site.issues.values()
    assert sum(len(changes(issue, "duedate")) > 1 for issue in issues) >= 10
    holders = [{change.new.id for _, change in changes(issue, "assignee")} for issue in issues]
    assert sum(len(people) >= 3 for people in holders) >= 5
    [running] = [sprint for sprint in site.sprints if sprint.state == "active"]
    week_ago = site.now - timedelta(days=8)
    assert 2 <= sum(running in i.sprints and i.created > week_ago for i in issues) <= 3


@pytest.mark.parametrize(("project", "hours"), [("SUP", 8), ("NMB", 48), ("APP", 48)])
def test_reporters_hear_back_soon(site, project, hours):
    waits = []
    for issue in site.issues.values():
        answers = [c.created for c in issue.comments if c.author is not issue.reporter]
        if answers and issue.project.key == project:
            waits.append(min(answers) - issue.created)
    assert timedelta(hours=1) < median(waits) < timedelta(hours=hours)
