"""Syncing Confluence: setting up its source, and putting the fetched pages into the store."""

import os
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gadak.base.errors import UsageError
from gadak.base.progress import Progress
from gadak.config.addresses import jira_address, origin, site_url, wiki_url
from gadak.config.credentials import Login
from gadak.config.file import Config
from gadak.config.logins import client_certificate, find_login, section_login
from gadak.model.records import Page
from gadak.sources.confluence.payloads import FetchedPage
from gadak.sources.confluence.source import ConfluenceSource, MirroredWiki
from gadak.store import caveats, pages
from gadak.store.caveats import clear_source_caveat, set_source_caveat, source_caveats
from gadak.store.database import transaction
from gadak.sync.base import Options, Outcome, Writer
from gadak.sync.engine import Sync


def confluence_source(
    config: Config,
    spaces: Sequence[str],
    *,
    jira_url: str | None = None,
    user: str | None = None,
    jira_login: Login | None = None,
) -> ConfluenceSource:
    """Set up the wiki. The keyword arguments are Jira's, which a wiki on its host shares."""
    wiki = config.confluence
    if not spaces:
        raise UsageError('No space is set. Add spaces = ["KEY"] under [confluence] in the config.')
    jira = site_url(address) if (address := jira_address(config, jira_url)) else ""
    address = os.environ.get("CONFLUENCE_URL") or wiki.url or (jira and f"{jira}/wiki")
    if not address:
        raise UsageError("No wiki is set. Set `url` under [confluence], or CONFLUENCE_URL.")
    site = wiki_url(address)
    login = section_login(
        config, wiki, "CONFLUENCE", is_configured_site=not wiki.url or wiki_url(wiki.url) == site
    )
    if jira and origin(jira) == origin(site):
        certificate = login.certificate or client_certificate(config, config.jira)
        if not login.token:
            login = jira_login or find_login(config, config.jira, jira, user)
        login = replace(login, certificate=certificate or login.certificate)
    return ConfluenceSource(site, login, spaces, workers=wiki.workers, timeout=wiki.timeout)


def sync_confluence(
    db: sqlite3.Connection, source: ConfluenceSource, options: Options, progress: Progress
) -> Outcome:
    if "unread_comments" in source_caveats(db, source.id):
        options = replace(options, thorough=True)  # Only a whole comparison finds their pages.
    writer = PageWriter(db, source)
    return Sync(db, source, writer, options, progress).run()


class PageWriter(Writer[FetchedPage, MirroredWiki]):
    def __init__(self, db: sqlite3.Connection, source: ConfluenceSource) -> None:
        self._db, self._source = db, source

    def prepare(self, *, thorough: bool) -> MirroredWiki:
        return pages.MirroredPages(self._db)

    def write(
        self, records: Sequence[FetchedPage], now: str, *, full: bool
    ) -> dict[str, str | None]:
        pages.write_pages(self._db, [self._with_comments(record) for record in records], now)
        left_out = {record.page.item.key: record.left_out for record in records}
        caveats.note_left_out(self._db, self._source.id, left_out)
        return dict.fromkeys(record.page.item.external_id for record in records)

    def _with_comments(self, record: FetchedPage) -> Page:
        if record.has_comments:
            return record.page
        return record.page._replace(comments=pages.stored_comments(self._db, record.page.item.id))

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        pages.remove_pages(self._db, reasons, now)

    def finish(self, *, thorough: bool) -> None:
        """Record what this run could not read."""
        db, source = self._db, self._source
        with transaction(db):
            caveats.note_unread(db, source.id, source.noun, source.unread_spaces)
            clear_source_caveat(db, source.id, "unread_comments")
            first_unreadable = next(iter(source.dialect.unreadable_comments), None)
            if cause := source.comments.failure or first_unreadable:
                set_source_caveat(db, source.id, "unread_comments", detail=cause)
