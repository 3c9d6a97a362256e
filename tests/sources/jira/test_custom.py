"""Which custom field is the sprint, the points or the parent, and whose a change is."""

import json

import pytest

from gadak.base.errors import GadakError
from gadak.model.catalog import Field, Project
from tests.derive.payloads import NEW, at, custom, custom_change, derive, payload, spans
from tests.support.written import caveats, write

POINTS, ESTIMATE = custom(1, "Story Points", "float"), custom(2, "Story point estimate", "float")
SPRINT = custom(3, "Sprint", "gh-sprint")
S90 = {"id": 90, "name": "S90", "state": "active", "boardId": 1, "startDate": at(30)}


def project(team_managed):
    return {"id": "1", "key": "NMB", "simplified": team_managed}


def values(derived, field):
    return [row[2] for row in spans(derived, field)]


@pytest.mark.parametrize(
    ("team_managed", "past"), [(True, ["5.0", "8.0"]), (False, ["1.0", "3.0"])]
)
@pytest.mark.parametrize("cloud", [True, False])
def test_two_points_fields_are_kept_apart_and_chosen_by_the_projects_style(
    team_managed, past, cloud
):
    changes = [
        custom_change(20, POINTS, (None, "1"), (None, "3"), cloud=cloud),
        custom_change(30, ESTIMATE, (None, "5"), (None, "8"), cloud=cloud),
    ]
    fields = {"project": project(team_managed), POINTS.id: 3, ESTIMATE.id: 8}
    assert (
        values(derive(NEW, changes, site_fields=[POINTS, ESTIMATE], **fields), "story_points")
        == past
    )


def test_a_left_over_value_is_no_estimate():
    derived = derive(site_fields=[POINTS, ESTIMATE], project=project(True), customfield_1=3)
    assert derived.columns["story_points"] is None


def test_the_boards_estimation_field_wins_even_if_it_is_learnt_later(tmp_path):
    size = custom(4, "Size", "float")
    path, fields = tmp_path / "m.db", [POINTS, size]
    assert (
        write(path, payload(customfield_1=3, customfield_4=13), fields=fields).issue("NMB-1")[
            "story_points"
        ]
        == 3
    )
    listed = Project("1", "Nimbus", key="NMB", estimation_field=size.id)
    assert write(path, fields=fields, projects=[listed]).issue("NMB-1")["story_points"] == 13


@pytest.mark.parametrize("side", [("[90]", "S90"), ("90", "S90"), (None, "S90")])
def test_a_sprint_is_read_in_any_spelling(side):
    derived = derive(
        NEW, [custom_change(20, SPRINT, None, side)], site_fields=[SPRINT], customfield_3=[S90]
    )
    assert spans(derived, "sprint_name")[1:] == [(at(20), None, "S90", "90")]


def test_a_change_of_a_text_field_named_sprint_is_not_the_sprints():
    text = custom(4, "Sprint", "textfield")
    changes = [custom_change(40, text, None, (None, "next one"), cloud=False)]
    derived = derive(
        NEW, changes, site_fields=[SPRINT, text], customfield_3=[S90], customfield_4="next one"
    )
    assert values(derived, "sprint_name") == ["S90"]
    assert values(derived, "sprint_4") == [None, "next one"]


class TestNamesakes:
    FIELDS = (custom(1, "Team", "textfield"), custom(2, "Team", "textfield"))

    def issue(self, one, other):
        changes = [custom_change(20, self.FIELDS[0], (None, "Web"), (None, "Core"), cloud=False)]
        return payload(NEW, changes, customfield_1=one, customfield_2=other)

    def history(self, mirror):
        query = "select field, value, known from field_history where field like 'team%'"
        return mirror.rows(f"{query} order by field, valid_from")

    def test_a_change_belongs_to_the_field_whose_value_it_set(self, tmp_path):
        mirror = write(tmp_path / "m.db", self.issue("Ops", "Core"), fields=self.FIELDS)
        assert self.history(mirror) == [
            ("team", "Ops", 1),
            ("team_2", "Web", 1),
            ("team_2", "Core", 1),
        ]
        assert "ambiguous_field" not in caveats(mirror)

    def test_one_that_fits_both_leaves_the_past_of_both_unknown(self, tmp_path):
        mirror = write(tmp_path / "m.db", self.issue("Core", "Core"), fields=self.FIELDS)
        assert self.history(mirror) == [
            (field, *row) for field in ("team", "team_2") for row in ((None, 0), ("Core", 1))
        ]
        assert "NMB-1: Team" in caveats(mirror)["ambiguous_field"]
        assert "Core" not in mirror.run("sql", "--as-of", at(15), "select custom from issues").out


class TestRenamedFields:
    IMPACT, FORMER = custom(5, "Impact", "select"), custom(5, "Severity", "select")
    LOW, HIGH, TOP = ("1", "Low"), ("2", "High"), ("3", "Top")

    def test_an_options_id_leads_through_every_former_name(self):
        oldest = self.FORMER._replace(name="Gravity")
        changes = [
            custom_change(20, oldest, None, self.LOW, cloud=False),
            custom_change(30, self.FORMER, self.LOW, self.HIGH, cloud=False),
            custom_change(40, self.IMPACT, self.HIGH, self.TOP, cloud=False),
        ]
        top = {"id": "3", "value": "Top"}
        derived = derive(NEW, changes, site_fields=[self.IMPACT], customfield_5=top)
        assert values(derived, "impact") == [None, "Low", "High", "Top"]
        assert derived.caveats == set()

    def test_a_deleted_field_gives_its_past_to_no_other(self):
        changes = [custom_change(30, self.FORMER, self.LOW, self.HIGH, cloud=False)]
        same_text = {"id": "7", "value": "High"}
        derived = derive(NEW, changes, site_fields=[self.IMPACT], customfield_5=same_text)
        assert (values(derived, "impact"), derived.caveats) == (["High"], set())

    def test_an_equal_number_leaves_the_past_unknown(self, tmp_path):
        former = POINTS._replace(name="Complexity")
        changes = [custom_change(30, former, (None, "3"), (None, "5"), cloud=False)]
        mirror = write(tmp_path / "m.db", payload(NEW, changes, customfield_1=5), fields=[POINTS])
        query = "select story_points, custom from issues"
        before = mirror.run("sql", "--json", "--as-of", at(20), query)
        assert before.json == {"story_points": None, "custom": "{}"}
        assert "NMB-1: Complexity" in before.err
        assert mirror.run("sql", "--json", "--as-of", at(30), query).json["story_points"] == 5

    def test_on_cloud_a_change_without_an_id_is_of_a_deleted_field(self):
        deleted = custom(9, "Complexity", "float")
        changes = [
            custom_change(30, deleted, (None, "3"), (None, "5"), cloud=False),
            custom_change(40, self.IMPACT, self.LOW, None),
        ]
        derived = derive(NEW, changes, site_fields=[POINTS, self.IMPACT], customfield_1=5)
        assert derived.caveats == set()


def test_fields_are_found_by_their_untranslated_names(tmp_path):
    field = custom(1, "스토리 포인트", "float")._replace(untranslated_name="Story Points")
    mirror = write(tmp_path / "m.db", payload(customfield_1=5), fields=[field, SPRINT])
    assert (mirror.issue("NMB-1")["story_points"], caveats(mirror)) == (5, {})


def test_unlisted_fields_are_found_by_their_values_and_their_changelog(tmp_path):
    estimated = custom_change(20, POINTS, None, (None, "2"))
    issues = (
        payload(id=1, customfield_1=5),
        payload(NEW, [estimated], id=2, customfield_1=2, customfield_9=[S90]),
    )
    mirror = write(tmp_path / "m.db", *issues, payload(id=3, customfield_9=[S90]))
    assert mirror.rows("select story_points, sprint_name from issues order by key") == [
        (5, None),
        (2, "S90"),
        (None, "S90"),
    ]
    assert caveats(mirror) == {}


def test_fields_that_are_not_found_are_caveats(tmp_path):
    mirror = write(tmp_path / "m.db", payload(), fields=[custom(1, "Sprint", "textfield")])
    assert caveats(mirror).keys() == {"no_sprint_field", "no_points_field"}


@pytest.mark.parametrize(
    ("given", "parent"),
    [
        ("OPS-1", "OPS-1"),
        ({"hasEpicLinkFieldDependency": False, "data": {"id": 5, "key": "OPS-1"}}, "OPS-1"),
        ({"hasEpicLinkFieldDependency": False, "nonEditableReason": {"reason": "LICENSE"}}, None),
    ],
)
@pytest.mark.parametrize("listed", [True, False])
def test_a_parent_link_is_a_key_or_nothing(given, parent, listed):
    field = custom(1, "Parent Link", "jpo-custom-field-parent")
    columns = derive(site_fields=[field] if listed else [], customfield_1=given).columns
    assert list(json.loads(columns["custom"]).values()) == ([parent] if parent else [])
    assert columns["parent_key"] == (parent if listed else None)


@pytest.mark.parametrize(
    ("role", "type"), [("sprint", "textfield"), ("story_points", "datepicker")]
)
def test_a_field_of_the_wrong_type_cannot_be_given_a_role(tmp_path, role, type):
    with pytest.raises(GadakError, match=f"Notes.*{type}.*cannot serve as {role}"):
        write(
            tmp_path / "m.db", fields=[custom(1, "Notes", type)], config={"fields": {role: "Notes"}}
        )


def test_one_of_jiras_own_fields_must_fit_its_role_too(tmp_path):
    summary = custom(1, "Summary", "string")._replace(id="summary", custom=False)
    with pytest.raises(GadakError, match=r"Summary.*string.*cannot serve as sprint"):
        write(tmp_path / "m.db", fields=[summary], config={"fields": {"sprint": "Summary"}})


def test_a_wrong_field_of_unknown_type_costs_only_the_sprint(tmp_path):
    config = {"fields": {"sprint": "customfield_1"}}
    fields = [Field("customfield_1", "Notes", custom=True), ESTIMATE]
    mirror = write(tmp_path / "m.db", payload(customfield_1="later"), fields=fields, config=config)
    assert mirror.issue("NMB-1")["sprint_id"] is None
    assert "NMB-1: customfield_1" in caveats(mirror)["bad_value"]
