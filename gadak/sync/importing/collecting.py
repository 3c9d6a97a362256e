"""The first step of an import: filing each issue of a file with the copies that are known of it."""

import orjson

from gadak.model.catalog import Catalog
from gadak.sources.exports.invented import invent_id, is_invented
from gadak.sources.exports.merging import are_different_issues, merge_reimport
from gadak.sources.exports.real_ids import collect_entries
from gadak.sources.exports.records import BadFileError, FileFacts, Format, IssueCopy
from gadak.store.imports import CopyStore

_ANOTHER_SITE = "so the files seem to be of two sites. Give each site a mirror of its own with --db"


class Collector:
    """Takes the issues of one file."""

    def __init__(self, store: CopyStore, facts: FileFacts) -> None:
        self._store = store
        self._facts = facts
        self._editable_ids: set[str] = set()  # those seen so far, if people edit this format
        self.replaced_ids: list[str] = []  # invented ids of issues whose real id has now come

    def add(self, copy: IssueCopy) -> None:
        """Store a copy, and add its statuses and the like to the file's catalog."""
        issue_id = self._identify(copy)
        if copy.format <= Format.XML:
            self._editable_ids.add(issue_id)
        collect_entries(copy, self._facts.catalog)
        for stored in self._store.copies(issue_id):
            if stored.format == copy.format:
                copy = merge_reimport(stored, copy)
        try:
            self._store.save(issue_id, copy, _epic_name(copy, self._facts.catalog))
        except orjson.JSONEncodeError as error:
            raise BadFileError(f"{copy.key} has a value that cannot be stored ({error})") from error

    def _identify(self, copy: IssueCopy) -> str:
        """Return the issue's id. A file without ids can still be matched by the key."""
        known_id = self._store.id_with_key(copy.key)
        given_id = str(copy.payload.get("id") or "")
        if not given_id or given_id == known_id:
            return known_id or invent_id("issues", copy.key)
        if known_id and not is_invented(known_id):
            raise BadFileError(
                f"{copy.key} has the id {given_id} here and {known_id} elsewhere, {_ANOTHER_SITE}"
            )
        holders = self._store.copies(given_id)
        if holders and are_different_issues(holders[0], copy):
            clash = f"the id {given_id} is that of both {holders[0].key} and {copy.key}"
            if given_id not in self._editable_ids:
                raise BadFileError(f"{clash}, {_ANOTHER_SITE}")
            # Someone copied a row of this file and changed its key.
            self._facts.warnings.append(f"{clash}, so {copy.key} gets another id")
            return known_id or invent_id("issues", copy.key)
        if known_id:
            self._store.change_id(known_id, given_id)
            self.replaced_ids.append(known_id)
        return given_id


def _epic_name(copy: IssueCopy, catalog: Catalog) -> str | None:
    for field_id, value in copy.fields.items():
        field = catalog.fields.get(field_id)
        if field and (field.type or "").endswith(":gh-epic-label") and isinstance(value, str):
            return value
    return None
