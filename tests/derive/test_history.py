import pytest

from gadak.derive.history import intervals
from tests.derive.payloads import CLOSED, CREATED, DOING, NEW, UPDATED, at, change, derive, spans


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("1a", [("1", None, "a")]),
        ("1a 2b 3a", [("1", "2", "a"), ("2", "3", "b"), ("3", None, "a")]),
        ("1a 2a", [("1", None, "a")]),
        ("1a 2b 2c", [("1", "2", "a"), ("2", None, "c")]),
        ("1a 2b 2a", [("1", None, "a")]),
        ("5a 2b 7c", [("5", "7", "b"), ("7", None, "c")]),
    ],
)
def test_intervals(steps, expected):
    assert intervals([tuple(step) for step in steps.split()]) == expected


def test_the_first_value_is_worked_out_backwards_and_shown_under_todays_name():
    moves = [change(20, "status", (NEW, "Untriaged"), (DOING, "Started"))]
    assert spans(derive(DOING, moves), "status") == [
        (at(CREATED), at(20), "Open", NEW),
        (at(20), None, "In Progress", DOING),
    ]


def test_a_change_without_an_entry_is_dated_at_the_last_update():
    history = spans(derive(CLOSED, [change(20, "status", NEW, DOING)]), "status")
    assert history[1:] == [
        (at(20), at(UPDATED), "In Progress", DOING),
        (at(UPDATED), None, "Closed", CLOSED),
    ]


def test_labels_are_logged_whole():
    history = derive(NEW, [change(20, "labels", (None, "a b"), (None, "b"))], labels=["b"])
    assert [row[2] for row in spans(history, "labels")] == ['["a","b"]', '["b"]']


def test_components_are_logged_one_member_at_a_time():
    api, web, db = ("1", "API"), ("2", "Web"), ("3", "DB")
    changes = [change(20, "components", None, db), change(30, "components", web, None)]
    present = [{"id": id, "name": name} for id, name in (api, db)]
    assert spans(derive(NEW, changes, components=present), "components") == [
        (at(CREATED), at(20), '["API","Web"]', '["1","2"]'),
        (at(20), at(30), '["API","Web","DB"]', '["1","2","3"]'),
        (at(30), None, '["API","DB"]', '["1","3"]'),
    ]


def test_an_unlogged_clearing_holds_when_the_last_entry_has_no_name():
    derived = derive(NEW, [change(20, "assignee", None, ("gone", None))])
    assert spans(derived, "assignee")[-1] == (at(UPDATED), None, None, None)
    assert derived.columns["assignee_id"] is None


def test_a_parent_that_moved_outside_the_mirror_has_todays_key():
    changes = [change(20, "parent", None, ("77", "OLD-1"))]
    derived = derive(NEW, changes, parent={"id": "77", "key": "NEW-5"})
    assert spans(derived, "parent_key")[1:] == [(at(20), None, "NEW-5", "77")]


@pytest.mark.parametrize("epic", [("70", "NMB-70"), (None, "NMB-70")])
def test_a_new_sub_task_keeps_its_parent_when_its_epic_link_is_cleared(epic):
    changes = [
        change(15, "parent", None, epic),
        change(20, "parent", None, ("77", "NMB-77")),
        change(21, "parent", epic, None),
    ]
    derived = derive(NEW, changes, parent={"id": "77", "key": "NMB-77"})
    assert spans(derived, "parent_key")[2:] == [(at(20), None, "NMB-77", "77")]
