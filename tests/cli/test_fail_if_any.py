"""`--fail-if-any` exits with 3 if there is a row, whatever becomes of the output."""

import pytest

from tests.support.mirror import spawn

LATE = "created >= 2026-10-01"
MONTHLY = ("--every", "month", "--since", "2026-08", "--until")


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["sql", "select 1"], 3),
        (["sql", "select 1 where 0"], 0),
        (["sql", "select 1", "--out", "rows.csv"], 3),
        (["sql", "select nothing_known"], 1),
        (["jql", "project = NMB"], 3),
        (["jql", "created < 2001-01-01"], 0),
        (["jql", "project = NMB", "--count"], 3),
        (["jql", "created < 2001-01-01", "--count"], 0),
        (["jql", LATE, "--count", *MONTHLY, "2026-09"], 0),
        (["jql", LATE, "--count", *MONTHLY, "2026-11"], 3),
        (["jql", LATE, *MONTHLY, "2026-11"], 3),
        (["recipe", "blocked"], 3),
        (["recipe", "blocked", "--jql", "created < 2001-01-01"], 0),
    ],
)
def test_the_exit_code_changes_and_the_output_does_not(demo, args, code):
    plain, checked = demo.run(*args), demo.run(*args, "--fail-if-any")
    assert (plain.code, checked.code) == (code % 3, code)
    assert len(checked.out.splitlines()) == len(plain.out.splitlines())


@pytest.mark.parametrize(
    "args",
    [
        ["jql", "project = NMB", "--check"],
        ["jql", "project = NMB", "--explain"],
        ["recipe"],
        ["recipe", "blocked", "--sql"],
    ],
)
def test_a_gate_that_could_never_fail_is_refused(demo, args):
    assert demo.run(*args, "--fail-if-any").code == 2


def test_closed_pipes_keep_the_exit_code(demo):
    demo.rows("update sync_state set site = 'elsewhere', unfinished = 1")  # for a warning
    with spawn("sql", "--db", demo.path, "--fail-if-any", "select * from changelog") as process:
        process.stdout.close()
        process.stderr.close()
        assert process.wait() == 3
