import gzip
import json
from datetime import datetime

import pytest

from gadak.sources.files.backup import find_zone
from gadak.sources.files.xml_records import Root
from tests.support.exports import (
    AGILE,
    SITE,
    STANDARD,
    caveats,
    content,
    entities_text,
    imported,
    issue_row,
    refusal,
    row,
    write,
    zip_file,
)
from tests.support.mirror import Mirror


def change(number, at, field, old, new, fieldtype="jira"):
    sides = dict(zip(("oldvalue", "oldstring", "newvalue", "newstring"), old + new, strict=True))
    return (
        row("ChangeGroup", id=number, issue=101, author="JIRAUSER1", created=at),
        row("ChangeItem", id=number, group=number, field=field, fieldtype=fieldtype, **sides),
    )


def custom(number, name, field_type, *values):
    yield row("CustomField", id=number, name=name, customfieldtypekey=field_type)
    for position, value in enumerate(values):
        yield row(
            "CustomFieldValue", id=f"{number}{position}", issue=101, customfield=number, **value
        )


ENTITIES = entities_text(
    issue_row(1, status=6, priority=1, assignee="JIRAUSER1", duedate="2026-03-09 00:00:00.0"),
    issue_row(2, type=2),
    issue_row(3, type=3),
    *change(1, "2026-03-03 09:00:00.0", "status", (1, "Open"), (3, "Doing")),
    *change(2, "2026-03-04 09:00:00.0", "status", (3, "Doing"), (6, "Shipped")),
    *change(3, "2026-03-02 17:30:00.0", "Sprint", ("", ""), (7, "One"), "custom"),
    '<Action id="5" issue="101" author="gone" type="comment" level="staff"'
    ' created="2026-03-03 10:00:00.11"><body><![CDATA[a\x0c\nb ☃2603]]></body></Action>',
    row("Action", id=6, issue=999, type="comment", created="2026-03-03 10:00:00.0"),
    row("Worklog", id=8, issue=101, startdate="2026-03-03 10:00:00.0", timeworked=60),
    row("Priority", id=1, name="Low", sequence=2),
    row("Priority", id=2, name="High", sequence=1),
    row("Version", id=20, project=10, name="1.0", released="true"),
    row(
        "NodeAssociation",
        sourceNodeId=101,
        sourceNodeEntity="Issue",
        sinkNodeId=20,
        associationType="IssueFixVersion",
    ),
    row("Label", id=1, issue=101, label="api"),
    row("Label", id=2, issue=101, label="eu", fieldid=4),
    row("IssueLinkType", id=1, linkname="Blocks", inward="is blocked by", outward="blocks"),
    row("IssueLinkType", id=2, linkname="jira_subtask_link", style="jira_subtask"),
    row("IssueLinkType", id=3, linkname="Epic-Story Link", style="jira_gh_epic_story"),
    row("IssueLink", id=1, linktype=1, source=101, destination=103),
    row("IssueLink", id=2, linktype=2, source=101, destination=102),
    row("IssueLink", id=3, linktype=3, source=103, destination=101),
    *custom(1, "Sprint", AGILE + "gh-sprint", {"stringvalue": 7}),
    *custom(
        2,
        "Area",
        STANDARD + "cascadingselect",
        {"stringvalue": 31, "parentkey": 30},
        {"stringvalue": 30},
    ),
    row("CustomFieldOption", id=30, customfield=2, value="Europe"),
    row("CustomFieldOption", id=31, customfield=2, value="France"),
    *custom(3, "Story Points", STANDARD + "float", {"numbervalue": "3.0"}),
    *custom(4, "Regions", STANDARD + "labels"),
    *custom(5, "Epic Link", AGILE + "gh-epic-link"),
    *custom(6, "Found in", STANDARD + "version", {"numbervalue": "20.0"}),
    row("ApplicationUser", id=1, userKey="JIRAUSER1", lowerUserName="ana"),
    row("User", id=1, lowerUserName="ana", displayName="Ana Lee", credential="secret-hash"),
    row("OSPropertyEntry", id=1, propertyKey="License20"),
    row("OSPropertyEntry", id=2, propertyKey="jira.baseurl"),
    row("OSPropertyString", id=1, value="secret-licence"),
    row("OSPropertyString", id=2, value=SITE),
    comment="jira.default.timezone : UTC\n jvm.system.timezone : Asia/Seoul",
)
# The sprint ran from 09:00 UTC on 2 March to 09:00 on the 9th.
ACTIVE_OBJECTS = """<backup xmlns="http://www.atlassian.com/ao" xmlns:xsi="x">
    <data tableName="AO_OTHER"><column name="ID"/><row><string>secret-token</string></row></data>
    <data tableName="AO_60DB71_SPRINT">
    <column name="CLOSED"/><column name="COMPLETE_DATE"/><column name="GOAL"/><column name="ID"/>
    <column name="NAME"/><column name="STARTED"/><column name="START_DATE"/>
    <row><boolean>true</boolean><integer>1773046800000</integer><string xsi:nil="true"/>
    <integer>7</integer><string>One</string><boolean>true</boolean><integer>1772442000000</integer></row>
    </data></backup>"""


def test_a_backup():
    mirror = imported(zip_file(entities=ENTITIES, activeobjects=ACTIVE_OBJECTS))
    issue = mirror.issue("PAY-1")
    assert (issue["created_at"], issue["duedate"]) == ("2026-03-02T00:00:30.500Z", "2026-03-09")
    assert (issue["assignee"], issue["priority_rank"], issue["labels"]) == ("Ana Lee", 2, '["api"]')
    assert (issue["url"], issue["fix_versions"]) == (f"{SITE}/browse/PAY-1", '["1.0"]')
    assert json.loads(issue["custom"]) == {
        "sprint": ["One"],
        "area": "Europe - France",
        "story_points": 3,
        "regions": ["eu"],
        "epic_link": "PAY-3",
        "found_in": "1.0",
    }
    assert mirror.value("select cycle_days from issue_flow where key = 'PAY-1'") == 1
    assert mirror.rows("select body_text, visibility_value from comments") == [("a\nb ☃", "staff")]
    assert mirror.rows("select started_at, seconds from worklogs") == [
        ("2026-03-03T01:00:00.000Z", 60)
    ]
    links = mirror.rows("select direction, target_key from links order by 2")
    assert links == [("inward", "PAY-1"), ("outward", "PAY-3")]
    hierarchy = mirror.rows("select hierarchy_level, parent_key, epic_key from issues order by key")
    assert hierarchy == [(0, "PAY-3", "PAY-3"), (-1, "PAY-1", "PAY-3"), (1, None, None)]
    # It joined half an hour before the start, if its time is read in the server's zone.
    assert mirror.rows(
        "select committed, finished from sprint_issues where item_id = 'jira:101'"
    ) == [(1, 1)]
    past = mirror.run(
        "sql", "--as-of", "2026-03-03T12:00Z", "select status from issues where key = 'PAY-1'"
    )
    assert past.lines[-1] == "Doing"
    assert caveats(mirror) == {}


def test_no_secret_reaches_the_mirror(monkeypatch):
    monkeypatch.setattr("gadak.store.imports.zlib.compress", lambda data, level: data)
    monkeypatch.setattr("gadak.store.imports.zlib.decompress", bytes)
    mirror = imported(zip_file(entities=ENTITIES, activeobjects=ACTIVE_OBJECTS))
    assert b"secret" not in mirror.path.read_bytes()


def test_a_zip_a_folder_and_its_files_give_one_mirror_that_survives_rederive():
    zipped = imported(zip_file(entities=ENTITIES, activeobjects=ACTIVE_OBJECTS))
    expected = content(zipped)
    files = write("b/activeobjects.xml", ACTIVE_OBJECTS), write("b/entities.xml", ENTITIES)
    assert content(imported("b", db="folder.db")) == expected
    assert content(imported(*files, db="files.db")) == expected
    assert zipped.run("rederive").code == 0
    assert content(zipped) == expected


def test_entities_alone_lack_sprint_dates_and_do_not_erase_them():
    bare = write("jira.xml.gz", gzip.compress(ENTITIES.encode()))
    assert "import_undated_sprints" in caveats(imported(bare))
    whole = content(imported(zip_file(entities=ENTITIES, activeobjects=ACTIVE_OBJECTS)))
    assert content(imported(bare)) == whole


EXPORTED = "___ Exported on ___\n on : Monday, February 9, 2015 {}\n"


@pytest.mark.parametrize(
    ("comment", "date", "summer_hours", "is_assumed"),
    [
        ("-Xmx2g -Duser.timezone=America/New_York", "", -4, False),
        (EXPORTED.format("12:01:52 PM CET"), "1423479712604", 2, False),
        (EXPORTED.format("4:31:52 PM IST"), "1423479712604", 5.5, True),
        (EXPORTED.format("05:01:50 CST"), "1423479712604", -6, True),
        ("", "", 0, True),
    ],
)
def test_the_servers_zone(comment, date, summer_hours, is_assumed):
    found = find_zone(Root("entity-engine-xml", {"date": date}, comment))
    offset = datetime(2026, 7, 1, tzinfo=found.zone).utcoffset()
    assert (offset.total_seconds() / 3600, found.is_assumed) == (summer_hours, is_assumed)


def test_a_large_backup_shows_its_progress():
    padding = [row("AuditLog", text="a" * 2**20)] * 10
    file = write("entities.xml", entities_text(issue_row(), *padding))
    assert "Reading the backup, in MiB: 10" in Mirror("mirror.db").run("import", file).err


def test_one_unreadable_issue_costs_only_itself():
    file = write("entities.xml", entities_text(issue_row(1), issue_row(2, created="soon")))
    mirror = imported(write("first.xml", entities_text(issue_row(3))))
    result = mirror.run("import", file)
    assert (result.code, mirror.keys()) == (1, {"PAY-1", "PAY-3"})
    assert "PAY-2: " in result.err
    assert caveats(mirror)["import_unreadable"] == 1


def test_damaged_and_swollen_archives_are_refused():
    whole = zip_file(entities=ENTITIES).read_bytes()
    assert "cut off or damaged" in refusal(write("cut.zip", whole[:-40]))
    assert "cut off or damaged" in refusal(write("cut.gz", gzip.compress(ENTITIES.encode())[:-40]))
    assert "activeobjects.xml, line 1" in refusal(
        zip_file(entities=ENTITIES, activeobjects="<backup>")
    )
    assert "it has no entities.xml" in refusal(zip_file(other="<a/>"))
    assert "Import its entities.xml" in refusal(write("activeobjects.xml", ACTIVE_OBJECTS))
    swollen = "<entity-engine-xml>" + " " * 2**25
    assert "over 200 times its size" in refusal(zip_file(entities=swollen))
    assert "over 200 times its size" in refusal(write("a.gz", gzip.compress(swollen.encode())))


def test_ranks_and_security_levels_are_read():
    entities = entities_text(
        *(issue_row(1), issue_row(2, security=7), issue_row(3)),
        row("SchemeIssueSecurityLevels", id=7, name="Staff"),
        *custom(9, "Rank", AGILE + "gh-lexo-rank"),
    )
    ranks = "".join(
        f"<row><integer>9</integer><integer>{issue_id}</integer><string>{rank}</string></row>"
        for issue_id, rank in {101: "0|i0000f:", 102: "0|hzzzzz:", 103: "0|i0000v:"}.items()
    )
    table = f"""<data tableName="AO_60DB71_LEXORANK">
        <column name="FIELD_ID"/><column name="ISSUE_ID"/><column name="RANK"/>{ranks}</data>"""
    active_objects = ACTIVE_OBJECTS.replace("<data ", f"{table}<data ", 1)
    mirror = imported(zip_file(entities=entities, activeobjects=active_objects))
    ranked = mirror.run("jql", "ORDER BY Rank", "--columns=key", "--no-header")
    assert (ranked.lines, ranked.err) == (["PAY-2", "PAY-1", "PAY-3"], "")
    assert mirror.rows("select name from sprints") == [("One",)]
    assert mirror.run("jql", "level = Staff", "--columns=key").lines == ["key", "PAY-2"]

    without_ranks = imported(write("entities.xml", entities), db="bare.db")
    assert "No issue in the mirror has a Rank" in without_ranks.run("jql", "ORDER BY Rank").err
