"""Running an export: check the mirror, make the rows, write them, and upload them.

A mirror that lacks it would give files that look like those of a quiet day.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.config.file import Export
from gadak.export.imhotep.custom import is_epic_link
from gadak.export.imhotep.files import Target, WrittenFile, describe_rows, joined_lines, make_shards
from gadak.export.imhotep.issues import project_has_issues
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.upload import UploadLog
from gadak.export.imhotep.window import DAY, Window
from gadak.model.catalog import Catalog
from gadak.query.base_reader import caveat_lines
from gadak.query.freshness import synced_up_to
from gadak.store.loading import load_catalog

if TYPE_CHECKING:
    from gadak.export.imhotep.upload import Uploader


# What the files are made from, in the terms that caveats use. They hold status names and no
# categories, so a doubt about a category does not bear on them.
_TABLES_READ = "changelog comments links"


def find_warnings(db: sqlite3.Connection, catalog: Catalog, job: Job) -> Iterator[str]:
    """Yield a line for each thing that the files will lack. An unknown project is an error."""
    yield from _project_warnings(db, catalog, job.settings)
    if job.settings.groups and all(user.groups is None for user in catalog.users.values()):
        yield (
            "The mirror has no groups, so their columns are empty. Sync with --props, or with"
            " groups = true under [export]."
        )
    for definition in job.definitions:
        is_listed = any(field_id in catalog.fields for field_id in definition.field_ids)
        if not (is_listed or is_epic_link(definition, catalog)):
            ids = " or ".join(definition.field_ids)
            yield f'The site lists no field {ids} ("{definition.name}").'
    yield from caveat_lines(db, _TABLES_READ)
    synced = synced_up_to(db)
    if not synced:
        yield "No sync of Jira has finished, so the files lack rows. Run `gadak sync`."
    elif synced < job.window.stamp(job.window.end):
        yield f"The window ends after the last sync ({synced}), so later actions are missing."


def _project_warnings(db: sqlite3.Connection, catalog: Catalog, settings: Export) -> Iterator[str]:
    known = [project.key for project in catalog.projects.values() if project.key]
    for key in settings.projects:
        if key not in known:
            advice = did_you_mean(key, known, "`gadak status` shows what is mirrored.")
            raise GadakError(f"The mirror knows no project {key}. {advice}")
        if not project_has_issues(db, key):
            yield f"The mirror has no issue of {key}. Is that project in the scope of the sync?"
    for key in settings.exclude_projects:
        if key not in known:
            yield f"The mirror knows no project {key} to exclude."


class Exporter:
    def __init__(
        self, db: sqlite3.Connection, *, say: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self._db = db
        self._catalog = load_catalog(db)
        self._say = say
        self._warn = cache(warn)  # each warning once, however many days are caught up on

    def lines(self, job: Job) -> Iterator[str]:
        """Yield one table, with its header."""
        self._check(job)
        with make_shards(self._db, self._catalog, job, self._warn) as shards:
            yield from joined_lines(shards)

    def write(self, job: Job, target: Target) -> list[WrittenFile]:
        target.prepare()
        self._check(job)
        with make_shards(self._db, self._catalog, job, self._warn) as shards:
            written = target.write(shards)
        self._say(f"{job.window}: {describe_rows(written)} in {target}.")
        return written

    def upload(self, job: Job, target: Target, uploader: Uploader, log: UploadLog) -> None:
        """Write the files, upload them, and note in the log the days that were complete."""
        uploader.send(self.write(job, target), self._say)
        end = min(job.window.end, self._first_incomplete_day(job.window))
        self._record(job, uploader, log, job.window.start, end)

    def catch_up(self, job: Job, target: Target, uploader: Uploader, log: UploadLog) -> None:
        """Upload the window, and every earlier day since the last successful upload.

        It goes day by day, so that each day gets the snapshot that a daily run would have made,
        and a failure loses none of the days before it.
        """
        window = job.window
        next_days = [log.next_day(uploader.dataset_url(name)) for name in job.datasets.values()]
        start = min([window.start, *filter(None, next_days)])
        # If the very first run fails, the next one must still know where to begin.
        self._record(job, uploader, log, start, start)
        incomplete = self._first_incomplete_day(window)
        for day in window._replace(start=start).days():
            if day >= incomplete:
                raise GadakError(
                    f"The mirror has not been synced since the end of {day}, so nothing was"
                    " uploaded from that day on. Run `gadak sync`, then this command again."
                )
            one_day = Window(day, day + DAY, window.zone)
            self.upload(job._replace(window=one_day), target, uploader, log)

    def _record(self, job: Job, uploader: Uploader, log: UploadLog, start: date, end: date) -> None:
        try:
            for dataset in job.datasets.values():
                log.record(uploader.dataset_url(dataset), start, end)
        except OSError as error:
            self._warn(
                f"Cannot write to {log.path}: {error.strerror}. --catch-up will not know of this"
                " upload."
            )

    def _first_incomplete_day(self, window: Window) -> date:
        """Return the first day for which the mirror may lack some actions."""
        synced = synced_up_to(self._db)
        return times.parse(synced).astimezone(window.zone).date() if synced else date.min

    def _check(self, job: Job) -> None:
        for line in find_warnings(self._db, self._catalog, job):
            self._warn(line)
