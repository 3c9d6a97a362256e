"""Random histories, played on the fake site and written down as plain snapshots."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/Los_Angeles")  # its clocks change on 8 March 2026
START = datetime(2026, 2, 9, tzinfo=ZONE).astimezone(UTC)
CATEGORIES = {
    "To Do": "new",
    "Backlog": "new",
    "In Progress": "inprogress",
    "In Review": "inprogress",
    "Done": "done",
    "Closed": "done",
}
PEOPLE = ["Ana", "Bo", "Cy"]


@dataclass(eq=False)
class Work:
    key: str  # today's
    snapshots: list = field(default_factory=list)  # of (time, values)
    worklogs: list = field(default_factory=list)  # of (time, author, hours)
    comments: list = field(default_factory=list)  # of (time, author)

    @property
    def created(self):
        return self.snapshots[0][0]

    def at(self, time):
        """Its values at a time, or None before it was created."""
        return next((values for at, values in reversed(self.snapshots) if at <= time), None)

    def note(self, time, **changes):
        before = self.snapshots[-1][1] if self.snapshots else {}
        self.snapshots.append((time, before | changes))


@dataclass
class Sprint:
    name: str
    start: datetime
    close: datetime | None = None
    left: set = field(default_factory=set)  # the work that was taken out of it


class History:
    def __init__(self, site, seed, actions=400):
        self.site, self.dice = site, random.Random(seed)
        self.work, self.sprints, self.now = {}, [], START
        site.add_field("Flagged", "checkboxes")
        site.add_field("Severity", "select")
        site.board("NMB").estimation_field = site.fields["Story Points"].id
        self.epics = [self.create(type="Epic") for _ in range(2)]
        self.coming = site.sprint("NMB", "Sprint 1").name
        for count in range(actions):
            self.tick()
            if count % 60 == 20:
                self.next_sprint()
            elif count < 8 or self.dice.random() < 0.08:
                self.create()
            else:
                issue = self.dice.choice(list(self.work)[len(self.epics) :])
                actions = [self.move] * 5 + [self.edit] * 3 + [self.plan] * 2 + [self.write] * 2
                self.dice.choice([*actions, self.block, self.rehome])(issue, self.work[issue])
        self.tick()
        site.now = self.now

    def tick(self):
        """Move on by some hours, and often to the very start of a day."""
        if self.dice.random() < 0.08:
            tomorrow = self.now.astimezone(ZONE).date() + timedelta(days=1)
            self.now = datetime(*tomorrow.timetuple()[:3], tzinfo=ZONE).astimezone(UTC)
        else:
            self.now += timedelta(minutes=self.dice.randint(1, 420))

    def create(self, type=None):
        pick = self.dice.choice
        parents = [issue for issue in self.work if issue.type.level == 0]
        type = type or pick(["Task", "Bug", "Bug", "Story"] + ["Sub-task"] * bool(parents))
        parent = pick(parents) if type == "Sub-task" else None
        project = parent.project.key if parent else pick(["NMB", "NMB", "APP"])
        values = {"type": type, "assignee": pick([None, *PEOPLE]), "components": ["API"]}
        values |= {
            "story_points": pick([None, 1, 2.5]),
            "status": pick(["To Do"] * 5 + ["In Review"]),
        }
        reporter = pick(PEOPLE)
        issue = self.site.create(project, "Work", at=self.now, by=reporter, parent=parent, **values)
        self.work[issue] = Work(issue.key)
        values |= dict.fromkeys(["severity", "resolution", "epic", "sprint", "flagged"])
        values |= {"project": project, "reporter": reporter, "blockers": ()}
        self.work[issue].note(self.now, **values, parent=self.work.get(parent))
        return issue

    def move(self, issue, work):
        before = work.at(self.now)
        status = self.dice.choice([name for name in CATEGORIES if name != before["status"]])
        resolution = self.dice.choice(["Done", "Done", "Done", "Duplicate"])
        issue.transition(status, resolution=resolution, at=self.now)
        is_done = CATEGORIES[status] == "done"
        resolution = (before["resolution"] or resolution) if is_done else None
        work.note(self.now, status=status, resolution=resolution)

    def edit(self, issue, work):
        choices = {
            "assignee": [None, *PEOPLE],
            "components": [[], ["API"], ["Ledger"], ["API", "Ledger"], ["Ledger", "UI"]],
            "story_points": [None, 1, 2.5, 8],
            "severity": [None, "Major", "Minor"],
            "flagged": [None, "Impediment"],
            "type": ["Task", "Bug"] if issue.type.level == 0 else ["Sub-task"],
        }
        name = self.dice.choice(list(choices))
        value = self.dice.choice(choices[name])
        issue.edit(at=self.now, **{name: value})
        work.note(self.now, **{name: value})

    def rehome(self, issue, work):
        if issue.type.level != 0:
            return
        if self.dice.random() < 0.3 and not issue.children and not issue.sprints:
            project = "APP" if issue.project.key == "NMB" else "NMB"
            work.key = issue.move(project, at=self.now).key
            work.note(self.now, project=project, components=[])
        else:
            epic = self.dice.choice([None, *self.epics])
            issue.edit(parent=epic, at=self.now)
            work.note(self.now, epic=epic and epic.key)

    def block(self, issue, work):
        blockers = work.at(self.now)["blockers"]
        other = self.dice.choice(list(self.work)[len(self.epics) :])
        if self.work[other] in blockers:
            issue.unlink("Blocks", other, at=self.now)
            work.note(self.now, blockers=tuple(b for b in blockers if b is not self.work[other]))
        elif other is not issue and work not in self.work[other].at(self.now)["blockers"]:
            other.link("Blocks", issue, at=self.now)
            work.note(self.now, blockers=(*blockers, self.work[other]))

    def write(self, issue, work):
        author = self.dice.choice(PEOPLE)
        if self.dice.random() < 0.5:
            issue.comment("A note", at=self.now, by=author)
            work.comments.append((self.now, author))
        else:
            issue.log_work(5400, at=self.now, by=author)
            work.worklogs.append((self.now, author, 1.5))

    def plan(self, issue, work):
        """Put work into a sprint, or take it out of the running one for good."""
        if issue.type.level != 0:
            return
        running = self.sprints[-1] if self.sprints else None
        closed = [sprint for sprint in issue.sprints if sprint.state == "closed"]
        if running and work.at(self.now)["sprint"] == running.name:
            running.left.add(work)
            name = None
        else:
            may_join = running and work not in running.left and self.dice.random() < 0.5
            name = running.name if may_join else self.coming
        issue.edit(sprints=[*closed, *[name] * bool(name)], at=self.now)
        work.note(self.now, sprint=name)

    def next_sprint(self):
        if self.sprints:
            self.site.complete_sprint(self.sprints[-1].name, at=self.now)
            self.sprints[-1].close = self.now
            self.tick()
        self.site.start_sprint(self.coming, at=self.now)
        self.sprints.append(Sprint(self.coming, self.now))
        self.coming = self.site.sprint("NMB", f"Sprint {len(self.sprints) + 1}").name
