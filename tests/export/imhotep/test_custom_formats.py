import pytest

from gadak.export.imhotep.custom_formats import CascadeFormat, TextFormat, TimeFormat, UserFormat
from gadak.export.imhotep.definitions import Definition
from gadak.export.imhotep.people import PersonLookup
from gadak.export.imhotep.window import IMHOTEP_ZONE
from gadak.model.catalog import User
from gadak.model.records import Value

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
