"""`gadak schema`: what to know before writing a query, and the names that occur in this mirror."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.model.item_kinds import ISSUE, ITEM_KINDS
from gadak.model.schema import TableSchema, documented_tables
from gadak.query.connection import records
from gadak.query.freshness import synced_up_to

MAX_LISTED = 30
MAX_LISTED_BY_DATE = 8
_BY_DATE = ("sprints", "versions")  # of these, only the few around today matter
SAMPLE = 5_000  # reading every issue of a large mirror would take seconds

# A few counts, and under each name of `_LISTS` its rows.
Contents = dict[str, Any]

_SAMPLED = "(SELECT * FROM issue_rows WHERE rowid % :step = 0)"


class _List(NamedTuple):
    heading: str
    entry: str  # the form of one entry, with the query's columns in braces
    table: str  # where the rest are
    query: str


_LISTS = {
    "custom_aliases": _List(
        "Custom aliases in use",
        "{alias} ({type})",
        "fields",
        f"""SELECT each.key AS alias, max(each.type) AS type FROM {_SAMPLED}, json_each(custom) each
            GROUP BY 1 ORDER BY count(*) DESC, 1""",
    ),
    "statuses": _List(
        "Statuses in use, as id name (category)",
        "{id} {name} ({category})",
        "statuses",
        f"""SELECT status_id AS id, max(status) AS name, max(status_category) AS category
            FROM {_SAMPLED} GROUP BY 1 ORDER BY count(*) DESC, 1""",
    ),
    # The project is read off the key, because keys have an index.
    "projects": _List(
        "Projects, as key name (issues)",
        "{key} {name} ({issues})",
        "projects",
        """SELECT key, (SELECT name FROM projects p WHERE p.key = used.key) AS name, issues
            FROM (SELECT substr(key, 1, instr(key, '-') - 1) AS key, count(*) AS issues
                  FROM issues GROUP BY 1) used
            ORDER BY issues DESC, key""",
    ),
    "issue_types": _List(
        "Types in use, as id name (level)",
        "{id} {name} ({level})",
        "issue_types",
        f"""SELECT issue_type_id AS id, max(issue_type) AS name, max(hierarchy_level) AS level
            FROM {_SAMPLED} GROUP BY 1 ORDER BY count(*) DESC, 1""",
    ),
    "priorities": _List(
        "Priorities in use, as rank name",
        "{rank} {name}",
        "priorities",
        f"""SELECT priority_id AS id, max(priority) AS name, max(priority_rank) AS rank
            FROM {_SAMPLED} WHERE priority IS NOT NULL GROUP BY 1 ORDER BY rank = 0, rank, name""",
    ),
    "sprints": _List(
        "Sprints, as id name (state)",
        "{id} {name} ({state})",
        "sprints",
        """SELECT id, name, state FROM sprints
            ORDER BY state IS NOT 'active', coalesce(start_at, '9999') DESC, id""",
    ),
    "versions": _List(
        "Versions, as project name (state)",
        "{project_key} {name} ({state})",
        "versions",
        """SELECT id, project_key, name, iif(released, 'released', 'unreleased') AS state
            FROM versions WHERE archived IS NOT 1 ORDER BY state DESC,
                iif(released, NULL, coalesce(release_date, '9999')), release_date DESC, id""",
    ),
    "boards": _List("Boards", "{name}", "boards", "SELECT id, name FROM boards ORDER BY name"),
    "filters": _List(
        "Filters", "{name}", "filters", "SELECT id, name FROM filters ORDER BY favourite DESC, name"
    ),
}


def unused_tables(db: sqlite3.Connection) -> tuple[str, ...]:
    """Return the tables of the optional sources that this mirror has nothing from."""
    return tuple(
        table
        for kind in ITEM_KINDS
        if kind is not ISSUE and not db.execute(f"SELECT 1 FROM {kind.tables[0]}").fetchone()
        for table in kind.tables
    )


def mirror_contents(db: sqlite3.Connection) -> Contents:
    [(issues,)] = db.execute("SELECT count(*) FROM issue_rows")
    step = max(1, issues // SAMPLE)
    contents: Contents = {"issues": issues, "sampled_one_in": step}
    left_out = {}
    for name, listed in _LISTS.items():
        rows = records(db, listed.query, {"step": step})
        limit = MAX_LISTED_BY_DATE if name in _BY_DATE else MAX_LISTED
        contents[name], left_out[name] = rows[:limit], len(rows[limit:])
    return contents | {"left_out": left_out, "synced_up_to": synced_up_to(db)}


def contents_lines(contents: Contents) -> Iterator[str]:
    synced = f", as of {contents['synced_up_to']}" if contents["synced_up_to"] else ""
    yield f"\n# This mirror: {contents['issues']:,} issues{synced}"
    for name, listed in _LISTS.items():
        entries = [listed.entry.format_map(_with_unknowns_marked(row)) for row in contents[name]]
        if more := contents["left_out"][name]:
            mark = "" if name in _BY_DATE else "cut: "
            entries.append(f"{mark}{more:,} more are in the table {listed.table}")
        yield f"{listed.heading}: {'; '.join(entries) or 'none'}"
    if (step := contents["sampled_one_in"]) > 1:
        yield (
            f"The lists of what is in use are from one issue in {step}, so rare entries may be"
            " missing. The catalog tables have them all."
        )


def _with_unknowns_marked(row: dict[str, Any]) -> dict[str, Any]:
    return {column: "?" if value is None else value for column, value in row.items()}


FIRST_TABLE = "issues_full"

RULES = [
    "Filter on status_category, priority_rank, hierarchy_level and ids. Names are for display:"
    " sites translate and rename them.",
    "Read a custom field as custom ->> 'alias', never from raw.",
]
TIPS = [
    "Times are UTC text, 2026-08-04T09:15:00.000Z. Compare with julianday(), not datetime():"
    " julianday('now') - julianday(created_at) < 30",
    "Ids are text. Tables join on item_id, which is items.id; a key can change. Many tables have"
    " key, so write i.key.",
    "Lists are JSON arrays: SELECT i.key FROM issues i, json_each(i.labels) l WHERE l.value = 'x'",
    "Full text: SELECT key, items.title FROM items_fts('retry OR \"time out\"') f"
    " JOIN items ON items.rowid = f.rowid ORDER BY rank LIMIT 10",
    "For a figure, ask `metric` first. In SQL, count standard_issues by issue_flow.delivered_at,"
    " and sprints by sprint_work. resolution_date is Jira's Resolved date.",
    "The user is :me, as in assignee_id = :me. Extra functions: median(x), percentile(x, 85),"
    " work_hours(from, to), local_day(time).",
    "The past: --as-of 2026-03-01 (or 30d) runs the same query as at that time; write :as_of for"
    " 'now'. Not for descriptions, raw, full text or other sources. A trend: --every week"
    " --since 13w.",
    "--jql, --filter and --board leave only their issues in the tables. all_TABLE, as in"
    " all_issues, has the others too, such as their epics and blockers.",
]
# Tables whose names and columns say enough, so that the overview leaves their comments out.
_PLAIN_TABLES = (
    *("statuses", "priorities", "issue_types", "resolutions", "link_types", "fields", "users"),
    *("components", "versions", "sprints", "filters", "boards", "board_columns", "worklogs"),
    *("attachments", "calendar_holidays", "sync_state", "sync_runs", "deleted_items"),
)


class TableGuide(TypedDict):
    name: str
    view: bool
    meaning: str
    columns: list[dict[str, str]]  # each has `name`, `type` and `meaning`


class Overview(TypedDict):
    rules: list[str]
    tips: list[str]
    tables: list[TableGuide]
    mirror: Contents | None  # None if there is no mirror yet


def overview(db: sqlite3.Connection | None) -> Overview:
    """Describe the public tables of the sources that are in use, and what the mirror holds."""
    unused = unused_tables(db) if db else ()
    tables = documented_tables()
    return Overview(
        rules=RULES,
        tips=TIPS,
        tables=[_guide(t) for t in tables if not t.is_internal and t.name not in unused],
        mirror=mirror_contents(db) if db else None,
    )


def one_table(name: str) -> TableGuide:
    tables = {table.name: table for table in documented_tables()}
    wanted = name.strip().lower()
    if wanted in tables:
        return _guide(tables[wanted])
    public = ", ".join(table.name for table in tables.values() if not table.is_internal)
    advice = did_you_mean(wanted, tables, f"The tables are {public}.")
    raise GadakError(f"There is no table {name}. {advice}")


def _guide(table: TableSchema) -> TableGuide:
    columns = [column._asdict() for column in table.columns]
    if table.name == "standard_issues":
        columns = one_table(FIRST_TABLE)["columns"]
    if table.name == FIRST_TABLE:
        # The schema describes only the columns that it adds. They follow `raw`.
        inherited = one_table("issues")["columns"]
        place = [column["name"] for column in inherited].index("raw") + 1
        columns = inherited[:place] + columns + inherited[place:]
    return TableGuide(name=table.name, view=table.is_view, meaning=table.meaning, columns=columns)


def table_text(table: TableGuide) -> str:
    title = f"{table['name']} (view)" if table["view"] else table["name"]
    lines = [f"{title}: {table['meaning']}"]
    for column in table["columns"]:
        typed_name = f"{column['name']} {column['type']}".strip()
        lines.append(f"{typed_name}: {column['meaning']}")
    return "\n".join(lines)


def overview_text(found: Overview) -> str:
    # Back quotes cost a token each.
    general = "\n".join(_general_lines(found)).replace("`", "")
    return "\n".join([general, *(contents_lines(found["mirror"]) if found["mirror"] else ())])


def _general_lines(found: Overview) -> Iterator[str]:
    yield "# Rules (SQLite, read-only)"
    yield from (f"{number}. {rule}" for number, rule in enumerate(found["rules"], 1))
    yield from (f"- {tip}" for tip in found["tips"])
    tables = {table["name"]: table for table in found["tables"]}
    yield f"\n# {FIRST_TABLE}: start here"
    yield from (f"{each['name']}: {each['meaning']}" for each in tables.pop(FIRST_TABLE)["columns"])
    yield "\n# Other tables (gadak schema TABLE explains the columns)"
    for name, table in tables.items():
        columns = " ".join(column["name"] for column in table["columns"])
        if name == "issues":
            columns = f"as {FIRST_TABLE}, less summary description_text url source_project"
        elif name == "standard_issues":
            columns = f"as {FIRST_TABLE}"
        meaning = "" if name in _PLAIN_TABLES else f" {table['meaning']}"
        yield f"{name}({columns}){meaning}"
