import io
import re

import pytest
from rich.cells import cell_len

from gadak.cli.common.reading import reading
from gadak.query.table import write_table

LONG = "Payouts in Germany stay pending after the bank has returned them"


@pytest.fixture
def shown(monkeypatch):
    def show(names, rows, **options):
        monkeypatch.setenv("COLUMNS", "40")
        note = write_table(out := io.StringIO(), names, rows, **options)
        show.note = " ".join(note.split())
        return out.getvalue().splitlines()

    return show


def test_columns_line_up_with_numbers_on_the_right(shown):
    header, _, *rows = shown(["key", "n"], [("결제", 5), ("NMB-1", 120)])
    assert [header, *rows, shown.note] == ["key      n", "결제     5", "NMB-1  120", ""]


def test_markup_and_escapes_are_shown_and_not_obeyed(shown):
    lines = shown(["[b]x"], [("[red]a[/] :smile: \x1b[2J\r\nb\tc",)])
    assert lines[::2] == ["[b]x", "[red]a[/] :smile: \\x1b[2J↵b c"]


@pytest.mark.parametrize("summary", [LONG, "결제가 보류 상태로 남아 있습니다 " * 3])
def test_the_summary_is_shortened_and_that_is_said(shown, summary):
    _, _, *rows = shown(["key", "summary"], [("NMB-1", summary), ("NMB-22", "Crash")])
    assert rows[0].startswith(f"NMB-1   {summary[:10]}") and rows[0].endswith("…")
    assert 38 <= cell_len(rows[0]) <= 40 and rows[1:] == ["NMB-22  Crash"]
    assert "… marks a cut" in shown.note


def test_a_long_name_stands_on_several_lines(shown):
    names = ["percent_of_cycle_time", "median_work_hours", "blocked_days"]
    lines = shown(names, [(1, 2, 3)] * 2)
    assert "time" in lines[1] and lines[-1].split() == ["1", "2", "3"] and shown.note == ""


def test_labels_stay_distinct_where_they_can(shown):
    rows = [(f"Ledger Sprint 3{n}", "Waiting for approval", LONG) for n in (7, 8)]
    assert shown(["sprint", "status", "summary"], rows)[-1].startswith("Ledger Sprint 38 Wait")


def test_columns_without_room_are_named(shown):
    rows = [("NMB-1234", None, "2026-01-01", "2026-01-14", LONG)] * 2
    lines = shown(["key", "goal", "start", "end", "summary"], rows)
    assert lines[-1] == "NMB-1234 2026-01-01 Payouts in Germany…"
    assert "No room for: goal, end." in shown.note


def test_a_name_is_broken_before_a_column_is_left_out(shown):
    lines = shown(["alias", "unquestionably", "incontrovertible"], [("a" * 24, 1, 2)] * 2)
    assert lines[-1].split() == ["a" * 24, "1", "2"] and shown.note == ""


def test_text_is_squeezed_before_a_column_is_left_out(shown):
    lines = shown(["key", *"abcd"], [("NMB-1234", *["In Progress"] * 4)] * 2)
    assert lines[-1] == "NMB-1234" + " In Pro…" * 4 and "No room" not in shown.note


def test_a_lone_row_and_an_explanation_are_shown_whole(shown):
    for names, rows in (["key", "body"], 1), (["name", "definition"], 2):
        lines = shown(names, [("a", LONG)] * rows)
        assert LONG in " ".join(" ".join(lines).split()) and max(map(len, lines)) <= 40


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("days", 9.532827982852611, "9.5"),
        ("days", 0.00321, "0.0032"),
        ("days", -0.04, "-0.04"),
        ("days", 0.0, "0.0"),
        ("n", 2026, "2026"),
        ("fix_version", 2.13, "2.13"),
        ("name", "2.13", "2.13"),
        ("at", "2026-13-45T13:34:10.000Z", "2026-13-45T13:34:10.000Z"),
    ],
)
def test_only_figures_are_rounded(shown, name, value, text):
    assert shown([name], [(value,)])[-1].strip() == text


def test_times_are_local_and_keys_are_links(shown, demo, monkeypatch):
    demo.rows("delete from settings where name = 'calendar'")
    demo.rows(
        """insert into settings (name, value) values ('calendar', '{"timezone": "Asia/Seoul"}')"""
    )
    demo.rows("update items set url = 'https://example.com/\x1b[2J' where key = 'NMB-2'")
    rows = [("NMB-1 NMB-2 UTF-8", "2026-10-26T23:34:10.000Z")]
    with reading(str(demo.path), quiet=True) as mirror:
        assert shown(["keys", "at"], rows, mirror=mirror)[-1].endswith("8  2026-10-27 08:34")
        assert shown.note == "Times are in Asia/Seoul."
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("TERM", "xterm")
        line = shown(["keys", "at"], rows, mirror=mirror)[-1]
    assert re.findall(r"(https?://[^\x1b]*)", line) == [demo.issue("NMB-1")["url"]]


def test_a_list_of_texts_is_written_plainly(shown):
    rows = [('["api", "결제"]',), ("[]",), ('["a", 1]',), ('["open',)]
    assert shown(["labels"], rows)[2:] == ["api, 결제", "", '["a", 1]', '["open']
