"""Eighteen months at Nimbus, a payments company. The company and all its people are invented.

They throw dice of their own, so the main story and its issue keys do not depend on them.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice, pairwise

from gadak.demo.adf import Json
from gadak.demo.catalog import FakeIssueType
from gadak.demo.render import timestamp
from gadak.demo.script import (
    END,
    NEVER,
    OFFICE_SECONDS,
    WORDS,
    Dice,
    StorySubject,
    Ticket,
    subjects,
)
from gadak.demo.site import URL, FakeIssue, Site, instant
from gadak.demo.team import MOMENT, SUPPORT, Team

_SEVERITIES = ("Cosmetic", "Minor", "Major", "Critical")
_FIRST_RESPONSE, _RESOLUTION = "Time to first response", "Time to resolution"
_GOAL_HOURS = {_FIRST_RESPONSE: 4, _RESOLUTION: 54}
_EPICS_IN_INITIATIVE = 4

SEED = 17  # one that gives the demo enough of everything: its tests say what that is
ISSUES_A_TEAM = 5000  # a larger site gets more teams, each with three projects

_EPIC_DAYS = 40  # over which an epic's children are filed


def add_catalog_entries(site: Site) -> None:
    site.types.add(FakeIssueType("10005", "Initiative", level=2))
    site.add_field("Flagged", "checkboxes")
    for name in _GOAL_HOURS:
        site.add_field(name, "sla")
    site.add_field("Rank", "rank")


def cue_flags_and_severities(team: Team, work: Sequence[Ticket], dice: Dice) -> None:
    for ticket in work:
        if ticket.started >= END:
            continue
        stalled = ticket.reviewed >= END
        length = min(ticket.reviewed, END) - ticket.started
        day = ticket.started + length * dice.between(0.1, 0.4)
        if dice.chance(0.4 if stalled else 0.08):
            team.cue(day, FakeIssue.edit, ticket, by=ticket.owner, flagged="Impediment")
            if not stalled:
                cleared = day + length * dice.between(0.2, 0.55)
                team.cue(cleared, FakeIssue.edit, ticket, by=ticket.owner, flagged=None)
        if ticket.subject.type == "Bug" and dice.chance(0.2):
            team.cue(day, _reassess, ticket, worse=dice.chance(0.7), team=team)


def _reassess(bug: FakeIssue, *, worse: bool, team: Team, at: datetime) -> None:
    place = _SEVERITIES.index(bug.custom[bug.site.fields["Severity"].id].name)
    place += 1 if worse else -1
    if 0 <= place < len(_SEVERITIES):
        bug.edit(severity=_SEVERITIES[place], at=at, by=team.tester)


def add_initiative(team: Team, issues: Sequence[FakeIssue]) -> None:
    """Gather the platform's latest epics under an initiative, once the script has been played."""
    site, project = team.site, team.projects["NMB"]
    epics = [i for i in issues if i.project is project and i.type.level == 1]
    epics = epics[-_EPICS_IN_INITIATIVE:]
    begun = epics[0].created if epics else team.script.instant(0)
    initiative = site.create(
        project,
        WORDS["initiative"]["title"],
        description=WORDS["initiative"]["about"],
        type="Initiative",
        assignee=team.lead,
        at=begun,
        by=team.lead,
    )
    initiative.transition("In Progress", at=begun + timedelta(minutes=5), by=team.lead)
    for epic in epics:
        epic.assign({"parent": initiative})  # as if each was created under it


def restrict_a_bug(issues: Sequence[FakeIssue]) -> None:
    """Give the latest bug that has logged work a security level, and restrict its last worklog."""
    for bug in [i for i in issues if i.type.name == "Bug" and i.worklogs][-1:]:
        bug.assign({"security": "Staff only"})  # as if it was created so
        bug.worklogs[-1].role = "Developers"


def add_ranks(site: Site) -> None:
    """Order the backlog by priority, and then by age."""
    places = {priority.id: place for place, priority in enumerate(site.priorities)}
    backlog = sorted(
        site.issues.values(),
        key=lambda issue: (places[issue.priority.id] if issue.priority else 0, issue.created),
    )
    field = site.fields["Rank"]
    for place, issue in enumerate(backlog):
        issue.custom[field.id] = f"0|i{place:05x}:"


def add_slas(team: Team, issues: Sequence[FakeIssue]) -> None:
    """Work out the SLAs of support's issues from their lives, once the script has been played."""
    site = team.site
    for issue in issues:
        if issue.project is not team.projects[SUPPORT]:
            continue
        stays = _open_stays(issue)
        answers = [c.created for c in issue.comments if c.author is not issue.reporter]
        answered = min(filter(None, [*answers, stays[0][1]]), default=None)
        cycles_by_name = {_FIRST_RESPONSE: [(issue.created, answered)], _RESOLUTION: stays}
        for name, cycles in cycles_by_name.items():
            issue.custom[site.fields[name].id] = _sla(team, name, cycles)


def _open_stays(issue: FakeIssue) -> list[tuple[datetime, datetime | None]]:
    """Return the stretches in which the issue had no resolution."""
    stays: list[tuple[datetime, datetime | None]] = [(issue.created, None)]
    for entry in issue.history:
        for change in entry.changes:
            if change.field_id == "resolution" and change.new.id:
                stays[-1] = (stays[-1][0], entry.at)
            elif change.field_id == "resolution":
                stays.append((entry.at, None))
    return stays


def _sla(team: Team, name: str, cycles: Sequence[tuple[datetime, datetime | None]]) -> Json:
    script, goal = team.script, _GOAL_HOURS[name] * 3600
    completed: list[Json] = []
    value: Json = {"name": name, "completedCycles": completed}
    for start, stop in cycles:
        first_day = script.day_of(start)
        elapsed = round(((script.day_of(stop) if stop else END) - first_day) * OFFICE_SECONDS)
        cycle = {
            "startTime": _time(start),
            "breachTime": _time(script.instant(first_day + goal / OFFICE_SECONDS)),
            "breached": elapsed > goal,
            "goalDuration": {"millis": goal * 1000},
            "elapsedTime": {"millis": elapsed * 1000},
            "remainingTime": {"millis": (goal - elapsed) * 1000},
        }
        if stop:
            completed.append({**cycle, "stopTime": _time(stop)})
        else:
            value["ongoingCycle"] = {**cycle, "paused": False}
    return value


def _time(moment: datetime) -> Json:
    return {"jira": timestamp(moment), "epochMillis": int(moment.timestamp()) * 1000}


def build_site(today: date, *, issues: int = 471) -> Site:
    """Return the site at 00:00 UTC of `today`. The same arguments always give the same site."""
    site, dice, side_dice = Site(instant(today)), Dice(SEED), Dice(SEED + 1)
    add_catalog_entries(site)
    for number, done in enumerate(range(0, issues, ISSUES_A_TEAM)):
        team = Team(site, today, dice, suffix=str(number + 1) if number else "")
        story = _Story(team)
        story.tell(min(issues - done, ISSUES_A_TEAM) - 1)  # the last one is the initiative
        cue_flags_and_severities(team, story.work, side_dice)
        team.script.play()
        own_issues = list(islice(site.issues.values(), done, None))
        add_initiative(team, own_issues)
        add_slas(team, own_issues)
        restrict_a_bug(own_issues)
    add_ranks(site)
    site.me = site.user(WORDS["people"][0][0])  # so that `gadak recipe mine` finds some work
    return site


class _Story:
    def __init__(self, team: Team) -> None:
        self.team, self.dice = team, team.dice
        self.topics = [(topic, subjects(topic, team.dice)) for topic in WORDS["topics"]]
        self.work: list[Ticket] = []  # stories, tasks and bugs that someone means to do
        self.count = 0

    def tell(self, issues: int) -> None:
        self._epics(issues // 25)
        self._work_outside_epics(issues // 2)
        self._clones_and_duplicates(issues // 20)
        self._subtasks(issues // 10)
        self._urgent_bugs(min(issues // 150, 3))
        self._work_outside_epics(issues - self.count)
        self.work.sort(key=lambda ticket: (ticket.subject.topic["component"], ticket.created))
        self._link_related_work()
        self._chains_of_blockers(max(issues // 160, 1))

    def _ticket(self, subject: StorySubject, day: float) -> Ticket:
        self.count += 1
        return self.team.ticket(subject, day)

    def _epics(self, number: int) -> None:
        topics = self.dice.shuffled([pair for pair in self.topics if pair[0]["epics"]])
        for place, day in enumerate(self.dice.spread(number, 0, END - 8)):
            turn, which = divmod(place, len(topics))
            topic, stream = topics[which]
            title = topic["epics"][turn % len(topic["epics"])]
            epic = self._ticket(StorySubject(topic, "Epic", title, ""), day)
            about = f"{title}: the {topic['component']} work that we plan as one piece."
            self.team.create(epic, title, type="Epic", description=about, assignee=epic.owner)
            size, last = self.dice.pick((5, 6, 7, 8, 9)), min(day + _EPIC_DAYS, END - 1)
            days = self.dice.spread(size, day + 0.1, last)
            self._run_epic(epic, [self._child(epic, next(stream), day) for day in days])

    def _child(self, epic: Ticket, subject: StorySubject, day: float) -> Ticket:
        child = self._ticket(subject, day)
        if self.dice.chance(0.85):
            self.team.report(child, parent=epic)
        else:
            self.team.report(child)
            self.team.edit(child, day + 0.1, parent=epic)
        if not (day > END - _EPIC_DAYS and self.dice.chance(0.3)):
            self.team.deliver(child)
        self.work.append(child)
        return child

    def _run_epic(self, epic: Ticket, children: list[Ticket]) -> None:
        self.team.move_to(epic, min(child.started for child in children) + MOMENT, "In Progress")
        last = max(child.finished for child in children)
        self.team.move_to(epic, last + self.dice.skewed(1), "Done")

    def _work_outside_epics(self, number: int) -> None:
        # Support has no epics, so it gets more than its share of what is outside them.
        subject_streams = [
            stream for topic, stream in self.topics for _ in range(1 if topic["epics"] else 2)
        ]
        for day in self.dice.spread(number, 0, END - 0.2):
            self._report_and_handle(self._ticket(next(self.dice.pick(subject_streams)), day))

    def _urgent_bugs(self, number: int) -> None:
        """Add bugs that break into the sprint that is running when the story ends."""
        subject_streams = [stream for topic, stream in self.topics if topic["project"] != SUPPORT]
        for day in self.dice.spread(number, END - 6, END - 1.5):
            bug = next(
                subject for subject in self.dice.pick(subject_streams) if subject.type == "Bug"
            )
            ticket = self._ticket(bug, day)
            self.team.report(ticket, urgent=True)
            self.team.deliver(ticket, urgent=True)
            self.work.append(ticket)

    def _report_and_handle(self, ticket: Ticket) -> None:
        dice, bug = self.dice, ticket.subject.type == "Bug"
        urgent = bug and dice.chance(0.4)
        self.team.report(ticket, urgent=urgent)
        if not urgent and dice.chance(0.07):
            resolution, why = ("Won't Do", "Nobody has asked for this since. Closing.")
            if bug:
                resolution, why = ("Cannot Reproduce", "No trace of it in the logs. Closing.")
            self.team.drop(ticket, ticket.created + 1 + dice.skewed(15), resolution, why)
            return
        shelved = ticket.subject.topic["project"] != SUPPORT and dice.chance(0.1)
        if urgent or not shelved:
            self.team.deliver(ticket, urgent=urgent)
        self.work.append(ticket)

    def _clones_and_duplicates(self, number: int) -> None:
        """Add clones for another variant of the same work, and bugs that were reported twice."""
        early = [ticket for ticket in self.work if ticket.created < END - 10]
        for original in self.dice.shuffled(early)[:number]:
            subject, day = original.subject, original.created + self.dice.between(0.5, 8)
            if subject.type == "Bug" and day < original.finished:
                self._duplicate(original, day)
                continue
            others = [name for name in subject.topic["variants"] if name != subject.variant]
            clone = self._ticket(replace(subject, variant=self.dice.pick(others)), day)
            self._report_and_handle(clone)
            self.team.cue(day, FakeIssue.link, clone, "Cloners", original, by=clone.reporter)

    def _duplicate(self, original: Ticket, day: float) -> None:
        copy, team = self._ticket(original.subject, day), self.team
        team.report(copy)
        day += 0.2 + self.dice.skewed(0.6)
        team.cue(day - MOMENT, FakeIssue.link, copy, "Duplicate", original, by=team.lead)
        team.drop(copy, day, "Duplicate", lambda: f"Already tracked in {original().key}.")

    def _subtasks(self, number: int) -> None:
        large = [t for t in self.work if (t.points or 0) >= 3 and t.started < END]
        goal = self.count + number
        for parent in self.dice.shuffled([t for t in large if t.subject.type == "Story"]):
            steps = self.dice.shuffled(WORDS["subtasks"])[: min(3, goal - self.count)]
            stalled = parent.reviewed == NEVER
            length = 2 if stalled else parent.reviewed - parent.started
            for place, step in enumerate(steps):
                ticket = self._ticket(parent.subject, parent.started)
                ticket.reporter = parent.owner
                title = f"{step}: {parent.subject.part(0)}"
                self.team.create(
                    ticket, title, type="Sub-task", parent=parent, assignee=ticket.owner
                )
                if not (stalled and place):
                    self.team.move_to(
                        ticket, parent.started + length * (place + 0.1) / 3, "In Progress"
                    )
                    self.team.move_to(ticket, parent.started + length * (place + 0.9) / 3, "Done")

    def _link_related_work(self) -> None:
        """Have some issues block or mention the one filed just before them in their component."""
        dice, team = self.dice, self.team
        for first, second in pairwise(self.work):
            if first.subject.topic is not second.subject.topic:
                continue
            day = second.created + 0.1
            if day < first.finished < min(second.started, END) and dice.chance(0.4):
                self._block(first, second, day)
            elif dice.chance(0.14):
                self._mention(first, second, day)
                if dice.chance(0.4):
                    team.cue(day, FakeIssue.link, second, "Relates", first, by=second.owner)

    def _mention(self, other: Ticket, ticket: Ticket, day: float) -> None:
        text = self.dice.pick(("This is close to {}.", f"For background, see {URL}/browse/{{}}"))
        self.team.cue(
            day, FakeIssue.comment, ticket, lambda: text.format(other().key), by=ticket.owner
        )

    def _block(self, blocker: Ticket, blocked: Ticket, day: float) -> None:
        cue, by = self.team.cue, blocked.owner
        cue(day, FakeIssue.link, blocker, "Blocks", blocked, by=by)
        cue(
            day,
            FakeIssue.comment,
            blocked,
            lambda: f"Cannot start until {blocker().key} is in.",
            by=by,
        )

    def _chains_of_blockers(self, number: int) -> None:
        """Link rows of four issues that have not started, so that each blocks the next."""
        waiting = [t for t in self.work if t.started >= END and t.created < END - 2]
        for start in range(0, len(waiting) - 3, max(len(waiting) // number, 4))[:number]:
            for blocker, blocked in pairwise(waiting[start : start + 4]):
                filed = max(blocker.created, blocked.created)
                self._block(blocker, blocked, filed + self.dice.between(0.2, 1.5))
