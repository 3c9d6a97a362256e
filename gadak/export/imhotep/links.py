"""The link columns of an issue over time."""

from collections.abc import Mapping, Sequence

from gadak.derive.history import History
from gadak.derive.links import LinkSpell, Phrases, link_spells
from gadak.export.imhotep.cells import CREATION, Cells, Edits, escape, truncate_list
from gadak.export.imhotep.headers import link_headers
from gadak.model.catalog import Catalog
from gadak.model.records import Link

ALL_LINKS = "links*"


def links_held_at(spells: Sequence[LinkSpell], instant: str) -> list[LinkSpell]:
    """Return the links that an issue had just before `instant`.

    A link that vanished without a changelog entry, as when the other issue is deleted, is left out.
    """
    return [
        spell
        for spell in spells
        if (not spell.added or spell.added.at < instant)
        and (spell.removed.at >= instant if spell.removed else spell.present_key)
    ]


class LinkColumns:
    def __init__(self, catalog: Catalog, limit: int | None) -> None:
        self._columns = link_headers(catalog)
        self._limit = limit
        self._phrases = Phrases(catalog.link_types.values())
        self.headers = [*dict.fromkeys(self._columns.values()), ALL_LINKS]

    def spells(
        self, links: Sequence[Link], history: History, current_keys: Mapping[str, str]
    ) -> list[LinkSpell]:
        changes = history.changes.get("issuelinks", ())
        return link_spells(links, changes, self._phrases, lambda key: current_keys.get(key, key))

    def add_edits(self, spells: Sequence[LinkSpell], history: History, edits: Edits) -> None:
        if not spells:
            return
        held = [spell for spell in spells if not spell.added]
        edits[CREATION].update(self.cells(held, spells))
        for change in history.changes.get("issuelinks", ()):
            held = [spell for spell in held if spell.removed is not change]
            held += [spell for spell in spells if spell.added is change]
            edits[change.entry_id].update(self.cells(held, spells))

    def cells(self, held: Sequence[LinkSpell], spells: Sequence[LinkSpell]) -> Cells:
        """List the keys of the `held` links, and empty the other columns that `spells` are in."""
        keys: dict[str, list[str]] = {ALL_LINKS: []}
        keys |= {self._columns[spell.role]: [] for spell in spells if spell.role in self._columns}
        for phrase, key in dict.fromkeys((self._phrase(spell), spell.key) for spell in held):
            keys[ALL_LINKS].append(key)
            if phrase in keys:
                keys[phrase].append(key)
        return {
            column: escape(truncate_list(linked, " ", self._limit))
            for column, linked in keys.items()
        }

    def _phrase(self, spell: LinkSpell) -> str:
        """Return the link's column or, if no link type has its phrase, the changelog's words.

        Two links to one issue count as one only if this is equal. The space keeps the words from
        being taken for a column.
        """
        return (spell.role and self._columns.get(spell.role)) or f" {spell.words}"
