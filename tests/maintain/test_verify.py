"""`verify --jql` and `verify --filters`."""

import pytest


@pytest.fixture
def verify(site, mirror):
    site.create("NMB", "One", labels="live")
    site.create("NMB", "Two")
    site.create("OPS", "Outside the scope", labels="live")
    site.add_filter("Live", "labels = live ORDER BY Rank", favourite=True)
    site.add_filter("Open", 'status = "To Do"', favourite=True)
    site.add_filter("Only gadak knows", "summary ~ One", favourite=True)
    site.add_filter("Only Jira knows", "issue in watchedIssues()", favourite=True)
    mirror.sync("--project", "NMB")
    return lambda *args: mirror.run("verify", "--url", mirror.url, *args)


@pytest.mark.parametrize("query", ["labels = live", "{url}/issues/?filter=10001"])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_the_keys_that_only_one_side_finds_are_listed(site, mirror, verify, query):
    query = query.format(url=mirror.url)
    assert verify("--jql", query)[:2] == (0, "")
    site.issue("NMB-1").edit(labels=[])
    site.issue("NMB-2").edit(labels="live")
    result = verify("--jql", query)
    assert result.code == 1
    assert [line.split("\t")[:2] for line in result.lines[1:]] == [
        ["NMB-2", "only on the site"],
        ["NMB-1", "only in the mirror"],
    ]
    mirror.sync("--project", "NMB")
    assert verify("--jql", query).code == 0


def test_every_filter_is_compared_or_named(site, verify):
    same = verify("--filters")
    assert same.code == 0 and "for 2 filters. 2 more" in same.err
    assert "Only gadak knows" in same.err and "watchedIssues" in same.err
    site.issue("NMB-2").transition("Done")
    result = verify("--filters", "--json")
    expected = {"key": "NMB-2", "difference": "only in the mirror", "query": 'filter 10002 "Open"'}
    assert (result.code, result.json) == (1, expected)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_check_that_could_not_be_made_is_no_success(mirror, demo, verify):
    assert verify("--jql", "summary ~ One").code == 1
    assert verify("--jql", "issue in watchedIssues()").code == 1
    assert verify("--jql", "labels = live", "--filters").code == 2
    assert "not synced from a Jira site" in demo.run("verify", "--filters").err
    mirror.rows("delete from filters where name not like 'Only%'")
    assert "No filter could be compared" in verify("--filters").err
    mirror.rows("update sync_state set site = 'https://other.example'")
    assert "another site" in verify("--filters").err
