"""One bad part of a payload costs that part, or at worst that issue."""

import random
from copy import deepcopy

import pytest

from gadak.sources.jira.convert import Converter
from gadak.sources.jira.fields import FieldMap
from tests.derive.payloads import (
    CLOSED,
    DOING,
    NEW,
    at,
    change,
    custom,
    custom_change,
    link,
    payload,
)
from tests.derive.test_timelines import FIELDS, NOTHING, VALUES
from tests.support.written import BLOCKS, caveats, write

ADA = {"key": "ada", "name": "ada", "displayName": "Ada Crumb"}
SPRINT = {"id": 7, "name": "S7", "state": "closed", "startDate": at(15), "endDate": at(45)}
SLA = {
    "id": "1",
    "name": "Time to resolution",
    "completedCycles": [{"breached": False, "startTime": {"epochMillis": 1767226200000}}],
}
SITE_FIELDS = [
    *FIELDS.values(),
    custom(1, "Sprint", "gh-sprint"),
    custom(2, "Story Points", "float"),
    custom(3, "Epic Link", "gh-epic-link"),
    custom(4, "SLA", "sd-sla-field"),
    custom(5, "Reviews", "multiurl"),
]


def rich_issue(id=1):
    changes = [
        change(20, "status", NEW, DOING) | {"author": ADA},
        change(30, "status", DOING, CLOSED),
        change(30, "issuelinks", None, ("OPS-1", "This issue blocks OPS-1")),
        change(31, "fixVersions", None, ("5", "1.0")),
        change(32, "timespent", None, ("60", "1m")),
        change(33, "key", (None, f"OLD-{id}"), (None, f"NMB-{id}")),
        custom_change(12, SITE_FIELDS[-5], None, ("7", "S7")),
        custom_change(12, SITE_FIELDS[-4], (None, "1"), (None, "3")),
        custom_change(12, SITE_FIELDS[-1], None, (None, "a")),
        *(custom_change(40, FIELDS[type], NOTHING, VALUES[type][-1][1]) for type in VALUES),
    ]
    issue = payload(
        CLOSED,
        changes,
        [(25, "Looks good")],
        id=id,
        description=VALUES["textarea"][-1][0],
        assignee=ADA,
        creator=ADA,
        issuetype={"id": "1", "name": "Bug", "subtask": False, "hierarchyLevel": 0},
        priority={"id": "2", "name": "High"},
        resolution={"id": "1", "name": "Fixed"},
        resolutiondate=at(30),
        parent={"id": "77", "key": "OPS-7", "fields": {"issuetype": {"id": "6", "name": "Epic"}}},
        subtasks=[{"id": "78", "key": "OPS-8"}],
        labels=["a"],
        fixVersions=[{"id": "5", "name": "1.0", "released": True, "releaseDate": "2026-02-01"}],
        duedate="2026-02-01",
        timespent=60,
        votes={"votes": 1},
        issuelinks=[link(BLOCKS, "outward", "OPS-1")],
        worklog={
            "total": 1,
            "worklogs": [{"id": "3", "author": ADA, "started": at(32), "timeSpentSeconds": 60}],
        },
        attachment=[{"id": "4", "author": ADA, "created": at(33), "filename": "a.png", "size": 9}],
        customfield_1=[SPRINT],
        customfield_2=3.0,
        customfield_3="OPS-7",
        customfield_4=SLA,
        customfield_5=["a"],
        **{FIELDS[type].id: VALUES[type][-1][0] for type in VALUES},
    )
    return deepcopy(issue)


def paths(node, way=()):
    parts = node.items() if type(node) is dict else enumerate(node) if type(node) is list else ()
    for step, part in parts:
        yield (*way, step)
        yield from paths(part, (*way, step))


DROP = object()


def damaged(issue, path, value):
    container = issue
    for step in path[:-1]:
        container = container[step]
    if value is DROP:
        del container[path[-1]]
    else:
        container[path[-1]] = deepcopy(value)
    return issue


RETYPED = [7, 1.5, True, "", "x", [], [None], [[1]], {}, {"id": {}}, {"value": []}]
INFLATED = [
    2**63,
    -(2**63),
    1e308,
    "9" * 400,
    "x, " * 2000,
    "20245-01-01T00:00:00.000+0000",
    "0001-01-01T00:00:00.000+0900",
    "9999-12-31T23:59:59.999+0000",
    "NaN",
]
ESSENTIAL = {"id", "key", "fields", "created", "updated", "status", "project"}


def test_no_damage_to_one_part_loses_more_than_it_must(tmp_path):
    pick, field_map = random.Random(13), FieldMap(SITE_FIELDS)
    readable = []
    for path in paths(rich_issue()):
        for value in map(pick.choice, pick.sample([[DROP, None], RETYPED, INFLATED], 2)):
            issue = damaged(rich_issue(len(readable) + 100), path, value)
            try:
                Converter(field_map, "").convert(deepcopy(issue))
            except ValueError:
                assert path[:2][-1] in ESSENTIAL, (path, value)
            else:
                if path[0] not in ("id", "key"):
                    readable.append(issue)
    mirror = write(tmp_path / "m.db", [*readable, rich_issue()], fields=SITE_FIELDS)
    assert len(mirror.keys()) == len(readable) + 1 > 600
    assert mirror.rows("select * from issue_caveats where item_id = 'jira:1'") == []
    assert mirror.run("sql", "--as-of", at(35), "select max(custom) from issues").code == 0


@pytest.mark.parametrize(
    ("path", "value", "code", "named"),
    [
        (("changelog", "histories", 2, "items"), DROP, "bad_record", "history entry 10"),
        (("fields", "attachment", 0, "size"), 2**63, "bad_record", "size of attachment 4"),
        (("fields", "comment", "comments", 0, "created"), "soon", "bad_record", "comment 8"),
        (("fields", "worklog", "total"), 3, "short_list", "1 of 3 worklogs"),
        (("changelog", "total"), 40, "short_list", "22 of 40 histories"),
        (
            ("fields", "customfield_1", 0, "endDate"),
            "20245-01-01T00:00Z",
            "bad_value",
            "customfield_1",
        ),
        (("fields", "duedate"), "2026-13-45", "bad_value", "duedate"),
        (("fields", "priority"), "High", "bad_value", "priority"),
        (("fields", "created"), "0001-01-02T00:00:00.000+0000", "bad_value", "created"),
    ],
)
def test_what_is_lost_is_named_and_stays_named_after_deriving_again(
    tmp_path, path, value, code, named
):
    mirror = write(tmp_path / "m.db", damaged(rich_issue(), path, value), fields=SITE_FIELDS)
    assert mirror.run("rederive").code == 0
    assert list(caveats(mirror)) == [code]
    assert f"NMB-1: {named}" in caveats(mirror)[code]
    kept = "select sprint_name, filename, finished_at from issues, attachments, issue_flow"
    assert mirror.rows(kept) == [("S7", "a.png", at(30))]
