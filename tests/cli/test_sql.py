import csv
import io
import json
import os
import shutil
import signal

import pytest

from tests.support.mirror import Mirror, gadak, spawn

AWKWARD = "select 'a' || char(9, 10, 13) || '\\' as text, null as nothing_at_all, 1.5 as n"
FOREVER = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} from n"


def test_a_pipe_gets_escaped_tsv(demo):
    result = demo.run("sql", AWKWARD)
    assert result == (0, "text\tnothing_at_all\tn\na\\t\\n\\r\\\\\t\t1.5\n", "")


def test_no_header(demo):
    assert demo.run("sql", "--no-header", "select 1, 2").out == "1\t2\n"
    assert demo.run("sql", "--no-header", "--csv", "select 1, 2").out == "1,2\r\n"


def test_no_rows_still_have_a_header(demo):
    assert demo.run("sql", "select key from issues where 0").out == "key\n"


def test_json_keeps_types_and_every_column(demo):
    query = "select 1 a, null a, '결제' a_2, x'00ff' b, 1e999 c union all select 2, 3, 4, 5, 6"
    first, second = map(json.loads, demo.run("sql", "--json", query).lines)
    assert first == {"a": 1, "a_3": None, "a_2": "결제", "b": "00ff", "c": "inf"}
    assert list(second.values()) == [2, 3, 4, 5, 6]


def test_csv_reads_back(demo):
    out = demo.run("sql", "--csv", """select 'a,"b"' || char(10) || 'c' x, null y""").out
    assert list(csv.reader(io.StringIO(out))) == [["x", "y"], ['a,"b"\nc', ""]]


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "\t=1"])
def test_csv_neutralises_formulas_unless_asked_not_to(demo, text):
    call = ("sql", "--csv", "--no-header", "--param", f"t={text}", "select :t, -5")
    assert demo.run(*call).out == f"'{text},-5\r\n"
    assert demo.run(*call, "--allow-formulas").out == f"{text},-5\r\n"


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_text_cannot_steer_a_terminal(demo, flags):
    out = demo.run("sql", *flags, "select char(27) || '[2J' || char(155, 8238) x").out
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["-- why\nselect 7"], ""),
        (["--why\nselect 7;"], ""),
        (["--", "select 7"], ""),
        (["-"], "\ufeff-- why\r\nselect 7;\r\n\r\n"),
        (["select :n", "--param", "n=7"], ""),
        (["--param=n=7", "select :n"], ""),
    ],
)
def test_ways_to_give_a_query(demo, args, stdin):
    result = gadak("sql", "--db", demo.path, "--no-header", *args, stdin=stdin)
    assert result == (0, "7\n", "")


@pytest.mark.parametrize(
    ("given", "bound"),
    [("5", 5), ("-1.5", -1.5), ("007", "007"), ("1.10", "1.10"), ("'5'", "5"), ("a=b'", "a=b'")],
)
def test_a_parameter_is_a_number_only_if_nothing_is_lost(demo, given, bound):
    assert demo.run("sql", "--json", "--param", f"v={given}", "select :v v").json == {"v": bound}


@pytest.mark.parametrize(
    "args", [[], [" "], ["--json", "--csv", "select 1"], ["--param", "x", "select 1"], ["--nope"]]
)
def test_usage_errors_exit_with_2(demo, args):
    result = demo.run("sql", *args)
    assert (result.code, result.out) == (2, "")
    assert result.err


def test_no_mirror_says_how_to_make_one(home):
    result = gadak("sql", "select 1")
    assert result.code == 1
    assert "gadak init" in result.err
    assert not list(home.iterdir())


def test_the_environment_names_the_mirror_and_a_flag_beats_it(demo, monkeypatch):
    monkeypatch.setenv("GADAK_DB", str(demo.path))
    assert gadak("sql", "select 1").code == 0
    assert gadak("sql", "--db", "other.db", "select 1").code == 1


def test_rows_stream_and_a_closed_pipe_ends_quietly(demo):
    with spawn("sql", "--db", demo.path, FOREVER.format("i")) as process:
        assert process.stdout.readline() == "i\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_stops_a_query_quietly(demo):
    demo.rows("update sync_state set site = 'elsewhere', unfinished = 1")
    with spawn("sql", "--db", demo.path, FOREVER.format("max(i)")) as process:
        assert "warning" in process.stderr.readline()  # printed just before the query runs
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)


@pytest.mark.parametrize("query", ["-- why select 1", ";", "/* select 1 */\n"])
def test_comments_alone_are_not_a_query(demo, query):
    result = demo.run("sql", query)
    assert result.code == 2
    assert "empty" in result.err


def test_a_query_from_a_file_as_an_editor_saves_it(demo, tmp_path):
    file = tmp_path / "my query.sql"
    file.write_bytes("\ufeff-- 결제\r\nselect '결제';\r\n\r\n".encode())
    assert demo.run("sql", "--no-header", "-f", file) == (0, "결제\n", "")
    assert demo.run("sql", "-f", file, "select 1").code == 2
    assert "write -f" in demo.run("sql", "weekly.sql").err
    assert "absent.sql: No such file" in demo.run("sql", "-f", "absent.sql").err
    file.write_text("select 1", "utf-16")
    assert "not UTF-8" in demo.run("sql", "-f", file).err


@pytest.fixture
def other(demo, tmp_path):
    return Mirror(shutil.copy(demo.path, tmp_path / "other #1.db"))


def test_a_second_mirror_can_be_read_but_not_written(demo, other):
    other.rows("update items set title = 'Elsewhere'")
    attach = ("sql", "--no-header", "--attach", f"eu={other.path}")
    query = "select count(*), max(b.summary) from issues join eu.issues_full b using (key)"
    assert demo.run(*attach, query) == (0, f"{len(demo.keys())}\tElsewhere\n", "")
    assert "read-only" in demo.run(*attach, "delete from eu.comments").err


def test_a_second_mirror_brings_its_own_warnings(demo, other):
    other.rows("update sync_state set site = 'https://x.example', last_sync_at = '2020-01-01'")
    other.rows("insert into caveat_summary values ('odd', 1, 'It is odd.', '', 'issue_flow')")
    said = demo.run("sql", "--attach", f"eu={other.path}", "select 1 from eu.issue_flow").err
    assert "In eu: The mirror is stale" in said and "In eu: It is odd." in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--attach", "demo.db"], "NAME=PATH"),
        (["--attach", "Main=demo.db"], "is taken"),
        (["--attach", "a=demo.db", "--attach", "A=demo.db"], "is taken"),
        (["--attach", "a=absent.db"], "no mirror at absent.db"),
        (["--attach", f"a={__file__}"], "not a gadak mirror"),
        (["--attach", "a=demo.db", "--as-of", "30d"], "would not be rewound"),
    ],
)
def test_what_cannot_be_attached(demo, options, cause):
    result = demo.run("sql", *options, "select 1")
    assert result.code and not result.out and cause in result.err


def test_only_the_caveats_that_bear_on_a_query_are_shown(demo):
    demo.rows("insert into caveat_summary values ('a', 1, 'No flow.', '', 'issue_flow as_of')")
    warning = "warning: No flow. `gadak status` has the remedy.\n"
    assert demo.run("sql", 'select count(*) from "Issue_Flow"').err == warning
    assert demo.run("sql", "--as-of", "2026-09-01", "select count(*) from issues").err == warning
    assert demo.run("sql", "select 'issue_flow' from issues -- not issue_flow").err == ""
