from gadak.export.imhotep.cells import PersonLookup, truncate_list, truncate_text
from gadak.model.records import Value


def test_a_list_loses_whole_items():
    keys = [f"AB-{number}" for number in range(1, 6)]
    assert truncate_list(keys, " ", 24) == "AB-1 AB-2 AB-3 AB-4 AB-5"
    assert truncate_list(keys, " ", 20) == "AB-1 <TRUNCATED>"
    assert truncate_list(keys, " ", 15) == "<TRUNCATED>"


def test_text_is_measured_in_utf_16_and_keeps_characters_whole():
    assert truncate_text("😀" * 7, 14) == "😀" * 7
    assert truncate_text("😀" * 8, 14) == "😀<TRUNCATED>"


def test_someone_with_no_name_anywhere_is_an_unknown_user():
    assert PersonLookup({}).look_up(Value("k1", None)) == ("Unknown User k1", "k1", "")
