"""Ids for the things that an export gives only by name, and the payloads that hold them."""

import hashlib
import re
import unicodedata
from functools import lru_cache

from gadak.sources.exports.records import Payload

# Jira's ids have far fewer digits. These are digits too, so that `[statuses]` can name them.
_INVENTED = re.compile(r"(customfield_)?9\d{14}")
_ACCOUNT_ID = re.compile(r"[0-9a-f]{24}|(\w+:)*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

# CSV and XML give no hierarchy levels. These are the names that Jira ships its own types with.
_EPIC_TYPES = {"epic", "epica", "epico", "epopee", "에픽", "エピック"}
_SUBTASK_TYPES = {
    *("sub-task", "subtask", "subtarea", "sub-tarea", "sous-tache", "subtarefa", "sub-tarefa"),
    *("unteraufgabe", "하위 작업", "부작업", "サブタスク"),
}


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Return a name in lower case, without Latin accents and with single spaces."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return " ".join(unicodedata.normalize("NFC", letters).casefold().split())


@lru_cache(maxsize=4096)
def invent_id(table: str, name: str, project_key: str | None = None) -> str:
    """Make the id of a named thing, the same in every file. Only versions need a project."""
    # Fields and link types are named in headers, whose letter case an editor may change.
    spelling = fold(name) if table in ("fields", "link_types") else " ".join(name.split())
    text = "\n".join([table, spelling, project_key or ""])
    digest = hashlib.sha256(unicodedata.normalize("NFC", text).encode()).digest()
    number = f"9{int.from_bytes(digest[:8]) % 10**14:014}"
    return f"customfield_{number}" if table == "fields" else number


def is_invented(entry_id: str) -> bool:
    return _INVENTED.fullmatch(entry_id) is not None


def named(table: str, name: str, project_key: str | None = None) -> Payload:
    """Make a catalog entry, such as a status, from its name."""
    return {"id": invent_id(table, name, project_key), "name": name}


def with_level(issue_type: Payload) -> Payload:
    """Mark an issue type as an epic or a sub-task if it has one of Jira's own names for those."""
    name = fold(issue_type["name"])
    if name in _EPIC_TYPES:
        return {**issue_type, "hierarchyLevel": 1}
    return {**issue_type, "subtask": True} if name in _SUBTASK_TYPES else issue_type


def user(identity: str | None) -> Payload | None:
    """Make a person from the one word that an export has: an account id or a login."""
    if not identity:
        return None
    return {"accountId": identity} if _ACCOUNT_ID.fullmatch(identity) else {"name": identity}
