"""The default period."""


def period_of(ask, mirror):
    return str(ask(mirror, "created").plan.whole)


def test_it_is_26_weeks_and_a_midnight_ends_it_without_a_further_day(demo, ask):
    answer = ask(demo, "created", every="month")
    assert answer.notes[0] == "The period is 2026-06-02 to 2026-11-30. For another, give --since."
    assert answer.rows[-1][0] == "2026-11-01"
    assert ask(demo, "created", every="month", as_of="2026-10").rows[-1][0] == "2026-09-01"


def test_it_begins_no_earlier_than_the_first_issue(site, mirror, ask):
    site.create("NMB", "First", at="2026-02-03T10:00")
    site.stamp("2026-03-01T09:00")
    mirror.sync()
    assert period_of(ask, mirror) == "2026-02-03 to 2026-03-01 09:00"


def test_for_dormant_issues_it_is_the_time_when_most_of_them_came(site, mirror, ask):
    site.create("NMB", "Very old", at="2016-01-04")
    site.create("NMB", "Old", at="2020-01-06")
    site.create("NMB", "Late", at="2025-05-05T10:00")
    mirror.sync()
    assert period_of(ask, mirror) == "2016-01-04 to 2025-05-05"
    site.create("NMB", "Late too", at="2025-05-04")
    mirror.sync("--full")
    assert period_of(ask, mirror) == "2024-11-05 to 2025-05-05"
