from itertools import permutations

import pytest

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.store.connection import open_mirror
from gadak.sync.issues import IssueWriter
from tests.derive.payloads import NEW, at, change, custom, custom_change, link, payload
from tests.support.written import BLOCKS, write

ONCE_NMB_1 = payload(NEW, [change(20, "key", (None, "NMB-1"), (None, "NMB-2"))], id=2)
LATER_NMB_1 = payload(
    NEW,
    [
        change(30, "key", (None, "NMB-9"), (None, "NMB-1")),
        change(40, "key", (None, "NMB-1"), (None, "NMB-4")),
    ],
    id=4,
)
NMB_1 = payload(id=1)
POINTING = payload(
    id=3,
    issuelinks=[link(BLOCKS, "outward", "NMB-1")],
    parent={"id": "1", "key": "NMB-1"},
    description="See NMB-1",
)


@pytest.mark.parametrize(
    "batches",
    [
        [[NMB_1, ONCE_NMB_1, POINTING]],
        [NMB_1, POINTING, ONCE_NMB_1],
        [ONCE_NMB_1, POINTING, NMB_1],
    ],
)
def test_a_present_key_beats_a_former_one(tmp_path, batches):
    mirror = write(tmp_path / "m.db", *batches)
    assert mirror.value("select item_id from issue_keys where key = 'NMB-1'") == "jira:1"
    assert mirror.issue("NMB-3")["parent_key"] == "NMB-1"
    for table in ("links", "link_history", "item_refs"):
        assert mirror.column(f"select target_key from {table}") == ["NMB-1"]


def test_a_former_key_counts_while_no_issue_has_it(tmp_path):
    mirror = write(tmp_path / "m.db", POINTING, ONCE_NMB_1)
    assert mirror.rows("select target_key, fetched_key from links") == [("NMB-2", "NMB-1")]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_key_that_two_issues_once_had_leads_to_the_later(tmp_path, order):
    issues = [ONCE_NMB_1, LATER_NMB_1, POINTING]
    mirror = write(tmp_path / "m.db", *(issues[n] for n in order))
    assert mirror.value("select item_id from issue_keys where key = 'NMB-1'") == "jira:4"
    for table in ("links", "link_history", "item_refs"):
        assert mirror.column(f"select target_key from {table}") == ["NMB-4"]


def test_a_stored_link_follows_a_former_key_to_a_later_holder(tmp_path):
    linked = payload(id=3, issuelinks=[link(BLOCKS, "outward", "NMB-1")])
    mirror = write(tmp_path / "m.db", ONCE_NMB_1, linked)
    assert mirror.column("select target_key from link_history") == ["NMB-2"]
    write(mirror.path, LATER_NMB_1)
    assert mirror.column("select target_key from link_history") == ["NMB-4"]


def test_a_new_field_derives_only_the_issues_that_use_it(tmp_path, monkeypatch):
    team, unused = custom(1, "Team", "textfield"), custom(2, "Unused", "select")
    logged = payload(NEW, [custom_change(20, team, (None, "Web"), None, cloud=False)], id=3)
    mirror = write(tmp_path / "m.db", [payload(id=1), payload(id=2, customfield_1="Core"), logged])
    monkeypatch.setattr(IssueWriter, "finish", lambda _: None)
    outdated = "select item_id from outdated_issues"
    assert write(mirror.path, fields=[unused]).column(outdated) == []
    assert write(mirror.path, fields=[unused, team]).column(outdated) == ["jira:2", "jira:3"]


def test_a_former_key_counts_again_once_its_holder_is_removed(tmp_path):
    mirror = write(tmp_path / "m.db", NMB_1, ONCE_NMB_1)
    with open_mirror(str(mirror.path)) as db:
        IssueWriter(db, Config(), Progress()).remove({"jira:1": "deleted"}, at(59))
    assert mirror.value("select item_id from issue_keys where key = 'NMB-1'") == "jira:2"
