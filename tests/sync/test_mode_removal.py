"""What stays when Mode hides a report."""

from tests.sync import test_mode
from tests.sync.test_mode import add, count, sync

mode, mirror = test_mode.mode, test_mode.mirror


def test_a_report_that_was_hidden_returns_to_its_snapshots(mirror, mode):
    report = add(mode, views=100)
    sync(mirror, mode)
    mode.reports.clear()
    sync(mirror, mode, "--full", days=1)
    assert (count(mirror), mirror.run("verify").code) == (0, 0)
    mode.reports[report.token], report.views = report, 130
    sync(mirror, mode, days=1)
    assert mirror.value("select views_30d from dashboards") == 30


def test_the_snapshots_of_a_removed_report_go_by_age_or_on_request(mirror, mode):
    add(mode, views=100)
    sync(mirror, mode)
    sync(mirror, mode, days=10)
    sync(mirror, mode, days=10)
    mode.reports.clear()
    sync(mirror, mode, days=350)
    assert count(mirror, "dashboard_snapshots") == 2
    sync(mirror, mode, "--forget", "mode")
    assert count(mirror, "dashboard_snapshots") == 0


def test_a_space_that_is_closed_to_the_token_is_no_deletion(mirror, mode):
    mode.unviewable = {"s2"}
    add(mode)
    sync(mirror, mode)
    mode.unviewable.add("s1")
    mode.reports.clear()
    assert "lost the permission" in sync(mirror, mode, code=1).err
    assert count(mirror) == 1
