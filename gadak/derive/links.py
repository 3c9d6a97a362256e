"""The replay of an issue's links.

The changelog names a link only by a key and a sentence, in the words and with the key of that
day. So entries are paired with each other, and with today's links, by the best evidence left.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from gadak.model.catalog import LinkType
from gadak.model.records import Change, Item, Link

Role = tuple[str, str]  # a link type's id, and `inward` or `outward`
_EXACT = 3  # the similarity of two links with the same target and the same phrase


@dataclass(slots=True)
class LinkSpell:
    """One period in which a link existed. Without `added`, it began at the issue's creation."""

    key: str  # the other issue, as first recorded
    role: Role | None  # None if no link type of today has its phrase
    words: str = ""  # the changelog's sentence, without the key
    added: Change | None = None
    removed: Change | None = None
    present_key: str | None = None  # None if the link no longer exists
    link_id: str | None = None  # likewise


class LinkInterval(NamedTuple):
    """A row of `link_history`."""

    type_id: str | None
    type: str | None
    direction: str | None
    target_key: str
    valid_from: str
    valid_to: str | None
    link_id: str | None


class Phrases:
    """Reads a changelog sentence by the site's link types, in whatever language they are."""

    def __init__(self, link_types: Iterable[LinkType]) -> None:
        self._phrases = {
            (link_type.id, direction): phrase.casefold()
            for link_type in link_types
            for direction, phrase in (("inward", link_type.inward), ("outward", link_type.outward))
            if phrase
        }
        self.role_in = cache(self._role_in)

    def phrase(self, role: Role | None) -> str | None:
        return self._phrases.get(role) if role else None

    def _role_in(self, words: str) -> Role | None:
        roles = [role for role, phrase in self._phrases.items() if f" {phrase} " in f" {words} "]
        return max(roles, key=lambda role: len(self._phrases[role]), default=None)


def link_spells(
    links: Sequence[Link],
    changes: Sequence[Change],
    phrases: Phrases,
    current_key: Callable[[str], str] = str,
) -> list[LinkSpell]:
    """Return every link that an issue has or had. `current_key` follows other issues' moves."""
    if not (links or changes):
        return []
    matcher = _LinkMatcher(phrases, current_key)
    present = [
        LinkSpell(
            link.target_key,
            (link.type_id, link.direction),
            present_key=link.target_key,
            link_id=link.id,
        )
        for link in links
    ]
    removals = [_read(change.from_id, change.from_value, phrases) for change in changes]
    spells: list[LinkSpell] = []
    for place, change in enumerate(changes):
        if gone := removals[place]:
            held = [spell for spell in spells if not spell.removed]
            spell = matcher.best_match(gone, held, _EXACT) or matcher.best_match(
                gone,
                matcher.without_exact_match(held, [*present, *filter(None, removals[place + 1 :])]),
            )
            if not spell:
                spells.append(spell := gone)
            spell.removed = change
        if new := _read(change.to_id, change.to_value, phrases):
            new.added = change
            spells.append(new)
    return spells + matcher.reconcile(present, [spell for spell in spells if not spell.removed])


def link_intervals(
    spells: Sequence[LinkSpell],
    item: Item,
    link_types: Mapping[str, LinkType],
    current_key: Callable[[str], str],
) -> list[LinkInterval]:
    """Make the rows of `link_history`. A link whose removal was not logged ends at `updated`."""
    rows = []
    for spell in spells:
        start = max(spell.added.at, item.created_at) if spell.added else item.created_at
        end = spell.removed.at if spell.removed else None if spell.present_key else item.updated_at
        if end is None or end > start:
            type_id, direction = spell.role or (None, None)
            name = link_types[type_id].name if type_id and type_id in link_types else None
            key = spell.present_key or current_key(spell.key)
            rows.append(LinkInterval(type_id, name, direction, key, start, end, spell.link_id))
    return rows


def linked_key(side_id: str | None, sentence: str | None) -> str:
    """Return the key of the other issue in one side of a change, or "" if that side is empty."""
    return side_id or (sentence or "").rpartition(" ")[2]


def _read(side_id: str | None, sentence: str | None, phrases: Phrases) -> LinkSpell | None:
    key = linked_key(side_id, sentence)
    if not key:
        return None
    words = " ".join((sentence or "").replace(key, " ").casefold().split())
    return LinkSpell(key, phrases.role_in(words), words)


class _LinkMatcher:
    def __init__(self, phrases: Phrases, current_key: Callable[[str], str]) -> None:
        self._phrases, self._current_key = phrases, current_key

    def similarity(self, one: LinkSpell, other: LinkSpell) -> int:
        """Score two links: 2 points if their targets agree, and 1 more if their phrases do."""
        same_key = self._current_key(one.key) == self._current_key(other.key)
        phrase = self._phrases.phrase
        same_phrase = (phrase(one.role) or one.words) == (phrase(other.role) or other.words)
        return 2 * same_key + same_phrase

    def best_match(
        self, link: LinkSpell, among: Sequence[LinkSpell], least: int = 1
    ) -> LinkSpell | None:
        found = max(among, key=lambda other: self.similarity(link, other), default=None)
        return found if found and self.similarity(link, found) >= least else None

    def without_exact_match(self, held: list[LinkSpell], later: list[LinkSpell]) -> list[LinkSpell]:
        """Leave out the links that match a later one exactly, so that a guess cannot end them."""
        return [spell for spell in held if not self.best_match(spell, later, _EXACT)]

    def reconcile(self, present: list[LinkSpell], logged: list[LinkSpell]) -> list[LinkSpell]:
        """Mark the logged links that still exist, and return the present ones never logged."""
        for least in (_EXACT, 2, 1, 0):
            unpaired = []
            for link in present:
                # After both a move and a renamed type, neither key nor phrase matches.
                free = [s for s in logged if not s.present_key and (least or not s.role)]
                if spell := self.best_match(link, free, least):
                    spell.role, spell.present_key, spell.link_id = link.role, link.key, link.link_id
                else:
                    unpaired.append(link)
            present = unpaired
        return present
