import json
import re
import shlex

import pytest

from gadak.metrics.registry import METRICS
from tests.support.generated import METRICS as PAGE
from tests.support.generated import ROOT, metrics_page
from tests.support.mirror import gadak


def test_the_list_needs_no_mirror_and_the_docs_have_it():
    listed = [json.loads(line) for line in gadak("metric", "--json").lines]
    assert [row["name"] for row in listed] == list(METRICS)
    assert all(row["unit"] and row["definition"].endswith(".") for row in listed)
    assert PAGE.read_text("utf-8") == metrics_page(), "run `make examples`"


def test_the_manuals_examples_give_rows(demo):
    lines = re.findall(r"^gadak (metric .*)", PAGE.read_text("utf-8"), re.MULTILINE)
    assert len(lines) > 5
    for line in lines:
        result = demo.run(*shlex.split(line, comments=True))
        assert result.code == 0 and len(result.lines) > 2, (line, result.err)


def test_the_readme_shows_the_demos_figures(demo):
    readme = (ROOT / "README.md").read_text("utf-8")
    result = demo.run(*shlex.split(re.search(r"^gadak (metric .*)", readme, re.MULTILINE)[1]))
    assert len(result.lines) == 7
    for period, team, count, days in (line.split("\t") for line in result.lines[1:]):
        assert f"| {period} | {team} | {count} | {float(days):.1f} |" in readme


def test_rows_go_to_stdout_and_the_period_to_stderr(demo):
    result = demo.run("metric", "created", "throughput", "--by=type", "--by=project", "--csv")
    assert result.lines[0] == "type,project,created,throughput"
    assert result.err == "The period is 2026-06-02 to 2026-11-30. For another, give --since.\n"


def test_the_unit_of_sprint_figures_goes_to_stderr(demo):
    assert demo.run("metric", "velocity,added").err.count("The sprints' work is in points.") == 1
    assert "work is in" not in demo.run("metric", "velocity:issues").err


def test_a_sum_of_time_says_that_it_is_in_seconds(demo):
    assert "open_timespent is in seconds." in demo.run("metric", "open:timespent").err


def test_explain_prints_sql_that_gadak_sql_runs(demo):
    asked = ["metric", "open,lead_time", "--by=team", "--every=month", "--epic=nmb-251"]
    sql = demo.run(*asked, "--explain").out
    assert demo.run("sql", "-", stdin=sql).out == demo.run(*asked).out != ""


@pytest.mark.parametrize("words", [["cycletme"], ["--by", "type"], ["--explain"]])
def test_a_wrong_question_is_a_usage_error_even_without_a_mirror(words):
    result = gadak("metric", *words)
    assert result.code == 2 and re.search("Did you mean cycle_time|Name a metric", result.err)
