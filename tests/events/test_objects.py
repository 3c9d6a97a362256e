"""Objects stay in memory during a run. That must save work, and change no result."""

import json
import random

import pytest

from benchmarks.events import build, cases_on_one_artifact
from gadak.events import objects
from gadak.store import events
from tests.support.eiffel import Events, event


@pytest.mark.parametrize("order", [1, -1])
def test_the_work_for_one_object_grows_in_step_with_its_events(order):
    def steps_of_sqlite(cases):
        mirror, steps = Events(), []
        mirror.db.set_progress_handler(lambda: steps.append(None), 100)
        mirror.ingest(list(cases_on_one_artifact(cases))[::order])
        tests = mirror.object("pkg:generic/shop@0")["tests"]
        assert [each["verdict"] for each in tests] == ["PASSED"] * cases
        return len(steps)

    assert steps_of_sqlite(200) < 11 * steps_of_sqlite(20)


def test_an_object_is_written_once_a_run(monkeypatch):
    written = []
    monkeypatch.setattr(events, "update", lambda _db, name, *_rest: written.append(name))
    Events().ingest(list(cases_on_one_artifact(20)))
    assert len(written) == 1


def test_objects_that_make_room_for_others_lose_nothing(monkeypatch):
    events = [each for number in range(6) for each in build(number)]
    random.Random(1).shuffle(events)
    roomy, cramped = Events(), Events()
    roomy.ingest(events)
    monkeypatch.setattr(objects, "MAX_OPEN_OBJECTS", 1)
    cramped.ingest(events)
    query = "SELECT * FROM aggregates ORDER BY id"
    assert cramped.rows(query) == roomy.rows(query)
    assert all("PASSED" in row[-1] for row in roomy.rows(query))


def test_an_event_is_placed_once_the_rest_of_its_condition_holds(tmp_path):
    def rule(kind, **more):
        return {"Type": f"Eiffel{kind}Event", "TypeRule": "meta.type", **more}

    by_id = {"IdentifyRules": "links[].target", "ExtractionRules": "data"}
    rules = [
        rule("Start", StartEvent="YES", IdentifyRules="[meta.id]"),
        rule("Open", MatchIdRules={"_id": "%IdentifyRules%"}, **by_id),
        rule("Late", MatchIdRules={"_id": "%IdentifyRules%", "state": "open"}, **by_id),
    ]
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    mirror = Events()
    events = [
        event("Start", "a"),
        event("Open", "b", "TO a", state="shut"),
        event("Late", "c", "TO a", late="here"),
        event("Open", "d", "TO a", state="open"),
    ]
    assert mirror.ingest(events, tmp_path / "rules.json").waiting == 0
    assert mirror.object("a")["late"] == "here"
