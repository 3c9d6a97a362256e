import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gadak.store.caveats import refresh_caveats
from tests.support.mirror import spawn


@pytest.fixture
def export(demo):
    """The demo's last week, unless other dates are given."""
    [(start, end)] = demo.rows(
        "select date(watermark, '-8 days'), date(watermark, '-1 day') from sync_state"
        " where source_id = 'jira'"
    )
    return lambda *args: demo.run("export", "tsv", "-s", start, "-e", end, *args)


def contents(folder):
    return {file.name: file.read_bytes() for file in sorted(Path(folder).iterdir())}


def test_folder_file_and_stdout_hold_the_same_rows(export):
    assert "window ends" not in export("--out", "a/b").err
    *days, snapshot = contents("a/b").items()
    assert len(days) == 7
    assert snapshot[0].startswith("jiraissues_")
    header = days[0][1].splitlines(keepends=True)[0]
    table = header + b"".join(day.removeprefix(header) for _, day in days)
    assert table.count(b"\n") > 10
    assert export("--out", "-").out.encode() == table
    export("--out", "one.tsv", "--gzip")
    assert gzip.decompress(Path("one.tsv.gz").read_bytes()) == table


def test_ten_years_need_few_file_handles(demo):
    resource = pytest.importorskip("resource")
    demo.rows("delete from issue_rows where rowid > 5")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    args = "export", "tsv", "-s", "2020", "-e", "2030", "--only", "actions", "--out", "out"
    process = spawn(*args, "--db", demo.path, preexec_fn=limit)
    _, err = process.communicate()
    assert process.returncode == 0, err
    assert len(list(Path("out").iterdir())) == 3653
    assert "The window ends after the last sync" in err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-s", "soon"], "is not a date"),
        (["--timezone", "Mars"], "not a time zone"),
        (["--project", "NOPE"], "knows no project NOPE"),
        (["--out", "demo.db"], "is a file"),
        (["--out", "demo.db/x"], "Cannot write to"),
        (["--out", "-", "--gzip"], "--gzip is for files"),
        (["--out", "a.tsv", "--upload"], "give --out a folder"),
        (["--catch-up"], "needs --upload"),
        (["-p", "missing"], "Cannot read missing"),
        (["-p", "a.properties", "--jiraBatchSize", "9"], "not valid JSON"),
    ],
)
def test_bad_input_gives_one_message_and_no_file(export, args, cause):
    Path("a.properties").write_text("customfieldsfile=a.properties")
    result = export(*args)
    assert result.code
    assert cause in result.err.splitlines()[-1]
    assert not list(Path().rglob("*.tsv*"))


def test_settings_in_the_config(export, demo, configure):
    demo.rows("update users set groups = null")
    configure(
        '[export]\nactions_dataset = "log"\nsnapshot = false\ngroups = true\n'
        'exclude_projects = "nope"'
    )
    result = export("--out", "out")
    assert {name[:4] for name in contents("out")} == {"log_"}
    assert "has no groups" in result.err
    assert "no project NOPE to exclude" in result.err


def test_only_the_caveats_that_bear_on_the_files_are_shown(export, demo):
    for code in ("no_history", "no_points_field"):
        demo.rows("insert into source_caveats values ('jira', ?, '', '', 3, null, null)", code)
    with closing(sqlite3.connect(demo.path, isolation_level=None)) as db:
        refresh_caveats(db)
    result = export("--out", "-")
    assert "No status history came with 3 issues" in result.err
    assert "points" not in result.err
