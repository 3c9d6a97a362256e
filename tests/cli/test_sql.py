import csv
import io
import json
import os
import signal

import pytest

from tests.support.mirror import gadak, spawn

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


def imported_by(*args):
    _, err = spawn(*args, python=["-X", "importtime"]).communicate()
    return {line.rpartition("|")[2].strip() for line in err.splitlines()}


def test_start_up_imports_little(demo):
    modules = imported_by("sql", "--db", demo.path, "select 1")
    slow = {"typer", "rich", "pydantic", "httpx", "orjson", "sqlite_utils", "argparse", "typing"}
    assert "sqlite3" in modules
    assert not modules & {*slow, "dataclasses", "pathlib", "json"}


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
