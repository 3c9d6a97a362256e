"""`sync --forget`."""

import pytest


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_source_that_was_given_up_stops_warning(mirror, site, configure):
    site.create("NMB", "One")
    configure(f'[confluence]\nurl = "{mirror.url}/nowhere"\nspaces = ["ENG"]')
    assert mirror.try_sync().code == 1
    configure("")
    mirror.sync()
    assert "`gadak sync --forget confluence`" in mirror.run("sql", "select 1").err
    assert mirror.run("sync", "--forget", "Confluence").code == 0
    assert (mirror.run("sql", "select 1").err, mirror.keys()) == ("", {"NMB-1"})


@pytest.mark.parametrize(
    ("source", "tables"),
    [
        ("jira", ["issues", "changelog", "field_history", "statuses", "boards", "filters"]),
        ("confluence", ["pages", "page_names"]),
        ("mode", ["dashboards", "dashboard_snapshots"]),
    ],
)
def test_it_drops_that_source_and_no_other(demo, source, tables):
    counts = "select source_id, count(*) from items group by 1"
    before = dict(demo.rows(counts))
    assert demo.run("sync", "--forget", source, "--json").json["removed"] == before.pop(source)
    assert dict(demo.rows(counts)) == before
    assert [demo.value(f"select count(*) from {table}") for table in tables] == [0] * len(tables)
    assert source not in demo.column("select source_id from sync_state")
    assert demo.run("verify").code == 0


def test_a_dry_run_and_a_wrong_name_change_nothing(demo):
    before = demo.value("select count(*) from items")
    assert "Would forget mode" in demo.run("sync", "--forget", "mode", "--dry-run").err
    assert demo.run("sync", "--forget", "wiki").code == 2
    assert demo.run("sync", "--forget", "mode", "--full").code == 2
    assert demo.value("select count(*) from items") == before
    demo.run("sync", "--forget", "mode")
    assert "has no source mode" in demo.run("sync", "--forget", "mode").err
