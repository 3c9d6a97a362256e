"""Every metric equals what a plain evaluator makes of the same random history."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import mean

import pytest

from gadak.maintain.opening import open_reader
from gadak.metrics.answer import ask
from gadak.metrics.question import Question
from gadak.metrics.registry import METRICS, MetricKind
from gadak.metrics.selection import Search, Selection
from gadak.query.lens import Lens
from tests.metrics.evaluator import DURATIONS, LEVELS, SPRINT_METRICS, Evaluator, when_empty
from tests.metrics.histories import ZONE, History

CONFIG = """
[calendar]
timezone = "America/Los_Angeles"
[flow]
discarded_resolutions = ["Duplicate"]
[groups.team]
Payments = "project = NMB AND component = API"
Bugs = "type = Bug"
"""
DIMENSIONS = ["type", "status", "assignee", "component", "project", "epic", "severity", "team"]
SELECTIONS = [
    (Selection(), None),
    (Selection(projects=["NMB"]), lambda values: values["project"] == "NMB"),
    (
        Selection(searches=[Search("assignee = Ana OR component = Ledger")]),
        lambda values: values["assignee"] == "Ana" or "Ledger" in values["components"],
    ),
]


def midnight(month, day):
    return datetime(2026, month, day, tzinfo=ZONE).astimezone(UTC)


# The ends of the periods from 18 February to 7 April, for each value of `every`.
SINCE, UNTIL = midnight(2, 18), midnight(4, 7)
MONDAYS = [midnight(2, 23), *(midnight(3, day) for day in range(2, 31, 7)), midnight(4, 6)]
ENDS = {
    None: [SINCE, UNTIL],
    "week": [SINCE, *MONDAYS, UNTIL],
    "month": [SINCE, midnight(3, 1), midnight(4, 1), UNTIL],
    "day": [midnight(3, day) for day in range(5, 12)],
}


def arguments(metric):
    if metric in DURATIONS:
        return ["", ":mean", ":p85", ":sum", ":count", ":median"]
    if metric in SPRINT_METRICS:
        return ["", ":issues"]
    return ["", ":story_points"] if METRICS[metric].is_count else [""]


def sizes_of_groups(evaluator, name, ends, *options):
    """What `--top` goes by: the figure over the whole period, or a level's at each period's end."""
    metric = METRICS[name.partition(":")[0]]
    found = {}
    for span in pairwise(ends) if metric.kind is MetricKind.LEVEL else [(ends[0], ends[-1])]:
        for group, value in evaluator.figure(name, *span, *options).items():
            found.setdefault(group, []).append(value)
    combine = sum if when_empty(name) == 0 else mean
    return {group: combine(values) for group, values in found.items()}


def check(db, evaluator, name, by, every, selection, keep, top=None):
    ends = ENDS[every]
    since, until = (end.isoformat() for end in (ends[0], ends[-1]))
    question = Question([name], by, every, since, until, selection, top)
    answer = ask(db, question)
    rows = [row if every else (None, *row) for row in answer.rows]
    periods = list(dict.fromkeys(row[0] for row in rows))
    assert len(periods) == len(ends) - 1, question

    kept = None
    if top:
        whole = sizes_of_groups(evaluator, name, ends, by, keep, selection.level)
        kept = {row[1:-1] for row in rows if row[1] != "(other)"}
        sizes = [whole.get(group, 0) for group in kept]
        assert len(kept) <= top, question
        assert all(size <= min(sizes) + 1e-6 for g, size in whole.items() if g not in kept), (
            question
        )
    for period, span in zip(periods, pairwise(ends), strict=True):
        expected = evaluator.figure(name, *span, by, keep, selection.level, kept)
        found = {row[1:-1]: row[-1] for row in rows if row[0] == period}
        # A status in which no issue spent any time has no row.
        if name.startswith("time_in_status"):
            expected = {group: value for group, value in expected.items() if group in found}
        for group in {*expected, *found}:
            value = expected.get(group, when_empty(name))
            assert found.get(group, 0) == pytest.approx(value, abs=1e-6), (question, period, group)
    return any(row[-1] for row in rows)


@pytest.mark.parametrize(("dialect", "seed"), [("cloud", 1), ("datacenter", 2)])
def test_every_metric_equals_the_plain_evaluator(site, mirror, configure, seed):
    configure(CONFIG)
    history = History(site, seed)
    mirror.sync()
    assert history.now > UNTIL + timedelta(days=1)
    dice, have_values = random.Random(seed), set()
    for as_of in (None, UNTIL + timedelta(hours=5)):
        evaluator = Evaluator(history, as_of or history.now)
        with closing(open_reader(str(mirror.path), Lens(as_of=as_of), lambda _: None)) as db:
            for metric in METRICS:
                own = {"logged_hours": ["author"]}.get(metric, [])
                own += ["sprint"] * (metric in SPRINT_METRICS)
                # One wide question, so that finding a value does not hang on the dice.
                widest = Selection(level=None if metric in SPRINT_METRICS else "all")
                if not as_of and check(db, evaluator, metric, [], None, widest, None):
                    have_values.add(metric)
                for count in (1,) if as_of else (0, 1, 1, 2):
                    by = dice.sample(DIMENSIONS + own * 4, count)
                    by = list(dict.fromkeys(by))
                    name = metric + dice.choice(arguments(metric))
                    selection, keep = dice.choice(SELECTIONS)
                    if metric not in SPRINT_METRICS:
                        selection = selection._replace(level=dice.choice([None, None, "all"]))
                    has_parts = metric == "time_in_status" and "status" in by
                    top = dice.choice([None, None, 2]) if by and not has_parts else None
                    every = dice.choice(list(ENDS))
                    if check(db, evaluator, name, by, every, selection, keep, top):
                        have_values.add(metric)
    assert have_values == set(METRICS) > set(LEVELS)
