"""Whatever happens to the site and to the syncs, one clean sync equals a fresh full one.

For a longer hunt: MODEL_EXAMPLES=500 pytest tests/sync/test_model.py --hypothesis-seed=N
"""

import json
import os
from itertools import count, product

import httpx
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.support.faults import break_issues
from tests.support.mirror import Mirror
from tests.support.site import Site, reorder

HUNT = int(os.environ.get("MODEL_EXAMPLES", 0))
SCOPE = ("--project", "DO", "--project", "IN")
# A mirror keeps each entry that it has ever seen, so these may have rows that a fresh one lacks.
ONLY_GROW = ("users", "versions", "history_fields")
# Those of a project whose last issue has gone stay until the daily run.
ONLY_GROW += ("boards", "board_columns", "filters")

picks = st.integers(0, 30)
projects = st.sampled_from(["DO", "IN"])
statuses = st.sampled_from(["10000", "3", "10001"])
texts = st.sampled_from(["refund", "see DO-1 and IN-2", "간편결제가 실패", "like OUT-1"])
edits = st.one_of(
    st.fixed_dictionaries({"summary": texts, "description": texts}),
    st.fixed_dictionaries({"labels": st.sets(st.sampled_from("ab"))}),
    st.fixed_dictionaries({"assignee": st.sampled_from([None, "Ana", "Bo"])}),
    st.fixed_dictionaries({"priority": st.sampled_from(["2", "4"])}),
    st.fixed_dictionaries({"fix_versions": st.sampled_from([None, "1.0", "2.0"])}),
)
FAULTS = {
    "503": lambda: httpx.Response(503),
    "429": lambda: httpx.Response(429, headers={"Retry-After": "0"}),
    "cut": lambda: httpx.Response(200, content=b'{"issues": [{"id"'),
    "401": lambda: httpx.Response(401),
    "timeout": lambda: throw(httpx.ReadTimeout("timed out")),
    "ctrl-c": lambda: throw(KeyboardInterrupt()),
}


SIDE_LISTS = ["/priority", "/status", "/issuetype", "/versions", "/board", "/issueLinkType"]


def throw(error):
    raise error


def comparable(mirror):
    """The tables, with the copies of status objects in `issues.raw` cut down to their ids.

    `raw` is the payload as fetched, and a renamed status is followed without fetching.
    """
    tables = mirror.dump()
    payloads = mirror.rows("select item_id, raw from issues order by item_id")
    tables["issue_payloads"] = [(item_id, without_status_names(raw)) for item_id, raw in payloads]
    return tables


def without_status_names(raw):
    payload = json.loads(raw, object_hook=lambda o: o["id"] if "statusCategory" in o else o)
    payload["fields"].pop("archiveddate", None)  # restoring an issue leaves `updated` alone
    return payload


class Model(RuleBasedStateMachine):
    def __init__(self, server, folder):
        super().__init__()
        self.server, self.site = server, server.site
        self.mirror, self.fresh = (Mirror(folder / name, server.url) for name in ("a.db", "b.db"))
        self.revealed = False
        # Projects and versions that no mirrored issue names wait for the daily run, so they are
        # there from the start.
        for project, version in product(["DO", "IN", "OUT"], ["1.0", "2.0"]):
            self.site.version(project, version)
        epic = self.site.create("DO", "epic", type="Epic")
        story = self.site.create("DO", "story", parent=epic)
        self.site.create("DO", "part", type="Sub-task", parent=story)
        self.site.create("IN", "other", parent=epic).link("Blocks", story).comment("see DO-2")
        self.site.board("DO", "kanban")
        self.site.advance(hours=13)
        self.mirror.sync(*SCOPE)

    def sync_and_check(self, *args, out_of_reach=(), exit_code=0):
        """Every issue that can be reached is up to date, and no archived one is lost."""
        before = set(self.mirror.column("select external_id from items"))
        result = self.mirror.try_sync(*SCOPE, *args)
        assert result.code == exit_code, result.err
        mirrored = dict(self.mirror.rows("select external_id, title from items"))
        for issue in filter(in_view, self.site.issues.values()):
            if issue.archived:
                assert issue.id in mirrored or issue.id not in before
            elif issue not in out_of_reach and not self.revealed:
                assert mirrored.get(issue.id) == issue.summary, issue

    def issues(self, pick, test=lambda issue: True):
        """One of the issues in the mirror's view, or none."""
        found = [i for i in self.site.issues.values() if in_view(i) and not i.archived and test(i)]
        return [found[pick % len(found)]] if found else []

    @rule(project=projects, text=texts, type=st.sampled_from(["Task", "Epic"]))
    def create(self, project, text, type):
        self.site.create(project, text, type=type)

    @rule(pick=picks)
    def create_sub_task(self, pick):
        for parent in self.issues(pick, lambda i: i.type.level == 0):
            self.site.create(parent.project, "part", type="Sub-task", parent=parent)

    @rule(pick=picks, fields=edits)
    def edit(self, pick, fields):
        for issue in self.issues(pick):
            issue.edit(**fields)

    @rule(pick=picks, status=statuses)
    def transition(self, pick, status):
        for issue in self.issues(pick):
            issue.transition(status)

    @rule(pick=picks, text=st.none() | texts)
    def comment(self, pick, text):
        for issue in self.issues(pick, lambda i: text or i.comments):
            issue.comment(text, by="Cy") if text else issue.delete_comment()

    @rule(pick=picks, other=picks, type=st.sampled_from(["Blocks", "Cloners"]))
    def link_or_unlink(self, pick, other, type):
        for near in self.issues(pick):
            for far in self.issues(other, lambda i, near=near: i is not near):
                linked = any(k.type.name == type and k in far.links for k in near.links)
                (near.unlink if linked else near.link)(type, far)

    @rule(pick=picks, other=picks)
    def reparent(self, pick, other):
        for child in self.issues(pick, lambda i: i.type.level < 1):
            for parent in self.issues(other, lambda i, c=child: i.type.level == c.type.level + 1):
                child.edit(parent=None if parent is child.parent else parent)

    @rule(pick=picks, project=st.sampled_from(["DO", "IN", "OUT"]))
    def move(self, pick, project):
        for issue in self.issues(pick, lambda i: i.type.level >= 0 and i.project.key != project):
            if not any(child.hidden for child in issue.children):
                issue.move(project)

    @rule(pick=picks)
    def delete(self, pick):
        for issue in self.issues(pick):
            issue.delete()

    @rule(pick=picks)
    def hide(self, pick):
        for issue in self.issues(pick):
            issue.hidden = True

    @rule()
    def reveal(self):
        # An epic does not list its children, so nothing says whose payloads now name it again.
        for issue in self.site.issues.values():
            if issue.hidden and issue.type.level < 1:
                issue.hidden, self.revealed = False, True

    @rule(pick=picks)
    def archive(self, pick):
        for issue in self.issues(pick):
            issue.archived = self.site.now

    @rule()
    def restore(self):
        for issue in self.site.issues.values():
            if issue.archived:
                issue.archived, self.revealed = None, True

    @rule(pick=picks, kind=st.sampled_from(["attachment", "worklog"]))
    def add_odd_record(self, pick, kind):
        for issue in self.issues(pick):
            if kind == "attachment":
                issue.attach("huge.bin", size=2**63)
            else:
                issue.log_work(60).worklogs[-1].seconds = 2**63

    @rule(pick=picks)
    def sync_while_a_project_is_lost(self, pick):
        lost = self.site.project("IN")
        # Epics do not list their children, so a child that is fetched meanwhile would lose its own.
        if any(i.parent and i.parent.project is lost for i in self.site.issues.values()):
            return
        for issue in self.issues(pick):
            issue.edit(summary="changed around the loss")
        lost.listed = False
        self.site.advance(days=1)
        self.sync_and_check(exit_code=1)
        lost.listed = True

    @rule(
        path=st.sampled_from(SIDE_LISTS),
        status=st.sampled_from([400, 401, 500]),
        full=st.booleans(),
    )
    def sync_while_a_list_fails(self, path, status, full):
        self.server.before = lambda r: r.url.path.endswith(path) and httpx.Response(status)
        self.sync_and_check(*(["--full"] if full else []))
        self.server.before = None

    @rule(pick=picks)
    def sync_while_an_issue_is_unreadable(self, pick):
        for issue in self.issues(pick):
            break_issues(self.server, [issue.edit(summary="unreadable for now")])
            self.sync_and_check(out_of_reach=[issue], exit_code=1)
            self.server.before = None

    @rule(status=statuses, name=st.sampled_from(["Open", "완료"]))
    def rename_status(self, status, name):
        self.site.statuses[status].name = name

    @rule(status=statuses, category=st.sampled_from(["new", "indeterminate", "done"]))
    def recategorise_status(self, status, category):
        self.site.statuses[status].category = category

    @rule(first=st.sampled_from(["2", "3", "4"]))
    def reorder_priorities(self, first):
        reorder(self.site.priorities, first)

    @rule(hours=st.sampled_from([2, 13]))
    def wait(self, hours):
        self.site.advance(hours=hours)

    @rule(pick=picks)
    def sync_while_search_lags(self, pick):
        self.server.lagging = {issue.edit(summary="late").id for issue in self.issues(pick)}
        self.mirror.sync(*SCOPE)
        self.server.lagging = set()

    @rule(cap=st.sampled_from([None, 2]))
    def sync(self, cap):
        self.server.page_cap = cap
        self.sync_and_check()

    @rule(
        fault=st.sampled_from(sorted(FAULTS)),
        after=st.integers(6, 16),
        lasting=st.sampled_from([1, 1000]),
        full=st.booleans(),
    )
    def sync_with_fault(self, fault, after, lasting, full):
        sent = count(-after)
        self.server.before = lambda _: FAULTS[fault]() if 0 <= next(sent) < lasting else None
        self.mirror.try_sync(*SCOPE, *(["--full"] if full else []))
        self.server.before = None

    def teardown(self):
        self.server.before = None
        self.restore()
        if self.revealed:
            # One old issue that appears as another goes leaves the count as it was.
            self.site.advance(days=1)
        self.mirror.sync(*SCOPE, "--allow-removal")
        self.fresh.sync(*SCOPE, "--full")
        ours, theirs = comparable(self.mirror), comparable(self.fresh)
        for table in ONLY_GROW:
            ours[table] = [row for row in ours[table] if row in theirs[table]]
        for table in theirs:
            assert ours[table] == theirs[table], [
                (table, side, row)
                for side, rows, others in (("ours", ours, theirs), ("fresh", theirs, ours))
                for row in rows[table]
                if row not in others[table]
            ]
        assert self.mirror.keys() == {i.key for i in self.site.issues.values() if in_view(i)}
        self.mirror.rows("insert into items_fts (items_fts, rank) values ('integrity-check', 1)")


def in_view(issue):
    return issue.visible and issue.project.key != "OUT"


def test_one_clean_sync_equals_a_fresh_full_one(server, router, tmp_path_factory):
    def start():
        router.reset()
        own = type(server)(Site(), token=server.token)
        router.route().mock(side_effect=own)
        return Model(own, tmp_path_factory.mktemp("model"))

    how = settings(
        max_examples=HUNT or 3,
        stateful_step_count=25,
        derandomize=not HUNT,
        phases=[Phase.generate],  # shrinking takes minutes, and 25 steps can be read as they are
    )
    run_state_machine_as_test(start, settings=how)


def test_a_walk_through_every_kind_of_isolation(server, tmp_path):
    """The few random runs above need not reach each of these rules."""
    model = Model(server, tmp_path)
    model.add_odd_record(1, "attachment")
    model.archive(2)
    model.sync_while_a_list_fails("/versions", 500, full=False)
    model.sync_while_a_project_is_lost(1)
    model.sync_while_an_issue_is_unreadable(0)
    model.sync_while_a_list_fails("/status", 401, full=True)
    assert model.mirror.value("select count(*) from archived_items") == 1
    model.teardown()
