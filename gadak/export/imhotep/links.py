"""The link columns of an issue over time."""

from collections.abc import Iterator, Mapping, Sequence

from gadak.derive.history import History
from gadak.derive.links import LinkSpell, Phrases, link_spells
from gadak.export.imhotep.cells import CREATION, Cells, Edit, cut_list, escape
from gadak.export.imhotep.headers import link_headers
from gadak.model.catalog import Catalog
from gadak.model.records import Link

ALL_LINKS = "links*"


def surviving(spells: Sequence[LinkSpell], end: str) -> list[LinkSpell]:
    """The links held at `end`, less those that went without an entry, as with a deleted issue."""
    return [
        spell
        for spell in spells
        if (not spell.added or spell.added.at < end)
        and (spell.removed.at >= end if spell.removed else spell.present_key)
    ]


class LinkColumns:
    def __init__(self, catalog: Catalog, limit: int | None) -> None:
        self._columns, self._limit = link_headers(catalog), limit
        self._phrases = Phrases(catalog.link_types.values())
        self.headers = [*dict.fromkeys(self._columns.values()), ALL_LINKS]

    def spells(
        self, links: Sequence[Link], history: History, moved: Mapping[str, str]
    ) -> list[LinkSpell]:
        changes = history.changes.get("issuelinks", ())
        return link_spells(links, changes, self._phrases, lambda key: moved.get(key, key))

    def edits(self, spells: Sequence[LinkSpell], history: History) -> Iterator[Edit]:
        if not spells:
            return
        held = [spell for spell in spells if not spell.added]
        yield CREATION, self.cells(held, spells)
        for change in history.changes.get("issuelinks", ()):
            held = [spell for spell in held if spell.removed is not change]
            held += [spell for spell in spells if spell.added is change]
            yield change.entry_id, self.cells(held, spells)

    def cells(self, held: Sequence[LinkSpell], spells: Sequence[LinkSpell]) -> Cells:
        """Every column that any of `spells` is in, with the keys of those that are `held`."""
        keys: dict[str, list[str]] = {ALL_LINKS: []}
        keys |= {self._columns[spell.role]: [] for spell in spells if spell.role in self._columns}
        for column, key in dict.fromkeys((self._column(spell), spell.key) for spell in held):
            keys[ALL_LINKS].append(key)
            keys.get(column, []).append(key)
        return {column: escape(cut_list(found, " ", self._limit)) for column, found in keys.items()}

    def _column(self, spell: LinkSpell) -> str:
        """A phrase that has no column still tells its links from others."""
        return (spell.role and self._columns.get(spell.role)) or f" {spell.words}"
