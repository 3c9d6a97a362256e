"""Which other issues a condition can depend on, as it does on the parent under `subtasksOf()`.

Issues count as related if they ever were, so the answers hold for every instant.
"""

from collections.abc import Iterable, Sequence

from gadak.jql.context import Relation, RelationStep
from gadak.query.reader import Reader

_PARENTHOOD = """main.field_values child JOIN main.issue_keys parent ON parent.key = child.value
    WHERE child.field = 'parent_key' AND child.value IS NOT NULL"""
_LINKS = "main.link_history near JOIN main.issue_keys far ON far.key = near.target_key"
_QUERIES = {
    Relation.PARENT: f"SELECT parent.item_id FROM {_PARENTHOOD} AND child.item_id = ?1",
    Relation.CHILD: f"SELECT child.item_id FROM {_PARENTHOOD} AND parent.item_id = ?1",
    Relation.LINK: f"""SELECT far.item_id FROM {_LINKS} WHERE near.item_id = ?1
        UNION SELECT near.item_id FROM {_LINKS} WHERE far.item_id = ?1""",
}
_OPPOSITES = {
    Relation.PARENT: Relation.CHILD,
    Relation.CHILD: Relation.PARENT,
    Relation.LINK: Relation.LINK,
}


class Relatives:
    """Follows the steps of a compiled condition from issue to issue, forwards or backwards."""

    def __init__(self, db: Reader, steps: Sequence[RelationStep]) -> None:
        self._db, self._steps = db, steps
        self._steps_back = [
            RelationStep(_OPPOSITES[to], repeats) for to, repeats in reversed(steps)
        ]
        self._found: dict[tuple[Relation, str], list[str]] = {}

    def read_for(self, issues: Iterable[str]) -> set[str]:
        """Return these issues, and all that the condition may look at to judge them."""
        return self._follow(self._steps, issues)

    def affected_by(self, issues: Iterable[str]) -> set[str]:
        """Return these issues, and all that may come or go when one of them changes."""
        return self._follow(self._steps_back, issues)

    def _follow(self, steps: Sequence[RelationStep], issues: Iterable[str]) -> set[str]:
        reached = set(issues)
        for relation, repeats in steps:
            last = reached
            while last:
                last = {other for each in last for other in self._next(relation, each)} - reached
                reached |= last
                if not repeats:
                    break
        return reached

    def _next(self, relation: Relation, issue: str) -> list[str]:
        if (relation, issue) not in self._found:
            rows = self._db.execute(_QUERIES[relation], [issue])
            self._found[relation, issue] = [other for (other,) in rows]
        return self._found[relation, issue]
