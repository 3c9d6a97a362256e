"""The issues that a report or a forecast is about.

Each name is checked against the mirror, so that a typing mistake is an error and not a zero.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.query.keys import find_issue, read_key

MAX_LISTED = 10

# Epics and sub-tasks would count the same work twice.
STANDARD_ISSUES = "i.hierarchy_level = 0"


class Parent(NamedTuple):
    """An epic, or another issue that has work under it."""

    key: str  # today's key
    summary: str | None  # None if only its children are in the mirror


class Selection(NamedTuple):
    """The standard issues that meet every one of the given limits."""

    projects: Sequence[str] = ()
    epics: Sequence[Parent] = ()

    def condition(self) -> str:
        """Return an SQL condition on `issues i`. Values are written out, as the report shows it."""
        conditions = [STANDARD_ISSUES]
        if self.projects:
            conditions.append(f"i.project_key IN {_sql_list(self.projects)}")
        if self.epics:
            conditions.append(f"i.epic_key IN {_sql_list(epic.key for epic in self.epics)}")
        return " AND ".join(conditions)

    def names(self) -> list[str]:
        """Name each limit, for a heading."""
        names = [", ".join(self.projects)] if self.projects else []
        return names + [f"{epic.key} {epic.summary or ''}".strip() for epic in self.epics]


def select(
    db: sqlite3.Connection, *, projects: Sequence[str] = (), epics: Sequence[str] = ()
) -> Selection:
    """Make a selection from keys as they were typed."""
    _check_projects(db, projects)
    return Selection(projects, list(dict.fromkeys(_find_epic(db, typed) for typed in epics)))


def check_epics_have_issues(db: sqlite3.Connection, selection: Selection) -> None:
    """Refuse an epic none of whose issues is in the selected projects."""
    for epic in selection.epics:
        query = f"""SELECT DISTINCT project_key FROM issues i
            WHERE {Selection(epics=[epic]).condition()} ORDER BY 1"""
        projects = [key for (key,) in db.execute(query)]
        if not projects:
            raise GadakError(f"{epic.key} has no issues in the mirror.")
        if selection.projects and set(projects).isdisjoint(selection.projects):
            raise GadakError(
                f"{epic.key} has no issues in {', '.join(selection.projects)}. They are in"
                f" {', '.join(projects)}, so change --project or leave it out."
            )


def sql_text(text: str) -> str:
    """Write text as an SQL literal."""
    return "'" + text.replace("'", "''") + "'"


def _sql_list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(sql_text, texts))})"


def _check_projects(db: sqlite3.Connection, keys: Sequence[str]) -> None:
    if not keys:
        return
    known = [key for (key,) in db.execute("SELECT DISTINCT project_key FROM issues ORDER BY 1")]
    for key in keys:
        if key not in known:
            advice = did_you_mean(key, known, _examples("Projects", known))
            raise GadakError(f"The mirror has no issues in project {key}. {advice}")


def _find_epic(db: sqlite3.Connection, typed: str) -> Parent:
    """Find an epic by any key that it has had. One outside the mirror is known by its children."""
    issue = find_issue(db, typed)
    key = issue.key if issue else read_key(typed).upper()
    query = """SELECT key FROM issues WHERE hierarchy_level = 1
        UNION SELECT epic_key FROM issues WHERE epic_key IS NOT NULL"""
    epics = [epic for (epic,) in db.execute(query)]
    if key in epics:
        [(summary,)] = db.execute("SELECT (SELECT summary FROM issues_full WHERE key = ?)", [key])
        return Parent(key, summary)
    if not issue:
        advice = did_you_mean(key, epics, _examples("Epics", epics))
        raise GadakError(f"The mirror has no epic {key}. {advice}")
    query = "SELECT issue_type, epic_key FROM issues WHERE item_id = ?"
    [(issue_type, its_epic)] = db.execute(query, [issue.id])
    advice = f"Did you mean its epic, {its_epic}?" if its_epic else _examples("Epics", epics)
    raise GadakError(f"{key} is not an epic: its type is {issue_type}. {advice}")


def _examples(plural: str, known: Sequence[str]) -> str:
    if not known:
        return f"The mirror has no {plural.lower()}. `gadak status` shows what is mirrored."
    return f"{plural} in this mirror include {', '.join(known[:MAX_LISTED])}."
