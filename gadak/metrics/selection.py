"""The issues that a report or a forecast is about.

Each name is checked against the whole mirror, so that a typing mistake is an error and not a zero.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.query.keys import find_issue, read_key, why_unknown

MAX_LISTED = 10

# Epics and sub-tasks would count the same work twice.
STANDARD_ISSUES = "i.hierarchy_level = 0"


class Parent(NamedTuple):
    """An epic, or another issue that has work under it."""

    key: str  # today's
    summary: str | None  # None if only its children are in the mirror
    earlier_keys: tuple[str, ...] = ()  # under `--as-of`, its children may know it by one of these


class FixVersion(NamedTuple):
    id: str
    name: str
    project_key: str | None
    release_date: str | None


class Selection(NamedTuple):
    """The standard issues that meet every one of the given limits."""

    projects: Sequence[str] = ()
    epics: Sequence[Parent] = ()
    under: Parent | None = None  # at any depth
    version: FixVersion | None = None  # the fix version

    def condition(self) -> str:
        """Return an SQL condition on `issues i`. Values are written out, as the report shows it."""
        conditions = [STANDARD_ISSUES]
        if self.projects:
            conditions.append(f"i.project_key IN {_sql_list(self.projects)}")
        if self.epics:
            conditions.append(f"i.epic_key IN {_keys_of(self.epics)}")
        if self.under:
            conditions.append(
                "i.item_id IN"
                f" (SELECT item_id FROM ancestors WHERE ancestor_key IN {_keys_of([self.under])})"
            )
        if self.version:
            conditions.append(
                f"{sql_text(self.version.id)} IN (SELECT value FROM json_each(i.fix_version_ids))"
            )
        return " AND ".join(conditions)

    def names(self) -> list[str]:
        """Name each limit, for a heading."""
        names = [", ".join(self.projects)] if self.projects else []
        for parent in filter(None, [*self.epics, self.under]):
            names.append(f"{parent.key} {parent.summary or ''}".strip())
        if self.version:
            names.append(f"Version {self.version.name}")
        return names


def select(
    db: sqlite3.Connection,
    *,
    projects: Sequence[str] = (),
    epics: Sequence[str] = (),
    under: str | None = None,
    version: str | None = None,
) -> Selection:
    """Make a selection from keys and names as they were typed."""
    _check_projects(db, projects)
    return Selection(
        projects=projects,
        epics=list(dict.fromkeys(_find_epic(db, typed) for typed in epics)),
        under=None if under is None else _find_parent(db, under),
        version=None if version is None else _find_version(db, version, projects),
    )


def check_epics_have_issues(db: sqlite3.Connection, selection: Selection) -> None:
    """Refuse an epic none of whose issues is in the selected projects."""
    for epic in selection.epics:
        query = f"""SELECT DISTINCT project_key FROM main.issues i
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


def _keys_of(parents: Sequence[Parent]) -> str:
    return _sql_list(key for parent in parents for key in (parent.key, *parent.earlier_keys))


def _check_projects(db: sqlite3.Connection, keys: Sequence[str]) -> None:
    if not keys:
        return
    query = "SELECT DISTINCT project_key FROM main.issues ORDER BY 1"
    known = [key for (key,) in db.execute(query)]
    for key in keys:
        if key not in known:
            advice = did_you_mean(key, known, _examples("Projects", known))
            raise GadakError(f"The mirror has no issues in project {key}. {advice}")


def _describe(db: sqlite3.Connection, typed: str) -> Parent:
    """Look an issue up by any key that it has had. One outside the mirror has only that key."""
    if not (issue := find_issue(db, typed)):
        return Parent(read_key(typed).upper(), None)
    [(summary,)] = db.execute("SELECT title FROM main.items WHERE id = ?", [issue.id])
    query = "SELECT key FROM main.issue_keys WHERE item_id = ? AND key != ? ORDER BY key"
    earlier_keys = tuple(key for (key,) in db.execute(query, [issue.id, issue.key]))
    return Parent(issue.key, summary, earlier_keys)


def _find_epic(db: sqlite3.Connection, typed: str) -> Parent:
    epic = _describe(db, typed)
    query = """SELECT key FROM main.issues WHERE hierarchy_level = 1
        UNION SELECT epic_key FROM main.issues WHERE epic_key IS NOT NULL"""
    epics = [key for (key,) in db.execute(query)]
    if epic.key in epics:
        return epic
    query = "SELECT issue_type, epic_key FROM main.issues WHERE key = ?"
    if not (row := db.execute(query, [epic.key]).fetchone()):
        advice = did_you_mean(epic.key, epics, _examples("Epics", epics))
        raise GadakError(f"The mirror has no epic {epic.key}. {advice}")
    issue_type, its_epic = row
    advice = f"Did you mean its epic, {its_epic}?" if its_epic else _examples("Epics", epics)
    raise GadakError(f"{epic.key} is not an epic: its type is {issue_type}. {advice}")


def _find_parent(db: sqlite3.Connection, typed: str) -> Parent:
    parent = _describe(db, typed)
    query = "SELECT 1 FROM main.issues WHERE parent_key = ?"
    if parent.summary is None and not db.execute(query, [parent.key]).fetchone():
        raise GadakError(why_unknown(db, typed))
    return parent


def _find_version(db: sqlite3.Connection, typed: str, projects: Sequence[str]) -> FixVersion:
    """Find a version by its name in any letter case, or else by its id."""
    query = """SELECT id, coalesce(name, id), project_key, release_date FROM main.versions
        ORDER BY released, position DESC"""
    known = [FixVersion(*row) for row in db.execute(query)]
    wanted = typed.strip()
    found = [version for version in known if version.name.casefold() == wanted.casefold()]
    found = found or [version for version in known if version.id == wanted]
    if not found:
        names = list(dict.fromkeys(version.name for version in known))
        advice = did_you_mean(wanted, names, _examples("Versions", names))
        raise GadakError(f"The mirror has no version {wanted}. {advice}")
    found = [version for version in found if version.project_key in projects] or found
    if len(found) > 1:
        choices = ", ".join(f"{version.id} in {version.project_key}" for version in found)
        raise GadakError(
            f"Several versions are named {wanted}: {choices}. Add --project, or give the id."
        )
    return found[0]


def _examples(plural: str, known: Sequence[str]) -> str:
    if not known:
        return f"The mirror has no {plural.lower()}. `gadak status` shows what is mirrored."
    return f"{plural} in this mirror include {', '.join(known[:MAX_LISTED])}."
