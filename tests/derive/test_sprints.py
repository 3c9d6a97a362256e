import pytest

from gadak.derive.history import History, Step
from gadak.derive.sprints import current_sprint, sprint_history
from gadak.model.catalog import Catalog, Sprint, Status
from gadak.model.records import UNSET, Value
from tests.derive.payloads import CATEGORIES, CLOSED, NEW, at

SPRINT = Sprint("7", "S", "closed", start_at=at(20), end_at=at(35), completed_at=at(40))
FLAGS = ("committed", "added_later", "finished", "carried_over")


def toggled(minutes, off, on):
    later = (Step(at(minute), off if n % 2 else on) for n, minute in enumerate(minutes))
    return [Step(at(10), off), *later]


def part(moves, done=(), sprint=SPRINT):
    """It joins and leaves in turn at `moves`, and is finished and reopened in turn at `done`."""
    points = [Step(at(m), Value(None, p)) for m, p in ((10, "1.0"), (15, "3.0"), (22, "8.0"))]
    values = {"status": toggled(done, Value(NEW, ""), Value(CLOSED, "")), "story_points": points}
    history = History(values, {"sprint": toggled(moves, (), (Value("7", "S"),))}, {})
    statuses = {id: Status(id, "", category=category) for id, category in CATEGORIES.items()}
    *_, latest = sprint_history(history, Catalog(statuses=statuses, sprints={"7": sprint}))
    return latest.part


def flags(row):
    return " ".join(flag for flag in FLAGS if getattr(row, flag))


@pytest.mark.parametrize(
    ("moves", "done", "expected", "points", "left"),
    [
        ([12], [30], "committed finished", 3, None),
        ([20], [], "committed carried_over", 3, None),
        ([25], [38], "added_later finished", 8, None),
        ([12], [45], "committed carried_over", 3, None),
        ([12], [30, 45], "committed finished", 3, None),
        ([12], [30, 32], "committed carried_over", 3, None),
        ([12, 30], [32], "committed", 3, 30),
        ([12, 40], [], "committed carried_over", 3, 40),
        ([12, 25, 30], [32], "committed finished", 3, None),
        ([12, 15, 30], [], "added_later carried_over", 8, None),
        ([12, 20], [30], "", None, 20),
        ([45], [30], "", None, None),
    ],
)
def test_a_closed_sprint(moves, done, expected, points, left):
    row = part(moves, done)
    assert (flags(row), row.points_at_start) == (expected, points)
    assert (row.joined_at, row.left_at) == (at(moves[0]), left and at(left))


@pytest.mark.parametrize(
    ("differs", "done", "expected"),
    [
        ({"state": "active", "completed_at": None}, [45], "committed finished"),
        ({"state": "active", "completed_at": None}, [], "committed"),
        ({"completed_at": None}, [38], "committed carried_over"),
        ({"state": "future"}, [30], ""),
        ({"start_at": None}, [30], ""),
    ],
)
def test_other_sprints(differs, done, expected):
    assert flags(part([12], done, SPRINT._replace(**differs))) == expected


@pytest.mark.parametrize(
    ("moves", "done", "done_before", "points_at_end"),
    [
        ([12], [30], False, 8),
        ([12], [15], True, 8),
        ([12], [20], True, 8),
        ([12], [15, 18, 30], False, 8),
        ([12], [15, 25, 30], True, 8),
        ([30], [25], True, 8),
        ([12, 25, 35], [30], False, 8),
        ([12, 30], [], False, None),
        ([45], [30], False, None),
    ],
)
def test_what_it_came_in_as_and_ended_with(moves, done, done_before, points_at_end):
    row = part(moves, done)
    assert (row.done_before, row.points_at_end) == (done_before, points_at_end)


def test_the_current_sprint_is_active_else_future_else_the_latest_closed():
    ranked = [
        Sprint("1", "", "active"),
        Sprint("2", "", "future"),
        Sprint("3", "", "closed", completed_at=at(40)),
        Sprint("4", "", "closed", completed_at=at(30)),
    ]
    sprints, members = {s.id: s for s in ranked}, tuple(Value(s.id, "") for s in ranked)
    assert [current_sprint(members[n:], sprints) for n in range(5)] == [*members, UNSET]
