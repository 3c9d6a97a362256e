"""What several copies of an issue, and several issues, make together, in whatever order."""

import json
import os
import random
import zlib
from itertools import permutations

import pytest

from tests.support.exports import (
    AGILE,
    caveats,
    content,
    csv_issue,
    csv_text,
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

UTC = ("--timezone", "UTC")
LATER = "09/Mar/26 9:00 AM"
ALL_FIELDS = {"Votes": "0", "Work Ratio": ""}
KEYS = [f"PAY-{number}" for number in range(1, 7)]
# Each column that a file may lack, with the column of `issues` that it fills, and its values.
OPTIONAL = {
    "Assignee": ("assignee", ["ann", "bob", ""]),
    "Priority": ("priority", ["High", "Low", ""]),
    "Summary": ("summary", ["One", "Two", "Three"]),
    "Environment": ("environment", ["Linux", "macOS", ""]),
}


def other(number, name=None, **columns):
    identity = {"Issue key": f"PAY-{number}", "Issue id": f"10{number}"}
    return csv_issue(name or f"{number}.csv", **identity, **columns)


def random_exports(rng):
    """Return the rows of an export for each of five days. Each lacks some issues and columns."""
    exports = []
    for day in range(2, 7):
        headers = rng.sample(sorted(OPTIONAL), rng.randint(1, 3))
        exports.append(
            [
                {
                    "Issue key": key,
                    "Issue Type": "Story" if key < "PAY-4" else "Step",
                    "Parent id": "" if key < "PAY-4" else rng.choice(KEYS[:3]),
                    "Status": rng.choice(["Open", "Review"]),
                    "Status Category": rng.choice(["In Progress", "Done"]),
                    "Created": "01/Mar/26 9:00 AM",
                    "Updated": f"0{day}/Mar/26 9:00 AM",
                    **{header: rng.choice(OPTIONAL[header][1]) for header in headers},
                }
                for key in rng.sample(KEYS, 4)
            ]
        )
    return exports


def import_shuffled(exports, rng, ids, db):
    files = []
    for number, rows in enumerate(rng.sample(exports, len(exports))):
        cells = [
            {**each, "Issue id": ids[each["Issue key"]], "Parent id": ids.get(each["Parent id"])}
            for each in rng.sample(rows, len(rows))
        ]
        files.append(write(f"{number}.csv", csv_text(cells[0], *(c.values() for c in cells))))
    cut = rng.randint(1, len(files) - 1)
    imported(*files[:cut], *UTC, db=db)
    return imported(*files[cut:], *UTC, db=db)


@pytest.mark.parametrize("seed", range(4))
def test_a_mirror_depends_neither_on_the_order_of_rows_and_files_nor_on_ids(seed):
    rng = random.Random(seed)
    exports = random_exports(rng)
    ids, other_ids = (dict(zip(KEYS, rng.sample(range(1, 999), 6), strict=True)) for _ in "ab")
    first, second = (import_shuffled(exports, rng, ids, db) for db in ("a.db", "b.db"))
    assert content(first) == content(second)
    renumbered = import_shuffled(exports, rng, other_ids, "c.db")
    latest = {}
    for each in (each for rows in exports for each in rows):
        latest.setdefault(each["Issue key"], {}).update(each)
    for key, cells in latest.items():
        issue, twin = first.issue(key), renumbered.issue(key)
        assert {name for name in issue if issue[name] != twin[name]} <= {"item_id", "raw"}
        assert issue["status_category"] == cells["Status Category"].replace(" ", "").lower()
        for header, (column, _) in OPTIONAL.items():
            assert (issue[column] or "") == cells.get(header, "")


def test_a_column_comes_from_the_latest_file_that_has_it_in_any_format():
    ann = csv_issue("ann.csv", Updated="03/Mar/26 9:00 AM", Assignee="ann")
    bob = write("bob.xml", rss_text(rss_item('<assignee username="bob">Bob</assignee>')))
    for number, files in enumerate(permutations([ann, bob, csv_issue(Updated=LATER)])):
        assert imported(*files, *UTC, db=f"{number}.db").issue("PAY-1")["assignee"] == "Bob"


def test_of_files_that_differ_at_one_updated_the_newest_wins_in_any_order():
    files = [
        csv_issue("c.csv", Summary="C", Assignee="cy"),
        csv_issue("a.csv", Summary="A", Assignee="ann"),
        csv_issue("b.csv", Summary="B", Priority="High"),
    ]
    for seconds, file in enumerate(files):
        os.utime(file, (seconds, seconds))
    together = imported(*files, db="together.db")
    assert together.rows("select summary, assignee from issues_full") == [("B", "ann")]
    for number, order in enumerate(permutations(files)):
        for file in order:
            mirror = imported(file, db=f"{number}.db")
        assert content(mirror) == content(together)
    corrected = csv_issue("b.csv", Summary="Corrected", Priority="High")
    assert imported(corrected, db="together.db").issue("PAY-1")["summary"] == "Corrected"


def test_other_flags_correct_what_a_newer_file_gave():
    older, newer = csv_issue("a.csv"), csv_issue("b.csv")
    os.utime(older, (0, 0))
    imported(newer, *UTC)
    issue = imported(older, "--timezone", "Asia/Seoul").issue("PAY-1")
    assert issue["created_at"] == "2026-03-02T00:00:00.000Z"


def test_a_copy_that_a_later_one_replaces_is_not_kept():
    mirror = imported(*(csv_issue(name, Updated=LATER, Labels="api") for name in "ab"), csv_issue())
    [copy] = json.loads(zlib.decompress(mirror.value("select copy from imported_copies")))
    assert copy["updated_as_written"] == LATER


def test_a_person_has_the_name_in_the_latest_file():
    def file(number, name):
        cells = {"Assignee": name, "Assignee Id": "a1", "Updated": f"0{number + 4}/Mar/26 9:00 AM"}
        return other(number, **cells)

    without_her = other(3, Updated=LATER)
    for number, files in enumerate(permutations([file(2, "Ann Lee"), file(1, "Ann"), without_her])):
        for each in files:
            in_turn = imported(each, db=f"{number}.db")
        assert in_turn.column("select name from users") == ["Ann Lee"]
        assert content(in_turn) == content(imported(*files, db=f"together{number}.db"))


def test_an_entry_has_the_name_in_the_latest_issue_of_a_file():
    old = rest_issue(priority={"id": "1", "name": "Urgent"})
    later = {"updated": "2026-03-09T09:00:00.000+0000", "priority": {"id": "1", "name": "Top"}}
    for number, issues in enumerate(permutations([old, rest_issue("PAY-2", "102", **later)])):
        mirror = imported(json_file(issues), db=f"{number}.db")
        assert mirror.column("select priority from issues") == ["Top", "Top"]


@pytest.mark.parametrize(("resolution", "category"), [(None, "done"), ("", "unknown")])
def test_the_date_of_a_cleared_resolution_makes_no_status_done(resolution, category):
    mirror = imported(csv_issue(Resolution=resolution, Resolved="04/Mar/26 9:00 AM"))
    assert mirror.issue("PAY-1")["status_category"] == category


@pytest.mark.parametrize("orphan_id", ["100", "109"])
def test_one_listed_subtask_shows_the_level_of_its_type(orphan_id):
    orphan = rss_item('<parent id="1">PAY-9</parent>', "PAY-3", orphan_id, "Deeltaak")
    child = rss_item('<parent id="101">PAY-1</parent>', "PAY-2", "102", "Deeltaak")
    parent = rss_item('<subtasks><subtask id="102">PAY-2</subtask></subtasks>')
    mirror = imported(write("a.xml", rss_text(orphan, child, parent)))
    levels = mirror.rows("select hierarchy_level, epic_key from issues order by key")
    assert levels == [(0, None), (-1, None), (-1, None)]


@pytest.mark.parametrize(
    ("columns", "is_cleared"),
    [(ALL_FIELDS, True), ({"Votes": "0"}, False), (ALL_FIELDS | {"Štítky": "api"}, False)],
)
def test_a_list_without_a_column_is_empty_only_in_an_export_of_all_fields(columns, is_cleared):
    lists = {"Labels": "api", "Inward issue link (Blocks)": "PAY-2", "Sprint": "One"}
    old = csv_issue("old.csv", **lists, **{"Custom field (Story Points)": "3"})
    mirror = imported(old, csv_issue(Updated=LATER, **columns))
    issue, links = mirror.issue("PAY-1"), mirror.value("select count(*) from links")
    expected = ("[]", None, 0) if is_cleared else ('["api"]', "One", 1)
    assert (issue["labels"], issue["sprint_name"], links) == expected
    assert issue["story_points"] == 3


def test_one_name_in_two_categories_is_two_statuses():
    known = json_file(
        rest_issue(status={"id": "7", "name": "Review", "statusCategory": {"key": "new"}})
    )
    files = [
        other(number, Status="Review", **{"Status Category": category})
        for number, category in ((2, "Done"), (3, "To Do"))
    ]
    for number, order in enumerate(permutations([known, *files])):
        for file in order:
            mirror = imported(file, db=f"{number}.db")
        found = mirror.rows("select status_category, status_id = '7' from issues order by key")
        assert found == [("new", 1), ("done", 0), ("new", 1)]
        assert mirror.value("select count(*) from statuses") == 2


@pytest.mark.parametrize(
    ("created", "updated", "status", "is_doubted"),
    [
        ("9:00 AM", "05/Mar/26 8:00 AM", "Done", True),
        ("2:00 AM", "04/Mar/26 5:00 AM", "Done", True),  # seven hours behind, so three later
        ("6:00 PM", "04/Mar/26 3:00 PM", "Open", False),  # nine hours ahead, so three earlier
        ("6:00 PM", "04/Mar/26 5:30 PM", "Open", True),  # summer time could make it the later
    ],
)
def test_the_time_of_creation_shows_a_zone_that_is_not_given(created, updated, status, is_doubted):
    file = csv_issue(Status="Done", Created=f"02/Mar/26 {created}", Updated=updated)
    mirror = imported(json_file(rest_issue()), file)
    assert mirror.issue("PAY-1")["status"] == status
    assert ("import_assumed_zone" in caveats(mirror)) is is_doubted


def test_a_status_without_a_category_is_done_while_most_of_its_issues_are_resolved():
    resolved = {"Resolution": "Fixed", "Resolved": "04/Mar/26 9:00 AM"}
    mirror = imported(csv_issue(Status="Closed", **resolved), other(2, **resolved))
    imported(other(3, Resolved=""))
    categories = mirror.column("select status_category from issues order by key")
    assert categories == ["done", "unknown", "unknown"]
    assert mirror.column("select lead_days from issue_flow order by key") == [2, None, None]
    assert caveats(mirror)["import_inferred_done"] == 1
    imported(other(4, Status="Closed", Updated="03/Mar/26 9:00", **{"Status Category": "To Do"}))
    assert mirror.issue("PAY-1")["status_category"] == "new"
    assert "import_inferred_done" not in caveats(mirror)


def test_the_fields_of_the_agile_api():
    issue = rest_issue(
        epic={"id": 7, "key": "PAY-7"},
        sprint={"id": 2, "name": "Two", "state": "active", "originBoardId": 1},
        closedSprints=[{"id": 1, "name": "One", "state": "closed", "originBoardId": 1}],
        flagged=True,
    )
    mirror = imported(json_file(issue))
    found = mirror.rows("select epic_key, sprint_name, flagged from issues")
    assert found == [("PAY-7", "Two", 1)]
    assert mirror.column("select state from sprints order by id") == ["closed", "active"]


def test_parents_in_a_backup_of_cloud():
    rows = [
        row("IssueType", id=9, name="Theme", hierarchy_level=1),
        *(issue_row(1, type=9), issue_row(2), issue_row(3, type=2), issue_row(4)),
        *(
            row("IssueParentAssociation", issueId=child, parentId=parent)
            for child, parent in ((102, 101), (103, 102), (104, 999))
        ),
    ]
    mirror = imported(write("entities.xml", entities_text(*rows)))
    found = mirror.rows("select hierarchy_level, parent_key, epic_key from issues order by key")
    assert found == [
        (1, None, None),
        (0, "PAY-1", "PAY-1"),
        (-1, "PAY-2", "PAY-1"),
        (0, None, None),
    ]
    assert caveats(mirror)["import_unknown_parent"] == 1


def test_a_name_in_the_epic_link_beside_a_parent_is_no_caveat():
    link = f"""<customfields><customfield id="customfield_1" key="{AGILE}gh-epic-link">
        <customfieldvalues><customfieldvalue>Refunds</customfieldvalue></customfieldvalues>
        </customfield></customfields>"""
    mirror = imported(write("a.xml", rss_text(rss_item(f'<parent id="7">PAY-7</parent>{link}'))))
    assert mirror.issue("PAY-1")["parent_key"] == "PAY-7"
    assert "import_unknown_parent" not in caveats(mirror)


def test_a_comment_from_csv_has_an_unknown_visibility_and_counts_as_a_response():
    mirror = imported(csv_issue(Reporter="ann", Comment="03/Mar/26 9:00 AM;bob;Hello"))
    assert mirror.column("select visibility_type from comments") == ["unknown"]
    assert mirror.value("select responded_at from issue_flow") == "2026-03-03T09:00:00.000Z"
    assert "PAY-1" not in mirror.run("recipe", "unanswered").out


def test_a_parent_may_come_in_a_later_import_than_its_child():
    child, parent = other(2, **{"Parent key": "PAY-1"}), csv_issue(**{"Issue Type": "Story"})
    imported(child)
    assert content(imported(parent)) == content(imported(parent, child, db="together.db"))
