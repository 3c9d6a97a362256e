"""Syncing Mode: setting up its source, and storing its reports as dashboards."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, timedelta
from functools import partial

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.progress import Progress
from gadak.config.addresses import origin, site_url
from gadak.config.credentials import Login
from gadak.config.file import Mode
from gadak.config.logins import environment_value
from gadak.model.records import Item
from gadak.sources.base import in_parallel
from gadak.sources.mode import (
    LOGIN_ADVICE,
    RATE_LIMIT,
    URL,
    FetchedReport,
    ModeSource,
    ReportPayload,
)
from gadak.store import caveats, dashboards
from gadak.store.dashboards import (
    Activity,
    Dashboard,
    DashboardChart,
    DashboardGroup,
    DashboardQuery,
    StoredActivity,
)
from gadak.store.database import transaction
from gadak.sync.base import Expired, Options, Outcome, Writer
from gadak.sync.engine import Sync

KEEP_LOST_OWNERS = timedelta(days=30)
# This is far longer than any window of views, so that after a pause of some weeks only a small
# share of the snapshots expires, and the guard on removal lets them go.
KEEP_SNAPSHOTS = timedelta(days=365)
_FINAL_RUN_STATES = ("succeeded", "completed", "failed", "cancelled")


def mode_source(mode: Mode, exclude_spaces: Sequence[str]) -> ModeSource:
    """Set up the workspace, with the login from the environment. This sends no request."""
    workspace = (mode.workspace or "").lower()
    if not re.fullmatch(r"[\w-]+", workspace):
        raise UsageError(
            f'Set `workspace` under [mode] to the name alone: "acme" for {URL}/acme/reports/….'
        )
    if "@" in (address := mode.url or URL):
        raise UsageError(f"The address has a login in it. {LOGIN_ADVICE}")
    url = origin(site_url(address))
    token, secret = environment_value("MODE_API_TOKEN"), environment_value("MODE_API_SECRET")
    if not (token and secret):
        raise UsageError(f"Mode needs a login. {LOGIN_ADVICE}")
    login = Login(token, secret)
    return ModeSource(
        url, workspace, login, exclude_spaces, rate_limit=RATE_LIMIT, timeout=mode.timeout
    )


def sync_mode(
    db: sqlite3.Connection, source: ModeSource, options: Options, progress: Progress
) -> Outcome:
    writer = DashboardWriter(db, source, progress)
    return Sync(db, source, writer, options, progress).run()


class DashboardWriter(Writer[FetchedReport, Collection[str]]):
    def __init__(self, db: sqlite3.Connection, source: ModeSource, progress: Progress) -> None:
        self._db, self._source, self._progress = db, source, progress

    def prepare(self, *, thorough: bool) -> Collection[str]:
        return dashboards.mirrored_groups(self._db)

    def write(
        self, records: Sequence[FetchedReport], now: str, *, full: bool
    ) -> dict[str, str | None]:
        site = self._source.site
        dashboards.write_dashboards(self._db, [_dashboard(r, site, now) for r in records], now)
        left_out = {record.report.token: record.left_out for record in records}
        caveats.note_left_out(self._db, self._source.id, left_out)
        return dict.fromkeys(left_out)

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        dashboards.remove_dashboards(self._db, reasons, now)

    def finish(self, *, thorough: bool) -> None:
        """Add what changes without an edit: views, owners and the state of the last run."""
        source = self._source
        known = dashboards.stored_activity(self._db)
        seen = {_item_id(report): report for report in source.reports.values()}
        reports = {item_id: report for item_id, report in seen.items() if item_id in known}
        # The views are saved before any request can fail, as a day's count cannot be had later.
        with transaction(self._db):
            dashboards.note_activity(self._db, list(map(_activity, reports.values())), self._today)
            dashboards.refresh_usage(self._db, self._today)
            caveats.note_unread(self._db, source.id, source.noun, source.unread_spaces)
        self._add_owners(reports, known, thorough=thorough)
        self._add_runs(reports, known, thorough=thorough)

    def _add_owners(
        self,
        reports: Mapping[str, ReportPayload],
        known: Mapping[str, StoredActivity],
        *,
        thorough: bool,
    ) -> None:
        owned = defaultdict(list)
        for item_id, report in reports.items():
            if report.creator_link and (
                thorough or known[item_id].owner_login != _owner_login(report)
            ):
                owned[report.creator_link].append(item_id)
        users = in_parallel(self._source.user, owned, self._source.workers)
        for item_ids, user in zip(owned.values(), users, strict=True):
            with transaction(self._db):
                if user:
                    dashboards.set_owner(self._db, item_ids, user.name or user.username, user.email)
                else:
                    dashboards.lose_owner(self._db, item_ids, times.stamp(self._source.now))

    def _add_runs(
        self,
        reports: Mapping[str, ReportPayload],
        known: Mapping[str, StoredActivity],
        *,
        thorough: bool,
    ) -> None:
        def is_due(report: ReportPayload, before: StoredActivity) -> bool:
            if report.last_run_at != before.last_run_at:
                return True
            return (
                before.last_run_state not in _FINAL_RUN_STATES
                if before.last_run_state
                else thorough
            )

        links = {i: r.run_link for i, r in reports.items() if r.run_link and is_due(r, known[i])}
        progress = self._progress if len(links) > self._source.batch_size else Progress()
        progress.start("Reading runs", len(links))
        states = in_parallel(self._source.run_state, links.values(), self._source.workers)
        for item_id, state in zip(links, states, strict=True):
            dashboards.set_run_state(self._db, item_id, state)
            progress.advance(1)

    def expired(self, *, allow_removal: bool) -> Iterator[Expired]:
        """Yield what is too old and, with `allow_removal`, the snapshots of removed dashboards."""
        db, oldest = self._db, self._today - KEEP_SNAPSHOTS
        lost, total = dashboards.lost_owners(db, times.stamp(self._source.now - KEEP_LOST_OWNERS))
        names = [f"{key} owner" for key in lost.values()]
        yield Expired("owners", names, total, lambda: dashboards.remove_owners(db, lost))
        old, total = dashboards.old_snapshots(db, oldest, orphans=allow_removal)
        names = [f"{key} snapshot {day}" for key, day in old]
        remove = partial(dashboards.remove_snapshots, db, oldest, orphans=allow_removal)
        yield Expired("snapshots", names, total, remove)

    @property
    def _today(self) -> date:
        return self._source.now.astimezone(UTC).date()


def _item_id(report: ReportPayload) -> str:
    return f"{ModeSource.id}:{report.token}"


def _owner_login(report: ReportPayload) -> str | None:
    return report.creator_link and report.creator_link.rpartition("/")[2]


def _activity(report: ReportPayload) -> Activity:
    return Activity(
        item_id=_item_id(report),
        archived=bool(report.archived),
        last_run_at=report.last_run_at,
        last_success_at=report.last_successfully_run_at,
        views=report.view_count,
        owner_login=_owner_login(report),
    )


def _dashboard(fetched: FetchedReport, site: str, now: str) -> Dashboard:
    report, space = fetched.report, fetched.space
    url = f"{site}/reports/{report.token}"
    queries = [
        DashboardQuery(query.token, query.name, query.raw_query, f"{url}/queries/{query.token}")
        for query, _ in fetched.queries
    ]
    charts = [
        DashboardChart(query.token, chart.token, chart.title, chart.type)
        for query, its_charts in fetched.queries
        for chart in its_charts
    ]
    lines = [report.description, *([space.name, space.description] if space else [])]
    lines += [query.name for query in queries] + [chart.title for chart in charts]
    created_at = report.created_at or report.edited_at or now
    item = Item(
        id=_item_id(report),
        source_id=ModeSource.id,
        kind="dashboard",
        external_id=report.token,
        key=report.token,
        title=report.name or "Untitled",
        author=None,
        author_id=None,
        url=url,
        created_at=created_at,
        updated_at=report.edited_at or created_at,
        revision=fetched.revision,
        body_text="\n".join(dict.fromkeys(filter(None, lines))),
    )
    group_id = report.space_token
    group = DashboardGroup(
        group_id, space.name if space else None, group_id and f"{site}/spaces/{group_id}"
    )
    return Dashboard(item, group, report.description, report.edited_at, queries, charts)
