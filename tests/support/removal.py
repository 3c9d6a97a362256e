"""Removing an issue from a mirror with no sync around it, which would fetch its neighbours."""

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.store.connection import open_mirror
from gadak.sync.issues import IssueWriter


def remove_offline(mirror, issue):
    with open_mirror(str(mirror.path)) as db:
        writer = IssueWriter(db, Config(), Progress())
        writer.remove({f"jira:{issue.id}": "deleted"}, "2026-02-01")
        writer.finish()
