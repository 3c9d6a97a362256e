import pytest

from gadak.derive.epics import ParentLinks, epic_types, type_levels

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


@pytest.mark.parametrize(
    ("links", "above_epics"),
    [
        ([("epic", "initiative", 9), ("initiative", "theme", 2)], {"initiative": 2, "theme": 3}),
        (
            [("epic", "theme", 5), ("initiative", "theme", 1), ("epic", "initiative", 1)],
            {"initiative": 2, "theme": 3},
        ),
        (
            [("initiative", "theme", 3), ("theme", "initiative", 1), ("epic", "initiative", 1)],
            {"initiative": 2, "theme": 3},
        ),
        ([("epic", "initiative", 1), ("initiative", "initiative", 4)], {"initiative": 2}),
        ([("story", "initiative", 1)], {"initiative": 2}),
        ([("epic", "story", 1), ("story", "epic", 1)], {}),
    ],
)
def test_parent_links_give_the_levels_above_epics(links, above_epics):
    links = [ParentLinks(*link) for link in links]
    assert type_levels({"epic"}, links, under_epics={"story": 30}) == {"epic": 1} | above_epics
