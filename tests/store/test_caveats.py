"""The `[statuses]` lines that a caveat suggests must be safe to paste."""

import tomllib

import pytest

from tests.derive.payloads import DOING, NEW, RESOLVED, UNKNOWN, change, custom, payload
from tests.support.written import caveats, write

FIXED = {"id": "1", "name": "Fixed"}


def pasted(mirror, code):
    message = caveats(mirror)[code]
    return tomllib.loads(message[message.index("[statuses]") :])["statuses"]


def test_a_few_left_over_resolutions_do_not_make_a_status_done(tmp_path):
    open_work = [payload(NEW, id=1, resolution=FIXED), payload(NEW, id=2), payload(NEW, id=3)]
    resolved = [payload(DOING, id=number, resolution=FIXED) for number in (4, 5, 6)]
    mirror = write(tmp_path / "m.db", [*open_work, *resolved])
    assert pasted(mirror, "resolved_but_not_done") == {DOING: "done"}
    message = caveats(mirror)["resolved_but_not_done"]
    assert "Open; 1 of the 3 in it have a resolution" in message
    listed = mirror.run("jql", message.split("'")[1], "--columns", "key", "--no-header")
    assert sorted(listed.lines) == ["NMB-1", "NMB-4", "NMB-5", "NMB-6"]


@pytest.mark.parametrize(("count", "moves"), [(1, []), (5, [change(20, "status", RESOLVED, NEW)])])
def test_a_slip_or_reopened_work_does_not_make_a_status_done(tmp_path, count, moves):
    issues = [payload(NEW, moves, id=number + 1, resolution=FIXED) for number in range(count)]
    assert pasted(write(tmp_path / "m.db", issues), "resolved_but_not_done") == {}


def test_an_unknown_status_is_done_if_the_moves_into_it_set_a_resolution(tmp_path):
    resolving = change(30, "status", "98", UNKNOWN)
    resolving["items"] += change(30, "resolution", None, ("1", "Fixed"))["items"]
    issue = payload(UNKNOWN, [change(20, "status", NEW, "98"), resolving], resolution=FIXED)
    mirror = write(tmp_path / "m.db", issue)
    assert pasted(mirror, "status_without_category") == {UNKNOWN: "done"}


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
