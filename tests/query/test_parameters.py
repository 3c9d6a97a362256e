import json

import pytest


def me(mirror, *options):
    return mirror.run("sql", "--no-header", *options, "select :me")


def set_me(mirror, named):
    mirror.rows("replace into settings (name, value) values ('me', ?)", json.dumps(named))


@pytest.fixture
def people(demo):
    demo.rows("update sync_state set account_id = 'robot'")
    demo.rows(
        "insert into users (id, name, login) values ('u1', 'Ada Crumb', 'ada'),"
        " ('u2', 'Kim Min', 'kim'), ('u3', 'Kim Min', 'min')"
    )
    return demo


def test_me_is_the_account_that_synced_unless_it_is_given(people):
    assert me(people).lines == me(people, "--as-of", "2026-09-01").lines == ["robot"]
    assert me(people, "--param", "me=u2").lines == ["u2"]


@pytest.mark.parametrize("named", ["u1", "ADA", "ada crumb"])
def test_the_setting_names_a_person_by_id_login_or_name(people, named):
    set_me(people, named)
    assert me(people).lines == ["u1"]


@pytest.mark.parametrize(
    ("named", "cause"), [("Kim Min", "u2, u3"), ("Ada Crum", "Did you mean Ada Crumb?")]
)
def test_a_setting_that_names_no_one_person(people, named, cause):
    set_me(people, named)
    result = me(people)
    assert result.code == 1 and cause in result.err


def test_an_anonymous_mirror_says_how_to_tell_it(demo):
    demo.rows("update sync_state set account_id = null")
    result = me(demo)
    assert result.code == 1 and 'me = "YOUR NAME"' in result.err
    assert demo.run("sql", "select ':me' -- :me").code == 0


def test_a_sync_stores_the_account_and_the_setting(site, mirror, configure):
    site.create("NMB", "Theirs").edit(assignee="Bo")
    mirror.sync()
    assert me(mirror).lines == mirror.column("select account_id from sync_state")
    configure('[jira]\nme = "bo"')
    assert mirror.run("rederive").code == 0
    assert me(mirror).lines == mirror.column("select assignee_id from issues")
