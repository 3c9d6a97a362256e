"""The demo's sprints and releases, and what becomes of work that misses them."""

from collections import defaultdict
from datetime import datetime

from gadak.demo.catalog import Project, Sprint, User, Version
from gadak.demo.issue import Issue
from gadak.demo.script import END, WORDS, Dice, Script
from gadak.demo.site import Site

SPRINT_DAYS = 10
RELEASE_DAYS = 30

# Chosen so that the story ends seven days into a sprint, and twelve days before a release.
_FIRST_SPRINT = 13.1
_FIRST_RELEASE = 12.9


class Sprints:
    def __init__(
        self, site: Site, script: Script, dice: Dice, project: Project, lead: User
    ) -> None:
        self._site, self._lead = site, lead
        self._members: defaultdict[Sprint, list[Issue]] = defaultdict(list)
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

    def put(self, issue: Issue, number: int | None, *, at: datetime) -> None:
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
        self, site: Site, script: Script, project: Project, major: int, lead: User
    ) -> None:
        self._site, self._project, self._lead = site, project, lead
        self._members: defaultdict[Version, list[Issue]] = defaultdict(list)
        self._all = [site.version(project, f"{major}.{n}") for n in range(self._next(END) + 1)]
        for number, version in enumerate(self._all):
            day = _FIRST_RELEASE + number * RELEASE_DAYS
            version.start_date = script.instant(max(day - RELEASE_DAYS, 0)).date()
            version.release_date = script.instant(day).date()
            script.cue(day, self._release, number)

    def in_production(self, day: float) -> list[Version]:
        """Return a list of the last version released by that day, if there is one."""
        return self._all[: self._next(day)][-1:]

    def schedule(self, issue: Issue, day: float, *, at: datetime) -> None:
        """Set the issue's fix version to the first release after that day."""
        self._put(issue, min(self._next(day), len(self._all) - 1), at)

    @staticmethod
    def _next(day: float) -> int:
        """Return the number of the first release after that day."""
        return int((day - _FIRST_RELEASE) // RELEASE_DAYS) + 1

    def _put(self, issue: Issue, number: int, at: datetime) -> None:
        self._members[self._all[number]].append(issue)
        issue.edit(fix_versions=[self._all[number]], at=at, by=self._lead)

    def _release(self, number: int, *, at: datetime) -> None:
        version = self._site.release(self._project, self._all[number], at=at)
        for issue in self._members.pop(version, []):
            if issue.status.category != "done":
                self._put(issue, number + 1, at)
