import html
import re
import shlex
from datetime import date

import pytest

from gadak.charts.model import day_text
from tests.report.pages import MARCH, Page, play_march

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


def test_an_empty_mirror_gets_sentences_and_no_charts(site, mirror):
    site.project("NMB")
    mirror.sync()
    page = Page(mirror)
    assert "<canvas" not in page.html and page.html.count('class="blank"') == 10
    assert "No issue was reopened in this period." in page.text and "invented" not in page.text


def test_the_heading_names_the_mirrors_scope_and_the_filter(site, mirror):
    play_march(site)
    mirror.sync("--project", "NMB")
    assert Page(mirror).text.startswith("Flow report: projects NMB ")
    page = Page(mirror, *MARCH, "--jql", "key = NMB-4")
    assert page.text.startswith(
        "Flow report: JQL: key = NMB-4 1 Mar 2024 to 28 Mar 2024 (UTC) Mirror: projects NMB"
    )
    assert page.keys("cycle") == ["NMB-4"]
    board = site.board("NMB")
    assert Page(mirror, "--board", board.id).text.startswith(f"Flow report: Board: {board.name} ")
    nothing = Page(mirror, "--jql", "key = NMB-1")
    assert "No standard issue matches JQL: key = NMB-1" in nothing.err


def test_without_history_the_page_has_the_caveat_and_claims_no_zero(site, mirror):
    site.create("NMB", "Imported", at="2024-03-02").transition(
        "Done", at="2024-03-09"
    ).history.clear()
    mirror.sync()
    page = Page(mirror, *MARCH)
    caveat = "No status history came with 1 issue"
    assert caveat in page.err and page.text.index(caveat) < page.text.index("Created 1")
    assert page.series("throughput")["Delivered"].index(1) == 8
    assert page.series("flow")["Open"][6:8] == [1, 0]
    assert page.headlines["Median lead time"] == "7 days 85% within 7 days"
    assert page.table("cycle") == [["NMB-1", "Imported", "9 Mar 2024", "7"]]
    why = "the issues have no status history"
    assert page.headlines["Reopens"] == f"\N{EN DASH} unknown: {why}"
    for card in ("reopens", "statuses", "blocked"):
        assert page.says(card).endswith(f"Unknown, because {why}.")
    midway = Page(mirror, "--since", "2024-03-01", "--until", "2024-03-05")
    for label in ("In progress", "Stale in progress", "Median cycle time"):
        assert midway.headlines[label] == f"\N{EN DASH} unknown: {why}"
    assert midway.says("ageing").endswith(f"Unknown, because {why}.")
    assert caveat in mirror.run("forecast", "--items", 1).err


def test_a_page_of_imported_files_says_so_and_why_it_has_no_links(dialect, mirror, tmp_path):
    export = tmp_path / "issues.csv"
    export.write_text(
        "Summary,Issue key,Issue id,Issue Type,Status,Status Category,Created,Updated,Resolved\n"
        "One,APP-1,1,Task,Done,Done,2024-03-01 09:00,2024-03-05 09:00,2024-03-05 09:00\n"
        "Two,APP-2,2,Task,Doing,In Progress,2024-03-01 09:00,2024-03-02 09:00,\n"
    )
    assert mirror.run("import", export).code == 0
    page = Page(mirror)
    assert "From imported files" in page.text and "synced" not in page.text
    assert "Keys are not links" in page.text
    assert page.headlines["Median lead time"].startswith("4 days")
    assert page.headlines["In progress"].startswith("1 ")
    assert "unknown" in page.headlines["Stale in progress"] and "Unknown" in page.says("ageing")


def test_the_forecast_is_that_of_its_command(dialect, demo):
    page = Page(demo, "--board", "Payments")
    command = shlex.split(
        html.unescape(re.search("gadak (forecast [^<]*)", page.cards["forecast"])[1])
    )
    asked = demo.run(*command, "--json").json
    days = [row["date"] and day_text(date.fromisoformat(row["date"])) for row in asked["forecast"]]
    assert days[0]
    assert page.table("forecast")[-1][1:] == [day or "too far to say" for day in days]
    series = page.series("forecast")
    today = series["Finished"].index(None) - 1
    assert series["Finished"][0] == 0 and series["Expected"][today] == series["Finished"][today]
    assert series["Finished or open"][-1] - series["Finished"][today] == asked["items"]
