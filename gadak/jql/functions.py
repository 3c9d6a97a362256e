"""JQL's functions that give people, sprints, versions or issue types, as lists of ids."""

from collections.abc import Callable, Collection

from gadak.base.wording import close_matches
from gadak.jql import names
from gadak.jql.context import SPRINTS_IN_STATE, Context, suggestion
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.tree import FunctionCall, JqlValue

_VERSIONS = """SELECT id, project_key, released, release_date FROM main.versions
    WHERE released IS NOT NULL ORDER BY position IS NULL, position"""


def arguments(call: FunctionCall, least: int, most: int) -> tuple[JqlValue, ...]:
    """Return the arguments of a call, after checking their number."""
    if least <= len(call.arguments) <= most:
        return call.arguments
    count = f"{least} to {most}" if least < most else str(most or "no")
    noun = "argument" if count == "1" else "arguments"
    raise JqlError(f"{call.name}() takes {count} {noun}.", call.position)


def unknown_function(call: FunctionCall, wanted: str, known: Collection[str]) -> UnsupportedError:
    """Make the error for a function that the mirror cannot evaluate, or not in this place."""
    # Only a near miss is a typing error. Jira has many other functions with similar names.
    if close := close_matches(call.name[:80], known, cutoff=0.85):
        advice = f'Did you mean "{close[0]}"?'
    else:
        advice = f"It knows {', '.join(known)}." if known else ""
    problem = f"{call.name[:80]}() is not a function that gadak can evaluate for {wanted}."
    return UnsupportedError(f"{problem} {advice}".rstrip(), call.position)


def old_name(call: FunctionCall) -> str:
    """Return a function's name in lower case, and from before Cloud called issues work items."""
    return call.name.lower().replace("workitem", "issue").replace("worktype", "issuetype")


def ids_from(
    context: Context, catalog: str | None, call: FunctionCall, field_name: str
) -> list[str]:
    """Evaluate a function that stands for entries of a catalog."""
    functions = _BY_CATALOG.get(catalog or "", {})
    for name, function in functions.items():
        if name.lower() == old_name(call):
            return function(context, call)
    raise unknown_function(call, field_name, functions)


def _current_user(context: Context, call: FunctionCall) -> list[str]:
    arguments(call, 0, 0)
    return [context.who_am_i()]


def _members_of(context: Context, call: FunctionCall) -> list[str]:
    [group] = arguments(call, 1, 1)
    if not context.rows("SELECT 1 FROM main.users WHERE groups IS NOT NULL LIMIT 1"):
        raise UnsupportedError(
            "membersOf() needs people's groups, which this mirror lacks."
            " Set groups = true under [export] in the config, and run `gadak sync`.",
            call.position,
        )
    rows = context.rows("SELECT users.id, each.value FROM main.users, json_each(groups) each")
    members = [user for user, name in rows if name.casefold() == group.text.casefold()]
    if not members:
        advice = suggestion(group.text, (name for _, name in rows))
        context.warn(f'Nobody in the mirror is in the group "{group.text[:80]}". {advice}')
    if context.rows("SELECT 1 FROM main.users WHERE groups IS NULL LIMIT 1"):
        context.warn("membersOf() leaves out the people whose groups the site did not give.")
    if context.is_past:
        context.warn("membersOf() gives today's members, as Jira keeps no history of groups.")
    return members


def _check_states(context: Context, call: FunctionCall, catalog: str, column: str) -> None:
    """Refuse or warn where the mirror has only the names, as after an import from CSV."""
    [(total, known)] = context.rows(f"SELECT count(*), count({column}) FROM main.{catalog}")
    if total and not known:
        problem = f"{call.name}() needs the state of {catalog}, and this mirror has only names."
        raise UnsupportedError(problem, call.position)
    if known < total:
        context.warn(f"{call.name}() leaves out the {catalog} whose state the mirror lacks.")


def _sprints_in(state: str) -> Callable[[Context, FunctionCall], list[str]]:
    def sprints(context: Context, call: FunctionCall) -> list[str]:
        arguments(call, 0, 0)
        _check_states(context, call, "sprints", "state")
        context.reads_sprint_states = True
        return context.column(SPRINTS_IN_STATE, state)

    return sprints


def _versions(context: Context, call: FunctionCall, released: bool) -> dict[str, list[str]]:
    """Return the released or the unreleased versions of each project, in the project's order."""
    _check_states(context, call, "versions", "released")
    keys = {key for value in call.arguments for key in names.projects(context, value).values()}
    found: dict[str, list[str]] = {}
    for version, project, is_released, release_date in context.rows(_VERSIONS):
        if keys and project not in keys:
            continue
        if context.is_past and is_released and release_date:
            is_released = release_date <= context.today
        elif context.is_past and is_released:
            context.warn("Versions without a release date count as released on any past day.")
        if bool(is_released) == released:
            found.setdefault(project, []).append(version)
    return found


def _all_versions(released: bool) -> Callable[[Context, FunctionCall], list[str]]:
    def versions(context: Context, call: FunctionCall) -> list[str]:
        by_project = _versions(context, call, released)
        return [version for each in by_project.values() for version in each]

    return versions


def _latest_released(context: Context, call: FunctionCall) -> list[str]:
    return [each[-1] for each in _versions(context, call, True).values()]


def _earliest_unreleased(context: Context, call: FunctionCall) -> list[str]:
    return [each[0] for each in _versions(context, call, False).values()]


def _issue_types(are_subtasks: bool) -> Callable[[Context, FunctionCall], list[str]]:
    def issue_types(context: Context, call: FunctionCall) -> list[str]:
        arguments(call, 0, 0)
        query = "SELECT id FROM main.issue_types WHERE (coalesce(hierarchy_level, 0) < 0) = ?"
        return context.column(query, are_subtasks)

    return issue_types


_BY_CATALOG: dict[str, dict[str, Callable[[Context, FunctionCall], list[str]]]] = {
    "users": {"currentUser": _current_user, "membersOf": _members_of},
    "sprints": {
        "openSprints": _sprints_in("active"),
        "futureSprints": _sprints_in("future"),
        "closedSprints": _sprints_in("closed"),
    },
    "versions": {
        "releasedVersions": _all_versions(released=True),
        "unreleasedVersions": _all_versions(released=False),
        "latestReleasedVersion": _latest_released,
        "earliestUnreleasedVersion": _earliest_unreleased,
    },
    "issue_types": {
        "standardIssueTypes": _issue_types(are_subtasks=False),
        "subTaskIssueTypes": _issue_types(are_subtasks=True),
    },
}
