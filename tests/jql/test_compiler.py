"""What each kind of clause matches. `conftest.fill` makes the issues; `2` stands for NMB-2."""

import json

import pytest

from gadak.jql.compiler import MAX_CLAUSES
from gadak.jql.parser import MAX_NESTING

ALL = "1 2 3 4 OPS-1 OPS-2"
NEGATION = {
    "assignee != 'Ana Lima'": "3",
    "NOT assignee = 'Ana Lima'": "3",
    "assignee IN ('Ana Lima', EMPTY)": "1 2 4 OPS-1 OPS-2",
    "assignee NOT IN ('Ana Lima', EMPTY)": "3",
    "labels != api": "3",
    "labels = API AND labels = äRGER": "2",
    "NOT (labels = api OR type = Epic)": "3",
    "NOT 'Story Points' > 8": "2",
    "resolution = unresolved": "1 2 4 OPS-2",
    "resolution != Duplicate": "3",
    "resolution != 'Unresolved'": "3 OPS-1",
    "filter != Bugs": "1 2 4 OPS-1 OPS-2",
    'NOT filter = "Ana\'s"': "1 3 4 OPS-1 OPS-2",
    "": ALL,
}
NAMES = {
    "project = operations": "OPS-1 OPS-2",
    "space = 10002": "OPS-1 OPS-2",
    "category = engineering": "1 2 3 4",
    "status = 3": "2",
    "status IN (doing, '6')": "2 OPS-1",
    "statusCategory = Complete": "3 OPS-1",
    "statusCategory NOT IN (2, Done)": "2",
    "workType = bug": "3",
    "spaceJira = OPS ORDER BY spaceJira": "OPS-1 OPS-2",
    "type IN subTaskIssueTypes()": "4",
    "type NOT IN standardWorkTypes()": "4",
    "hierarchyLevel >= 1": "1",
    "component = api": "2 OPS-1",
    "component = 10001": "2",
    "fixVersion = 1.0": "3 OPS-1",
    "affectedVersion = 10001": "3",
    "fixVersion ~ '2.*'": "2",
    "key IN (nmb-5, 10001)": "1 OPS-2",
    "key ~ 'ops-*'": "OPS-1 OPS-2",
    "assignee = currentUser()": "3",
    "assignee IN (membersOf(Developers), currentUser())": "2 3",
    "creator = 'ana lima'": "2",
    "reporter = 'ana@nimbus.example'": "2",
    "attachments IS NOT EMPTY": "3",
    "level IS EMPTY": ALL,
}
ORDER = {
    "priority > Medium": "2",
    "priority <= Low": "3",
    "resolution > Done": "OPS-1",
    "fixVersion > 2.0": "3",
    "fixVersion <= 1.0": "2 3 OPS-1",
    "fixVersion <= 2.0": "2",  # first in its project's list, as 1.0 is in the other's
    "key > NMB-2": "3 4",
    "id <= 10002": "1 2",
    "originalEstimate = 1d": "2",
    "originalEstimate = 0": "3",
    "timeSpent > 239 AND timeSpent < '4h 1m'": "2",
    "remainingEstimate >= 0.5d": "2",
    "workRatio = 50": "2",
}
DATES = {
    "created = 2026-03-02": "2",
    "created <= '2026/3/2'": "1 2",
    "created > '2026-03-02 00:00' AND created < '2026-03-02 12:01'": "3",
    "created = 1772438400000": "2",
    "due = 2026-03-10": "2",
    "due < '2026-03-10 18:00'": "",
    "resolved >= 2026-03-07": "OPS-1",
    "statusCategoryChangedDate = '2026-03-03 12:00'": "2 4",
    "worklogDate = 2026-03-04": "2",
    "worklogAuthor = 'Bo Kim' AND worklogDate = 2026-03-05": "2",
    "worklogAuthor = 'Bo Kim' AND worklogDate <= 2026-03-04": "",
}
CUSTOM = {
    "severity = MAJOR": "3",
    "cf[10200] IS NOT EMPTY": "3",
    "'Severity[Dropdown]' = Major": "3",
    "Severity = 10004": "3",
    "Platforms = web AND Platforms IN (choiceOption(iOS))": "2",
    "Tester IN membersOf(support)": "3",
    "Launch > 2026-03-31": "3",
    "story_points = 5.0": "2",
    "Area = Billing": "2 3",
    "Area > 6": "3",
    "'Area[Number]' IS EMPTY": "1 2 4 OPS-1 OPS-2",
    "Area IS EMPTY": "1 4 OPS-1 OPS-2",
}
SPRINTS_AND_VERSIONS = {
    "sprint = one AND sprint = 102": "2 4",  # a sub-task is in its parent's sprints
    "sprint IN closedSprints() AND sprint IN openSprints()": "2 4",
    "sprint NOT IN futureSprints()": "2 4",
    "fixVersion IN releasedVersions()": "2",
    "fixVersion IN unreleasedVersions(NMB)": "3",
    "affectedVersion = latestReleasedVersion(Nimbus)": "3",
    "fixVersion < earliestUnreleasedVersion(NMB)": "2",
}
RELATIVES = {
    "parent = NMB-2": "4",
    "'Epic Link' = NMB-1": "2",
    "'Epic Link' = 'checkout'": "2",
    "'Epic Link' IS EMPTY AND project = NMB": "1 3 4",
    "parentEpic = NMB-1": "1 2 4",
    "issue IN childIssuesOf(NMB-1)": "2 4",
    "issue IN parentIssuesOf(NMB-4)": "1 2",
    "issue IN linkedIssues(NMB-2)": "3 OPS-1",
    "workItem IN linkedWorkItems(NMB-2, 'is blocked by')": "3",
    "parent IN linkedIssues(NMB-3, blocks)": "4",
    "issueLinkType = blocks": "2 3 OPS-1",
    "issueLinkType = 'is blocked by'": "2 OPS-1",
    "issueLink = NMB-2": "3 OPS-1",
    "workItemLink['blocks'] = NMB-2": "3",
    "issueIsBlockedBy = NMB-2": "OPS-1",
    "issueFunction IN linkedIssuesOf('type = Bug', blocks)": "2",
    "issueFunction IN linkedIssuesOf('type = Epic', 'is Epic of')": "2",
    "issueFunction IN linkedIssuesOfRecursive('type = Bug', blocks)": "2 OPS-1",
    "issueFunction IN linkedIssuesOfRecursive('type = Bug')": "2 3 OPS-1",
    "issueFunction IN subtasksOf('')": "4",
    "issueFunction IN parentsOf('')": "2",
    "issueFunction IN issuesInEpics('summary ~ checkout')": "2",
    "issueFunction IN epicsOf(\"issueFunction IN parentsOf('key = NMB-4')\")": "1",
    "issueFunction IN hasLinks(blocks)": "2 3",
    "issueFunction NOT IN hasLinks()": "1 4 OPS-2",
    "issueFunction IN hasLinkType(Blocks)": "2 3 OPS-1",
    "issueFunction IN hasSubtasks()": "2",
    "issueFunction IN hasAttachments(log)": "3",
    "issueFunction IN hasAttachments(png)": "",
    "issueFunction IN hasComments('+1')": "2",
    "issue IN updatedBy('Bo Kim')": "2 OPS-1",
    "issue IN updatedBy('Bo Kim', 2026-03-06, 2026-03-07)": "OPS-1",
}
HISTORY = {
    "status WAS 'In Progress'": "2",  # its name then
    "status WAS 'In Review'": "3",  # for no time at all
    "status WAS NOT Doing": "1 3 4 OPS-1 OPS-2",
    "status WAS 'To Do' ON 2026-03-07": "1 4 OPS-1 OPS-2",
    "status WAS 'To Do' BY 'Ana Lima'": "2",
    "status CHANGED FROM 'To Do' TO 'In Review'": "3",
    "status CHANGED AFTER 2026-03-06": "OPS-1",
    "status CHANGED BY membersOf(support) TO Closed": "OPS-1",
    "resolution CHANGED FROM Unresolved ON (2026-03-01, 2026-03-06)": "3",
    "NOT status CHANGED": "1 4 OPS-2",
    "project WAS NMB AND project = OPS": "OPS-2",
    "sprint CHANGED TO Two": "2 4",
    "Severity WAS EMPTY": "1 2 4 OPS-1 OPS-2",
    "timeSpent WAS 2h": "2",
}
TEXT = {
    "summary ~ 'screen customizing'": "2 3",
    "summary ~ '\"full screen\"'": "2",
    "summary ~ '\"customized errors\"'": "3",
    "summary ~ '\"customize errors\"'": "",
    "summary ~ 'customiz*'": "2 3",
    "summary ~ 'the rotate'": "OPS-1",
    "summary ~ 'rotate OR checkout'": "1 OPS-1",
    "summary ~ '+screen -errors'": "2",
    "summary ~ 'screen AND NOT (errors || keys)'": "2",
    "summary ~ 결제": "4",
    "summary !~ screen": "1 4 OPS-1 OPS-2",
    "description ~ 'authenticat* jose'": "2",
    "description !~ screen": "2",
    "description IS NOT EMPTY": "2",
    "comment ~ 'retries hang'": "2",
    "comment ~ 'retry timeout'": "",
    "comment !~ retry": "2",
    "text ~ rocket": "3",
    "text ~ timeout": "2",
    "textfields ~ timeout": "",
    "text ~ 'screen authentication'": "",
    "NOT text ~ screen": "1 4 OPS-1 OPS-2",
    "Customer ~ acme": "3",
}
TOPICS = {
    "negation": NEGATION,
    "names": NAMES,
    "order": ORDER,
    "dates": DATES,
    "custom fields": CUSTOM,
    "sprints and versions": SPRINTS_AND_VERSIONS,
    "relatives": RELATIVES,
    "history": HISTORY,
    "text": TEXT,
}


@pytest.mark.parametrize("dialect", ["cloud", "datacenter"])
@pytest.mark.parametrize("topic", TOPICS)
def test_what_matches(team, topic):
    assert {jql: team.matches(jql) for jql in TOPICS[topic]} == TOPICS[topic]


@pytest.mark.parametrize("dialect", ["cloud", "datacenter"])
def test_where_cloud_and_data_center_differ(team, dialect):
    on_cloud = dialect == "cloud"
    assert team.matches("parent = NMB-1") == ("2" if on_cloud else "")
    assert team.matches("assignee = ANA") == ("" if on_cloud else "2")
    assert team.matches("summary ~ 'r?tate'") == "OPS-1"
    assert team.matches("summary ~ '\"errors full\"~2'") == ("" if on_cloud else "3")
    assert team.jql("summary ~ 'rotate~'").code == (0 if on_cloud else 1)


def test_the_past(team):
    expected = {
        ("status = Doing AND sprint IN openSprints() AND sprint != Two", "03-04"): "2",
        ("sprint IN closedSprints()", "03-04"): "",
        ("created >= -1d", "03-04"): "4",
        ("created >= startOfDay(-1)", "03-04"): "2 3 4",
        ("due > now() AND updated >= '-3h'", "03-04"): "2",
        ("status WAS Done OR status CHANGED TO Closed", "03-07"): "3",
        ("fixVersion IN releasedVersions()", "03-06"): "",
        ("fixVersion IN releasedVersions()", "03-08"): "2",
        ("summary ~ views AND comment ~ retry", "03-04"): "2",
        ("issue IN linkedIssues(NMB-2)", "03-06"): "3",
        ("key = OPS-2 AND project = NMB AND creator = currentUser()", "03-06"): "5",
        ("issue IN childIssuesOf(NMB-1) AND Platforms = iOS", "03-06"): "2",
    }
    found = {(jql, day): team.matches(jql, f"--as-of=2026-{day}") for jql, day in expected}
    assert found == expected


def test_a_past_status_that_is_unknown_is_at_least_not_a_done_one(site, mirror):
    site.create("NMB", "Imported", at="2026-03-01").transition("Done", at="2026-03-09").history = []
    mirror.sync()
    counts = [
        mirror.run("jql", jql, "--count", "--as-of=2026-03-05")
        for jql in ("status NOT IN (Done, Closed)", "status != 'To Do'", "status WAS EMPTY")
    ]
    assert [result.lines[1] for result in counts] == ["1", "0", "0"]
    assert all("No status history" in result.err for result in counts)


def test_the_orders(team):
    expected = {
        "": "OPS-2 OPS-1 4 3 2 1",
        "ORDER BY key": ALL,
        "ORDER BY created": "OPS-2 OPS-1 4 3 2 1",
        "ORDER BY priority, key": "4 2 1 OPS-1 OPS-2 3",
        "ORDER BY priority ASC, key": "3 1 OPS-1 OPS-2 2 4",
        "ORDER BY status ASC, key": "1 4 OPS-2 2 3 OPS-1",
        "ORDER BY assignee, project DESC, key": "2 3 OPS-1 OPS-2 1 4",
        "project = NMB ORDER BY fixVersion, key": "2 3 1 4",
        "project = NMB ORDER BY labels DESC, key": "1 4 3 2",
        "project = NMB ORDER BY Area, key": "2 3 1 4",
    }
    assert {jql: team.found(jql) for jql in expected} == expected


def add_custom_field(team, name, field_type, values):
    team.rows(
        "insert into fields (id, name, custom, type, alias) values (?, ?, 1, ?, lower(?2))",
        f"customfield_{90000 + team.value('select count(*) from fields')}",
        name,
        field_type,
    )
    for number, value in values.items():
        team.rows(
            "update issue_rows set custom = json_patch(custom, ?) where key = ?",
            json.dumps({name.lower(): value}),
            f"NMB-{number}",
        )


def test_rank_sorts_as_text_and_has_no_past(team):
    add_custom_field(
        team, "Rank", "x:gh-lexo-rank", {1: "0|i0000v:", 2: "0|hzzzzz:", 3: "0|i0000f:"}
    )
    assert team.found("project = NMB ORDER BY Rank") == "2 3 1 4"
    assert "Rank cannot be used on a past day" in team.refusal("ORDER BY Rank", "--as-of=1d")
    team.rows("update filters set jql = 'type = Bug ORDER BY Rank' where name = 'Bugs'")
    result = team.run("jql", "--filter=Bugs", "--as-of=2026-03-05")
    assert "NMB-3" in result.out and "in the order of their keys" in result.err


def test_cascading_options_and_the_fields_of_apps(team):
    regions = {1: "Europe", 2: "Europe - France", 3: "Asia - Korea"}
    add_custom_field(team, "Region", "x:cascadingselect", regions)
    add_custom_field(team, "Score", "x:scripted", {1: 9, 2: 10})
    add_custom_field(team, "Replies", "x:comments", {1: "9.0", 2: "10"})
    add_custom_field(team, "Seen", "x:lastcomment", {1: "2026-03-02T09:00:00.000+0900"})
    add_custom_field(team, "Talkers", "x:participants", {3: ["Bo Kim", "Site Admin"]})
    add_custom_field(team, "Checklist", "x:list", {3: [{"done": True}]})
    expected = {
        "Region = europe": "1 2",
        "Region IN cascadeOption(Europe, France)": "2",
        "Region IN cascadeOption(Europe, none)": "1",
        "Region IN cascadeOption(Korea)": "",
        "Score > 9 AND Replies > 9": "2",
        "Seen = '2026-03-01 16:00'": "1",
        "Talkers = currentUser() AND Talkers = 'bo kim'": "3",
    }
    assert {jql: team.matches(jql) for jql in expected} == expected
    assert "an app's own data" in team.refusal("Checklist = x")
    assert "no history of Score" in team.refusal("Score CHANGED")


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_body_fields_are_no_part_of_the_description(site, mirror, configure):
    configure('[jira]\nbody_fields = ["Steps to reproduce"]')
    site.create("NMB", "One", description="*Refund* fails", steps_to_reproduce="Open the cart")
    site.create("NMB", "Two", steps_to_reproduce="Ask for a refund")
    mirror.sync()
    for jql in ("description ~ refund", "description IS NOT EMPTY", "text ~ cart"):
        assert mirror.run("jql", jql, "--columns=key").lines == ["key", "NMB-1"]


def test_what_is_wrong_is_an_error_with_a_suggestion(team):
    expected = {
        "status = Dnoe": 'no status "Dnoe". Did you mean "Done"',
        "status WAS Blocked": 'no status "Blocked"',
        "project = Nimbos": 'Did you mean "Nimbus"',
        "asignee = bo": 'no field "asignee". Did you mean "assignee"',
        "'Story Pionts' > 1": 'Did you mean "Story Points"',
        "type = “Bug”": "curly quotes",
        "summary = x": "summary does not take =. It takes ~, !~, IS, IS NOT.",
        "status > Done": "status does not take >",
        "created > -6mo": 'startOfDay("-6M")',
        "created > 2026-02-30": "no such date",
        "created > startOfDya()": 'Did you mean "startOfDay"',
        "timeSpent > soon": "not a duration",
        "'Story Points' = many": "takes a number",
        "key = NMB": "not an issue's key",
        "summary ~ '\"open'": "never closed",
        "summary ~ ' '": "nothing to search for",
        "status CHANGED DURING 2026-03-01": "two dates",
        "assignee = currentUser(x)": "takes no arguments",
        "filter = Bgus": 'Did you mean "Bugs"?',
        "issueFunction IN subtasksOf('typ = Bug')": "The query in subtasksOf(), column 1",
        "ORDER BY comment": "cannot be sorted on comment",
    }
    assert [jql for jql, cause in expected.items() if cause not in team.refusal(jql)] == []


@pytest.mark.parametrize(
    ("clause", "name"),
    [
        ("watcher = currentUser()", "watcher is not supported"),
        ("component IN componentsLeadByUser()", "componentsLeadByUser()"),
        ("issue IN watchedIssues()", "watchedIssues()"),
        ("updated > lastLogin()", "lastLogin()"),
        ("development[commits].all > 0", "development is not supported"),
        ("projectType = software", "projectType is not supported"),
        ("created CHANGED", "no history of created"),
    ],
)
def test_no_clause_is_dropped_even_where_it_could_not_matter(team, clause, name):
    assert name in team.refusal(f"project IS NOT EMPTY OR {clause}")


def test_what_has_no_past_is_refused_there(team):
    for jql in ("text ~ x", "description IS EMPTY", "votes > 0"):
        assert "cannot be used on a past day" in team.refusal(jql, "--as-of=2026-03-05")


def test_groups_and_a_login_must_be_known(team):
    team.rows("update users set groups = null")
    team.rows("update sync_state set account_id = null, account_zone = null")
    assert "groups = true" in team.refusal("assignee IN membersOf(developers)")
    assert "who you are" in team.refusal("assignee = currentUser()")
    assert "dates are in UTC" in team.jql("created > 2026-03-01").err


@pytest.mark.parametrize(
    ("table", "column", "jql"),
    [
        ("sprints", "state", "sprint IN openSprints()"),
        ("versions", "released", "fixVersion IN unreleasedVersions()"),
        ("priorities", "position", "priority > Low"),
    ],
)
def test_a_catalog_with_only_names_gives_no_silent_answer(team, table, column, jql):
    team.rows(f"update {table} set {column} = null where id = (select min(id) from {table})")
    assert "leaves out" in team.jql(jql).err
    team.rows(f"update {table} set {column} = null")
    assert "mirror" in team.refusal(jql)
    assert ("lacks the order" in team.jql("ORDER BY priority").err) == (table == "priorities")


def test_what_the_mirror_has_never_seen_gets_a_warning(team):
    expected = {
        "assignee = 'Ana Lina'": 'Did you mean "Ana Lima"?',
        "Severity = Mayor": 'has had Severity "Mayor". Did you mean "Major"?',
        "key = NMB-99": "no issue NMB-99",
        "assignee IN membersOf(devs)": 'group "devs"',
        "summary ~ the": "finds nothing",
        "created > -1M": "means minutes",
        "created < 20260301": "milliseconds",
    }
    for jql, warning in expected.items():
        result = team.jql(jql, "--no-header")
        assert (result.code, result.out) == (0, "") and warning in result.err, jql
    assert team.jql("Severity IN (major, 10004) AND Platforms = WEB").err == ""


def test_filters_may_name_others_but_not_themselves(team):
    add = "insert into filters (id, name, jql) values (?, ?, ?)"
    team.rows(add, "1", "Outer", "filter = Bugs OR key = NMB-1 ORDER BY key")
    team.rows(add, "2", "Loop", "filter = 3")
    team.rows(add, "3", "Loop", "filter IN (2)")
    team.rows(add, "4", "Broken", "type = Bug AND status = Gone")
    assert team.found("savedFilter = 'outer'") == "3 1"
    assert "refers to itself" in team.refusal("filter = 2")
    assert "Give the filter's id: 2, 3." in team.refusal("filter = Loop")
    assert 'Filter "Broken" (4), column 25' in team.refusal("filter = 4")


def test_queries_at_the_limits_work_and_those_past_them_are_refused(team):
    keys = [f"NMB-{number}" for number in range(3, 5003)]
    assert team.matches(f"key IN ({', '.join(keys)})") == "3 4 OPS-2"
    assert team.matches(" AND ".join(f"key != {key}" for key in keys)) == "1 2 OPS-1"
    assert team.matches(" OR ".join(["priority < Medium"] * MAX_CLAUSES)) == "3"
    assert "limit of 300 clauses" in team.refusal(" OR ".join(["priority < Medium"] * 301))
    deep = "Tester WAS 'Bo Kim' BY currentUser()"
    for level in range(MAX_NESTING - 1):
        deep = f"type = Epic OR ({deep})" if level % 2 else f"project = NMB AND ({deep})"
    assert team.matches(deep) == team.matches(deep, "--as-of=2026-03-05") == "1 3"
    for number in range(1, 19):  # each doubles the clauses of the one before
        jql = f"filter = {number - 1} OR filter = {number - 1}" if number > 1 else "type = Bug"
        team.rows("insert into filters (id, name, jql) values (?, 'x', ?)", str(number), jql)
    assert "limit of 300 clauses" in team.refusal("filter = 18")


def test_archived_issues_are_left_out_from_then_on(team):
    team.rows(
        "insert into archived_items select item_id, '2026-03-08' from issues where key = 'NMB-3'"
    )
    assert team.matches("type = Bug") == team.matches("type = Bug", "--as-of=2026-03-09") == ""
    assert team.matches("type = Bug", "--as-of=2026-03-07") == "3"


def test_a_functions_query_finds_no_archived_issue(team):
    jql = 'issueFunction IN issuesInEpics("key = NMB-1")'
    assert team.matches(jql)
    team.rows("insert into archived_items select item_id, NULL from issues where key = 'NMB-1'")
    assert team.matches(jql) == ""


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        (
            {"projects": ["NMB"]},
            ["project = Nimbus", "key = NMB-1", "type = Bug AND (project = NMB OR key = NMB-2)"],
            ["project IN (NMB, OPS)", "type = Bug", "project = NMB OR type = Bug"],
        ),
        (
            {"exclude_projects": ["OPS"]},
            ["project = NMB"],
            ["project = OPS", "project = NMB AND issueFunction IN linkedIssuesOf('project = OPS')"],
        ),
        (
            {"jql": "project IN (NMB, OPS) AND type = Bug"},
            ["TYPE = 'bug' AND labels = x AND project = NMB", "filter = Bugs AND project = OPS"],
            ["project = NMB", "type = Bug"],
        ),
    ],
)
def test_a_query_that_reaches_outside_the_scope_gets_a_warning(team, scope, inside, outside):
    team.rows("update sync_state set scope = ?", json.dumps(scope))
    assert [jql for jql in inside + outside if "scope" in team.jql(jql).err] == outside


def test_filters_for_open_or_recent_issues_read_an_index(team):
    team.rows("drop table sqlite_stat1")  # by which a scan of six issues is cheapest
    expected = {
        "project = NMB AND status = Done": "issues_by_status",
        "status NOT IN (Done, Closed)": "issues_by_status",
        "project = NMB AND resolution = Unresolved ORDER BY updated": "issues_unresolved",
        "project = NMB AND statusCategory != Done": "issues_unfinished",
        "updated >= -7d": "issues_by_update",
        "'Epic Link' = NMB-1": "issues_by_epic",
    }
    for jql, index in expected.items():
        plan = team.rows(f"explain query plan {team.jql(jql, '--explain').out}")
        assert index in plan[0][3], jql


def test_current_user_written_as_a_name_is_explained(team):
    for typed in ("currentUser", '"currentUser()"', "me"):
        assert "write currentUser(), without quotes" in team.refusal(f"assignee != {typed}")
