"""The one declaration of each command, as the quick parser and typer read it."""

import shlex
from inspect import signature

import pytest

from gadak.base.errors import UsageError
from gadak.cli.startup import COMMANDS, load, quick, typer_app
from tests.support.mirror import gadak, spawn


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_what_it_declares_and_is_listed_with_its_tool(name):
    module = load(name)
    declared = [each.name for each in module.run.declared]
    assert sorted(declared) == sorted(signature(module.run.function).parameters)
    assert hasattr(module, "tool") == COMMANDS[name]


@pytest.mark.parametrize(
    "line",
    [
        "sql --as-of 30d --param a=1 --param=b=2 --json 'select 1' --db a --db b",
        "sql -f 'my query.sql' --attach a=b.db",
        "sql -- --csv",
        "search the --open end --project app,sup --limit 3 --jql 'project = APP'",
        "jql - --columns a,b --count",
        "forecast --items 5 --seed -1",
        "export tsv --only ISSUES -s 2026-01-01 -jb 25",
        "import a.csv b.csv --date-order DMY",
        "demo --today 2026-12-01",
        "sync --interval 0.5 --verbose",
        "views open --keys A-1 --keys -",
    ],
)
def test_both_parsers_read_a_line_alike(line):
    fast, slow = quick.parse(shlex.split(line)), typer_app.parse(shlex.split(line))
    defaults = {option.name: option.default for option in fast.command.options}
    assert (fast.name, defaults | fast.given) == (slow.name, slow.given)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "No command"),
        ("sqll x", "no command sqll"),
        ("sql --jsno x", "no option --jsno"),
        ("search x --projct='a b'", "no option --projct"),
        ("sql select 1", "did not expect 1"),
        ("sql x --db", "--db needs a value"),
        ("sql x --json=no", "--json takes no value"),
        ("views open", "needs --keys"),
        ("export parquet", "needs --out"),
        ("forecast --items 0", "1 or more"),
        ("forecast --items many", "a whole number"),
        ("export tsv --only both", "one of actions, issues"),
        ("demo --today soon", "a day"),
    ],
)
def test_a_wrong_line_raises_and_prints_nothing(line, cause, capsys):
    with pytest.raises(UsageError, match=cause):
        quick.parse(shlex.split(line))
    assert capsys.readouterr() == ("", "")
    assert gadak(*shlex.split(line)).code == 2


def test_a_spelling_that_only_typer_knows_still_runs(demo, tmp_path):
    (file := tmp_path / "my query.sql").write_text("select 7 as n")
    assert demo.run("sql", f"-f{file}") == (0, "n\n7\n", "")


def imported_by(*args):
    _, err = spawn(*args, python=["-X", "importtime"]).communicate()
    return {line.rpartition("|")[2].strip() for line in err.splitlines()}


def commands_among(modules):
    return {name for name in COMMANDS if load(name).__name__ in modules}


def test_sql_imports_little(demo):
    query = "select key from issues where status_category = 'done' and key = 'NO-1'"
    modules = imported_by("sql", "--db", demo.path, query)
    slow = {"typer", "rich", "pydantic", "httpx", "orjson", "sqlite_utils", "argparse", "typing"}
    assert commands_among(modules) == {"sql"}
    assert not modules & {*slow, "dataclasses", "pathlib", "json", "re"}


@pytest.mark.parametrize("args", [["recipe", "mine"], ["issue", "NMB-12"], ["status"]])
def test_other_questions_load_one_command_and_no_library(demo, args):
    modules = imported_by(*args, "--db", demo.path)
    assert commands_among(modules) == {args[0]}
    assert not modules & {"typer", "rich", "pydantic", "httpx", "sqlite_utils"}


def test_a_sync_loads_httpx_without_its_command_line():
    modules = imported_by("sync")
    assert "httpx" in modules and "rich" not in modules


def test_the_list_of_commands_loads_none_of_them():
    modules = imported_by("--help")
    assert "typer" in modules and not commands_among(modules)
    assert "Run a read-only query" in gadak("--help").out
