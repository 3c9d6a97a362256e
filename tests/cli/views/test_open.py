import os
import re
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def opened(monkeypatch, tmp_path):
    """What a browser was asked for. There is none, so the answer is False."""
    asked = []
    monkeypatch.setattr("webbrowser.open", lambda url: bool(asked.append(url)))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return asked


def page_of(result):
    [path] = result.lines
    return Path(path).read_text("utf-8")


def test_keys_as_people_save_them(demo, opened):
    demo.rows("insert into issue_keys select 'OLD-1', item_id from issues where key = 'NMB-3'")
    typed = "\ufeff\"key\"\r\nnmb-7, 'old-1'\r\n\r\nNMB-3\tZZZ-1 NMB-7,NMB-2\r\n"
    result = demo.run("views", "open", "--keys", "-", stdin=typed)
    page, path = page_of(result), Path(result.out.strip())
    assert re.findall(r'"key">(?:<a [^>]+>)?([A-Z]+-\d+)', page) == ["NMB-7", "NMB-3", "NMB-2"]
    assert "ZZZ-1" in page and "ZZZ-1" in result.err and "KEY" not in result.err
    assert (result.code, opened) == (0, [path.as_uri()])
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0


def test_mirrored_text_stays_text(demo, opened):
    demo.rows("update items set title = '<b>Hi', url = 'javascript:x' where key = 'NMB-1'")
    demo.rows("update items set url = 'https://example.com/\"x' where key = 'NMB-2'")
    page = page_of(demo.run("views", "open", "--keys", "NMB-1,NMB-2", "--no-open"))
    assert "&lt;b&gt;Hi" in page and opened == []
    assert re.findall(r'href="([^"]*)"', page) == ["https://example.com/&#34;x"]


def test_no_known_key_is_a_failure_that_names_them_all(demo, opened):
    keys = [f"ZZZ-{number}" for number in range(1, 14)]
    result = demo.run("views", "open", "--keys", ",".join(keys))
    assert (result.code, result.out, opened) == (1, "", [])
    assert re.findall(r"ZZZ-\d+", result.err) == keys
    assert "No keys" in demo.run("views", "open", "--keys", "-", stdin="key\n").err


@pytest.mark.parametrize("flags", [[], ["--json"], ["--csv"]])
def test_a_column_may_hold_several_keys_a_row(demo, flags):
    query = "select 'Done' as what, 'NMB-7 NMB-3' as keys union all select 'Open', 'NMB-2'"
    result = demo.run("views", "open", "--keys", "-", stdin=demo.run("sql", query, *flags).out)
    found = re.findall(r'"key">(?:<a [^>]+>)?([A-Z]+-\d+)', page_of(result))
    assert (found, result.err) == (["NMB-7", "NMB-3", "NMB-2"], "")


def test_days_are_those_of_the_calendar(demo):
    demo.rows("delete from settings where name = 'calendar'")
    demo.rows(
        """insert into settings (name, value) values ('calendar', '{"timezone": "Asia/Seoul"}')"""
    )
    for table in ("items", "issue_rows"):
        demo.rows(f"update {table} set updated_at = '2026-03-01T20:00:00.000Z'")
    page = page_of(demo.run("views", "open", "--keys", "fix(NMB-1):"))
    assert "Updated (Asia/Seoul)" in page and "2 Mar 2026" in page
