"""A mirror written straight from payloads, for shapes that the invented site does not make."""

from copy import deepcopy

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.model.catalog import LinkType, Status
from gadak.store.caveats import refresh_caveats
from gadak.store.connection import open_mirror
from gadak.store.sync_state import start_run
from gadak.sync.issues import IssueWriter
from tests.derive.payloads import CATEGORIES, NAMES, at
from tests.support.mirror import Mirror

BLOCKS = LinkType("2", "Blocks", outward="blocks", inward="is blocked by")
STATUSES = [Status(id, NAMES[id], site_category=kind) for id, kind in CATEGORIES.items()]


def write(path, *batches, fields=(), projects=(), config=None):
    """Each batch is a payload or a list of them. Writing to the same path again is a later sync."""
    with open_mirror(str(path)) as db:
        start_run(db, "jira", "https://jira.example.com", at(59))
        writer = IssueWriter(db, Config.model_validate(config or {}), Progress())
        lists = {
            "statuses": STATUSES,
            "link_types": [BLOCKS],
            "fields": fields,
            "projects": projects,
        }
        writer.prepare(lists)
        writer.expect(len(batches))
        for batch in deepcopy(batches):
            converted = writer.converter("")(batch if type(batch) is list else [batch])
            assert not converted.failed
            writer.write(converted.records, at(59))
        writer.finish()
        refresh_caveats(db)
    return Mirror(path)


def caveats(mirror):
    """The message of each caveat, by code."""
    return dict(mirror.rows("select code, message from caveats"))
