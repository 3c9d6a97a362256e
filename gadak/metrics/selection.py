"""The issues that a metric, a report or a forecast is about.

Each name is checked against the whole mirror, so that a typing mistake is an error and not a zero.
"""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gadak.base.errors import GadakError, UsageError
from gadak.base.wording import did_you_mean
from gadak.jql.context import Context, all_of
from gadak.jql.selection import JqlSearch
from gadak.model.catalog import LEVELS
from gadak.query.keys import find_issue, read_key, why_unknown
from gadak.query.matches import find_board, jql_context
from gadak.query.reader import Reader

MAX_LISTED = 10
ALL_LEVELS = "all"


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


class Search(NamedTuple):
    """The options `--jql`, `--filter` and `--board`, as they were typed."""

    jql: str | None = None
    filter: str | None = None
    board: str | None = None


class Selection(NamedTuple):
    """The issues that meet every one of the given limits. All SQL here is about `issues_full i`."""

    projects: Sequence[str] = ()
    epics: Sequence[Parent] = ()
    under: Parent | None = None  # at any depth
    version: FixVersion | None = None  # the fix version
    searches: Sequence[Search] = ()
    level: str | None = None  # a key of `LEVELS`, or `all`; None for each metric's own default

    def condition(self, context: Context) -> str:
        """Return the condition that an issue is selected, for use in `Context.statement`."""
        return all_of([*self.field_limits(context), self.filter(context)])

    def field_limits(
        self,
        context: Context,
        default_level: str = "standard",
        read: Callable[[str], str] = "i.{}".format,
    ) -> list[str]:
        """Return the limits on single columns. `read` gives a column's SQL, today's or its past."""
        limits = []
        if (level := self.level or default_level) != ALL_LEVELS:
            limits.append(f"{read('hierarchy_level')} = {LEVELS[level]}")
        if self.projects:
            limits.append(context.is_among(read("project_key"), self.projects))
        if self.epics:
            limits.append(context.is_among(read("epic_key"), _keys_of(self.epics)))
        return limits

    def filter(self, context: Context) -> str:
        """Return the condition for the other limits, whose past is known only under `--as-of`."""
        conditions = [JqlSearch(context, *search).condition() for search in self.searches]
        if self.under:
            is_under = context.is_among("ancestor_key", _keys_of([self.under]))
            conditions.append(f"i.item_id IN (SELECT item_id FROM ancestors WHERE {is_under})")
        if self.version:
            version = context.bind(self.version.id)
            conditions.append(f"{version} IN (SELECT value FROM json_each(i.fix_version_ids))")
        return all_of(conditions)

    def query(self, db: Reader, columns: str, **params: object) -> list[Any]:
        """Return the rows of a SELECT from the selected issues."""
        context = jql_context(db)
        query = f"SELECT {columns} FROM issues_full i WHERE {self.condition(context)}"
        return db.execute(context.statement(query), context.params | params).fetchall()

    def board_id(self, db: Reader) -> str | None:
        """Return the board whose columns the question can name."""
        boards = (find_board(db, each.board) for each in self.searches if each.board is not None)
        return next((board.id for board in boards if board), None)

    def with_board_names(self, db: Reader) -> "Selection":
        """Return the selection for a heading: a board given by its id or link has its name."""
        searches = []
        for search in self.searches:
            board = None if search.board is None else find_board(db, search.board)
            searches.append(search._replace(board=board.name) if board else search)
        return self._replace(searches=searches)

    def names(self) -> list[str]:
        """Name each limit, for a heading."""
        names = [", ".join(self.projects)] if self.projects else []
        for parent in filter(None, [*self.epics, self.under]):
            names.append(f"{parent.key} {parent.summary or ''}".strip())
        if self.version:
            names.append(f"Version {self.version.name}")
        for search in self.searches:
            given = {"Board": search.board, "Filter": search.filter, "JQL": search.jql}
            names += [f"{kind}: {text}" for kind, text in given.items() if text is not None]
        return names


def select(
    db: sqlite3.Connection,
    *,
    projects: Sequence[str] = (),
    epics: Sequence[str] = (),
    under: str | None = None,
    version: str | None = None,
    searches: Sequence[Search] = (),
    level: str | None = None,
) -> Selection:
    """Make a selection from keys and names as they were typed."""
    _check_projects(db, projects)
    return Selection(
        projects=projects,
        epics=list(dict.fromkeys(_find_epic(db, typed) for typed in epics)),
        under=None if under is None else _find_parent(db, under),
        version=None if version is None else _find_version(db, version, projects),
        searches=[search for search in searches if search != Search()],
        level=None if level is None else _read_level(level),
    )


def _read_level(typed: str) -> str:
    level, known = typed.strip().lower().replace("-", "").removesuffix("s"), [*LEVELS, ALL_LEVELS]
    if level not in known:
        raise UsageError(f"--level takes {', '.join(known)}, not {typed!r}.")
    return level


def check_epics_have_issues(db: Reader, selection: Selection) -> None:
    """Refuse an epic none of whose issues is in the selected projects."""
    for epic in selection.epics:
        projects = sorted(
            key for (key,) in Selection(epics=[epic]).query(db, "DISTINCT project_key")
        )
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


def _keys_of(parents: Sequence[Parent]) -> list[str]:
    return [key for parent in parents for key in (parent.key, *parent.earlier_keys)]


def _check_projects(db: sqlite3.Connection, keys: Sequence[str]) -> None:
    if not keys:
        return
    query = "SELECT DISTINCT project_key FROM main.issues ORDER BY 1"
    known = [key for (key,) in db.execute(query)]
    # A project whose issues have all moved to others still has a past.
    query = "SELECT 1 FROM main.field_values WHERE field = 'project_key' AND value = ? LIMIT 1"
    for key in keys:
        if key not in known and not db.execute(query, [key]).fetchone():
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
