import pytest

from gadak.base.errors import UsageError
from gadak.config.addresses import site_url, wiki_url

CLOUD = "https://example.atlassian.net"
HOST = "https://example.com"
GATEWAY = "https://api.atlassian.com/ex"
GOVERNMENT = "https://example.atlassian-us-gov-mod.net"
GOVERNMENT_GATEWAY = "https://api.atlassian-us-gov-mod.com/ex"


@pytest.mark.parametrize(
    ("pasted", "site"),
    [
        (" Example.atlassian.net/ ", CLOUD),
        (f"{CLOUD}/browse/NMB-1?focusedCommentId=2", CLOUD),
        (f"{CLOUD}/jira/software/projects/NMB/boards/1", CLOUD),
        (f"{CLOUD}/issues", CLOUD),
        ("https://example.jira.com/jira/people/1", "https://example.jira.com"),
        (f"{GOVERNMENT}/jira/people/1", GOVERNMENT),
        (f"{HOST}:443/jira/", f"{HOST}/jira"),
        (f"{HOST}/jira/browse/NMB-1", f"{HOST}/jira"),
        (f"{HOST}/jira/issues/", f"{HOST}/jira"),
        (f"{HOST}/jira/servicedesk/customer/portal/1", f"{HOST}/jira"),
        ("http://localhost:8080/secure/Dashboard.jspa", "http://localhost:8080"),
        (f"{HOST}/issues/?jql=project%3DNMB", HOST),
        (f"{HOST}/projects/NMB/issues/NMB-1", HOST),
        (f"{HOST}/issues", f"{HOST}/issues"),
        (f"{HOST}/issues/browse/NMB-1", f"{HOST}/issues"),
        (f"{HOST}/issues/issues/?filter=7", f"{HOST}/issues"),
        (f"{HOST}/tools/projects/projects/NMB/summary", f"{HOST}/tools/projects"),
        (f"{HOST}/servicedesk/secure/Dashboard.jspa", f"{HOST}/servicedesk"),
    ],
)
def test_any_link_into_a_site_names_it(pasted, site):
    assert site_url(pasted) == site_url(site) == site


@pytest.mark.parametrize(
    ("pasted", "wiki"),
    [
        (CLOUD, f"{CLOUD}/wiki"),
        ("example.jira.com", "https://example.jira.com/wiki"),
        ("https://myjira.com", "https://myjira.com"),
        (GOVERNMENT, f"{GOVERNMENT}/wiki"),
        (f"{GOVERNMENT_GATEWAY}/jira/ab-12", f"{GOVERNMENT_GATEWAY}/confluence/ab-12/wiki"),
        (f"{HOST}/confluence/display/ENG/Home", f"{HOST}/confluence"),
        (f"{HOST}/pages/viewpage.action?pageId=1", HOST),
        (f"{HOST}/pages/pages/viewpage.action?pageId=1", f"{HOST}/pages"),
        (f"{HOST}/projects/spaces/ENG/overview", f"{HOST}/projects"),
        (f"{GATEWAY}/confluence/ab-12", f"{GATEWAY}/confluence/ab-12/wiki"),
        (f"{GATEWAY}/jira/ab-12/wiki", f"{GATEWAY}/confluence/ab-12/wiki"),
    ],
)
def test_any_link_into_a_wiki_names_it(pasted, wiki):
    assert wiki_url(pasted) == wiki_url(wiki) == wiki


@pytest.mark.parametrize("text", ["ftp://example.com", "my site", "https://", "https://a:secret@b"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(UsageError) as raised:
        site_url(text)
    assert "secret" not in str(raised.value)
