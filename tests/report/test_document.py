import os
import re
import shutil
import subprocess

import pytest

from tests.report.pages import MARCH, Page, play_march

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</script><script>console.error(1)</script><img src=x onerror=alert(1)><!-- {{7*7}} 결제"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --enable-logging=stderr --dump-dom"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
def test_a_browser_draws_every_chart_and_keeps_jiras_text_as_text(site, mirror, tmp_path):
    play_march(site, summary=HOSTILE, sprint=HOSTILE)
    site.statuses["In Review"].name = HOSTILE
    mirror.sync()
    mirror.rows("update items set url = 'javascript:alert(1)' where key = 'NMB-5'")
    page = Page(mirror, *MARCH)
    assert page.rows("cycle", "summary")[0] == (HOSTILE,) and HOSTILE in page.text
    assert "default-src 'none'" in page.html and "sourceMappingURL" not in page.html

    # The policy must refuse this script. Its complaint proves that the console is being read.
    file = tmp_path / "report.html"
    file.write_text(page.html + "<script>document.body.remove()</script>", "utf-8")
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}", file.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=True)

    [complaint] = [line for line in shown.stderr.splitlines() if ":CONSOLE" in line]
    assert "Content Security Policy" in complaint
    # Points, bars and the ends of the percentile lines, from the top of the page down.
    marks = [3 * 29, 2 * 28, 3 + 4, 4, 2 + 4, 3, 1]
    assert [int(n) for n in re.findall(r'data-drawn="(\d+)"', shown.stdout)] == marks
    body = shown.stdout.split("<body>")[1].split("<script")[0]
    assert "<img" not in body and "</footer>" in body
    assert [url.rpartition("/")[2] for url in re.findall(r'href="(.*?)"', body)] == ["NMB-6"]


def test_an_empty_mirror_gets_sentences_and_no_charts(site, mirror):
    site.project("NMB")
    mirror.sync()
    page = Page(mirror)
    assert "<canvas" not in page.html and page.html.count('class="empty"') == 7
    assert "No issue was reopened in this period." in page.text and "invented" not in page.text
