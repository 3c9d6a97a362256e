"""Making the JQL of groups, filters and boards select the same issues in an exported mirror.

A query stays as it is if it does that. One that names what was left behind, such as another
project or a person, becomes the list of the issues that it selects today.
"""

from collections.abc import Sequence

from gadak.base.errors import GadakError
from gadak.export.sharing.outgoing import Outgoing
from gadak.jql.parser import parse
from gadak.jql.selection import JqlSearch
from gadak.jql.tree import FunctionCall, clauses
from gadak.model.fields import BUILT_IN, Kind
from gadak.query.matches import jql_context
from gadak.query.reader import Reader
from gadak.store.database import MEMBERS, array

_EVERY_ISSUE, _NO_ISSUE = "project is not EMPTY", "project is EMPTY"
# In an anonymized mirror, a query may stay only if it asks about nothing but these fields.
_IMPERSONAL_FIELDS = {
    "statuscategory",
    *(
        name
        for field in BUILT_IN
        if field.kind not in (Kind.TEXT, Kind.RICH_TEXT, Kind.LABEL, Kind.USER)
        for name in field.jql_names
    ),
}


class SavedQueries:
    """Tries queries on the original and on the copy.

    The original must show the whole mirror, since a query can ask about other issues.
    """

    def __init__(self, outgoing: Outgoing, copy_path: str) -> None:
        self._outgoing, self._original = outgoing, outgoing.db
        self._copy = Reader(copy_path, lambda _line: None)
        self._keys = dict(self._copy.execute("SELECT item_id, key FROM issue_rows"))

    def close(self) -> None:
        self._copy.close()

    def groups(self) -> dict[str, dict[str, str]]:
        """Return the setting `groups`, less the members that have no issue and cannot stay."""
        groups: dict[str, dict[str, str]] = {}
        for name, members in (self._outgoing.db.setting("groups") or {}).items():
            carried = {member: self._carried(jql) for member, jql in members.items()}
            groups[name] = {m: jql for m, jql in carried.items() if jql and jql != _NO_ISSUE}
            if any(jql != members[member] for member, jql in groups[name].items()):
                self._outgoing.db.warn(
                    f"The JQL of [groups.{name}] names what is not exported, so the new mirror has"
                    " lists of today's members instead. Past levels by that group can differ."
                )
        return groups

    def of_catalog(self, table: str, name: str, ids: Sequence[str]) -> list[tuple[str | None, str]]:
        """Return the JQL that a catalog's column is to have, with the id of each row."""
        query = f"SELECT {name}, id FROM {table} WHERE id IN {MEMBERS} AND {name} != ''"
        rows = self._original.execute(query, [array(ids)]).fetchall()
        return [(self._carried(jql), row_id) for jql, row_id in rows]

    def _carried(self, jql: str) -> str | None:
        """Return the JQL for the copy, or None if even the original cannot run it."""
        if (selected := _selected(self._original, jql)) is None:
            return None
        selected &= self._keys.keys()
        masked = self._outgoing.masks.text(jql)
        self._copy.warnings.clear()
        is_same = self._may_stay(jql) and _selected(self._copy, masked) == selected
        if is_same and not self._copy.warnings:
            return masked
        if len(selected) in (0, len(self._keys)):
            return _EVERY_ISSUE if selected else _NO_ISSUE
        return f"key in ({', '.join(sorted(self._keys[item_id] for item_id in selected))})"

    def _may_stay(self, jql: str) -> bool:
        return not self._outgoing.is_anonymous or all(
            clause.field.name.casefold() in _IMPERSONAL_FIELDS
            # `CHANGED BY` and a function's arguments can name a person.
            and not clause.predicates
            and not any(isinstance(o, FunctionCall) and o.arguments for o in clause.operands)
            for clause in clauses(parse(jql).condition)
        )


def _selected(db: Reader, jql: str) -> set[str] | None:
    """Return the ids of the issues that match, or None if the mirror refuses the query."""
    try:
        context = jql_context(db)
        query = JqlSearch(context, jql, None, None).ids()
    except GadakError:
        return None
    return {item_id for (item_id,) in db.execute(query, context.params)}
