from datetime import date

import pytest

from tests.report.pages import MARCH, Page, play_march

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


def test_an_empty_mirror_gets_sentences_and_no_charts(site, mirror):
    site.project("NMB")
    mirror.sync()
    page = Page(mirror)
    assert "<canvas" not in page.html and page.html.count('class="empty"') == 10
    assert "No issue was reopened in this period." in page.text and "invented" not in page.text


def test_the_heading_names_the_mirrors_scope_and_the_filter(site, mirror):
    play_march(site)
    mirror.sync("--project", "NMB")
    assert Page(mirror).text.startswith("Flow report: projects NMB ")
    page = Page(mirror, *MARCH, "--jql", "key = NMB-4")
    assert page.text.startswith(
        "Flow report: JQL: key = NMB-4 1 Mar 2024 to 28 Mar 2024 (UTC) Mirror: projects NMB"
    )
    assert page.rows("cycle", "key") == [("NMB-4",)]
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
    assert page.rows("throughput", "resolved").index((1,)) == 8
    assert page.rows("flow", "unknown done")[8:10] == [(1, 0), (0, 1)]
    assert page.rows("statuses", "status") == []
    assert "No issue was reopened" not in page.text and "Reopens 0" not in page.text
    assert "Reopens by epic These issues came without status history" in page.text
    assert "Time in status These issues came without" in page.text
    assert caveat in mirror.run("forecast", "--items", 1).err

    site.create("NMB", "Logged", at="2024-03-02").transition("Done", at="2024-03-09")
    mirror.sync()
    assert "reopened in this period. That leaves out 1 issue without" in Page(mirror, *MARCH).text


def test_the_forecast_is_that_of_the_command(dialect, demo):
    [_, row, _] = demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"]
    day = date.fromisoformat(row["date"])
    assert f"85% {day.day} {day:%b %Y} {row['days']}" in Page(demo, "--epic", "NMB-238").text
