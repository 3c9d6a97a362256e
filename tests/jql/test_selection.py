"""`gadak jql`, and JQL as the lens of other commands."""

from contextlib import closing

import gadak
from tests.support.mirror import gadak as run
from tests.support.mirror import spawn


def test_the_key_is_always_the_first_column(team):
    assert team.jql("type = Bug").lines == [
        "key\tissue_type\tstatus\tpriority\tassignee\tsummary",
        "NMB-3\tBug\tDone\tLow\tSite Admin\tScreen is full of customized errors",
    ]
    row = team.jql("type = Bug", "--json", "--columns", "status_category, Severity,KEY,type").json
    assert list(row.items()) == [
        ("key", "NMB-3"),
        ("status_category", "done"),
        ("Severity", "Major"),
        ("type", "Bug"),
    ]
    assert 'Did you mean "Severity"' in team.refusal("", "--columns=Severty")


def test_a_count_along_a_period_has_each_steps_own_now(team):
    options = "--count --every day --since 2026-03-03 --until 2026-03-06 --no-header"
    counts = [line.split("\t") for line in team.jql("created > -1d", *options.split()).lines]
    assert [(as_of[:10], count) for as_of, count in counts] == [
        ("2026-03-03", "2"),
        ("2026-03-04", "1"),
        ("2026-03-05", "2"),
        ("2026-03-06", "0"),
    ]


def test_a_board_is_its_filter_its_sub_query_and_its_columns(team):
    def keys(*options):
        return team.run("jql", "--columns=key", "--no-header", *options).lines

    assert keys("--board", "nmb scrum board") == ["NMB-1", "NMB-2", "NMB-3", "NMB-4"]
    team.rows("update boards set sub_query = 'type != Epic'")
    team.rows("delete from board_columns where name = 'Done'")
    assert keys("--board=1") == ["NMB-2", "NMB-4"]
    assert keys("--board=1", "--as-of=2026-03-03") == ["NMB-2", "NMB-3"]
    assert keys("--board=1", "--filter=Ana's", "status != Closed") == ["NMB-2"]
    team.rows("update boards set filter_id = null")
    assert "lacks the filter of board" in team.refusal("", "--board=1")


def test_the_board_that_a_mirror_was_synced_from_is_within_its_scope(site, mirror):
    site.create("NMB", "Refund")
    site.board("NMB", "kanban").sub_query = "project IS NOT EMPTY"
    mirror.sync("--board", "1")
    assert mirror.run("jql", "--board=1", "--count", "labels IS EMPTY") == (0, "count\n1\n", "")
    assert "outside the mirror's scope" in mirror.run("jql", "project = NMB").err


def test_a_pasted_link_works_in_place_of_jql_a_filter_or_a_board(team):
    site = team.value("select site from sync_state")
    saved = team.value("select id from filters where name = 'Bugs'")
    for link in (f"{site}/issues/?filter={saved}", f"{site}/issues/?jql=type%3DBug"):
        for given in ([link], ["--filter", link], ["--board", link]):
            assert team.run("jql", *given, "--count") == (0, "count\n1\n", "")
    elsewhere = team.jql("https://other.example/jira/software/projects/NMB/boards/1", "--count")
    assert elsewhere.lines == ["count", "4"] and "The link is to other.example" in elsewhere.err


def test_explain_prints_sql_that_gadak_sql_runs(team):
    jql = r"""text ~ "it's OR screen" AND labels NOT IN ("a\n:p1", "';--") AND created < now()
        AND (Tester WAS EMPTY OR issue IN linkedIssues(NMB-2)) ORDER BY priority"""
    sql = team.jql(jql, "--explain").out
    assert team.run("sql", sql).out == team.jql(jql).out and len(team.jql(jql).lines) == 3
    past = ("created > -2d AND summary ~ views AND sprint IN openSprints()", "--as-of=2026-03-04")
    sql = team.jql(*past, "--explain").out
    assert team.run("sql", sql, past[1]).lines[1:] == team.jql(*past).lines[1:] != []


def test_check_needs_no_mirror():
    assert run("jql", "--check", "nosuchfield = 1 ORDER BY x").code == 0
    assert run("jql", "--check", "-", stdin="\ufeffa = b\r\nAND c = d\r\n").code == 0
    result = run("jql", "--check", "a = b AND")
    assert result.code == 1 and result.err.endswith("\n  a = b AND\n           ^\n")


def test_options_that_do_not_go_together(team):
    for options in (
        [],
        ["-"],
        ["--check"],
        ["", "--count", "--columns=key"],
        ["", "--explain", "--every=week", "--since=4w"],
    ):
        assert team.run("jql", *options).code == 2


def test_the_lens_selects_the_same_issues(team):
    jql = "issueFunction IN subtasksOf('status = Doing') OR summary ~ rotate"
    query = "select key from issues order by key"
    assert team.run("sql", "--jql", jql, query).lines == ["key", "NMB-4", "OPS-1"]
    with closing(gadak.connect(team.path, jql=jql, as_of="2026-03-04")) as db:
        assert [row[0] for row in db.execute(query)] == ["NMB-4"]


def test_a_plain_query_imports_little(demo):
    args = ("jql", "project = NMB AND status = Done", "--db", demo.path)
    out, err = spawn(*args, python=["-X", "importtime"]).communicate()
    modules = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "NMB-" in out and "gadak.jql.parser" in modules
    assert not modules & {"typer", "pydantic", "rich", "json", "zoneinfo"}
    assert not modules & {"gadak.jql.history", "gadak.jql.text_search"}


def test_the_demo_has_what_the_manuals_examples_name(demo):
    lens = ("--jql", "component = API AND labels != spike")
    assert int(demo.run("sql", *lens, "select count(cycle_days) from issue_flow").lines[1]) > 0
    ranked = demo.run("jql", "type = Bug ORDER BY Rank", "--columns=priority_rank", "--no-header")
    priorities = [line.split("\t")[1] for line in ranked.lines]
    assert priorities == sorted(priorities) and len(set(priorities)) > 1
