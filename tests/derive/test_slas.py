"""`slas`, from the field's value to the view. Days are of January."""

import json

import pytest

from gadak.base import times

COLUMNS = "started_at, stopped_at, breach_at, breached, goal_seconds, elapsed_seconds, paused"


def stamp(day):
    return f"2026-01-{day:02}T00:00:00.000Z"


def cycle(start, breach, stop=None, **more):
    moments = {"startTime": start, "breachTime": breach, "stopTime": stop}
    spelt = {
        name: {"epochMillis": int(times.parse(stamp(day)).timestamp() * 1000)}
        for name, day in moments.items()
        if day
    }
    return spelt | {"goalDuration": {"millis": 7_200_000}, "elapsedTime": {"millis": 60_400}} | more


@pytest.fixture
def request_with(site):
    field = site.add_field("Time to resolution", "sla")
    return lambda value: site.create("SUP", "request", at=stamp(1), **{field.id: value})


def cycles(mirror, *lens):
    query = f"select {COLUMNS} from slas order by key, started_at"
    result = mirror.run("sql", "--json", *lens, f"select json_array({COLUMNS}) from ({query})")
    assert result.code == 0, result.err
    return [json.loads(*json.loads(line).values()) for line in result.lines]


def test_one_row_a_cycle_now_and_in_the_past(mirror, request_with):
    ended, running = cycle(1, 3, 4, breached=True), cycle(6, 8, breached=False, paused=True)
    request_with({"completedCycles": [ended], "ongoingCycle": running}).comment("Hi", at=stamp(7))
    mirror.sync()
    first = [stamp(1), stamp(4), stamp(3), 1, 7200, 60, 0]
    assert mirror.column("select name from slas") == ["Time to resolution"] * 2
    assert cycles(mirror) == [first, [stamp(6), None, stamp(8), 0, 7200, 60, 1]]
    assert cycles(mirror, "--as-of", "now") == cycles(mirror)
    assert cycles(mirror, "--as-of", stamp(5)) == [first]
    assert cycles(mirror, "--as-of", stamp(3)) == [[stamp(1), None, stamp(3), 1, 7200, None, None]]
    assert cycles(mirror, "--as-of", stamp(2)) == [[stamp(1), None, stamp(3), 0, 7200, None, None]]


@pytest.mark.parametrize(("paused", "breached"), [(False, 1), (True, 0)])
def test_a_running_cycle_breaches_after_it_was_fetched(mirror, request_with, paused, breached):
    request_with({"name": "Fix", "ongoingCycle": cycle(1, 3, breached=False, paused=paused)})
    mirror.sync()
    mirror.rows("update items set synced_at = ?", stamp(2))
    assert mirror.rows("select name, breached from slas") == [("Fix", breached)]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_any_key_may_be_missing_or_odd(mirror, request_with):
    request_with({"name": "Fix", "completedCycles": [], "ongoingCycle": None})
    request_with({"errorMessage": "This SLA does not apply."})
    request_with({"completedCycles": [None, 5, {"startTime": {"epochMillis": 10**18}}]})
    request_with({"ongoingCycle": {"startTime": {"iso8601": "2026-01-01T09:00:00+0900"}}})
    request_with({"completedCycles": [cycle(2, None)]}).comment("Solved.", at=stamp(5))
    mirror.sync()
    assert cycles(mirror) == [
        [stamp(1), None, None, None, None, None, 0],
        [stamp(2), stamp(5), None, None, 7200, 60, 0],
    ]
