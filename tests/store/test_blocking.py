"""`blocked_spans`, and the columns of `issue_flow` that `[flow]` bears on. Days are of January."""

import pytest

from gadak.demo.catalog import FakeLinkType
from tests.support.removal import remove_offline


def day(number):
    return f"2026-01-{number:02}"


def spans(mirror):
    """(key, cause, blocker, first day, last day) of each span."""
    return mirror.rows(
        """select key, cause, blocker_key, substr(entered_at, 9, 2) + 0, substr(left_at, 9, 2) + 0
        from blocked_spans order by key, entered_at, cause"""
    )


def blocked_days(mirror, key):
    return mirror.value("select blocked_days from issue_flow where key = ?", key)


@pytest.fixture
def work(site):
    if not site.fields.get("Flagged"):
        site.add_field("Flagged", "checkboxes")
    site.add_status("On hold", "indeterminate")
    return site.create("NMB", "work", at=day(1))


@pytest.fixture
def blocker(site):
    return site.create("OPS", "blocker", at=day(1))


def test_overlapping_causes_count_once_and_only_from_the_start(mirror, work, blocker, configure):
    configure('[flow]\nblocked_statuses = "on HOLD"')
    work.edit(flagged="Impediment", at=day(2)).transition("In Progress", at=day(3))
    blocker.link("Blocks", work, at=day(4))
    work.transition("On hold", at=day(5)).edit(flagged=None, at=day(6))
    work.transition("In Progress", at=day(7))
    blocker.transition("Done", at=day(8))
    work.edit(flagged="Impediment", at=day(10)).transition("Done", at=day(12))
    mirror.sync()
    assert spans(mirror) == [
        ("NMB-1", "flag", None, 2, 6),
        ("NMB-1", "link", "OPS-1", 4, 8),
        ("NMB-1", "status", None, 5, 7),
        ("NMB-1", "flag", None, 10, 12),  # it is still flagged, but it is done
    ]
    assert blocked_days(mirror, "NMB-1") == pytest.approx(5 + 2)
    assert blocked_days(mirror, "OPS-1") is None  # it never started


def test_a_link_blocks_only_while_it_lasts_and_both_ends_are_unfinished(mirror, work, blocker):
    blocker.link("Blocks", work, at=day(2)).link("Relates", work, at=day(2))
    blocker.transition("In Progress", at=day(3)).transition("Done", at=day(4))
    blocker.transition("Reopened", at=day(6)).unlink("Blocks", work, at=day(8))
    work.link("Blocks", blocker, at=day(9))
    mirror.sync()
    assert spans(mirror) == [
        ("NMB-1", "link", "OPS-1", 2, 4),
        ("NMB-1", "link", "OPS-1", 6, 8),
        ("OPS-1", "link", "NMB-1", 9, None),
    ]


def test_a_change_of_the_blocker_alone_is_followed(site, mirror, work, blocker):
    blocker.link("Blocks", work, at=day(2))
    site.create("NMB", "later work", at=day(4))  # so that no later sync has cause to fetch `work`
    mirror.sync()
    blocker.transition("Done", at=day(5))
    mirror.sync()
    assert spans(mirror) == [("NMB-1", "link", "OPS-1", 2, 5)]
    blocker.move("NEW", at=day(6))
    mirror.sync()
    assert spans(mirror) == [("NMB-1", "link", "NEW-1", 2, 5)]


def test_a_blocker_outside_the_mirror_gives_a_caveat_and_no_span(mirror, work, blocker):
    blocker.link("Blocks", work, at=day(2))
    doubts = "select issues from caveats where code = 'blocker_outside_mirror'"
    for scope in (["NMB"], ["NMB,OPS"], ["NMB", "--allow-removal"]):
        mirror.sync("--project", *scope)
        outside = "OPS" not in scope[0]
        assert (len(spans(mirror)), mirror.column(doubts)) == ((0, [1]) if outside else (1, []))
    assert "outside the mirror" in mirror.run("sql", "select * from blocked_spans").err
    assert "outside the mirror" not in mirror.run("sql", "select cycle_days from issue_flow").err


def test_configured_link_types_replace_the_default(site, mirror, work, blocker, configure):
    site.link_types.add(FakeLinkType("10900", "Dependency", "is blocked by", "holds up"))
    other = site.create("OPS", "other", at=day(1)).link("Blocks", work, at=day(2))
    work.link("Dependency", blocker, at=day(3))
    mirror.sync()
    assert [span[2] for span in spans(mirror)] == [other.key, blocker.key]  # by name, by phrase
    configure('[flow]\nblocking_link_types = ["10900"]')
    assert mirror.run("rederive").code == 0
    assert spans(mirror) == [("NMB-1", "link", blocker.key, 3, None)]
    configure("[flow]\nblocking_link_types = []")
    mirror.sync()
    assert spans(mirror) == []


@pytest.mark.parametrize("lowered", ["No", "false"])
def test_no_in_a_yes_or_no_field_is_not_a_flag(site, mirror, work, configure, lowered):
    site.add_field("Stuck", "select")
    configure('[fields]\nflagged = "Stuck"')
    work.edit(stuck=lowered, at=day(2)).transition("In Progress", at=day(2))
    work.edit(stuck="Yes", at=day(4)).edit(stuck=lowered, at=day(6))
    mirror.sync()
    assert spans(mirror) == [("NMB-1", "flag", None, 4, 6)]
    assert mirror.issue("NMB-1")["flagged"] == 0


def test_a_name_that_the_site_lacks_is_not_ignored_in_silence(mirror, work, configure):
    configure('[flow]\nblocked_statuses = ["On hld"]')
    assert "On hld" in mirror.try_sync().err
    assert "On hld" in mirror.run("sql", "select blocked_days from issue_flow").err
    configure('[flow]\nblocked_statuses = ["On hold"]')
    mirror.sync()
    assert mirror.rows("select * from caveats") == []


def test_removing_an_issue_ends_its_spans_and_those_that_it_caused(mirror, work, blocker):
    blocker.link("Blocks", work, at=day(2)).edit(flagged="Impediment")
    mirror.sync()
    remove_offline(mirror, blocker)
    assert spans(mirror) == []
