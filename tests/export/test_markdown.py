import html
import re

from markdown_it import MarkdownIt

TEXTS = ["a|b \\| *c* _d_ e_f", "[x](http://y) <img src=z> &amp; `q` ~~s~~", "end\\"]


def test_keys_are_links_and_all_else_stays_text(demo, tmp_path):
    path = tmp_path / "notes.md"
    texts = ", ".join(f"'{text}'" for text in TEXTS)
    query = f"SELECT 'NMB-1 NOPE-1' AS keys, 1.5 AS n, NULL, 'one' || char(10) || 'two', {texts}"
    assert demo.run("sql", query, "--out", str(path)).code == 0
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(path.read_text())
    link, *cells = re.findall(r"<td[^>]*>(.*?)</td>", page)
    assert link == '<a href="https://nimbus.example/browse/NMB-1">NMB-1</a>, NOPE-1'
    assert cells == [html.escape(text) for text in ("1.5", "", "one two", *TEXTS)]
