import pytest

from gadak.forecast import simulate


@pytest.fixture(autouse=True)
def fewer_trials(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 200)


@pytest.fixture
def steady(demo):
    """NMB began at noon on 10 March 2020, finished two issues a day, and was synced on the 31st."""
    demo.rows("update sync_state set watermark = '2020-03-31T15:00:00.000Z'")
    demo.rows("update issue_rows set created_at = '2020-03-10T12:00:00.000Z'")
    finish = "update derived_history set finished_at = ? where item_id = ?"
    query = "select item_id from issues where project_key = 'NMB' and hierarchy_level = 0 limit 44"
    for n, item in enumerate(demo.column(query)):
        demo.rows(finish, f"2020-03-{10 + n // 2}T13:00:00.000Z", item)
    demo.rows(
        "update derived_history set finished_at = '2020-03-20T13:00:00.000Z'"
        " where item_id in (select item_id from issues where hierarchy_level != 0)"
    )
    return demo


def test_whole_days_between_the_first_issue_and_the_last_sync(steady):
    found = steady.run("forecast", "--items", 20, "--project", "nmb", "--json").json
    assert [(row["days"], row["date"]) for row in found["forecast"]] == [(10, "2020-04-10")] * 3
    sample = [found["sample"][name] for name in ("first_day", "last_day", "days", "finished")]
    assert sample == ["2020-03-11", "2020-03-30", 20, 40]
    assert "85%  by 2020-04-10  (10 days)" in steady.run("forecast", "--items", 20).out


def test_one_bulk_close_is_no_pace(demo):
    demo.rows("update derived_history set finished_at = '2026-11-20T13:00:00.000Z'")
    assert "days with a finish: 1, of 5" in demo.run("forecast", "--items", 5).err


def test_every_open_epic_of_the_demo_is_later_than_with_the_whole_team(demo):
    query = "select key from issues where hierarchy_level = 1 and status_category != 'done'"
    keys = demo.column(query)
    assert keys
    for key in keys:
        epic = demo.run("forecast", "--epic", key, "--json").json
        team = demo.run("forecast", "--items", epic["items"], "--project", key[:3], "--json").json
        assert epic["forecast"][1]["days"] > team["forecast"][1]["days"]


def test_an_old_key_in_any_case(demo):
    demo.rows("insert into issue_keys select 'OLD-1', item_id from issues where key = 'NMB-238'")
    shown = demo.run("forecast", "--epic", "old-1").out
    assert shown == demo.run("forecast", "--epic", "NMB-238").out
    assert "4 of 7" in shown and "keeps its share" in shown


def test_an_epic_outside_the_mirror_is_known_by_its_issues(demo):
    expected = demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"]
    demo.rows("update issue_rows set epic_key = 'FAR-1' where epic_key = 'NMB-238'")
    assert demo.run("forecast", "--epic", "far-1", "--json").json["forecast"] == expected
    assert demo.run("forecast", "--epic", "far-1").lines[0] == "FAR-1: (not in the mirror)"


def test_an_epic_that_is_finished_unstarted_or_empty(demo):
    done = demo.run("forecast", "--epic", "NMB-11")
    assert done.code == 0 and "6 of 6 issues are finished" in done.out
    demo.rows("update issue_rows set epic_key = null where status_category = 'done'")
    assert "--items 4 --project NMB" in demo.run("forecast", "--epic", "NMB-238").err
    assert "has no issues" in demo.run("forecast", "--epic", "NMB-11").err


@pytest.mark.parametrize(
    ("args", "code", "reason"),
    [
        ("", 2, "exactly one"),
        ("--epic NMB-238 --items 3", 2, "exactly one"),
        ("--items 0", 2, "--items"),
        ("--epic NMB-9999", 1, "no epic NMB-9999"),
        ("--epic SUP-1", 1, "not an epic"),
        ("--items 5 --project nope", 1, "APP, NMB, SUP"),
        ("--items 5 --days 13", 1, "whole days: 13, of 14"),
        ("--items 5 --days 14 --project APP", 1, "of 10 needed"),
        (f"--items {10**30} --days {10**30}", 1, "more than 3 years"),
    ],
)
def test_it_declines_with_the_reason(demo, args, code, reason):
    result = demo.run("forecast", *args.split())
    assert (result.code, result.out) == (code, "") and reason in result.err
