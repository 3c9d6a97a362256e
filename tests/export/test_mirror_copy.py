"""`gadak export mirror`. What it withholds is tested in `sharing`."""

import os
import shutil
from pathlib import Path

import pytest

from gadak.base import mirror_file
from gadak.export import mirror_copy
from gadak.metrics.registry import METRICS
from tests.support.generated import DEMO_DB
from tests.support.mirror import Mirror, gadak

PERIOD = ("--since", "2026-Q2", "--until", "2026-Q4", "--every", "quarter")


def export(mirror, *flags, name="out.db"):
    result = mirror.run("export", "mirror", name, *flags)
    assert result.code == 0, result.err
    return Mirror(Path(name).resolve())


def figures(mirror, *args):
    result = mirror.run("metric", *args, "--csv")
    assert result.code == 0, result.err
    return result.out


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    shutil.copy(DEMO_DB, folder / "demo.db")
    flags = ["--jql", "project = NMB", "--anonymize", "--db", folder / "demo.db"]
    assert gadak("export", "mirror", folder / "out.db", *flags).code == 0
    return Mirror(folder / "out.db")


@pytest.mark.parametrize(
    ("lens", "flags"),
    [(("--jql", "type in (Bug, Story)"), ()), (("--board", "Payments"), ("--anonymize",))],
)
def test_every_metric_is_that_of_the_original_under_the_lens(demo, configure, lens, flags):
    configure(
        """[calendar]\ntimezone = "Asia/Seoul"\nholidays = ["2026-05-05"]
        [flow]\nbots = ["Priya Raman"]"""
    )
    copy = export(demo, *lens, *flags)
    questions = [
        (",".join(METRICS), *PERIOD, "--by", "team"),
        ("cycle_time", *PERIOD, "--work-hours", "--by", "component,epic,severity"),
    ]
    for question in questions:
        assert figures(copy, *question) == figures(demo, *question, *lens)
    assert copy.keys() < demo.keys()


def test_past_levels_count_an_issue_only_while_it_matched(demo):
    lens = ("--jql", "assignee = 'Priya Raman' AND summary !~ zqsecret")
    copy = export(demo, *lens)
    again = export(copy, "--jql", "project = NMB", "--anonymize", name="again.db")
    trend = ("open,wip,age", "--since", "2026-01", "--until", "2027-01", "--every", "month")
    for question in (trend, ("created,wip", "--since", "2026-01", "--as-of", "2026-06-01")):
        assert figures(copy, *question) == figures(demo, *question, *lens)
    assert figures(again, *trend) == figures(copy, *trend, "--jql", "project = NMB")
    assert b"zqsecret" not in copy.path.read_bytes()


@pytest.mark.parametrize(
    ("jql", "is_doubted"),
    [("type = Bug", False), ("statusCategory != Done", True), ("created >= -1000w", True)],
)
def test_the_reader_is_told_if_issues_that_once_matched_may_be_missing(demo, jql, is_doubted):
    copy = export(demo, "--jql", jql)
    doubt = "Others may have matched earlier"
    assert (doubt in copy.run("metric", "open", "--until", "2026-06").err) is is_doubted
    assert (doubt in copy.run("jql", "type = Bug", "--as-of", "2026-06-01").err) is is_doubted
    assert doubt not in copy.run("metric", "open,throughput").err


def test_initiatives_need_no_epics_and_keep_their_keys_only_in_an_exported_project(demo):
    lens = ("--jql", "type in (Story, Bug)")
    copy = export(demo, *lens, "--anonymize")
    question = ("created,open", "--by", "initiative", "--since", "2026-Q3", "--every", "month")
    assert figures(copy, *question) == figures(demo, *question, *lens)
    assert "NMB-279" in figures(copy, *question)

    demo.rows("update issue_rows set parent_key = 'PLAN-1' where parent_key = 'NMB-279'")
    demo.rows("update field_values set value = 'PLAN-1' where value = 'NMB-279'")
    copy = export(demo, *lens)
    shown = figures(copy, "created", "--by", "initiative", "--since", "2025")
    assert "OUTSIDE-" in shown and b"PLAN-1" not in copy.path.read_bytes()


def test_a_span_that_an_outside_issue_blocked_stays_without_its_key(demo):
    query = "select key, entered_at, left_at, blocker_key from blocked_spans where cause = 'link'"
    key = demo.rows(query)[0][0]
    spans = [(*span[:3], None) for span in demo.rows(f"{query} and key = ?", key)]
    copy = export(demo, "--jql", f"key = {key}")
    assert copy.rows(query) == spans
    assert copy.value("select count(*) from projects") == 1
    assert copy.value("select count(*) from versions") <= 2


def test_a_sprint_stays_in_points_although_no_exported_issue_has_any(demo):
    demo.rows("delete from boards")
    copy = export(demo, "--jql", "cf[10028] is EMPTY")
    assert copy.column("select distinct unit from sprint_units") == ["points"]


def test_saved_jql_that_names_what_stays_behind_becomes_a_list(demo, configure):
    configure('[groups.who]\nHers = "assignee = \'Priya Raman\'"\nBugs = "type = Bug"')
    copy = export(demo, "--anonymize")
    groups = copy.value("select value from settings where name = 'groups'")
    assert "Priya" not in groups and "type = Bug" in groups
    question = ("throughput", *PERIOD, "--by", "who")
    assert figures(copy, *question) == figures(demo, *question)


@pytest.mark.parametrize(
    "line",
    [
        "status",
        "verify",
        "issue NMB-22",
        "jql --board Payments",
        "sql --as-of 2026-06-01 select*from(issues)",
        "recipe velocity",
        "report --out report.html",
        "export tsv --start 2026-06-01 --end 2026-06-03",
    ],
)
def test_reading_commands_work(exported, line):
    result = exported.run(*line.split())
    assert result.code == 0, result.err
    assert "stale" not in result.err


@pytest.mark.parametrize("line", ["sync", "sync --url http://127.0.0.1:9", "rederive", "repair"])
def test_commands_that_write_refuse_it(exported, router, line):
    before = exported.dump()
    result = exported.run(*line.split())
    assert (result.code, "can only be read" in result.err) == (1, True)
    assert exported.dump() == before


def test_a_later_format_refuses_to_derive_it_again(exported, monkeypatch):
    monkeypatch.setattr(mirror_file, "VERSION", mirror_file.VERSION + 1)
    assert "Ask for a new export" in exported.run("sql", "select 1").err


@pytest.mark.parametrize("dialect", ["cloud"])
def test_the_file_is_private_whole_and_replaces_only_an_export(
    mirror, site, usual_umask, monkeypatch
):
    site.create("NMB", "결제가 느립니다")
    mirror.sync()
    copy = export(mirror, name="out/a.db")
    assert mirror.url.encode() not in copy.path.read_bytes()
    assert "NMB-1" in copy.run("search", "결제").out
    copy.path.chmod(0o644)
    export(mirror, name="out/a.db")
    assert os.name == "nt" or copy.path.stat().st_mode & 0o777 == 0o600

    shutil.copy(mirror.path, "other.db")
    assert "no earlier export" in mirror.run("export", "mirror", "other.db").err
    assert "is being exported" in copy.run("export", "mirror", "out/a.db").err
    assert "No issue matches" in mirror.run("export", "mirror", "b.db", "--jql", "type = Bug").err

    def fail(_db):
        raise OSError(28, "No space left on device")

    before = copy.path.read_bytes()
    monkeypatch.setattr(mirror_copy, "rebuild_index", fail)
    assert "No space left" in mirror.run("export", "mirror", "out/a.db").err
    assert (os.listdir("out"), copy.path.read_bytes()) == (["a.db"], before)
