"""On random histories, a diff agrees with `--as-of` at its ends and at each instant between."""

import random
from contextlib import closing
from datetime import timedelta

import pytest

from gadak.base import times
from gadak.diff.answer import compare
from gadak.maintain.opening import open_reader
from gadak.metrics.selection import Search, select
from gadak.query.lens import Lens
from gadak.query.matches import jql_context
from tests.metrics.histories import START, History

QUERIES = [
    "assignee = Ana OR component = Ledger",
    "project = NMB AND statusCategory != Done",
    "severity = Major OR hierarchyLevel < 0",
    'status WAS "In Review" AND "Story Points" > 1',
    "sprint in openSprints()",
    "sprint in futureSprints() AND type = Bug",
    "parentEpic = {epic}",
    "issueLinkType = blocks",
    'issueFunction in linkedIssuesOf("statusCategory = Done")',
    'issueFunction in linkedIssuesOfRecursive("status = Backlog")',
    'issueFunction in subtasksOf("statusCategory = Done")',
    'issueFunction in parentsOf("statusCategory != Done")',
    'issueFunction in epicsOf("status = Done")',
    """issueFunction in subtasksOf("issueFunction in linkedIssuesOf('status = Done')")""",
    'parent in linkedIssuesOf("statusCategory != Done")',
    "issueFunction in hasComments(1) OR worklogAuthor = Bo",
    "issue in updatedBy(Cy)",
    "updated >= -2d",
    "created >= startOfWeek()",
    "created <= -3d AND created >= -4d",
]


def selections(db, epic, queries):
    yield select(db, under=epic, level="all")
    for jql in queries:
        yield select(db, searches=[Search(jql.format(epic=epic))], level="all")


def members(db, selection, instant):
    db.move_to(instant)
    context = jql_context(db)
    key_today = "SELECT key FROM main.issues WHERE item_id = i.item_id"
    query = f"SELECT ({key_today}) FROM issues_full i WHERE {selection.condition(context)}"
    return {key for (key,) in db.execute(context.statement(query), context.params)}


class Recorded(History):
    """A history that keeps each instant at which something may have happened."""

    def __init__(self, *args):
        self.instants = [START]
        super().__init__(*args)

    def tick(self):
        super().tick()
        self.instants.append(self.now)


@pytest.mark.parametrize(
    ("dialect", "seed", "queries"), [("cloud", 3, QUERIES), ("datacenter", 4, QUERIES[2:8])]
)
def test_the_moves_and_totals_agree_with_as_of(site, mirror, configure, seed, queries):
    configure('[calendar]\ntimezone = "America/Los_Angeles"')
    history = Recorded(site, seed, 220)
    mirror.sync()
    dice, seen = random.Random(seed), set()
    with (
        closing(open_reader(str(mirror.path), Lens(), [].append)) as db,
        closing(open_reader(str(mirror.path), Lens(as_of="now"), [].append)) as past,
    ):
        for selection in selections(db, history.epics[0].key, queries):
            # Both ends fall on events, which is where an error of one tick would show.
            instants = history.instants[dice.randrange(10, 90) : dice.randrange(150, 220)]
            stamps = [times.stamp(instant) for instant in instants]
            states = [members(past, selection, stamp) for stamp in stamps]
            first, last = states[0], states[-1]
            diff = compare(db, selection, stamps[0], stamps[-1])
            expected = {
                "added": last - first,
                "removed": first - last,
                "came_and_went": set().union(*states) - first - last,
            }
            for change, keys in expected.items():
                rows = [row for row in diff.rows if row[1] == change]
                assert sorted(row[0] for row in rows) == sorted(keys), (selection, change)
                assert getattr(diff.totals, change) == len(keys)
                for key, _, _, _, _, at, *_ in rows:
                    before = times.stamp(times.parse(at) - timedelta(milliseconds=1))
                    sides = [key in members(past, selection, each) for each in (before, at)]
                    assert sides == [change != "added", change == "added"], (selection, key, at)
                    seen.add(change)
            assert (diff.totals.start, diff.totals.end) == (len(first), len(last))
    assert seen == set(expected)
