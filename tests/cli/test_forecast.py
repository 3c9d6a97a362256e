from math import inf

import pytest

from gadak.demo.catalog import FakeIssueType
from gadak.forecast import output
from gadak.query.reader import Reader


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
    assert found["forecast"][0] == {"percent": 50, "days": 10, "date": "2020-04-10"}
    assert found["most"][0]["days"] == 8
    sample = [found["sample"][name] for name in ("first_day", "last_day", "days", "finished")]
    assert sample == ["2020-03-11", "2020-03-30", 20, 40]
    assert "50%  by 2020-04-10  (10 days)" in steady.run("forecast", "--items", 20).out


def test_a_deadline_includes_its_day(steady):
    def by(day, *args):
        found = steady.run("forecast", "--by", day, "--json", *args).json["by"]
        return found["chance"], found["at_least"][0]["items"]

    # The nine hours after the sync count too, and are worth three quarters of an issue.
    assert by("2020-04-09", "--items", 20) == (pytest.approx(0.43, abs=0.02), 18)
    assert by("2020-04-10", "--items", 20) == (pytest.approx(0.54, abs=0.02), 20)
    assert by("2021-05-01", "--items", 20) == (1, 20)
    assert by("2020/4/15") == (None, 30)
    assert by("2020-04-15", "--items", 10_000) == (0, 30)
    shown = steady.run("forecast", "--items", 200, "--by", "2020-04-09").out
    assert "50%  at least 18" in shown and "by then is under 1%" in shown


def test_the_chance_agrees_with_the_dates(demo):
    [_, row, _] = demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"]
    by = demo.run("forecast", "--epic", "NMB-238", "--by", row["date"], "--json").json["by"]
    assert 0.85 <= by["chance"] < 0.95
    assert [row["items"] == 4 for row in by["at_least"]] == [True, True, False]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_each_way_to_select_work(site, mirror, configure):
    """Each day finishes one issue of the release, one other, and discards a third."""
    configure('[calendar]\ntimezone = "Asia/Seoul"\n[flow]\ndiscarded_resolutions = ["Duplicate"]')
    site.types.add(FakeIssueType("10900", "Initiative", level=2))
    initiative = site.create("NMB", "Plan", type="Initiative", at="2025-12-01")
    epic = site.create("NMB", "Epic", type="Epic", parent=initiative, at="2025-12-01")
    ours = {"parent": epic, "fix_versions": ["Spring"], "labels": ["ours"]}
    for day in range(10, 30):
        for fields, resolution in ((ours, "Done"), ({}, "Done"), (ours, "Duplicate")):
            issue = site.create("NMB", "Work", at="2025-12-01", **fields)
            issue.transition("Done", resolution=resolution, at=f"2025-12-{day}T16:00")
    for _ in range(5):
        site.create("NMB", "Open", at="2025-12-01", **ours)
    site.create("OPS", "Another release of that name", fix_versions=["Spring"], at="2025-12-01")
    mirror.sync()

    def forecast(*args):
        # It is 01:00 on the 30th in Seoul, where the day's three issues have just been closed.
        when = "--as-of", "2025-12-29T16:00Z", "--days", 19
        found = mirror.run("forecast", "--json", *when, *args).json
        return found["items"], found["forecast"], found["sample"] | {"finished_in_epic": None}

    items, dates, sample = expected = forecast("--epic", epic.key)
    assert (items, sample["finished"], sample["finished_in_selection"]) == (5, 38, 19)
    assert (sample["last_day"], sample["idle_days"]) == ("2025-12-29", 0)
    # All were created at once, so age has slowed none of them, and the rest follow soon.
    assert dates[0]["days"] < 30
    assert forecast("--under", initiative.key) == expected
    assert forecast("--version", "spring", "--project", "NMB") == expected
    assert forecast("--jql", "labels = ours") == expected
    _, dates, sample = forecast("--jql", "labels = ours", "--items", 7)
    # One a day, drawn a little towards the idle days before the sample.
    assert (sample["finished"], dates[0]["days"]) == (19, 8)
    assert "Several versions are named" in mirror.run("forecast", "--version", "Spring").err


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


def test_the_demo_has_dates_for_all(demo):
    versions = "select distinct fix_version_ids ->> 0 from issues where status_category != 'done'"
    questions = [("--version", each) for each in demo.column(versions) if each]
    questions += [("--project", key) for key in ("APP", "NMB", "SUP")]
    for question in questions:
        found = demo.run("forecast", "--json", *question).json
        assert all(row["date"] for row in found["forecast"]), question


def test_a_version_gets_the_chance_of_its_release_date(demo):
    found = demo.run("forecast", "--version", "5.13", "--json").json
    asked = "--version", "5.13", "--by", found["version"]["release_date"], "--json"
    chance = demo.run("forecast", *asked).json["by"]["chance"]
    assert 0 < chance == found["release_chance"]
    assert f"by the release date is {chance:.0%}." in demo.run("forecast", "--version", "5.13").out
    assert demo.run("forecast", "--version", "5.12", "--json").json["release_chance"] is None
    demo.rows("update versions set release_date = 'next spring'")
    assert demo.run("forecast", "--version", "5.13", "--json").json["release_chance"] is None


def test_dropped_work_shows_how_open_issues_fare_but_sets_no_pace(demo):
    demo.rows("insert or ignore into discarded_statuses (id) select status_id from issues")
    assert "days with a delivery: 0, of 3" in demo.run("forecast", "--items", 5).err
    assert demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"][1]["date"]


def test_days_beyond_the_first_issue_change_nothing(demo):
    whole, beyond = (demo.run("forecast", "--project", "SUP", "--days", n) for n in (900, 10**9))
    assert whole.code == 0 and whole.out == beyond.out


def test_an_old_key_in_any_case(demo):
    demo.rows("insert into issue_keys select 'OLD-1', item_id from issues where key = 'NMB-238'")
    shown = demo.run("forecast", "--epic", "old-1").out
    assert shown == demo.run("forecast", "--epic", "NMB-238").out
    assert "4 of 7" in shown and "3 of them in this epic" in shown


def test_an_epic_outside_the_mirror_is_known_by_its_issues(demo):
    expected = demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"]
    demo.rows("update issue_rows set epic_key = 'FAR-1' where epic_key = 'NMB-238'")
    assert demo.run("forecast", "--epic", "far-1", "--json").json["forecast"] == expected
    assert demo.run("forecast", "--epic", "far-1").lines[0] == "FAR-1: (not in the mirror)"


def test_an_epic_that_is_finished_unstarted_or_empty(demo):
    done = demo.run("forecast", "--epic", "NMB-11")
    assert done.code == 0 and "6 of 6 issues are finished" in done.out
    demo.rows("update issue_rows set epic_key = null where status_category = 'done'")
    assert demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"][0]["days"]
    assert "has no issues" in demo.run("forecast", "--epic", "NMB-11").err


@pytest.mark.parametrize(
    ("args", "code", "reason"),
    [
        ("", 2, "Say what to forecast"),
        ("--epic NMB-238 --items 3", 2, "exactly one"),
        ("--version 5.13 --items 3", 2, "exactly one"),
        ("--version 5.133", 1, "no version 5.133. Did you mean 5.13?"),
        ("--under NMB-9999", 1, "no issue 'NMB-9999'"),
        ("--under SUP-1", 1, "has no issues to count"),
        ("--items 5 --by 2026-12-01", 2, "Give a date after 2026-12-01"),
        ("--by 2036-12-01", 2, "within 3 years"),
        ("--backtest --items 5", 2, "asks its own questions"),
        ("--backtest --project nope", 1, "APP, NMB, SUP"),
        ("--backtest --as-of 2025-06-15", 1, "nothing to back-test"),
        ("--items 0", 2, "--items"),
        ("--epic NMB-9999", 1, "no epic NMB-9999"),
        ("--epic SUP-1", 1, "not an epic"),
        ("--items 5 --project nope", 1, "APP, NMB, SUP"),
        ("--items 5 --days 13", 1, "whole days: 13, of 14"),
        ("--items 5 --days 14 --project APP", 1, "of 10 needed"),
        (f"--items {10**400} --days {10**30}", 1, "more than 3 years"),
    ],
)
def test_it_declines_with_the_reason(demo, args, code, reason):
    result = demo.run("forecast", *args.split())
    assert (result.code, result.out) == (code, "") and reason in result.err


def test_a_part_of_the_demo_is_never_later_than_its_project(demo):
    def days(*args):
        found = demo.run("forecast", "--json", *args).json["forecast"]
        return [row["days"] or inf for row in found]

    whole = days("--project", "APP")
    assert whole == days("--jql", "project = APP") and whole[1] < inf
    for part in (days("--version", "5.13"), days("--epic", "APP-85")):
        assert all(early <= late for early, late in zip(part, whole, strict=True))


def test_jql_chooses_the_issues_without_hiding_their_history(demo):
    jql = "parent = NMB-238 AND resolution IS EMPTY"
    found = demo.run("forecast", "--jql", jql, "--json").json
    assert found["forecast"] == demo.run("forecast", "--epic", "NMB-238", "--json").json["forecast"]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_issues_that_linger_leave_no_date_for_all_and_the_future_does_not_leak(site, mirror):
    old = [site.create("NMB", f"Old {n}", at=f"2023-01-{n + 1:02}") for n in range(20)]
    for day in range(10, 30):
        site.create("NMB", "Quick", at=f"2025-11-{day}").transition(
            "Done", at=f"2025-11-{day}T12:00"
        )
    site.create("NMB", "New", at="2025-11-30")
    mirror.sync()
    args = "forecast", "--project", "NMB", "--as-of", "2025-12-01"
    shown, found = mirror.run(*args), mirror.run(*args, "--json").json
    assert shown.code == 0 and "All of them: no date" in shown.out and "Old 0" in shown.out
    assert [row["date"] for row in found["forecast"]] == [None] * 3
    assert [issue["key"] for issue in found["least_likely"]] == [issue.key for issue in old[:5]]

    for issue in old:
        issue.transition("In Progress")
        issue.transition("Done")
    site.create("NMB", "Later")
    mirror.sync()
    assert mirror.run("forecast", "--project", "NMB", "--json", "--days", 900).json["items"] == 2
    assert mirror.run(*args, "--json").json == found


def test_more_projects_take_no_more_queries(demo, monkeypatch):
    statements, execute = [], Reader.execute

    def counting(db, sql, *params):
        statements.append(sql)
        return execute(db, sql, *params)

    def scans(projects):
        statements.clear()
        assert demo.run("forecast", "--project", projects, "--json").json["items"]
        return sum("all_standard_issues" in sql for sql in statements)

    monkeypatch.setattr(Reader, "execute", counting)
    assert scans("NMB") == scans("NMB,APP") > 0


def test_many_projects_are_counted_instead_of_named(demo, monkeypatch):
    assert ", APP, NMB delivered" in demo.run("forecast", "--project", "NMB,APP").out
    monkeypatch.setattr(output, "MAX_NAMED_PROJECTS", 1)
    assert ", 2 projects delivered" in demo.run("forecast", "--project", "NMB,APP").out


def test_a_project_narrows_the_open_issues_of_some_jql(demo):
    def items(*args):
        return demo.run("forecast", "--json", "--jql", *args).json["items"]

    narrowed = "type = Bug", "--project", "APP"
    assert items(*narrowed) == items("type = Bug AND project = APP") < items("type = Bug")
    assert "APP" in demo.run("forecast", "--jql", *narrowed).out.partition("Issues to finish")[0]
