import re
import shlex

import pytest

from tests.support.generated import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("specs/*.md"))]
NEEDS_A_SITE = {"init", "sync", "demo"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", ["README.md", "docs/FIRST_HOUR.md"])
def test_the_commands_for_a_new_user_run_on_the_demo(demo, page):
    lines = re.findall(r"^gadak (\w+ .*)", (ROOT / page).read_text("utf-8"), re.MULTILINE)
    commands = [shlex.split(line, comments=True) for line in lines]
    commands = [words for words in commands if words[0] not in NEEDS_A_SITE | {"mirrors"}]
    assert len(commands) > 5
    for words in commands:
        result = demo.run(*words)
        assert result.code == 0, (words, result.err)
