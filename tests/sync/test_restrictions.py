"""Security levels and the visibility of worklogs, from each source and in an upgraded mirror."""

import pytest

from tests.support.exports import (
    caveats,
    csv_issue,
    entities_text,
    imported,
    issue_row,
    json_file,
    rest_issue,
    row,
    rss_item,
    rss_text,
    write,
)
from tests.support.releases import FORMAT_2, released_mirror

VISIBILITY = "select seconds, visibility_type, visibility_value from worklogs order by seconds"


def keys(mirror, query, *flags):
    result = mirror.run("jql", query, "--columns=key", "--no-header", *flags)
    assert result.code == 0, result.err
    return sorted(result.lines)


def test_the_security_level_has_a_history(site, mirror):
    site.create("NMB", "Open to all", at="2026-01-02")
    site.create("NMB", "Secret", at="2026-01-02").edit(security="Staff", at="2026-01-04")
    site.create("NMB", "Was secret", security="Staff", at="2026-01-02").edit(
        security=None, at="2026-01-04"
    )
    mirror.sync()
    assert mirror.column("select security_level from issues order by key") == [None, "Staff", None]
    assert keys(mirror, "level = staff") == ["NMB-2"]
    assert keys(mirror, f"level = {site.security_levels['Staff'].id}") == ["NMB-2"]
    assert keys(mirror, "level is empty") == ["NMB-1", "NMB-3"]
    assert keys(mirror, "level was Staff") == ["NMB-2", "NMB-3"]
    assert keys(mirror, "level = Staff", "--as-of", "2026-01-03") == ["NMB-3"]
    assert mirror.run("issue", "NMB-2", "--json").json["fields"]["security_level"] == "Staff"


def test_a_sync_keeps_the_visibility_of_worklogs_beyond_the_inline_ones(site, mirror):
    issue = site.create("NMB", "Long job").log_work(1, role="Staff")
    for _ in range(20):
        issue.log_work(2)
    issue.log_work(3, role="Leads")
    mirror.sync()
    expected = [(1, "role", "Staff"), *[(2, None, None)] * 20, (3, "role", "Leads")]
    assert mirror.rows(VISIBILITY) == expected
    past = mirror.run("sql", "--as-of", "2026-01-02", "--no-header", VISIBILITY)
    assert past.lines[0] == "1\trole\tStaff"


def backup():
    work = {"issue": 101, "startdate": "2026-03-03 09:00:00.0"}
    entities = entities_text(
        issue_row(security=7),
        row("SchemeIssueSecurityLevels", id=7, name="Staff"),
        row("ProjectRole", id=5, name="Leads"),
        row("Worklog", id=1, timeworked=60, **work),
        row("Worklog", id=2, timeworked=120, rolelevel=5, **work),
        row("Worklog", id=3, timeworked=180, grouplevel="finance", **work),
    )
    return write("entities.xml", entities)


def rest_reply(visibility):
    work = {"id": "1", "started": "2026-03-03T09:00:00.000+0000", "timeSpentSeconds": 60}
    worklogs = {"worklogs": [work | {"visibility": visibility}]}
    return json_file(rest_issue(security={"id": "7", "name": "Staff"}, worklog=worklogs))


AS_IN_JSON = (240, "role", "Leads")  # the worklog of the fixture's issue.json
FROM_BACKUP = [(60, None, None), (120, "role", "Leads"), (180, "group", "finance")]


@pytest.mark.parametrize(
    ("make_file", "worklogs"),
    [
        (backup, FROM_BACKUP),
        (lambda: rest_reply({"type": "group", "value": "finance"}), [(60, "group", "finance")]),
        (lambda: rest_reply("finance"), [(60, "unknown", None)]),
        (
            lambda: csv_issue(
                **{"Security Level": "Staff", "Log Work": ";03/Mar/26 9:00 AM;al;60"}
            ),
            [(60, "unknown", None)],
        ),
        (lambda: write("a.xml", rss_text(rss_item('<security id="7">Staff</security>'))), []),
    ],
    ids=["backup", "rest", "unreadable", "csv", "xml"],
)
def test_each_import_format_gives_what_it_knows(make_file, worklogs):
    mirror = imported(make_file())
    assert mirror.column("select security_level from issues") == ["Staff"]
    assert mirror.rows(VISIBILITY) == worklogs


def test_an_export_without_the_security_level_does_not_pass_for_unrestricted():
    mirror = imported(csv_issue())
    assert "import_missing_fields" in caveats(mirror)
    assert "security_level" in mirror.run("sql", "select security_level from issues").err


def test_an_upgraded_import_learns_the_visibility_from_the_same_file(tmp_path):
    mirror = released_mirror(FORMAT_2, tmp_path / "mirror.db", name="imported")
    # A new address makes the import write every issue again, from the copies that it stored.
    imported(csv_issue(**{"Issue key": "PAY-2", "Issue id": "102"}), "--url", "https://a.example")
    unknown = [(seconds, "unknown", None) for seconds in (60, 120, 180)]
    assert mirror.rows(VISIBILITY) == [*unknown, AS_IN_JSON]
    imported(backup())
    assert mirror.rows(VISIBILITY) == [*FROM_BACKUP, AS_IN_JSON]


def test_an_upgraded_import_writes_an_unchanged_issue_again(tmp_path):
    mirror = released_mirror(FORMAT_2, tmp_path / "mirror.db", name="imported")
    imported(FORMAT_2 / "issue.json")
    assert mirror.rows(VISIBILITY)[-1] == AS_IN_JSON
