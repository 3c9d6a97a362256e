import json
from pathlib import Path

import pytest

from gadak.base.errors import GadakError
from gadak.export.imhotep.definitions import load_definitions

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
