"""Recorded sites, synced whole and compared with the recordings by code that is not gadak's."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from gadak.sources.jira import entries
from gadak.sources.jira.convert import Converter
from gadak.sources.jira.fields import FieldMap


def in_utc(text):
    return datetime.fromisoformat(text).astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def inline(wrapper, name):
    return (wrapper or {}).get(name, [])


def assert_same_as_recorded(mirror, folder):
    with gzip.open(folder / "issues.jsonl.gz") as lines:
        recording = [json.loads(line) for line in lines]
    issues, comments, changes, links = {}, set(), set(), set()
    for issue in recording:
        key, fields = issue["key"], issue["fields"]
        assignee = (fields.get("assignee") or {}).get("displayName")
        status, labels = fields["status"]["id"], sorted(fields["labels"])
        issues[key] = (fields["summary"], status, assignee, in_utc(fields["created"]), labels)
        for comment in inline(fields.get("comment"), "comments"):
            comments.add((key, comment["id"], in_utc(comment["created"])))
        for entry in inline(issue.get("changelog"), "histories"):
            at = in_utc(entry["created"])
            changes |= {(key, entry["id"], at, n) for n in range(len(entry["items"]))}
        for link in fields.get("issuelinks", []):
            links.add((key, link["id"], "outward" if "outwardIssue" in link else "inward"))

    def rows(table, columns):
        return set(mirror.rows(f"select key, {columns} from {table} t join issues using (item_id)"))

    query = "select key, summary, status_id, assignee, created_at, labels from issues_full"
    stored = {key: (*rest, sorted(json.loads(last))) for key, *rest, last in mirror.rows(query)}
    assert stored == issues
    assert rows("comments", "t.id, t.created_at") == comments
    assert rows("changelog", "entry_id, at, position") == changes
    assert rows("links", "t.id, direction") == links


def counts(mirror, *tables):
    return [mirror.value(f"select count(*) from {table}") for table in tables]


@pytest.fixture
def synced(recorded, shared, monkeypatch):
    def sync(name, *, cloud=False):
        monkeypatch.setenv("JIRA_API_TOKEN", "a-good-token")
        if cloud:
            monkeypatch.setenv("JIRA_USER", "me@example.com")
        _, mirror = recorded(name, cloud=cloud, token="a-good-token")
        mirror.sync()
        assert_same_as_recorded(mirror, shared / "corpus" / name)
        return mirror

    return sync


def test_redhat(synced, dialect):
    mirror = synced("server-redhat", cloud=dialect == "cloud")
    assert counts(mirror, "issues", "comments", "changelog") == [176, 228, 1755]
    assert mirror.value("select count(*) from issues where reopen_count > 0") == 10
    clones = mirror.column("select key from issues where cloned_from = 'AGPUSH-25' order by key")
    assert clones == ["AGPUSH-19", "AGPUSH-21"]
    levels = dict(mirror.rows("select hierarchy_level, count(*) from issues group by 1"))
    assert levels == {-1: 51, 0: 114, 1: 11}

    fresh = mirror.dump()
    assert mirror.run("rederive").code == 0
    assert mirror.dump() == fresh


def test_apache(real_mirror, shared):
    mirror = real_mirror("server-apache")
    assert_same_as_recorded(mirror, shared / "corpus/server-apache")
    assert counts(mirror, "issues", "comments") == [1507, 7987]
    [(key, length)] = mirror.rows(
        "select key, length(body_text) from comments join issues using (item_id)"
        " where length(body_text) > 1000000"
    )
    assert (key, round(length, -5)) == ("STORM-547", 1_400_000)
    assert (
        mirror.value("select count(*) from issues where custom ->> 'epic_link' = epic_key") == 156
    )


def test_apache_2025(synced):
    mirror = synced("server-apache-2025")
    assert counts(mirror, "issues", "comments") == [364, 758]
    query = "select count(*) from issues where hierarchy_level = -1 and parent_key is not null"
    assert mirror.value(query) == 187


def test_merico(synced):
    mirror = synced("cloud-merico", cloud=True)
    assert counts(mirror, "issues", "comments") == [33, 8]
    assert mirror.value("select count(distinct entry_id) from changelog") == 522


def test_every_sample_issue_converts(shared):
    samples = {p.name: json.loads(p.read_bytes()) for p in (shared / "corpus/samples").iterdir()}
    fields = FieldMap(map(entries.field, samples["cloud-v3-jupiterone-field.json"]))
    converted = set()
    for name, sample in samples.items():
        if not isinstance(sample, dict):
            continue
        for payload in [sample] if "fields" in sample else sample.get("issues", []):
            given = payload["fields"]
            comments = {comment["id"] for comment in inline(given.get("comment"), "comments")}
            histories = inline(payload.get("changelog"), "histories")
            changes = sum(len(entry["items"]) for entry in histories)
            expected = payload["key"], given["summary"], in_utc(given["created"])

            issue = Converter(fields, "https://jira.example").convert(payload)

            assert (issue.item.key, issue.item.title, issue.item.created_at) == expected, name
            assert {comment.id for comment in issue.lists.comments} == comments, name
            assert len(issue.lists.changes) == changes, name
            assert bool(issue.item.body_text) == bool(given.get("description")), name
            converted.add(name)
    assert len(converted) == 14
