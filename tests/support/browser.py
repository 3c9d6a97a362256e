"""Reports in a real browser: the Chromium on PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# For each chart: whether it was drawn and fits into its box, and the names on its vertical axis.
CHARTS = """Object.fromEntries([...document.querySelectorAll("canvas")].map((canvas) => {
  const chart = Chart.getChart(canvas);
  const section = canvas.closest("section");
  const marks = chart.getSortedVisibleDatasetMetas().flatMap((meta) => meta.data);
  return [section.id, {
    marks: marks.filter((mark) => Number.isFinite(mark.x + mark.y)).length,
    fits: chart.width > 100 && chart.width <= section.clientWidth,
    labels: chart.scales.y.ticks.map((tick) => [tick.label].flat().join(" ")),
  }];
}))"""


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def opened(browser, html, width=1280, **options):
    """Show a report. Any request gets a blank page, and `complaints` collects the console."""
    with browser.new_context(viewport={"width": width, "height": 900}, **options) as context:
        context.set_default_timeout(20_000)
        context.route("**/*", lambda route: route.fulfill(body="", content_type="text/html"))
        tab = context.new_page()
        tab.complaints = []
        tab.on("console", lambda message: tab.complaints.append(message.text))
        tab.on("pageerror", lambda error: tab.complaints.append(str(error)))
        tab.set_content(html)
        yield tab
