"""Taking out what one issue's fields quote of another issue that must not be shown.

A Parent Link or an app's field holds the other issue's summary beside its key.
"""

import re
import sqlite3
from collections.abc import Callable

import orjson

from gadak.export.sharing.rules import ISSUE_TABLES, FieldKinds, Rules, add_functions, names_of
from gadak.model.fields import Kind
from gadak.model.issue_keys import ISSUE_KEY
from gadak.model.records import Json

KeyTest = Callable[[str], bool]

_KEY_MEMBERS = ("key", "issueKey")
_KEY_IN_JSON = re.compile(rf'ey": ?"({ISSUE_KEY})"')
_LEADING_KEY = re.compile(rf"({ISSUE_KEY})[ :]")
_CHANGE = re.compile(r"(.*?: )(.*)( → )(.*)", re.DOTALL)  # as `activity.detail` spells it


def embedded_rules(db: sqlite3.Connection, kinds: FieldKinds, is_hidden: KeyTest) -> Rules:
    """Return the rules that leave only the id and the key of each hidden issue."""

    def in_json(text: str | None) -> str | None:
        if not (text and any(map(is_hidden, _KEY_IN_JSON.findall(text)))):
            return text
        return orjson.dumps(_reduced(orjson.loads(text), is_hidden)).decode()

    def in_payload(raw: str | None) -> str | None:
        if not (raw and any(map(is_hidden, _KEY_IN_JSON.findall(raw)))):
            return raw
        payload = orjson.loads(raw)
        return orjson.dumps({k: _reduced(v, is_hidden) for k, v in payload.items()}).decode()

    def in_value(text: str | None) -> str | None:
        if text and (found := _LEADING_KEY.match(text)) and is_hidden(found[1]):
            return found[1]
        try:
            return in_json(text)
        except orjson.JSONDecodeError:  # `activity` cuts long values short.
            return " ".join(_KEY_IN_JSON.findall(text or ""))

    def in_change(detail: str) -> str:
        if not (found := _CHANGE.fullmatch(detail)):
            return detail
        return f"{found[1]}{in_value(found[2])}{found[3]}{in_value(found[4])}"

    add_functions(
        db, in_json=in_json, in_payload=in_payload, in_value=in_value, in_change=in_change
    )
    can_quote = names_of(kinds.by_id, Kind.ISSUE, Kind.OTHER)
    in_log = f"(t.field IN {can_quote} OR t.field GLOB 'custom:*')"  # or one that is not listed
    in_history = f"t.field IN {names_of(kinds.by_column, Kind.OTHER)}"
    logged = f"iif({in_log}, _in_value({{}}), {{}})"
    of_issue = {"custom": "_in_json({})", "raw": "_in_payload({})"}
    of_history = {"value": f"iif({in_history}, _in_value({{}}), {{}})"}
    return Rules(
        {
            **dict.fromkeys((*ISSUE_TABLES, "issue_payloads"), of_issue),
            **dict.fromkeys(("field_values", "field_history"), of_history),
            "changelog": {"from_value": logged, "to_value": logged},
            "activity": {"detail": f"iif({in_log}, _in_change({{}}), {{}})"},
        }
    )


def _reduced(value: Json, is_hidden: KeyTest) -> Json:
    if isinstance(value, list):
        return [_reduced(member, is_hidden) for member in value]
    if not isinstance(value, dict):
        return value
    if any(is_hidden(str(value.get(name))) for name in _KEY_MEMBERS):
        return {name: value[name] for name in ("id", *_KEY_MEMBERS) if name in value}
    return {name: _reduced(member, is_hidden) for name, member in value.items()}
