"""Side plots of the demo: flags, changes of severity, an initiative, ranks, and support's SLAs.

They throw dice of their own, so the main story and its issue keys do not depend on them.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from gadak.demo.adf import Json
from gadak.demo.catalog import IssueType
from gadak.demo.issue import Issue
from gadak.demo.render import timestamp
from gadak.demo.script import END, OFFICE_SECONDS, WORDS, Dice, Ticket
from gadak.demo.site import Site
from gadak.demo.team import SUPPORT, Team

_SEVERITIES = ("Cosmetic", "Minor", "Major", "Critical")
_FIRST_RESPONSE, _RESOLUTION = "Time to first response", "Time to resolution"
_GOAL_HOURS = {_FIRST_RESPONSE: 4, _RESOLUTION: 54}
_EPICS_IN_INITIATIVE = 4


def add_catalog_entries(site: Site) -> None:
    site.types.add(IssueType("10005", "Initiative", level=2))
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
            team.cue(day, Issue.edit, ticket, by=ticket.owner, flagged="Impediment")
            if not stalled:
                cleared = day + length * dice.between(0.2, 0.55)
                team.cue(cleared, Issue.edit, ticket, by=ticket.owner, flagged=None)
        if ticket.subject.type == "Bug" and dice.chance(0.2):
            team.cue(day, _reassess, ticket, worse=dice.chance(0.7), team=team)


def _reassess(bug: Issue, *, worse: bool, team: Team, at: datetime) -> None:
    place = _SEVERITIES.index(bug.custom[bug.site.fields["Severity"].id].name)
    place += 1 if worse else -1
    if 0 <= place < len(_SEVERITIES):
        bug.edit(severity=_SEVERITIES[place], at=at, by=team.tester)


def add_initiative(team: Team, issues: Sequence[Issue]) -> None:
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


def restrict_a_bug(issues: Sequence[Issue]) -> None:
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


def add_slas(team: Team, issues: Sequence[Issue]) -> None:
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


def _open_stays(issue: Issue) -> list[tuple[datetime, datetime | None]]:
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
