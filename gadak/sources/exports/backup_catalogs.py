"""The small tables of a backup, as the entries that Jira's REST API would give for them."""

from functools import cache
from typing import Any

from gadak.model.catalog import Catalog, Field
from gadak.sources.exports.backup_tables import BackupTables, TableRow
from gadak.sources.exports.records import Payload
from gadak.sources.jira import entries, payloads

SUBTASK_STYLE = "jira_subtask"
_CATEGORY_KEYS = {"2": "new", "4": "indeterminate", "3": "done"}


class BackupCatalogs:
    """Each method returns an entry by its id. One that has no row still gets its id."""

    def __init__(self, tables: BackupTables) -> None:
        self._tables = tables
        self._sprints = {row["ID"]: _sprint(row) for row in tables.sprints if row.get("ID")}
        self.user = cache(self._user)

    def entry(self, table: str, entry_id: str | None) -> Payload | None:
        if not entry_id:
            return None
        row = self._tables.small[table].get(entry_id)
        if row is None:
            return {"id": entry_id}
        return {"id": entry_id, "name": row.get("name"), **self._details(table, row)}

    def sprint(self, sprint_id: str) -> Payload:
        return self._sprints.get(sprint_id) or {"id": sprint_id}

    def fill(self, catalog: Catalog) -> None:
        """Add the lists that a sync would fetch, in the site's order."""
        for table, rows, make_row in (
            ("Status", catalog.statuses, entries.status),
            ("Priority", catalog.priorities, entries.choice),
            ("Resolution", catalog.resolutions, entries.choice),
            ("IssueType", catalog.issue_types, entries.issue_type),
            ("IssueLinkType", catalog.link_types, entries.link_type),
            ("Project", catalog.projects, entries.project),
            ("Version", catalog.versions, self._version),
        ):
            self._fill_list(table, rows, make_row)
        for row in self._tables.small["CustomField"].values():
            field_id, field_type = f"customfield_{row['id']}", row.get("customfieldtypekey")
            catalog.fields[field_id] = Field(
                field_id, row.get("name"), custom=True, type=field_type
            )
        for sprint in self._sprints.values():
            catalog.sprints[sprint["id"]] = entries.sprint_in_field(sprint)

    def _fill_list(self, table: str, catalog_rows: dict[str, Any], make_row: Any) -> None:
        rows = self._tables.small[table].values()
        # A link type with a style ties sub-tasks or epics, and makes no link.
        listed = [row for row in rows if not (table == "IssueLinkType" and row.get("style"))]
        for position, row in enumerate(sorted(listed, key=_sequence), 1):
            entry = payloads.NAMED.validate_python(self.entry(table, row["id"]))
            catalog_rows[row["id"]] = make_row(entry)._replace(position=position)

    def _version(self, entry: payloads.Named) -> Any:
        project_id = self._tables.small["Version"][entry["id"]].get("project", "")
        return entries.version(entry, self._tables.small["Project"].get(project_id, {}).get("key"))

    def _details(self, table: str, row: TableRow) -> Payload:
        match table:
            case "Status" if row.get("statuscategory") in _CATEGORY_KEYS:
                return {"statusCategory": {"key": _CATEGORY_KEYS[row["statuscategory"]]}}
            case "IssueType":
                return {"subtask": row.get("style") == SUBTASK_STYLE}
            case "IssueLinkType":
                phrases = {direction: row.get(direction) for direction in ("inward", "outward")}
                return {"name": row.get("linkname"), **phrases}
            case "Project":
                category_id = self._tables.category_by_project.get(row["id"])
                return {
                    "key": row.get("key"),
                    "projectCategory": self.entry("ProjectCategory", category_id),
                }
            case "Version":
                return {
                    "released": row.get("released") == "true",
                    "archived": row.get("archived") == "true",
                    "startDate": row.get("startdate", "")[:10] or None,
                    "releaseDate": row.get("releasedate", "")[:10] or None,
                }
        return {}

    def _user(self, key: str | None) -> Payload | None:
        """Rows name a person by key, which before Jira 6 was the login."""
        if not key:
            return None
        login = self._tables.login_by_key.get(key, key)
        return {
            "key": key,
            "name": login,
            "displayName": self._tables.name_by_login.get(login.lower()),
        }


def _sequence(row: TableRow) -> tuple[int, int, str]:
    sequence = row.get("sequence", "")
    return int(sequence) if sequence.isdecimal() else 0, len(row["id"]), row["id"]


def _sprint(row: TableRow) -> Payload:
    def is_true(column: str) -> bool:
        return row.get(column) in ("true", "1")  # it depends on the database

    started = "active" if is_true("STARTED") else "future"
    # The dates are epoch milliseconds, which the converter reads as they are.
    return {
        "id": row["ID"],
        "name": row.get("NAME"),
        "state": "closed" if is_true("CLOSED") else started,
        "boardId": row.get("RAPID_VIEW_ID"),
        "goal": row.get("GOAL"),
        "startDate": row.get("START_DATE"),
        "activatedDate": row.get("ACTIVATED_DATE"),
        "endDate": row.get("END_DATE"),
        "completeDate": row.get("COMPLETE_DATE"),
    }
