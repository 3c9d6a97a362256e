import json
import unicodedata

import pytest

from gadak.base.errors import GadakError
from gadak.demo import catalog
from gadak.model.catalog import Field
from gadak.sources.jira.fields import FieldMap
from tests.support.site import Site

AGILE = "com.pyxis.greenhopper.jira:"


def custom(*names):
    return [
        Field(f"customfield_{n}", name, custom=True, type="text") for n, name in enumerate(names, 9)
    ]


@pytest.mark.parametrize(
    ("names", "aliases"),
    [
        (["Steps to reproduce", " QA / Owner?"], ["steps_to_reproduce", "qa_owner"]),
        (["Team", "team"], ["team", "team_10"]),
        (["Team", "Team 11", "Team"], ["team", "team_11", "team_11_11"]),
        (["재현 단계", unicodedata.normalize("NFD", "심각도")], ["재현_단계", "심각도"]),
        (["गंभीरता", "ผู้ทดสอบ"], ["गंभीरता", "ผู้ทดสอบ"]),
        (["2nd line", "???", "⚠️ Risk"], ["field_2nd_line", "customfield_10", "risk"]),
    ],
)
def test_aliases_need_no_set_up(names, aliases):
    assert list(FieldMap(reversed(custom(*names))).aliases.values()) == aliases


@pytest.mark.parametrize(
    "ref",
    [
        "심각도 A",
        " 심각도 a ",
        unicodedata.normalize("NFD", "심각도 A"),
        "CustomField_9",
        "9",
        "cf[9]",
    ],
)
def test_a_field_is_found_however_it_is_typed(ref):
    assert FieldMap(custom("심각도 A"), {"sev": ref}).aliases == {"customfield_9": "sev"}


def test_a_name_of_digits_is_not_taken_for_an_id():
    assert FieldMap(custom("2026"), {"plan": "2026"}).aliases == {"customfield_9": "plan"}


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"t": "Team"}, "names customfield_9 and customfield_10"),
        ({"s": "Severty"}, 'Did you mean "Severity"'),
        ({"a": "Severity", "b": "11"}, "name one field"),
    ],
)
def test_an_unclear_setting_is_refused(chosen, message):
    with pytest.raises(GadakError, match=message):
        FieldMap(custom("Team", "Team", "Severity"), chosen)


def test_roles_follow_types_and_names_and_never_the_usual_ids():
    found = FieldMap(
        [
            Field(catalog.SPRINT, "Sprint", custom=True, type="textfield"),
            Field(catalog.EPIC_LINK, "Epic Link", custom=True, type="textfield"),
            Field(catalog.STORY_POINTS, "Cost", custom=True, type="float"),
            Field("customfield_1", "반복", custom=True, type=AGILE + "gh-sprint"),
            Field("customfield_2", "큰틀", custom=True, type=AGILE + "gh-epic-link"),
            Field("customfield_3", "Story point estimate", custom=True, type="float"),
        ]
    )
    roles = found.roles["sprint"], found.roles["epic_link"], found.roles["story_points"]
    assert roles == (["customfield_1"], ["customfield_2"], ["customfield_3"])


@pytest.mark.parametrize(
    ("item", "field"),
    [
        ((None, "상태", "jira"), "status"),
        ((None, "Fix Version", "jira"), "fixVersions"),
        ((None, "IssueParentAssociation", "jira"), "parent"),
        ((None, "Risk ", "custom"), "customfield_9"),
        ((None, "Team", "custom"), "custom:Team"),
        ((None, "Status", "custom"), "custom:Status"),
        (("customfield_77", "Epic Link", "custom"), "parent"),
        (("customfield_12", "Epic Link", "custom"), "customfield_12"),
    ],
)
def test_the_field_of_a_changelog_item(item, field):
    assert FieldMap(custom("Risk ", "Team", "Team", "Epic Link")).logged_field(*item) == field


def test_a_custom_field_named_status_is_not_the_status(mirror, site):
    field = site.add_field("Status", "select")
    site.create("NMB", "Bug").transition("Done").edit(**{field.id: "Reopened"})
    mirror.sync()
    query = "select field, to_value from changelog where lower(field_name) = 'status' order by at"
    assert mirror.rows(query) == [("status", "Done"), (field.id, "Reopened")]
    issue = mirror.issue("NMB-1")
    assert (issue["status"], issue["reopen_count"]) == ("Done", 0)
    assert json.loads(issue["custom"]) == {"status": "Reopened"}


class TestKoreanSite:
    @pytest.fixture
    def site(self):
        return Site(language="ko")

    def test_sprint_epic_and_points(self, mirror, site, configure):
        configure('[fields]\nstory_points = "스토리 포인트"')
        epic = site.create("NMB", "결제", type="Epic")
        story = site.create("NMB", "환불", severity="높음")
        story.edit(parent=epic, sprints="[웹] 1, 2주", story_points=3).transition("Done")
        site.start_sprint("[웹] 1, 2주")
        mirror.sync()
        assert mirror.rows(
            "select epic_key, sprint_name, sprint_state, story_points, custom ->> '$.심각도'"
            " from issues where key = 'NMB-2'"
        ) == [("NMB-1", "[웹] 1, 2주", "active", 3, "높음")]
        logged = mirror.column("select field from changelog where item_id = ?", f"jira:{story.id}")
        assert set(logged) == {"parent", "sprint", "story_points", "status", "resolution"}


def test_body_fields_are_searched(mirror, site, configure):
    configure('[jira]\nbody_fields = ["steps to Reproduce"]')
    site.create("NMB", "Bug", description="It fails.", steps_to_reproduce="Unplug the kettle")
    mirror.sync()
    assert mirror.issue("NMB-1")["description_text"] == "It fails.\n\nUnplug the kettle"
    assert mirror.search("kettle") == ["NMB-1"]


def test_gadak_fields_says_how_often_each_is_filled(mirror, site, configure):
    unlisted = site.add_field("Team")
    unlisted.listed = False
    configure(f'[fields]\nsquad = "{unlisted.id}"')
    site.create("NMB", "One", severity="High", team="Core")
    site.create("NMB", "Two", severity="Low")
    site.create("NMB", "Three")
    mirror.sync()
    lines = mirror.run("fields").lines
    assert lines[:3] == [
        "alias\tid\tname\tfilled\tpercent",
        "severity\tcustomfield_10200\tSeverity\t2\t66.7",
        f"squad\t{unlisted.id}\t\t1\t33.3",
    ]
    assert "steps_to_reproduce\tcustomfield_10201\tSteps to reproduce\t0\t0.0" in lines
    assert json.loads(mirror.run("fields", "--json").lines[0])["filled"] == 2
