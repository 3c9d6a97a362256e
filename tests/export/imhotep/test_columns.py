import re

import pytest

from tests.support.imhotep import export


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_headers_are_legal_and_a_new_status_renames_none(site, mirror):
    def suffixes(*names):
        for name in names:
            site.add_status(name, "new")
        mirror.sync("--full")
        headers = export(mirror, "2026-01-01", "2026-01-02")[1].headers
        return [h.removeprefix("totaltime_") for h in headers if h.startswith("totaltime_")][7:]

    site.create("A", "One")
    before = suffixes("R&D (a/b-c)", "Überprüft, ok", "검토", "To Do")
    assert re.fullmatch(r"randd_a_b_c uberpruft_ok_[0-9a-f]{8} [0-9a-f]{8}", " ".join(before))
    after = suffixes("Uberprüft, ok", "대기", "to-do")
    assert (after[:3], len(after)) == (before, 6)
