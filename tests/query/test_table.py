import io

import pytest

from gadak.query.table import write_table


@pytest.fixture
def shown(monkeypatch):
    def show(names, rows):
        monkeypatch.setenv("COLUMNS", "40")
        write_table(out := io.StringIO(), names, rows)
        return [line.rstrip() for line in out.getvalue().splitlines()]

    return show


def test_columns_line_up_with_numbers_on_the_right(shown):
    header, _, *rows = shown(["key", "n"], [("결제", 5), ("NMB-1", 120)])
    assert [header, *rows] == ["key       n", "결제      5", "NMB-1   120"]


def test_markup_and_escapes_are_shown_and_not_obeyed(shown):
    assert shown(["[b]x"], [("[red]a[/] :smile: \x1b[2J",)])[::2] == [
        "[b]x",
        "[red]a[/] :smile: \\x1b[2J",
    ]


def test_a_row_too_wide_stands_one_column_a_line(shown):
    lines = shown(["first", "second", "third"], [["x" * 20] * 3])
    assert [line.split() for line in lines] == [[n, "x" * 20] for n in ("first", "second", "third")]
