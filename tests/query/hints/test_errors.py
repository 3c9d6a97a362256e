import pytest


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("select * from isues", "Did you mean issues?"),
        ("select asignee from issues", "Did you mean assignee?"),
        ("select i.reopen_cnt from issues i", "Did you mean reopen_count?"),
        ("select summary from issues", "summary, in issues_full"),
        ("select created from issues", "Did you mean created_at?"),
        ("select severity from issues", "custom ->> 'severity'"),
        ("select * from items_fts where items_fts match 'NMB-1'", "double quotes"),
        ("select key from issues where status = “Done”", "curly quotes"),
        ("select resolved from issues", "issue_flow.finished_at (when it became done"),
        ("select closed_at from issues", "issues.resolution_date (Jira's own"),
        ("select key from issues, json_each(labels)", "json_each has a column `key` too"),
        ("select key from issues join issue_flow using (item_id)", "alias in front"),
        ("select key from issues where assignee = currentUser()", "assignee_id = :me"),
        ("select median(1) over ()", "with GROUP BY"),
        ('"Story Points" > 3', "`gadak jql`"),
        ("assignee is EMPTY", "not JQL"),
        ("status was Done", "not JQL"),
        ("cf[10200] ~ high", "not JQL"),
        ("project = NMB order by created", "not JQL"),
        (".tables", "gadak schema"),
        ("show tables", "gadak schema"),
        ("select :missing", "--param"),
        ("select * from items_fts where items_fts match 'c++'", "double quotes"),
    ],
)
def test_an_error_comes_with_advice(demo, query, advice):
    result = demo.run("sql", query)
    assert result.code == 1
    assert advice in result.err


@pytest.mark.parametrize(
    ("condition", "advice"),
    [
        ("status = 'Offen'", "status_category"),
        ("lower(status) in ('offen')", "'In Progress'"),
        ("status_category = 'Done'", "not 'Done'"),
        ("status_category in ('todo', 'new') and 0", "not 'todo'"),
        ("priority like 'P0%'", "priority_id"),
        ("issue_type='Fehler'", "issue_type_id"),
    ],
)
def test_no_rows_for_a_display_name_points_to_ids(demo, condition, advice):
    result = demo.run("sql", f"select key from issues where {condition}")
    assert (result.code, result.out) == (0, "key\n")
    assert advice in result.err


@pytest.mark.parametrize("condition", ["status = 'Done'", "status_id = '0'", "key = 'NO-1'"])
def test_no_hint_otherwise(demo, condition):
    assert demo.run("sql", f"select key from issues where {condition}").err == ""
