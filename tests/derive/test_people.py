import pytest

from tests.derive.payloads import NEW, at, change, payload
from tests.support.written import write


def worklog(author):
    return {"worklogs": [{"id": "1", "author": author, "started": at(20), "timeSpentSeconds": 60}]}


@pytest.mark.parametrize("key", ["ada", "JIRAUSER7"])
@pytest.mark.parametrize("order", ["together", "partial first", "partial last"])
def test_a_record_with_just_a_login_is_the_person_who_has_that_login(tmp_path, key, order):
    assigned = payload(assignee={"key": key, "name": "ada", "displayName": "Ada Crumb"})
    logged = payload(id=2, worklog=worklog({"name": "ada"}))
    batches = {"together": [[logged, assigned]], "partial first": [logged, assigned]}
    mirror = write(tmp_path / "m.db", *batches.get(order, [assigned, logged]))
    assert mirror.issue("NMB-1")["assignee"] == "Ada Crumb"
    assert mirror.rows("select author, author_id from worklogs") == [("Ada Crumb", key)]
    assert mirror.rows("select id, name from users") == [(key, "Ada Crumb")]


@pytest.mark.parametrize(
    "side",
    [
        {"to": "ADA", "toString": "Ada"},
        {"to": None, "toString": "ada"},
        {"to": "former-login", "toString": "Ada", "tmpToAccountId": "557:1"},
    ],
)
def test_a_change_names_a_person_in_any_way(tmp_path, side):
    entry = change(20, "assignee", None, None)
    entry["items"][0] |= side
    ada = {"accountId": "557:1", "name": "ada", "displayName": "Ada Crumb"}
    mirror = write(tmp_path / "m.db", payload(NEW, [entry], assignee=ada))
    query = (
        "select valid_from, value_id from field_history where field = 'assignee' and value != ''"
    )
    assert mirror.rows(query) == [(at(20), "557:1")]
