import pytest

from tests.report.pages import Page

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


def test_an_empty_mirror_gets_sentences_and_no_charts(site, mirror):
    site.project("NMB")
    mirror.sync()
    page = Page(mirror)
    assert "<canvas" not in page.html and page.html.count('class="empty"') == 8
    assert "No issue was reopened in this period." in page.text and "invented" not in page.text
