"""Blocked time, sprints and the recipes on real sites."""

import pytest

from gadak.recipes.library import recipe_names


@pytest.fixture
def redhat(recorded, configure):
    configure('[flow]\nblocking_link_types = ["Dependency"]')
    _, mirror = recorded("server-redhat")
    mirror.sync()
    return mirror


def test_a_type_whose_outward_phrase_is_blocked_by_blocks_its_outward_end(redhat):
    ends = """select distinct direction from blocked_spans b join link_history l using (item_id)
        where l.target_key = b.blocker_key and l.type = 'Dependency'"""
    assert redhat.column(ends) == ["outward"]
    longer = "select key from issue_flow where blocked_days > coalesce(cycle_days, age_days) + 1e-6"
    assert redhat.column(longer) == []


def test_every_recipe_runs_on_a_real_site(redhat):
    for name in recipe_names():
        result = redhat.run("recipe", name, *(["--param", "me=x"] if name == "mine" else []))
        assert result.code == 0, (name, result.err)
