"""What `[flow]` and its defaults make of dropped work, responses and restarts."""

import tomllib

import pytest

from gadak.demo.catalog import FakeLinkType, FakeNamed
from gadak.derive.flow_rules import flow_rules
from gadak.derive.resolutions import means_delivered, means_dropped
from gadak.model.catalog import Catalog, Choice, Status
from gadak.model.settings import FlowSettings
from gadak.sources.jira.entries import person

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


def advice(mirror, code):
    """The lines that a caveat offers for pasting, or None if there is no such caveat."""
    messages = mirror.column("select message from caveats where code = ?", code)
    return messages[0][messages[0].index("[flow]") :] if messages else None


def delivered(mirror):
    return mirror.column("select key from issue_flow where delivered_at = finished_at order by 1")


def test_usual_names_are_known_in_any_spelling(dialect):
    for name in ("WONTFIX", "Won\N{RIGHT SINGLE QUOTATION MARK}t Do", "Annule", "중복", "Duplikat"):
        assert means_dropped(name) and not means_delivered(name)
    for name in ("Fixed", "Hold", "", None):
        assert not means_dropped(name)


def test_dropped_work_is_not_delivered_unless_the_setting_says_so(site, mirror, configure):
    site.add_status("Cancelled", "done")
    site.resolutions.add(FakeNamed("10900", "Parked"))
    site.create("NMB", "delivered").transition("Done")
    site.create("NMB", "duplicate").transition("Closed", resolution="Duplicate")
    site.create("NMB", "cancelled").transition("Cancelled", resolution="Done")
    site.create("NMB", "unknown").transition("Closed", resolution="Parked")
    site.create("NMB", "open, with a left-over resolution", resolution="Won't Do")
    mirror.sync()
    assert delivered(mirror) == ["NMB-1", "NMB-4"]
    assert mirror.column("select discarded from issue_flow order by key") == [0, 1, 1, 0, 0]
    assert "resolved as Parked" in mirror.run("sql", "select delivered_at from issue_flow").err

    configure(advice(mirror, "unplaced_resolution"))
    mirror.sync()
    assert delivered(mirror) == ["NMB-1"]
    assert advice(mirror, "unplaced_resolution") is advice(mirror, "unused_setting") is None
    configure("[flow]\ndiscarded_resolutions = []")
    mirror.sync()
    assert delivered(mirror) == ["NMB-1", "NMB-2", "NMB-3", "NMB-4"]


def test_the_id_of_a_resolution_does_not_name_a_status(dialect):
    catalog = Catalog({"6": Status("6", "Closed", category="done")})
    catalog.resolutions["6"] = Choice("6", "Invalid")
    rules = flow_rules(FlowSettings(discarded_resolutions=["6"]), catalog)
    assert (rules.discarded_resolution_ids, rules.discarded_status_ids) == ({"6"}, set())


def test_a_response_is_public_and_by_another_person(site, mirror, configure):
    issue = site.create("NMB", "help", by="Ana", at="2026-01-01")
    for _ in range(30):
        issue.comment("Anyone?", by="Ana", at="2026-01-02")
    issue.comment("Hush.", by="Bo", role="Administrators", at="2026-01-03")
    for _ in range(30):
        issue.comment("Build passed.", by="Robot", at="2026-01-04")
    issue.comment("Looking.", by="Bo", at="2026-01-06")
    query = "select substr(responded_at, 1, 10) from issue_flow"
    mirror.sync()
    assert mirror.value(query) == "2026-01-04"
    assert tomllib.loads(advice(mirror, "likely_bot")) == {"flow": {"bots": ["Robot"]}}
    configure(advice(mirror, "likely_bot"))
    mirror.sync()
    assert (mirror.value(query), advice(mirror, "likely_bot")) == ("2026-01-06", None)
    counted = "select count(responded_at) from issue_flow join standard_issues using (item_id)"
    for as_of, expected in (("2026-01-05", "0"), ("2026-01-07", "1")):
        assert mirror.run("sql", "--no-header", "--as-of", as_of, counted).lines == [expected]


def test_an_app_is_always_a_bot(dialect):
    catalog = Catalog()
    person(catalog, {"accountId": "1", "displayName": "Automation", "accountType": "app"})
    person(catalog, {"accountId": "2", "displayName": "Ana", "accountType": "atlassian"})
    assert flow_rules(FlowSettings(bots=[]), catalog).bot_ids == {"1"}


def test_a_dependency_type_is_suggested_once_it_is_in_use(site, mirror, configure):
    site.link_types.add(FakeLinkType("10900", "Needs", "depends on", "is needed by"))
    work, other = site.create("NMB", "work"), site.create("NMB", "other")
    mirror.sync()
    assert advice(mirror, "dependency_links") is None
    work.link("Needs", other)
    mirror.sync()
    configure(advice(mirror, "dependency_links"))
    mirror.sync()
    assert mirror.rows("select key, blocker_key from blocked_spans") == [("NMB-1", "NMB-2")]


def test_a_move_back_to_the_backlog_restarts_the_cycle_if_asked(site, mirror, configure):
    issue = site.create("NMB", "work", at="2026-01-01")
    backlog = mirror.sync() and mirror.issue("NMB-1")["status"]
    issue.transition("In Progress", at="2026-01-02").transition(backlog, at="2026-01-03")
    issue.transition("In Progress", at="2026-01-10").transition("Done", at="2026-01-12")
    mirror.sync()
    assert mirror.value("select cycle_days from issue_flow") == pytest.approx(10)
    configure("[flow]\nrestart_in_backlog = true")
    mirror.sync()
    assert mirror.value("select cycle_days from issue_flow") == pytest.approx(2)
