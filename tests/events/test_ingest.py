import json
import random
import re

import pytest

from benchmarks.events import build
from gadak.base.errors import GadakError
from tests.support.eiffel import Events, event


def built(name, *elements):
    return [
        event("CompositionDefined", f"{name}c", *(f"ELEMENT {each}" for each in elements)),
        event("ArtifactCreated", name, f"COMPOSITION {name}c", "CAUSE stray", identity=name),
    ]


def level(event_id, value, time, *subjects):
    links = (f"SUBJECT {each}" for each in subjects)
    return event("ConfidenceLevelModified", event_id, *links, time=time, name="ok", value=value)


STORY = [
    event("IssueDefined", "i", id="ab-2"),
    event("SourceChangeCreated", "stray", issues=[{"id": "AB-9", "transition": "RESOLVED"}]),
    event("SourceChangeCreated", "c1", "RESOLVED_ISSUE i", issues=[{"id": "AB-1"}], time=1),
    event("SourceChangeSubmitted", "s1", "CHANGE c1"),
    event("SourceChangeCreated", "c2", "BASE s1", "DERESOLVED_ISSUE i", time=2),
    event("SourceChangeSubmitted", "s2", "CHANGE c2"),
    event("SourceChangeCreated", "c3", "PARTIALLY_RESOLVED_ISSUE i", time=3),
    event("SourceChangeSubmitted", "s3", "CHANGE c3", "PREVIOUS_VERSION s2"),
    *built("a1", "s1"),
    *built("a2", "s2"),
    *built("a3", "s3"),
    event("IssueVerified", "v", "IUT a2", issues=[{"id": "AB-3", "value": "SUCCESS"}]),
    event("IssueVerified", "w", "IUT a2", "FAILED_ISSUE i", time=9),
    level("l1", "SUCCESS", 5, "a1"),
    level("l2", "FAILURE", 4, "a1", "a2"),
]


@pytest.mark.parametrize("seed", range(12))
def test_what_builds_contain_in_any_order_and_across_runs(seed):
    mirror = Events()
    for each in random.Random(seed).sample(STORY, len(STORY)):
        assert not mirror.ingest([each]).problems
    assert sorted(mirror.rows("SELECT identity, issue_key, claim FROM issue_artifacts")) == [
        *[("a1", "AB-1", "resolved"), ("a1", "AB-2", "resolved")],
        *[("a2", "AB-1", "resolved"), ("a2", "AB-3", "verified")],
        *[("a3", "AB-1", "resolved"), ("a3", "AB-2", "partial")],
    ]
    assert dict(mirror.rows("SELECT identity, passed FROM artifacts")) == {
        "a1": 1,
        "a2": 0,
        "a3": None,
    }
    assert dict(mirror.rows("SELECT key, body_text FROM items")) == {
        "a1": "Issues: AB-1, AB-2\nConfidence: ok SUCCESS",
        "a2": "Issues: AB-3\nConfidence: ok FAILURE",
        "a3": "Issues: AB-2",
    }


def test_a_time_in_seconds_takes_its_place_among_milliseconds():
    mirror, noon = Events(), 1_767_268_800
    mirror.ingest([level("l1", "SUCCESS", noon * 1000, "a"), level("l2", "FAILURE", noon + 1, "a")])
    mirror.ingest([event("ArtifactCreated", "a", time=noon)])
    assert mirror.rows("SELECT built_at, passed FROM artifacts") == [
        ("2026-01-01T12:00:00.000Z", 0)
    ]


def test_what_cannot_count_is_warned_of_once_for_each_cause():
    unusable = [["AB-1"], [{"id": "#7"}], [{"id": "AB-1", "transition": "FIXED"}]]
    events = [event("SourceChangeCreated", f"x{n}", issues=each) for n, each in enumerate(unusable)]
    events += [event("ConfidenceLevelModified", "y", value="FAILURE"), event("IssueDefined", "z")]
    listed, unnamed, keyless = Events().ingest(events + STORY).warnings
    assert "event 1 and 2 more: an entry of `data.issues`" in listed
    assert "event 4: a confidence level" in unnamed and "event 5: an issue" in keyless


def test_an_issue_removed_under_its_new_key_leaves_the_item():
    mirror = Events()
    mirror.ingest(built("other"))
    # Any item will do to give the two keys one owner.
    mirror.db.executemany("INSERT INTO issue_keys VALUES (?, 'eiffel:other')", [["A-1"], ["B-1"]])
    removed = [{"id": "B-1", "transition": "REMOVED"}]
    events = [
        event("SourceChangeCreated", "c1", issues=[{"id": "A-1"}, {"id": "A-2"}], time=1),
        event("SourceChangeCreated", "c2", "PREVIOUS_VERSION c1", issues=removed, time=2),
    ]
    mirror.ingest(events + built("a", "c2"))
    assert mirror.rows("SELECT body_text FROM items WHERE key = 'a'") == [("Issues: A-2",)]
    assert '"transition": "REMOVED"' in json.dumps(mirror.object("a"))


def test_an_id_from_the_data_clashes_only_with_another_events_object(tmp_path):
    rule = {"Type": "EiffelXEvent", "TypeRule": "meta.type", "StartEvent": "YES"}
    rule |= {"IdRule": "data.name", "IdentifyRules": "links[].target"}
    (tmp_path / "r").write_text(json.dumps([rule]))
    events = [event("X", "x1", "L a", "L b", name="n"), event("X", "x2", "L a", name="n")]
    [problem] = Events().ingest(events, tmp_path / "r").problems
    assert "another object, on event x2" in problem


def test_each_target_waits_and_expires_on_its_own():
    mirror = Events()
    assert mirror.ingest([level("l", "SUCCESS", 0, "a", "b")]).waiting == 2
    summary = mirror.ingest(built("a"), day=31)
    assert (summary.waiting, summary.expired) == (0, 1)
    assert mirror.ingest(built("b"), day=32).expired == 0
    assert "confidenceLevels" in mirror.object("a") and "confidenceLevels" not in mirror.object("b")
    mirror.run(33).rebuild()
    assert mirror.object("b")["confidenceLevels"] == mirror.object("a")["confidenceLevels"]


def test_rules_are_kept_and_never_mixed(tmp_path):
    def rules(name, extraction):
        rule = {"Type": "EiffelCompositionDefinedEvent", "TypeRule": "meta.type"}
        rule |= {"StartEvent": "yes", "IdentifyRules": "[meta.id]", "ExtractionRules": extraction}
        (tmp_path / name).write_text(json.dumps([rule]))
        return str(tmp_path / name)

    mirror, keys = Events(), "SELECT group_concat(key) FROM (SELECT key FROM items ORDER BY 1)"
    mirror.ingest([])  # binds the mirror to no rules
    assert not mirror.ingest(built("a"), rules("one", "{n: `1`}")).problems
    [problem] = mirror.ingest(built("b"), "default").problems
    assert "gadak events rebuild --rules default" in problem and mirror.rows(keys) == [("ac",)]
    mirror.ingest([])
    assert mirror.object("bc")["n"] == 1
    with pytest.raises(GadakError, match=r"(?s)two, rule 1 .* on event ac.*Nothing was changed"):
        mirror.run().rebuild(rules("two", "{n: abs(meta.id)}"))
    mirror.ingest(built("c"))
    assert mirror.object("ac")["n"] == mirror.object("cc")["n"] == 1
    mirror.run().rebuild("default")
    assert mirror.rows(keys) == [("a,b,c",)]


def test_a_long_line_of_builds_is_handled_through_indexes():
    mirror, statements = Events(), []
    events = [each for number in range(30) for each in build(number)]
    mirror.ingest(events[:-20])
    mirror.db.set_trace_callback(statements.append)
    summary = mirror.ingest(events[:-21:-1])
    mirror.db.set_trace_callback(None)
    assert (summary.objects, summary.waiting) == (2, 0)
    assert mirror.rows("SELECT count(*) FROM item_refs") == [(30,)]
    last = mirror.object("pkg:generic/shop@29")
    assert last["tests"][0]["verdict"] == "PASSED" and json.dumps(last).count('"NMB-') == 6
    shapes = {re.sub(r"'[^']*'|\d+", "", each): each for each in statements}
    plans = {
        step[3]
        for query in shapes.values()
        if re.search("event|aggregate", query) and not query.startswith("--")
        for step in mirror.rows(f"EXPLAIN QUERY PLAN {query}")
    }
    assert "SEARCH aggregate_terms USING PRIMARY KEY (term=?)" in plans
    assert "SEARCH event_waits USING PRIMARY KEY (term=?)" in plans
    scanned = {step.split()[1] for step in plans if step.startswith("SCAN") or "AUTO" in step}
    stored = {"events", "event_links", "event_claims", "aggregates", "aggregate_terms", *"acdel"}
    assert not scanned & (stored | {"element", "made"})


def test_asking_for_one_issue_walks_from_it_alone():
    mirror, steps = Events(), []
    mirror.ingest([each for number in range(40) for each in build(number)])
    mirror.db.set_progress_handler(lambda: steps.append(1), 100)
    query = "SELECT count(*) FROM issue_artifacts"
    assert mirror.rows(f"{query} WHERE issue_key = 'NMB-40'") == [(1,)]
    one = len(steps)
    assert mirror.rows(query) == [(820,)] and len(steps) > 10 * one
