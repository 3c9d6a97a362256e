import shlex
import sqlite3
from contextlib import closing

import pytest

from gadak.charts import html
from gadak.charts.model import Headlines, Mark, Table


@pytest.fixture
def shown(demo, tmp_path, monkeypatch):
    """Runs a command with `--out`, and gives what was chosen for the page."""
    chosen = []
    monkeypatch.setattr(html, "chart_page", lambda each: chosen.append(each) or "")

    def run(line):
        result = demo.run(*shlex.split(line), "--out", str(tmp_path / "chart.html"))
        assert result.code == 0, result.err
        return chosen.pop()

    return run


def values(panel):
    return {series.name: list(series.values) for series in panel.series}


def select(names, *rows):
    listed = ", ".join(repr(row).replace("None", "NULL") for row in rows)
    return f'sql "WITH t({names}) AS (VALUES {listed}) SELECT * FROM t"'


def test_a_trend_has_the_commands_figures_and_says_what_and_when(shown, demo):
    line = "metric throughput --every month --since 2026-08-15 --project NMB"
    chart = shown(line)
    [panel] = chart.panels
    printed = [int(row.split("\t")[1]) for row in demo.run(*line.split()).lines[1:]]
    assert values(panel) == {"": printed}
    assert (panel.unit, panel.series[0].mark) == ("Issues", Mark.LINE)
    assert chart.title == "Throughput per month"
    assert chart.subtitle == "15 Aug 2026 to 30 Nov 2026 · NMB"
    assert (chart.axis.cut_short, chart.axis.ticks[0].text) == ([0], "Aug 2026*")
    assert chart.notes[0] == "* Aug 2026 is cut short: it covers 15 Aug 2026 to 31 Aug 2026."
    assert "invented" in chart.notes[-1]


def test_levels_stack_in_workflow_order_and_only_an_early_end_cuts_one_short(shown):
    chart = shown("metric open --by status --every week --since 2026-09")
    [panel] = chart.panels
    assert list(values(panel)) == ["Backlog", "To Do", "Reopened", "In Progress", "In Review"]
    assert {series.mark for series in panel.series} == {Mark.AREA}
    assert chart.axis.cut_short == [len(chart.axis.labels) - 1]


def test_units_never_share_a_scale(shown):
    chart = shown("metric throughput,cycle_time:p85,created,flow_efficiency --every quarter")
    assert [(panel.unit, len(panel.series)) for panel in chart.panels] == [
        ("Issues", 2),
        ("Days", 1),
        ("Percent", 1),
    ]
    chart = shown(select("team, age_days, hours, n", ("a", 1, 2, 3), ("b", 4, 5, 6)))
    assert [panel.unit for panel in chart.panels] == ["Days", "Hours", "N"]


def test_null_and_a_skipped_period_are_gaps_but_a_skipped_count_is_0(shown):
    rows = ("2026-01", 1, 5), ("2026-02", None, 6), ("2026-04", 3, 7)
    chart = shown(select("month, days, count", *rows))
    assert [values(panel)[""] for panel in chart.panels] == [[1, None, None, 3], [5, 6, 0, 7]]
    assert any("not the same as 0" in note for note in chart.notes)


def test_the_steps_of_every_are_neither_invented_nor_skipped(shown):
    chart = shown(
        "sql --every quarter --since 2025-01-01 --until 2025-11-01"
        " 'SELECT count(*) FROM issues HAVING count(*) > 0'"
    )
    assert chart.axis.labels[:3] == ["1 Jan 2025", "1 Apr 2025", "1 Jul 2025"]
    assert "1 Feb 2025" not in chart.axis.labels


def test_too_many_groups_are_added_up_only_if_they_are_parts_of_a_whole(shown):
    asked = "--every quarter --since 2026-Q1 --chart bar"
    [total] = values(shown(f"metric throughput {asked}").panels[0]).values()
    chart = shown(f"metric throughput --by assignee {asked}")
    parts = values(chart.panels[0])
    assert (len(parts), list(parts)[-1]) == (8, "(other)")
    assert [sum(column) for column in zip(*parts.values(), strict=True)] == total
    for line in ("cycle_time --by assignee", "throughput --by component"):
        chart = shown(f"metric {line} {asked}")
        assert {(each.name == "(other)", each.stack) for each in chart.panels[0].series} == {
            (False, None)
        }
        assert any(note.startswith("Showing the 7 largest of") for note in chart.notes)


def test_of_too_many_bars_the_largest_are_kept(shown):
    chart = shown(select("name, n", *((f"n{n}", n) for n in range(30))))
    assert chart.is_horizontal and values(chart.panels[0])[""] == list(range(10, 30))
    assert chart.notes[0] == "Showing the 20 largest of 30."


def test_an_area_with_an_unknown_part_has_a_gap_and_medians_do_not_stack(shown, demo, tmp_path):
    rows = [("2026-01", "a", 1), ("2026-01", "b", None), ("2026-02", "a", 2), ("2026-02", "b", 3)]
    chart = shown(select("month, team, size", *rows) + " --chart area")
    assert values(chart.panels[0]) == {"a": [None, 2], "b": [None, 3]}
    line = "metric cycle_time --by type --every month --chart area --out"
    refused = demo.run(*line.split(), str(tmp_path / "a.html"))
    assert refused.code == 2 and "do not add up" in refused.err


def test_a_list_is_a_table_with_links_unless_a_chart_is_asked_for(shown):
    table = shown("jql 'key = NMB-269'")
    assert isinstance(table, Table)
    assert table.rows[0][0] == [("NMB-269", "https://nimbus.example/browse/NMB-269")]
    [row] = shown("sql \"SELECT json_array('a', 'b'), '2026-03-01T09:30:59.000Z', 1.26\"").rows
    assert [cell[0][0] for cell in row] == ["a, b", "1 Mar 2026, 09:30", "1.3"]
    chart = shown("jql 'key in (NMB-269, NMB-274, NMB-278)' --columns status --chart bar")
    assert (chart.axis.labels, values(chart.panels[0])) == (["To Do", "In Progress"], {"": [1, 2]})


def test_figures_without_a_breakdown_are_headlines(shown):
    found = shown("metric throughput --since 2026-11-24 --compare")
    assert isinstance(found, Headlines)
    assert found.headlines == [("Throughput", "9", "issues", "up from 6")]


def test_a_recipe_is_titled_by_its_question_and_its_last_week_is_marked(shown):
    chart = shown("recipe throughput --since 2026-11-02")
    assert chart.title.endswith("?") and chart.axis.cut_short == [4]
    assert shown("recipe throughput --since 2026-11-02 --title Mine").title == "Mine"


def test_priorities_without_an_order_go_by_their_usual_names(shown, demo):
    line = "metric created --by priority --since 2020"
    with closing(sqlite3.connect(demo.path, isolation_level=None)) as db:
        db.execute("UPDATE priorities SET name = 'Trivial' WHERE name = 'Highest'")
        db.execute("UPDATE issue_rows SET priority = 'Trivial' WHERE priority = 'Highest'")
        first, *others = shown(line).axis.labels
        db.execute("UPDATE priorities SET position = NULL")
    assert first == "Trivial" and shown(line).axis.labels == [*others, "Trivial"]


def test_stacked_bars_come_by_their_totals_and_lines_do_not_stack(shown):
    [panel] = shown("metric created --by assignee,type").panels
    totals = [sum(parts) for parts in zip(*values(panel).values(), strict=True)]
    assert totals == sorted(totals, reverse=True)
    [panel] = shown("metric created --by type --every month").panels
    assert {series.stack for series in panel.series} == {None}


def test_words_are_for_a_reader_who_does_not_know_the_columns(shown, demo):
    assert "Lead time, days" in shown("metric lead_time --issues").names
    assert "Came and went" in shown("diff --version 2.12 --since 2026-06 --chart bar").axis.labels
    with closing(sqlite3.connect(demo.path)) as db, db:
        db.execute("UPDATE issue_rows SET story_points = NULL")
    [note, _] = shown("metric wip:story_points").notes
    assert note.startswith("Work in progress in story points is unknown where")
