"""A reading command follows an edit of the config, or says that it cannot."""

from contextlib import closing

import pytest

import gadak

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


@pytest.fixture(autouse=True)
def issue(site):
    return site.create("NMB", "work").transition("Closed", resolution="Duplicate")


def groups(mirror):
    with closing(gadak.connect(mirror.path)) as db:
        return db.setting("groups")


def test_groups_apply_at_once_and_stay_with_the_mirror(mirror, configure, home):
    mirror.sync()
    configure('[groups.team]\nWeb = "project = NMB"\nApps = "project = APP"')
    assert [*groups(mirror)["team"].items()] == [
        ("Web", "project = NMB"),
        ("Apps", "project = APP"),
    ]
    assert mirror.run("sql", "select 1").err == ""
    mirror.sync()
    configure("")
    assert groups(mirror) is None
    (home / "config.toml").unlink()
    assert [*groups(mirror)["team"]] == ["Web", "Apps"]


@pytest.mark.parametrize("lens", [[], ["--as-of", "now"], ["--jql", "project = NMB"]])
def test_what_counts_as_dropped_and_the_calendar_apply_at_once(mirror, configure, lens):
    def figures():
        query = """select (select sum(discarded) from issue_flow),
            (select count(delivered_at) from all_issue_flow), local_day('2026-03-01T20:00Z')"""
        sql = mirror.run("sql", "--no-header", query, *lens)
        trend = mirror.run("metric", "throughput,open", "--every=year", "--no-header", *lens)
        assert "not yet in force" not in sql.err
        return sql.out.split(), trend.out.split()[1]

    mirror.sync()
    assert figures() == (["1", "0", "2026-03-01"], "0")
    configure('[flow]\ndiscarded_resolutions = []\n[calendar]\ntimezone = "Asia/Seoul"')
    assert figures() == (["0", "1", "2026-03-02"], "1")
    assert mirror.value("select sum(discarded) from issue_flow") == 1  # the file is unchanged


def test_a_setting_that_takes_deriving_is_named_until_it_is_in_force(mirror, configure):
    mirror.sync()
    configure(
        '[flow]\nrestart_in_backlog = true\nblocked_statuses = []\n[calendar]\ndays="mon-fri"'
    )
    assert "not yet in force (restart_in_backlog)" in mirror.run("sql", "select 1").err
    mirror.run("rederive")
    assert mirror.run("sql", "select 1").err == ""


def test_the_config_that_made_the_mirror_is_the_one_to_follow(mirror, configure, tmp_path):
    own = tmp_path / "own.toml"
    own.write_text("")
    mirror.sync("--config", str(own))
    configure("[flow]\nrestart_in_backlog = true")
    assert mirror.run("sql", "select 1").err == ""
    own.write_text('[statuses]\n"3" = "done"')
    assert f"`gadak rederive --config {own}`" in mirror.run("sql", "select 1").err


def test_a_faulty_config_does_not_stop_reading(mirror, configure):
    mirror.sync()
    configure('[groups]\nWeb = "project = NMB"')
    result = mirror.run("sql", "--no-header", "select count(*) from issues")
    assert (result.code, result.lines) == (0, ["1"])
    assert "[groups.team]" in result.err
