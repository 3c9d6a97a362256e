"""Running an export: check the mirror, make the rows, write them, and upload them if asked."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import cache

from gadak.export.imhotep.checks import find_warnings
from gadak.export.imhotep.files import Target, describe_rows, joined_lines
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.shards import make_shards
from gadak.export.imhotep.upload import Uploader
from gadak.store.loading import load_catalog


class Exporter:
    def __init__(
        self, db: sqlite3.Connection, *, say: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self._db = db
        self._catalog = load_catalog(db)
        self._say = say
        self._warn = cache(warn)  # each warning once, however many windows are exported

    def lines(self, job: Job) -> Iterator[str]:
        """Yield one table, with its header."""
        self._check(job)
        with make_shards(self._db, self._catalog, job, self._warn) as shards:
            yield from joined_lines(shards)

    def write(self, job: Job, target: Target, uploader: Uploader | None) -> None:
        """Write the files, and upload them if there is an uploader."""
        target.prepare()
        self._check(job)
        with make_shards(self._db, self._catalog, job, self._warn) as shards:
            written = target.write(shards)
        self._say(f"{job.window}: {describe_rows(written)} in {target}.")
        if uploader:
            uploader.send(written, self._say)
        elif job.settings.upload.url:
            self._say("Nothing was uploaded; --upload does that.")

    def _check(self, job: Job) -> None:
        for line in find_warnings(self._db, self._catalog, job):
            self._warn(line)
