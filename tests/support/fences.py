"""The `sql` fences of the docs.

`sql min=N` must give N rows or more (1 if not said). `sql ignore` shows a shape to avoid.
"""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class Fence(NamedTuple):
    page: str
    line: int
    heading: str  # the nearest one above
    sql: str
    min_rows: int


def read_fences(page):
    """The fences of one page that are meant to run."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    fences, heading = [], ""
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[index + 1].content
        language, _, option = " ".join(token.info.lower().split()).partition(" ")
        if token.type != "fence" or language != "sql" or option == "ignore":
            continue
        line = token.map[0] + 1
        least = re.fullmatch(r"min=(\d+)", option or "min=1")
        if not least:
            raise ValueError(f"{page.name}:{line}: `{option}` is neither `min=N` nor `ignore`")
        fences.append(Fence(page.name, line, heading, token.content, int(least[1])))
    return fences


def all_fences():
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("specs/*.md"))]
    return [fence for page in pages for fence in read_fences(page)]
