"""Listings that are long, crowded, or changing while they are read."""

from itertools import count

import pytest

from gadak.config.credentials import Login
from gadak.sources.http.client import Client
from gadak.sources.jira.dialects import Cloud, DataCenter


def on_page(server, number, action):
    """Runs `action` just before that page of a listing is served."""
    pages = count(1)
    server.before = lambda r: b"ORDER BY" in r.content and next(pages) == number and action()


def site_keys(site):
    return {issue.key for issue in site.issues.values()}


@pytest.mark.parametrize("minutes_apart", [0, 2])
@pytest.mark.parametrize("action", ["edit", "delete", "move"])
def test_a_change_during_paging_hides_no_other_issue(site, server, mirror, action, minutes_apart):
    issues = []
    for _ in range(9):
        issues.append(site.create("NMB", "old"))
        site.advance(minutes=minutes_apart)
    # The third is the last of a page, and so the one that marks the place.
    changed, server.page_cap = [issues[0], issues[2]], 3
    do = {
        "edit": lambda issue: issue.edit(summary="new"),
        "delete": lambda issue: issue.delete(),
        "move": lambda issue: issue.move("ABC"),
    }[action]
    page = 5 if not minutes_apart and "/jira" in server.url else 2
    on_page(server, page, lambda: [do(issue) for issue in changed])
    mirror.sync()
    assert all(issue.id not in site.issues or issue.history for issue in changed)
    assert mirror.keys() == site_keys(site)
    assert len(mirror.search("new")) == (2 if action == "edit" else 0)


def test_an_edit_to_an_issue_already_listed_arrives_with_the_next_sync(site, server, mirror):
    first, *rest = [site.create("NMB", "old") for _ in range(6)]
    mirror.sync()
    rest[-1].edit(summary="new")
    server.page_cap = 2
    on_page(server, 2, lambda: (first.edit(summary="new"), site.advance(hours=20)))
    mirror.sync()
    mirror.sync()
    assert mirror.search("new") == ["NMB-1", "NMB-6"]


def test_a_crowded_minute_in_projects_with_reserved_keys(site, server, mirror):
    moment = site.now
    for number in range(45):
        site.create(["DO", "IN", "AS"][number % 3], "one", at=moment)
    site.create("DO", "later", at="2026-02-01")
    server.page_cap = 10
    mirror.sync("--project", "DO", "--project", "IN")
    assert mirror.keys() == {key for key in site_keys(site) if not key.startswith("AS")}


def test_a_listing_passes_ten_thousand_with_thousands_in_one_minute(site, server, dialect):
    moment = site.now
    for number in range(10_100):
        site.create("DO", "one", at=moment if number < 2000 else None)
    server.token, server.page_cap = None, None if dialect == "datacenter" else 100
    client = Client(server.url, Login(None, None), login_advice="")
    pages = (Cloud if dialect == "cloud" else DataCenter)(client).listing('project = "DO"')
    listed = {stub["id"] for page in pages for stub in page}
    client.close()
    assert listed == site.issues.keys()
