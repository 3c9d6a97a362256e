"""The reports of real sites, in a browser."""

from tests.report.pages import Page
from tests.support.browser import CHARTS, chromium, opened

SITES = {
    "server-redhat": ["Each dot leads to its issue", "Median cycle time"],
    "server-apache": [
        "No status history came with 1,147 issues",
        "Time in status These issues came without status history",
        "Reopens by epic These issues came without status history",
    ],
    "cloud-merico": ["Statuses with no category occur in 30 issues"],
}


def test_each_sites_report_is_drawn_and_shows_its_doubts(real_mirror):
    pages = {}
    for name, sentences in SITES.items():
        mirror = real_mirror(name, cloud=name.startswith("cloud"))
        pages[name] = Page(mirror)
        assert [sentence for sentence in sentences if sentence not in pages[name].text] == []
    [doubt] = pages["server-redhat"].err.splitlines()
    assert "blocked by an issue outside the mirror" in doubt
    resolved = pages["server-apache"].rows("throughput", "resolved")
    assert sum(count for (count,) in resolved) == 1147 - 162  # less Duplicate and the like

    with chromium() as browser:
        for page in pages.values():
            with opened(browser, page.html, width=390) as tab:
                charts = tab.evaluate(CHARTS)
                assert tab.complaints == [] and len(charts) >= 3
                assert all(chart["marks"] and chart["fits"] for chart in charts.values())
                assert tab.evaluate("document.documentElement.scrollWidth") == 390
