"""The reports of real sites, in a browser."""

from tests.report.pages import Page
from tests.support.browser import CHARTS, chromium, opened

SITES = {
    "server-redhat": ["Days from start to finish", "Median cycle time"],
    "server-apache": [
        "No status history came with 1,147 issues",
        "Median lead time",
        "Time in status Unknown, because the issues have no status history",
        "Reopens by epic Unknown, because the issues have no status history",
    ],
    "cloud-merico": ["no category occur in 30 issues", "Here that is", "Resolved"],
}


def test_each_sites_report_is_drawn_and_shows_its_doubts(real_mirror):
    pages = {}
    for name, sentences in SITES.items():
        mirror = real_mirror(name, cloud=name.startswith("cloud"))
        pages[name] = Page(mirror)
        assert [sentence for sentence in sentences if sentence not in pages[name].text] == []
    [doubt] = pages["server-redhat"].err.splitlines()
    assert "blocked by an issue outside the mirror" in doubt
    delivered = pages["server-apache"].series("throughput")["Delivered"]
    assert sum(delivered) == 1147 - 162  # less Duplicate and the like

    with chromium() as browser:
        for page in pages.values():
            with opened(browser, page.html, width=390) as tab:
                charts = tab.evaluate(CHARTS)
                assert tab.complaints == [] and len(charts) >= 3
                assert all(chart["marks"] and chart["fits"] for chart in charts.values())
                assert tab.evaluate("document.documentElement.scrollWidth") == 390
