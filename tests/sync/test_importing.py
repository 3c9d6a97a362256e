"""Several files, and several imports, in one mirror."""

import json
from itertools import permutations

import pytest

from tests.support.exports import (
    SITE,
    STANDARD,
    caveats,
    content,
    csv_issue,
    entities_text,
    imported,
    issue_row,
    json_file,
    refusal,
    rest_issue,
    row,
    rss_item,
    rss_text,
    write,
)

LATER = "09/Mar/26 9:00 AM"
MOVE = {
    "id": "1",
    "created": "2026-03-03T09:00:00.000+0000",
    "items": [
        {"field": "status", "from": "3", "fromString": "Doing", "to": "1", "toString": "Open"}
    ],
}


def comments(*ids, **more):
    listed = [
        {"id": n, "created": f"2026-03-03T1{n}:07:30.000+0000", "body": f"text {n}"} for n in ids
    ]
    return {"comments": listed, **more}


def rich_file():
    blocks = {"id": "5", "name": "Blocks", "outward": "blocks"}
    issue = rest_issue(
        histories=[MOVE],
        labels=["api"],
        comment=comments(1),
        issuelinks=[{"id": "9", "type": blocks, "outwardIssue": {"key": "PAY-9"}}],
        customfield_7={"id": "70", "value": "High"},
    )
    schema = {"customfield_7": {"custom": STANDARD + "select"}}
    return json_file({"issues": [issue], "names": {"customfield_7": "Severity"}, "schema": schema})


def test_saved_replies_give_the_mirror_of_a_sync(site, mirror, router):
    epic = site.create("A", "Epic", type="Epic")
    story = site.create("A", "Story", parent=epic, story_points=3, sprints=["One"], labels=["x"])
    story.transition("In Progress").comment("Hello").link("Blocks", epic).transition("Done")
    mirror.sync()
    replies = [call.response for call in router.calls if call.response.status_code == 200]
    for number, reply in enumerate(replies):
        write(f"replies/{number:03}.json", reply.content)
    copy = imported("replies", db="copy.db")
    for table in ("issues", "changelog", "comments", "links", "field_history", "issue_flow"):
        query = f"select * from {table} order by 1, 2, 3, 4, 5"
        assert copy.rows(query) == mirror.rows(query), table


def test_importing_again_changes_nothing():
    files = rich_file(), csv_issue(Updated=LATER), write("a.xml", rss_text(rss_item()))
    mirror = imported(*files)
    before = mirror.dump()
    for file in files:
        outcome = mirror.run("import", file, "--json").json
        assert (outcome["read"], outcome["added"], outcome["updated"]) == (1, 0, 0)
    assert mirror.dump() == before


@pytest.mark.parametrize("zone", ["UTC", None])
def test_a_poorer_file_of_the_same_state_changes_no_issue(zone):
    mirror = imported(rich_file())
    before = mirror.issue("PAY-1"), mirror.rows("select * from comments")
    hour = "9:00 AM" if zone else "6:00 PM"  # without the flag, it is in the exporter's zone
    cells = {"Created": f"02/Mar/26 {hour}", "Updated": f"04/Mar/26 {hour}", "Labels": ""}
    imported(csv_issue(**cells, Comment=""), *(["--timezone", zone] if zone else []))
    assert (mirror.issue("PAY-1"), mirror.rows("select * from comments")) == before
    assert "import_no_history" not in caveats(mirror)


def test_a_later_poorer_file_wins_and_erases_nothing_in_any_order():
    cells = {
        "Updated": LATER,
        "Summary": "Refund works",
        "Comment": ["03/Mar/26 11:07 AM;ana;text 1", "08/Mar/26 9:00 AM;ana;new"],
        "Inward issue link (Clones)": "PAY-8",
        "Custom field (Severity)": "Low",
    }
    other = {"Issue key": "PAY-2", "Issue id": "102", "Custom field (Severity)": "High"}
    files = rich_file(), csv_issue(**cells), csv_issue("other.csv", **other)
    mirrors = []
    for number, order in enumerate(permutations(files)):
        for file in order:
            mirror = imported(file, "--timezone", "UTC", db=f"{number}.db")
        mirrors.append(content(mirror))
    issue = mirror.issue("PAY-1")
    assert (issue["summary"], issue["labels"]) == ("Refund works", '["api"]')
    assert (issue["created_at"], issue["updated_at"][:10]) == (
        "2026-03-02T09:00:30.500Z",
        "2026-03-09",
    )
    assert mirror.column("select custom ->> 'severity' from issues order by key") == ["Low", "High"]
    assert mirror.column("select distinct status_id from issues") == ["1"]
    assert mirror.rows("select id, body_text from comments order by 2 desc") == [
        ("1", "text 1"),
        ("csv-2", "new"),
    ]
    assert mirror.column("select target_key from links order by 1") == ["PAY-8", "PAY-9"]
    assert mirror.value("select count(*) from changelog") == 1
    assert caveats(mirror)["import_no_history"] == 2
    for each in mirrors:
        assert each == mirrors[0]


def test_a_later_poorer_file_without_a_zone_repeats_no_comment_and_blurs_no_time():
    resolved = "2026-03-04T09:00:30.500+0000"
    mirror = imported(json_file(rest_issue(comment=comments(1), resolutiondate=resolved)))
    in_seoul = {"Resolved": "04/Mar/26 6:00 PM", "Comment": "03/Mar/26 8:07 PM;ana;text 1"}
    imported(csv_issue(Updated=LATER, **in_seoul))
    assert mirror.column("select id from comments") == ["1"]
    assert mirror.issue("PAY-1")["resolution_date"] == "2026-03-04T09:00:30.500Z"


def test_a_login_in_xml_and_a_key_in_a_richer_file_are_one_person():
    ana = {"key": "JIRAUSER1", "name": "ana", "displayName": "Ana Lee"}
    item = rss_item('<assignee username="ana">Ana Lee</assignee>', "PAY-2", "102")
    mirror = imported(write("a.xml", rss_text(item)), json_file(rest_issue(assignee=ana)))
    assert mirror.column("select assignee_id from issues") == ["JIRAUSER1"] * 2


def test_within_one_format_the_later_updated_wins_and_keeps_what_it_lacks():
    old = rest_issue(histories=[MOVE], labels=["api"], comment=comments(1, 2), duedate="2026-04-01")
    new = rest_issue(updated="2026-03-09T09:00:00.000+0000", comment=comments(2, 3), duedate=None)
    files = json_file(old, "old.json"), json_file(new, "new.json")
    for number, order in enumerate(permutations(files)):
        mirror = imported(*order, db=f"{number}.db")
        issue = mirror.issue("PAY-1")
        assert (issue["labels"], issue["duedate"]) == ('["api"]', None)
        assert mirror.column("select id from comments") == ["2", "3"]
        assert mirror.value("select count(*) from changelog") == 1
    cut = rest_issue(updated="2026-03-10T09:00:00.000+0000", comment=comments(4, total=3))
    assert imported(json_file(cut), db="0.db").column("select id from comments") == ["2", "3", "4"]


def test_a_later_file_clears_what_it_shows_to_be_gone():
    mirror = imported(rich_file())
    imported(csv_issue(Updated=LATER, **{"Outward issue link (Blocks)": ""}), "--timezone", "UTC")
    assert mirror.rows("select * from links") == []
    imported(write("entities.xml", entities_text(issue_row(updated="2026-03-10 09:00:00.0"))))
    assert json.loads(mirror.issue("PAY-1")["custom"]) == {}


def test_an_older_backup_does_not_rename_a_status_back():
    renamed = entities_text(issue_row(updated="2026-03-10 09:00:00.0")).replace("Open", "Ready")
    mirror = imported(write("new.xml", renamed))
    imported(
        write(
            "old.xml", entities_text(issue_row(1), issue_row(2), row("Priority", id=1, name="Top"))
        )
    )
    assert mirror.column("select status from issues") == ["Ready", "Ready"]
    assert mirror.column("select name from priorities") == ["Top"]


def test_following_the_advice_clears_the_caveats(configure):
    file = csv_issue(Parent="102", Comment="03/Mar/26 11:00 AM;ana;Hello")
    mirror = imported(file)
    lacks = {"import_assumed_zone", "import_unknown_parent", "status_without_category"}
    assert caveats(mirror).keys() >= lacks
    parent = csv_issue("parent.csv", **{"Issue key": "PAY-2", "Issue id": "102"})
    imported(parent, "--timezone", "Asia/Seoul")
    assert mirror.issue("PAY-1")["parent_key"] == "PAY-2"
    imported(file, "--timezone", "Asia/Seoul")
    imported(file)
    assert mirror.column("select created_at from comments") == ["2026-03-03T02:00:00.000Z"]
    configure(f'[statuses]\n"{mirror.issue("PAY-1")["status_id"]}" = "new"')
    assert mirror.run("rederive").code == 0
    assert lacks.isdisjoint(caveats(mirror))
    assert "import_no_history" in caveats(mirror)


def test_an_issue_without_an_id_is_matched_by_its_key():
    mirror = imported(csv_issue(Updated=LATER, Summary="Newest", **{"Issue id": None}))
    imported(rich_file())
    assert mirror.rows("select external_id, title from items") == [("101", "Newest")]
    assert mirror.rows("select * from deleted_items") == []


def test_a_moved_issue_stays_one_issue():
    mirror = imported(csv_issue(), csv_issue("moved.csv", Updated=LATER, **{"Issue key": "OPS-7"}))
    assert mirror.rows("select key, project_key from issues") == [("OPS-7", "OPS")]


@pytest.mark.parametrize(
    ("issue", "cause"),
    [
        (rest_issue(issue_id="555"), "PAY-1 has the id 555 here and 101 elsewhere"),
        (
            rest_issue("OPS-1", created="2020-01-01T00:00:00.000+0000"),
            "101 is that of both PAY-1 and OPS-1",
        ),
        (
            rest_issue("OPS-1", "7") | {"self": "https://other.example/rest/api/2/issue/7"},
            "it is from https://other.example",
        ),
    ],
)
def test_files_of_another_site_are_refused(issue, cause):
    assert cause in refusal(rich_file(), json_file(issue, "other.json"))


def test_url_gives_every_issue_its_link():
    mirror = imported(csv_issue())
    imported(
        csv_issue(**{"Issue key": "PAY-2", "Issue id": "102"}), "--url", f"{SITE}/browse/PAY-2"
    )
    assert mirror.column("select url from items order by 1") == [
        f"{SITE}/browse/PAY-{n}" for n in (1, 2)
    ]


def test_a_damaged_file_leaves_the_mirror_as_it_was():
    mirror = imported(csv_issue())
    before = mirror.dump(skip=())
    result = mirror.run("import", rich_file(), write("cut.xml", rss_text(rss_item())[:-30]))
    assert (result.code, mirror.dump(skip=())) == (1, before)
    assert "Cannot import cut.xml: line" in result.err


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_synced_mirror_refuses_an_import_and_an_imported_one_a_sync(site, mirror):
    site.create("A", "One")
    mirror.sync()
    result = mirror.run("import", csv_issue())
    assert (result.code, mirror.keys()) == (1, {"A-1"})
    assert "This mirror is synced from" in result.err
    from_files = imported(csv_issue(), db="files.db")
    assert (from_files.run("sync", "--url", mirror.url).code, from_files.keys()) == (1, {"PAY-1"})


def damage_and_repair(mirror, table):
    size = mirror.value("pragma page_size")
    page = mirror.value("select rootpage from sqlite_schema where name = ?", table)
    with open(mirror.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    repaired = mirror.run("repair")
    assert repaired.code == 0
    assert "import the same files again" in repaired.err


@pytest.mark.parametrize(
    "table",
    [
        *("comments", "changelog", "items", "issue_rows", "issue_payloads", "statuses"),
        *("imported_copies", "imported_issues", "sync_state"),
    ],
)
def test_the_same_files_bring_back_what_a_repair_lost(table):
    files = [csv_issue(**{"Issue id": None}), rich_file()]
    mirror = imported(*files)
    expected = content(mirror)
    damage_and_repair(mirror, table)
    imported(*files)
    assert content(mirror) == expected
    assert "incomplete" not in mirror.run("sql", "select 1").err


def test_a_repaired_mirror_is_incomplete_until_each_file_is_imported_again():
    first = json_file(rest_issue(comment=comments("1")), "first.json")
    second = json_file(rest_issue("PAY-2", "102", comment=comments("2")), "second.json")
    mirror = imported(first, second)
    damage_and_repair(mirror, "comments")
    for file in (first, second):
        assert "Import all of its files again" in mirror.run("sql", "select 1").err
        assert "0 new and 1 changed" in mirror.run("import", file).err
    assert mirror.run("sql", "select 1").err == ""
    assert mirror.value("select count(*) from comments") == 2


def test_a_file_without_ids_finds_an_issue_whose_copies_were_lost():
    mirror = imported(rich_file())
    damage_and_repair(mirror, "imported_copies")
    imported(csv_issue(**{"Issue id": None}))
    assert mirror.rows("select item_id from issues") == [("jira:101",)]


def test_a_stored_copy_that_cannot_be_read_is_replaced():
    mirror = imported(rich_file(), json_file(rest_issue("PAY-2", "102"), "other.json"))
    mirror.rows("update imported_copies set copy = zeroblob(50)")
    imported(rich_file(), "--url", "https://new.example.com")
    assert mirror.rows("select key from imported_copies where copy != zeroblob(50)") == [("PAY-1",)]
