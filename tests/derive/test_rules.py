import pytest

from gadak.model.catalog import LinkType
from tests.derive.payloads import (
    CLONERS,
    CLOSED,
    DOING,
    NEW,
    RESOLVED,
    UNKNOWN,
    at,
    change,
    derive,
    link,
)


def walk(*statuses, comments=()):
    """Created in the first status at minute 10, then one move at each of minutes 11, 12..."""
    moves = [change(10 + n, "status", *statuses[n - 1 : n + 1]) for n in range(1, len(statuses))]
    return derive(statuses[-1], moves, comments).columns


WALKS = {
    # the statuses: status_changed_at, resolved_at, reopen_count, reopened_at
    "never moved": ([NEW], None, None, 0, None),
    "created done": ([CLOSED], None, None, 0, None),
    "resolved": ([NEW, DOING, RESOLVED], 12, 12, 0, None),
    "resolved, then closed": ([NEW, RESOLVED, CLOSED], 12, 12, 0, None),
    "sent back before it was done": ([NEW, DOING, NEW], 12, None, 0, None),
    "reopened": ([NEW, RESOLVED, NEW, DOING], 13, None, 1, 12),
    "reopened straight into work": ([NEW, CLOSED, DOING], 12, None, 1, 12),
    "created done, then reopened": ([CLOSED, NEW], 11, None, 1, 11),
    "reopened twice, done again": ([NEW, CLOSED, NEW, CLOSED, NEW, CLOSED], 15, 15, 2, 14),
    "unknown is no resolution": ([NEW, UNKNOWN], 11, None, 0, None),
    "into unknown is no reopen": ([NEW, RESOLVED, UNKNOWN], 12, None, 0, None),
    "out of unknown is no reopen": ([NEW, UNKNOWN, NEW], 12, None, 0, None),
    "unknown hides a reopen": ([NEW, RESOLVED, UNKNOWN, NEW], 13, None, 0, None),
    "out of unknown into done": ([UNKNOWN, CLOSED], 11, 11, 0, None),
}


@pytest.mark.parametrize("case", WALKS)
def test_status_rules(case):
    statuses, changed, resolved, reopens, reopened = WALKS[case]
    row = walk(*statuses)
    assert row["status_changed_at"] == (changed and at(changed))
    assert row["resolved_at"] == (resolved and at(resolved))
    assert (row["reopen_count"], row["reopened_at"]) == (reopens, reopened and at(reopened))


def test_resolved_at_is_null_when_an_import_undid_done_without_an_entry():
    row = derive(NEW, [change(11, "status", NEW, CLOSED)]).columns
    assert (row["resolved_at"], row["reopen_count"], row["status_changed_at"]) == (None, 0, at(11))


@pytest.mark.parametrize(
    ("comments", "reason"),
    [
        ([], ""),
        ([(11, "before"), (13, "of the first reopen")], ""),
        ([(13, "before"), (14, "at once"), (15, "later")], "at once"),
        ([(30, "second"), (20, "first")], "first"),
        ([(20, "*Still* fails")], "Still fails"),
    ],
)
def test_reopen_reason_is_the_first_comment_from_the_last_reopen_on(comments, reason):
    assert walk(NEW, CLOSED, NEW, CLOSED, NEW, comments=comments)["reopen_reason"] == reason


def test_no_reopen_has_no_reason():
    assert walk(NEW, CLOSED, comments=[(20, "Thanks")])["reopen_reason"] == ""


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a" * 1000, "a" * 1000),
        ("a" * 1001, "a" * 1000),
        ("결" * 400, "결" * 333),
        ("a" + "결" * 400, "a" + "결" * 333),
        ("a" + "🙂" * 250, "a" + "🙂" * 249),
    ],
    ids=["fits", "one over", "999 bytes", "1000 bytes", "997 bytes"],
)
def test_reopen_reason_is_cut_at_1000_bytes_between_characters(text, kept):
    assert walk(CLOSED, NEW, comments=[(20, text)])["reopen_reason"] == kept


@pytest.mark.parametrize(
    ("type_name", "direction", "configured", "cloned_from"),
    [
        ("Cloners", "outward", [], "OPS-7"),
        ("Cloners", "inward", [], ""),
        ("CLONE", "outward", [], "OPS-7"),
        ("Issue clone (old)", "outward", [], "OPS-7"),
        ("Duplicate", "outward", [], ""),
        ("복제", "outward", [], ""),
        ("복제", "outward", ["복제"], "OPS-7"),
        ("복제", "inward", ["복제"], ""),
        ("Klonen", "outward", ["klonen"], "OPS-7"),
    ],
)
def test_cloned_from(type_name, direction, configured, cloned_from):
    type = CLONERS._replace(name=type_name)
    links = [link(type, direction, "OPS-7")]
    row = derive(issuelinks=links, link_types=[type], clone_types=configured).columns
    assert row["cloned_from"] == cloned_from


LINKED = change(11, "issuelinks", None, ("OPS-7", "This issue clones OPS-7"))
UNLINKED = change(12, "issuelinks", ("OPS-7", "This issue clones OPS-7"), None)
BLOCKS = LinkType("2", "Blocks", outward="blocks", inward="is blocked by")


@pytest.mark.parametrize(
    ("changes", "links", "cloned_from"),
    [
        ([LINKED, UNLINKED], [], ""),
        ([LINKED], [], ""),
        ([LINKED], [link(CLONERS, "outward", "NMB-9")], "NMB-9"),
        ([LINKED], [link(BLOCKS, "outward", "OPS-7")], ""),
        ([LINKED, UNLINKED], [link(CLONERS, "outward", "OPS-7")], "OPS-7"),
    ],
    ids=["unlinked", "original deleted", "original moved", "type replaced", "relinked silently"],
)
def test_cloned_from_follows_todays_links_whatever_the_changelog_says(changes, links, cloned_from):
    row = derive(NEW, changes, issuelinks=links, link_types=[CLONERS, BLOCKS]).columns
    assert row["cloned_from"] == cloned_from


@pytest.mark.parametrize(
    ("statuses", "started", "finished"),
    [
        ([NEW], None, None),
        ([DOING], 10, None),
        ([CLOSED], None, None),
        ([NEW, CLOSED], None, 11),
        ([NEW, DOING, NEW, DOING], 11, None),
        ([NEW, DOING, RESOLVED, CLOSED], 11, 12),
        ([NEW, DOING, RESOLVED, NEW], 11, None),
        ([NEW, DOING, RESOLVED, DOING, CLOSED], 11, 14),
    ],
)
def test_start_and_finish(statuses, started, finished):
    moves = [change(10 + n, "status", *statuses[n - 1 : n + 1]) for n in range(1, len(statuses))]
    now = derive(statuses[-1], moves).derived_history[-1][2]
    assert (now.started_at, now.finished_at) == (started and at(started), finished and at(finished))
