"""From Jira's payloads, or from stored issues, to finished rows. This may run in a second process.

It works from a copy of the catalogs and knows only the issues of its own batch, so it never waits
for the mirror. `IssueWriter.write` checks what it assumed, and derives again the few issues for
which that was wrong.
"""

import pickle
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from gadak.base.memory import reduce_garbage_collection
from gadak.derive.flow_rules import flow_rules
from gadak.derive.issue import Deriver, related_keys
from gadak.model.catalog import Catalog
from gadak.model.settings import FlowSettings, Settings
from gadak.sources.base import Batch
from gadak.sources.jira.convert import Converter
from gadak.sources.lenient import describe
from gadak.store.catalog_copy import CatalogCopy, Entries
from gadak.store.issue_rows import IssueRows, Related, RowMaker
from gadak.store.loading import IssueTables, stored_issues
from gadak.sync.base import BAD_VALUE, cannot_be_stored
from gadak.text.markup import TOO_DEEP

Take = Callable[[CatalogCopy, Catalog], None]  # a method such as `CatalogCopy.learn`


class Basis(NamedTuple):
    """The catalogs with which some issues were derived."""

    version: int  # of the mirror's catalogs when they were copied
    seen: Catalog  # the entries that came inside the issues
    take: Take  # the rule by which the copy took them in, as the mirror's catalogs will
    learnt: Entries  # what that changed in the copy


class Converted(NamedTuple):
    issue: IssueRows
    basis: Basis  # shared with the issues that were converted along with it


class Conversion(NamedTuple):
    """All that converting needs from the mirror, at one moment. It is cheap to send."""

    version: int
    catalog: bytes  # pickled, as is the field map
    field_map: bytes
    settings: Settings

    def convert(
        self, browse_url: str, take: Take, payloads: Iterable[dict[str, Any]]
    ) -> Batch[Converted]:
        """Convert payloads. One that cannot be read fails alone, under its id."""
        converter = Converter(_unpickled(self.field_map), browse_url)
        batch: Batch[Converted] = Batch()
        issues = []
        for payload in payloads:
            issue_id = str(payload["id"])
            try:
                issues.append(converter.convert(payload))
            except ValueError as error:
                batch.failed[issue_id] = describe(error)
            except RecursionError:
                batch.failed[issue_id] = TOO_DEEP
            except (TypeError, AttributeError, LookupError) as error:
                # Rich text and custom fields are free-form, so no model has checked their shape.
                batch.failed[issue_id] = f"a field has an unexpected shape ({error!r})"
        if not issues:
            return batch
        deriver, basis = self._deriver(converter.seen, take)
        maker, rows = RowMaker(issues, deriver, Related()), {}
        for issue in maker.issues:
            try:
                deriver.match_authors(issue)
                rows[issue.item.id] = maker.rows(issue)
            except BAD_VALUE as error:
                batch.failed[issue.item.external_id] = cannot_be_stored(error)
        batch.records = [Converted(rows[i.item.id], basis) for i in issues if i.item.id in rows]
        return batch

    def derive_again(
        self, tables: IssueTables, look_up: Callable[[set[str]], Related] | None = None
    ) -> list[Converted]:
        """Read stored issues again, with today's settings. `look_up` tells of related issues."""
        converter = Converter(_unpickled(self.field_map), "")
        stored = {each.item.id: each for each in stored_issues(tables)}
        issues = [converter.reread(each) for each in stored.values()]
        deriver, basis = self._deriver(converter.seen, CatalogCopy.fill_gaps)
        known = look_up({key for i in issues for key in related_keys(i)}) if look_up else Related()
        maker, converted = RowMaker(issues, deriver, known), []
        for issue in maker.issues:
            deriver.match_authors(issue)
            before = stored[issue.item.id]
            is_stored = (issue.item, issue.lists) == (before.item, before.lists)
            converted.append(Converted(maker.rows(issue, is_stored=is_stored), basis))
        return converted

    def _deriver(self, seen: Catalog, take: Take) -> tuple[Deriver, Basis]:
        copy = CatalogCopy(_unpickled(self.catalog).copy(), self.settings.statuses)
        take(copy, seen)
        rules = flow_rules(FlowSettings(**self.settings.flow), copy.catalog)
        deriver = Deriver(copy.catalog, self.settings.clone_link_types, rules)
        return deriver, Basis(self.version, seen, take, copy.changed_entries())


def warm_up() -> None:
    """Prepare the second process, which imports this module to call this."""
    reduce_garbage_collection()


@lru_cache(maxsize=3)
def _unpickled(pickled: bytes) -> Any:
    """Keep the catalogs and the field map from batch to batch, for as long as they are the same."""
    return pickle.loads(pickled)
