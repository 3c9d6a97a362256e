import pytest

from gadak.model.fields import BUILT_IN
from gadak.query.hints.filters import LIST_COLUMNS

DOUBTFUL = {
    "status_category = 'In Progress'": "not 'In Progress'",
    "i.status_category not in ('new', 'Done')": "not 'Done'",
    "status_category != :category": "not 'Closed'",
    "sprint_state = 'ACTIVE'": "'active' or 'closed', not 'ACTIVE'",
    "key in (select key from blocked_spans where cause = 'flagged')": "'flag', 'link' or 'status'",
    "key in (select key from activity where kind = 'comment')": "'commented' or 'logged'",
    "flagged = 'Impediment'": "is 1 or 0, not 'Impediment'",
    "labels = 'backend'": "'backend' IN (SELECT value FROM json_each(labels))",
    "fix_versions in ('1.0')": "json_each(fix_versions)",
    "components is null": "An empty one is '[]'",
    "custom ->> 'Severity' is not null": "Did you mean 'severity'?",
    "json_extract(custom, '$.\"Steps to reproduce\"') > ''": "Did you mean 'steps_to_reproduce'?",
    "custom ->> 'zzzz' = 'x'": "`gadak fields`",
    "custom -> 'severity' = 'S1'": "Write custom ->> 'severity'",
    "custom ->> 'sprint' = 'Sprint 1'": "json_each(custom ->> 'sprint')",
    "custom ->> 'story_points' = '5'": "Take off the quotes",
    "custom ->> 'severity' > 2": "is text",
    "created_at > '-7d'": "'-7d' is not a time",
    "duedate < 'now'": "'now' is not a time",
    "updated_at between '2026-01-01' and '31/03/2026'": "'31/03/2026' is not a time",
    "created_at >= '2026-03-01 09:00'": "is not a time",
    "created_at > 2026-03-01": "needs single quotes",
    "created_at > datetime('now', '-7 days')": "julianday() around both sides",
    "created_at = '2026-09-01'": "date(created_at) = '2026-09-01'",
    "created_at between '2026-09-01' and '2026-09-30'": "ends at the start of 2026-09-30",
    "assignee != null": "IS NOT NULL",
    "status = 'in progress'": "Did you mean 'In Progress'?",
    "project_key = 'nmb'": "Did you mean 'NMB'?",
    '"Severity" = 1': "custom ->> 'severity'",
    '"Story Points" > 3': "Did you mean story_points?",
    "item_id in (select item_id from field_history where field = 'Status')": "mean 'status'?",
}
SOUND = [
    "flagged = 1 or item_id in (select id from items where kind = 'issue')",
    "status_category in ('new', 'inprogress') and status = 'To Do' and project_key = 'NMB'",
    "labels = '[]' or labels like '%x%' or 'x' in (select value from json_each(labels))",
    "custom ->> 'severity' = 'S1' or custom ->> '$.story_points' > 3 or custom -> 'sprint' = '[]'",
    "created_at >= '2026' and created_at < '2026-09-01T09:00Z' and duedate = '2026-09-01'",
    "created_at > date('now', '-7 days') and created_at between '2026-08-01' and '2026-09-01'",
    "assignee is not null and resolved_at is null and status_category = 'do' || 'ne'",
    "\"status\" = \"Done\" and [key] != '' -- and labels = 'x'",
    "key != 'labels = ''x'''",
    "key in (select value as labels from json_each('[]') where labels = 'x')",
    "item_id in (select item_id from field_history where field = 'status')",
]


def count(mirror, condition):
    query = f"select count(*) from issues i where {condition}"
    return mirror.run("sql", "--param", "category=Closed", query)


def test_a_filter_that_cannot_mean_what_it_says_gets_one_hint(demo):
    for condition, advice in DOUBTFUL.items():
        result = count(demo, condition)
        assert result.code == 0, result.err
        [hint] = result.err.splitlines()
        assert hint.startswith("hint: ") and advice in hint, condition


def test_a_sound_filter_gets_none(demo):
    assert {condition: count(demo, condition).err for condition in SOUND} == dict.fromkeys(
        SOUND, ""
    )


@pytest.mark.parametrize(
    "query", ['select "sumary" from issues_full', 'select key, "sumary" from issues_full']
)
def test_a_misspelt_column_in_double_quotes(demo, query):
    assert "takes it for a text. Did you mean summary?" in demo.run("sql", query).err


def test_the_list_columns_are_those_of_the_registry():
    lists = [(field.column, field.id_column) for field in BUILT_IN if field.many]
    assert set(LIST_COLUMNS) == {name for pair in lists for name in pair if name}
