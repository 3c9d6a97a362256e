"""The names that occur in one mirror, so that a query can use the right ones at the first try."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from gadak.query.freshness import synced_up_to
from gadak.query.rows import records

MAX_LISTED = 30
MAX_LISTED_BY_DATE = 8
_BY_DATE = ("sprints", "versions")  # of these, only the few around today matter
SAMPLE = 5_000  # reading every issue of a large mirror would take seconds

# A few counts, and under each name of `_LISTS` its rows.
Contents = dict[str, Any]

_SAMPLED = "(SELECT * FROM issue_rows WHERE rowid % :step = 0)"
# For each optional source: a query that has a row if it is in use, and the prefixes of its tables.
_OPTIONAL_SOURCES = {
    "SELECT 1 FROM pages": ("page",),
    "SELECT 1 FROM dashboards": ("dashboard",),
    "SELECT 1 FROM events": ("event", "aggregate", "artifact", "issue_claims", "issue_artifacts"),
}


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
    """Return the prefixes of the tables of those sources that this mirror has nothing from."""
    unused: tuple[str, ...] = ()
    for probe, beginnings in _OPTIONAL_SOURCES.items():
        if not db.execute(probe).fetchone():
            unused += beginnings
    return unused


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
