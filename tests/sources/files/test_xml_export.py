import json

import pytest

from tests.support.exports import (
    AGILE,
    SITE,
    STANDARD,
    caveats,
    content,
    imported,
    refusal,
    rss_item,
    rss_text,
    write,
)


def custom(number, name, field_type, *values):
    return (
        f'<customfields><customfield id="customfield_{number}" key="{field_type}">'
        f"<customfieldname>{name}</customfieldname><customfieldvalues>"
        + "".join(f"<customfieldvalue {value}</customfieldvalue>" for value in values)
        + "</customfieldvalues></customfield></customfields>"
    )


def link(direction, phrase, key):
    return (
        f'<issuelinks><issuelinktype id="5"><name>Blocks</name><{direction}links'
        f' description="{phrase}"><issuelink><issuekey>{key}</issuekey></issuelink>'
        f"</{direction}links></issuelinktype></issuelinks>"
    )


DETAILS = """
    <description>&lt;p&gt;Café *a* &amp;amp; &lt;a href="https://example.com"&gt;b&lt;/a&gt;</description>
    <resolution id="-1">Sin resolver</resolution><priority id="2">Very
        high</priority>
    <assignee username="-1">Sin asignar</assignee><reporter username="ana">Ana Lee</reporter>
    <due>Mon, 9 Mar 2026 00:00:00 +0900</due><timespent seconds="60">1 minute</timespent>
    <fixVersion>1.0</fixVersion><fixVersion>1.1</fixVersion>
    <subtasks><subtask id="103">PAY-3</subtask></subtasks>
    <comments><comment id="7" author="ana" rolelevel="Staff"
        created="Tue, 3 Mar 2026 09:00:00 +0000">&lt;b&gt;Yes&lt;/b&gt;</comment></comments>
"""
CLEAN = rss_text(
    rss_item(
        DETAILS
        + link("outward", "blocks", "PAY-2")
        + custom(1, "Sprint", AGILE + "gh-sprint", 'id="40">One', 'id="41">Two')
        + custom(2, "Epic Link", AGILE + "gh-epic-link", ">All refunds")
        + custom(3, "Severity", STANDARD + "select", 'key="9">\n  High\n')
        + custom(4, "Start", STANDARD + "datepicker", ">Thu, 5 Mar 2026 00:00:00 +0900")
    ),
    rss_item(
        link("inward", "is blocked by", "PAY-1")
        + custom(5, "Epic Name", AGILE + "gh-epic-label", ">All refunds"),
        "PAY-2",
        "102",
        "Saga",
    ),
    rss_item('<parent id="101">PAY-1</parent>', "PAY-3", "103", "Chore of mine"),
)


def test_an_export():
    mirror = imported(write("a.xml", CLEAN))
    issue = mirror.issue("PAY-1")
    assert (issue["created_at"], issue["duedate"]) == ("2026-03-02T09:00:30.000Z", "2026-03-09")
    assert (issue["resolution"], issue["assignee"], issue["reporter"]) == (None, None, "Ana Lee")
    assert (issue["priority"], issue["fix_versions"]) == ("Very high", '["1.0","1.1"]')
    assert (issue["url"], issue["status_category"]) == (f"{SITE}/browse/PAY-1", "new")
    assert json.loads(issue["custom"]) == {
        "sprint": ["One", "Two"],
        "epic_link": "PAY-2",
        "severity": "High",
        "start": "2026-03-05",
    }
    assert mirror.value("select body_text from items where key = 'PAY-1'") == "Café *a* & b"
    comments = "select author, body_text, visibility_value from comments"
    assert mirror.rows(comments) == [("Ana Lee", "Yes", "Staff")]
    assert mirror.rows("select outward, inward from link_types") == [("blocks", "is blocked by")]
    hierarchy = mirror.rows("select hierarchy_level, epic_key from issues order by key")
    assert hierarchy == [(0, "PAY-2"), (1, None), (-1, "PAY-2")]
    assert caveats(mirror)["import_no_worklogs"] == 1
    assert "import_assumed_zone" not in caveats(mirror)


def test_a_file_as_people_save_it_gives_the_clean_files_mirror():
    clean = content(imported(write("clean.xml", CLEAN)))
    browser = "This XML file does not appear to have any style information associated with it.\n"
    declared = f'<?xml version="1.0" encoding="ISO-8859-1"?>{CLEAN}'
    for number, (saved, *flags) in enumerate(
        [
            [f'\ufeff\r\n<?xml version="1.0"?>{CLEAN}'.replace("\n", "\r\n")],
            [browser + CLEAN.replace("Refund", "Re\x0bfund")],
            [declared.encode("latin-1")],
            [CLEAN.encode("utf-16"), "--encoding", "utf-16"],
        ]
    ):
        assert content(imported(write("saved.xml", saved), *flags, db=f"{number}.db")) == clean


def test_the_missing_parts_of_a_search_are_a_caveat_until_they_come():
    first = write("1.xml", rss_text(rss_item(), total=3))
    assert caveats(imported(first))["import_missing_parts"] == 2
    second = write("2.xml", rss_text(rss_item("", "PAY-2", "102")))
    assert caveats(imported(second))["import_missing_parts"] == 1
    third = write("3.xml", rss_text(rss_item("", "PAY-3", "103"), total=3))
    assert "import_missing_parts" not in caveats(imported(third))


ENTITY = '<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><rss>&b;</rss>'
EXTERNAL = '<!DOCTYPE rss [<!ENTITY a SYSTEM "other.txt">]><rss>&a;</rss>'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN[: CLEAN.index("<reporter")], "line 12: the file ends in the middle"),
        (CLEAN.replace("</reporter>", "</r>"), "line 12: the XML is damaged at column"),
        (CLEAN.encode("cp1252"), "If its text is not UTF-8, give --encoding"),
        (
            CLEAN.replace("Mon, 2 Mar", "Mon, 32 Mar"),
            'line 3: "Mon, 32 Mar 2026 18:00:30 +0900" is not a time',
        ),
        (ENTITY, "it has a DOCTYPE"),
        (EXTERNAL, "it has a DOCTYPE"),
        ("<rss>" + "<a>" * 200, "nested deeper than the limit of 100"),
        ("<!DOCTYPE html><html>Log in</html>", "it is a web page"),
        ("<rss><channel><item><title>News</title></item></channel></rss>", "has no issue key"),
        ("<project/>", "starts with <project>"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_the_place(text, cause):
    assert cause in refusal(write("a.xml", text))


def test_an_element_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("gadak.sources.files.xml_records.MAX_RECORD_BYTES", 2**20)
    text = rss_text(rss_item(f"<environment>{'a' * 2**21}</environment>"))
    assert "one element is over the limit of 1 MiB" in refusal(write("a.xml", text))


def test_the_security_level_is_read():
    restricted = rss_item('<security id="7">Staff</security>')
    mirror = imported(write("a.xml", rss_text(restricted, rss_item(key="PAY-2", issue_id="102"))))
    assert mirror.run("jql", "level = Staff", "--columns=key").lines == ["key", "PAY-1"]
