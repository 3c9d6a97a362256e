"""The replay and the rules on any changelog: broken chains, equal times, entries out of order."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.derive.payloads import (
    CATEGORIES,
    CREATED,
    DOING,
    NAMES,
    NEW,
    UNKNOWN,
    UPDATED,
    at,
    change,
    derive,
    spans,
)

statuses = st.sampled_from([*CATEGORIES, UNKNOWN])
minutes = st.integers(CREATED - 2, CREATED + 6)  # so few that many coincide
moves = st.lists(st.tuples(minutes, statuses, statuses), max_size=8)
untied_moves = st.lists(
    st.tuples(minutes, statuses, statuses), max_size=8, unique_by=lambda m: m[0]
)
comments = st.lists(minutes, max_size=4).map(
    lambda times: [(minute, f"comment {n}") for n, minute in enumerate(times)]
)
few = settings(max_examples=60)


def logged(moves, names=NAMES):
    return [change(minute, "status", old, new, names) for minute, old, new in moves]


def by_time(rows):
    return sorted(rows, key=lambda row: row[0])  # ties stay in the order of their ids


def oracle(now, moves, handovers, comments):
    changed = resolved = reopened = None
    count = 0
    for minute, old, new in by_time(moves):
        changed = at(minute)
        if CATEGORIES.get(new) == "done":
            resolved = at(minute)
        if CATEGORIES.get(old) == "done" and CATEGORIES.get(new) in ("new", "inprogress"):
            count, reopened = count + 1, at(minute)
    reasons = [text for minute, text in by_time(comments) if reopened and at(minute) >= reopened]
    return {
        "status_changed_at": changed,
        "assignee_changed_at": at(max(handovers)) if handovers else None,
        "resolved_at": resolved if CATEGORIES.get(now) == "done" else None,
        "reopen_count": count,
        "reopened_at": reopened,
        "reopen_reason": reasons[0] if reasons else "",
        "comment_count": len(comments),
    }


@settings(max_examples=200)
@given(statuses, untied_moves, st.lists(minutes, max_size=2), comments)
def test_the_rules_agree_with_a_plain_reading(now, moves, handovers, comments):
    changes = logged(moves) + [change(minute, "assignee", "ana", "bo") for minute in handovers]
    row, expected = derive(now, changes, comments).columns, oracle(now, moves, handovers, comments)
    assert {name: row[name] for name in expected} == expected


@few
@given(statuses, moves, comments)
def test_intervals_run_from_creation_to_now_without_gap_or_overlap(now, moves, comments):
    derived = derive(now, logged(moves), comments)
    for rows in (spans(derived, "status"), derived.derived_history):
        assert (rows[0][0], rows[-1][1]) == (at(CREATED), None)
        for one, following in pairwise(rows):
            assert one[0] < one[1] == following[0]
            assert one[2:] != following[2:]
    assert spans(derived, "status")[-1][3] == now


@few
@given(st.sampled_from([NEW, DOING]), untied_moves, st.integers(CREATED, CREATED + 7))
def test_the_status_at_any_time_is_where_the_last_move_led(now, moves, minute):
    ordered = by_time(moves)
    expected = ordered[0][1] if moves else now
    for when, _, new in ordered:
        if when <= minute:
            expected = new
    rows = spans(derive(now, logged(moves)), "status")
    held = [id for start, end, _, id in rows if start <= at(minute) < (end or at(UPDATED))]
    assert held == [expected]


@few
@given(statuses, moves, comments, st.randoms(use_true_random=True))
def test_the_order_in_which_entries_come_changes_nothing(now, moves, comments, random):
    shuffled = derive(now, logged(moves), comments, arrange=lambda x: random.sample(x, len(x)))
    assert shuffled == derive(now, logged(moves), comments)


@few
@given(statuses, moves, comments, st.lists(st.sampled_from(["Done", "Open", "완료"]), min_size=5))
def test_renaming_every_status_changes_nothing(now, moves, comments, words):
    names = dict(zip([*CATEGORIES, UNKNOWN], words, strict=False))
    renamed = derive(now, logged(moves, names), comments, names=names)
    original = derive(now, logged(moves), comments)
    assert renamed.derived_history == original.derived_history
    assert renamed.columns["status_category"] == original.columns["status_category"]
