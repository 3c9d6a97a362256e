import json
from pathlib import Path

import pytest

from gadak.base.errors import GadakError
from gadak.export.imhotep.cells import PersonLookup
from gadak.export.imhotep.custom import (
    CascadeFormat,
    Definition,
    TextFormat,
    TimeFormat,
    UserFormat,
    load_definitions,
)
from gadak.export.imhotep.window import IMHOTEP_ZONE
from gadak.model.catalog import User
from gadak.model.records import Value

GOOD = {"name": "Team", "customfieldid": "customfield_1", "imhotepfieldname": "team*|"}


def load(text):
    Path("fields.json").write_text(text, encoding="utf-8-sig")
    return load_definitions(Path("fields.json"))


def test_keys_and_words_ignore_case_and_a_string_stands_for_a_list():
    more = {"AlternateNames": "Squad", "split": "NON_NUMBER", "separator": " "}
    [field] = load(json.dumps([GOOD | more | {"transformation": None}]))
    assert (field.alternatenames, field.split, field.separator) == (["Squad"], "non_number", " ")
    assert (field.field_ids, field.transformation) == (["customfield_1"], "none")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seperator": "|"}, "did you mean `separator`"),
        ({"transformation": "double"}, "transformation: .*first_number"),
        ({"split": "non_number"}, "needs a `separator`"),
        ({"imhotepfieldname": "my team"}, "would reject the header"),
        ({"customfieldid": []}, "customfieldid: "),
        ({"name": None}, "name: Field required"),
    ],
)
def test_a_fault_names_its_definition(change, cause):
    with pytest.raises(GadakError, match=f"fields.json, definition 2: .*{cause}"):
        load(json.dumps([GOOD, GOOD | change]))


@pytest.mark.parametrize(("text", "cause"), [("[{", "not valid JSON"), ("{}", "a JSON array")])
def test_a_file_of_the_wrong_shape(text, cause):
    with pytest.raises(GadakError, match=cause):
        load(text)


SPLIT = {"split": "non_number", "separator": "|"}


def define(kind="none", **options):
    required = {"name": "X", "customfieldid": "1", "imhotepfieldname": "x"}
    return Definition(**required, multivaluefieldconfiguration=kind, **options)


@pytest.mark.parametrize(
    ("options", "field", "logged", "cell"),
    [
        ({}, 5.0, "5.0", "5"),
        ({}, {"name": "1.0"}, "1.0", "1.0"),
        ({}, "x" * 21, "x" * 21, "x" * 9 + "<TRUNCATED>"),
        ({"separator": "|"}, [{"value": "a, b"}, {"value": "c"}], "a, b,c", "a, b|c"),
        ({"separator": "|"}, ["a", "", "b"], "a,,b", "a||b"),
        ({}, {"name": "Response", "completedCycles": []}, "Response", "Response"),
        (SPLIT, "#1, #22.", "#1, #22.", "|1|22|"),
        (SPLIT | {"splitconfig": {"removeemptystrings": True}}, "#1, #22.", "#1, #22.", "1|22"),
        ({"transformation": "multiply_by_thousand"}, 1.0005, "1.0005", "1001"),
        ({"transformation": "multiply_by_thousand"}, "many", "NaN", ""),
        ({"transformation": "first_number"}, "P12 or 3", "P12 or 3", "12"),
        ({"transformation": "first_number"}, "none", "none", ""),
    ],
)
def test_the_field_and_the_changelog_give_one_cell(options, field, logged, cell):
    column = TextFormat(define(**options), 20)
    assert column.of_field(field) == column.of_change(Value(None, logged), field) == [cell]


@pytest.mark.parametrize(
    ("word", "headers", "both", "parent"),
    [("separate", ["x1", "x2"], ["A", "B"], ["A", ""]), ("expanded", ["x"], ["A - B"], ["A"])],
)
def test_cascading_select(word, headers, both, parent):
    column = CascadeFormat(define(word), None)
    assert column.headers() == headers
    assert column.of_field({"value": "A", "child": {"value": "B"}}) == both
    assert column.of_change(Value(None, "Parent values: A(1)Level 1 values: B(2)"), None) == both
    assert column.of_change(Value(None, "Parent values: A(1)"), None) == parent
    assert not any(column.of_change(Value(None, "A"), None))


def test_several_users_one_of_whom_was_never_looked_up():
    column = UserFormat(
        define("username", separator="|"), None, PersonLookup({"k1": User("k1", "Ana", "ana")})
    )
    assert column.headers() == ["x", "xusername"]
    assert column.of_change(Value("[k1, k2]", "Old, Bo"), None) == ["Ana|Bo", "ana|k2"]
    assert column.of_field([{"accountId": "7", "displayName": "Cy"}]) == ["Cy", "7"]


def test_datetime():
    column, stamp = TimeFormat(define("datetime"), IMHOTEP_ZONE), "2026-01-01T09:00:00.000+0900"
    cells = ["20251231", "2025-12-31 18:00:00", "1767225600000"]
    assert column.headers() == ["int xdate", "string xdatetime", "int xtimestamp"]
    assert (
        column.of_field(stamp) == column.of_change(Value(stamp, "1/Jan/26 9:00 AM"), None) == cells
    )
    assert column.of_change(Value(None, None), None) == ["", "", ""]
