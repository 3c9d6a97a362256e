"""A small site whose every issue is there for some rule of JQL."""

import shutil

import pytest

from gadak.demo.catalog import FakeIssueType
from tests.support.mirror import Mirror

_SYNCED = {}  # the mirror's file, by dialect


def fill(site):
    site.now = site.now.replace(month=3)
    site.project("NMB", "Nimbus", category="Engineering")
    site.project("OPS", "Operations")
    site.user("Ana Lima", login="ana", groups=["developers"])
    site.user("Bo Kim", login="bo", groups=["support"])
    site.add_field("Platforms", "checkboxes")
    site.add_field("Tester", "user")
    site.add_field("Launch", "date")
    site.add_field("Customer", "text")
    namesakes = [site.add_field("Area", kind).id for kind in ("select", "select", "number")]
    for name in ("2.0", "1.0", "3.0"):  # the site's order is not that of the names
        site.version("NMB", name)
    site.types.add(FakeIssueType("10900", "Initiative", level=2))

    def create(summary, day, project="NMB", **fields):
        return site.create(project, summary, at=f"2026-03-{day}", **fields)

    epic = create("Checkout", "01T20:00", type="Epic", epic_name="Checkout")  # NMB-1
    story = create(  # NMB-2
        "Customize the full screen view",
        "02T08:00",  # midnight in the account's zone
        by="Ana Lima",
        type="Story",
        parent=epic,
        assignee="Ana Lima",
        priority="High",
        labels=["api", "Ärger"],
        components="API",
        fix_versions="2.0",
        sprints="One",
        story_points=5,
        original_estimate=8 * 3600,
        duedate="2026-03-10",
        description="Authentication fails for José",
        platforms=["iOS", "Web"],
        **{namesakes[0]: "Billing"},
    )
    bug = create(  # NMB-3
        "Screen is full of customized errors",
        "02T20:00",
        type="Bug",
        assignee=site.me,
        priority="Low",
        labels="spike",
        fix_versions=["1.0"],
        affects_versions="2.0",
        severity="Major",
        tester="Bo Kim",
        launch="2026-04-01",
        customer="Acme Rockets",
        original_estimate=0,
        **{namesakes[1]: "Billing", namesakes[2]: 7},
    )
    create("간편결제가 실패함", "03T20:00", type="Sub-task", parent=story, priority=None)  # NMB-4
    task = create("Rotate keys", "04T20:00", "OPS", components="API", fix_versions="1.0")  # OPS-1
    create("Moved here", "04T21:00").move("OPS", at="2026-03-09T20:00")  # NMB-5, then OPS-2

    site.start_sprint("One", at="2026-03-03T00:00")
    story.transition("In Progress", at="2026-03-03T20:00", by="Ana Lima")
    story.comment("The retry loop hangs", at="2026-03-03T21:00", by="Bo Kim")
    story.comment("A timeout, [~admin] says", at="2026-03-03T22:00", by="Ana Lima")
    story.log_work(2 * 3600, at="2026-03-04T20:00", by="Ana Lima")
    story.log_work(2 * 3600, at="2026-03-05T20:00", by="Bo Kim")
    bug.link("Blocks", story, at="2026-03-05T21:00").attach("Trace.LOG", at="2026-03-05T22:00")
    story.link("Blocks", task, at="2026-03-06T20:00")
    bug.transition("In Review", at="2026-03-06T21:00").transition("Done", at="2026-03-06T21:00")
    task.transition("Closed", resolution="Duplicate", at="2026-03-07T20:00", by="Bo Kim")
    site.release("NMB", "2.0", at="2026-03-07T21:00")
    site.complete_sprint("One", at="2026-03-08T20:00")
    story.edit(sprints=["One", "Two"], summary="Customize the full screen", at="2026-03-08T20:00")
    site.start_sprint("Two", at="2026-03-08T21:00")
    site.sprint("NMB", "Three")
    site.statuses["In Progress"].name = "Doing"
    site.add_filter("Bugs", "type = Bug ORDER BY created", favourite=True)
    site.add_filter("Ana's", "assignee = ana OR assignee = 'Ana Lima'", favourite=True)


class JqlMirror(Mirror):
    def jql(self, query, *options):
        return self.run("jql", query, *options)

    def found(self, query, *options):
        """The keys in the order given, between spaces. `NMB-` is left out, to keep tables short."""
        result = self.jql(query, "--columns=key", "--no-header", *options)
        assert result.code == 0, result.err
        return " ".join(result.lines).replace("NMB-", "")

    def matches(self, query, *options):
        return " ".join(sorted(self.found(query, *options).split()))

    def refusal(self, query, *options):
        result = self.jql(query, *options)
        assert (result.code, result.out) == (1, "")
        return result.err


@pytest.fixture
def dialect(request):
    return getattr(request, "param", "cloud")


@pytest.fixture
def team(request, dialect, tmp_path, tmp_path_factory, configure):
    """A mirror of the site that `fill` makes. It is synced once, and copied for each test."""
    if dialect not in _SYNCED:
        configure("[export]\ngroups = true")
        fill(request.getfixturevalue("site"))
        mirror = Mirror(
            tmp_path_factory.mktemp("jql") / "team.db", request.getfixturevalue("server").url
        )
        mirror.sync()
        _SYNCED[dialect] = mirror.path
    return JqlMirror(shutil.copy(_SYNCED[dialect], tmp_path))
