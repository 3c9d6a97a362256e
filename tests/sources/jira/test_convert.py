import json

import pytest

from gadak.model.catalog import Field
from gadak.sources.jira.convert import Converter
from gadak.sources.jira.fields import FieldMap
from tests.derive.payloads import payload

ID = "customfield_1"


def convert(value, kind="textfield", name="Extra", body_fields=()):
    fields = {
        "created": "2026-01-01T00:00:00.000+0000",
        "updated": "2026-01-01T00:00:00.000+0000",
        "status": {"id": "1"},
        "project": {"id": "1", "key": "NMB"},
        ID: value,
    }
    field_map = FieldMap([Field(ID, name, custom=True, type=f"plugin:{kind}")], {}, body_fields)
    return Converter(field_map, "").convert({"id": 1, "key": "NMB-1", "fields": fields})


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("float", 0.0, 0),
        ("select", {"id": "1", "value": "High"}, "High"),
        ("multiselect", [{"value": "A"}, {"value": "B"}], ["A", "B"]),
        ("cascadingselect", {"value": "A", "child": {"value": "B"}}, "A - B"),
        ("userpicker", {"name": "ana", "displayName": "Ana Lima"}, "Ana Lima"),
        ("textarea", "h1. *Bold*", "Bold"),
        ("datetime", "2026-01-01T09:00:00.000+0900", "2026-01-01T00:00:00.000Z"),
        ("datetime", "23/Jun/20 4:05 PM", "23/Jun/20 4:05 PM"),
    ],
)
def test_custom_values_are_plain(kind, value, expected):
    assert convert(value, kind).custom == {"extra": expected}


@pytest.mark.parametrize("value", [None, "", [], {}])
def test_an_empty_field_is_left_out(value):
    assert convert(value).custom == {}


@pytest.mark.parametrize(
    ("value", "points"),
    [(0, "0.0"), (2.5, "2.5"), ({"value": "8"}, "8.0"), ("XL", None), ([], None)],
)
def test_story_points_are_a_number_or_nothing(value, points):
    assert convert(value, name="Story Points").values["story_points"].name == points


@pytest.mark.parametrize(("value", "text"), [(0, "0"), ([{"value": "A"}, {"value": "B"}], "A, B")])
def test_a_body_field_of_any_kind_is_added_once(value, text):
    assert convert(value, body_fields=["Extra", ID]).item.body_text == text


def test_raw_has_no_icons_or_avatars():
    value = {"name": "x", "iconUrl": "i.png", "avatarUrls": {"16x16": "a.png"}, "self": "u"}
    assert json.loads(convert([value]).raw)["fields"][ID] == [{"name": "x"}]


@pytest.mark.parametrize("kind", ["sd-sla-field", "an-apps-field"])
@pytest.mark.parametrize(
    "value",
    [
        {"id": "1", "name": "Time to resolution", "completedCycles": []},
        [{"id": "2", "name": "Sign-off", "approvers": [{"decision": "approved"}]}],
    ],
)
def test_a_structured_value_is_kept_whole(kind, value):
    assert convert(value, kind).custom == {"extra": value}


@pytest.mark.parametrize(
    ("marks", "is_public"),
    [
        ({"properties": [{"key": "sd.public.comment", "value": {"internal": True}}]}, False),
        ({"properties": [{"key": "sd.public.comment", "value": {"internal": "true"}}]}, False),
        ({"properties": [{"key": "sd.public.comment", "value": {"internal": "false"}}]}, True),
        ({"properties": [{"key": "other", "value": {"internal": True}}]}, None),
        ({"jsdPublic": False}, False),
    ],
)
def test_an_internal_note_is_not_public(marks, is_public):
    issue = payload(comments=[(20, "Not for the customer")])
    issue["fields"]["comment"]["comments"][0] |= marks
    [comment] = Converter(FieldMap([]), "").convert(issue).lists.comments
    assert comment.jsd_public is is_public
