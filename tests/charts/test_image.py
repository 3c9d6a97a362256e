import importlib.util
from xml.etree import ElementTree

import pytest

pytest.importorskip("matplotlib")

AWKWARD = ["$5 and $6", "_first", "<b>&amp;", "김도윤"]


def test_an_svg_keeps_users_text_as_text(demo, tmp_path):
    rows = ", ".join(f"('2026-0{n}', '{name}', {n})" for n in (1, 2) for name in AWKWARD)
    query = f"WITH t(month, who, n) AS (VALUES {rows}) SELECT * FROM t"
    path = tmp_path / "chart.svg"
    assert demo.run("sql", query, "--title", "$\\bad$\x01", "--out", str(path)).code == 0
    texts = {each.text for each in ElementTree.parse(path).findall(".//{*}text")}
    assert texts >= {*AWKWARD, "$\\bad$", "Jan 2026"}


def test_a_png_is_a_slide_and_a_missing_font_is_named(demo, tmp_path):
    path = tmp_path / "chart.png"
    result = demo.run("sql", "SELECT char(1114000) AS name, 1 AS n", "--out", str(path))
    assert result.code == 0 and f"No font on this system has {chr(1114000)}," in result.err
    assert [int.from_bytes(path.read_bytes()[n : n + 4]) for n in (16, 20)] == [1920, 1080]


@pytest.mark.parametrize(
    "query", ["SELECT key FROM issues", "SELECT 1 WHERE 0", "SELECT 'a', NULL AS days"]
)
def test_nothing_to_draw_is_said_and_leaves_no_file(demo, tmp_path, query):
    result = demo.run("sql", query, "--out", str(tmp_path / "new" / "chart.png"))
    assert result.code == 1 and "nothing to draw" in result.err
    assert not (tmp_path / "new").exists()


def test_odd_results_get_a_picture_or_a_message(demo, tmp_path):
    out = ["--chart", "bar", "--out", str(tmp_path / "chart.svg")]
    assert demo.run("sql", "VALUES ('a', 1e308), ('b', -1e999), ('c', 1)", *out).code == 0
    assert "nothing to draw" in demo.run("sql", "SELECT key, key FROM issues", *out).err


def test_a_chart_needs_a_file_and_a_picture_needs_the_extra(demo, monkeypatch):
    assert "need --out" in demo.run("metric", "wip", "--chart", "bar").err
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert ".[charts]" in demo.run("metric", "wip", "--out", "wip.png").err
