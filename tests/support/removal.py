"""Removing an issue from a mirror with no sync around it, which would fetch its neighbours."""

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.store.connection import open_mirror
from gadak.store.database import transaction
from gadak.store.issues import remove_issues
from gadak.sync.issues import Rules


def remove_offline(mirror, issue):
    with open_mirror(str(mirror.path)) as db:
        rules = Rules(db, Config(), Progress())
        with transaction(db):
            remove_issues(db, {f"jira:{issue.id}": "deleted"}, rules.deriver(), "2026-02-01")
        rules.catch_up()
