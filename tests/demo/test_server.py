import httpx
import pytest

from tests.support.cloud import GATEWAY, CloudServer
from tests.support.datacenter import DataCenterServer
from tests.support.site import Site

ALL = "project IS NOT EMPTY"


def connect(server, token="secret", url=None):
    transport = httpx.MockTransport(server)
    base_url = (url or server.url) + server.api
    return httpx.Client(transport=transport, base_url=base_url, auth=("me", token))


def search(server, jql, **body):
    path = "/search/jql" if isinstance(server, CloudServer) else "/search"
    return connect(server).post(path, json={"jql": jql, "fields": ["key"], **body})


def keys(reply):
    return [issue["key"] for issue in reply.json()["issues"]]


def fetch(server, issue):
    return connect(server).get(f"/issue/{issue.id}", params={"expand": "changelog"}).json()


def items(server, issue):
    entries = sorted(fetch(server, issue)["changelog"]["histories"], key=lambda e: int(e["id"]))
    return [item for entry in entries for item in entry["items"]]


@pytest.fixture
def site():
    site = Site()
    site.create("NMB", "One", labels=["x"], at="2026-01-01")
    site.create("DO", "Two", status="Done", at="2026-01-02")
    site.create("NMB", "Three", at="2026-01-03")
    return site


@pytest.fixture(params=[CloudServer, DataCenterServer])
def server(request, site):
    return request.param(site, token="secret")


@pytest.mark.parametrize(
    ("jql", "expected"),
    [
        (f"{ALL} ORDER BY created ASC, key ASC", ["NMB-1", "DO-1", "NMB-2"]),
        (f"{ALL} ORDER BY key ASC", ["DO-1", "NMB-1", "NMB-2"]),
        ('project NOT IN ("DO") AND (labels = x OR status = "Done")', ["NMB-1"]),
        ('status != "Done" AND updated >= 1767312000000', ["NMB-2"]),
        ("created >= 1767312000000 ORDER BY created ASC, key ASC", ["DO-1", "NMB-2"]),
        ("created < 1767312000000", ["NMB-1"]),
        ("id IN (10003, 10002)", ["DO-1", "NMB-2"]),
        ('key >= "DO-1"', ["DO-1"]),
    ],
)
def test_jql(server, jql, expected):
    assert keys(search(server, jql)) == expected


@pytest.mark.parametrize(
    "jql",
    ["project = DO", 'key >= "NMB-9"', "id > 1", 'updated >= "5"', "(labels = x", "text ~ x"],
)
def test_bad_jql_is_refused(server, jql):
    assert search(server, jql).status_code == 400


def test_history_keeps_old_names_and_replies_show_new_ones(server, site):
    issue = site.issue("NMB-1").transition("Done", at="2026-02-01").transition("Reopened")
    site.statuses["Reopened"].name = "Back"
    assert [(i["field"], i["fromString"], i["toString"]) for i in items(server, issue)] == [
        ("status", "To Do", "Done"),
        ("resolution", None, "Done"),
        ("status", "Done", "Reopened"),
        ("resolution", "Done", None),
    ]
    fields = fetch(server, issue)["fields"]
    assert (fields["status"]["name"], fields["updated"]) == ("Back", "2026-02-01T09:00:03.000+0900")


def test_moved_issue_answers_to_its_old_key_and_a_deleted_one_leaves_no_link(server, site):
    moved = site.issue("NMB-1").link("Blocks", "NMB-2").move("DO")
    assert connect(server).get("/issue/NMB-1").json()["key"] == "DO-2"
    [link] = fetch(server, site.issue("NMB-2"))["fields"]["issuelinks"]
    assert link["inwardIssue"]["key"] == "DO-2"
    moved.delete()
    assert connect(server).get("/issue/NMB-1").status_code == 404
    assert fetch(server, site.issue("NMB-2"))["fields"]["issuelinks"] == []


def test_wrong_token_sees_an_empty_site(server):
    server.token = "another"
    reply = search(server, ALL)
    assert (reply.status_code, keys(reply)) == (200, [])
    assert {"AUTHENTICATED_FAILED", "anonymous"} & set(reply.headers.values())
    assert connect(server).get("/myself").status_code == 401


def test_lagging_issue_is_missing_from_search_only(server, site):
    server.lagging.add("10001")
    assert keys(search(server, ALL)) == ["DO-1", "NMB-2"]
    assert fetch(server, site.issue("NMB-1"))["key"] == "NMB-1"


def test_korean_site_translates_changelog_fields():
    site = Site(language="ko")
    issue = site.create("NMB", "결제").transition("In Progress")
    [item] = items(DataCenterServer(site), issue)
    assert (item["field"], item["toString"], "fieldId" in item) == ("상태", "진행 중", False)


def test_cloud_pages_by_a_token_that_fits_one_query(site):
    server = CloudServer(site)
    server.page_cap = 2
    token = search(server, ALL).json()["nextPageToken"]
    assert keys(search(server, ALL, nextPageToken=token)) == ["NMB-2"]
    assert search(server, "labels = x", nextPageToken=token).status_code == 400
    assert search(server, "ORDER BY key ASC").status_code == 400


def test_cloud_cuts_inline_lists(site):
    issue, client = site.issue("NMB-1"), connect(CloudServer(site))
    for number in range(45):
        issue.comment(f"Note {number}").log_work(60)
    asked = {"issueIdsOrKeys": [issue.id], "fields": ["*all"], "expand": ["changelog"]}
    [payload] = client.post("/issue/bulkfetch", json=asked).json()["issues"]
    assert len(payload["changelog"]["histories"]) == 40
    assert len(payload["fields"]["comment"]["comments"]) == 20
    assert len(payload["fields"]["worklog"]["worklogs"]) == 20
    assert len(client.get(f"/issue/{issue.id}/comment").json()["comments"]) == 45
    logs = client.post("/changelog/bulkfetch", json={"issueIdsOrKeys": [issue.id]}).json()
    assert len(logs["issueChangeLogs"][0]["changeHistories"]) == 45
    too_many = {**asked, "issueIdsOrKeys": list(range(101))}
    assert client.post("/issue/bulkfetch", json=too_many).status_code == 400


def test_scoped_token_works_only_at_the_gateway(site):
    server = CloudServer(site, token="secret")
    server.scoped = True
    assert connect(server).get("/myself").status_code == 401
    assert connect(server, url=GATEWAY).get("/myself").status_code == 200


def test_epics_and_sprints_differ_by_dialect(site):
    epic = site.create("NMB", "Big", type="Epic")
    story = site.issue("NMB-1").edit(parent=epic, sprints=["S, 1"], severity="Major")
    cloud, server = (fetch(s(site), story)["fields"] for s in (CloudServer, DataCenterServer))
    assert cloud["parent"]["fields"]["issuetype"]["hierarchyLevel"] == 1
    assert cloud["customfield_10020"][0]["name"] == "S, 1"
    assert ("parent" in server, server["customfield_10014"]) == (False, epic.key)
    assert ",state=FUTURE,name=S, 1,startDate=<null>," in server["customfield_10020"][0]
    assert items(CloudServer(site), story)[0]["field"] == "IssueParentAssociation"
    assert items(DataCenterServer(site), story)[0]["field"] == "Epic Link"


def test_data_center_validates_and_has_a_result_window(site):
    server = DataCenterServer(site)
    assert search(server, 'project = "NOPE"').status_code == 400
    assert search(server, "id IN (10001, 7)").status_code == 400
    assert keys(search(server, "id IN (10001, 7)", validateQuery=False)) == ["NMB-1"]
    assert search(server, ALL, startAt=9990).status_code == 500
