"""`--anonymize`: the list of what may stay, and a number for each person.

A table or a column that is not listed here is left out, so a new one is safe until someone decides.
"""

import sqlite3

import orjson

from gadak.export.sharing.masking import Numbering
from gadak.export.sharing.narrowing import without_goal
from gadak.export.sharing.rules import (
    PLAIN_KINDS,
    WITHHELD,
    WITHHELD_SQL,
    FieldKinds,
    Rules,
    add_functions,
    names_of,
)
from gadak.model.fields import Kind
from gadak.model.records import Json

_PERIOD = "item_id valid_from valid_to"
_DERIVED = "status_changed_at assignee_changed_at resolved_at reopen_count reopened_at cloned_from"
# The columns that stay as they are.
_UNCHANGED = {
    "items": "rowid id source_id kind external_id key created_at updated_at synced_at revision",
    "comments": "item_id id created_at updated_at visibility_type jsd_public",
    "issue_rows": f"""item_id key project_key project_id issue_type issue_type_id hierarchy_level
        status status_id status_category priority priority_id priority_rank resolution resolution_id
        parent_key parent_type_id epic_key components fix_versions fix_version_ids affects_versions
        duedate story_points sprint_id sprint_name sprint_state created_at settled_at updated_at
        comment_count resolution_date original_estimate remaining_estimate time_spent votes
        watchers flagged security_level {_DERIVED}""",
    "issue_payloads": "item_id",
    "issue_keys": "key item_id",
    "changelog": "item_id id entry_id position at field field_id field_name field_type",
    "links": "item_id id type type_id direction target_key fetched_key",
    "worklogs": "item_id id started_at seconds visibility_type",
    "attachments": "item_id id created_at size",
    "link_history": f"{_PERIOD} type_id type direction target_key link_id",
    "field_values": f"{_PERIOD} field known is_json",
    "history_fields": "field jira_id alias catalog logged",
    "derived_history": f"{_PERIOD} {_DERIVED} started_at finished_at",
    "blocked_history": f"{_PERIOD} cause blocker_key counts_from",
    "epic_history": f"{_PERIOD} epic_key",
    "sprint_history": f"""{_PERIOD} sprint_id joined_at left_at committed added_later finished
        carried_over points_at_start points_at_end done_before in_scope entered_at removed_at
        was_open""",
    "sla_cycles": f"""{_PERIOD} field_id position name breach_at breached goal_seconds
        elapsed_seconds paused measured_at""",
    "parent_links": "item_id",
    "outdated_issues": "item_id",
    "archived_items": "item_id archived_at",
    "discarded_resolutions": "id",
    "discarded_statuses": "id",
    "statuses": "id name position site_category category",
    "priorities": "id name position",
    "issue_types": "id name position site_level hierarchy_level",
    "resolutions": "id name position",
    "link_types": "id name position inward outward",
    "fields": "id name position custom type alias jql_names untranslated_name holds_sprints",
    "projects": "id name position key category estimation_field",
    "users": "is_app",
    "components": "id name",
    "versions": "id name position project_key released archived start_date release_date",
    "sprints": "id name state board_id start_at end_at completed_at activated_at",
    "filters": "id favourite",
    "boards": "id name type filter_id estimation_field",
    "board_columns": "board_id position name status_id",
    "calendar_holidays": "day name",
    "zone_offsets": "since first_day seconds",
    "sync_state": """source_id site scope watermark first_sync_at last_sync_at last_full_sync_at
        sync_count unfinished last_error rules account_zone hours_per_day days_per_week""",
    "caveat_summary": "code effect remedy bears_on",
    "issue_caveats": "item_id code detail",
    "source_caveats": "source_id code subject",
}
# The members that stay in a status, a version, an option or the like, as Jira sends it.
_PLAIN_MEMBERS = (
    *("id", "key", "name", "value", "child", "subtask", "hierarchyLevel", "statusCategory"),
    *("projectCategory", "projectTypeKey", "state", "boardId", "votes", "watchCount"),
)


def _person(name: str, id_: str) -> dict[str, str]:
    return {name: f"_person_name(t.{id_}, t.{name})", id_: f"_person_id(t.{id_})"}


class Anonymous:
    """Gives the rules for the columns that stay. People are numbered as the rows go by."""

    def __init__(self, db: sqlite3.Connection, kinds: FieldKinds) -> None:
        self._kinds, self._people, self._labels = kinds, Numbering(), Numbering()
        users = db.execute("SELECT id, name, login FROM main.users").fetchall()
        self._ids = {user_id for user_id, _, _ in users}
        self._id_by_name = {name: user_id for user_id, name, _ in users if name}
        self._id_by_login = {login.casefold(): user_id for user_id, _, login in users if login}
        add_functions(
            db,
            person_id=self._person_id,
            person_name=self._person_name,
            people=self._people_in_history,
            numbered_labels=self._numbered_labels,
            anonymous_custom=self._custom,
            anonymous_raw=self._raw,
        )

    def rules(self) -> Rules:
        columns = {t: dict.fromkeys(names.split(), "{}") for t, names in _UNCHANGED.items()}
        for table, changed in self._changed_columns().items():
            columns[table] = columns.get(table, {}) | changed
        of_issue = "t.item_id IN (SELECT item_id FROM issues)"
        rows = {
            "items": "t.kind = 'issue'",
            "comments": of_issue,
            "archived_items": of_issue,
            "filters": "t.id IN (SELECT filter_id FROM main.boards)",
        }
        return Rules(columns, rows)

    def _changed_columns(self) -> dict[str, dict[str, str]]:
        author = _person("author", "author_id")
        audience = {"visibility_value": f"iif({{}} IS NULL, NULL, {WITHHELD_SQL})"}
        by_id, by_column = self._kinds.by_id, self._kinds.by_column
        is_plain_change = f"t.field IN {names_of(by_id, *PLAIN_KINDS)}"
        change = {}
        for side in ("from", "to"):
            # A field of several people logs them as one text, which is left out.
            for name, of_person in _person(f"{side}_value", f"{side}_id").items():
                change[name] = f"""CASE WHEN {is_plain_change} THEN {{}}
                    WHEN t.field IN ('assignee', 'reporter') THEN {of_person} END"""
        is_plain = f"t.field IN {names_of(by_column, *PLAIN_KINDS)}"
        is_person = f"t.field IN {names_of(by_column, Kind.USER)}"
        return {
            "items": {**author, "title": WITHHELD_SQL, "link_urls": "'[]'"},
            "comments": {**author, **audience, "body_text": WITHHELD_SQL, "link_urls": "'[]'"},
            "issue_rows": {
                **_person("assignee", "assignee_id"),
                **_person("reporter", "reporter_id"),
                "labels": "_numbered_labels(t.labels)",
                "custom": "_anonymous_custom({})",
            },
            "issue_payloads": {"raw": "_anonymous_raw({})"},
            "changelog": {**author, **change},
            "worklogs": {**author, **audience},
            "attachments": author,
            "field_values": {
                "value": f"""CASE WHEN {is_plain} THEN {{}}
                    WHEN {is_person} THEN _people(t.value_id, t.value, t.is_json, 'name')
                    WHEN t.field = 'summary' THEN {WITHHELD_SQL}
                    WHEN t.field = 'labels' THEN _numbered_labels(t.value) END""",
                "value_id": f"""CASE WHEN {is_plain} THEN {{}}
                    WHEN {is_person} THEN _people(t.value_id, t.value, t.is_json, 'id') END""",
            },
            "users": {**_person("name", "id"), "login": "iif({} IS NULL, NULL, _person_id(t.id))"},
            "bot_users": {"id": "_person_id(t.id)"},
            "filters": {"name": "'Filter ' || t.id"},
            "sync_state": {"account_id": "_person_id(t.account_id)"},
        }

    def _number(self, given: str) -> int:
        """Return the number of the person with this id. An old changelog has the login instead."""
        is_id = given in self._ids
        return self._people(given if is_id else self._id_by_login.get(given.casefold(), given))

    def _person_id(self, user_id: str | None) -> str | None:
        return None if user_id is None else f"person-{self._number(user_id)}"

    def _person_name(self, user_id: str | None, name: str | None) -> str | None:
        if name is None:
            return None
        return f"Person {self._number(user_id or self._id_by_name.get(name, name))}"

    def _people_in_history(
        self, ids: str | None, names: str | None, is_list: int, wanted: str
    ) -> str | None:
        """Give the `id` or the `name` of each person in a row of `field_values`."""
        if not is_list:
            return self._person_id(ids) if wanted == "id" else self._person_name(ids, names)
        id_list, name_list = orjson.loads(ids or "[]"), orjson.loads(names or "[]")
        if wanted == "id":
            return ids and orjson.dumps(list(map(self._person_id, id_list))).decode()
        id_list += [None] * len(name_list)
        return names and orjson.dumps(list(map(self._person_name, id_list, name_list))).decode()

    def _numbered_labels(self, labels: str | None) -> str | None:
        numbers = map(self._labels, orjson.loads(labels or "[]"))
        return labels and orjson.dumps([f"label-{number}" for number in numbers]).decode()

    def _custom(self, custom: str) -> str:
        return orjson.dumps(self._fields(orjson.loads(custom), self._kinds.by_alias)).decode()

    def _raw(self, raw: str) -> str:
        payload = orjson.loads(raw)
        fields = self._fields(payload["fields"], self._kinds.by_id) | {"summary": WITHHELD}
        return orjson.dumps({"id": payload["id"], "key": payload["key"], "fields": fields}).decode()

    def _fields(self, values: dict[str, Json], kinds: dict[str, Kind]) -> dict[str, Json]:
        kept = {}
        for name, value in values.items():
            if (kind := kinds.get(name)) is Kind.USER:
                kept[name] = self._people_in_json(value)
            elif kind in PLAIN_KINDS:
                kept[name] = _plain(without_goal(value) if kind is Kind.SPRINT else value)
        return kept

    def _people_in_json(self, value: Json) -> Json:
        if isinstance(value, list):
            return list(map(self._people_in_json, value))
        if not isinstance(value, dict):
            return self._person_name(None, str(value))
        members = [name for name in ("accountId", "key", "name") if value.get(name)]
        user_id = str(value[members[0]]) if members else None
        name = self._person_name(user_id, str(value.get("displayName")))
        return {**dict.fromkeys(members, self._person_id(user_id)), "displayName": name}


def _plain(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(value[name]) for name in _PLAIN_MEMBERS if name in value}
    return value
