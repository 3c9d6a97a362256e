import pytest

from gadak.derive.epics import epic_types

# Issues by type: those with an Epic Name, targets of an Epic Link, and those with an Epic Link.
EVIDENCE = {
    "no epics": ({}, {}, {}, set()),
    "childless epics": ({"epic": 2}, {}, {}, {"epic"}),
    "Epic Name is not in use": ({}, {"epic": 1}, {"task": 3}, {"epic"}),
    "a former epic keeps its links": ({"epic": 1}, {"task": 1}, {"story": 1}, {"epic"}),
    "a former epic keeps its name": ({"epic": 4, "task": 1}, {"epic": 2}, {"task": 5}, {"epic"}),
}


@pytest.mark.parametrize("case", EVIDENCE)
def test_which_types_are_epics_on_data_center(case):
    *counts, expected = EVIDENCE[case]
    assert epic_types(*counts) == expected
