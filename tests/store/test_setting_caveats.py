import pytest

from tests.derive.payloads import DOING, NEW, UNKNOWN, change, custom, payload
from tests.support.written import caveats, write

FIELDS = [custom(1, "Story Points", "float"), custom(2, "Sprint", "gh-sprint")]
ISSUE = payload(DOING, [change(20, "status", UNKNOWN, DOING)], customfield_8="x")


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"statuses": {"404": "done"}}, '[statuses] "404"'),
        ({"fields": {"team": "customfield_9"}}, "[fields] team (customfield_9)"),
        ({"jira": {"body_fields": ["9"]}}, "body_fields (customfield_9)"),
        ({"jira": {"clone_link_types": ["Blcoks"]}}, "Did you mean Blocks?"),
    ],
)
def test_a_setting_with_no_effect_is_named_until_it_is_corrected(tmp_path, config, named):
    mirror = write(tmp_path / "m.db", ISSUE, fields=FIELDS, config=config)
    assert named in caveats(mirror)["unused_setting"]
    good = {
        "statuses": {UNKNOWN: "new"},
        "fields": {"team": "customfield_8"},
        "jira": {"body_fields": ["8"], "clone_link_types": ["blocks"]},
    }
    assert caveats(write(mirror.path, fields=FIELDS, config=good)) == {}


def test_a_configured_category_beats_the_sites(tmp_path):
    issue = payload(DOING, [change(20, "status", NEW, DOING)])
    mirror = write(tmp_path / "m.db", issue, config={"statuses": {DOING: "done"}})
    assert mirror.issue("NMB-1")["status_category"] == "done"
    assert mirror.rows("select site_category from statuses where id = ?", DOING) == [
        ("inprogress",)
    ]


def test_rederive_names_each_setting_without_effect_once(tmp_path, configure):
    mirror = write(tmp_path / "m.db", ISSUE, fields=FIELDS)
    configure('[statuses]\n"404" = "done"')
    assert '[statuses] "404"' in mirror.run("rederive").err
    assert "warning" not in mirror.run("rederive").err
    configure('[statuses]\n"404" = "done"\n[flow]\nblocked_statuses = ["On hodl"]')
    assert "On hodl" in mirror.run("rederive").err
