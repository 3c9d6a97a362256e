"""Reading a mirror's tables as they may be handed on."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from gadak.base.wording import counted
from gadak.export.column_types import Batch, ColumnType, batches_of, expected_type
from gadak.export.sharing.anonymous import Anonymous
from gadak.export.sharing.embedded import embedded_rules
from gadak.export.sharing.masking import Masks
from gadak.export.sharing.narrowing import narrowing_rules, outside_keys, record_rules
from gadak.export.sharing.restricted import Counts, Restricted
from gadak.export.sharing.rules import FieldKinds, Rules
from gadak.model.issue_keys import is_issue_key
from gadak.query.connection import column_names
from gadak.query.reader import Reader
from gadak.store.database import column

_TEXT_TYPES = (ColumnType.TEXT, ColumnType.LIST)


class Outgoing:
    """The rows that a reader's lens shows, less all that is withheld. Make one for a reader."""

    def __init__(self, db: Reader, *, include_restricted: bool, anonymize: bool = False) -> None:
        self.db, self.is_anonymous = db, anonymize
        self.is_partial = db.lens.narrows or anonymize  # whether only the issues go along
        kinds = FieldKinds(db)
        self._rules: list[Rules] = []
        self._restricted = None if include_restricted else Restricted(db, kinds)
        hidden_keys: set[str] = set()  # of the issues whose summaries must not be quoted
        if self._restricted:
            self._rules.append(self._restricted.rules())
            hidden_keys |= self._restricted.keys()
        outside = outside_keys(db) if db.lens.narrows else set()
        if db.lens.narrows:
            self._rules.append(narrowing_rules(db, kinds))
            query = "SELECT key FROM main.issue_keys WHERE item_id NOT IN _matches"
            hidden_keys |= {*outside, *column(db, query)}
        if hidden_keys or anonymize:
            is_hidden = is_issue_key if anonymize else hidden_keys.__contains__
            self._rules.append(embedded_rules(db, kinds, is_hidden))
        if self.is_partial:
            self._rules.append(record_rules(db))
        self._allowed: Mapping[str, Mapping[str, str]] | None = None
        if anonymize:
            self._rules.append(Anonymous(db, kinds).rules())
            self._allowed = self._rules[-1].columns
        self.masks = Masks(outside, hides_addresses=not include_restricted)

    def add(self, rules: Rules) -> None:
        """Apply these rules after the others."""
        self._rules.append(rules)

    def can_read(self, table: str) -> bool:
        return self._source(table) != table or self.db.shows(table)

    def columns(self, table: str) -> list[str]:
        """Name those columns of a table that may leave the mirror."""
        names = column_names(self.db.execute(f"SELECT * FROM {self._source(table)} LIMIT 0"))
        if self._allowed is None:
            return names
        return [name for name in names if name in self._allowed.get(table, ())]

    def query(self, table: str, names: Sequence[str]) -> str:
        """Return the SELECT for these columns. Its rows have yet to go through `masked`."""
        values = []
        for name in names:
            value = f't."{name}"'
            for rules in self._rules:
                value = rules.columns.get(table, {}).get(name, "{}").replace("{}", value)
            values.append(f'{value} AS "{name}"')
        conditions = [f"({rules.rows[table]})" for rules in self._rules if table in rules.rows]
        where = " AND ".join(conditions) or "true"
        return f"SELECT {', '.join(values)} FROM {self._source(table)} t WHERE {where}"

    def batches(self, table: str, names: Sequence[str]) -> Iterator[Batch]:
        """Yield the values of these columns, some rows at a time."""
        return self.masked(self.query(table, names), [expected_type(n, table) for n in names])

    def rows(self, table: str, names: Sequence[str]) -> Iterator[Sequence[object]]:
        return chain.from_iterable(zip(*batch, strict=True) for batch in self.batches(table, names))

    def masked(self, query: str, types: Sequence[ColumnType | None]) -> Iterator[Batch]:
        """Run a query that is built on `query`, and mask its columns of text."""
        for batch in batches_of(self.db.execute(query), len(types)):
            yield [
                self.masks.column(values) if column_type in _TEXT_TYPES else values
                for values, column_type in zip(batch, types, strict=True)
            ]

    def _source(self, table: str) -> str:
        # A lens refuses this table, and `record_rules` narrows it instead.
        return "main.source_caveats" if table == "source_caveats" else table

    def summary(self) -> str:
        """Say in one line what was withheld from the rows that were read."""
        if self.is_anonymous:
            return (
                "Each person and label is a number, and all free text, file names and addresses are"
                " left out. What remains: keys, times, numbers, and the names of projects,"
                " statuses, components, versions, sprints, boards, groups, fields and options."
            )
        counts = self._restricted.counts if self._restricted else Counts()
        issues, comments, doubtful, pages = counts
        addresses, keys = len(self.masks.addresses), len(self.masks.keys)
        parts = {
            f"the text of {counted(issues, 'issues')} with a security level": issues,
            f"{counted(comments, 'comments')} with a restriction or for internal use": comments,
            f"{counted(doubtful, 'comments')} whose source does not say who may see them": doubtful,
            f"the text of {counted(pages, 'wiki pages')}, which may have restrictions": pages,
            f"{addresses:,} e-mail {'address' if addresses == 1 else 'addresses'}": addresses,
            f"the keys of {counted(keys, 'issues')} outside the export": keys,
        }
        listed = "; ".join(words for words, count in parts.items() if count) or "nothing"
        if not self._restricted:
            return f"Restricted text and e-mail addresses are included. Withheld: {listed}."
        advice = " --include-restricted keeps text and addresses."
        return f"Withheld: {listed}.{advice if any(counts) or addresses else ''}"
