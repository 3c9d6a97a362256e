import gzip
import json

import pytest

from gadak.base import text_window
from gadak.sources.files import json_export, json_values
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


def narrow_window(monkeypatch):
    """Let one issue fit into the reader's memory, and no more."""
    monkeypatch.setattr(json_values, "MAX_VALUE_CHARACTERS", 800)
    monkeypatch.setattr(text_window, "CHUNK", 100)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_value_is_read_in_parts_with_the_same_result(monkeypatch, indent):
    sprint = "com.atlassian.greenhopper.service.sprint.Sprint@1[id=7,state=FUTURE,name=One]"
    issues = [rest_issue(f"PAY-{n}", f"10{n}", customfield_1=[sprint]) for n in range(1, 5)]
    priorities = [
        {"id": n, "name": f"P{n}", "self": f"{SITE}/rest/api/2/priority/{n}"} for n in range(20)
    ]
    reply = {"total": 9, "issues": issues, "names": {"customfield_1": "Iteration"}}
    file = write("a.json", json.dumps([{"body": reply}, priorities], indent=indent))
    expected = content(imported(file))
    narrow_window(monkeypatch)
    in_parts = imported(file, db="parts.db")
    assert content(in_parts) == expected
    assert caveats(in_parts)["import_missing_parts"] == 5


LONG = json.dumps(ISSUES * 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LONG[:-1], f"line 1, column {len(LONG)}: the JSON ends in the middle"),
        (LONG[:-1] + "}", f"line 1, column {len(LONG)}: the JSON is damaged"),
        ('{"issues": ' + LONG + ", 5: 1}", "the JSON is damaged"),
        (json.dumps([rest_issue(labels=["x"] * 500)]), "one issue or other value is over"),
        ("[" * 7 + LONG + "]" * 7, "one issue or other value is over"),
        (json.dumps([{}] * 500), "limit of 50 JSON values in a row"),
        ("{}\n" * 51, "line 51: it is past the limit of 50 JSON values in a row"),
    ],
    ids=range(7),
)
def test_a_long_file_is_refused_with_the_cause(monkeypatch, text, cause):
    narrow_window(monkeypatch)
    monkeypatch.setattr(json_export, "MAX_VALUES_WITHOUT_ISSUE", 50)
    assert cause in refusal(write("a.json", text))
