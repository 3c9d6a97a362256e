"""A query's parameters: those that its opening comments declare, and `:me`.

-- :weeks = 13 -- how far back to look
    -- :since TIME = 30d
    -- :sprint SPRINT = latest

A default is written as for `--param`. An empty one is NULL, and without `=` there is none.
"""

import re
import sqlite3
from collections.abc import Mapping, Set
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError, UsageError
from gadak.base.wording import did_you_mean
from gadak.query.base_reader import BaseReader
from gadak.query.freshness import ended_before

DECLARATION = re.compile(
    r"^[ \t]*--[ \t]*:(?P<name>\w+)(?:[ \t]+(?P<kind>TIME|SPRINT))?"
    r"(?:[ \t]*=(?P<default>.*?))?(?:[ \t]+--[ \t]*(?P<meaning>.*?))?[ \t\r]*$",
    re.IGNORECASE | re.MULTILINE,
)
LAST_WORKING_DAY = "last working day"

# Sprints that have started and have issues, through the lens. A running one is the latest.
_LATEST_SPRINT = """
    SELECT id FROM sprints
    WHERE state != 'future' AND start_at IS NOT NULL AND id IN (SELECT sprint_id FROM sprint_issues)
    ORDER BY state = 'active' DESC, start_at DESC, id LIMIT 1
"""


class Parameter(NamedTuple):
    name: str
    kind: str | None  # `TIME` or `SPRINT`, if the value is to be read as one
    default: str | None  # None if a value must be given
    meaning: str

    def __str__(self) -> str:
        return self.name if self.default is None else f"{self.name}={self.default}"


def declared_parameters(query: str) -> list[Parameter]:
    return [
        Parameter(
            name=line["name"],
            kind=line["kind"] and line["kind"].upper(),
            default=line["default"] and line["default"].strip(),
            meaning=line["meaning"] or "",
        )
        for line in DECLARATION.finditer(query)
    ]


def with_declared(
    db: BaseReader, query: str, used: Set[str], given: Mapping[str, object]
) -> dict[str, object]:
    """Return the given values and the defaults of the others, each read as the query declares."""
    values = dict(given)
    for parameter in declared_parameters(query):
        name = parameter.name
        if name not in used:  # then the comment only looks like a declaration
            continue
        is_given = given.get(name) not in (None, "")
        if not is_given and parameter.default is None:
            raise UsageError(f"The query needs a value for :{name}. Give --param {name}=VALUE.")
        default = parse_value(parameter.default or "")
        value = given[name] if is_given else default
        if value == "":
            value = None
        elif parameter.kind == "TIME":
            value = read_time(db, str(value), given.get("as_of"))
        elif parameter.kind == "SPRINT":
            value = _find_sprint(db, str(value))
        if isinstance(default, int | float) and not parameter.kind:
            value = _number(name, value)
        values[name] = value
    return values


def parse_value(value: str) -> object:
    """Return a number if the value is written as SQLite would print one, and text otherwise.

    Were every value text, `count(*) > :n` would never be true.
    """
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1]
    if len(value) > 18 or not value.lstrip("-").replace(".", "", 1).isdecimal():
        return value
    try:
        number = float(value) if "." in value else int(value)
    except ValueError:
        return value
    return number if str(number) == value else value


def _number(name: str, value: object) -> object:
    """Text would compare as greater than every number, and so give a wrong answer in silence."""
    number = parse_value(value.strip()) if isinstance(value, str) else value
    if not isinstance(number, int | float) or number < 0:
        raise UsageError(f"The parameter {name} takes a number from 0 up, not {value}.")
    return number


def read_time(db: BaseReader, text: str, as_of: object) -> str:
    """Read a time as `--as-of` does, but counting back from `:as_of`."""
    now = times.read_instant(str(as_of or db.instant or "now"), times.now(), db.zone())
    if end := ended_before(db, times.stamp(now)):
        db.hint(
            f"This mirror ends at {end}, so nothing happens in it after that."
            f" To count back from there, give --as-of {end}."
        )
    if text.strip().lower() == LAST_WORKING_DAY:
        text = db.calendar().previous_working_day(times.stamp(now))
    return times.stamp(times.read_instant(text, now, db.zone()))


def _find_sprint(db: BaseReader, text: str) -> str | None:
    """Return the id of the sprint with this id or name, or of the latest one."""
    wanted = text.strip().casefold()
    sprints = dict(db.execute("SELECT id, coalesce(name, '') FROM sprints ORDER BY id"))
    if wanted in sprints:
        return wanted
    found = [str(sprint_id) for sprint_id, name in sprints.items() if name.casefold() == wanted]
    if len(found) == 1:
        return found[0]
    if found:
        raise GadakError(f"Several sprints are named {text}. Give an id: {', '.join(found)}.")
    if wanted == "latest":
        return next((str(sprint_id) for (sprint_id,) in db.execute(_LATEST_SPRINT)), None)
    advice = did_you_mean(text, list(sprints.values()), "The table `sprints` lists them.")
    raise GadakError(f"This mirror has no sprint named {text}. {advice}")


_HOW_TO_SET = 'Put me = "YOUR NAME" under [jira] in the config.'


def who_am_i(db: BaseReader) -> str:
    """Return the `users.id` of the person that the setting `me` names, else of the login."""
    if named := (db.setting("me") or "").strip():
        return _find_user(db, named)
    query = "SELECT (SELECT account_id FROM main.sync_state WHERE source_id = 'jira')"
    [(account,)] = db.execute(query)
    if not account:
        raise GadakError(
            f"The mirror does not know who you are, as no login has synced it. {_HOW_TO_SET}"
        )
    return str(account)


def _find_user(db: sqlite3.Connection, named: str) -> str:
    """Find a person by id, else by login, else by display name."""
    users = db.execute("SELECT id, login, name FROM main.users ORDER BY id").fetchall()
    for column in range(3):
        found = [str(user[0]) for user in users if (user[column] or "").lower() == named.lower()]
        if len(found) == 1:
            return found[0]
        if found:
            raise GadakError(
                f"The setting me = {named!r} fits several people. Set it to one of their ids,"
                f" and run `gadak rederive`: {', '.join(found)}."
            )
    names = [name for _, _, name in users if name]
    advice = did_you_mean(named, names, "The table `users` lists the people in it.")
    raise GadakError(f"The setting me = {named!r} names nobody in this mirror. {advice}")
