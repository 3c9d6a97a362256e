from pathlib import Path

import pytest

from gadak.base import times
from tests.report.pages import Page, play_march
from tests.support.mirror import spawn


def test_the_default_file_and_period(demo):
    assert demo.run("report")[:2] == (0, "gadak-report.html\n")
    written = Path("gadak-report.html").read_text("utf-8")
    assert written.count("<canvas") >= 8
    for part in ("2 Jun 2026 to 30 Nov 2026", "synced 1 Dec 2026", "invented", "sub-tasks"):
        assert part in written
    assert Page(demo, "--until", "2099-01-01").period == "2 Jun 2026 to 30 Nov 2026"
    assert Page(demo, "--until", "2025-07-01").period == "3 Jun 2025 to 30 Jun 2025"


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_history_that_ended_is_shown_whole_and_an_epic_is_found_by_its_old_key(site, mirror):
    play_march(site).move("OPS", at="2024-03-30")
    mirror.sync()
    page = Page(mirror)
    assert page.period == "1 Feb 2024 to 2 Apr 2024" and "report ends there" in page.text
    assert Page(mirror, "--epic", " nmb-1").panel("reopens")["labels"] == ["OPS-3 Work"]

    # Once the site is alive, work that was left in progress goes on ageing.
    site.create("NEW", "Today's work", at=times.now())
    mirror.sync()
    assert Page(mirror, "--project", "NMB").series("ageing").keys() == {"Stale"}
    assert Page(mirror, "--project", "OPS").period == "10 Mar 2024 to 15 Mar 2024"


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        ("--project nmb,nbm", 1, "project NBM. Did you mean NMB?"),
        ("--project x", 1, "include APP, NMB, SUP."),
        ("--epic ap-65", 1, "no epic AP-65. Did you mean APP-65?"),
        ("--epic sup-1", 1, "SUP-1 is not an epic: its type is"),
        ("--epic APP-65 --project NMB", 1, "APP-65 has no issues in NMB. They are in APP"),
        ("--since 0001-01-02", 2, "before 1970"),
        ("--since soon", 2, "soon is not a time"),
        ("--since 2026-03-02 --until 2026-03-01", 2, "before --until"),
        ("--since 2099-01-01", 2, "before the last sync"),
        ("--out demo.db", 2, "is the mirror"),
        ("--out home", 1, "is not a file"),
        ("--out demo.db/report.html", 1, "Cannot write"),
    ],
)
def test_bad_input_gives_one_message_and_no_file(demo, args, code, message):
    result = demo.run("report", *args.split())
    assert (result.code, result.out) == (code, "") and message in result.err
    assert not list(Path().glob("*.html*"))


def test_a_failed_write_keeps_the_earlier_report(demo, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("gadak-report.html").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert "No space left" in demo.run("report").err
    assert [file.read_text() for file in Path().glob("*.html*")] == ["earlier"]


def test_a_reader_that_stops_early_is_no_failure(demo):
    with spawn("report", "--out", "-", "--db", demo.path) as process:
        assert process.stdout.readline().startswith("<!doctype")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_name_that_ends_in_a_slash_is_a_folder(demo):
    [path] = demo.run("report", "--out", "new/", "--epic", "NMB-11").lines
    assert Path(path) == Path("new/gadak-report.html") and Path(path).is_file()
