"""The text that not everyone in Jira may read, and each place that the mirror copies it to."""

import sqlite3
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import orjson

from gadak.export.sharing.masking import Numbering
from gadak.export.sharing.rules import (
    ISSUE_TABLES,
    PLAIN_KINDS,
    WITHHELD,
    WITHHELD_SQL,
    FieldKinds,
    Rules,
    add_functions,
    make_set,
    names_of,
)
from gadak.model.fields import Kind
from gadak.model.restrictions import COMMENT_RESTRICTION
from gadak.store.database import column
from gadak.text.mentions import find_mentions

# A sub-task has its parent's level, although Jira and its export files do not always say so.
# Who may read an issue today decides, also for an export of the past.
_SECURED_ISSUES = """
    SELECT item_id FROM main.issue_rows
    WHERE security_level IS NOT NULL OR hierarchy_level < 0 AND parent_key IN (
        SELECT key FROM main.issue_keys
        WHERE item_id IN (SELECT item_id FROM main.issue_rows WHERE security_level IS NOT NULL))
"""
# Confluence sends a page without its restrictions, or those that it inherits, so any may be closed.
_PAGES = "SELECT item_id FROM main.pages"
_IS_SECURED = "t.item_id IN _secured"
# A comment on one of these may be an internal note without saying so, as in XML and in backups. If
# no issue tells a project's type, it may be a service desk wherever the site has their fields.
_SERVICE_DESK_ISSUES = """
    SELECT item_id FROM main.issue_rows WHERE project_key IN (
        SELECT project_key FROM main.issue_rows p GROUP BY project_key
        HAVING 'service_desk' = coalesce(
            (SELECT raw ->> '$.fields.project.projectTypeKey' AS type FROM main.issues
             WHERE project_key = p.project_key AND type IS NOT NULL),
            (SELECT 'service_desk' FROM main.fields
             WHERE type GLOB '*:vp-origin' OR type GLOB '*:sd-sla-field')))
"""


def _is_closed(comment: str) -> str:
    """Return the condition that a comment is not known to be open. `unknown` counts as closed."""
    return f"""({comment}.visibility_type IS NOT NULL OR {comment}.visibility_value IS NOT NULL
        OR coalesce(NOT {comment}.jsd_public, {comment}.item_id IN _service_desk)
        OR {comment}.item_id IN _secured)"""


def _has_closed_comment(condition: str) -> str:
    return f"""t.item_id IN _with_closed_text AND EXISTS (
        SELECT 1 FROM main.comments c
        WHERE c.item_id = t.item_id AND {_is_closed("c")} AND {condition})"""


_OPEN_TEXTS = f"""
    SELECT id, body_text || ' ' || link_urls FROM main.items
    WHERE id IN _with_closed_text AND id NOT IN _secured
    UNION ALL
    SELECT item_id, body_text || ' ' || link_urls FROM main.comments c
    WHERE item_id IN _with_closed_text AND NOT {_is_closed("c")}
"""
# `item_refs` has today's key of what `mentions` has as it was written.
_ADD_PRESENT_KEYS = """
    INSERT OR IGNORE INTO _open_mentions
    SELECT m.item_id, items.key FROM _open_mentions m
    LEFT JOIN main.issue_keys k ON k.key = m.target_key
    LEFT JOIN main.page_names p ON p.name = m.target_key
    JOIN main.items ON items.id = coalesce(k.item_id, p.item_id)
"""
_OPEN_LABELS = """
    SELECT label.value FROM main.issue_rows, json_each(labels) label WHERE item_id NOT IN _secured
"""
_COUNTS = f"""
    SELECT (SELECT count(*) FROM issues t WHERE {_IS_SECURED}),
        count({COMMENT_RESTRICTION}), count(*) - count({COMMENT_RESTRICTION}),
        (SELECT count(*) FROM items WHERE id IN ({_PAGES}))
    FROM comments t WHERE {_is_closed("t")} AND NOT {_IS_SECURED}
"""
_KINDS_THAT_STAY = (*PLAIN_KINDS, Kind.USER)


class Counts(NamedTuple):
    """How much of what the lens shows is withheld. The comments are those on other items."""

    secured_issues: int = 0
    restricted_comments: int = 0
    doubtful_comments: int = 0
    pages: int = 0


class Restricted:
    """Finds the restricted text of a mirror, and gives the rules that withhold it."""

    def __init__(self, db: sqlite3.Connection, kinds: FieldKinds) -> None:
        self._db, self._kinds, self._label_numbers = db, kinds, Numbering()
        make_set(db, "_secured", f"{_SECURED_ISSUES} UNION {_PAGES}")
        make_set(db, "_service_desk", _SERVICE_DESK_ISSUES)
        with_comment = f"SELECT item_id FROM main.comments c WHERE {_is_closed('c')}"
        make_set(db, "_with_closed_text", f"{with_comment} UNION SELECT * FROM _secured")
        self._find_open_mentions()
        self.counts = Counts(*db.execute(_COUNTS).fetchone())
        add_functions(db, open_labels=self._labels, open_custom=self._custom, open_raw=self._raw)

    def keys(self) -> set[str]:
        """Return every key that an issue with a security level has had."""
        return set(column(self._db, "SELECT key FROM main.issue_keys WHERE item_id IN _secured"))

    def rules(self) -> Rules:
        def instead(replacement: str, condition: str = _IS_SECURED) -> str:
            return f"iif({condition}, {replacement}, {{}})"

        def is_typed(names: dict[str, Kind]) -> str:
            return f"{_IS_SECURED} AND t.field NOT IN {names_of(names, *_KINDS_THAT_STAY)}"

        # The changelog keeps the text of a deleted comment, but not who could read it.
        is_closed_change = f"(t.field = 'comment' OR {is_typed(self._kinds.by_id)})"
        is_closed_detail = f"""CASE t.kind
            WHEN 'changed' THEN {is_closed_change}
            WHEN 'created' THEN {_IS_SECURED}
            WHEN 'commented' THEN {_has_closed_comment("c.created_at = t.at")} END"""
        is_closed_reason = "t.reopen_reason != '' AND " + _has_closed_comment(
            "instr(c.body_text, substr(t.reopen_reason, 1, 40))"
        )
        of_issue = {
            "summary": instead(WITHHELD_SQL),
            "description_text": instead("''"),
            "epic_name": instead(f"iif(t.epic_name IS NULL, NULL, {WITHHELD_SQL})"),
            "environment": instead("NULL"),
            "labels": instead("_open_labels({})"),
            "custom": instead("_open_custom({})"),
            "raw": instead("_open_raw({})"),
            "reopen_reason": instead(WITHHELD_SQL, is_closed_reason),
        }
        past_value = f"""CASE t.field
            WHEN 'summary' THEN {WITHHELD_SQL} WHEN 'labels' THEN _open_labels({{}}) END"""
        of_history = {
            "value": instead(past_value, is_typed(self._kinds.by_column)),
            "value_id": instead("NULL", is_typed(self._kinds.by_column)),
        }
        logged_value = instead(f"iif({{}} IS NULL, NULL, {WITHHELD_SQL})", is_closed_change)
        is_open_mention = """t.item_id NOT IN _with_closed_text
            OR (t.item_id, t.target_key) IN (SELECT item_id, target_key FROM _open_mentions)"""
        columns = {
            **dict.fromkeys((*ISSUE_TABLES, "issue_payloads", "derived_history"), of_issue),
            **dict.fromkeys(("field_values", "field_history"), of_history),
            "items": {
                "title": instead(WITHHELD_SQL, "t.id IN _secured"),
                "body_text": instead("''", "t.id IN _secured"),
                "link_urls": instead("'[]'", "t.id IN _secured"),
                "url": instead("NULL", f"t.id IN ({_PAGES})"),  # It can end in the title.
            },
            "comments": {
                "body_text": instead(WITHHELD_SQL, _is_closed("t")),
                "link_urls": instead("'[]'", _is_closed("t")),
            },
            "changelog": {
                **dict.fromkeys(("from_value", "to_value"), logged_value),
                **dict.fromkeys(("from_id", "to_id"), instead("NULL", is_closed_change)),
            },
            "attachments": {"filename": instead(WITHHELD_SQL), "url": instead("NULL")},
            "activity": {"detail": instead(WITHHELD_SQL, is_closed_detail)},
        }
        rows = dict.fromkeys(("mentions", "item_refs"), is_open_mention)
        return Rules(columns, rows | {"page_names": "false"})

    def _find_open_mentions(self) -> None:
        """Note what the open text of an item refers to, if the item has closed text too."""
        found: dict[str, set[str]] = defaultdict(set)
        for item_id, text in self._db.execute(_OPEN_TEXTS):
            found[item_id].update(key for _kind, key in find_mentions(text))
        self._db.execute(
            "CREATE TEMP TABLE _open_mentions (item_id, target_key, UNIQUE (item_id, target_key))"
        )
        rows = [(item_id, key) for item_id, keys in found.items() for key in keys]
        self._db.executemany("INSERT INTO _open_mentions VALUES (?, ?)", rows)
        self._db.execute(_ADD_PRESENT_KEYS)

    @cached_property
    def _open_labels(self) -> set[str]:
        return set(column(self._db, _OPEN_LABELS))

    def _labels(self, labels: str | None) -> str | None:
        """Number the labels that no open issue has. The others tell nothing new."""
        if labels is None:
            return None
        shown = [
            label if label in self._open_labels else f"withheld-label-{self._label_numbers(label)}"
            for label in orjson.loads(labels)
        ]
        return orjson.dumps(shown).decode()

    def _custom(self, custom: str | None) -> str:
        kinds, values = self._kinds.by_alias, orjson.loads(custom or "{}")
        kept = {name: v for name, v in values.items() if kinds.get(name) in _KINDS_THAT_STAY}
        return orjson.dumps(kept).decode()

    def _raw(self, raw: str | None) -> str | None:
        if raw is None:
            return None
        kinds, payload = self._kinds.by_id, orjson.loads(raw)
        fields = {k: v for k, v in payload["fields"].items() if kinds.get(k) in _KINDS_THAT_STAY}
        fields["summary"] = WITHHELD
        return orjson.dumps({"id": payload["id"], "key": payload["key"], "fields": fields}).decode()
