"""Real histories, with their broken chains and equal timestamps."""

import gzip
import json
from collections import defaultdict

import pytest

BY_ID = {"status": "status", "priority": "priority", "resolution": "resolution"}
BY_ID |= {"issue_type": "issuetype", "project_key": "project"}


@pytest.mark.parametrize("name", ["server-redhat", "cloud-merico"])
def test_intervals_run_from_creation_to_the_present_value(recorded, shared, name):
    _, mirror = recorded(name)
    mirror.sync()
    timelines = defaultdict(lambda: defaultdict(list))
    for key, field, *row in mirror.rows(
        "select key, field, valid_from, valid_to, value, value_id"
        " from field_history join issues using (item_id)"
        " where field in (select field from history_fields where alias is null) order by valid_from"
    ):
        timelines[key][field].append(row)
    with gzip.open(shared / "corpus" / name / "issues.jsonl.gz") as lines:
        recording = {issue["key"]: issue["fields"] for issue in map(json.loads, lines)}
    assert timelines.keys() == recording.keys()
    for key, fields in timelines.items():
        issue = mirror.issue(key)
        assert len(fields) == 24
        for field, rows in fields.items():
            starts, ends, values, _ = zip(*rows, strict=True)
            assert (*starts, None) == (issue["created_at"], *ends), (key, field)
            assert len(set(starts)) == len(starts), (key, field)
            assert values[-1] == (None if issue[field] is None else str(issue[field])), (key, field)
        # `issues` comes from the same replay, so the recording has the last word.
        for field, source in BY_ID.items():
            assert fields[field][-1][3] == (recording[key].get(source) or {}).get("id"), (
                key,
                field,
            )
        for field in ("summary", "duedate"):
            assert fields[field][-1][2] == recording[key].get(field), (key, field)
