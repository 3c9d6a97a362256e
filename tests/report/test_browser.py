import re

import pytest

from tests.report.pages import MARCH, Page, play_march
from tests.support.browser import CHARTS, chromium, opened

HOSTILE = "</script><script>console.error(1)</script><img src=x onerror=alert(1)><!-- {{7*7}} 결제"

# Where the chart drew each dot, which is not told by the link that should lie over it.
DOTS = """() => {
  const canvas = document.querySelector("#cycle canvas");
  const { left, top } = canvas.getBoundingClientRect();
  return Chart.getChart(canvas).getDatasetMeta(0).data.map(({ x, y }) => [left + x, top + y]);
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("dialect", ["cloud"])
def test_every_chart_is_drawn_and_jiras_text_stays_text(browser, site, mirror):
    play_march(site, summary=HOSTILE, sprint=HOSTILE)
    site.statuses["In Review"].name = HOSTILE
    mirror.sync()
    mirror.rows("update items set url = 'javascript:alert(1)' where key = 'NMB-5'")
    page = Page(mirror, *MARCH)
    assert page.table("cycle")[0][1] == HOSTILE
    assert "default-src 'none'" in page.html and "sourceMappingURL" not in page.html

    # The policy must refuse this script. Its complaint proves that the console is being read.
    with opened(browser, page.html + "<script>document.body.remove()</script>") as tab:
        charts = tab.evaluate(CHARTS)
        [complaint] = tab.complaints
        assert "Content Security Policy" in complaint
        marks = {"flow": 3 * 28, "cycle": 3, "ageing": 2, "sprints": 3, "reopens": 1}
        assert {name: charts[name]["marks"] for name in marks} == marks
        assert tab.locator("img, [href^=javascript]").count() == 0


def urls(page, card):
    return re.findall(r'class="dot" href="([^"]*)"', page.cards[card])


def test_a_dot_opens_its_issue_by_mouse_and_by_keyboard(browser, demo):
    page = Page(demo)
    with opened(browser, page.html) as tab:
        tab.locator("#cycle canvas").scroll_into_view_if_needed()
        tab.mouse.click(*tab.evaluate(DOTS)[60])
        tab.wait_for_url(urls(page, "cycle")[60])
    with opened(browser, page.html) as tab:
        tab.locator("#ageing .skip").focus()
        for key in ("Tab", "Tab", "Enter"):
            tab.keyboard.press(key)
        tab.wait_for_url(urls(page, "ageing")[1])


def test_a_first_tap_shows_the_issue_under_the_finger_and_a_second_opens_it(browser, demo):
    page = Page(demo)
    with opened(browser, page.html, width=390, has_touch=True, is_mobile=True) as tab:
        tab.locator("#cycle canvas").scroll_into_view_if_needed()
        dots, links = tab.evaluate(DOTS), urls(page, "cycle")
        for number in range(5, len(dots), 12):  # most of these lie under a neighbour's link
            tab.touchscreen.tap(*dots[number])
            tab.wait_for_selector(f'#cycle .picked[href="{links[number]}"]', state="attached")
        assert tab.url == "about:blank"
        assert tab.locator("#blocked .badge").first.is_visible()
        tab.touchscreen.tap(*dots[number])
        tab.wait_for_url(links[number])


def test_opening_the_sql_does_not_stretch_the_card_beside_it(browser, demo):
    with opened(browser, Page(demo).html) as tab:
        neighbour = tab.locator("#throughput")
        height = neighbour.bounding_box()["height"]
        tab.locator("#flow summary").click()
        assert neighbour.bounding_box()["height"] <= height
        assert tab.locator("#flow").bounding_box()["height"] > height + 200


def test_on_a_phone_and_on_paper_charts_fit_and_names_are_whole(browser, demo):
    demo.rows("update sprints set name = replace(name, 'NMB', 'Payments Platform')")
    page = Page(demo)
    sprints = page.panel("sprints")["labels"]
    with opened(browser, page.html, width=320) as tab:
        charts = tab.evaluate(CHARTS)
        assert all(chart["fits"] for chart in charts.values())
        assert charts["sprints"]["labels"] == sprints
        assert tab.evaluate("document.documentElement.scrollWidth") == 320
    with opened(browser, page.html, color_scheme="light") as tab:
        tab.evaluate(f"""() => matchMedia("print").addEventListener("change", (change) => {{
          if (change.matches) window.printed = [{CHARTS}, document.querySelector("canvas").width];
        }})""")
        on_screen = tab.evaluate('document.querySelector("canvas").width')
        tab.pdf(format="A4")
        charts, on_paper = tab.evaluate("printed")
        assert all(chart["fits"] for chart in charts.values()) and on_paper != on_screen


def test_without_scripts_each_chart_says_why_it_is_missing(browser, demo):
    with opened(browser, Page(demo).html, java_script_enabled=False) as tab:
        assert "drawn by JavaScript" in tab.locator("#cycle").inner_text()
        assert tab.locator("#cycle table a").first.is_visible()
        assert not tab.locator("#cycle canvas").is_visible()
