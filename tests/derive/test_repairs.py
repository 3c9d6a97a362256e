"""Changelogs with ties, missing ids and moves that lead nowhere."""

from itertools import pairwise, permutations

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import gadak
from tests.derive.payloads import (
    CATEGORIES,
    CLOSED,
    CREATED,
    DOING,
    NAMES,
    NEW,
    RESOLVED,
    at,
    change,
    derive,
    payload,
    spans,
)
from tests.support.written import write


def starts(derived, field):
    return [(start, value) for start, _, value, _ in spans(derived, field)]


@pytest.mark.parametrize("order", list(permutations(pairwise([NEW, DOING, RESOLVED, CLOSED]))))
def test_the_moves_of_one_instant_follow_their_chain(order):
    derived = derive(CLOSED, [change(20, "status", old, new) for old, new in order])
    assert starts(derived, "status") == [(at(CREATED), "Open"), (at(20), "Closed")]
    assert derived.derived_history[-1][2].finished_at == at(20)


def test_a_circle_starts_where_the_issue_was():
    moves = [change(20, "status", CLOSED, NEW), change(20, "status", NEW, CLOSED)]
    assert starts(derive(NEW, moves), "status") == [(at(CREATED), "Open")]
    assert starts(
        derive(CLOSED, [change(15, "status", DOING, CLOSED), *moves[::-1]]), "status"
    ) == [
        (at(CREATED), "In Progress"),
        (at(15), "Closed"),
    ]


def test_ties_are_ordered_in_text_and_in_lists_too():
    api = ("1", "API")
    changes = [
        change(20, "summary", (None, "b"), (None, "c")),
        change(20, "summary", (None, "a"), (None, "b")),
        change(20, "labels", (None, "x"), (None, "x y")),
        change(20, "labels", None, (None, "x")),
        change(20, "components", None, api),
        change(20, "components", api, None),
    ]
    derived = derive(
        NEW, changes, summary="c", labels=["x", "y"], components=[{"id": "1", "name": "API"}]
    )
    assert starts(derived, "summary") == [(at(CREATED), "a"), (at(20), "c")]
    assert starts(derived, "labels") == [(at(CREATED), "[]"), (at(20), '["x","y"]')]
    assert starts(derived, "components") == [(at(CREATED), '["API"]')]


@pytest.mark.parametrize("name", [None, "In Progress", "Its former name"])
def test_a_missing_id_is_that_of_the_next_move(name):
    moves = [change(20, "status", NEW, (None, name)), change(30, "status", DOING, CLOSED)]
    assert derive(CLOSED, moves).derived_history[-1][2].started_at == at(20)


@pytest.mark.parametrize(("twin", "started"), [("Resolved", at(20)), ("In Progress", None)])
def test_a_missing_id_is_found_by_a_name_that_only_one_status_has(twin, started):
    moves = [change(20, "status", NEW, (None, "In Progress")), change(30, "status", NEW, CLOSED)]
    derived = derive(CLOSED, moves, names=NAMES | {RESOLVED: twin})
    assert derived.derived_history[-1][2].started_at == started


def test_a_missing_id_of_a_priority_is_found_but_a_cleared_one_stays_cleared():
    changes = [
        change(20, "priority", ("3", "Low"), (None, "High")),
        change(30, "priority", ("1", "High"), None),
        change(40, "priority", ("2", "Medium"), ("3", "Low")),
    ]
    derived = derive(NEW, changes, priority={"id": "3", "name": "Low"})
    assert [row[3] for row in spans(derived, "priority")] == ["3", "1", None, "3"]


def test_a_move_to_the_same_status_does_not_begin_a_stay():
    derived = derive(DOING, [change(20, "status", NEW, DOING), change(30, "status", DOING, DOING)])
    assert starts(derived, "status")[-1] == (at(20), "In Progress")
    assert derived.columns["status_changed_at"] == at(30)


@st.composite
def untidy_issues(draw):
    """An issue that really went through `truth`, and the damaged changelog that Jira has of it."""
    statuses = st.sampled_from(list(CATEGORIES))
    path = draw(st.lists(statuses, min_size=1, max_size=7))  # a repeat is a self-move
    minutes = sorted(draw(st.integers(11, 15)) for _ in path[1:])  # so few that many are tied
    moves = list(zip(minutes, path, path[1:], strict=False))
    trimmed = draw(st.integers(0, len(moves))) if draw(st.booleans()) else 0
    changes = [
        change(minute, "status", old, (None, NAMES[new]) if draw(st.booleans()) else new)
        for minute, old, new in draw(st.permutations(moves[trimmed:]))
    ]
    fields = {"resolutiondate": at(draw(st.integers(9, 16)))} if draw(st.booleans()) else {}
    truth = None if trimmed else {CREATED: path[0]} | {minute: new for minute, _, new in moves}
    return (path[-1], changes, fields), truth


@settings(max_examples=8, phases=[Phase.generate])
@given(st.lists(untidy_issues(), min_size=20, max_size=20))
def test_untidy_histories_tile_each_life_and_end_in_the_present(tmp_path_factory, issues):
    payloads = [
        payload(now, changes, id=n, **fields)
        for n, ((now, changes, fields), _) in enumerate(issues)
    ]
    mirror = write(tmp_path_factory.mktemp("untidy") / "m.db", payloads)
    assert not mirror.rows(
        """select * from (
               select *, lag(valid_to, 1, ?) over life as end_before,
                   lead(1) over life as goes_on
               from field_history window life as (partition by item_id, field order by valid_from))
           where valid_from is not end_before or valid_to <= valid_from
              or (valid_to is null) != (goes_on is null)""",
        at(CREATED),
    )
    query = """
        select key, status_id, resolution_date, resolved_at, reopen_count, started_at, finished_at
        from issues join issue_flow using (item_id, key) order by key"""
    past = gadak.connect(mirror.path, as_of=at(59))
    assert [tuple(row) for row in past.execute(query)] == mirror.rows(query)
    past.close()
    # Where only the order and the ids were damaged, the true past comes back.
    held = """
        select value_id from field_history
        where item_id = ?1 and field = 'status' and valid_from <= ?2 order by valid_from desc"""
    for n, (_, truth) in enumerate(issues):
        if truth and any(CATEGORIES[status] != "done" for status in truth.values()):
            assert {m: mirror.column(held, f"jira:{n}", at(m))[0] for m in truth} == truth
