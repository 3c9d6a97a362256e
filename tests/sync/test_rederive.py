import pytest

from tests.support.mirror import Mirror

CONFIG = """
[jira]
body_fields = ["Steps to reproduce"]
clone_link_types = ["Relates"]
[fields]
impact = "Severity"
story_points = "Size"
[statuses]
"6" = "done"
"""


@pytest.fixture(autouse=True)
def history(site):
    site.add_field("Size", "number")
    site.statuses["Closed"].listed = False
    epic = site.create("NMB", "Payments", type="Epic")
    bug = site.create("NMB", "간편결제가 두 번", by="Ana", steps_to_reproduce="Unplug the kettle")
    bug.edit(parent=epic, sprints="S1", story_points=3, size=8, severity="High", fix_versions="1.0")
    site.start_sprint("S1")
    bug.transition("Closed").transition("Reopened").comment("Back, see NMB-1", by="Ana")
    bug.log_work(60).attach("trace.txt").link("Relates", epic)
    site.create("NMB", "Part", type="Sub-task", parent=bug).transition("Done")
    site.create("OPS", "Stray").link("Blocks", bug).move("NMB")


def rederive(mirror):
    result = mirror.run("rederive")
    assert (result.code, result.out) == (0, ""), result.err
    assert "Derived 4 issues" in result.err


def test_it_restores_a_fresh_sync_without_the_site(mirror, server):
    mirror.sync()
    fresh, fetched_at = mirror.dump(), mirror.rows("select id, synced_at from items order by id")
    mirror.rows("update issue_rows set reopen_count = 9, epic_key = null, custom = '{}'")
    mirror.rows("update changelog set field = 'wrong'")
    mirror.rows("insert into items_fts (items_fts) values ('delete-all')")
    for table in ("field_values", "derived_history", "epic_history", "sprint_history", "item_refs"):
        assert fresh[table]
        mirror.rows(f"delete from {table}")
    server.requests.clear()
    rederive(mirror)
    assert server.requests == []
    assert mirror.dump() == fresh
    assert mirror.rows("select id, synced_at from items order by id") == fetched_at
    assert mirror.search("back") == ["NMB-2"]


def test_it_takes_up_a_changed_config_and_gives_it_up_again(mirror, configure, tmp_path):
    query = """
        select story_points, custom ->> 'impact', cloned_from, reopen_count
        from issues where key = 'NMB-2'
    """
    mirror.sync()
    assert (mirror.rows(query), mirror.search("kettle")) == ([(3, None, "", 0)], [])

    configure(CONFIG)
    rederive(mirror)
    assert (mirror.rows(query), mirror.search("kettle")) == ([(8, "High", "NMB-1", 1)], ["NMB-2"])
    fresh = Mirror(tmp_path / "fresh.db", mirror.url)
    fresh.sync()
    assert mirror.dump() == fresh.dump()

    configure("")
    rederive(mirror)
    assert (mirror.rows(query), mirror.search("kettle")) == ([(3, None, "", 0)], [])


def test_it_does_not_bring_back_names_from_old_payloads(mirror, site):
    mirror.sync()
    site.users["Ana"].name, site.statuses["Reopened"].name = "Ana Lima", "Again"
    site.issue("NMB-1").comment("Renamed", by="Ana")
    mirror.sync()
    synced = mirror.dump()
    rederive(mirror)
    assert mirror.dump() == synced
    assert mirror.value("select author from items where key = 'NMB-2'") == "Ana Lima"


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_bad_config_changes_nothing(mirror, configure):
    mirror.sync()
    before = mirror.dump()
    configure('[fields]\nimpact = "Severty"')
    result = mirror.run("rederive")
    assert result.code == 1
    assert 'Did you mean "Severity"?' in result.err
    assert mirror.dump() == before


def test_it_makes_no_mirror(tmp_path):
    missing = Mirror(tmp_path / "missing.db")
    result = missing.run("rederive")
    assert result.code == 1
    assert "gadak sync" in result.err
    assert not missing.path.exists()


@pytest.mark.parametrize("dialect", ["cloud"])
def test_the_mirror_keeps_its_settings_under_no_config_or_another(mirror, tmp_path):
    original, other = tmp_path / "original.toml", tmp_path / "other.toml"
    original.write_text(CONFIG)
    other.write_text('[fields]\nurgency = "Severity"')
    mirror.sync("--config", original)
    synced = mirror.dump()
    rederive(mirror)
    mirror.sync()
    assert mirror.dump() == synced

    assert mirror.run("rederive", "--config", other).code == 0
    assert mirror.search("kettle") == ["NMB-2"]
    assert mirror.value("select custom ->> 'urgency' from issues where key = 'NMB-2'") == "High"


def test_a_sync_derives_again_after_a_change_of_settings(mirror, configure):
    mirror.sync()
    configure('[jira]\nbody_fields = ["Steps to reproduce"]')
    assert (mirror.sync()["fetched"], mirror.search("kettle")) == (0, ["NMB-2"])
    configure(CONFIG)
    assert (mirror.sync()["fetched"], mirror.issue("NMB-2")["story_points"]) == (0, 8)


def test_a_sync_derives_again_after_a_change_of_rules(mirror, monkeypatch):
    mirror.sync()
    derived = mirror.rows("select * from derived_history order by 1, 2")
    mirror.rows("delete from derived_history")
    mirror.sync()
    assert mirror.rows("select * from derived_history") == []
    monkeypatch.setattr("gadak.sync.issues.RULES_VERSION", -1)
    assert mirror.sync()["fetched"] == 0
    assert derived and mirror.rows("select * from derived_history order by 1, 2") == derived
