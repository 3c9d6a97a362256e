import pytest

NOW = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '{}')"


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (f"last_sync_at = {NOW.format('-3 days')}", "last synced 3 days ago"),
        ("unfinished = 1", "incomplete"),
        ("last_sync_at = null", "incomplete"),
        (f"last_sync_at = {NOW.format('-1 hours')}, last_error = 'x'", "had a problem"),
    ],
)
def test_a_doubtful_mirror_gets_one_line(demo, state, words):
    demo.rows(f"update sync_state set site = 'https://jira.example', {state}")
    result = demo.run("sql", "--no-header", "select 1")
    assert (result.code, result.out) == (0, "1\n")
    [line] = result.err.splitlines()
    assert words in line


def test_a_fresh_mirror_gets_none(demo):
    demo.rows(f"update sync_state set site = 'x', last_sync_at = {NOW.format('-23 hours')}")
    assert demo.run("sql", "select 1").err == ""


def test_every_command_takes_the_mirror_to_reach_to_the_start_of_the_last_sync(mirror, site):
    """The site's clock is far behind this machine's, which stamps `last_sync_at`."""
    for day in range(2, 21):
        site.create("NMB", "One", at="2026-01-01").transition("Done", at=f"2026-01-{day:02}")
    site.advance(days=1)
    mirror.sync()
    past = mirror.run("sql", "--as-of", "2026-02-01", "select count(*) from issues")
    assert "2026-01-21T00:00:03" in past.err
    report = mirror.run("report", "--since", "2026-02-01")
    assert "2026-01-21T00:00:03" in report.err
    assert mirror.run("forecast", "--items", "1", "--json").json["synced_on"] == "2026-01-21"
