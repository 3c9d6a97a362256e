import gzip
import json

import pytest

from tests.support.exports import (
    SITE,
    caveats,
    content,
    imported,
    json_file,
    refusal,
    rest_issue,
    write,
)

ISSUES = [rest_issue(histories=[]), rest_issue("PAY-2", "102", histories=[])]
LINES = "".join(json.dumps(issue) + "\n" for issue in ISSUES)


def test_each_way_of_saving_replies_gives_one_mirror():
    expected = content(imported(json_file({"startAt": 0, "total": 2, "issues": ISSUES})))
    collected = [{"data": issue} for issue in ISSUES] + [{"data": {"id": 5, "name": "a board"}}]
    for issue in ISSUES:
        json_file(issue, f"folder/{issue['key']}.json")
    files = [
        json_file(ISSUES, "array.json"),
        json_file(collected, "collected.json"),
        json_file({"response": {"jsonBody": {"issues": ISSUES}}}, "stub.json"),
        write("lines.txt", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        write("lines.gz", gzip.compress(LINES.encode())),
        write("joined.json", "".join(json.dumps(issue, indent=1) for issue in ISSUES)),
        "folder",
    ]
    for number, file in enumerate(files):
        assert content(imported(file, db=f"{number}.db")) == expected, file


def test_half_an_emoji_costs_only_itself():
    mirror = imported(json_file(rest_issue(summary="Cut \ud83d", customfield_1=2**70)))
    assert mirror.issue("PAY-1")["summary"] == "Cut \ufffd"


def test_odd_values_do_not_stop_an_import():
    joins = {"field": "Sprint", "fieldtype": "custom", "to": "7", "toString": "One"}
    issue = rest_issue(
        histories=[{"id": "1", "created": "9999-06-01T00:00:00.000+0000", "items": [joins]}],
        customfield_1=[{"id": 7, "name": "One", "state": "active", "boardId": 1}],
    )
    described = {"names": {"customfield_2": "Odd"}, "schema": {"customfield_2": {"custom": [1]}}}
    assert imported(json_file(issue | described)).issue("PAY-1")["sprint_name"] == "One"


def test_saved_lists_name_the_fields_and_settle_statuses_and_priorities():
    move = {"field": "status", "from": "3", "fromString": "Doing", "to": "1", "toString": "Open"}
    sprint = "com.atlassian.greenhopper.service.sprint.Sprint@1[id=7,state=FUTURE,name=One]"
    issue = rest_issue(
        histories=[{"id": "1", "created": "2026-03-03T09:00:00.000+0000", "items": [move]}],
        customfield_1=[sprint],
        customfield_2={"value": "High"},
        priority={"id": "2", "name": "Low"},
    )
    mirror = imported(json_file(issue))
    assert json.loads(mirror.issue("PAY-1")["custom"]) == {
        "sprint": ["One"],
        "customfield_2": "High",
    }
    lacks = {"status_without_category", "import_unranked_priorities"}
    assert caveats(mirror).keys() >= lacks
    priorities = [
        {"id": n, "name": name, "self": f"{SITE}/rest/api/2/priority/{n}"}
        for n, name in enumerate(["Top", "Low"], 1)
    ]
    imported(
        json_file([{"id": "customfield_2", "name": "Severity", "custom": True}], "field.json"),
        json_file(
            [{"id": "3", "name": "Doing", "statusCategory": {"key": "indeterminate"}}],
            "status.json",
        ),
        json_file(priorities, "priority.json"),
    )
    issue = mirror.issue("PAY-1")
    assert (json.loads(issue["custom"])["severity"], issue["priority_rank"]) == ("High", 2)
    assert lacks.isdisjoint(caveats(mirror))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES[:-40], "line 2, column"),
        (json.dumps(ISSUES, indent=1)[:-2], "the JSON ends in the middle"),
        (
            json.dumps(ISSUES, indent=1).replace('"fields":', "fields:"),
            "line 5, column 3: the JSON is damaged",
        ),
        ("[" * 100_000, "line 1: the JSON"),
        ('{"errorMessages": ["Log in"]}', "The files hold no issues"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_the_place(text, cause):
    assert cause in refusal(write("a.json", text))
