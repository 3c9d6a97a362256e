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
