import json
from types import SimpleNamespace

import httpx
import pytest

from gadak.cli.common.progress_bar import Bar
from gadak.sync import runs
from tests.support.faults import answer, break_issues
from tests.support.mirror import gadak


@pytest.fixture
def watch(mirror, monkeypatch):
    """Runs `sync --watch`, doing one step in each wait, then pressing Ctrl-C."""

    def run(*steps, args=()):
        left = list(steps)

        def sleep(_seconds):
            if not left:
                raise KeyboardInterrupt
            left.pop(0)()

        monkeypatch.setattr(runs, "time", SimpleNamespace(sleep=sleep))
        return mirror.try_sync("--watch", "--json", *args)

    return run


def test_watch_survives_outages_and_is_full_only_once(watch, server, site):
    site.create("NMB", "Before")

    def reply(status, **content):
        return lambda: setattr(server, "before", lambda _: httpx.Response(status, **content))

    def recover():
        server.before = None
        site.create("NMB", "After")

    result = watch(reply(503), reply(200, html="<p>Maintenance"), recover, args=["--full"])
    assert result.code == 130
    assert [json.loads(line).get("fetched") for line in result.lines] == [1, None, None, 1]
    assert result.err.count("Trying again in 60 s.") == 2


@pytest.mark.parametrize("part", ["/rest/", "/search"])
def test_watch_outlasts_a_404_only_from_a_site_that_has_worked(watch, server, site, part):
    site.create("NMB", "One")

    def go_down():
        page = "<p>Site temporarily unavailable"
        server.before = lambda request: part in request.url.path and httpx.Response(404, html=page)

    result = watch(go_down, lambda: setattr(server, "before", None))
    assert (result.code, result.err.count("Trying again")) == (130, 1)
    go_down()
    assert watch().code == 1


def test_watch_ends_on_a_bad_login(watch, server, site):
    site.create("NMB", "One")
    result = watch(lambda: setattr(server, "token", "another"))
    assert result.code == 1
    assert "wrong or has expired" in result.err


@pytest.mark.parametrize("flag", ["--dry-run", "--allow-removal"])
def test_watch_refuses_flags_that_are_for_one_run(flag):
    result = gadak("sync", "--watch", flag)
    assert result.code == 2
    assert "not for --watch" in result.err


def test_the_summary_goes_to_stderr(mirror, site):
    site.create("NMB", "One")
    result = mirror.try_sync()
    assert result.out == ""
    assert "in the mirror: 1 added" in result.err
    assert "no change" in mirror.try_sync().err


def test_the_bar_prints_a_servers_words_as_text(capsys):
    with Bar() as bar:
        bar.start("Fetching issues", 2)
        bar.advance(1)
        bar.note("[/red] \x1b[2J busy")
    shown = capsys.readouterr().err
    assert "[/red]" in shown and "\x1b[2J" not in shown


def test_watch_ends_on_a_mirror_of_another_site(watch, mirror, site):
    site.create("NMB", "One")
    result = watch(lambda: mirror.rows("update sync_state set site = 'https://other.example'"))
    assert result.code == 1 and "holds another site" in result.err and "--db" in result.err
    mirror.path = mirror.path.with_name("own.db")
    assert mirror.sync()["total"] == 1


def test_quiet_prints_nothing_on_success_and_all_on_failure(mirror, server, site):
    issue = site.create("NMB", "One")
    answer(server, httpx.Response(429))
    assert mirror.try_sync("--quiet", "--project", "NMB") == (0, "", "")
    break_issues(server, [issue.edit(summary="Two")])
    failed = mirror.try_sync("--quiet")
    assert failed.code == 1
    assert "The scope of jira changes" in failed.err and "NMB-1: " in failed.err


def test_a_caveat_is_shown_when_it_first_appears(mirror, site):
    retired = site.add_status("Retired", "done")
    site.create("NMB", "One").transition(retired).transition("To Do")
    retired.listed = False
    first = mirror.try_sync().err
    message = mirror.value("select message from caveats")
    assert message in first and message in mirror.run("status").out
    assert "warning" not in mirror.try_sync().err
