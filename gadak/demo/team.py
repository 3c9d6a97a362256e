"""One invented team with three projects: its sprints, its releases and the life of an issue."""

from collections import defaultdict
from datetime import date, datetime
from typing import Any

from gadak.demo.catalog import STORY_POINTS, FakeProject, FakeSprint, FakeUser, FakeVersion
from gadak.demo.script import END, NEVER, WORDS, Dice, Script, StorySubject, Ticket
from gadak.demo.site import FakeIssue, Site

SPRINT_DAYS = 10
RELEASE_DAYS = 30

# Chosen so that the story ends seven days into a sprint, and twelve days before a release.
_FIRST_SPRINT = 13.1
_FIRST_RELEASE = 12.9

SUPPORT = "SUP"  # works from a queue, without sprints, points or releases
MOMENT = 0.005  # of a working day: under three minutes

_PROJECTS = {
    "NMB": ("Nimbus Platform", "Engineering", "platform"),
    "APP": ("Nimbus Apps", "Engineering", "apps"),
    SUPPORT: ("Merchant Support", "Operations", "support"),
}
_POINTS = (1, 2, 2, 3, 3, 3, 5, 5, 8)
_NEXT_POINTS = {1: 2, 2: 3, 3: 5, 5: 8, 8: 13}
_PRIORITIES = ("High",) * 3 + ("Medium",) * 8 + ("Low",) * 3 + ("Lowest",)
_SEVERITIES = {"Highest": "Critical", "High": "Major", "Medium": "Minor"}
_HOUR = 3600


class Sprints:
    def __init__(
        self, site: Site, script: Script, dice: Dice, project: FakeProject, lead: FakeUser
    ) -> None:
        self._site, self._lead = site, lead
        self._members: defaultdict[FakeSprint, list[FakeIssue]] = defaultdict(list)
        board = site.board(project)
        self._all = [
            site.add_sprint(board, f"{project.key} Sprint {n + 1}", dice.pick(WORDS["goals"]))
            for n in range(self.running(END) + 2)
        ]
        for number, sprint in enumerate(self._all):
            script.cue(self.start(number), site.start_sprint, sprint)
            script.cue(self.start(number + 1) - 0.05, self._complete, number)

    @staticmethod
    def start(number: int) -> float:
        return _FIRST_SPRINT + number * SPRINT_DAYS

    @staticmethod
    def running(day: float) -> int:
        """Return the number of the first sprint that has not been completed by that day."""
        return max(int((day + 0.05 - _FIRST_SPRINT) // SPRINT_DAYS), 0)

    @staticmethod
    def upcoming(day: float) -> int:
        """Return the number of the first sprint that starts after that day."""
        return max(int((day - _FIRST_SPRINT) // SPRINT_DAYS) + 1, 0)

    def put(self, issue: FakeIssue, number: int | None, *, at: datetime) -> None:
        """Put the issue in a sprint, or with None take it out. Closed sprints stay, as in Jira."""
        sprints = [sprint for sprint in issue.sprints if sprint.state == "closed"]
        if number is not None and number < len(self._all):
            sprints.append(self._all[number])
            self._members[self._all[number]].append(issue)
        if sprints != issue.sprints:
            issue.edit(sprints=sprints, at=at, by=self._lead)

    def _complete(self, number: int, *, at: datetime) -> None:
        sprint = self._site.complete_sprint(self._all[number], at=at)
        for issue in self._members.pop(sprint, []):
            if sprint in issue.sprints and issue.status.category != "done":
                self.put(issue, number + 1, at=at)


class Releases:
    def __init__(
        self, site: Site, script: Script, project: FakeProject, major: int, lead: FakeUser
    ) -> None:
        self._site, self._project, self._lead = site, project, lead
        self._members: defaultdict[FakeVersion, list[FakeIssue]] = defaultdict(list)
        self._all = [site.version(project, f"{major}.{n}") for n in range(self._next(END) + 1)]
        for number, version in enumerate(self._all):
            day = _FIRST_RELEASE + number * RELEASE_DAYS
            version.start_date = script.instant(max(day - RELEASE_DAYS, 0)).date()
            version.release_date = script.instant(day).date()
            script.cue(day, self._release, number)

    def in_production(self, day: float) -> list[FakeVersion]:
        """Return a list of the last version released by that day, if there is one."""
        return self._all[: self._next(day)][-1:]

    def schedule(self, issue: FakeIssue, day: float, *, at: datetime) -> None:
        """Set the issue's fix version to the first release after that day."""
        self._put(issue, min(self._next(day), len(self._all) - 1), at)

    @staticmethod
    def _next(day: float) -> int:
        """Return the number of the first release after that day."""
        return int((day - _FIRST_RELEASE) // RELEASE_DAYS) + 1

    def _put(self, issue: FakeIssue, number: int, at: datetime) -> None:
        self._members[self._all[number]].append(issue)
        issue.edit(fix_versions=[self._all[number]], at=at, by=self._lead)

    def _release(self, number: int, *, at: datetime) -> None:
        version = self._site.release(self._project, self._all[number], at=at)
        for issue in self._members.pop(version, []):
            if issue.status.category != "done":
                self._put(issue, number + 1, at)


class Team:
    def __init__(self, site: Site, today: date, dice: Dice, suffix: str) -> None:
        self.site, self.dice, self.script = site, dice, Script(today)
        self.cue = self.script.cue
        self.projects = {
            key: site.project(key + suffix, f"{name} {suffix}".strip(), category=category)
            for key, (name, category, _) in _PROJECTS.items()
        }
        self._groups: dict[str, list[FakeUser]] = {}
        for name, group, share in WORDS["people"]:
            self._groups.setdefault(group, []).extend([site.user(name, groups=[group])] * share)
        self.lead, self.tester = self._groups["product"][0], self._groups["quality"][0]
        self._add_boards_and_filters(suffix)
        self._sprints = Sprints(site, self.script, dice, self.projects["NMB"], self.lead)
        self._releases = {
            key: Releases(site, self.script, self.projects[key], major, self.lead)
            for key, major in (("NMB", 2), ("APP", 5))
        }

    def _add_boards_and_filters(self, suffix: str) -> None:
        site = self.site
        support = site.board(self.projects[SUPPORT], "kanban")
        support.name = f"Support {suffix}".strip()
        support.sub_query = "fixVersion in unreleasedVersions() OR fixVersion is EMPTY"
        payments = site.board(self.projects["NMB"])
        payments.name, payments.estimation_field = f"Payments {suffix}".strip(), STORY_POINTS
        if not suffix:
            blockers = "priority in (Highest, High) AND resolution is EMPTY ORDER BY priority DESC"
            site.add_filter("Release blockers", blockers, favourite=True)
            site.add_filter("Open bugs", "type = Bug AND statusCategory != Done")

    def someone(self, project: str) -> FakeUser:
        return self.dice.pick(self._groups[_PROJECTS[project][2]])

    def _other_than(self, project: str, *taken: FakeUser) -> FakeUser:
        group = self._groups[_PROJECTS[project][2]]
        return self.dice.pick([user for user in group if user not in taken] or [self.lead])

    def ticket(self, subject: StorySubject, day: float) -> Ticket:
        project = subject.topic["project"]
        usual = self.tester if subject.type == "Bug" else self.lead
        reporter = usual if project != SUPPORT and self.dice.chance(0.6) else self.someone(project)
        return Ticket(subject, day, reporter, owner=self.someone(project))

    def create(self, ticket: Ticket, summary: str, *, project: str = "", **fields: Any) -> None:
        def action(*, at: datetime, **values: Any) -> None:
            home = self.projects[project or ticket.subject.topic["project"]]
            ticket.issue = self.site.create(home, summary, at=at, by=ticket.reporter, **values)

        self.cue(ticket.created, action, **fields)

    def move_to(self, ticket: Ticket, day: float, status: str, by: FakeUser | None = None) -> None:
        self.cue(day, FakeIssue.transition, ticket, status, by=by or ticket.owner)

    def say(self, ticket: Ticket, day: float, text: str, by: FakeUser | None = None) -> None:
        self.cue(day, FakeIssue.comment, ticket, ticket.subject.say(text), by=by or ticket.owner)

    def edit(self, ticket: Ticket, day: float, **fields: Any) -> None:
        self.cue(day, FakeIssue.edit, ticket, by=self.lead, **fields)

    def report(self, ticket: Ticket, *, urgent: bool = False, **fields: Any) -> None:
        """File the issue. Some bugs reach support first, and are moved within the hour."""
        dice, subject, day = self.dice, ticket.subject, ticket.created
        project = subject.topic["project"]
        priority = dice.pick(("Highest", "High") if urgent else _PRIORITIES)
        labels = [subject.topic["label"]] if dice.chance(0.6) else []
        labels += [dice.pick(WORDS["labels"])] if dice.chance(0.25) else []
        fields |= {"type": subject.type, "status": "Backlog", "priority": priority}
        fields |= {"description": subject.part(1), "labels": set(labels)}
        component = subject.topic.get("short_name", subject.topic["component"])
        placed: dict[str, Any] = {"components": [component]}
        if subject.type == "Bug":
            fields["severity"] = _SEVERITIES.get(priority, "Cosmetic")
            if project != SUPPORT:
                placed["affects_versions"] = self._releases[project].in_production(day)
                fields["steps_to_reproduce"] = self._steps(subject)
            if dice.chance(0.3):
                name, size = dice.pick(WORDS["attachments"]), int(dice.skewed(40_000, 1))
                self.cue(day + MOMENT, FakeIssue.attach, ticket, name, size, by=ticket.reporter)
        if project != SUPPORT and (subject.type != "Bug" or dice.chance(0.7)):
            ticket.points = dice.pick(_POINTS)
            placed["story_points"] = ticket.points
        if subject.type == "Bug" and project != SUPPORT and dice.chance(0.12):
            ticket.reporter = self.someone(SUPPORT)
            self.create(ticket, subject.part(0), project=SUPPORT, **fields)
            self.cue(day + 0.06, FakeIssue.move, ticket, self.projects[project], by=self.lead)
            self.say(ticket, day + 0.07, "More than one merchant has this. Moving it.", self.lead)
            self.edit(ticket, day + 0.08, **placed)
        else:
            self.create(ticket, subject.part(0), **fields, **placed)
            self._respond(ticket, urgent)

    def _respond(self, ticket: Ticket, urgent: bool) -> None:
        """Add the first comment by someone other than the reporter. Some issues never get one."""
        dice, project = self.dice, ticket.subject.topic["project"]
        if urgent or dice.chance(0.85 if project == SUPPORT else 0.55):
            kind = "alarms" if urgent else "receipts" if project == SUPPORT else "questions"
            wait = dice.skewed(0.1 if urgent else 0.2 if project == SUPPORT else 0.5, 0.9)
            by = self._other_than(project, ticket.reporter)
            self.say(ticket, ticket.created + wait, dice.pick(WORDS[kind]), by)

    def _steps(self, subject: StorySubject) -> str | None:
        steps = (
            f"1. On staging, open {subject.topic['component']} with a test merchant.\n"
            f"2. Run the usual flow for {subject.variant}.\n3. {subject.part(1)}"
        )
        return steps if self.dice.chance(0.6) else None

    def drop(self, ticket: Ticket, day: float, resolution: str, why: Any) -> None:
        ticket.finished = day
        self.cue(day - MOMENT, FakeIssue.comment, ticket, why, by=self.lead)
        self.cue(day, FakeIssue.transition, ticket, "Closed", resolution=resolution, by=self.lead)

    def deliver(self, ticket: Ticket, *, urgent: bool = False) -> None:
        self._plan(ticket, urgent)
        self._work(ticket)
        self._change_while_waiting(ticket)
        odds = 0.15 if ticket.subject.type == "Bug" else 0.06
        for relapse in range(3):
            if ticket.finished >= END or not self.dice.chance(0.3 if relapse else odds):
                break
            self._reopen(ticket, relapse)

    def _plan(self, ticket: Ticket, urgent: bool) -> None:
        dice, sprints, project = self.dice, self._sprints, ticket.subject.topic["project"]
        day = ticket.created + 0.1 + dice.skewed(0.2)
        ticket.started = day + dice.skewed(0.3 if urgent else 1)
        if project != SUPPORT:
            number = sprints.running(day)
            if not urgent:
                number = sprints.upcoming(day + 0.1 + dice.skewed(2, 1.1))
                day = max(day, sprints.start(number) - dice.between(0.1, 6))
                ticket.started = sprints.start(number) + dice.between(0.05, 6)
            self.cue(day, sprints.put, ticket, number)
            self.cue(day + MOMENT, self._releases[project].schedule, ticket, ticket.started + 1)
            if not urgent and dice.chance(0.08):
                # Squeezed out on the day it should have begun, and planned again.
                self.cue(ticket.started, sprints.put, ticket, None)
                self.cue(sprints.start(number + 1) - 0.5, sprints.put, ticket, number + 1)
                ticket.started = sprints.start(number + 1) + dice.between(0.05, 3)
        self.move_to(ticket, day + 2 * MOMENT, "To Do", self.lead)
        ticket.started = max(ticket.started, day + 6 * MOMENT)
        self._assign(ticket, day + 3 * MOMENT)

    def _assign(self, ticket: Ticket, day: float) -> None:
        """Assign the issue. Most go straight to their owner; a few are passed around first."""
        holders = [ticket.owner]
        for odds in (0.13, 0.35, 0.35):
            if self.lead in holders or not self.dice.chance(odds):
                break
            holders.insert(0, self._other_than(ticket.subject.topic["project"], *holders))
        for place, holder in enumerate(holders):
            when = day + (ticket.started - day) * place / len(holders)
            self.edit(ticket, when, assignee=holder)

    def _change_while_waiting(self, ticket: Ticket) -> None:
        """Now and then, raise the priority or set a due date before the work starts."""
        dice = self.dice
        day = dice.between(ticket.created + 0.1, ticket.started)
        if dice.chance(0.13):
            self.cue(day + MOMENT, self._escalate, ticket)
        if dice.chance(0.18):
            self._set_due_date(ticket, day + 2 * MOMENT)

    def _set_due_date(self, ticket: Ticket, day: float) -> None:
        """Set a due date, and usually postpone it when it comes and the work is not done."""
        due = ticket.started + self.dice.between(2, 8)
        for _ in range(4):
            self.edit(ticket, day, duedate=self.script.instant(due))
            if ticket.finished < due or self.dice.chance(0.25):
                return
            day, due = due, due + self.dice.between(2, 6)

    def _escalate(self, issue: FakeIssue, *, at: datetime) -> None:
        ranked = list(self.site.priorities)
        place = next(n for n, priority in enumerate(ranked) if priority is issue.priority)
        issue.edit(priority=ranked[abs(place - 1)], at=at, by=self.lead)

    def _work(self, ticket: Ticket) -> None:
        dice, subject, start = self.dice, ticket.subject, ticket.started
        length = dice.skewed(0.8 + 0.55 * (ticket.points or 1))
        self.move_to(ticket, start, "In Progress")
        if ticket.points and dice.chance(0.12):
            self.edit(ticket, start + length / 2, story_points=_NEXT_POINTS[ticket.points])
        if dice.chance(0.18):
            self._log_time(ticket, length)
        if END - 70 < start < END - 10 and dice.chance(0.13):
            self.say(ticket, start + length, dice.pick(WORDS["stalls"]))
            return
        day = ticket.reviewed = start + length
        if dice.chance(0.85):
            self.say(ticket, start + length * dice.between(0.2, 0.95), subject.part(2))
        if subject.topic["project"] != SUPPORT:
            day = self._review(ticket, day)
        if dice.chance(0.3):
            closing = "The merchant confirms that all is well."
            if subject.topic["project"] != SUPPORT:
                closing = dice.pick(WORDS["closings"])
            self.say(ticket, day - MOMENT, closing, self.tester)
        self.move_to(ticket, day, "Done")
        ticket.finished = day

    def _log_time(self, ticket: Ticket, length: float) -> None:
        estimate = 4 * _HOUR * (ticket.points or 1)
        self.cue(
            ticket.started, FakeIssue.edit, ticket, by=ticket.owner, original_estimate=estimate
        )
        for day in self.dice.spread(min(int(length) + 1, 4), 0, length):
            seconds = self.dice.pick((1, 2, 3, 4, 6, 8, 10)) * _HOUR // 2
            self.cue(ticket.started + day, FakeIssue.log_work, ticket, seconds, by=ticket.owner)

    def _review(self, ticket: Ticket, day: float) -> float:
        dice = self.dice
        self.move_to(ticket, day, "In Review")
        if dice.chance(0.15):
            day += dice.skewed(0.5)
            self.say(ticket, day, dice.pick(WORDS["reviews"]), self.tester)
            self.move_to(ticket, day + MOMENT, "In Progress")
            day += 2 * MOMENT + dice.skewed(0.8)
            self.move_to(ticket, day, "In Review")
        return day + 2 * MOMENT + dice.skewed(0.7, 0.9)

    def _reopen(self, ticket: Ticket, relapse: int) -> None:
        dice, subject = self.dice, ticket.subject
        day = ticket.finished + dice.skewed(3, 0.9)
        if day + MOMENT >= END:
            return
        in_sprints = subject.topic["project"] != SUPPORT
        if not in_sprints and (relapse or subject.type != "Bug"):
            reason = "The merchant wrote back: this is not settled yet."
        elif relapse:
            reason = dice.pick(WORDS["relapses"])
        else:
            reason = subject.part(3) if subject.type == "Bug" else dice.pick(WORDS["unfinished"])
        self.move_to(ticket, day, "Reopened", self.tester)
        self.say(ticket, day + MOMENT, reason, self.tester)
        if day > END - 90 and dice.chance(0.4):
            ticket.finished = NEVER
            return
        day += 2 * MOMENT + dice.skewed(1)
        self.move_to(ticket, day, "In Progress")
        if in_sprints:
            self.cue(day, self._sprints.put, ticket, self._sprints.running(day))
        day += dice.skewed(1.5)
        ticket.finished = self._review(ticket, day) if in_sprints else day
        self.move_to(ticket, ticket.finished, "Done")
