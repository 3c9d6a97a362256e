import html
import re
import sqlite3
from contextlib import closing

import pytest

from gadak.report.own_page import shipped_names
from tests.support.browser import chromium, opened


@pytest.fixture
def report(demo, tmp_path):
    def run(markdown, *options):
        (tmp_path / "page.md").write_text(markdown, "utf-8", newline="")
        return demo.run("report", str(tmp_path / "page.md"), "--out", "-", *options)

    return run


def fences(*commands):
    return "".join(f"```gadak\n{command}\n```\n\n" for command in commands)


def answers(result):
    """Each section's cells, or else its headlines or its text."""
    assert result.code == 0, result.err
    pattern = r'<td class[^>]*>(.*?)</td>|<strong>(.*?)</strong>|class="answer">(.*?)</pre>'
    return [
        [
            html.unescape(re.sub("<.*?>", "", "".join(found)))
            for found in re.findall(pattern, each, re.S)
        ]
        for each in re.findall("<section>(.*?)</section>", result.out, re.S)
    ]


def test_the_shipped_pages_draw_without_complaint(demo):
    pages = [demo.run("report", name, "--out", "-") for name in shipped_names()]
    assert [(page.code, page.out.count("<section>")) for page in pages] == [(0, 8), (0, 7)]
    assert "24 Nov 2026 to 30 Nov 2026" in pages[1].out
    with chromium() as browser, opened(browser, pages[0].out, width=390) as tab:
        drawn = "[...document.querySelectorAll('canvas')].map((each) => !!Chart.getChart(each))"
        assert tab.evaluate(drawn) == [True] * 6
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        assert tab.complaints == []


def test_a_shipped_page_can_be_copied(demo, report):
    copy = demo.run("report", "weekly-status", "--markdown").out
    as_saved = "\ufeff" + copy.replace("\n", "\r\n")
    assert report(as_saved).out == demo.run("report", "weekly-status", "--out", "-").out
    assert "weekly-status" in demo.run("report", "nothing.md").err


@pytest.mark.parametrize(
    ("options", "jql"),
    [
        (["--project", "APP"], "project = APP"),
        (["--epic", "NMB-251"], "parentEpic = NMB-251"),
        (["--jql", "type = Story OR type = Task ORDER BY key"], "type in (Story, Task)"),
        (["--board", "Payments"], "project = NMB"),
    ],
)
def test_the_pages_limits_narrow_every_fence_along_with_its_own(demo, report, options, jql):
    own = "priority = Medium OR priority = High"
    page = fences(
        f"metric created --since 2025 --level standard --jql '{own}'",
        f"sql --jql '{own}' 'SELECT count(*) FROM standard_issues'",
        f"jql --count '({own}) AND type in standardIssueTypes() AND type not in (Epic, Initiative)"
        " ORDER BY created'",
    )
    limits = options if options[0] == "--board" else ["--jql", jql]
    query = "SELECT count(*) FROM standard_issues WHERE priority IN ('Medium', 'High')"
    count = demo.run("sql", query, *limits).lines[1]
    assert count not in ("0", demo.run("sql", query).lines[1])
    assert answers(report(page, *options)) == [[count]] * 3


def test_a_fence_gives_what_its_command_gives_in_the_pages_period(demo, report):
    period = ["--since", "2026-10", "--until", "2026-11", "--project", "NMB"]
    page = fences(
        "gadak metric \\\n  created  # a comment",
        "metric created --since 2026-09",
        "diff",
        "recipe throughput --chart table",
        "forecast --items 5",
    )
    created, since_earlier, diff, recipe, forecast = answers(report(page, *period))
    assert created == demo.run("metric", "created", *period).lines[1:]
    assert since_earlier == demo.run("metric", "created", *period, "--since", "2026-09").lines[1:]
    for cells, command in ((diff, ["diff"]), (recipe, ["recipe", "throughput"])):
        header, *rows = (line.split("\t") for line in demo.run(*command, *period).lines)
        assert cells[:: len(header)] == [row[0] for row in rows] != []
    assert forecast == [demo.run("forecast", "--items", "5", "--project", "NMB").out.rstrip()]


def test_a_forecast_has_its_burn_up_unless_nothing_is_left(report):
    page = report(fences("forecast --epic NMB-238", "forecast --epic NMB-11")).out
    unfinished, finished = re.findall("<section>(.*?)</section>", page, re.S)
    assert "70% range" in unfinished and "<canvas" not in finished


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sync", "not sync"),
        ("", "A fence holds"),
        ("sql 'SELECT 1' --out x.csv", "--out"),
        ("sql 'SELECT 1' --attach a=other.db", "--attach"),
        ("sql 'SELECT 1' --db other.db", "--db"),
        ("sql -f query.sql", "--file"),
        ("sql -", "stdin"),
        ("sql 'DELETE FROM items'", "read"),
        ("sql 'SELECT 1", "quote"),
        ("metric wip --explain", "--explain"),
        ("metric troughput", "Did you mean throughput?"),
        ("recipe", "nothing to show"),
    ],
)
def test_a_bad_fence_is_an_error_with_its_line(report, command, cause):
    result = report("---\nlength: 2w\n---\n# Title\n\n" + fences(command))
    assert (result.code, result.out) == (1, "")
    assert "page.md, line 6: " in result.err and cause in result.err


def test_raw_html_and_jiras_text_stay_text(report):
    tag = "</script><img src=x>"
    page = f"# {tag}\n\n{tag} ![a](https://a.example/a.png) [b](javascript:alert(1))\n\n"
    rows = f"SELECT '{tag}' AS '{tag}', 1 AS n UNION SELECT 'b', 2"
    result = report(page + fences(f'sql "{rows}"', f'sql "{rows}" --chart table'))
    assert answers(result)[1][0] == tag
    assert "<img" not in result.out and 'href="javascript' not in result.out


def test_what_the_data_cannot_tell_is_said_in_its_place(report):
    page = fences(
        "forecast --items 5 --days 1", "metric cycle_time --by type --jql 'status = Backlog'"
    )
    [forecast], [metric] = answers(report(page))
    assert "too thin" in forecast and metric == "Every figure is unknown."


def test_the_page_is_not_overwritten(demo, tmp_path):
    path = tmp_path / "page.md"
    path.write_text("# Mine")
    assert demo.run("report", str(path), "--out", str(path)).code == 2
    assert path.read_text() == "# Mine"


def test_a_fence_about_another_board_shows_what_is_on_both(demo, report):
    with closing(sqlite3.connect(demo.path)) as db, db:
        query = "UPDATE filters SET jql = 'type = Bug' WHERE id IN (SELECT filter_id FROM boards"
        db.execute(f"{query} WHERE name = 'Support')")
    count = "SELECT count(*) FROM standard_issues"
    link = "https://nimbus.example/secure/RapidBoard.jspa?rapidView=1"
    page = fences(
        "metric created --since 2020 --board Support",
        f"sql '{count}' --board Support",
        f"sql '{count}' --jql '{link}'",
    )
    both = demo.run("sql", count, "--board", "Support", "--jql", "project = NMB").lines[1]
    assert both not in ("0", demo.run("sql", count, "--board", "Support").lines[1])
    assert answers(report(page, "--board", "Payments", "--jql", "type = Bug")) == [[both]] * 3


def test_the_pages_project_narrows_a_forecast_that_has_its_own_limit(report):
    own = report(fences("forecast --jql 'type = Bug AND project = NMB'"))
    narrowed = report(fences("forecast --jql 'type = Bug'"), "--project", "NMB")
    counts = [
        re.search(r"\d+ of \d+", html.unescape(each.out.split("<main>")[1]))[0]
        for each in (own, narrowed)
    ]
    assert counts[0] == counts[1]


def test_a_fence_can_end_before_the_pages_period(demo, report):
    own = demo.run("metric", "created", "--until", "2025-12").lines[1:]
    assert answers(report(fences("metric created --until 2025-12"))) == [own]


@pytest.mark.parametrize(
    "page",
    [
        '---\ntitle: Team\nlength: "2w"  # a sprint\ntags:\n  - a\n---\n~~~gadak\n{}\n~~~',
        "\n---\nLength: 2w\n---\n- A list\n\n  ```gadak\n  $ gadak {}\n  ```\n",
        '---\nlength: 2w\n---\n```gadak\n{} \\  \n--jql "key is not \\\n EMPTY"\n```\n',
    ],
)
def test_a_page_as_people_write_it(report, page):
    plain = report("---\nlength: 2w\n---\n" + fences("metric created"))
    result = report(page.format("metric created"))
    assert answers(result) == answers(plain) != answers(report(fences("metric created")))
    assert "title: Team" not in result.out


def test_a_fence_that_would_be_lost_is_pointed_out(report):
    assert "line 1: The fence is not closed" in report("```gadak\nmetric wip\n\n## Next\n").err
    assert "line 3: A fence that is indented" in report("a\n\n    ```gadak\n    metric wip").err
    assert "has no fence" in report("```sh\ngadak metric wip\n```").err


def test_control_characters_are_spelt_out(report):
    result = report(fences("sql \"SELECT 'a' || char(27, 8238) || 'b' AS text\""))
    assert answers(result) == [["a\\x1b\\u202eb"]]
