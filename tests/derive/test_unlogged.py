"""Done issues whose changelog does not say when they were finished."""

import pytest

from tests.derive.payloads import (
    CLOSED,
    CREATED,
    DOING,
    NEW,
    RESOLVED,
    UPDATED,
    at,
    change,
    derive,
    payload,
    spans,
)
from tests.support.written import caveats, write

FIXED = {"id": "1", "name": "Fixed"}
STARTED = [change(20, "status", NEW, DOING)]
TIDIED = [change(40, "status", RESOLVED, CLOSED)]
REOPENED = [change(20, "status", NEW, CLOSED), change(25, "status", CLOSED, NEW)]


@pytest.mark.parametrize(
    ("moves", "resolved", "category_changed", "finished"),
    [
        ([], 30, 35, 30),
        ([], None, 35, 35),
        ([], None, None, None),
        ([], 5, None, CREATED),
        (STARTED, 30, None, 30),
        (STARTED, None, None, None),
        (REOPENED, 20, 35, 35),
        (REOPENED, 20, None, None),
        (TIDIED, 30, None, 30),
        (TIDIED, 41, 30, 30),
        (TIDIED, 41, None, 40),
        (TIDIED, None, None, None),
        ([change(20, "status", NEW, CLOSED)], 30, 35, 20),
    ],
)
def test_the_finish_is_the_first_of_jiras_dates_that_fits_the_changelog(
    moves, resolved, category_changed, finished
):
    dates = {"resolutiondate": resolved, "statuscategorychangedate": category_changed}
    derived = derive(CLOSED, moves, **{name: at(n) for name, n in dates.items() if n})
    assert derived.derived_history[-1][2].finished_at == (finished and at(finished))


def test_before_the_finish_the_status_is_unknown_and_there_is_no_resolution(tmp_path):
    mirror = write(tmp_path / "m.db", payload(CLOSED, resolution=FIXED, resolutiondate=at(30)))
    history = "select valid_from, value, known from field_history where field = ? order by 1"
    assert mirror.rows(history, "status") == [(at(CREATED), None, 0), (at(30), "Closed", 1)]
    assert mirror.rows(history, "resolution") == [(at(CREATED), None, 1), (at(30), "Fixed", 1)]
    assert mirror.column("select status_category from status_spans order by entered_at") == [
        "unknown",
        "done",
    ]
    issue = mirror.issue("NMB-1")
    assert (issue["resolution_date"], issue["resolved_at"]) == (at(30), None)
    query = "select status_category, resolution, resolution_date from issues"
    answers = [mirror.run("sql", "--no-header", "--as-of", at(n), query).lines for n in (29, 30)]
    assert answers == [["unknown\t\t"], [f"done\tFixed\t{at(30)}"]]
    assert "1 issue" in caveats(mirror)["no_history"]


def test_with_no_date_it_is_known_to_be_done_only_since_its_last_update():
    assert [row[0::2] for row in spans(derive(CLOSED), "status")] == [
        (at(CREATED), None),
        (at(UPDATED), "Closed"),
    ]


def test_an_issue_that_was_created_as_done_is_no_cause_for_doubt():
    derived = derive(CLOSED, resolution=FIXED, resolutiondate="2026-01-01T00:10:00.200Z")
    assert derived.derived_history[-1][2].finished_at == at(CREATED)
    assert spans(derived, "resolution") == [(at(CREATED), None, "Fixed", "1")]
    assert derived.caveats == set()


def test_the_resolution_date_follows_the_resolution():
    fixed = ("1", "Fixed")
    sides = [(20, None, fixed), (25, fixed, None), (30, None, fixed)]
    changes = [change(minute, "resolution", old, new) for minute, old, new in sides]
    derived = derive(NEW, changes, resolution=FIXED, resolutiondate=at(30))
    assert [row[2] for row in spans(derived, "resolution_date")] == [None, at(20), None, at(30)]
    assert derived.caveats == {("resolved_but_not_done", NEW)}


@pytest.mark.parametrize(("category_changed", "started"), [(30, 30), (CREATED, CREATED)])
def test_work_with_no_logged_move_started_when_its_category_changed(category_changed, started):
    derived = derive(DOING, statuscategorychangedate=at(category_changed))
    assert derived.derived_history[-1][2].started_at == at(started)
    assert derived.caveats == (set() if started == CREATED else {("no_history", "")})
