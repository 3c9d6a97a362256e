"""Replacing invented ids with Jira's own, where another file has given those.

So a status that one file has by name and another by id is one status in the mirror. Statuses of
one name in different categories stay apart.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gadak.model.catalog import Catalog, Field, Status
from gadak.model.fields import BUILT_IN, custom_field
from gadak.model.records import Value
from gadak.sources.files.records import (
    Format,
    IssueCopy,
    Payload,
    invent_id,
    is_invented,
    shape_custom_value,
)
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.values import plain

_TABLES = (*entries.ROW_MAKERS, "versions")
_CATALOG_FIELDS = {spec.jira_id: spec.catalog for spec in BUILT_IN if spec.catalog in _TABLES}
_CATEGORIES = ("new", "inprogress", "done")
_PEOPLE = ("assignee", "reporter", "creator")


class FileCatalog:
    """Collects the statuses, people and the like that the issues of one file hold.

    A file that a tool collected over time may have an entry under its old name and its new one.
    The name in the latest issue wins, whatever the issues' order.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._latest_names: dict[tuple[str, str], tuple[float, str]] = {}  # by table and id
        self._last_read: dict[tuple[str, str], Any] = {}  # most entries come again and again

    def add(self, copy: IssueCopy, updated: float) -> None:
        for table, entry in _entries(copy.fields, self._catalog):
            self._take(table, entry, copy)
            if isinstance(entry, dict):
                self._note_name(table, entry.get("id"), entry.get("name"), updated)
        for person in _objects([copy.fields.get(role) for role in _PEOPLE]):
            self._take("users", person, copy)
            self._note_name("users", _id_of(person), person.get("displayName"), updated)
        if copy.format > Format.XML:  # The others give authors no names.
            for person in _objects(list(_authors(copy))):
                self._take("users", person, copy)

    def _take(self, table: str, entry: Any, copy: IssueCopy) -> None:
        key = table, entry if isinstance(entry, str) else str(entry.get("id") or _id_of(entry))
        if self._last_read.get(key) != entry:
            self._last_read[key] = entry
            # What cannot be read here is reported when the issue is converted.
            with suppress(ValueError, OverflowError):
                self._read(table, entry, copy)

    def _read(self, table: str, entry: Any, copy: IssueCopy) -> None:
        rows = self._catalog.table(table)
        if table == "users":
            entries.person(self._catalog, payloads.PERSON.validate_python(entry))
        elif isinstance(entry, str):
            sprint = entries.sprint_in_field(entry)
            rows.setdefault(sprint.id, sprint)
        elif table == "statuses" and copy.format is Format.CSV:
            status = _apart(entries.status(entry))
            rows[status.id] = status
        elif str(entry.get("id")) not in rows:
            checked = payloads.NAMED.validate_python(entry)
            if table == "versions":
                rows[checked["id"]] = entries.version(checked, copy.project_key)
            else:
                rows[checked["id"]] = entries.ROW_MAKERS[table](checked)
        elif table == "issue_types" and entry.get("subtask"):
            rows[str(entry["id"])] = rows[str(entry["id"])]._replace(site_level=-1)
        elif table == "link_types":
            # XML gives the phrase of one direction at a time.
            phrases = {end: entry[end] for end in ("inward", "outward") if entry.get(end)}
            rows[str(entry["id"])] = rows[str(entry["id"])]._replace(**phrases)

    def _note_name(self, table: str, entry_id: Any, name: Any, updated: float) -> None:
        if name and isinstance(name, str):
            key, sighting = (table, str(entry_id)), (updated, name)
            if sighting >= self._latest_names.get(key, sighting):
                self._latest_names[key] = sighting

    def finish(self) -> None:
        """Give each entry its latest name. An entry of a saved list keeps its own."""
        for (table, entry_id), (_, name) in self._latest_names.items():
            rows = self._catalog.table(table)
            if entry_id in rows and not getattr(rows[entry_id], "position", None):
                rows[entry_id] = rows[entry_id]._replace(name=name)


def _id_of(person: Payload) -> Any:
    return person.get("accountId") or person.get("key") or person.get("name")


def _authors(copy: IssueCopy) -> Iterator[Any]:
    for page, key in (
        (copy.fields.get("comment"), "comments"),
        (copy.fields.get("worklog"), "worklogs"),
        (copy.fields, "attachment"),
        (copy.payload.get("changelog"), "histories"),
    ):
        for record in _objects(page.get(key) if isinstance(page, dict) else page):
            yield record.get("author")


def _apart(status: Status) -> Status:
    """Give a status an id that is made from its category too, if it has one."""
    if status.site_category not in _CATEGORIES:
        return status
    return status._replace(id=invent_id("statuses", status.name or "", status.site_category))


def _statuses_by_name(catalog: Catalog) -> dict[str, list[Status]]:
    """Group the statuses by the id that their name alone gives."""
    namesakes: dict[str, list[Status]] = {}
    for status in catalog.statuses.values():
        if status.name:
            namesakes.setdefault(invent_id("statuses", status.name), []).append(status)
    return namesakes


def _categories(statuses: list[Status]) -> set[str | None]:
    return {status.site_category for status in statuses if status.site_category in _CATEGORIES}


def settle_statuses(catalog: Catalog) -> list[Status]:
    """Return the rows to store for the statuses that have only names.

    A status has the id of its name alone, unless that name occurs in several categories. Then each
    category has its own id, and the name's is left for rows that give no category.
    """
    rows = []
    for name_id, namesakes in _statuses_by_name(catalog).items():
        categorized = [s for s in namesakes if is_invented(s.id) and s.site_category in _CATEGORIES]
        if len(_categories(namesakes)) == 1:
            rows += [status._replace(id=name_id) for status in categorized[:1]]
        elif (plain := catalog.statuses.get(name_id)) and plain in categorized:
            rows += [_apart(plain), plain._replace(site_category=None)]
    return rows


class RealIds:
    """Maps invented ids to Jira's own, for each name that exactly one entry has."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._real_ids = {table: _by_invented_id(table, catalog) for table in _TABLES}
        self._keys_by_login = {
            user.login.casefold(): user.id
            for user in catalog.users.values()
            if user.login and user.login != user.id
        }
        self.shared_status_names: list[str] = []  # as the ids that those names give
        for name_id, namesakes in _statuses_by_name(catalog).items():
            self._map_statuses(name_id, namesakes)

    def _map_statuses(self, name_id: str, namesakes: list[Status]) -> None:
        ids, categories = self._real_ids["statuses"], _categories(namesakes)
        if len(categories) > 1:
            self.shared_status_names.append(name_id)
            ids.pop(name_id, None)
        for category in categories:
            own_id = invent_id("statuses", namesakes[0].name or "", category)
            real = [
                s.id for s in namesakes if s.site_category == category and not is_invented(s.id)
            ]
            if len(categories) == 1:
                ids[own_id] = ids.get(name_id, name_id)
            elif len(real) == 1:
                ids[own_id] = real[0]

    def superseded(self) -> dict[str, list[str]]:
        """Return, by table, the invented rows of the catalog that now have a real one."""
        return {
            table: [row_id for row_id in real_ids if row_id in self._catalog.table(table)]
            for table, real_ids in self._real_ids.items()
        }

    def apply(self, copy: IssueCopy) -> None:
        """Change the copy's payload to use the real ids, as far as they are known."""
        fields = copy.fields
        for field_id in fields.keys() & self._real_ids["fields"].keys():
            real = self._catalog.fields[self._real_ids["fields"][field_id]]
            value = fields.pop(field_id)
            if copy.format > Format.XML:  # it is from the Agile API, and has the right shape
                fields[real.id] = fields.get(real.id) or value
            else:
                fields[real.id] = _reshaped(value, real, copy.project_key)
        if copy.format > Format.XML:
            return
        if (status := fields.get("status")) and status["id"] in self.shared_status_names:
            status["id"] = _apart(entries.status(status)).id
        for table, entry in _entries(fields, self._catalog):
            if isinstance(entry, dict) and (real_id := self._real_ids[table].get(entry["id"])):
                entry["id"] = real_id
                # These were guessed from names, while the catalog has what Jira said.
                for guess in ("statusCategory", "subtask", "hierarchyLevel"):
                    entry.pop(guess, None)
        for person in filter(None, map(fields.get, _PEOPLE)):
            if key := self._keys_by_login.get((person.get("name") or "").casefold()):
                person["key"] = key


def _entries(fields: Payload, catalog: Catalog) -> Iterator[tuple[str, Any]]:
    """Yield each catalog entry in the fields, with its table. Data Center's sprints are text."""
    for field_id, value in fields.items():
        if not value:
            continue
        if field_id == "issuelinks":
            table, value = "link_types", [link.get("type") for link in _objects(value)]
        elif field_id in _CATALOG_FIELDS:
            table = _CATALOG_FIELDS[field_id] or ""
        elif field_id.startswith("customfield_") and field_id in catalog.fields:
            table = custom_field(field_id, catalog.fields[field_id].type, None).catalog or ""
        else:
            continue
        if table in _TABLES:
            for entry in value if isinstance(value, list) else [value]:
                if isinstance(entry, dict) or (table == "sprints" and isinstance(entry, str)):
                    yield table, entry


def _objects(value: Any) -> list[Payload]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _by_invented_id(table: str, catalog: Catalog) -> dict[str, str]:
    candidates: dict[str, list[str]] = {}
    for row in catalog.table(table).values():
        name = row.key if table == "projects" else row.name
        if name and not is_invented(row.id) and (table != "fields" or row.custom):
            project_key = row.project_key if table == "versions" else None
            candidates.setdefault(invent_id(table, name, project_key), []).append(row.id)
    return {invented: ids[0] for invented, ids in candidates.items() if len(ids) == 1}


def _reshaped(value: Any, real: Field, project_key: str) -> Any:
    """Reshape a custom value for its field's real type, after it was read with a guessed one."""
    members = value if isinstance(value, list) else [value]
    texts = [_text(plain(member)) for member in members if member is not None]
    spec = custom_field(real.id, real.type, None)
    return shape_custom_value(spec, [Value(None, text) for text in texts], project_key)


def _text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
