"""The derived fields as a sync leaves them in the mirror, from Cloud and from Data Center."""

import pytest

from tests.support.site import reorder


def day(number):
    return f"2026-03-{number:02}T00:00:00.000Z"


def shown(mirror, key, columns):
    row = mirror.issue(key)
    return tuple(row[name] for name in columns.split())


def eventful_bug(site):
    epic = site.create("NMB", "Refunds", type="Epic")
    original = site.create("OPS", "Original")
    bug = site.create("NMB", "Refund is sent twice", type="Bug", priority="High", parent=epic)
    bug.link("Cloners", original).edit(assignee="Ana", at=day(1)).comment("Fixed", at=day(2))
    bug.transition("Done", at=day(3)).transition("Reopened", at=day(4))
    bug.comment("아직 두 번 나갑니다", at=day(5)).edit(assignee="Bo", at=day(6))
    bug.transition("Done", at=day(7)).transition("Closed", at=day(8)).comment("Bye", at=day(9))
    return bug


EVENTFUL = {
    "status_category": "done",
    "status_changed_at": day(8),
    "assignee_changed_at": day(6),
    "resolved_at": day(8),
    "reopen_count": 1,
    "reopened_at": day(4),
    "reopen_reason": "아직 두 번 나갑니다",
    "priority_rank": 2,
    "comment_count": 3,
    "cloned_from": "OPS-1",
    "source_project": "OPS",
    "epic_key": "NMB-1",
}


def derived(mirror, key):
    row = mirror.issue(key)
    return {name: row[name] for name in EVENTFUL}


def test_every_field_and_that_renaming_changes_none(site, mirror):
    bug = eventful_bug(site)
    mirror.sync()
    assert derived(mirror, bug.key) == EVENTFUL
    untouched = (None, None, None, 0, None, "", 3, 0, "")
    assert tuple(derived(mirror, "OPS-1").values())[1:10] == untouched

    for catalog in (site.statuses, site.priorities, site.types, site.resolutions, site.users):
        names = [entry.name for entry in catalog]
        for entry, name in zip(catalog, names[-1:] + names[:-1], strict=True):
            entry.name = name
    mirror.sync("--full")
    assert shown(mirror, bug.key, "status issue_type") == ("Done", "Story")
    assert derived(mirror, bug.key) == EVENTFUL


@pytest.mark.parametrize("site", ["ko"], indirect=True)
def test_a_site_whose_names_are_all_korean(site, mirror, configure):
    bug = eventful_bug(site)
    mirror.sync()
    row = derived(mirror, bug.key)
    assert shown(mirror, bug.key, "status issue_type") == ("닫힘", "버그")
    assert not row["source_project"]
    assert row | {"source_project": "OPS"} == EVENTFUL | {"cloned_from": ""}

    configure('[jira]\nclone_link_types = ["복제"]')
    assert mirror.run("rederive").code == 0
    assert derived(mirror, bug.key) == EVENTFUL


def test_names_decide_nothing(site, mirror):
    site.statuses["Done"].category = "indeterminate"
    site.add_status("Open", "done")
    site.add_field("Status")
    site.create("NMB", "Named Done").transition("Done")
    site.create("NMB", "Left Done").transition("Done").transition("Reopened")
    site.create("NMB", "Named Open").transition("Open", at=day(1))
    site.create("NMB", "Custom field named Status").edit(customfield_10300="Closed")
    mirror.sync()
    query = "select status_category, resolved_at, reopen_count from issues order by key"
    assert mirror.rows(query) == [
        ("inprogress", None, 0),
        ("new", None, 0),
        ("done", day(1), 0),
        ("new", None, 0),
    ]
    assert mirror.issue("NMB-4")["status_changed_at"] is None


def test_a_status_without_a_category_until_the_config_settles_it(site, mirror, configure):
    shipped, triage = site.add_status("Shipped", "done"), site.add_status("Triage", "new")
    shipped.listed = triage.listed = False
    site.create("NMB", "Out of it").transition(shipped).transition("To Do", at=day(1))
    site.create("NMB", "Through it", status="Done").transition(triage, at=day(2)).transition(
        "To Do"
    )
    query = "select reopen_count, reopened_at from issues order by key"

    def unsettled():
        listed = mirror.run("status", "--json").json["statuses_without_category"]
        return [status["id"] for status in listed]

    mirror.sync()
    assert mirror.rows(query) == [(0, None), (0, None)]
    assert unsettled() == [shipped.id, triage.id]

    configure(f'[statuses]\n"{shipped.id}" = "done"\n"{triage.id}" = "new"')
    assert mirror.run("rederive").code == 0
    assert mirror.rows(query) == [(1, day(1)), (1, day(2))]
    assert unsettled() == []

    configure("")
    mirror.sync()
    assert mirror.rows(query) == [(0, None), (0, None)]


def test_an_issues_own_status_fills_a_gap_in_the_list_for_all(site, mirror):
    shipped = site.add_status("Shipped", "done")
    shipped.listed = False
    site.create("NMB", "Was shipped").transition(shipped).transition("To Do")
    mirror.sync()
    site.create("NMB", "Is shipped").transition(shipped, at=day(1))
    mirror.sync()
    assert shown(mirror, "NMB-2", "status_category resolved_at") == ("done", day(1))
    assert mirror.issue("NMB-1")["reopen_count"] == 1


def test_nothing_is_carried_over(site, mirror):
    bug = site.create("NMB", "Comment goes", status="Done").transition("Reopened")
    bug.comment("First").comment("Second")
    site.create("NMB", "Category changes").transition("In Review", at=day(1))
    mirror.sync()
    assert shown(mirror, "NMB-1", "reopen_reason comment_count") == ("First", 2)
    bug.delete_comment("First")
    site.statuses["In Review"].category = "done"
    mirror.sync()
    assert shown(mirror, "NMB-1", "reopen_reason comment_count") == ("Second", 1)
    assert shown(mirror, "NMB-2", "status_category resolved_at") == ("done", day(1))


def test_priority_rank_is_the_place_in_the_sites_list(site, mirror):
    site.priorities["Low"].listed = False
    for priority in ("Highest", "Lowest", "Low", None):
        site.create("NMB", "Ranked", priority=priority)
    query = "select priority_rank from issues order by key"
    mirror.sync()
    assert mirror.column(query) == [1, 4, 0, 0]
    reorder(site.priorities, "Lowest")
    mirror.sync("--full")
    assert mirror.column(query) == [2, 1, 0, 0]


def test_body_text_is_the_description_and_the_body_fields(site, mirror, configure):
    site.create("NMB", "Both", description="It fails", steps_to_reproduce="Pay twice")
    site.create("NMB", "Neither")
    query = "select body_text from items order by key"
    mirror.sync()
    assert mirror.column(query) == ["It fails", ""]
    configure('[jira]\nbody_fields = ["Steps to reproduce"]')
    assert mirror.run("rederive").code == 0
    assert mirror.column(query) == ["It fails\n\nPay twice", ""]
    assert mirror.search("twice") == ["NMB-1"]
