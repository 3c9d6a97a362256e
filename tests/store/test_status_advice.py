"""The `[statuses]` lines that a caveat suggests must be safe to paste."""

import tomllib

from tests.derive.payloads import DOING, NEW, UNKNOWN, change, payload
from tests.support.written import caveats, write

FIXED = {"id": "1", "name": "Fixed"}


def pasted(mirror, code):
    message = caveats(mirror)[code]
    return tomllib.loads(message[message.index("[statuses]") :])["statuses"]


def test_a_few_left_over_resolutions_do_not_make_a_status_done(tmp_path):
    open_work = [payload(NEW, id=1, resolution=FIXED), payload(NEW, id=2), payload(NEW, id=3)]
    mirror = write(tmp_path / "m.db", [*open_work, payload(DOING, id=4, resolution=FIXED)])
    assert pasted(mirror, "resolved_but_not_done") == {DOING: "done"}
    message = caveats(mirror)["resolved_but_not_done"]
    assert "Open; 1 of the 3 in it have a resolution" in message
    listed = mirror.run("jql", message.split("'")[1], "--columns", "key", "--no-header")
    assert sorted(listed.lines) == ["NMB-1", "NMB-4"]


def test_an_unknown_status_is_done_if_the_moves_into_it_set_a_resolution(tmp_path):
    resolving = change(30, "status", "98", UNKNOWN)
    resolving["items"] += change(30, "resolution", None, ("1", "Fixed"))["items"]
    issue = payload(UNKNOWN, [change(20, "status", NEW, "98"), resolving], resolution=FIXED)
    mirror = write(tmp_path / "m.db", issue)
    assert pasted(mirror, "status_without_category") == {UNKNOWN: "done"}
