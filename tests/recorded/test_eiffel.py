"""Eiffel Intelligence's own rule files, events and expected objects."""

import json
import random

import pytest

from tests.support.eiffel import Events

FOLDERS = ["artifact", "array-aggregation", "confidence-level", "source-change"]


def unordered(value):
    if isinstance(value, dict):
        return {key: unordered(each) for key, each in value.items()}
    if isinstance(value, list):
        return sorted(map(unordered, value), key=lambda each: json.dumps(each, sort_keys=True))
    return value


def load(shared, folder, name):
    return json.loads((shared / "golden/eiffel" / folder / f"{name}.json").read_text("utf-8"))


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
@pytest.mark.parametrize("folder", FOLDERS)
def test_objects_are_as_expected_when_shuffled_and_fed_twice(shared, folder, seed):
    events, mirror = load(shared, folder, "events"), Events()
    if seed:
        random.Random(seed).shuffle(events)
    expected = load(shared, folder, "expected-full" if folder == "source-change" else "expected")
    for _ in range(2):
        summary = mirror.ingest(events, rules=shared / "golden/eiffel" / folder / "rules.json")
        assert summary.problems == summary.warnings == []
        assert unordered({key: mirror.object(key) for key in expected}) == unordered(expected)
    assert summary.new == summary.objects == 0


@pytest.mark.parametrize("order", [list, reversed])
def test_only_the_second_version_holds_the_issues(shared, order):
    mirror = Events()
    for event in order(load(shared, "delivery-interface", "events")):
        mirror.ingest([event])
    keys = ["JIRA-1234", "JIRA-1235", "JIRA-1236"]
    query = "SELECT issue_key, substr(identity, -5), confidence_levels, claim FROM issue_artifacts"
    levels = '{"approvedForSystemIntegration":"SUCCESS"}'
    assert sorted(mirror.rows(query)) == [(key, "1.1.0", levels, "resolved") for key in keys]
    query = "SELECT target_key, substr(title, -5) FROM item_refs JOIN items ON id = item_id"
    assert sorted(mirror.rows(query)) == [(key, "1.1.0") for key in keys]
