import re

import pytest

from gadak.query import schema
from tests.support.mirror import gadak


def test_the_overview_is_complete_and_short(demo):
    shown = demo.run("schema").out
    for part in ("severity (text)", "3 In Progress (inprogress)", "NMB Nimbus Platform", "--as-of"):
        assert part in shown
    for table in demo.run("schema", "--json").json["tables"]:
        columns = demo.column("select name from pragma_table_info(?)", table["name"])
        assert [column["name"] for column in table["columns"]] == columns
        assert {table["name"], *columns} <= set(re.findall(r"\w+", shown))
    assert "fetch_queue" not in shown and "cut:" not in shown
    assert len(shown) < 13_000


def test_the_overview_lists_the_names_that_a_filter_needs(demo):
    shown = demo.run("schema").out
    [(sprint, name)] = demo.rows("select id, name from sprints where state = 'active'")
    version = demo.value("select min(name) from versions where not released")
    for part in (
        "Epic (1)",
        "1 Highest",
        f"(state): {sprint} {name} (active)",
        f"{version} (unrel",
    ):
        assert part in shown


def test_the_tables_of_a_source_that_is_not_in_use_are_left_out(demo):
    before = demo.run("schema").out
    demo.rows("delete from dashboards")
    demo.rows("delete from events")
    after = demo.run("schema").out
    for table in ("dashboards(", "dashboard_charts(", "artifacts(", "issue_claims(", "events("):
        assert table in before and table not in after
    assert "pages(" in after and demo.run("schema", "dashboards").code == 0


def test_the_examples_run(demo):
    lists, text = re.findall("SELECT .*", demo.run("schema").out)
    label = demo.value("select labels ->> 0 from issues where labels != '[]' limit 1")
    assert demo.rows(lists.replace("'x'", "?"), label) and demo.rows(text)


def test_a_large_mirror_is_sampled_and_cut_and_says_so(demo, monkeypatch):
    monkeypatch.setattr(schema, "MAX_LISTED", 2)
    monkeypatch.setattr(schema, "SAMPLE", 200)
    shown = demo.run("schema").out
    assert "cut: 1 more are in the table projects" in shown and "one issue in 2," in shown
    assert "Merchant Support" not in shown


def test_names_cannot_steer_a_terminal(demo):
    demo.rows("update projects set name = char(27) || '[2J'")
    assert "NMB \\x1b[2J" in demo.run("schema").out


def test_with_no_mirror_the_tables_are_still_described():
    result = gadak("schema")
    assert result.code == 0 and "status_spans(" in result.out and "gadak init" in result.err
    assert gadak("schema", "--json").json["mirror"] is None


def test_one_table_in_any_case():
    shown = gadak("schema", "Issues_FULL").out
    assert "reopen_count INTEGER: moves from" in shown and "summary: the one-line title" in shown
    assert gadak("schema", "links", "--json").json["columns"][0]["meaning"] == "this end"


@pytest.mark.parametrize(
    ("name", "advice"), [("coments", "Did you mean comments?"), ("zzz", "The tables are items,")]
)
def test_an_unknown_table(name, advice):
    result = gadak("schema", name)
    assert result.code == 1 and advice in result.err
