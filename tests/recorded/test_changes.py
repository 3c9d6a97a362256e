"""A recorded site changes, and a plain sync follows it."""

import pytest

from tests.support.mirror import Mirror


@pytest.fixture
def synced(recorded, dialect, monkeypatch):
    monkeypatch.setenv("JIRA_API_TOKEN", "a-good-token")
    if dialect == "cloud":
        monkeypatch.setenv("JIRA_USER", "me@example.com")
    options = {"cloud": dialect == "cloud", "token": "a-good-token"}
    site, mirror = recorded("server-redhat", limit=60, **options)
    site.page_cap = 25
    mirror.sync()
    return site, mirror


def test_edits_a_move_a_deletion_and_a_lagging_index(synced, tmp_path):
    site, mirror = synced
    idle = mirror.sync()
    assert idle["fetched"] == 0
    assert idle["requests"] <= 12

    query = "select key from issues where status_category = 'done' order by key limit 5"
    edited, reopened, moved, deleted, lagging = mirror.column(query)
    reopens = mirror.issue(reopened)["reopen_count"]
    site.edit(edited, {"summary": "zebra"})
    site.transition(reopened, "4")
    site.move(moved, "AGPUSH-9999")
    site.delete(deleted)
    site.comment(lagging, "giraffe")
    site.unindexed.add(site.find(lagging).id)
    assert mirror.sync()["total"] == 59

    assert (mirror.search("zebra"), mirror.search("giraffe")) == ([edited], [lagging])
    assert mirror.issue(reopened)["reopen_count"] == reopens + 1
    query = "select i.key from issue_keys k join issues i using (item_id) where k.key = ?"
    assert mirror.value(query, moved) == "AGPUSH-9999"
    assert mirror.rows("select key, reason from deleted_items") == [(deleted, "gone")]

    site.unindexed.clear()
    fresh = Mirror(tmp_path / "fresh.db", mirror.url)
    fresh.sync()
    ours, theirs = mirror.dump(), fresh.dump()
    # Someone who appeared only in the deleted issue is still known.
    assert set(ours.pop("users")) >= set(theirs.pop("users"))
    assert ours == theirs


def test_a_large_removal_is_guarded(synced):
    site, mirror = synced
    for key in sorted(mirror.keys())[:21]:
        site.delete(key)
    refused = mirror.try_sync()
    assert (refused.code, len(mirror.keys())) == (1, 60)
    assert "--allow-removal" in refused.err
    assert mirror.sync("--allow-removal")["total"] == 39
