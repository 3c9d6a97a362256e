from gadak.export.imhotep.people import PersonLookup
from gadak.model.records import Value


def test_someone_with_no_name_anywhere_is_an_unknown_user():
    assert PersonLookup({}).look_up(Value("k1", None)) == ("Unknown User k1", "k1", "")
