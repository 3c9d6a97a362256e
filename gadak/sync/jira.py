"""Syncing Jira: setting up its source, and putting the fetched issues into the store."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from gadak.base.errors import UsageError
from gadak.base.progress import Progress
from gadak.config.addresses import jira_address, site_url
from gadak.config.file import Config
from gadak.config.logins import find_login
from gadak.sources.jira.download import Converting
from gadak.sources.jira.scope import Scope, all_of
from gadak.sources.jira.source import JiraSource
from gadak.store import issues, sync_state
from gadak.store.database import transaction
from gadak.store.sync_state import Queue
from gadak.sync.base import Options, Outcome, Writer
from gadak.sync.converting import Converted
from gadak.sync.engine import Sync
from gadak.sync.issues import IssueWriter
from gadak.sync.lists import ListRefresher, refresh_groups

_MAX_KEYS_IN_ADVICE = 10
_SHORTER_HISTORY = "Jira sent a shorter changelog than the mirror has; `sync --full` accepts it"


def jira_source(
    config: Config,
    scope: Scope,
    *,
    url: str | None = None,
    user: str | None = None,
) -> JiraSource:
    """Set up the site, with its login. This sends no request."""
    jira = config.jira
    if not (address := jira_address(config, url)):
        raise UsageError("No site is set. Run `gadak init`, set JIRA_URL, or pass --url.")
    site = site_url(address)
    login = find_login(config, jira, site, user)
    return JiraSource(site, login, scope, workers=jira.workers, timeout=jira.timeout)


def sync_jira(
    db: sqlite3.Connection, source: JiraSource, config: Config, options: Options, progress: Progress
) -> Outcome:
    if not options.dry_run:  # `verify` would take these issues for ones that differ from the site
        with transaction(db):
            Queue(db, source.id).add_with_unknown_worklogs()
    with closing(JiraWriter(db, source, config, progress)) as writer:
        outcome = Sync(db, source, writer, options, progress).run()
    if outcome.failed:
        outcome.problems.append(_how_to_leave_out(list(outcome.failed), config.jira.jql))
    return outcome


def _how_to_leave_out(keys: Sequence[str], configured_jql: str | None) -> str:
    """Return advice with a line for the config that keeps the rest of the scope as it is."""
    without = " AND ".join(f"key != {key}" for key in keys[:_MAX_KEYS_IN_ADVICE])
    jql = json.dumps(all_of([configured_jql, without]), ensure_ascii=False)  # also valid TOML
    return (
        "To go on without an issue that keeps failing, leave it out of the scope:"
        f" jql = {jql} under [jira] in the config."
    )


class JiraWriter(Writer[Converted, Converting[Converted]]):
    """Writes issues, keeps the side lists in step, and queues the issues that a change affects."""

    def __init__(
        self, db: sqlite3.Connection, source: JiraSource, config: Config, progress: Progress
    ) -> None:
        self._db, self._source, self._progress = db, source, progress
        self._wants_groups = config.export.groups
        self._writer = IssueWriter(db, config, progress)
        self._queue = Queue(db, source.id)
        self._lists = ListRefresher(db, source, self._writer, progress)
        self._was_rolled_back = False

    def close(self) -> None:
        self._writer.close()

    def prepare(self, *, thorough: bool) -> Converting[Converted]:
        source = self._source
        site_lists = self._lists.fetch_site_lists(thorough=thorough)
        with transaction(self._db):
            self._lists.record_failures()
            account = source.account
            sync_state.update_state(
                self._db, source.id, account_id=account.id, account_zone=account.zone
            )
            self._writer.prepare(site_lists)
        return self._writer

    def expect(self, count: int) -> None:
        self._writer.expect(count)

    def write(self, records: Sequence[Converted], now: str, *, full: bool) -> dict[str, str | None]:
        stored = issues.stored_summaries(self._db, [issue.id for issue, _ in records])
        causes: dict[str, str | None] = {}
        accepted, moved = [], []
        for record in records:
            issue = record.issue
            stored_key, stored_changes = stored.get(issue.id, (issue.key, 0))
            if issue.change_count < stored_changes and not full:
                causes[issue.external_id] = _SHORTER_HISTORY
                continue
            causes[issue.external_id] = None
            accepted.append(record)
            if stored_key != issue.key:
                moved.append(issue.id)
        with self._reloading_after_rollback():
            if accepted:
                self._write(accepted, now)
            if moved:
                self._queue_related(moved)
        return causes

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        self._queue_related(list(reasons))
        self._writer.remove(reasons, now)

    def finish(self, *, thorough: bool) -> None:
        self._lists.finish(thorough=thorough)
        if self._wants_groups:
            site, store = self._source.catalogs, self._writer.catalogs
            refresh_groups(self._db, site, store, self._progress, everyone=thorough)
        self._writer.finish()

    def stale_after_return(self, ids: Sequence[str]) -> list[str]:
        """Return the issues that lost a link or sub-task to these while they were hidden."""
        relations = issues.relations(self._db, [f"{self._source.id}:{each}" for each in ids])
        return issues.stale_related_issues(self._db, set(), relations)

    def _write(self, records: Sequence[Converted], now: str) -> None:
        db, ids = self._db, [issue.id for issue, _ in records]
        self._lists.prefetch_project_lists()
        self._lists.note_unknown(records)
        before = issues.relations(db, ids)
        self._writer.write(records, now)
        # Jira need not move `updated` at the far end of a link, nor for a sub-task's parent.
        self._queue.add(issues.stale_related_issues(db, before, issues.relations(db, ids)))
        # An issue that moved into the scope may be known here by its former key.
        former = {key for issue, _ in records for key in issue.keys if key != issue.key}
        self._queue.add(issues.issues_referring_to(db, former))

    @contextmanager
    def _reloading_after_rollback(self) -> Iterator[None]:
        """Reload the catalogs if the last batch failed, since its entries were rolled back."""
        if self._was_rolled_back:
            self._writer.catalogs.reload()
        self._was_rolled_back = True
        yield
        self._was_rolled_back = False

    def _queue_related(self, item_ids: list[str]) -> None:
        # Their payloads change with a move or a deletion, but their `updated` does not.
        self._queue.add(issues.related_to(self._db, item_ids))
