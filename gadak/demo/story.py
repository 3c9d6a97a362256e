"""Eighteen months at Nimbus, a payments company. The company and all its data are invented."""

from dataclasses import replace
from datetime import date
from itertools import islice, pairwise

from gadak.demo import extras
from gadak.demo.issue import Issue
from gadak.demo.script import END, NEVER, WORDS, Dice, Subject, Ticket, subjects
from gadak.demo.site import URL, Site, instant
from gadak.demo.team import MOMENT, SUPPORT, Team

SEED = 17  # one that gives the demo enough of everything: its tests say what that is
ISSUES_A_TEAM = 5000  # a larger site gets more teams, each with three projects

_EPIC_DAYS = 40  # over which an epic's children are filed


def build_site(today: date, *, issues: int = 471) -> Site:
    """Return the site at 00:00 UTC of `today`. The same arguments always give the same site."""
    site, dice, side_dice = Site(instant(today)), Dice(SEED), Dice(SEED + 1)
    extras.add_catalog_entries(site)
    for number, done in enumerate(range(0, issues, ISSUES_A_TEAM)):
        team = Team(site, today, dice, suffix=str(number + 1) if number else "")
        story = _Story(team)
        story.tell(min(issues - done, ISSUES_A_TEAM) - 1)  # the last one is the initiative
        extras.cue_flags_and_severities(team, story.work, side_dice)
        team.script.play()
        own_issues = list(islice(site.issues.values(), done, None))
        extras.add_initiative(team, own_issues)
        extras.add_slas(team, own_issues)
        extras.restrict_a_bug(own_issues)
    extras.add_ranks(site)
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

    def _ticket(self, subject: Subject, day: float) -> Ticket:
        self.count += 1
        return self.team.ticket(subject, day)

    def _epics(self, number: int) -> None:
        topics = self.dice.shuffled([pair for pair in self.topics if pair[0]["epics"]])
        for place, day in enumerate(self.dice.spread(number, 0, END - 8)):
            turn, which = divmod(place, len(topics))
            topic, stream = topics[which]
            title = topic["epics"][turn % len(topic["epics"])]
            epic = self._ticket(Subject(topic, "Epic", title, ""), day)
            about = f"{title}: the {topic['component']} work that we plan as one piece."
            self.team.create(epic, title, type="Epic", description=about, assignee=epic.owner)
            size, last = self.dice.pick((5, 6, 7, 8, 9)), min(day + _EPIC_DAYS, END - 1)
            days = self.dice.spread(size, day + 0.1, last)
            self._run_epic(epic, [self._child(epic, next(stream), day) for day in days])

    def _child(self, epic: Ticket, subject: Subject, day: float) -> Ticket:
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
            self.team.cue(day, Issue.link, clone, "Cloners", original, by=clone.reporter)

    def _duplicate(self, original: Ticket, day: float) -> None:
        copy, team = self._ticket(original.subject, day), self.team
        team.report(copy)
        day += 0.2 + self.dice.skewed(0.6)
        team.cue(day - MOMENT, Issue.link, copy, "Duplicate", original, by=team.lead)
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
                    team.cue(day, Issue.link, second, "Relates", first, by=second.owner)

    def _mention(self, other: Ticket, ticket: Ticket, day: float) -> None:
        text = self.dice.pick(("This is close to {}.", f"For background, see {URL}/browse/{{}}"))
        self.team.cue(day, Issue.comment, ticket, lambda: text.format(other().key), by=ticket.owner)

    def _block(self, blocker: Ticket, blocked: Ticket, day: float) -> None:
        cue, by = self.team.cue, blocked.owner
        cue(day, Issue.link, blocker, "Blocks", blocked, by=by)
        cue(
            day, Issue.comment, blocked, lambda: f"Cannot start until {blocker().key} is in.", by=by
        )

    def _chains_of_blockers(self, number: int) -> None:
        """Link rows of four issues that have not started, so that each blocks the next."""
        waiting = [t for t in self.work if t.started >= END and t.created < END - 2]
        for start in range(0, len(waiting) - 3, max(len(waiting) // number, 4))[:number]:
            for blocker, blocked in pairwise(waiting[start : start + 4]):
                filed = max(blocker.created, blocked.created)
                self._block(blocker, blocked, filed + self.dice.between(0.2, 1.5))
