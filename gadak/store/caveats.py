"""Recording what makes a mirror's answers doubtful, and the settings that would settle it.

A doubt about one issue is a row of `issue_caveats`, written along with the issue. Any other is
recorded with `set_source_caveat`. Readers see neither until `refresh_caveats` has run.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from gadak.base.wording import counted, did_you_mean
from gadak.derive.flow_rules import flow_rules
from gadak.model.catalog import Catalog, ListName
from gadak.model.caveats import CAVEAT_KINDS, MISSING_FIELDS, OPTIONAL_FIELDS
from gadak.model.settings import FlowSettings, Settings
from gadak.store.database import column, transaction
from gadak.store.flow_advice import ADVICE_CODES, flow_advice

# The advice is worked out again by every sync, so it reads only so many issues for each status.
SAMPLE_SIZE = 500
MAX_EXAMPLES = 3

_DOUBTFUL_STATUSES = """
    SELECT detail, (SELECT name FROM statuses WHERE id = detail), count(*)
    FROM issue_caveats WHERE code = ? GROUP BY detail ORDER BY length(detail), detail
"""
_SAMPLED_MOVES = """
    (SELECT item_id FROM issue_caveats
     WHERE code = 'status_without_category' AND detail = :status LIMIT :sample) sampled
    CROSS JOIN changelog move ON move.item_id = sampled.item_id AND move.field = 'status'
"""
_RECORDED_NAME = f"""
    SELECT iif(to_id = :status, to_value, from_value) FROM {_SAMPLED_MOVES}
    WHERE :status IN (from_id, to_id) ORDER BY at DESC LIMIT 1
"""
_MOVES_INTO = f"""
    SELECT count(*), count(*) FILTER (WHERE EXISTS (
        SELECT 1 FROM changelog other
        WHERE other.item_id = move.item_id AND other.entry_id = move.entry_id
          AND other.field = 'resolution' AND coalesce(other.to_id, other.to_value) IS NOT NULL))
    FROM {_SAMPLED_MOVES} WHERE move.to_id = :status
"""
_NOW_IN = """
    SELECT count(*), count(resolution_id) FROM (
        SELECT item_id FROM issue_caveats
        WHERE code = 'status_without_category' AND detail = :status LIMIT :sample)
    CROSS JOIN issues USING (item_id) WHERE status_id = :status
"""
_RESOLVED_AND_NEVER_REOPENED = """
    SELECT count(*) FROM issue_caveats CROSS JOIN issue_rows USING (item_id)
    WHERE code = 'resolved_but_not_done' AND detail = ? AND reopen_count = 0
"""
_LEAST_EVIDENCE = 3  # issues, since one or two may be slips


_COUNTS = """
    SELECT code, sum(issues) FROM (
        SELECT code, count(DISTINCT item_id) AS issues FROM issue_caveats GROUP BY code
        UNION ALL
        SELECT code, issues FROM source_caveats
        UNION ALL
        SELECT 'unread_issues', 1 FROM fetch_queue WHERE source_id = 'jira' AND error IS NOT NULL)
    GROUP BY code
"""
_EXAMPLES = """
    SELECT subject || iif(subject = '' OR detail = '', '', ': ') || detail
    FROM source_caveats WHERE code = ?1
    UNION ALL
    SELECT key || iif(detail = '', '', ': ') || detail
    FROM issue_caveats CROSS JOIN items ON items.id = item_id WHERE code = ?1
    LIMIT ?2
"""
_FORGET_REMOVED = """
    DELETE FROM source_caveats
    WHERE source_id = ?1 AND code = ?2
      AND NOT EXISTS (SELECT 1 FROM items WHERE id = ?1 || ':' || subject)
"""
_COUNT_UNREAD = "SELECT count(*) FROM fetch_queue WHERE source_id = ? AND error IS NOT NULL"
_MISSING_ROLE_CODES = {"sprint": "no_sprint_field", "story_points": "no_points_field"}
_STATUS_IS_USED = """
    SELECT 1 FROM issue_rows WHERE status_id = ?1
    UNION ALL
    SELECT 1 FROM changelog WHERE field = 'status' AND ?1 IN (from_id, to_id)
"""


class Caveat(NamedTuple):
    """A row of `caveat_summary`."""

    code: str
    issues: int | None
    effect: str
    remedy: str
    bears_on: str


def set_source_caveat(
    db: sqlite3.Connection,
    source_id: str,
    code: str,
    *,
    subject: str = "",
    detail: str = "",
    issues: int | None = None,
) -> None:
    """Record a doubt about a source. It stays until `clear_source_caveat` takes it away."""
    query = "REPLACE INTO source_caveats VALUES (?, ?, ?, ?, ?, NULL, NULL)"
    db.execute(query, [source_id, code, subject, detail, issues])


def clear_source_caveat(
    db: sqlite3.Connection, source_id: str, code: str, *, subject: str | None = None
) -> None:
    """Take away the doubt about one subject or, without `subject`, all that have this code."""
    query = """
        DELETE FROM source_caveats
        WHERE source_id = ? AND code = ? AND subject = coalesce(?, subject)
    """
    db.execute(query, [source_id, code, subject])


def source_caveats(db: sqlite3.Connection, source_id: str) -> dict[str, list[str]]:
    """Return the subjects of a source's caveats, by code."""
    subjects: dict[str, list[str]] = {}
    query = "SELECT code, subject FROM source_caveats WHERE source_id = ?"
    for code, subject in db.execute(query, [source_id]):
        subjects.setdefault(code, []).append(subject)
    return subjects


def set_list_caveat(
    db: sqlite3.Connection, source_id: str, code: str, name: ListName, detail: str
) -> None:
    """Record a doubt about a side list, so that a later sync can tell which list to read again."""
    query = "REPLACE INTO source_caveats VALUES (?, ?, ?, ?, NULL, ?, ?)"
    db.execute(query, [source_id, code, str(name), detail, name.kind, name.owner])


def list_caveats(db: sqlite3.Connection, source_id: str, code: str) -> list[ListName]:
    """Return the side lists that have a caveat with this code."""
    query = "SELECT list_kind, list_owner FROM source_caveats WHERE source_id = ? AND code = ?"
    return list(map(ListName._make, db.execute(query, [source_id, code])))


def refresh_caveats(db: sqlite3.Connection) -> list[Caveat]:
    """Bring `caveats` up to date, and return the rows that are new.

    A caveat whose count has changed does not count as new, but a further setting without
    effect does.
    """
    with transaction(db):
        known = dict(db.execute("SELECT code, effect FROM caveat_summary"))
        caveats = list(_sum_up(db))
        db.execute("DELETE FROM caveat_summary")
        db.executemany("INSERT INTO caveat_summary VALUES (?, ?, ?, ?, ?)", caveats)
    return [
        caveat
        for caveat in caveats
        if caveat.code not in known
        or (caveat.code == "unused_setting" and caveat.effect != known[caveat.code])
    ]


def _sum_up(db: sqlite3.Connection) -> Iterator[Caveat]:
    for code, issues in db.execute(_COUNTS).fetchall():
        kind = CAVEAT_KINDS[code]
        names = ""
        if code == MISSING_FIELDS:
            details, bears_on = _missing_fields(db)
        elif code in ADVICE_CODES:
            query = "SELECT subject, detail FROM source_caveats WHERE code = ?"
            (names, details), bears_on = db.execute(query, [code]).fetchone(), kind.bears_on
        else:
            details = _CONFIG_LINES[code](db) if code in _CONFIG_LINES else _examples(db, code)
            bears_on = kind.bears_on
        words = {"issues": counted(issues or 0, "issues"), "details": details, "names": names}
        effect, remedy = kind.effect.format_map(words), kind.remedy.format_map(words)
        yield Caveat(code, issues, effect, remedy, bears_on)


def _missing_fields(db: sqlite3.Connection) -> tuple[str, str]:
    """Return the fields that imported files leave out, and all the names that they bear on."""
    missing = column(db, "SELECT subject FROM source_caveats WHERE code = ?", MISSING_FIELDS)
    filled = [names for field_id, names in OPTIONAL_FIELDS.items() if field_id in missing]
    return ", ".join(names.split()[0] for names in filled), " ".join(filled)


def _examples(db: sqlite3.Connection, code: str) -> str:
    found = column(db, _EXAMPLES, code, MAX_EXAMPLES + 1)
    examples = [" ".join(text.split()).rstrip(".") for text in found[:MAX_EXAMPLES]]
    if len(found) > MAX_EXAMPLES:
        examples.append("and more")
    return "; ".join(examples)


def note_left_out(
    db: sqlite3.Connection, source_id: str, left_out: Mapping[str, Sequence[str]]
) -> None:
    """Record the parts that are missing from items that were just written, by their keys."""
    code = f"{source_id}_parts_left_out"
    for key, parts in left_out.items():
        if parts:
            set_source_caveat(db, source_id, code, subject=key, detail=", ".join(parts))
        else:
            clear_source_caveat(db, source_id, code, subject=key)


def note_unread(db: sqlite3.Connection, source_id: str, noun: str, spaces: Collection[str]) -> None:
    """At the end of a run, record the spaces that were not listed and the items that failed."""
    db.execute(_FORGET_REMOVED, [source_id, f"{source_id}_parts_left_out"])
    code = f"{source_id}_unread"
    clear_source_caveat(db, source_id, code)
    for space in spaces:
        set_source_caveat(db, source_id, code, subject=f"the space {space}")
    [failed] = column(db, _COUNT_UNREAD, source_id)
    if failed:
        set_source_caveat(db, source_id, code, subject=counted(failed, noun))


def record_setting_caveats(
    db: sqlite3.Connection,
    source_id: str,
    catalog: Catalog,
    settings: Settings,
    *,
    roles: Mapping[str, Sequence[str]],
    body_field_ids: Sequence[str],
) -> None:
    """Replace the source's caveats of these kinds. `roles` has the field ids in each role."""
    for code in ("unused_setting", *ADVICE_CODES, *_MISSING_ROLE_CODES.values()):
        clear_source_caveat(db, source_id, code)
    if not db.execute("SELECT 1 FROM issue_rows").fetchone():
        return
    for role, code in _MISSING_ROLE_CODES.items():
        if not roles[role]:
            set_source_caveat(db, source_id, code)
    for code, names, lines, issues in flow_advice(db, catalog, FlowSettings(**settings.flow)):
        subject = " ".join(names.split())
        set_source_caveat(db, source_id, code, subject=subject, detail=lines, issues=issues)
    unused = [
        *_unused_statuses(db, catalog, settings),
        *_unused_fields(db, catalog, settings, body_field_ids),
        *_unused_link_types(catalog, settings),
        *_unused_flow_names(catalog, settings),
    ]
    for setting, reason in unused:
        set_source_caveat(db, source_id, "unused_setting", subject=setting, detail=reason)


def _unused_statuses(
    db: sqlite3.Connection, catalog: Catalog, settings: Settings
) -> Iterator[tuple[str, str]]:
    for given in settings.statuses:
        if not (catalog.statuses[given].name or db.execute(_STATUS_IS_USED, [given]).fetchone()):
            yield f'[statuses] "{given}"', "no status has this id"


def _unused_fields(
    db: sqlite3.Connection, catalog: Catalog, settings: Settings, body_field_ids: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Name each configured field id that the site does not list and no issue has."""
    given = dict.fromkeys(body_field_ids, "body_fields")
    given |= {
        field.id: f"[fields] {field.alias}"
        for field in catalog.fields.values()
        if field.alias in settings.fields
    }
    for field_id, setting in given.items():
        is_listed = field_id in catalog.fields and catalog.fields[field_id].name
        is_used = db.execute("SELECT 1 FROM history_fields WHERE jira_id = ?", [field_id])
        if not is_listed and not is_used.fetchone():
            yield f"{setting} ({field_id})", "the site lists no such field, and no issue has it"


def _unused_link_types(catalog: Catalog, settings: Settings) -> Iterator[tuple[str, str]]:
    names = [link_type.name for link_type in catalog.link_types.values() if link_type.name]
    known = {*catalog.link_types, *(name.casefold() for name in names)}
    for given in settings.clone_link_types:
        if given.casefold() not in known:
            advice = did_you_mean(given, names, "")
            yield f'clone_link_types "{given}"', f"the site has no such link type. {advice}"


def _unused_flow_names(catalog: Catalog, settings: Settings) -> Iterator[tuple[str, str]]:
    for setting, name in flow_rules(FlowSettings(**settings.flow), catalog).unknown:
        yield f'[flow] {setting} "{name}"', "the site has none with this name or id"


class _Status(NamedTuple):
    id: str
    name: str | None
    issues: int


def _suggest_categories(db: sqlite3.Connection) -> str:
    """Suggest `done` for a status if most moves into it also set a resolution.

    Where no move into it is logged, the resolutions of the issues that are in it now decide.
    Nothing tells `new` from `inprogress`, so the line for any other status is commented out.
    """
    lines = ["[statuses]"]
    for status in _doubtful(db, "status_without_category"):
        params = {"status": status.id, "sample": SAMPLE_SIZE}
        [(moves, resolving)] = db.execute(_MOVES_INTO, params)
        if not status.name and (recorded := db.execute(_RECORDED_NAME, params).fetchone()):
            status = status._replace(name=recorded[0])
        reason = f"{resolving:,} of {moves:,} moves into it set a resolution"
        is_done = resolving * 2 > moves
        if not moves:
            [(present, resolved)] = db.execute(_NOW_IN, params)
            reason = f"{resolved:,} of the {present:,} in it now have a resolution"
            is_done = resolved * 2 > present
        if is_done:
            lines.append(f'"{status.id}" = "done"  # {_described(status)}; {reason}')
        else:
            choice = "choose new, inprogress or done"
            lines.append(f'# "{status.id}" = "inprogress"  # {_described(status)}; {choice}')
    return "\n".join(lines)


def _suggest_done_statuses(db: sqlite3.Connection) -> str:
    """Suggest `done` for a status if several issues in it, and most, have a resolution.

    The line for any other is commented out. A reopened issue is no evidence, since its resolution
    is left over from when it was done.
    """
    issues_in = dict(db.execute("SELECT status_id, count(*) FROM issue_rows GROUP BY status_id"))
    lines = ["[statuses]"]
    for status in _doubtful(db, "resolved_but_not_done"):
        present = issues_in.get(status.id, 0)
        reason = f"{status.issues:,} of the {present:,} in it have a resolution"
        line = f'"{status.id}" = "done"  # {_name(status)}; {reason}'
        [evidence] = column(db, _RESOLVED_AND_NEVER_REOPENED, status.id)
        is_done = evidence >= _LEAST_EVIDENCE and evidence * 2 > present
        lines.append(line if is_done else f"# {line}")
    return "\n".join(lines)


def _doubtful(db: sqlite3.Connection, code: str) -> list[_Status]:
    return [_Status(*row) for row in db.execute(_DOUBTFUL_STATUSES, [code])]


def _described(status: _Status) -> str:
    return f"{_name(status)}, in {counted(status.issues, 'issues')}"


def _name(status: _Status) -> str:
    return " ".join((status.name or "unnamed").split())  # a line break would end the comment


# For these, the details are lines to paste into the config.
_CONFIG_LINES: dict[str, Callable[[sqlite3.Connection], str]] = {
    "status_without_category": _suggest_categories,
    "resolved_but_not_done": _suggest_done_statuses,
}
