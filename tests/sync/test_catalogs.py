"""The site's lists change without moving any issue's `updated`."""

import httpx
import pytest

from tests.support.faults import answer
from tests.support.site import reorder


def test_a_status_renamed_or_recategorised_is_followed_without_fetching(site, mirror):
    site.create("NMB", "one").transition("In Review").transition("To Do").transition("In Review")
    mirror.sync()
    status = site.statuses["In Review"]
    status.name, status.category = "Shipped", "done"
    assert mirror.sync()["fetched"] == 0
    row = mirror.issue("NMB-1")
    assert (row["status"], row["status_category"], row["reopen_count"]) == ("Shipped", "done", 1)
    assert row["resolved_at"] == row["status_changed_at"]
    spans = mirror.column("select status from status_spans order by entered_at")
    assert spans == ["To Do", "Shipped", "To Do", "Shipped"]


def test_reordered_priorities_are_followed_without_fetching(site, mirror):
    site.create("NMB", "one", priority="Low")
    site.create("NMB", "two", priority="Highest")
    mirror.sync()
    reorder(site.priorities, "Low")
    assert mirror.sync()["fetched"] == 0
    assert mirror.column("select priority_rank from issues order by key") == [1, 2]


@pytest.mark.parametrize("when", ["daily", "--full", "unknown id"])
def test_versions_and_closed_sprints_are_refreshed(site, mirror, when):
    site.create("NMB", "one", fix_versions="1.0", sprints="S1")
    sprint = site.complete_sprint(site.start_sprint("S1"))
    mirror.sync()
    site.version("NMB", "1.0").name = "One"
    sprint.name = "First"
    query = "select fix_versions, sprint_name from issues where key = 'NMB-1'"
    mirror.sync()
    assert mirror.rows(query) == [('["1.0"]', "S1")]
    if when == "unknown id":
        site.create("NMB", "two", fix_versions="2.0", sprints="S2")
    site.advance(days=when == "daily")
    mirror.sync(*["--full"] * (when == "--full"))
    assert mirror.rows(query) == [('["One"]', "First")]


def test_a_refresh_that_failed_is_made_up_for(site, server, mirror):
    issue = site.create("NMB", "one")
    mirror.sync()
    issue.edit(fix_versions="1.0")
    site.version("NMB", "2.0")
    answer(server, KeyboardInterrupt(), when=lambda r: r.url.path.endswith("/versions"))
    assert mirror.try_sync().code == 130
    server.before = None
    mirror.sync()
    assert mirror.column("select name from versions order by position") == ["1.0", "2.0"]


def test_an_unknown_project_refreshes_the_list(site, mirror):
    site.create("NMB", "one")
    mirror.sync()
    site.create("OPS", "two")
    mirror.sync()
    assert dict(mirror.rows("select key, position from projects")) == {"NMB": 1, "OPS": 2}


def test_durations_in_jql_are_in_the_sites_working_time(site, server, mirror):
    server.time_tracking = {"workingHoursPerDay": 7.5, "workingDaysPerWeek": 4.5}
    site.create("NMB", "A day").log_work(27_000)
    site.create("NMB", "A week").log_work(121_500)
    mirror.sync()
    day, week = (mirror.run("jql", f"timespent = {length}") for length in ("1d", '"1 Week"'))
    assert "A day" in day.out and "A week" in week.out
    assert "working day" not in day.err
    server.time_tracking["workingHoursPerDay"] = 6
    site.advance(days=1)
    mirror.sync()
    assert "A day" in mirror.run("jql", 'timespent = "1d 90m"').out


@pytest.mark.parametrize(
    "reply",
    [
        httpx.Response(403),
        httpx.Response(500),
        httpx.Response(200, json={"timeTrackingEnabled": False}),
    ],
)
@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_unknown_working_day_is_jiras_default_with_a_warning(site, server, mirror, reply):
    site.create("NMB", "A day").log_work(28_800)
    server.before = lambda request: request.url.path.endswith("/3/configuration") and reply
    mirror.sync()
    days, hours = (mirror.run("jql", f"timespent = {length}") for length in ("1d", "8h"))
    assert "A day" in days.out and "lacks the site's working day" in days.err
    assert "A day" in hours.out and "working day" not in hours.err
