"""Looking up the ids of the statuses, projects, people and issues that a query names."""

from collections.abc import Sequence
from typing import NamedTuple

from gadak.jql.context import Context, json_array, suggestion, unknown_name
from gadak.jql.errors import JqlError
from gadak.jql.tree import JqlValue
from gadak.model.issue_keys import is_issue_key

# The SQL for one end of the link `l`, in the form that `link_ends` returns.
LINK_END = "l.type_id || ' ' || l.direction"

_NOUNS = {
    "statuses": "status",
    "priorities": "priority",
    "resolutions": "resolution",
    "issue_types": "issue type",
    "components": "component",
    "versions": "version",
    "sprints": "sprint",
    "filters": "filter",
    "boards": "board",
}
# Jira's names, keys and ids for each `status_category`.
_STATUS_CATEGORIES = {
    "new": ("to do", "new", "2"),
    "inprogress": ("in progress", "indeterminate", "4"),
    "done": ("done", "complete", "3"),
    "unknown": ("no category", "undefined", "1"),
}
_USER_BY_EMAIL = """
    SELECT DISTINCT users.id
    FROM (SELECT raw FROM main.issues WHERE instr(lower(raw), lower(?1)) LIMIT 200),
        json_tree(raw) person
    JOIN main.users ON users.id IN (person.value ->> 'accountId', person.value ->> 'key')
        OR users.login = person.value ->> 'name'
    WHERE iif(person.type = 'object', person.value ->> 'emailAddress', NULL) = ?1 COLLATE NOCASE
"""
_EVERY_KEY = """
    SELECT typed.value, known.key, known.item_id FROM json_each(?) typed
    LEFT JOIN main.issue_keys named ON named.key = typed.value
    JOIN main.issue_keys known ON known.item_id = coalesce(named.item_id, 'jira:' || typed.value)
"""


class Entry(NamedTuple):
    """A row of a catalog."""

    id: str
    name: str | None
    is_by_name: bool = False  # whether the query gave its name, and not its id


class Issues(NamedTuple):
    """The issues that a query names."""

    item_ids: list[str]
    keys: list[str]  # every key that they have had, and those keys that the mirror does not know
    unknown: list[str]


def entries(context: Context, catalog: str, value: JqlValue) -> list[Entry]:
    """Find a value in a catalog. Bare digits are first an id; a name may fit several entries."""
    rows = context.rows(f"SELECT id, name FROM main.{catalog}")
    wanted = value.text.casefold()
    by_id = [Entry(id_, name) for id_, name in rows if id_ == value.text]
    if by_id and value.is_number:
        return by_id
    by_name = [Entry(id_, name, True) for id_, name in rows if name and name.casefold() == wanted]
    if not (by_id or by_name):
        raise unknown_name(_NOUNS[catalog], value, (name for _, name in rows))
    return by_id + by_name


def one_entry(context: Context, catalog: str, value: JqlValue) -> Entry:
    """Find a filter or a board. Its name must fit no other."""
    noun = _NOUNS[catalog]
    try:
        found = {entry.id: entry for entry in entries(context, catalog, value)}
    except JqlError as error:
        advice = f"`gadak sync` renews the {catalog} that bear on the mirror once a day."
        raise JqlError(f"{error.problem} {advice}", error.position) from None
    if len(found) > 1:
        problem = f'Several {catalog} are called "{value.text}". Give the {noun}\'s id'
        raise JqlError(f"{problem}: {', '.join(found)}.", value.position)
    return found.popitem()[1]


def project_category(context: Context, value: JqlValue) -> str:
    known: list[str] = context.column("SELECT DISTINCT category FROM main.projects")
    for category in filter(None, known):
        if category.casefold() == value.text.casefold():
            return category
    raise unknown_name("project category", value, known)


def projects(context: Context, value: JqlValue) -> dict[str, str]:
    """Return the key of the project, by its id. A key beats the name of another project."""
    rows = context.rows("SELECT id, key, name FROM main.projects WHERE key IS NOT NULL")
    wanted = value.text.casefold()
    by_id = {id_: key for id_, key, _ in rows if id_ == value.text}
    by_key = {id_: key for id_, key, _ in rows if key.casefold() == wanted}
    by_name = {id_: key for id_, key, name in rows if name and name.casefold() == wanted}
    if found := (by_id if value.is_number else None) or by_key or by_name or by_id:
        return found
    raise unknown_name("project", value, [row[1] for row in rows] + [row[2] for row in rows])


def status_category(value: JqlValue) -> str:
    for category, spellings in _STATUS_CATEGORIES.items():
        if value.text.casefold() in (category, *spellings):
            return category
    raise unknown_name("status category", value, ["To Do", "In Progress", "Done"])


def users(context: Context, value: JqlValue) -> list[str]:
    """Find people by login, else by id, else by full name or e-mail address."""
    people = context.rows("SELECT id, login, name FROM main.users")
    wanted = value.text.casefold()
    found = (
        [id_ for id_, login, _ in people if login and login.casefold() == wanted]
        or [id_ for id_, _, _ in people if id_ == value.text]
        or [id_ for id_, _, name in people if name and name.casefold() == wanted]
        or ("@" in wanted and context.column(_USER_BY_EMAIL, value.text))
    )
    if not found and wanted in ("currentuser", "currentuser()", "me"):
        problem = f'No user is called "{value.text}". For yourself, write currentUser()'
        raise JqlError(f"{problem}, without quotes.", value.position)
    if not found:
        otherwise = "The table `users` lists the people in it."
        advice = suggestion(value.text, (name for _, _, name in people), otherwise)
        context.warn(f'No issue in the mirror names the user "{value.text[:80]}". {advice}')
    return found or []


def issues(context: Context, values: Sequence[JqlValue]) -> Issues:
    """Find issues by id or by any key that they have had."""
    typed = {value.text.strip().upper(): value for value in values}
    for text, value in typed.items():
        if not (is_issue_key(text) or text.isdecimal()):
            problem = f'"{value.text[:80]}" is not an issue\'s key, such as ABC-12, nor its id.'
            raise JqlError(problem, value.position)
    rows = context.rows(_EVERY_KEY, json_array(typed)) if typed else []
    found = {text for text, _, _ in rows}
    unknown = [text for text in typed if text not in found]
    if unknown:
        more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
        context.warn(f"The mirror has no issue {', '.join(unknown[:3])}{more}.")
    return Issues([row[2] for row in rows], [row[1] for row in rows] + unknown, unknown)


def link_ends(context: Context, value: JqlValue, *, by_name_too: bool = False) -> list[str]:
    """Return `TYPE_ID DIRECTION` for each end of a link that a phrase such as `blocks` describes.

    A type's name stands for both of its ends: where no phrase fits, or always if `by_name_too`.
    """
    rows = context.rows("SELECT id, name, outward, inward FROM main.link_types")
    wanted = value.text.casefold()
    by_phrase, by_name = [], []
    for type_id, name, *phrases in rows:
        for direction, phrase in zip(("outward", "inward"), phrases, strict=True):
            if (phrase or "").casefold() == wanted:
                by_phrase.append(f"{type_id} {direction}")
            if wanted in (type_id, (name or "").casefold()):
                by_name.append(f"{type_id} {direction}")
    if not (by_phrase or by_name):
        raise unknown_name("link type", value, (text for row in rows for text in row[1:]))
    return by_phrase + by_name if by_name_too else by_phrase or by_name
