import pytest

from gadak.base.errors import UsageError
from gadak.jql.links import PastedLink, read_link


@pytest.mark.parametrize(
    ("path", "selected"),
    [
        ("/issues/?jql=type+%3D%20Bug", {"jql": "type = Bug"}),
        ("/jira/issues/?filter=12&jql=a%3Db", {"jql": "a=b"}),
        ("/secure/IssueNavigator.jspa?reset=true&jqlQuery=a%3Db", {"jql": "a=b"}),
        ("/issues/?filter=12", {"filter": "12"}),
        ("/browse/NMB-1?filter=12", {"filter": "12"}),
        ("/secure/IssueNavigator.jspa?mode=hide&requestId=12", {"filter": "12"}),
        ("/secure/RapidBoard.jspa?rapidView=7&projectKey=NMB", {"board": "7"}),
        ("/jira/software/c/projects/NMB/boards/7/backlog?selectedIssue=NMB-1", {"board": "7"}),
        ("/jira/software/projects/NMB/boards/7?jql=a%3Db", {"board": "7", "jql": "a=b"}),
        ("/browse/nmb-1", {"jql": 'key = "nmb-1"'}),
        ("/projects/NMB/summary", {"jql": 'project = "NMB"'}),
        (
            "/jira/software/c/projects/NMB/issues?jql=a%3Db+or+c%3Dd+order+by+e",
            {"jql": 'project = "NMB" AND (a=b or c=d) order by e'},
        ),
    ],
)
def test_what_a_link_selects(path, selected):
    assert read_link(f" https://X.example{path}\n") == PastedLink(**selected, host="x.example")


def test_jql_and_names_are_no_links():
    assert read_link("summary ~ 'https://x.example/?filter=1'") is read_link("Payments") is None


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/secure/RapidBoard.jspa?rapidView=7&quickFilter=3", "only a part of board 7"),
        ("/issues/?filter=-1", "built-in filters"),
        ("/secure/Dashboard.jspa", "names no search"),
        ("[/", "cannot be read"),
    ],
)
def test_a_link_that_does_not_say_which_issues_is_refused(path, cause):
    with pytest.raises(UsageError, match=cause):
        read_link(f"https://x.example{path}")
